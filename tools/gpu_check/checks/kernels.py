"""Kernels from CUPTI, against CUDA's events."""

from __future__ import annotations

import os
import re
from pathlib import Path

from gpu_check.harness import Machine, Output, Program, require

KERNELS = Program("kernels", "-p gpu-annotate-programs --bin kernels --features cupti")
PROGRAMS = [KERNELS]
IS_MAIN = True

LIBRARY_SETTING = "GPU_ANNOTATE_CUPTI_LIB"
TOLERANCE = 0.02
# What one unfinished kernel may hold back: a buffer of the library's.
MOST_WITHHELD = 64


def attempt(machine: Machine, setting: str, *arguments: str, trace: Path | None = None) -> Output:
    """Runs a workload, with the CUPTI that the user has named, or else with one that is found."""
    env = {"GPU_ANNOTATE": setting}
    if trace is not None:
        env["GPU_ANNOTATE_OUTPUT"] = str(trace)
    libraries = ["cublas"] if "cublas" in arguments else []
    if LIBRARY_SETTING in os.environ:
        env[LIBRARY_SETTING] = os.path.abspath(os.environ[LIBRARY_SETTING])
    else:
        libraries.append("cupti")
    return machine.run(machine.program(KERNELS.name), *arguments, env=env, libraries=libraries)


def run(machine: Machine, setting: str, *arguments: str, trace: Path | None = None) -> Output:
    """The same, and the library must have nothing to complain of."""
    output = attempt(machine, setting, *arguments, trace=trace)
    complaint = re.search(r"^gpu-annotate: (?!summary of)", output.stderr, re.MULTILINE)
    require(complaint is None, output.stderr)
    return output


def recorded_count(output: Output) -> int:
    """Adds up the calls in the summary's table of queues."""
    rows = re.findall(r"^ *(\d+) .*% +CUDA \d+ stream \d+$", output.stderr, re.MULTILINE)
    return sum(map(int, rows))


def require_all_accounted_for(output: Output) -> int:
    """Each launch is recorded, or the summary counts it as missing. Gives how many are missing."""
    missing = sum(map(int, re.findall(r"never finished: (\d+)", output.stderr)))
    launched = output.figures["launched"]
    require(recorded_count(output) + missing == launched, f"of {launched:.0f}:\n{output.stderr}")
    return missing


def require_exact_count(output: Output) -> int:
    recorded, launched = recorded_count(output), output.figures["launched"]
    require(recorded == launched, f"{recorded} of {launched:.0f} recorded:\n{output.stderr}")
    return recorded


def agrees_with_events(machine: Machine, workload: str) -> str:
    output = run(machine, "summary,kernels", workload)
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
    """Also gives the overhead, by the best of five alternating runs."""
    plain, recorded = [], []
    for _ in range(5):
        plain.append(run(machine, "off", "short_kernels").figures["wall_ns"])
        output = run(machine, "summary,kernels", "short_kernels")
        require_exact_count(output)
        recorded.append(output.figures["wall_ns"])
    overhead = min(recorded) / min(plain) - 1
    return f"the overhead is {overhead:+.1%} on a run of 10 µs kernels"


def check_kernels_have_times_after_a_late_start_and_an_idle_gpu(machine: Machine) -> str:
    output = run(machine, "summary,kernels", "late_and_idle")
    count = require_exact_count(output)
    ours, spun = output.figures["measured"], output.figures["spun_ns"]
    evidence = f"all {count} recorded; {ours / 1e6:.3f} ms, for {spun / 1e6:.3f} ms of spinning"
    require(abs(ours - spun) <= TOLERANCE * spun, evidence)
    return evidence


def check_a_capture_on_a_busy_gpu_counts_what_it_lacks(machine: Machine) -> str:
    require_exact_count(run(machine, "standby,kernels", "busy_capture", "50"))
    missing = require_all_accounted_for(run(machine, "standby,kernels", "busy_capture", "2000"))
    evidence = f"whole after a kernel of 50 ms; after one of 2 s, {missing} are counted as missing"
    require(1 <= missing <= MOST_WITHHELD, evidence)
    return evidence


def check_another_client_of_cupti_is_named(machine: Machine) -> str:
    evidence = []
    for workload in ("earlier_client", "later_client"):
        output = attempt(machine, "summary,kernels", workload)
        missing = require_all_accounted_for(output)
        require(missing == 0 or "profiler" in output.stderr, output.stderr)
        evidence.append(f"{workload}: {missing} missing")
    return "; ".join(evidence)


def check_a_capture_after_a_long_standby_is_whole(machine: Machine) -> str:
    count = require_exact_count(run(machine, "standby,kernels", "long_standby"))
    return f"all {count} recorded"


def check_a_cupti_for_this_gpu_is_found(machine: Machine) -> str:
    """The library searches by itself, as it does for a user, whatever copy is named."""
    env = {"GPU_ANNOTATE": "summary,kernels"}
    output = machine.run(machine.program(KERNELS.name), "plain", env=env, libraries=["cupti"])
    return f"all {require_exact_count(output)} recorded"
