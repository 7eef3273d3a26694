"""What every container uses, against Docker's CLI."""

from collections.abc import Iterator
from functools import partial

from benchmarks import process
from benchmarks.context import Context
from benchmarks.report import Row, times_faster
from benchmarks.timing import expecting, medians

# The baseline takes seconds.
MOST_ROUNDS = 7


def all_containers(context: Context) -> Iterator[Row]:
    """CPU and memory of 50 containers, the sampling window included."""
    facts = [container.name for container in context.fleet] + ["%", "iB"]
    with context.server() as server:
        times = medians(
            min(context.rounds, MOST_ROUNDS),
            expecting(partial(server.call, "get_stats"), *facts),
            expecting(partial(process.run, ["docker", "stats", "--no-stream"]), *facts),
        )
    yield times_faster(f"Stats of {len(context.fleet)} containers", *times, "docker stats", 6)
