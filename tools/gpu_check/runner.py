"""Runs the checks, and prints a verdict for each."""

from __future__ import annotations

import argparse
import tempfile
import textwrap
import time
import traceback
from collections import Counter
from pathlib import Path

from gpu_check import locate
from gpu_check.checks import Check, all_checks, is_main
from gpu_check.harness import Failed, Machine, NotAvailable

PASS, FAIL, NOT_AVAILABLE = "pass", "fail", "not available"
EXIT_FAILURE, EXIT_NOT_CHECKED = 1, 3


def judge(check: Check, machine: Machine) -> tuple[str, str]:
    """Runs a check, and returns the verdict with its evidence or reason."""
    try:
        return PASS, check(machine)
    except NotAvailable as reason:
        return NOT_AVAILABLE, str(reason)
    except Failed as reason:
        return FAIL, str(reason)
    except Exception:  # noqa: BLE001
        # Time on a GPU is scarce, so one broken check must not cost the others.
        return FAIL, traceback.format_exc()


def show(verdict: str, title: str, reason: str) -> None:
    print(f"{verdict:15}{title}")
    print(textwrap.indent(reason.strip(), " " * 17), flush=True)


def main(folder: Path) -> int:
    parser = argparse.ArgumentParser(description="Checks gpu-annotate on this machine's GPU.")
    parser.add_argument("words", nargs="*", help="run only checks with one of these in their name")
    words = parser.parse_args().words
    checks = {
        title: check
        for title, check in all_checks().items()
        if not words or any(word in title for word in words)
    }
    if not checks:
        parser.error(f"no check matches; there are:\n{chr(10).join(all_checks())}")

    try:
        print(locate.describe_gpu(), flush=True)
    except locate.NoGpu as reason:
        for title in checks:
            show(NOT_AVAILABLE, title, "no GPU was found")
        print(f"no GPU was found: {reason}")
        return EXIT_NOT_CHECKED

    counts: Counter[str] = Counter()
    lacks_main_check = False
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        machine = Machine(folder / "bin", Path(scratch))
        for title, check in checks.items():
            began = time.monotonic()
            verdict, evidence = judge(check, machine)
            show(verdict, f"{title} ({time.monotonic() - began:.0f} s)", evidence)
            counts[verdict] += 1
            lacks_main_check |= verdict == NOT_AVAILABLE and is_main(check)
    print(f"{counts[PASS]} passed, {counts[FAIL]} failed, {counts[NOT_AVAILABLE]} not available")
    if counts[FAIL]:
        return EXIT_FAILURE
    if lacks_main_check or not counts[PASS]:
        print("this is no pass, since the main checks could not all run")
        return EXIT_NOT_CHECKED
    return 0
