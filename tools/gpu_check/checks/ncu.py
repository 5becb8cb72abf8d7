"""Which kernels Nsight Compute profiles."""

from __future__ import annotations

import csv
from functools import lru_cache
from pathlib import Path

from gpu_check.harness import PROBE, Failed, Machine, NotAvailable, require

PROGRAMS = [PROBE]

ALL_KERNELS = ["before", "inside", "nested", "in_domain", "in_request", "after"]


def kernels_in(machine: Machine, report: Path) -> list[str]:
    options = ["--csv", "--page", "raw", "--print-kernel-base", "function"]
    table = machine.run(machine.tool("ncu"), "--import", report, *options).stdout
    rows = csv.DictReader(line for line in table.splitlines() if line.startswith('"'))
    # The first row holds the units.
    return [row["Kernel Name"] for row in rows if row["Kernel Name"]]


def profile(machine: Machine, scenario: str, *options: str, annotate: str = "auto") -> list[str]:
    """Returns the kernels that ncu picks, in order."""
    folder = machine.new_folder()
    # One cheap metric is enough, and the GPU's clocks must stay as they are.
    command = ["--metrics", "gpu__time_duration.sum", "--clock-control", "none", *options]
    command += ["--export", str(folder / "report"), str(machine.program(PROBE.name)), scenario]
    machine.run(machine.tool("ncu"), *command, env={"GPU_ANNOTATE": annotate})
    # With no kernel there is no report.
    return [kernel for report in folder.iterdir() for kernel in kernels_in(machine, report)]


@lru_cache(maxsize=None)
def obstacle(machine: Machine) -> str | None:
    """Returns why ncu fails even with annotations off, such as missing permissions, if it does."""
    try:
        kernels = profile(machine, "ranges", annotate="off")
    except Failed as reason:
        return str(reason)
    return None if kernels == ALL_KERNELS else f"it profiled {kernels}, not {ALL_KERNELS}"


def picks(machine: Machine, expected: list[str], scenario: str, *options: str) -> str:
    if obstacle(machine) is not None:
        raise NotAvailable(f"ncu does not work on the plain program: {obstacle(machine)}")
    kernels = profile(machine, scenario, *options)
    evidence = f"{' '.join(options)} picked {kernels}"
    require(kernels == expected, f"{evidence}, not {expected}")
    return evidence


def check_a_range_picks_its_kernels(machine: Machine) -> str:
    return picks(machine, ["inside", "nested"], "ranges", "--nvtx", "--nvtx-include", "picked/")


def check_a_range_in_a_domain_picks_its_kernels(machine: Machine) -> str:
    return picks(machine, ["in_domain"], "ranges", "--nvtx", "--nvtx-include", "engine@picked/")


def check_a_range_across_threads_picks_its_kernels(machine: Machine) -> str:
    return picks(machine, ["in_request"], "ranges", "--nvtx", "--nvtx-include", "request")


def check_resume_and_pause_are_obeyed(machine: Machine) -> str:
    return picks(machine, ["resumed", "resumed_elsewhere"], "pauses", "--profile-from-start", "off")
