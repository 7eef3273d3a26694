"""Every tool through stdio, HTTP and the command line: reads whole, changes up to their preview."""

import json
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks import process
from benchmarks.context import Context
from benchmarks.errors import BenchError
from benchmarks.examples import World, aim
from benchmarks.report import Row, ms
from benchmarks.rows.scale import spare_engine
from benchmarks.server import Server
from benchmarks.timing import Contender, Timed, medians
from benchmarks.web import Served

INTERFACES = ("stdio", "HTTP", "the command line")
MOST_ROUNDS = 3
SLOWEST = 10
PREVIEWED = 3
# A median would hide it.
STALL_MS = 5000
# The example of this tool only reads, though the tool can change things.
READS = {"server_job"}


def every_tool(context: Context) -> Iterator[Row]:
    """Every tool on a small input, through stdio, HTTP and the command line."""
    times: dict[str, list[float]] = {}
    failures = []
    with spare_engine(context) as socket, ExitStack() as servers:
        world = World(socket, context.scratch / "world", context.lab / "ssh/id_ed25519")
        settings = f"--config={world.settings}"
        # A state folder each, as one holds no more than 500 waiting plans.
        places = [replace(context, scratch=world.folder / name) for name in ("stdio", "web", "cli")]
        stdio, web, shell = places
        examples = []
        for place in places:
            place.scratch.mkdir()
            owner = servers.enter_context(Server(place.command(settings, "--approval=off")))
            examples.append(world.examples(owner))
        server = servers.enter_context(stdio.server(settings))
        token = web.token("bench")
        serve = web.command(settings, "serve", "--port=0")
        served = servers.enter_context(Served(serve, web.scratch, token))
        calls = (server.call, served.call, partial(from_shell, shell.command(settings)))

        for tool in server.request("tools/list", {})[0]["tools"]:
            name = tool["name"]
            contenders = [
                contender(call, tool, aim(tool) | arguments.get(name, {}))
                for call, arguments in zip(calls, examples, strict=True)
            ]
            try:
                times[name] = medians(min(context.rounds, MOST_ROUNDS), *contenders, warm_up=1)
            except BenchError as error:
                failures.append(f"{name}: {error}")
                served.reconnect()
    yield from summary(times)
    if failures:
        raise BenchError("\n".join(failures))


def contender(
    call: Callable[..., Timed], tool: dict[str, Any], arguments: dict[str, Any]
) -> Contender:
    is_read = tool["annotations"].get("readOnlyHint", False) or tool["name"] in READS

    def check(text: str) -> None:
        if not text or text.startswith("PREVIEW") == is_read:
            raise BenchError(f"expected {'an answer' if is_read else 'a preview'}, not:\n{text}")

    def timed() -> Timed:
        reply = call(tool["name"], **arguments)
        if reply.ms > STALL_MS:
            raise BenchError(f"one call stalled for {ms(reply.ms)}")
        return reply

    return Contender(timed, check)


def from_shell(command: list[str], tool: str, /, **arguments: Any) -> Timed:
    words = [
        f"{name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in arguments.items()
    ]
    return process.run([*command, "call", tool, *words], statuses=(0, PREVIEWED))


def summary(times: dict[str, list[float]]) -> Iterator[Row]:
    if not times:
        return
    for interface, column in zip(INTERFACES, zip(*times.values(), strict=True), strict=True):
        job = f"Median of {len(times)} tools, {interface}"
        yield Row(job, ms(statistics.median(column)), "", "none", True)
    for name in sorted(times, key=lambda name: -times[name][0])[:SLOWEST]:
        stdio, web, shell = times[name]
        others = f"HTTP {web:.0f} ms, a shell {shell:.0f} ms"
        yield Row(f"  {name}, stdio", ms(stdio), others, "none", True)
