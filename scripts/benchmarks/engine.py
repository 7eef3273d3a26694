"""A bare Engine API client on one kept connection.

http.client spends about as long on the headers as the Engine does on a small call, which
would flatter every ratio.
"""

import json
import socket
import time
from pathlib import Path
from typing import Any

from benchmarks.errors import BenchError
from benchmarks.timing import Timed, ms_since


class Engine:
    def __init__(self, path: Path | tuple[str, int]) -> None:
        self._path = path
        if isinstance(path, Path):
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.connect(str(path))
        else:
            self._socket = socket.create_connection(path)
        self._reader = self._socket.makefile("rb")

    def get(self, path: str) -> Timed:
        start = time.perf_counter()
        body = self.request("GET", path)
        elapsed = ms_since(start)
        return Timed(body.decode(errors="replace"), elapsed)

    def request(self, method: str, path: str, payload: Any = None) -> bytes:
        body = b"" if payload is None else json.dumps(payload).encode()
        self._socket.sendall(
            f"{method} /v1.41{path} HTTP/1.1\r\nHost: docker\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        status = self._reader.readline()
        answer = self._read_body()
        if not status.startswith(b"HTTP/1.1 2"):
            raise BenchError(f"the Engine answered {method} {path} with {status!r} {answer!r}")
        return answer

    def _read_body(self) -> bytes:
        length, chunked = 0, False
        while header := self._reader.readline().strip():
            if header.startswith(b"Content-Length:"):
                length = int(header.partition(b":")[2])
            chunked |= header == b"Transfer-Encoding: chunked"
        if not chunked:
            return self._reader.read(length)
        chunks = []
        while length := int(self._reader.readline(), 16):
            chunks.append(self._reader.read(length))
            self._reader.readline()
        self._reader.readline()
        return b"".join(chunks)

    def execute(self, container: str, script: str) -> Timed:
        """One exec, without asking for its exit code. The Engine ends the connection after it."""
        start = time.perf_counter()
        config = {"Cmd": ["sh", "-c", script], "AttachStdout": True, "AttachStderr": True}
        created = json.loads(self.request("POST", f"/containers/{container}/exec", config))
        stream = Engine(self._path)
        stream.request("POST", f"/exec/{created['Id']}/start", {})
        output = b""
        with stream._socket, stream._reader as frames:
            while header := frames.read(8):
                output += frames.read(int.from_bytes(header[4:]))
        elapsed = ms_since(start)
        return Timed(output.decode(errors="replace"), elapsed)

    def start_container(self, name: str, config: dict[str, Any]) -> None:
        self.request("POST", f"/containers/create?name={name}", config)
        self.request("POST", f"/containers/{name}/start")
