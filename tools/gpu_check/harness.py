"""What a check works with: the machine, its programs' output, and the ways not to pass."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpu_check import locate

SECONDS_IN_ALL = 235
SECONDS_FOR_A_COMMAND = 60


class Failed(Exception):
    """gpu-annotate did the wrong thing."""


class NotAvailable(Exception):
    """This machine lacks what the check needs."""


def require(condition: bool, why: str) -> None:
    if not condition:
        raise Failed(why)


@dataclass(frozen=True)
class Program:
    """An executable, and the arguments with which `cargo build` makes it."""

    name: str
    cargo_arguments: str
    # Overrides the build's profile, for a program whose speed does not matter.
    profile: str | None = None


# Both have the same features, so that one build of the library serves them.
PROBE = Program("gpu_probe", "-p gpu-annotate-programs --bin gpu_probe --features backends,cupti")
KERNELS = Program("kernels", "-p gpu-annotate-programs --bin kernels --features backends,cupti")
COMMAND = Program("gpu-annotate", "-p gpu-annotate-cli", profile="dev")


@dataclass(frozen=True)
class Output:
    status: int
    stdout: str
    stderr: str

    @property
    def figures(self) -> dict[str, float]:
        """The numbers in the standard output's lines of the form `key=number`."""
        pairs = re.findall(r"^(\w+)=(-?[0-9][0-9.e+-]*)$", self.stdout, re.MULTILINE)
        return {key: float(number) for key, number in pairs}

    @property
    def tail(self) -> str:
        """The output's last lines, where programs say what went wrong."""
        lines = (self.stdout + self.stderr).strip().splitlines()
        return "\n".join(lines[-12:])


class Machine:
    """Runs programs in scratch folders, within one deadline for all the checks."""

    def __init__(self, programs: Path, scratch: Path) -> None:
        self.programs = programs
        self.scratch = scratch
        self.deadline = time.monotonic() + SECONDS_IN_ALL

    def program(self, name: str) -> Path:
        return self.programs / name

    def tool(self, name: str) -> Path:
        path = locate.tool(name)
        if path is None:
            raise NotAvailable(f"{name} was not found; put it on PATH")
        return path

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def run(
        self,
        *command: str | Path,
        env: Mapping[str, str] | None = None,
        libraries: Sequence[str] = (),
    ) -> Output:
        """Runs a command that must succeed. `libraries` are CUDA's, such as `nvrtc`."""
        output = self.attempt(*command, env=env, libraries=libraries)
        name = Path(command[0]).name
        require(output.status == 0, f"{name} ended with status {output.status}:\n{output.tail}")
        return output

    def attempt(
        self,
        *command: str | Path,
        env: Mapping[str, str] | None = None,
        libraries: Sequence[str] = (),
    ) -> Output:
        """Runs a command in a new folder, however it ends."""
        seconds = min(SECONDS_FOR_A_COMMAND, self.deadline - time.monotonic())
        if seconds < 1:
            raise Failed("the earlier checks used up the time; run this one alone")
        folder = self.new_folder()
        stdout, stderr = folder / "stdout", folder / "stderr"
        # Output goes to files, since a tool's helper may hold a pipe open after the tool's end.
        with stdout.open("wb") as out, stderr.open("wb") as err:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**self.environment(libraries), **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            name = Path(command[0]).name
            raise Failed(f"{name} did not end within {seconds:.0f} s") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        return Output(
            status, stdout.read_text(errors="replace"), stderr.read_text(errors="replace")
        )

    def environment(self, libraries: Sequence[str]) -> dict[str, str]:
        """Returns our environment, without the settings that would change a result."""
        unwanted = ("GPU_ANNOTATE", "NVTX_INJECTION", "CUDA_LAUNCH_BLOCKING")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
        if not libraries:
            return kept
        # A loader knows only the versioned names of its own time, but each also tries `libNAME.so`.
        plain_names = self.new_folder()
        folders = [str(plain_names)]
        for name in libraries:
            path = locate.library(name)
            if path is None:
                raise NotAvailable(f"lib{name} was not found; add its folder to LD_LIBRARY_PATH")
            (plain_names / f"lib{name}.so").symlink_to(path)
            folders.append(str(path.parent))
        # The user's folders stay ahead of the toolkit's, which may hold another libcuda.
        folders[1:1] = locate.folders_in("LD_LIBRARY_PATH")
        return {**kept, "LD_LIBRARY_PATH": os.pathsep.join(folders)}
