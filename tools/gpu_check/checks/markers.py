"""Checks that a profiler which hears NVTX through CUPTI gets our ranges."""

from __future__ import annotations

from gpu_check.harness import KERNELS, Machine, require
from gpu_check.recording import cupti, run_quietly

PROGRAMS = [KERNELS]
IS_MAIN = True


def check_ranges_reach_the_marker_records_of_cupti(machine: Machine) -> str:
    output = run_quietly(machine, "auto", "markers", NVTX_INJECTION64_PATH=str(cupti()))
    lines = output.stdout.splitlines()
    names, domains = ["fixed", "formatted 7", "started"], ["", "engine"]
    expected = [f'begin "{name}" in "{domain}"' for domain in domains for name in names]
    missing = [line for line in expected if lines.count(line) != 1]
    require(not missing, f"CUPTI's records lack {missing}:\n{output.stdout}")
    require(lines.count("end") == len(expected), f"not every range ended:\n{output.stdout}")
    return f"{', '.join(names)}: each begins and ends, in the default domain and in a named one"
