"""Other MCP servers, on the jobs that they share with Quaymaster.

lab/recipes/peers.sh pins their versions.
"""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import process
from benchmarks.context import Context
from benchmarks.errors import BenchError
from benchmarks.fleet import LOG_LINES
from benchmarks.report import Row, ms, size, times_faster
from benchmarks.rows.reads import listing, log_tail
from benchmarks.rows.start import start_server
from benchmarks.server import Server
from benchmarks.timing import Contender, expecting, medians

DOCKER, LINUX, SSH = "mcp-server-docker", "linux-mcp-server", "ssh-mcp"
FACTOR = 2
# A peer takes seconds to start, and tenths of a second for some calls.
MOST_STARTS = 3
MOST_ROUNDS = 15


def compare(context: Context) -> Iterator[Row]:
    """mcp-server-docker, linux-mcp-server and ssh-mcp, installed on first use."""
    if not context.peers:
        raise BenchError("the peers could not be installed")
    commands = peer_commands(context, context.peers)
    yield from first_reply(context, commands)
    with (
        Server(commands[DOCKER]) as docker,
        Server(commands[LINUX]) as linux,
        Server(commands[SSH]) as ssh,
    ):
        peers = {DOCKER: docker, LINUX: linux, SSH: ssh}
        for peer in peers.values():
            peer.initialize()
        yield from tool_lists(context, peers)
        yield from containers(context, docker)
        yield from over_ssh(context, linux, ssh)


def peer_commands(context: Context, installed: Path) -> dict[str, list[str]]:
    key = context.lab / "ssh/id_ed25519"
    # ssh-mcp refuses settings that others can read.
    settings = context.scratch / "ssh-mcp/config.toml"
    settings.parent.mkdir(mode=0o700, exist_ok=True)
    settings.touch(mode=0o600)
    settings.write_text(
        '[defaults]\ndefaultProfile = "dev"\n[[profiles]]\nname = "dev"\n'
        f'host = "{os.environ["QM_LAB_MODERN"]}"\nuser = "ops"\nauth = "key"\nkeyRef = "{key}"\n'
    )
    return {
        DOCKER: [f"{installed}/{DOCKER}/bin/{DOCKER}"],
        LINUX: [
            f"{installed}/{LINUX}/bin/{LINUX}",
            "--user=ops",
            f"--ssh-key-path={key}",
            f"--known-hosts-path={context.lab / 'ssh/known_hosts'}",
        ],
        SSH: [
            f"{os.environ['QM_NODE_HOME']}/node",
            f"{installed}/{SSH}/node_modules/{SSH}/build/index.js",
            f"--config={settings}",
        ],
    }


def first_reply(context: Context, commands: dict[str, list[str]]) -> Iterator[Row]:
    starts = [
        expecting(partial(start_server, command), "serverInfo")
        for command in (context.command(), *commands.values())
    ]
    ours, *theirs = medians(min(context.rounds, MOST_STARTS), *starts, warm_up=1)
    for name, time in zip(commands, theirs, strict=True):
        yield times_faster("Start until the first reply", ours, time, name, FACTOR)


def tool_lists(context: Context, peers: dict[str, Server]) -> Iterator[Row]:
    def measure(server: Server) -> tuple[int, int]:
        result, _ = server.request("tools/list", {})
        text = json.dumps(result, separators=(",", ":"), ensure_ascii=False)
        return len(result["tools"]), len(text.encode())

    with context.server() as server:
        count, ours = measure(server)
    for name, peer in peers.items():
        their_count, theirs = measure(peer)
        job = f"Tool list, {count} tools against {their_count}"
        yield Row(job, size(ours), f"{size(theirs)}, {name}", "none", True)


def containers(context: Context, peer: Server) -> Iterator[Row]:
    first = context.fleet[0]
    their_list = partial(peer.call, "list_containers", all=True)
    their_logs = partial(peer.call, "fetch_container_logs", container_id=first.name, tail=LOG_LINES)
    with context.server() as server:
        for read, their_call in (
            (listing(context.fleet), their_list),
            (log_tail(first), their_logs),
        ):
            our_call = partial(server.call, read.tool, **read.arguments)
            ours, theirs, engine = medians(
                min(context.rounds, MOST_ROUNDS),
                Contender(our_call, read.check_ours),
                Contender(their_call, read.check_baseline),
                Contender(partial(context.engine.get, read.engine_path), read.check_baseline),
            )
            if engine * FACTOR <= theirs:
                yield times_faster(read.job, ours, theirs, DOCKER, FACTOR)
            else:
                target = f"no slower; Engine {ms(engine)}"
                yield Row(read.job, ms(ours), f"{ms(theirs)}, {DOCKER}", target, ours <= theirs)
            small, large = (len(call().text.encode()) for call in (our_call, their_call))
            yield Row("  its size", size(small), f"{size(large)}, {DOCKER}", "none", True)


def over_ssh(context: Context, linux: Server, ssh: Server) -> Iterator[Row]:
    """linux-mcp-server runs a caller's command only once a language model has judged it."""
    path, fact = "/tmp/bench-peers.txt", "line 200 of the file"
    process.run(context.ssh(f"seq -f 'line %g of the file' 200 >{path}"))
    rounds, host = min(context.rounds, MOST_ROUNDS), os.environ["QM_LAB_MODERN"]
    with context.server(context.ssh_settings) as server:
        times = medians(
            rounds,
            expecting(partial(server.call, "execute_command", command="uname -a"), "Linux modern"),
            expecting(partial(ssh.call, "read-command", command="uname -a"), "Linux modern"),
        )
        yield times_faster("uname -a over SSH", *times, SSH, FACTOR)
        ours, by_linux, by_sftp, by_cat = medians(
            rounds,
            expecting(partial(server.call, "file_read", file_path=path), fact),
            expecting(partial(linux.call, "read_file", path=path, host=host), fact),
            expecting(partial(ssh.call, "sftp-download", remotePath=path), fact),
            expecting(partial(ssh.call, "read-command", command=f"cat {path}"), fact),
        )
    for name, theirs in ((LINUX, by_linux), (SSH, min(by_sftp, by_cat))):
        yield times_faster("Read a file over SSH", ours, theirs, name, FACTOR)
