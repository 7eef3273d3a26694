"""`quaymaster serve`, with its logs in files."""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from benchmarks.errors import BenchError
from benchmarks.process import environment
from benchmarks.timing import Timed, ms_since


class Served:
    def __init__(self, command: Sequence[str], scratch: Path, token: str = "") -> None:
        log = scratch / "serve.log"
        with log.open("w") as stderr, (scratch / "access.log").open("w") as stdout:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=environment()
            )
        while not (found := re.search(r'"url":"http://([^"]+)"', log.read_text())):
            if self._process.poll() is not None:
                raise BenchError(log.read_text())
            time.sleep(0.01)
        self.url = f"http://{found[1]}"
        self._connection = http.client.HTTPConnection(found[1])
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "text/plain"}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.wait()

    def call(self, tool: str, /, **arguments: Any) -> Timed:
        start = time.perf_counter()
        body = json.dumps(arguments).encode()
        self._connection.request("POST", f"/tools/{tool}", body, self._headers)
        response = self._connection.getresponse()
        answer = Timed(response.read().decode(), ms_since(start))
        if response.status not in (200, 202):
            raise BenchError(f"{tool} failed: {answer.text}")
        return answer

    def reconnect(self) -> None:
        """The server closes a connection that has been idle for 30 seconds."""
        self._connection.close()

    def resident_bytes(self) -> int:
        pages = Path(f"/proc/{self._process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")
