"""A Quaymaster that can be killed, and what it says of its operations."""

import re
import time
from dataclasses import dataclass
from typing import Any

from benchmarks.errors import BenchError
from benchmarks.server import Server

FINAL_STATES = ("succeeded", "failed", "cancelled", "interrupted")
# Far more than any round's work takes once the fault is over.
SETTLE_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    text: str

    def field(self, name: str) -> str | None:
        found = re.search(rf"^{name}: (.*)$", self.text, re.MULTILINE)
        return found[1] if found else None

    @property
    def is_final(self) -> bool:
        return self.field("state") in FINAL_STATES

    @property
    def has_succeeded(self) -> bool:
        return self.field("state") == "succeeded"

    def without_diff(self) -> str:
        return re.sub(r"^diff:\n( .*\n)*", "", self.text, flags=re.MULTILINE)

    def __str__(self) -> str:
        fields = (self.field(name) for name in ("state", "error", "changed"))
        return "/".join(filter(None, fields))


class Client(Server):
    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def ask(self, tool: str, arguments: dict[str, Any]) -> Reply:
        """Unlike `call`, takes a failure as an answer."""
        result, _ = self.request("tools/call", {"name": tool, "arguments": arguments})
        return Reply("\n".join(part["text"] for part in result["content"]))

    def ask_until_killed(self, tool: str, arguments: dict[str, Any]) -> Reply | None:
        try:
            return self.ask(tool, arguments)
        except BenchError:
            if self._process.wait(timeout=10) != -9:
                raise
            return None

    def operations(self) -> set[str]:
        return set(re.findall(r"\bop_\w+", self.call("list_operations").text))

    def settled(self, operation: str) -> Reply:
        """The operation's record once it has ended, or as it is at the deadline."""
        deadline = time.monotonic() + SETTLE_SECONDS
        while True:
            record = self.ask("get_operation", {"id": operation, "wait_seconds": 5})
            if record.is_final or time.monotonic() > deadline:
                return record
            time.sleep(0.1)
