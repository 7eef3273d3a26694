"""Programs under measurement: run to their end, or spoken to line by line."""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from benchmarks.errors import BenchError
from benchmarks.timing import Timed, ms_since

TIMEOUT_SECONDS = 300


def environment() -> dict[str, str]:
    """Leaves out the caller's own Quaymaster settings, which would change the results."""
    return {name: os.environ[name] for name in ("PATH", "HOME", "DOCKER_HOST")}


def run(command: Sequence[str], statuses: Sequence[int] = (0,)) -> Timed:
    start = time.perf_counter()
    # No timeout: with one, Python polls for the exit, which adds up to milliseconds.
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment())
    elapsed = ms_since(start)
    if done.returncode not in statuses:
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise BenchError(f"{' '.join(command)} exited with {done.returncode}:\n{output}")
    return Timed(done.stdout.decode(), elapsed)


class LineProcess:
    def __init__(self, command: Sequence[str]) -> None:
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed in __exit__)
        self._buffer = b""
        self.started = time.perf_counter()
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=environment(),
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._input.close()
        try:
            self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._output.close()
        self._stderr.close()

    def write_line(self, line: bytes) -> None:
        try:
            self._input.write(line + b"\n")
        except BrokenPipeError:
            raise self._failure("ended early") from None

    def read_line(self) -> bytes:
        while b"\n" not in self._buffer:
            if not select.select([self._output], [], [], TIMEOUT_SECONDS)[0]:
                raise self._failure(f"said nothing for {TIMEOUT_SECONDS} s")
            if not (chunk := self._output.read(65536)):
                raise self._failure("ended early")
            self._buffer += chunk
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line

    def resident_bytes(self) -> int:
        return int(self._proc("statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def peak_resident_bytes(self) -> int:
        return int(self._proc("status").partition("VmHWM:")[2].split()[0]) * 1024

    def _proc(self, name: str) -> str:
        return Path(f"/proc/{self._process.pid}/{name}").read_text()

    def _failure(self, what: str) -> BenchError:
        self._stderr.seek(0)
        stderr = self._stderr.read().decode(errors="replace")
        return BenchError(f"the program {what}. Its stderr:\n{stderr[-4000:]}")
