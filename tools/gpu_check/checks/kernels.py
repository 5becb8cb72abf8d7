"""Compares the kernels that our recorder gets from CUPTI with CUDA's events."""

from __future__ import annotations

import re

from gpu_check.harness import KERNELS, Machine, Output, require
from gpu_check.recording import run, run_quietly

PROGRAMS = [KERNELS]
IS_MAIN = True

TOLERANCE = 0.02
# One unfinished kernel holds back its buffer, which has at most this many records.
MOST_WITHHELD = 2048


def recorded_count(output: Output) -> int:
    """Adds up the calls in the summary's table of queues."""
    rows = re.findall(r"^ *(\d+) .*% +CUDA \d+ stream \d+$", output.stderr, re.MULTILINE)
    return sum(map(int, rows))


def require_all_accounted_for(output: Output) -> int:
    """Requires each launch to be recorded or counted as missing, and returns the missing count."""
    missing = sum(map(int, re.findall(r"never finished: (\d+)", output.stderr)))
    launched = output.figures["launched"]
    require(recorded_count(output) + missing == launched, f"of {launched:.0f}:\n{output.stderr}")
    return missing


def require_exact_count(output: Output) -> int:
    recorded, launched = recorded_count(output), output.figures["launched"]
    require(recorded == launched, f"{recorded} of {launched:.0f} recorded:\n{output.stderr}")
    return recorded


def agrees_with_events(machine: Machine, workload: str) -> str:
    output = run_quietly(machine, "summary,kernels,nodes", workload)
    count = require_exact_count(output)
    ours, events = output.figures["device_ns"], output.figures["events_ns"]
    evidence = f"all {count} recorded; {ours / 1e6:.3f} ms, and {events / 1e6:.3f} ms by events"
    require(abs(ours - events) <= TOLERANCE * events, evidence)
    return evidence


def check_plain_launches_agree_with_events(machine: Machine) -> str:
    return agrees_with_events(machine, "plain")


def check_two_streams_agree_with_events(machine: Machine) -> str:
    return agrees_with_events(machine, "two_streams")


def check_cublas_agrees_with_events(machine: Machine) -> str:
    return agrees_with_events(machine, "cublas")


def check_a_graph_agrees_with_events(machine: Machine) -> str:
    return agrees_with_events(machine, "graph")


def check_short_kernels_are_all_recorded(machine: Machine) -> str:
    """The evidence is the overhead, by the best of three alternating runs."""
    plain, recorded = [], []
    for _ in range(3):
        plain.append(run_quietly(machine, "off", "short_kernels").figures["wall_ns"])
        output = run_quietly(machine, "summary,kernels", "short_kernels")
        require_exact_count(output)
        recorded.append(output.figures["wall_ns"])
    overhead = min(recorded) / min(plain) - 1
    return f"the overhead is {overhead:+.1%} on a run of 10 µs kernels"


def check_kernels_have_times_after_a_late_start_and_an_idle_gpu(machine: Machine) -> str:
    output = run_quietly(machine, "summary,kernels", "late_and_idle")
    count = require_exact_count(output)
    ours, spun = output.figures["measured"], output.figures["spun_ns"]
    evidence = f"all {count} recorded; {ours / 1e6:.3f} ms, for {spun / 1e6:.3f} ms of spinning"
    require(abs(ours - spun) <= TOLERANCE * spun, evidence)
    return evidence


def check_a_capture_on_a_busy_gpu_counts_what_it_lacks(machine: Machine) -> str:
    require_exact_count(run_quietly(machine, "standby,kernels", "busy_capture", "50"))
    missing = require_all_accounted_for(
        run_quietly(machine, "standby,kernels", "busy_capture", "2000")
    )
    evidence = f"whole after a kernel of 50 ms; after one of 2 s, {missing} are counted as missing"
    require(1 <= missing <= MOST_WITHHELD, evidence)
    return evidence


def check_another_client_of_cupti_is_named(machine: Machine) -> str:
    evidence = []
    for workload in ("earlier_client", "later_client"):
        output = run(machine, "summary,kernels", workload)
        missing = require_all_accounted_for(output)
        require(missing == 0 or "profiler" in output.stderr, output.stderr)
        evidence.append(f"{workload}: {missing} missing")
    return "; ".join(evidence)


def check_a_capture_after_a_long_standby_is_whole(machine: Machine) -> str:
    count = require_exact_count(run_quietly(machine, "standby,kernels", "long_standby"))
    return f"all {count} recorded"


def check_a_cupti_for_this_gpu_is_found(machine: Machine) -> str:
    """Lets the library search for CUPTI as it does for a user, even if a copy is named."""
    env = {"GPU_ANNOTATE": "summary,kernels"}
    output = machine.run(machine.program(KERNELS.name), "plain", env=env, libraries=["cupti"])
    return f"all {require_exact_count(output)} recorded"
