"""The table of results."""

import os
import textwrap
from dataclasses import dataclass

COLUMNS = "{:<38} {:>10}  {:<34} {:<24} {}"


@dataclass(frozen=True)
class Row:
    job: str
    measured: str
    baseline: str
    target: str
    met: bool


def ms(value: float) -> str:
    return f"{value:.2f} ms"


def size(count: int) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.2f} KB"


def times_faster(job: str, ours: float, theirs: float, baseline: str, factor: int) -> Row:
    limit = theirs / factor
    target = f"{factor}x: {ms(limit)}" if factor > 1 else "no slower"
    return Row(job, ms(ours), f"{ms(theirs)}, {baseline}", target, ours <= limit)


def print_header(rounds: int) -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; medians of {rounds} calls\n")
    print(COLUMNS.format("Job", "Quaymaster", "Baseline", "Target", "Result"), flush=True)


def print_row(row: Row) -> None:
    result = "met" if row.met else "MISSED"
    print(COLUMNS.format(row.job, row.measured, row.baseline, row.target, result), flush=True)


def print_failure(group: str, error: Exception) -> None:
    print(COLUMNS.format(group, "", "", "", "FAILED"))
    print(textwrap.indent(str(error), "    "), flush=True)
