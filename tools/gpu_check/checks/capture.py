"""Checks that `sync` leaves a graph capture on a non-blocking stream intact where it can know."""

from __future__ import annotations

from gpu_check.harness import KERNELS, Machine, require
from gpu_check.recording import run

PROGRAMS = [KERNELS]
IS_MAIN = True


def survives(machine: Machine, setting: str, workload: str) -> str:
    figures = run(machine, setting, "known", workload).figures
    require(figures["result"] == 0, f"the capture failed with error {figures['result']:.0f}")
    # Without the wait after the capture, its survival would prove nothing.
    require(figures["waits"] == 1, f"{figures['waits']:.0f} waits, not just one after the capture")
    return "the capture succeeded, and only the range after it waited"


def check_a_graph_capture_survives_sync_with_kernels(machine: Machine) -> str:
    return survives(machine, "summary,kernels", "sync_in_capture")


def check_a_graph_capture_survives_sync_with_a_stream(machine: Machine) -> str:
    return survives(machine, "summary", "sync_on_stream_in_capture")
