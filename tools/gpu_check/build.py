"""Builds the folder: the checks, their programs, and a script that runs them."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from gpu_check.checks import all_programs
from gpu_check.harness import Program

PACKAGE = Path(__file__).resolve().parent
REPOSITORY = PACKAGE.parent.parent
LARGEST_MIB = 40

RUN_SCRIPT = """#!/usr/bin/env python3
import sys
from pathlib import Path

from gpu_check.runner import main

sys.exit(main(Path(__file__).resolve().parent))
"""


def compile_program(program: Program, profile: str) -> Path:
    command = [os.environ.get("CARGO", "cargo"), "build", "--profile", program.profile or profile]
    command += ["--message-format=json-render-diagnostics", *program.cargo_arguments.split()]
    built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode == 0:
        for line in built.stdout.splitlines():
            executable = json.loads(line).get("executable")
            if executable and Path(executable).name == program.name:
                return Path(executable)
    sys.exit(f"gpu-check: cargo did not build {program.name}")


def clear(folder: Path) -> None:
    """Prepares the folder, which must be new, empty or the result of an earlier build."""
    is_earlier_build = (folder / "gpu_check").is_dir() and (folder / "run").is_file()
    if is_earlier_build:
        for part in ("bin", "gpu_check"):
            shutil.rmtree(folder / part, ignore_errors=True)
    elif folder.is_file() or (folder.exists() and any(folder.iterdir())):
        sys.exit(f"gpu-check: {folder} holds something else; name a new or empty folder")
    (folder / "bin").mkdir(parents=True)


def main() -> int:
    parser = argparse.ArgumentParser(description="Builds a folder of checks for an NVIDIA GPU.")
    parser.add_argument("folder", nargs="?", type=Path, default=REPOSITORY / "target/gpu-check")
    parser.add_argument("--profile", default="release", help="cargo's profile")
    options = parser.parse_args()
    folder: Path = options.folder

    clear(folder)
    left_out = shutil.ignore_patterns("__pycache__", "build.py")
    shutil.copytree(PACKAGE, folder / "gpu_check", ignore=left_out)
    (folder / "run").write_text(RUN_SCRIPT)
    (folder / "run").chmod(0o755)
    for program in sorted(all_programs(), key=lambda program: program.name):
        built, copy = compile_program(program, options.profile), folder / "bin" / program.name
        subprocess.run(["strip", "--strip-all", "-o", copy, built], check=True)

    mib = sum(path.stat().st_size for path in folder.rglob("*")) / 2**20
    if mib >= LARGEST_MIB:
        sys.exit(f"gpu-check: {folder} has {mib:.1f} MiB, and must stay under {LARGEST_MIB}")
    print(f"{folder} has {mib:.1f} MiB. Copy it to a machine with a GPU, and start `run` in it.")
    return 0
