"""Shell commands, against an exec of the Engine's, Docker's CLI and a fresh `ssh`."""

import re
from collections.abc import Iterator
from functools import partial

from benchmarks import process
from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.report import Row, ms, size, times_faster
from benchmarks.server import Server
from benchmarks.timing import Timed, expecting, medians

DONE = "Exit code: 0"
GIGABYTE = 10**9


def in_container(context: Context) -> Iterator[Row]:
    """`echo hi` and an approved command in a container, over MCP and from a shell."""
    name = context.workbench
    with context.server("--approval=off") as server:

        def race(script: str) -> list[float]:
            call = partial(server.call, "execute_command", container=name, command=script)
            return medians(
                context.rounds,
                expecting(call, "hi\n", DONE),
                expecting(partial(context.engine.execute, name, script), "hi\n"),
            )

        yield times_faster("echo hi in a container", *race("echo hi"), "an Engine exec", 10)
        approved = race("touch /tmp/mark && echo hi")
        yield times_faster("An approved command there", *approved, "an Engine exec", 1)

    command = context.command("call", "execute_command", f"container={name}", "command=echo hi")
    ours, theirs = medians(
        context.rounds,
        expecting(partial(process.run, command), "hi\n", DONE),
        expecting(partial(process.run, ["docker", "exec", name, "echo", "hi"]), "hi\n"),
    )
    yield Row("echo hi there, from a shell", ms(ours), f"{ms(theirs)}, Docker's CLI", "none", True)


def over_ssh(context: Context) -> Iterator[Row]:
    """`uname -a` and a file read over SSH."""
    path = "/tmp/bench-read.txt"
    process.run(context.ssh(f"seq -f 'line %g of the file' 200 >{path}"))
    with context.server(context.ssh_settings) as server:
        uname = partial(server.call, "execute_command", command="uname -a")
        read = partial(server.call, "file_read", file_path=path)
        for job, call, script, fact in (
            ("uname -a over SSH", uname, "uname -a", "Linux modern"),
            ("Read a file over SSH", read, f"cat {path}", "line 200 of the file"),
        ):
            times = medians(
                context.rounds,
                expecting(call, fact),
                expecting(partial(process.run, context.ssh(script)), fact),
            )
            yield times_faster(job, *times, "a fresh ssh", 45)


def flood(context: Context) -> Iterator[Row]:
    """Peak memory while a command prints 1 GB."""
    for shape, source in (("short lines", "yes"), ("one line", "tr '\\0' x </dev/zero")):
        with context.server("--approval=off") as server:
            server.call("list_hosts")
            idle = server.resident_bytes()
            script = f"{source} | head -c {GIGABYTE}; echo; echo the end"
            check_reply(run_to_end(server, context.workbench, script).text, has=["the end\n", DONE])
            peak = server.peak_resident_bytes()
        job = f"Peak memory, 1 GB in {shape}"
        yield Row(job, size(peak), f"{size(idle)}, idle", "at most 30 MB", peak <= 30e6)


def run_to_end(server: Server, container: str, script: str) -> Timed:
    reply = server.call("execute_command", container=container, command=script, wait_seconds=250)
    if "Exit code:" not in reply.text and (operation := re.search(r"op_\w+", reply.text)):
        return server.call("get_operation", id=operation[0], wait_seconds=250)
    return reply
