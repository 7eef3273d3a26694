"""Resolving a service, probing it, and diagnosing a host."""

from collections.abc import Iterator
from functools import partial

from benchmarks.context import Context
from benchmarks.report import Row, ms
from benchmarks.timing import expecting, medians

SLOW_ROUNDS = 9


def resolve(context: Context) -> Iterator[Row]:
    """An alias that ten projects have, from one of their networks; and a probe of it."""
    database = next(each for each in context.fleet if each.service == "db")
    client = f"container:{database.project}-app-1"
    with context.server("--approval=off") as server:
        server.call("execute_command", container=database.name, command="setsid httpd -p 5432")
        question = partial(
            server.call, "resolve_service", name="db", from_vantage=f"{database.project}_default"
        )
        ours, engine = medians(
            context.rounds,
            expecting(question, "address: db:5432"),
            expecting(partial(context.engine.get, "/containers/json?all=1"), database.name),
        )
        limit = 3 * engine
        baseline = f"{ms(engine)}, one container list"
        yield Row("Resolve a service", ms(ours), baseline, f"3x: {ms(limit)}", ours <= limit)

        probe = partial(
            server.call, "check_reachable", name_or_url="http://db:5432/", from_vantage=client
        )
        [took] = medians(min(context.rounds, SLOW_ROUNDS), expecting(probe, "http_status: 404"))
        yield Row("Probe it from a container", ms(took), "", "1 s", took <= 1000)


def diagnose(context: Context) -> Iterator[Row]:
    """The whole host, with its 50 containers."""
    count = len(context.fleet)
    with context.server() as server:
        first = server.call("diagnose")
        [took] = medians(
            min(context.rounds, SLOW_ROUNDS),
            expecting(partial(server.call, "diagnose"), "healthy:", f"{count} containers"),
        )
    yield Row(f"Diagnose {count} containers", ms(took), "", "1 s", took <= 1000)
    yield Row("The same, as the first call", ms(first.ms), "", "1 s", first.ms <= 1000)
