"""What edits and deploys have in common: a call, and a folder of the user's files."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Literal

from soaking.client import Client, Reply
from soaking.scenario import Scenario
from soaking.target import Target

Version = Literal["old", "new", "neither"]
BYSTANDER = {"notes.txt": "No call names this file.\n"}
MODE = 0o640


class Work(ABC):
    tool: str
    arguments: dict[str, Any]

    def __init__(
        self, target: Target, scenario: Scenario, old: dict[str, str], new: dict[str, str]
    ) -> None:
        self.target, self.scenario = target, scenario
        self.folder = target.files.path / f"round{scenario.number}"
        self._old, self._new = old | BYSTANDER, new | BYSTANDER
        self.lay_out()

    @abstractmethod
    def prepare(self, client: Client) -> None:
        """Does what comes before the call, and leaves the old version in place."""

    @abstractmethod
    def delay(self) -> float:
        """Seconds from the scenario's anchor to its fault."""

    @abstractmethod
    def repeats(self, writes: int) -> Iterator[str]:
        """Signs that the change ran twice. The folder's files were opened for `writes` writes."""

    def lay_out(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for name, text in self._old.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(MODE)
        self._identities = {name: self._identity(name) for name in self._old}

    def clear_away(self) -> None:
        shutil.rmtree(self.folder)

    def version(self) -> Version:
        files = self._files()
        return "old" if files == self._old else "new" if files == self._new else "neither"

    def damage(self) -> Iterator[str]:
        files = self._files()
        for name in sorted(files.keys() | self._old.keys()):
            now, old, new = files.get(name), self._old.get(name), self._new.get(name)
            if now is None:
                yield f"{name} is lost"
            elif old is None and new is None:
                yield f"{name} has appeared beside the user's files"
            elif now not in (old, new):
                sizes = f"{len(now)} bytes, from {len(old or '')} to {len(new or '')}"
                yield f"{name} is half written: {sizes}"
            elif old is not None and self._identity(name) != self._identities[name]:
                yield f"{name} has another inode, mode or owner"

    def untruths(self, claim: Reply) -> Iterator[str]:
        version = self.version()
        if claim.has_succeeded and version != "new":
            yield f"says succeeded, but the files are {version}"
        if claim.field("changed") == "no" and version != "old":
            yield f"says that nothing changed, but the files are {version}"

    def _files(self) -> dict[str, str]:
        paths = self.folder.iterdir()
        return {at.name: at.read_text(errors="replace") if at.is_file() else "" for at in paths}

    def _identity(self, name: str) -> tuple[int, ...]:
        facts = (self.folder / name).stat()
        return facts.st_ino, facts.st_mode, facts.st_uid, facts.st_gid
