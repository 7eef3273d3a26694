"""What the server costs while it waits."""

import json
import time
from collections.abc import Iterator

from benchmarks.context import Context
from benchmarks.errors import BenchError, check_reply
from benchmarks.report import Row, size
from benchmarks.server import Server
from benchmarks.web import Served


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


def read_container(server: Server, name: str) -> None:
    check_reply(server.call("inspect_container", name=name).text, has=[name])
    server.call("get_logs", name=name)
    server.call("execute_command", container=name, command="ls /")
    server.call("file_read", container=name, file_path="/etc/hosts")


def idle_memory(context: Context) -> Iterator[Row]:
    """Resident memory, a second after listing the containers; then after more work."""

    def settled(server: Server | Served) -> int:
        time.sleep(1)
        return server.resident_bytes()

    def row(job: str, resident: int) -> Row:
        return Row(job, size(resident), "", "at most 15 MB", resident <= 15e6)

    names = [container.name for container in context.fleet]
    with context.server() as server:
        server.request("tools/list", {})
        check_reply(server.call("list_containers").text, has=names)
        yield row("Memory, idle", settled(server))
        read_container(server, context.workbench)
        yield Row("Memory after four kinds of read", size(settled(server)), "", "none", True)
        server.call("diagnose")
        yield Row("Memory after a diagnosis too", size(settled(server)), "", "none", True)

    token = context.token("idle")
    with Served(context.command("serve", "--port=0"), context.scratch, token) as served:
        check_reply(served.call("list_containers").text, has=names)
        yield row("Memory, idle, of serve", settled(served))
