"""Waiting with a deadline."""

import time
from collections.abc import Callable

from benchmarks.errors import BenchError

PAUSE = 0.1


def within(seconds: float, holds: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not holds():
        if time.monotonic() > deadline:
            return False
        time.sleep(PAUSE)
    return True


def wait_for(what: str, holds: Callable[[], object]) -> None:
    if not within(90, holds):
        raise BenchError(f"gave up waiting for {what}")
