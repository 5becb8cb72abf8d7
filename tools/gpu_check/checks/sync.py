"""Checks that `sync` waits for the device, and only where that is safe."""

from __future__ import annotations

from functools import lru_cache

from gpu_check.harness import PROBE, Machine, require

PROGRAMS = [PROBE]
IS_MAIN = True

KERNEL_MS = 400


@lru_cache(maxsize=None)
def range_ms(machine: Machine, sync_all: str = "0") -> dict[str, float]:
    """Returns the recorded duration of each range around a launch of the kernel."""
    output = machine.run(
        machine.program(PROBE.name),
        "timed",
        str(KERNEL_MS),
        env={"GPU_ANNOTATE": "summary", "GPU_ANNOTATE_SYNC": sync_all},
    )
    require("`sync`" not in output.stderr, output.stderr)
    return output.figures


def covers_the_kernel(ms: float) -> str:
    evidence = f"{ms:.1f} ms around a kernel of {KERNEL_MS} ms"
    require(ms >= 0.97 * KERNEL_MS, evidence)
    return evidence


def leaves_the_kernel_out(ms: float) -> str:
    evidence = f"{ms:.3f} ms around a kernel of {KERNEL_MS} ms"
    require(ms < 0.5 * KERNEL_MS, evidence)
    return evidence


def check_a_sync_range_covers_its_kernel(machine: Machine) -> str:
    return covers_the_kernel(range_ms(machine)["synced"])


def check_a_sync_range_waits_on_a_thread_with_no_context(machine: Machine) -> str:
    return covers_the_kernel(range_ms(machine)["elsewhere"])


def check_a_plain_range_ends_at_the_launch(machine: Machine) -> str:
    return leaves_the_kernel_out(range_ms(machine)["plain"])


def check_the_variable_makes_a_plain_range_wait(machine: Machine) -> str:
    return covers_the_kernel(range_ms(machine, sync_all="1")["plain"])


def check_the_variable_stalls_no_thread_without_a_context(machine: Machine) -> str:
    return leaves_the_kernel_out(range_ms(machine, sync_all="1")["cpu"])


def check_a_graph_capture_survives_the_variable(machine: Machine) -> str:
    output = machine.run(
        machine.program(PROBE.name),
        "graph",
        env={"GPU_ANNOTATE": "summary", "GPU_ANNOTATE_SYNC": "1"},
    )
    figures = output.figures
    require(figures["value"] == 6, f"two runs of three kernels gave {figures['value']:.0f}, not 6")
    # Without the wait after the capture, its survival would prove nothing.
    require(figures["waits"] == 1, f"{figures['waits']:.0f} waits, not just one after the capture")
    return "three captured kernels ran twice, and only the range after the capture waited"
