"""The runs whose code is kept together, the most common first."""

import json
import urllib.request
from collections.abc import Callable

from benchmarks.context import Context
from benchmarks.rows.footprint import read_container
from benchmarks.server import INITIALIZE, Server, encode
from benchmarks.web import Served

LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientInfo": INITIALIZE["clientInfo"],
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
}


def over_stdio(context: Context) -> None:
    """A client of either era connects, and lists the containers."""
    _ = context.fleet
    with context.server() as server:
        for method in ("ping", *LISTS):
            server.request(method, {})
        server.call("list_containers")
    with Server(context.command(context.ssh_settings)) as server:
        for method in ("server/discover", *LISTS):
            server.request(method, {"_meta": META})


def over_http(context: Context) -> None:
    """The same through `serve`."""
    token = context.token("layout")
    with Served(context.command("serve", "--port=0"), context.scratch, token) as served:
        urllib.request.urlopen(f"{served.url}/health").close()
        served.call("list_containers")

        def post(body: bytes, headers: dict[str, str]) -> str:
            headers = headers | {
                "Authorization": f"Bearer {token}",
                "Content-Type": "application/json",
                "Accept": "application/json, text/event-stream",
                "Mcp-Method": json.loads(body)["method"],
            }
            request = urllib.request.Request(f"{served.url}/mcp", body, headers)
            with urllib.request.urlopen(request) as response:
                response.read()
                return response.headers.get("Mcp-Session-Id", "")

        session = {"Mcp-Session-Id": post(encode(id=0, method="initialize", params=INITIALIZE), {})}
        post(encode(method="notifications/initialized"), session)
        for headers, meta in ((session, {}), ({"MCP-Protocol-Version": VERSION}, {"_meta": META})):
            post(encode(id=1, method="tools/list", params=meta), headers)
            call = meta | {"name": "list_containers"}
            post(
                encode(id=2, method="tools/call", params=call), headers | {"Mcp-Name": call["name"]}
            )


def reading(context: Context) -> None:
    """The everyday reads of a container."""
    with context.server() as server:
        read_container(server, context.workbench)


RUNS: list[Callable[[Context], None]] = [over_stdio, over_http, reading]
