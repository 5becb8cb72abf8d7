"""What Compute Sanitizer reports about tracked allocations."""

from __future__ import annotations

from gpu_check.harness import PROBE, Machine, NotAvailable, Output, require

PROGRAMS = [PROBE]

PREFIX = "========="
LEAK_CHECK = ("--leak-check", "full")
PLANTED_NAME = "planted_buffer"


def sanitize(machine: Machine, scenario: str, *options: str, annotate: str = "auto") -> Output:
    command = ["--nvtx", "yes", "--show-backtrace", "no", *options]
    command += [str(machine.program(PROBE.name)), scenario]
    return machine.attempt(
        machine.tool("compute-sanitizer"), *command, env={"GPU_ANNOTATE": annotate}
    )


def report_lines(output: Output) -> list[str]:
    lines = (output.stdout + output.stderr).splitlines()
    return [line[len(PREFIX) :].strip() for line in lines if line.startswith(PREFIX)]


def report_about(output: Output, beginning: str) -> str:
    """Returns the first report with this beginning, or an empty string if there is none."""
    _, found, rest = "\n".join(["", *report_lines(output)]).partition(f"\n{beginning}")
    return (found + rest).strip().partition("\n\n")[0]


def clean_plain_run(machine: Machine, *options: str) -> Output:
    plain = sanitize(machine, "allocations", *options, annotate="off")
    if plain.status != 0 or "ERROR SUMMARY: 0 errors" not in report_lines(plain):
        raise NotAvailable(f"the sanitizer does not pass the plain program:\n{plain.tail}")
    return plain


def reports_nothing_new(machine: Machine, *options: str) -> str:
    plain = clean_plain_run(machine, *options)
    tracked = sanitize(machine, "allocations", *options)
    require(tracked.status == 0, f"it ended with status {tracked.status}:\n{tracked.tail}")
    require(tracked.figures.get("active") == 1, f"gpu-annotate did not attach:\n{tracked.tail}")
    require(report_lines(tracked) == report_lines(plain), "\n".join(report_lines(tracked)[:30]))
    return "0 errors, with and without tracking"


def check_memcheck_reports_nothing_new(machine: Machine) -> str:
    return reports_nothing_new(machine, "--tool", "memcheck", *LEAK_CHECK)


def check_initcheck_reports_nothing_new(machine: Machine) -> str:
    return reports_nothing_new(machine, "--tool", "initcheck")


def check_a_planted_leak_has_its_name(machine: Machine) -> str:
    clean_plain_run(machine, *LEAK_CHECK)
    output = sanitize(machine, "leak", *LEAK_CHECK)
    report = report_about(output, "Leaked")
    require(PLANTED_NAME in report, f"no leak of {PLANTED_NAME}:\n{output.tail}")
    return report


def check_a_planted_overrun_has_its_name(machine: Machine) -> str:
    clean_plain_run(machine)
    output = sanitize(machine, "overrun")
    report = report_about(output, "Invalid __global__")
    require(report != "", f"the overrun was not reported:\n{output.tail}")
    if PLANTED_NAME in report:
        return report
    # NVIDIA's guide promises names only for leaks and unused memory. If a leak has its name, the
    # fault is not ours.
    check_a_planted_leak_has_its_name(machine)
    raise NotAvailable(f"this sanitizer has the name, but shows it only for a leak:\n{report}")
