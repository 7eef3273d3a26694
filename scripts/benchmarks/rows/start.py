"""How long a client waits for a new server."""

from collections.abc import Iterator
from functools import partial

from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.process import LineProcess
from benchmarks.report import Row, ms
from benchmarks.server import Server
from benchmarks.timing import Contender, Timed, medians, ms_since


def first_reply(context: Context) -> Iterator[Row]:
    """From the start of the process to its first reply, with 1 host and with 50."""
    addresses = (f"unix://{context.socket}", "tcp://127.0.0.1:2376")
    fifty = [f"--host=host{index}={addresses[index % 2]}" for index in range(50)]
    for label, hosts in (("1 host", []), ("50 hosts", fifty)):
        ours, floor = medians(
            context.rounds,
            Contender(
                partial(start_server, context.command(*hosts)),
                partial(check_reply, has=["protocolVersion", "serverInfo"]),
            ),
            Contender(start_cat, partial(check_reply, has=["hello"])),
        )
        job = f"Start until the first reply, {label}"
        yield Row(job, ms(ours), f"{ms(floor)}, cat", "at most 10 ms", ours <= 10)


def start_server(command: list[str]) -> Timed:
    with Server(command) as server:
        return server.initialize()


def start_cat() -> Timed:
    with LineProcess(["/bin/cat"]) as cat:
        cat.write_line(b"hello")
        return Timed(cat.read_line().decode(), ms_since(cat.started))
