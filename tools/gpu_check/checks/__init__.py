"""The checks. Every module in this folder is discovered automatically.

A module lists the executables that it needs in `PROGRAMS`. Its checks are its functions
`check_*(machine)`, and the entries of its dictionary `CHECKS`. A check returns the evidence for a
pass, or raises `Failed` or `NotAvailable`. If a module sets `IS_MAIN`, a run in which one of its
checks is not available does not count as a pass.
"""

from __future__ import annotations

import importlib
import pkgutil
import sys
from types import ModuleType
from typing import Callable

from gpu_check.harness import Machine, Program

Check = Callable[[Machine], str]


def modules() -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}") for name in names]


def all_programs() -> set[Program]:
    return {program for module in modules() for program in module.PROGRAMS}


def is_main(check: Check) -> bool:
    return bool(getattr(sys.modules[check.__module__], "IS_MAIN", False))


def all_checks() -> dict[str, Check]:
    """Returns the checks by title, such as `sync: a plain range ends at the launch`."""
    checks = {}
    for module in modules():
        subject = module.__name__.rpartition(".")[2]
        for name, function in vars(module).items():
            if name.startswith("check_"):
                claim = name[len("check_") :].replace("_", " ")
                checks[f"{subject}: {claim}"] = function
        for claim, function in getattr(module, "CHECKS", {}).items():
            checks[f"{subject}: {claim}"] = function
    return checks
