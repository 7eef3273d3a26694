"""Drives Quaymaster with PyPI's MCP client.

Usage: drive.py SERVER MODE CONTAINER, for a running container that has printed `start`.
SERVER is the binary, or a URL that takes $TOKEN.
"""

import asyncio
import os
import subprocess
import sys
from typing import Any

from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client


class Person:
    def __init__(self) -> None:
        self.approves = False
        self.questions: list[str] = []

    async def answer(self, _context: Any, question: Any) -> types.ElicitResult:
        self.questions.append(question.message)
        if self.approves:
            return types.ElicitResult(action="accept", content={"approve": True})
        return types.ElicitResult(action="decline")


def started_at(container: str) -> str:
    command = ["docker", "inspect", "--format", "{{.State.StartedAt}}", container]
    return subprocess.check_output(command, text=True)


async def expect(client: Client, tool: str, wanted: str, **arguments: str) -> None:
    result = await client.call_tool(tool, arguments)
    text = result.content[0].text
    assert wanted in text, f"{tool} did not say {wanted!r}:\n{text}"
    assert bool(result.is_error) == wanted.startswith("error:"), text


def transport(server: str) -> Any:
    if not server.startswith("http"):
        return StdioServerParameters(command=server, env=dict(os.environ))
    http = create_mcp_http_client(headers={"Authorization": f"Bearer {os.environ['TOKEN']}"})
    return streamable_http_client(server, http_client=http)


async def drive(server: str, mode: str, name: str) -> None:
    person = Person()
    async with Client(
        transport(server), mode=mode, elicitation_callback=person.answer, read_timeout_seconds=120
    ) as client:
        assert (client.protocol_version == "2026-07-28") == (mode != "legacy")
        assert "get_logs" in [tool.name for tool in (await client.list_tools()).tools]
        await expect(client, "list_containers", f"{name}\trunning", name=name)
        await expect(client, "get_logs", " start", name=name)

        before = started_at(name)
        person.approves = True
        await expect(client, "container_action", "state: succeeded", name=name, action="restart")
        after = started_at(name)
        assert after != before

        person.approves = False
        await expect(client, "container_action", "error: not_approved", name=name, action="restart")
        assert started_at(name) == after
        assert [f"Restart container {name}" in text for text in person.questions] == [True, True]


if __name__ == "__main__":
    asyncio.run(drive(*sys.argv[1:]))
