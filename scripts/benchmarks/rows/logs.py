"""Long logs: how small they fold, and how fast."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks import sample_logs
from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.fleet import environment
from benchmarks.replay import replay
from benchmarks.report import Row, size
from benchmarks.server import Server

NAME = "chatty"
PASSWORD = "f3b9c1d07a6e48d2b5a4c8e1"

THROUGHPUT_ROUNDS = 3


@contextmanager
def logging_container(context: Context, lines: int) -> Iterator[int]:
    """Yields the size of its log. It is removed afterwards, so that no list counts it."""
    log = context.scratch / f"{NAME}.log"
    sample_logs.write(log, lines, PASSWORD)
    config = {
        "Image": "lab/busybox",
        "Cmd": ["cat", "/sample.log"],
        "Env": environment(PASSWORD),
        "HostConfig": {"Binds": [f"{log}:/sample.log:ro"]},
    }
    context.engine.start_container(NAME, config)
    try:
        context.engine.request("POST", f"/containers/{NAME}/wait")
        yield log.stat().st_size
    finally:
        context.engine.request("DELETE", f"/containers/{NAME}?force=1")
        log.unlink()


def read_all(server: Server) -> str:
    reply = server.call("get_logs", name=NAME, tail=0).text
    check_reply(reply, has=sample_logs.ERRORS, hides=[PASSWORD])
    return reply


def folded_size(context: Context) -> Iterator[Row]:
    """The size of 10,000 log lines, with every distinct error kept."""
    with logging_container(context, 10_000) as raw, context.server() as server:
        count = len(read_all(server).encode())
    baseline = f"{size(raw)}, the raw lines"
    yield Row("10,000 log lines, size", size(count), baseline, "at most 3 KB", count <= 3000)


def throughput(context: Context) -> Iterator[Row]:
    """Masking and folding 100 MB of logs, replayed because the Engine sends them far slower."""
    with logging_container(context, 1_100_000) as raw:
        start = time.perf_counter()
        path = f"/containers/{NAME}/logs?stdout=1&stderr=1&timestamps=1"
        recorded = context.engine.request("GET", path)
        engine = raw / 1e6 / (time.perf_counter() - start)
        with context.server() as server:
            live = raw / 1e6 / seconds_to_read(server)
        with (
            replay(context, recorded) as address,
            context.server(f"--host=replay={address}") as server,
        ):
            seconds = statistics.median(seconds_to_read(server) for _ in range(THROUGHPUT_ROUNDS))
    ours, baseline = raw / 1e6 / seconds, f"{engine:.0f} MB/s, the Engine sending"
    job = f"Mask and fold {size(raw)} of logs"
    yield Row(f"{job}, replayed", f"{ours:.0f} MB/s", "", "at least 100 MB/s", ours >= 100)
    yield Row(f"{job}, live", f"{live:.0f} MB/s", baseline, "within 1.3x", live * 1.3 >= engine)


def seconds_to_read(server: Server) -> float:
    start = time.perf_counter()
    read_all(server)
    return time.perf_counter() - start
