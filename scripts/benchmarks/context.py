"""What a group of rows is given. Costly parts are set up on first use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.engine import Engine
from benchmarks.fleet import Container, start_fleet
from benchmarks.process import run
from benchmarks.server import Server


@dataclass
class Context:
    binary: Path
    lab: Path
    scratch: Path
    rounds: int
    # What lab/recipes/peers.sh installed.
    peers: Path | None

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.socket)

    @property
    def socket(self) -> Path:
        return self.lab / "local/docker.sock"

    @cached_property
    def fleet(self) -> list[Container]:
        return start_fleet(self.socket, self.scratch)

    @cached_property
    def workbench(self) -> str:
        """The container for commands and files: one of the fleet, so that there are still 50."""
        return self.fleet[0].name

    def ssh(self, script: str) -> list[str]:
        return ["ssh", "-F", str(self.lab / "ssh/config"), "ops@modern", script]

    @cached_property
    def ssh_settings(self) -> str:
        """The flag that makes `modern` the only host."""
        path = self.scratch / "ssh.toml"
        path.write_text(
            f'[hosts.modern]\naddress = "ssh://ops@{os.environ["QM_LAB_MODERN"]}"\n'
            f'ssh_key = "{self.lab / "ssh/id_ed25519"}"\n'
        )
        return f"--config={path}"

    def command(self, *arguments: str) -> list[str]:
        return [str(self.binary), "--state-dir", str(self.scratch / "state"), *arguments]

    def token(self, name: str) -> str:
        # Not a subclass's command: making a token is never what is measured or traced.
        return run(Context.command(self, "token", "create", name)).text.strip()

    @contextmanager
    def server(self, *arguments: str) -> Iterator[Server]:
        with Server(self.command(*arguments)) as server:
            server.initialize()
            yield server
