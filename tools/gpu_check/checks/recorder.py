"""Checks the right figures of each known workload in a trace of our recorder."""

from __future__ import annotations

import signal

from gpu_check import recording
from gpu_check.checks import Check
from gpu_check.harness import COMMAND, KERNELS, Machine, require
from gpu_check.right_values import FOR_RECORDER, Case

PROGRAMS = [COMMAND, KERNELS]
IS_MAIN = True


def make_check(case: Case) -> Check:
    def check(machine: Machine) -> str:
        trace = machine.new_folder() / "trace.pftrace"
        setting = ",".join(["trace", "kernels", *case.words.split()])
        arguments = (machine, setting, "known", case.workload)
        if case.workload in ("fault", "hang"):
            output = recording.attempt(*arguments, GPU_ANNOTATE_OUTPUT=str(trace))
            require(output.status in (0, -signal.SIGKILL), output.tail)
        else:
            recording.run_quietly(*arguments, GPU_ANNOTATE_OUTPUT=str(trace))
        return case.judge(recording.Report(machine, trace))

    return check


CHECKS = {title: make_check(case) for title, case in FOR_RECORDER.items()}
