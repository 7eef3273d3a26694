"""An MCP client in raw JSON-RPC, as an SDK's own overhead would drown the calls."""

import itertools
import json
import time
from collections.abc import Sequence
from typing import Any

from benchmarks.errors import BenchError
from benchmarks.process import LineProcess
from benchmarks.timing import Timed, ms_since

INITIALIZE = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


def encode(**message: Any) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode()


class Server(LineProcess):
    def __init__(self, command: Sequence[str]) -> None:
        self._ids = itertools.count(1)
        super().__init__(command)

    def initialize(self) -> Timed:
        """Shakes hands. The time runs from just before the process was started."""
        result, _ = self.request("initialize", INITIALIZE)
        elapsed = ms_since(self.started)
        self.write_line(encode(method="notifications/initialized"))
        return Timed(json.dumps(result), elapsed)

    def request(self, method: str, params: dict[str, Any]) -> tuple[dict[str, Any], float]:
        """Returns the result and the milliseconds that it took."""
        request_id = next(self._ids)
        request = encode(id=request_id, method=method, params=params)
        start = time.perf_counter()
        self.write_line(request)
        while True:
            line = self.read_line()
            elapsed = ms_since(start)
            try:
                message = json.loads(line)
            except ValueError:
                raise BenchError(f"stdout carried something else than JSON: {line!r}") from None
            if "method" in message:
                continue
            if message.get("id") != request_id or "result" not in message:
                raise BenchError(f"{method} failed: {message}")
            return message["result"], elapsed

    def call(self, tool: str, /, **arguments: Any) -> Timed:
        result, elapsed = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(part.get("text", "") for part in result.get("content", []))
        if result.get("isError"):
            raise BenchError(f"{tool} failed: {text}")
        return Timed(text, elapsed)
