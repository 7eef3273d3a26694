"""Ten times the usual input: against a tenth of it, the Engine, or the plain Unix tool."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, pairwise
from pathlib import Path

from benchmarks import process, sample_logs
from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.report import Row, ms, size
from benchmarks.rows import logs, stacks
from benchmarks.server import Server
from benchmarks.timing import Contender, Timed, expecting, medians

MOST_ROUNDS = 3
MOST_MEMORY = 30e6
# Over a baseline that masks nothing, and is so quick at times that a ratio alone says little.
FACTOR, ALLOWANCE_MS = 3, 20

Job = Callable[[Server], Contender]


def everything(context: Context) -> Iterator[Row]:
    """200 stacks, 1 GB of logs, a 100 MB file, 100,000 files and 1,000 secrets."""
    for rows in (many_stacks, long_log, large_file, many_files, many_secrets):
        folder = context.scratch / "large"
        folder.mkdir()
        try:
            yield from rows(context, folder)
        finally:
            shutil.rmtree(folder)


def calling(tool: str, *facts: str, **arguments: object) -> Job:
    return lambda server: expecting(partial(server.call, tool, **arguments), *facts)


def refusal(tool: str, arguments: dict[str, str], server: Server) -> Contender:
    def call() -> Timed:
        result, took = server.request("tools/call", {"name": tool, "arguments": arguments})
        return Timed(json.dumps(result), took)

    return expecting(call, "too_large")


def plain(*command: str | Path) -> Contender:
    return expecting(partial(process.run, [str(word) for word in command]))


def memory(peak: int) -> Row:
    return Row("  peak memory", size(peak), "", "30 MB", peak <= MOST_MEMORY)


def race(context: Context, name: str, job: Job, baseline: str, theirs: Contender) -> Iterator[Row]:
    """Each job has a server to itself, so that the peak is its own."""
    with context.server("--approval=off") as server:
        ours, bare = medians(min(context.rounds, MOST_ROUNDS), job(server), theirs, warm_up=1)
        peak = server.peak_resident_bytes()
    limit = FACTOR * bare + ALLOWANCE_MS
    target = f"{FACTOR}x + {ALLOWANCE_MS} ms: {ms(limit)}"
    yield Row(name, ms(ours), f"{ms(bare)}, {baseline}", target, ours <= limit)
    yield memory(peak)


def growth(name: str, few: float, many: float) -> Row:
    return Row(name, ms(many), f"{ms(few)} at a tenth", "10x", many <= 10 * few)


def many_stacks(context: Context, folder: Path) -> Iterator[Row]:
    times = []
    for total in (20, 200):
        for number in range(total):
            stacks.make(folder / f"{total}/stack{number}")
        with context.server(f"--stacks-dir={folder}/{total}") as server:
            times += medians(min(context.rounds, 9), calling("list_stacks", "stack10")(server))
            peak = server.peak_resident_bytes()
    yield growth("list_stacks, 200", *times)
    yield memory(peak)


def long_log(context: Context, _: Path) -> Iterator[Row]:
    name, first, last = logs.NAME, sample_logs.ERRORS[0], sample_logs.ERRORS[-1]

    def engine(lines: int) -> Contender:
        path = f"/containers/{name}/logs?stdout=1&stderr=1&timestamps=1&tail={lines}"
        return expecting(partial(context.engine.get, path), last)

    with logs.logging_container(context, 110_000) as raw:
        # The Engine would take minutes to store 1 GB, so its own file of 10 MB is repeated.
        stored = Path(json.loads(context.engine.get(f"/containers/{name}/json").text)["LogPath"])
        piece = stored.read_bytes()
        with stored.open("ab") as file:
            for _copy in range(10**9 // raw):
                file.write(piece)

        tail = calling("get_logs", last, name=name, tail=200)
        yield from race(context, "get_logs, 200 lines of 1 GB", tail, "the Engine", engine(200))
        grep = calling("get_logs", first, name=name, grep="mail server")
        yield from race(context, "get_logs, grep", grep, "the Engine", engine(200_000))
        with context.server() as server:
            reply = server.call("get_logs", name=name, grep="mail server", tail=0)
            peak = server.peak_resident_bytes()
    check_reply(reply.text, has=[first])
    extent = "cut short" if "took too long" in reply.text else "whole"
    job = f"get_logs, grep of it all, {extent}"
    yield Row(job, ms(reply.ms), "", "its 45 s limit + 1 s", reply.ms <= 46_000)
    yield memory(peak)


def large_file(context: Context, folder: Path) -> Iterator[Row]:
    tenth, whole, lines = folder / "tenth.txt", folder / "whole.txt", 110_000
    sample_logs.write(tenth, lines, logs.PASSWORD)
    piece = tenth.read_bytes()
    whole.write_bytes(piece * 10 + b"version = 0;\n")
    tenth.write_bytes(piece + b"version = 0;\n")

    for job, offset, fact in (
        ("file_read, first page of 100 MB", 0, sample_logs.ERRORS[0]),
        ("file_read, last page", lines * 10 - 100, "version = 0;"),
    ):
        read = calling("file_read", fact, file_path=str(whole), offset=offset, limit=200)
        sed = plain("sed", "-n", f"{offset + 1},$p;{offset + 200}q", whole)
        yield from race(context, job, read, "sed", sed)

    # Over 16 MiB a file is neither searched nor edited, which should be said at once.
    for tool, arguments in (
        ("file_grep", {"path": str(whole), "pattern": "version ="}),
        ("file_edit", {"file_path": str(whole), "old_string": "version", "new_string": "edition"}),
    ):
        refused = partial(refusal, tool, arguments)
        yield from race(context, f"{tool}, 100 MB: refused", refused, "stat", plain("stat", whole))

    grep = calling("file_grep", "version = 0;", pattern="version =", path=str(tenth))
    yield from race(
        context, "file_grep, 10 MB", grep, "grep", plain("grep", "-n", "version =", tenth)
    )

    def edited(server: Server) -> Contender:
        versions = pairwise(f"version = {number};" for number in count())

        def call() -> Timed:
            old, new = next(versions)
            return server.call("file_edit", file_path=str(tenth), old_string=old, new_string=new)

        return expecting(call, "succeeded")

    copy = shutil.copy(tenth, folder / "copy.txt")
    sed = plain("sh", "-c", 'sed -i \'s/version = .*/version = 1;/\' "$0" && sync "$0"', copy)
    yield from race(context, "file_edit, 10 MB", edited, "sed -i and sync", sed)


def many_files(context: Context, folder: Path) -> Iterator[Row]:
    for number in range(100_000):
        (folder / f"{number}.txt").write_text(f"file {number} of many\n")
    (folder / "last.conf").write_text("the needle\n")
    grep = partial(calling, "file_grep", "last.conf", pattern="needle", path=str(folder))
    for name, job, baseline in (
        ("file_ls, 100,000 files", calling("file_ls", ".txt", path=str(folder)), ["ls", "-l"]),
        ("file_grep, all of them", grep(), ["grep", "-r", "needle"]),
        (
            "file_grep, one by its name",
            grep(include="*.conf"),
            ["grep", "-r", "--include=*.conf", "needle"],
        ),
    ):
        yield from race(context, name, job, " ".join(baseline[:2]), plain(*baseline, folder))


def many_secrets(context: Context, folder: Path) -> Iterator[Row]:
    """The secrets are in a container's environment, and only their values give them away."""
    name, path, fact = "secretive", folder / "sample.log", sample_logs.ERRORS[-1]
    jobs = {
        "100 log lines": ("get_logs", {"name": name, "tail": 100}),
        "10,000 log lines": ("get_logs", {"name": name, "tail": 0}),
        "file_read": ("file_read", {"file_path": str(path), "offset": 9800}),
    }
    times = []
    for total in (100, 1000):
        secrets = [hashlib.sha256(b"%d" % number).hexdigest()[:24] for number in range(total)]
        sample_logs.write(path, 10_000, secrets[0])
        with path.open("a") as file:
            file.write(f"ERROR refused {secrets[-1]}\n")
        config = {
            "Image": "lab/busybox",
            "Cmd": ["cat", "/sample.log"],
            "Env": [f"APP{number}_PASSWORD={secret}" for number, secret in enumerate(secrets)],
            "HostConfig": {"Binds": [f"{path}:/sample.log:ro"]},
        }
        check = partial(check_reply, has=[fact, "refused <secret:"], hides=secrets)
        context.engine.start_container(name, config)
        try:
            context.engine.request("POST", f"/containers/{name}/wait")
            with context.server() as server:
                first = server.call("get_logs", name=name, tail=100)
                check(first.text)
                calls = [
                    Contender(partial(server.call, tool, **arguments), check)
                    for tool, arguments in jobs.values()
                ]
                times.append([first.ms, *medians(min(context.rounds, 9), *calls)])
                peak = server.peak_resident_bytes()
        finally:
            context.engine.request("DELETE", f"/containers/{name}?force=1")
    for job, few, many in zip(["The first call", *jobs], *times, strict=True):
        yield growth(f"{job}, 1,000 secrets", few, many)
    yield memory(peak)
