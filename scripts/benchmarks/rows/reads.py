"""Everyday reads: over MCP against the Engine API, and from a shell against Docker's CLI."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks import process, sample_logs
from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.fleet import LOG_LINES, Container
from benchmarks.report import Row, ms, size
from benchmarks.timing import Contender, medians


@dataclass(frozen=True)
class Read:
    """One question, as each of the contenders is asked it."""

    job: str
    tool: str
    arguments: dict[str, str | int]
    engine_path: str
    docker_arguments: list[str]
    facts: list[str]
    secrets: list[str]

    def check_ours(self, text: str) -> None:
        check_reply(text, has=self.facts, hides=self.secrets)

    def check_baseline(self, text: str) -> None:
        check_reply(text, has=self.facts)


def listing(fleet: list[Container]) -> Read:
    return Read(
        job=f"List {len(fleet)} containers",
        tool="list_containers",
        arguments={},
        engine_path="/containers/json?all=1",
        docker_arguments=["ps", "--all"],
        facts=[str(fact) for each in fleet for fact in (each.name, each.image, each.port) if fact],
        secrets=[each.password for each in fleet],
    )


def inspection(container: Container) -> Read:
    return Read(
        job="Inspect a container",
        tool="inspect_container",
        arguments={"name": container.name},
        engine_path=f"/containers/{container.name}/json",
        docker_arguments=["container", "inspect", container.name],
        facts=[container.name, container.image, str(container.port)],
        secrets=[container.password],
    )


def log_tail(container: Container) -> Read:
    return Read(
        job=f"{LOG_LINES} log lines",
        tool="get_logs",
        arguments={"name": container.name, "tail": LOG_LINES},
        engine_path=f"/containers/{container.name}/logs?stdout=1&stderr=1&tail={LOG_LINES}",
        docker_arguments=["logs", f"--tail={LOG_LINES}", container.name],
        facts=list(sample_logs.ERRORS),
        secrets=[container.password],
    )


def against_engine(context: Context, read: Read) -> list[float]:
    with context.server() as server:
        return medians(
            context.rounds,
            Contender(partial(server.call, read.tool, **read.arguments), read.check_ours),
            Contender(partial(context.engine.get, read.engine_path), read.check_baseline),
        )


def near_engine(context: Context, read: Read) -> Row:
    ours, engine = against_engine(context, read)
    limit = engine + 1.5
    target = f"+1.5 ms: {ms(limit)}"
    return Row(read.job, ms(ours), f"{ms(engine)}, the Engine call", target, ours <= limit)


def list_containers(context: Context) -> Iterator[Row]:
    """The time and the size of a list of 50 containers."""
    read = listing(context.fleet)
    ours, engine = against_engine(context, read)
    limit = engine * 1.3
    target = f"1.3x: {ms(limit)}"
    yield Row(read.job, ms(ours), f"{ms(engine)}, the Engine call", target, ours <= limit)

    with context.server() as server:
        reply = server.call(read.tool).text
    read.check_ours(reply)
    count, raw = len(reply.encode()), len(context.engine.request("GET", read.engine_path))
    baseline = f"{size(raw)}, the Engine's JSON"
    yield Row(f"{read.job}, size", size(count), baseline, "at most 3.5 KB", count <= 3500)


def inspect_container(context: Context) -> Iterator[Row]:
    """One container's summary, masked."""
    yield near_engine(context, inspection(context.fleet[0]))


def recent_logs(context: Context) -> Iterator[Row]:
    """The last 100 log lines, masked."""
    yield near_engine(context, log_tail(context.fleet[0]))


def command_line(context: Context) -> Iterator[Row]:
    """The same three reads through `quaymaster call`."""
    fleet = context.fleet
    docker = shutil.which("docker") or "docker"
    for read in (listing(fleet), inspection(fleet[0]), log_tail(fleet[0])):
        arguments = [f"{name}={value}" for name, value in read.arguments.items()]
        command = context.command("call", read.tool, *arguments)
        ours, theirs = medians(
            context.rounds,
            Contender(partial(process.run, command), read.check_ours),
            Contender(partial(process.run, [docker, *read.docker_arguments]), read.check_baseline),
        )
        baseline = f"{ms(theirs)}, Docker's CLI"
        yield Row(f"{read.job}, from a shell", ms(ours), baseline, "no slower", ours <= theirs)
