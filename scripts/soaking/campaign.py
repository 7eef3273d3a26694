"""Shares the rounds among targets, and prints what came of them."""

import os
import shutil
import tempfile
import textwrap
import threading
import time
import traceback
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from soaking.round import Outcome, play
from soaking.scenario import FAULTS, Scenario
from soaking.target import Target


def soak(binary: Path, scenarios: list[Scenario], jobs: int) -> int:
    lab, began = Path(os.environ["QM_LAB"]), time.monotonic()
    scratch = Path(tempfile.mkdtemp(prefix="soak-", dir=lab))
    # A target has a /tmp of its own, and a build may replace the original.
    binary = Path(shutil.copy(binary, scratch / "quaymaster"))
    outcomes = [Outcome(scenario) for scenario in scenarios]
    waiting, lock = deque(outcomes), threading.Lock()

    def serve(number: int) -> None:
        target = Target(binary, lab, scratch / f"target{number}")
        while True:
            with lock:
                if not waiting:
                    return
                outcome = waiting.popleft()
            try:
                play(target, outcome)
            except Exception:
                outcome.mishap = traceback.format_exc()
            with lock:
                print(describe(outcome), flush=True)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(serve, range(min(jobs, len(outcomes)))))
        finally:
            with lock:
                waiting.clear()
    print_summary(outcomes, time.monotonic() - began)
    if any(outcome.violations for outcome in outcomes):
        return 1
    return 2 if any(outcome.mishap for outcome in outcomes) else 0


def ending(outcome: Outcome) -> str:
    return ", ".join(map(str, outcome.records)) or "no operation"


def describe(outcome: Outcome) -> str:
    scenario = outcome.scenario
    name = f"seed {scenario.seed}, round {scenario.number}"
    lines = [f"{name}: {scenario}: {ending(outcome)}"]
    lines += [f"  VIOLATION in {name}: {violation}" for violation in outcome.violations]
    if outcome.mishap:
        lines += [f"  NOT PLAYED: {name}", textwrap.indent(outcome.mishap, "    ")]
    if outcome.violations:
        said = [("journal", record) for record in outcome.records]
        if outcome.reply and outcome.reply not in outcome.records:
            said.append(("reply", outcome.reply))
        lines += [textwrap.indent(reply.without_diff(), f"    {who}| ") for who, reply in said]
    return "\n".join(lines)


def print_summary(outcomes: list[Outcome], seconds: float) -> None:
    print(f"\n{len(outcomes)} rounds in {seconds:.0f} s")
    for fault in FAULTS:
        own = [outcome for outcome in outcomes if outcome.scenario.fault == fault]
        in_time = sum(outcome.was_in_time for outcome in own)
        endings = Counter(ending(outcome).partition("/")[0] for outcome in own)
        counts = ", ".join(f"{count} {state}" for state, count in endings.most_common())
        print(f"{fault:7}{len(own)} rounds, {in_time} struck before the reply: {counts}")
    for title, chosen in (
        ("Violations", [outcome for outcome in outcomes if outcome.violations]),
        ("Not played", [outcome for outcome in outcomes if outcome.mishap]),
    ):
        if chosen:
            numbers = " ".join(str(outcome.scenario.number) for outcome in chosen)
            print(f"{title}: --seed {chosen[0].scenario.seed} --only {numbers}")
