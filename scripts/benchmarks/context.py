"""What a group of rows is given. Costly parts are set up on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.engine import Engine
from benchmarks.fleet import Container, start_fleet
from benchmarks.server import Server


@dataclass
class Context:
    binary: Path
    lab: Path
    scratch: Path
    rounds: int

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.socket)

    @property
    def socket(self) -> Path:
        return self.lab / "local/docker.sock"

    @cached_property
    def fleet(self) -> list[Container]:
        return start_fleet(self.socket, self.scratch)

    def command(self, *arguments: str) -> list[str]:
        return [str(self.binary), "--state-dir", str(self.scratch / "state"), *arguments]

    @contextmanager
    def server(self, *arguments: str) -> Iterator[Server]:
        with Server(self.command(*arguments)) as server:
            server.initialize()
            yield server
