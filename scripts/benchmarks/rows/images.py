"""Update checks, against a registry that takes its time."""

from collections.abc import Iterator
from functools import partial

from benchmarks.context import Context
from benchmarks.report import Row, ms
from benchmarks.slow_registry import slow_registry
from benchmarks.timing import expecting, medians

# Seconds for each request. A check makes two: the tag, then the list of tags.
DELAYS = {f"app{number:02}": 0.5 if number % 10 == 9 else 0.1 for number in range(50)}
SLOWEST = "app49"
MOST_ROUNDS = 5
LIMIT = 2


def check_all(context: Context) -> Iterator[Row]:
    """Checking 50 images afresh: 45 at 100 ms a request, and 5 at 500 ms."""
    engine, delays, created = context.engine, {}, []
    with slow_registry(delays) as registry, context.server() as server:
        try:
            for name in DELAYS:
                image = f"{registry}/{name}:1.0"
                engine.request("POST", f"/images/create?fromImage={image}")
                config = {"Image": image, "Cmd": ["none"]}
                engine.request("POST", f"/containers/create?name={name}", config)
                created.append(name)
            delays.update(DELAYS)
            check = partial(server.call, "check_image_updates")
            facts = [f"/{name}:1.0\tnewer_tag\t1.1 (minor)" for name in DELAYS]
            every, slowest = medians(
                min(context.rounds, MOST_ROUNDS),
                expecting(check, *facts),
                expecting(partial(check, refs=[SLOWEST]), facts[-1]),
            )
        finally:
            # Other rows count the containers.
            for name in created:
                engine.request("DELETE", f"/containers/{name}")
    yield Row(
        f"Check {len(DELAYS)} images for updates",
        ms(every),
        f"{ms(slowest)}, the slowest alone",
        f"within {LIMIT}x: {ms(slowest * LIMIT)}",
        every <= slowest * LIMIT,
    )
