"""The right figures of the workloads whose kernels spin for a known time.

Each function takes a report of one workload, and compares it with what the program must have done.
The same function judges a trace of our recorder and a profile of nsys.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable

from gpu_check.harness import require
from gpu_check.recording import Report

MS = 1e6
MIB = 2**20
# A kernel runs about a microsecond longer than it spins, and its clock is coarse on older GPUs.
DEVICE_TOLERANCE = 0.04
# The host's times also depend on the machine's load and on the profiler.
HOST_TOLERANCE = 0.15


class Comparison:
    """Collects figures beside their right values, so that one wrong figure hides no other."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.right: list[str] = []
        self.wrong: list[str] = []

    def holds(self, condition: bool, evidence: str) -> None:
        (self.right if condition else self.wrong).append(evidence)

    def equal(self, title: str, value: object, expected: object) -> None:
        is_right = value == expected
        self.holds(is_right, f"{title} {value}" + ("" if is_right else f", not {expected}"))

    def between(self, title: str, ns: float, least_ms: float, most_ms: float) -> None:
        is_right = least_ms <= ns / MS <= most_ms
        expected = "" if is_right else f", not {least_ms:.2f} to {most_ms:.2f}"
        self.holds(is_right, f"{title} {ns / MS:.2f} ms{expected}")

    def near(self, title: str, ns: float, ms: float, tolerance: float) -> None:
        self.between(title, ns, ms * (1 - tolerance), ms * (1 + tolerance))

    def device(self, name: str, ms: float) -> None:
        self.near(f"`{name}`", self.report.total(name, "device_ns"), ms, DEVICE_TOLERANCE)

    def host(self, name: str, key: str, ms: float) -> None:
        self.near(f"`{name}` {key}", self.report.total(name, key), ms, HOST_TOLERANCE)

    def first_finding(self, kind: str, name: str) -> None:
        findings = (self.report.json.get("overview") or {}).get("findings") or [{}]
        self.equal("finding", (findings[0].get("kind"), findings[0].get("name")), (kind, name))

    def errors(self, name: str, call: str, code: int, count: int) -> None:
        errors = self.report.json.get("errors", [])
        found = [(error["name"], error["call"], error["code"], error["count"]) for error in errors]
        self.equal("errors", found, [(name, call, code, count)])

    def mentions(self, *words: str) -> None:
        text = self.report.text()
        for word in words:
            self.holds(word in text, f"names {word}" if word in text else f"lacks {word}:\n{text}")


def replayed_model(c: Comparison, replays: int) -> None:
    for name, ms in [("decode step", 1.86), ("attention", 1.003), ("mlp", 0.806), ("head", 0.051)]:
        c.device(name, ms * replays)
    c.device("capture", 0)
    c.first_finding("device_bound", "attention")


def graph_kin(c: Comparison) -> None:
    c.device("left", 3.0)
    c.device("right", 1.8)
    # The original, the clone and the updated executable have 3, 9 and 6 ms. A child's are unknown.
    c.device("attention", 18.0)
    c.device("child step", 5.58)


def threads(c: Comparison) -> None:
    c.device("forward", 30)
    c.near("inferred", c.report.total("forward", "inferred_device_ns"), 30, DEVICE_TOLERANCE)


def tasks(c: Comparison) -> None:
    c.device("polled request", 30)
    c.equal("polls", c.report.total("polled request", "calls"), 20)
    c.near("in no range", c.report.json["caveats"]["unattributed_ns"], 75, DEVICE_TOLERANCE)
    c.mentions("per_poll")


def polled_calls(c: Comparison) -> None:
    c.equal("calls", c.report.total("polled request", "calls", "overlapping"), 5)
    device_ns = c.report.total("polled request", "device_ns", "overlapping")
    c.near("their device time", device_ns, 30, DEVICE_TOLERANCE)


def starve(c: Comparison) -> None:
    c.host("sample", "wait_ns", 100)
    c.host("tokenize", "starved_ns", 38)
    c.host("log", "starved_ns", 9.5)
    waits = [(wait["name"], wait["call"]) for wait in c.report.json.get("waits", [])]
    c.equal("longest wait", waits[:1], [("sample", "cuMemcpyDtoHAsync_v2")])
    c.first_finding("starved", "tokenize")


def waits(c: Comparison) -> None:
    for name in ["stream sync", "context sync", "event sync", "pageable download", "free"]:
        c.host(name, "wait_ns", 30)
    # These two depend on the speed of the bus and of a launch. An H100 gave 76 and 15.5 ms.
    c.between("`pageable upload`", c.report.total("pageable upload", "wait_ns"), 30, math.inf)
    c.between("`full queue`", c.report.total("full queue", "wait_ns"), 3, 30)
    for name in ["pinned download", "pinned upload", "polling"]:
        c.host(name, "wait_ns", 0)


def memory(c: Comparison) -> None:
    c.equal("peak MiB", c.report.total("attention", "peak_bytes") / MIB, 1024)
    for name, mib in [("load weights", 512), ("grow cache", 160), ("forward", 0)]:
        c.equal(f"MiB kept by `{name}`", c.report.total(name, "retained_bytes") / MIB, mib)


def streams(c: Comparison) -> None:
    titles = sorted(queue["name"] for queue in c.report.json["queues"])
    c.holds(all(any(n in t for t in titles) for n in ["compute", "copies"]), f"queues {titles}")


def device_name(c: Comparison) -> None:
    c.holds("prefill" in c.report.text("--idle", "--all"), "the device's name `prefill`")


def fault(c: Comparison) -> None:
    c.errors("last", "cuStreamSynchronize", 700, 1)


@dataclass(frozen=True)
class Case:
    """One workload of `kernels known`, how to record it, and its right figures."""

    workload: str
    compare: Callable[[Comparison], None]
    # The words of GPU_ANNOTATE beside `trace,kernels`, which `run --nsys` also obeys.
    words: str = ""

    def judge(self, report: Report) -> str:
        comparison = Comparison(report)
        self.compare(comparison)
        right = "; ".join(comparison.right)
        require(not comparison.wrong, "\n".join([*comparison.wrong, f"right: {right}"]))
        return right


def both(*comparisons: Callable[[Comparison], None]) -> Callable[[Comparison], None]:
    def compare(c: Comparison) -> None:
        for comparison in comparisons:
            comparison(c)

    return compare


FOR_NSYS = {
    "graph by node": Case("graph", lambda c: replayed_model(c, 20), "nodes"),
    "clones, updates and branches": Case("graph_kin", graph_kin, "nodes"),
    "helper threads": Case("threads", threads),
    "futures": Case("tasks", tasks),
    "a starved GPU": Case("starve", starve),
    "waits": Case("waits", waits),
    "memory": Case("memory", memory, "memory"),
    "names": Case("streams", both(streams, device_name)),
    "a fault": Case("fault", fault),
    "refused launches": Case("refused", lambda c: c.errors("step", "cuLaunchKernel", 1, 5)),
}

# Our recorder must give the same answers as nsys, and some more.
FOR_RECORDER = {
    **FOR_NSYS,
    "sampled graph": Case("graph-sampled", lambda c: replayed_model(c, 240)),
    "calls of a future": Case("tasks", polled_calls),
    "a fault": Case("fault", both(fault, lambda c: c.mentions("store"))),
    "a hang": Case("hang", lambda c: c.mentions("cuStreamSynchronize", "attention")),
}
