"""An edit of one file, on the host or in a container."""

from collections.abc import Iterator

from soaking.client import Client, Reply
from soaking.kernel import Writes
from soaking.scenario import Scenario
from soaking.target import FILES_IN_CONTAINERS, Target
from soaking.work import Work

NAME = "site.conf"
# About how long the bytes of a file take to land.
WRITE_SECONDS = 0.005


class Edit(Work):
    def __init__(self, target: Target, scenario: Scenario) -> None:
        # Each line changes, so that a mix shows wherever it begins.
        old = "".join(f"{n} as it was{' and so on' * 99}\n" for n in range(scenario.kilobytes))
        replacement = "is" if scenario.task == "shrink" else "as it was, and then some"
        new = old.replace("as it was", replacement)
        before = {} if scenario.task == "create" else {NAME: old}
        super().__init__(target, scenario, before, {NAME: new})

        if scenario.task in ("create", "overwrite"):
            self.tool, self.arguments = "file_write", {"content": new}
        else:
            self.tool = "file_edit"
            self.arguments = {
                "old_string": "as it was",
                "new_string": replacement,
                "replace_all": True,
            }
        folder = self.folder
        if scenario.place != "host":
            self.arguments["container"] = scenario.place
            folder = FILES_IN_CONTAINERS / folder.name
        self.arguments["file_path"] = str(folder / NAME)

    def prepare(self, client: Client) -> None:
        """Makes the edit undisturbed, to learn how long it takes and how often it writes."""
        for _ in range(2 if self.scenario.is_warm else 1):
            with Writes(self.folder) as writes:
                self._seconds = client.call(self.tool, **self.arguments).ms / 1000
                self._writes = writes.count()
            self.lay_out()

    def delay(self) -> float:
        span = self._seconds if self.scenario.anchor == "call" else WRITE_SECONDS
        return self.scenario.point * span

    def repeats(self, writes: int) -> Iterator[str]:
        # To put the old content back takes writes of its own.
        most = self._writes * (1 if self.version() == "new" else 2)
        if writes > most:
            yield f"the file was opened for {writes} writes, and one edit takes {self._writes}"

    def untruths(self, claim: Reply) -> Iterator[str]:
        yield from super().untruths(claim)
        if claim.field("changed") == "yes" and self.version() == "old":
            yield "says that something changed, but the file is old"
