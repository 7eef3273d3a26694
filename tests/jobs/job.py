"""What the jobs share: an agent with the default tools, and a view of the lab that is not its own.

Run a job inside the lab as `$QM_PYTHON tests/jobs/NAME.py BINARY [MODE]`. It prints the
conversation. MODE is the client's: `2026-07-28`, or `legacy` to open with `initialize`.
"""

import asyncio
import fcntl
import json
import os
import re
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters, types

LAB = Path(os.environ["QM_LAB"])
IDLE = "trap 'exit 0' TERM; while :; do sleep 1000 & wait $!; done"


def unique(stem: str) -> str:
    """Of a fixed length, so that the bytes read do not depend on the run."""
    return f"{stem}-{secrets.token_hex(3)}"


def run(*command: str, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, f"{shlex.join(command)}: {done.stdout}{done.stderr}"
    return done.stdout.strip()


def eventually(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


def find(pattern: str, reply: str) -> str:
    """The pattern's first group, as an agent would copy it into its next call."""
    match = re.search(pattern, reply, re.MULTILINE)
    assert match, f"no {pattern!r} in:\n{reply}"
    return match[1]


class Host:
    """`local`, `modern`, `systemd` or a spare engine, seen through docker and ssh."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.socket = f"unix://{LAB}/{name}/docker.sock"
        self.ip = os.environ.get(f"QM_LAB_{name.upper()}")

    def docker(self, *arguments: str, stdin: str = "") -> str:
        return run("docker", "--host", self.socket, *arguments, stdin=stdin)

    def field(self, container: str, path: str) -> str:
        return self.docker("inspect", "--format", "{{" + path + "}}", container)

    def sh(self, script: str, stdin: str = "", user: str = "ops") -> str:
        if self.ip:
            return run("ssh", "-F", f"{LAB}/ssh/config", f"{user}@{self.name}", script, stdin=stdin)
        return run("env", f"DOCKER_HOST={self.socket}", "sh", "-c", script, stdin=stdin)

    def start_stack(self, folder: str, files: dict[str, str]) -> None:
        for name, content in files.items():
            self.sh(f"mkdir -p {folder} && cat >{folder}/{name}", stdin=content)
        self.sh(f"cd {folder} && docker compose up --detach")

    def remove_stack(self, name: str) -> None:
        """By name, so that it works whatever state the files are in."""
        for kind, listing, removal in [
            ("container", "--all", ["--force"]),
            ("network", "--no-trunc", []),
            ("volume", "--quiet", []),
        ]:
            if found := self.docker(kind, "ls", listing, "--quiet", f"--filter=name={name}"):
                self.docker(kind, "rm", *removal, *found.split())

    def build(self, reference: str, script: str, command: str = IDLE) -> str:
        """Makes an image of BusyBox after `script`, and gives its id."""
        maker = unique("maker")
        self.docker("run", "--network=none", "--name", maker, "lab/busybox", "sh", "-c", script)
        change = f"--change=CMD {json.dumps(['sh', '-c', command])}"
        image = self.docker("commit", change, maker, reference)
        self.docker("rm", maker)
        return image


class Agent:
    """Calls only listed tools, and those that find_tools has shown it. Its person approves all."""

    def __init__(self) -> None:
        self.client: Client
        self.listed: set[str] = set()
        self.found = ""
        self.replies: list[str] = []
        self.questions: list[str] = []

    async def approve(self, _context: Any, question: Any) -> types.ElicitResult:
        print("? " + question.message.replace("\n", "\n? "))
        self.questions.append(question.message)
        return types.ElicitResult(action="accept", content={"approve": True})

    async def call(self, tool: str, /, *, fails: bool = False, **arguments: Any) -> str:
        assert tool in self.listed, f"{tool} is not in the default list"
        print(f"\n> {tool} {json.dumps(arguments)}")
        start = time.monotonic()
        result = await self.client.call_tool(tool, arguments)
        reply = "".join(part.text for part in result.content)
        print(f"{reply}\n[{len(reply.encode())} bytes, {time.monotonic() - start:.1f} s]")
        self.replies.append(reply)
        assert bool(result.is_error) == fails, reply
        return reply

    async def search(self, query: str) -> None:
        self.found += await self.call("find_tools", query=query)

    async def read(self, tool: str, /, **arguments: Any) -> str:
        assert tool in self.found, f"find_tools has not shown {tool}"
        return await self.call("call_read_tool", tool=tool, arguments=arguments)

    async def change(self, tool: str, /, **arguments: Any) -> str:
        assert tool in self.found, f"find_tools has not shown {tool}"
        return await self.call("call_change_tool", tool=tool, arguments=arguments)

    def never_saw(self, secret: str) -> bool:
        return not any(secret in text for text in self.replies + self.questions)


class Job(ExitStack):
    """A new user's home folder, and all that must be cleaned up afterwards."""

    def __init__(self) -> None:
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.hosts: list[str] = []
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "USER": "tester",
            "DOCKER_HOST": Host("local").socket,
            "QUAYMASTER_SSH_KEY": f"{LAB}/ssh/id_ed25519",
            "QUAYMASTER_HELPER_IMAGE": "lab/busybox",
        }

    def host(self, name: str) -> Host:
        """Adds `local`, `modern` or `systemd` to the agent's fleet."""
        host = Host(name)
        self.hosts.append(f"{name}=ssh://ops@{host.ip}" if host.ip else "local")
        self.environment["QUAYMASTER_HOST"] = ",".join(self.hosts)
        if name == "systemd":
            # The same lock as in tests/support/systemd.rs, since one test reboots that host.
            lock = self.enter_context((LAB / "home/systemd.lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_SH)
        return host

    def spare(self) -> Host:
        """An engine for this job alone, which the agent knows as `local`."""
        script = str(Path(__file__).resolve().parents[2] / "lab/spare")
        number = run(script, "docker")
        self.callback(run, script, "end", number)
        host = Host(f"spare{number}")
        self.environment["DOCKER_HOST"] = host.socket
        return host

    def stacks_folder(self, host: Host) -> str:
        if host.ip:
            folder = f"/tmp/{unique('stacks')}"
            self.callback(host.sh, f"sudo rm -rf {folder}")
            self.environment[f"QUAYMASTER_{host.name.upper()}_STACKS_DIR"] = folder
        else:
            folder = str(self.home / "stacks")
            self.environment["QUAYMASTER_STACKS_DIR"] = folder
        host.sh(f"mkdir {folder}")
        return folder

    @asynccontextmanager
    async def agent(
        self, *flags: str, calls: int, approvals: int, max_bytes: int
    ) -> AsyncIterator[Agent]:
        """The bytes are those of the replies' text, without the tool list and the questions."""
        agent = Agent()
        binary = str(Path(sys.argv[1]).resolve())
        mode = sys.argv[2] if len(sys.argv) > 2 else "2026-07-28"
        server = StdioServerParameters(
            command=binary, args=list(flags), env=self.environment, cwd=self.home
        )
        async with Client(
            server, mode=mode, elicitation_callback=agent.approve, read_timeout_seconds=120
        ) as agent.client:
            agent.listed = {tool.name for tool in (await agent.client.list_tools()).tools}
            yield agent
        read = sum(len(reply.encode()) for reply in agent.replies)
        cost = f"{len(agent.replies)} calls, {len(agent.questions)} approvals, {read} bytes"
        print(f"\n{cost}")
        assert (len(agent.replies), len(agent.questions)) == (calls, approvals), cost
        assert read <= max_bytes, cost


def main(work: Callable[[Job], Awaitable[None]]) -> None:
    sys.stdout.reconfigure(line_buffering=True)
    with Job() as job:
        asyncio.run(work(job))
