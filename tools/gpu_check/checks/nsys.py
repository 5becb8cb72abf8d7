"""Checks the right figures of each known workload in a profile of Nsight Systems."""

from __future__ import annotations

from pathlib import Path

from gpu_check.checks import Check, kernels
from gpu_check.harness import COMMAND, KERNELS, Machine, require
from gpu_check.recording import Report, record_with_nsys, require_nsys, run_quietly
from gpu_check.right_values import FOR_NSYS, Case

PROGRAMS = [COMMAND, KERNELS]

WORKLOAD = "late_and_idle"


def kernels_in(machine: Machine, file: Path) -> tuple[int, int]:
    """Returns how many spinning kernels ran, and for how many nanoseconds in all."""
    rows = [row for row in Report(machine, file).json["kernels"] if "spin" in row["name"]]
    return sum(row["calls"] for row in rows), sum(row["total_ns"] for row in rows)


def check_kernel_times_agree_with_our_recorder(machine: Machine) -> str:
    require_nsys(machine)
    their_count, their_ns = kernels_in(machine, record_with_nsys(machine, "", WORKLOAD))
    trace = machine.new_folder() / "ours.pftrace"
    run_quietly(machine, "trace,kernels", WORKLOAD, GPU_ANNOTATE_OUTPUT=str(trace))
    count, ns = kernels_in(machine, trace)
    evidence = f"{count} in {ns / 1e6:.3f} ms, and {their_count} in {their_ns / 1e6:.3f} ms by nsys"
    require(count == their_count > 0, evidence)
    require(abs(ns - their_ns) <= kernels.TOLERANCE * their_ns, evidence)
    return evidence


def make_check(case: Case) -> Check:
    def check(machine: Machine) -> str:
        require_nsys(machine)
        profile = record_with_nsys(machine, case.words, "known", case.workload)
        return case.judge(Report(machine, profile))

    return check


CHECKS = {title: make_check(case) for title, case in FOR_NSYS.items()}
