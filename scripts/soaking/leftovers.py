"""What is still on a target after Quaymaster has exited."""

import shutil
from collections.abc import Collection

from soaking.target import Target
from soaking.waiting import within

HELPER_LABEL = "io.quaymaster.helper"
# Shells and helpers end with Quaymaster, but not in the same instant.
GRACE_SECONDS = 10


def leftovers(target: Target, earlier_processes: Collection[int]) -> list[str]:
    """Names them, and removes what a later round would be blamed for."""

    def living() -> list[str]:
        helpers = target.engine.labelled(HELPER_LABEL)
        processes = target.processes().items()
        return [f"helper container stays, {helper['State']}" for helper in helpers] + [
            f"process stays: {line}" for pid, line in processes if pid not in earlier_processes
        ]

    found = [] if within(GRACE_SECONDS, lambda: not living()) else living()
    target.engine.remove(HELPER_LABEL)
    for path in target.spool_files():
        inside = " ".join(sorted(entry.name for entry in path.glob("*"))[:10])
        found.append(f"spool folder stays: /{'/'.join(path.parts[4:])} [{inside}]")
        shutil.rmtree(path, ignore_errors=True)
    return found
