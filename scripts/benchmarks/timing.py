"""Medians of calls that take turns, so that a drifting machine slows all of them alike."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.errors import check_reply

# An exec or an ssh leaves its daemon cleaning up for a while, at the cost of whoever goes next.
CALLS_PER_TURN = 9
WARM_UP_ROUNDS = 3


@dataclass(frozen=True)
class Timed:
    """An answer, and how long it took to arrive. Decoding it is not counted."""

    text: str
    ms: float


@dataclass(frozen=True)
class Contender:
    call: Callable[[], Timed]
    check: Callable[[str], None]


def expecting(call: Callable[[], Timed], *facts: str) -> Contender:
    return Contender(call, lambda text: check_reply(text, has=facts))


def ms_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def medians(rounds: int, *contenders: Contender, warm_up: int = WARM_UP_ROUNDS) -> list[float]:
    """Returns each contender's median in milliseconds, having checked every answer."""
    samples: list[list[float]] = [[] for _ in contenders]
    turns = list(zip(contenders, samples, strict=True))
    while (left := warm_up + rounds - len(samples[0])) > 0:
        for contender, times in turns:
            for _ in range(min(left, CALLS_PER_TURN)):
                answer = contender.call()
                contender.check(answer.text)
                times.append(answer.ms)
        # Whoever goes second finds the caches warm.
        turns.reverse()
    return [statistics.median(times[warm_up:]) for times in samples]
