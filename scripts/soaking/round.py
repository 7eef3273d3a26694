"""One round: a call, a fault in the middle of it, and the checks once all is quiet."""

import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from soaking.client import SETTLE_SECONDS, Client, Reply
from soaking.deploy import Deploy
from soaking.edit import Edit
from soaking.faults import fault
from soaking.kernel import Writes
from soaking.leftovers import leftovers
from soaking.scenario import DEPLOYS, Scenario
from soaking.target import Target
from soaking.work import Work


@dataclass
class Outcome:
    scenario: Scenario
    # Whether the call was still unanswered when the fault began.
    was_in_time: bool = False
    reply: Reply | None = None
    records: list[Reply] = field(default_factory=list)
    violations: list[str] = field(default_factory=list)
    # Why the round could not be played to its end.
    mishap: str | None = None


def play(target: Target, outcome: Outcome) -> None:
    scenario, state = outcome.scenario, target.state.path / "quaymaster"
    earlier_processes = target.processes()
    with ExitStack() as afterwards:
        work = (Deploy if scenario.task in DEPLOYS else Edit)(target, scenario)
        afterwards.callback(work.clear_away)
        afterwards.callback(shutil.rmtree, state, ignore_errors=True)

        with ExitStack() as clients:

            def start() -> Client:
                client = clients.enter_context(Client(target.command(state, scenario.over_ssh)))
                client.initialize()
                return client

            client = start()
            work.prepare(client)
            rehearsals = client.operations()
            if not scenario.is_warm:
                clients.close()
                client = start()
            writes = afterwards.enter_context(Writes(work.folder))
            disturb(client, work, writes, outcome)
            if scenario.changes_process:
                client = start()
            outcome.records = [client.settled(each) for each in client.operations() - rehearsals]

        # First, as it waits for scripts that may still write.
        outcome.violations += leftovers(target, earlier_processes)
        outcome.violations += [*work.damage(), *work.repeats(writes.count())]
        outcome.violations += untruths(work, outcome)


def disturb(client: Client, work: Work, writes: Writes, outcome: Outcome) -> None:
    with ThreadPoolExecutor(1) as caller:
        call = caller.submit(client.ask_until_killed, work.tool, work.arguments)
        while work.scenario.anchor == "write" and not (writes.count(0.05) or call.done()):
            pass
        time.sleep(work.delay())
        outcome.was_in_time = not call.done()
        with fault(work.target, work.scenario):
            if work.scenario.changes_process:
                client.kill()
        outcome.reply = call.result()


def untruths(work: Work, outcome: Outcome) -> Iterator[str]:
    if len(outcome.records) > 1:
        yield f"one call made {len(outcome.records)} operations"
    if not outcome.records and work.version() != "old":
        yield "the files have changed, and the journal has no operation"
    for record in outcome.records:
        if not record.is_final:
            yield f"the operation has not ended after {SETTLE_SECONDS} s"
        yield from (f"the journal {untruth}" for untruth in work.untruths(record))
    if outcome.reply and outcome.reply not in outcome.records:
        yield from (f"the reply {untruth}" for untruth in work.untruths(outcome.reply))
