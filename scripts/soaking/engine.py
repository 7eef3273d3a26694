"""A spare engine of the lab, which can be restarted."""

import json
import os
import select
import signal
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import quote

from benchmarks import process
from benchmarks.cli import SCRIPTS
from benchmarks.engine import Engine
from benchmarks.errors import BenchError
from soaking.waiting import wait_for


class SpareEngine:
    def __init__(self, lab: Path) -> None:
        number = subprocess.check_output([SCRIPTS.parent / "lab/spare", "docker"], text=True)
        self._name = f"spare{number.strip()}"
        self._log = lab / f"logs/{self._name}.log"
        self.socket = lab / self._name / "docker.sock"
        self._pid = int((lab / self._name / "pid").read_text())
        self._command = Path(f"/proc/{self._pid}/cmdline").read_text().split("\0")[:-1]
        self._child: subprocess.Popen[bytes] | None = None

    def docker(self, *arguments: str) -> str:
        return process.run(["docker", f"--host=unix://{self.socket}", *arguments]).text

    def ask(self, method: str, path: str) -> Any:
        return json.loads(Engine(self.socket).request(method, path) or "null")

    def inspect(self, container: str) -> dict[str, Any]:
        return self.ask("GET", f"/containers/{container}/json")

    def labelled(self, label: str) -> list[dict[str, Any]]:
        filters = quote(json.dumps({"label": [label]}))
        return self.ask("GET", f"/containers/json?all=1&filters={filters}")

    def remove(self, label: str) -> None:
        for container in self.labelled(label):
            self.ask("DELETE", f"/containers/{container['Id']}?force=1")

    def stop(self) -> None:
        daemon = os.pidfd_open(self._pid)
        try:
            signal.pidfd_send_signal(daemon, signal.SIGTERM)
            if not select.select([daemon], [], [], 90)[0]:
                raise BenchError(f"the engine {self._name} does not stop")
        finally:
            os.close(daemon)
        if self._child:
            self._child.wait()
        # dockerd refuses to start while its last process id is there, even as a zombie.
        self.socket.with_name("pid").unlink(missing_ok=True)

    def start(self) -> None:
        apart = ["nsenter", f"--net=/run/netns/{self._name}", "unshare", "--mount"]
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                [*apart, *self._command], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._pid = self._child.pid
        wait_for(f"the engine {self._name}", self._answers)

    def _answers(self) -> bool:
        try:
            return Engine(self.socket).request("GET", "/_ping") == b"OK"
        except (OSError, BenchError):
            return False
