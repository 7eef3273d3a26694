"""What the server costs before it has done any work."""

import json
import time
from collections.abc import Iterator

from benchmarks.context import Context
from benchmarks.errors import BenchError, check_reply
from benchmarks.report import Row, size


def tool_list(context: Context) -> Iterator[Row]:
    """The size of the default tool list."""
    with context.server() as server:
        result, _ = server.request("tools/list", {})
    if result.get("nextCursor"):
        raise BenchError("the tool list has more pages, which this row does not count")
    text = json.dumps(result, separators=(",", ":"), ensure_ascii=False)
    check_reply(text, has=['"list_containers"', '"inspect_container"', '"get_logs"'])
    count = len(text.encode())
    job = f"Default tool list, {len(result['tools'])} tools"
    yield Row(job, size(count), "", "at most 20 KB", count <= 20_000)


def idle_memory(context: Context) -> Iterator[Row]:
    """Resident memory, a second after listing the tools and the containers."""
    names = [container.name for container in context.fleet]
    with context.server() as server:
        server.request("tools/list", {})
        check_reply(server.call("list_containers").text, has=names)
        time.sleep(1)
        resident = server.resident_bytes()
    yield Row("Memory, idle", size(resident), "", "at most 15 MB", resident <= 15e6)
