"""The faults. Each lasts as long as its `with` block."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from soaking.scenario import Scenario
from soaking.target import Target


@contextmanager
def fault(target: Target, scenario: Scenario) -> Iterator[None]:
    """A kill needs nothing here: it is the change of process that any other fault may have too."""
    match scenario.fault:
        case "kill":
            yield
        case "engine":
            target.engine.stop()
            try:
                yield
            finally:
                target.engine.start()
        case "link":
            target.relay.cut()
            try:
                time.sleep(scenario.seconds)
                yield
            finally:
                target.relay.mend()
        case "disk":
            disks = [disk for name in scenario.disks for disk in target.disks[name]]
            try:
                for disk in disks:
                    disk.fill(scenario.spare_pages)
                time.sleep(scenario.seconds)
                yield
            finally:
                for disk in disks:
                    disk.make_room()
