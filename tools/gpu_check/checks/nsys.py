"""Kernels from CUPTI, against those that Nsight Systems records of the same program."""

from __future__ import annotations

import json
from pathlib import Path

from gpu_check.checks import kernels
from gpu_check.harness import Machine, NotAvailable, Program, require

COMMAND = Program("gpu-annotate", "-p gpu-annotate-cli", profile="dev")
PROGRAMS = [COMMAND, kernels.KERNELS]

WORKLOAD = "late_and_idle"


def kernels_in(machine: Machine, file: Path, env: dict[str, str]) -> tuple[int, int]:
    """How many ran, and for how many nanoseconds."""
    output = machine.run(machine.program(COMMAND.name), "report", "--format=json", file, env=env)
    rows = [row for row in json.loads(output.stdout)["kernels"] if "spin" in row["name"]]
    return sum(row["calls"] for row in rows), sum(row["total_ns"] for row in rows)


def check_kernel_times_agree_with_nsys(machine: Machine) -> str:
    env = {"PATH": f"{machine.tool('nsys').parent}:/usr/bin:/bin"}
    folder = machine.new_folder()
    profile, trace = folder / "theirs.nsys-rep", folder / "ours.pftrace"
    command, program = machine.program(COMMAND.name), machine.program(kernels.KERNELS.name)
    machine.run(command, "run", "--nsys", "-o", profile, "--", program, WORKLOAD, env=env)
    their_count, their_ns = kernels_in(machine, profile, env)
    if their_count == 0:
        raise NotAvailable("nsys recorded no kernels; use one that is as new as the driver")

    kernels.run(machine, "trace,kernels", WORKLOAD, trace=trace)
    count, ns = kernels_in(machine, trace, env)
    evidence = f"{count} in {ns / 1e6:.3f} ms, and {their_count} in {their_ns / 1e6:.3f} ms by nsys"
    require(count == their_count and abs(ns - their_ns) <= kernels.TOLERANCE * their_ns, evidence)
    return evidence
