"""Checks the right figures of each known workload in a profile of Nsight Systems."""

from __future__ import annotations

from pathlib import Path

from gpu_check.checks import Check, kernels
from gpu_check.harness import COMMAND, KERNELS, Machine, require
from gpu_check.recording import Report, nsys_path, record_with_nsys, require_nsys, run_quietly
from gpu_check.right_values import FOR_NSYS, Case

PROGRAMS = [COMMAND, KERNELS]

WORKLOAD = "late_and_idle"
# These resemble no other text, so a profile's compression leaves them as they are.
IN_ENVIRONMENT, IN_ARGUMENTS = SECRETS = ("Wq7zXk93jfPq", "Zz81Kp4LmVu6")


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


def secrets_in_profile(machine: Machine, *recorder: str | Path) -> list[str]:
    """Records a workload that has secrets. `recorder` is a command that the output's path follows."""
    profile = machine.new_folder() / "profile.nsys-rep"
    # The shell lives long enough for nsys's periodic list of processes to see it.
    script = f'"$0" {WORKLOAD}; sleep 3; true'
    workload = ["sh", "-c", script, str(machine.program(KERNELS.name)), IN_ARGUMENTS]
    env = {**nsys_path(machine), "MY_TOKEN": IN_ENVIRONMENT}
    machine.run(*recorder, profile, "--", *workload, env=env)
    require(kernels_in(machine, profile)[0] > 0, "the profile has no kernels")
    return [secret for secret in SECRETS if secret.encode() in profile.read_bytes()]


def check_a_profile_has_neither_the_environment_nor_the_arguments(machine: Machine) -> str:
    require_nsys(machine)
    ours = secrets_in_profile(machine, machine.program(COMMAND.name), "run", "--nsys", "-o")
    options = ["profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none", "-o"]
    plain = secrets_in_profile(machine, machine.tool("nsys"), *options)
    evidence = f"of {len(SECRETS)} secrets, run --nsys leaves {len(ours)} and nsys {len(plain)}"
    require(bool(plain) and not ours, evidence)
    return evidence


def make_check(case: Case) -> Check:
    def check(machine: Machine) -> str:
        require_nsys(machine)
        profile = record_with_nsys(machine, case.words, "known", case.workload)
        return case.judge(Report(machine, profile))

    return check


CHECKS = {title: make_check(case) for title, case in FOR_NSYS.items()}
