"""Measures what our recorder costs a program, beside nsys and a bare client of CUPTI."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from functools import lru_cache

from gpu_check import locate
from gpu_check.harness import COMMAND, KERNELS, Machine, require
from gpu_check.recording import nsys_obstacle, require_nsys, run_quietly

PROGRAMS = [COMMAND, KERNELS]

ROUNDS = 3
PLAIN, OURS, NSYS, FLOOR = COLUMNS = ("No profiler", "Ours", "nsys", "Floor")


@dataclass(frozen=True)
class Row:
    """One workload, and each profiler's setting for it. An empty setting leaves the cell empty."""

    title: str
    workload: str
    unit_ns: float
    # The value of GPU_ANNOTATE.
    ours: str
    # The value of nsys's option --cuda-graph-trace.
    nsys: str
    # Whether the bare client traces graphs `whole` or by `node`.
    floor: str


BY_NODE = Row(
    "A graph by node, ms a replay", "long_graph", 1e6, "trace,kernels,nodes", "node", "node"
)
SAMPLED = Row("The same, sampled", "long_graph", 1e6, "trace,kernels", "", "")
ROWS = [
    Row("Empty kernels, µs a launch", "empty_kernels", 1e3, "trace,kernels", "graph", "node"),
    BY_NODE,
    Row("The same, whole graphs only", "long_graph", 1e6, "", "graph", "whole"),
    SAMPLED,
]


def under_nsys(machine: Machine, row: Row) -> float:
    options = ["--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none"]
    options += [f"--cuda-graph-trace={row.nsys}", "-o", "profile"]
    program = machine.program(KERNELS.name)
    output = machine.run(machine.tool("nsys"), "profile", *options, program, row.workload)
    return output.figures["ns"]


def measure_once(machine: Machine, row: Row, has_nsys: bool) -> dict[str, float]:
    """Returns the nanoseconds of the row's unit under each profiler that the row has."""
    times = {}
    if row.ours:
        times[OURS] = run_quietly(machine, row.ours, row.workload).figures["ns"]
    if row.nsys and has_nsys:
        times[NSYS] = under_nsys(machine, row)
    if row.floor:
        times[FLOOR] = run_quietly(machine, "off", "floor", row.floor, row.workload).figures["ns"]
    return times


@lru_cache(maxsize=None)
def medians(machine: Machine) -> dict[Row, dict[str, float]]:
    """Returns each cell's median. The profilers take turns, so that a drift affects them alike."""
    has_nsys = locate.tool("nsys") is not None and nsys_obstacle(machine) is None
    runs: dict[Row, list[dict[str, float]]] = {row: [] for row in ROWS}
    for _ in range(ROUNDS):
        workloads = sorted({row.workload for row in ROWS})
        plain = {name: run_quietly(machine, "off", name).figures["ns"] for name in workloads}
        for row in ROWS:
            runs[row].append({PLAIN: plain[row.workload], **measure_once(machine, row, has_nsys)})
    return {
        row: {column: statistics.median(run[column] for run in times) for column in times[0]}
        for row, times in runs.items()
    }


def check_every_workload_can_be_measured(machine: Machine) -> str:
    """The evidence is the table of overheads, in Markdown."""
    lines = [f"| Workload | {' | '.join(COLUMNS)} |", "|---" * (1 + len(COLUMNS)) + "|"]
    for row, times in medians(machine).items():
        cells = {column: f"{ns / row.unit_ns:.2f}" for column, ns in times.items()}
        for column in times.keys() - {PLAIN}:
            cells[column] += f" ({times[column] / times[PLAIN] - 1:+.0%})"
        lines.append(f"| {row.title} | {' | '.join(cells.get(c, '') for c in COLUMNS)} |")
    return "\n".join(lines)


def costs_half_of_nsys_by_node(machine: Machine, row: Row) -> str:
    require_nsys(machine)
    times = medians(machine)[BY_NODE]
    ours = medians(machine)[row][OURS] / times[PLAIN] - 1
    theirs, floor = (times[column] / times[PLAIN] - 1 for column in (NSYS, FLOOR))
    evidence = f"ours {ours:+.1%}; by node, nsys {theirs:+.1%} and a bare CUPTI client {floor:+.1%}"
    require(ours <= theirs / 2, evidence)
    return evidence


def check_a_sampled_graph_costs_at_most_half_of_nsys_by_node(machine: Machine) -> str:
    return costs_half_of_nsys_by_node(machine, SAMPLED)


def check_a_graph_by_node_costs_at_most_half_of_nsys_by_node(machine: Machine) -> str:
    return costs_half_of_nsys_by_node(machine, BY_NODE)
