"""Runs the CUDA workloads under our recorder or under nsys, and reads the results."""

from __future__ import annotations

import json
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, Dict

from gpu_check import locate
from gpu_check.harness import COMMAND, KERNELS, Machine, NotAvailable, Output, require

LIBRARY_SETTING = "GPU_ANNOTATE_CUPTI_LIB"
# The library's messages, except those that announce its file and its summary.
COMPLAINT = re.compile(r"^gpu-annotate: (?!summary of|recording to)", re.MULTILINE)

Json = Dict[str, Any]


def cupti() -> Path:
    """Returns the CUPTI that the user has named, or else one that is installed."""
    named = os.environ.get(LIBRARY_SETTING)
    path = Path(named).absolute() if named else locate.library("cupti")
    if path is None:
        raise NotAvailable(f"libcupti was not found; set {LIBRARY_SETTING}")
    return path


def attempt(machine: Machine, setting: str, *arguments: str, **variables: str) -> Output:
    """Runs a workload with this value of GPU_ANNOTATE, however it ends."""
    env = {"GPU_ANNOTATE": setting, LIBRARY_SETTING: str(cupti()), **variables}
    libraries = ["cublas"] if "cublas" in arguments else []
    return machine.attempt(machine.program(KERNELS.name), *arguments, env=env, libraries=libraries)


def run(machine: Machine, setting: str, *arguments: str, **variables: str) -> Output:
    """Runs a workload that must succeed."""
    output = attempt(machine, setting, *arguments, **variables)
    require(output.status == 0, f"{arguments} ended with status {output.status}:\n{output.tail}")
    return output


def run_quietly(machine: Machine, setting: str, *arguments: str, **variables: str) -> Output:
    """Runs a workload that must succeed, with no complaint from the library."""
    output = run(machine, setting, *arguments, **variables)
    require(COMPLAINT.search(output.stderr) is None, output.stderr)
    return output


def nsys_path(machine: Machine) -> dict[str, str]:
    """Returns a PATH on which the command finds nsys."""
    return {"PATH": f"{machine.tool('nsys').parent}:/usr/bin:/bin"}


def record_with_nsys(machine: Machine, words: str, *arguments: str) -> Path:
    """Records a workload by `run --nsys`, with these extra words in GPU_ANNOTATE."""
    profile = machine.new_folder() / "profile.nsys-rep"
    env = {**nsys_path(machine), **({"GPU_ANNOTATE": words} if words else {})}
    command, program = machine.program(COMMAND.name), machine.program(KERNELS.name)
    machine.run(command, "run", "--nsys", "-o", profile, "--", program, *arguments, env=env)
    return profile


@lru_cache(maxsize=None)
def nsys_obstacle(machine: Machine) -> str | None:
    """Returns why nsys cannot record kernels on this machine, if it cannot."""
    profile = machine.new_folder() / "profile.nsys-rep"
    command = ["profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none", "-o", str(profile)]
    program = machine.program(KERNELS.name)
    output = machine.attempt(machine.tool("nsys"), *command, program, "hundred")
    if not profile.exists():
        return f"nsys made no report (the copy in Nsight Compute needs libdw):\n{output.tail}"
    if not Report(machine, profile).json["kernels"]:
        return "nsys recorded no kernels; use one that is as new as the driver"
    return None


def require_nsys(machine: Machine) -> None:
    obstacle = nsys_obstacle(machine)
    if obstacle is not None:
        raise NotAvailable(obstacle)


class Report:
    """What `gpu-annotate report` says of one trace or profile."""

    def __init__(self, machine: Machine, file: Path) -> None:
        self.machine = machine
        self.file = file
        self.json: Json = json.loads(self.text("--format=json", "--idle"))

    def text(self, *options: str) -> str:
        env = nsys_path(self.machine) if self.file.suffix == ".nsys-rep" else {}
        command = self.machine.program(COMMAND.name)
        return self.machine.run(command, "report", *options, self.file, env=env).stdout

    def rows(self, name: str, kind: str = "range") -> list[Json]:
        return [row for row in self.json["rows"] if (row["name"], row["kind"]) == (name, kind)]

    def total(self, name: str, key: str, kind: str = "range") -> float:
        """Adds up one figure over the rows of this name, of which there must be at least one."""
        rows = self.rows(name, kind)
        require(bool(rows), f"the report has no {kind} row `{name}`")
        return float(sum(row.get(key) or 0 for row in rows))
