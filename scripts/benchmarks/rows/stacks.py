"""Deploying and listing stacks, against Compose run by hand."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import process
from benchmarks.context import Context
from benchmarks.report import Row, ms, times_faster
from benchmarks.timing import Timed, expecting, medians

# Each round takes seconds.
MOST_ROUNDS = 5
SETTLE_MS = 3000
STACKS = 100
CHECK = "healthcheck: {test: 'true', interval: 1s}"


def compose_text(version: int, check: str = "") -> str:
    service = (
        "image: lab/busybox, command: sleep 9000, stop_signal: SIGKILL, "
        f"environment: [V={version}, 'DB_PASSWORD=${{DB_PASSWORD}}'], {check}"
    )
    return "services:\n" + "".join(f"  {name}: {{{service}}}\n" for name in ("app", "db", "cache"))


def make(folder: Path) -> list[str]:
    """Returns the command that runs Compose there."""
    folder.mkdir(parents=True)
    (folder / "compose.yaml").write_text(compose_text(0))
    (folder / ".env").write_text(f"DB_PASSWORD=secret-of-{folder.name}-4471\n")
    return ["docker", "compose", f"--project-directory={folder}"]


def deploy(context: Context) -> Iterator[Row]:
    """An edit that recreates three services, with and without health checks."""
    root, versions = context.scratch / "deploys", itertools.count(1)
    ours, theirs = make(root / "ours"), make(root / "theirs")

    def by_hand(check: str) -> Timed:
        (root / "theirs/compose.yaml").write_text(compose_text(next(versions), check))
        return process.run([*theirs, "up", "-d", "--wait"])

    with context.server("--approval=off", f"--stacks-dir={root}") as server:

        def by_tool(check: str) -> Timed:
            text = compose_text(next(versions), check)
            return server.call("update_stack_files", name="ours", compose=text, deploy=True)

        for job, check, settle in (("health checks", CHECK, 0), ("no checks", "", SETTLE_MS)):
            took, baseline = medians(
                min(context.rounds, MOST_ROUNDS),
                expecting(partial(by_tool, check), "state: succeeded", "cache is"),
                expecting(partial(by_hand, check)),
            )
            limit = 1.2 * baseline + settle
            target = f"1.2x{' + 3 s' if settle else ''}: {ms(limit)}"
            compared = f"{ms(baseline)}, up -d --wait"
            yield Row(f"Deploy 3 services, {job}", ms(took), compared, target, took <= limit)
    for compose in (ours, theirs):
        process.run([*compose, "down"])


def listing(context: Context) -> Iterator[Row]:
    """100 stacks in the stacks folder, beside the ten that run."""
    root = context.scratch / "hundred"
    commands = [make(root / f"stack{number}") for number in range(STACKS)]
    facts = [container.project for container in context.fleet if container.project]

    def config_of_each() -> Timed:
        return Timed("", sum(process.run([*compose, "config"]).ms for compose in commands))

    with context.server(f"--stacks-dir={root}") as server:
        ours = expecting(partial(server.call, "list_stacks"), f"stack{STACKS - 1}", *facts)
        [took] = medians(context.rounds, ours)
    yield times_faster(f"List {STACKS} stacks", took, config_of_each().ms, "config of each", 10)
