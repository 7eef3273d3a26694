"""Long logs: how small they fold, and how fast."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks import sample_logs
from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.fleet import environment
from benchmarks.report import Row, size
from benchmarks.server import Server

NAME = "chatty"
PASSWORD = "f3b9c1d07a6e48d2b5a4c8e1"

# Each one keeps the Engine busy for seconds.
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
    """Masking and folding 100 MB of logs, per second of the server's CPU time."""
    with logging_container(context, 1_100_000) as raw, context.server() as server:
        cpu_seconds = []
        for _ in range(THROUGHPUT_ROUNDS):
            before = server.cpu_seconds()
            read_all(server)
            cpu_seconds.append(server.cpu_seconds() - before)
        start = time.perf_counter()
        context.engine.request("GET", f"/containers/{NAME}/logs?stdout=1&stderr=1")
        engine = raw / 1e6 / (time.perf_counter() - start)
    ours = raw / 1e6 / statistics.median(cpu_seconds)
    job, baseline = f"Mask and fold {size(raw)} of logs", f"{engine:.0f} MB/s, the Engine sending"
    yield Row(job, f"{ours:.0f} MB/s", baseline, "at least 100 MB/s", ours >= 100)
