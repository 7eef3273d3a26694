"""What a round does. It follows from the seed and the round's number alone."""

import random
from dataclasses import dataclass
from typing import Literal, Self

Fault = Literal["kill", "engine", "link", "disk"]
Place = Literal["host", "running", "noshell", "stopped"]
Task = Literal["grow", "shrink", "overwrite", "create", "deploy", "bad deploy"]

FAULTS: tuple[Fault, ...] = ("kill", "engine", "link", "disk")
CONTAINERS: tuple[Place, ...] = ("running", "noshell", "stopped")
EDITS: tuple[Task, ...] = ("grow", "shrink", "overwrite", "create")
DEPLOYS: tuple[Task, ...] = ("deploy", "deploy", "bad deploy")
# Up to 64 KiB travels in the script, and more is staged on the host.
KILOBYTES = (3, 50, 600, 600)
DISKS = (("files",), ("files",), ("state",), ("state",), ("spool",), ("files", "state", "spool"))


@dataclass(frozen=True)
class Scenario:
    seed: int
    number: int
    fault: Fault
    task: Task
    place: Place
    over_ssh: bool
    kilobytes: int
    # Whether the process has its connections, shells and helpers already.
    is_warm: bool
    # The fault is timed from the call, or from when a user's file is first opened for the change.
    anchor: Literal["call", "write"]
    # How far into the work it comes, from 0 to 1.
    point: float
    # How long the link stays cut, or the disk full.
    seconds: float
    disks: tuple[str, ...]
    spare_pages: int
    # Whether the process is killed while the fault lasts, and a new one settles the operation.
    changes_process: bool

    @classmethod
    def draw(cls, seed: int, number: int) -> Self:
        dice = random.Random(f"{seed}/{number}")
        fault = FAULTS[(number - 1) % len(FAULTS)]
        task = dice.choice(DEPLOYS if dice.random() < 0.4 else EDITS)
        # An edit on the host itself has no use for the engine.
        places = CONTAINERS if fault == "engine" else ("host", "host", "host", *CONTAINERS)
        return cls(
            seed=seed,
            number=number,
            fault=fault,
            task=task,
            place="host" if task in DEPLOYS else dice.choice(places),
            over_ssh=fault == "link" or dice.random() < 0.5,
            kilobytes=dice.choice(KILOBYTES),
            is_warm=dice.random() < 0.6,
            anchor="write" if dice.random() < 0.3 else "call",
            point=dice.random(),
            seconds=dice.uniform(0.05, 2),
            disks=dice.choice(DISKS),
            spare_pages=dice.choice((0, 0, 1, 8)),
            changes_process=fault == "kill" or dice.random() < 0.3,
        )

    def __str__(self) -> str:
        fault = f"disk ({', '.join(self.disks)})" if self.fault == "disk" else self.fault
        what = self.task if self.task in DEPLOYS else f"{self.task} {self.kilobytes} KB"
        return (
            f"{fault} at {self.point:.2f} from the {self.anchor}; {what}; {self.place}, "
            f"{'ssh' if self.over_ssh else 'local'}, {'warm' if self.is_warm else 'cold'}; "
            f"{'new' if self.changes_process else 'same'} process"
        )
