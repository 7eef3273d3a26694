"""The groups of rows. To add one, write a generator of rows and name it here."""

from collections.abc import Callable, Iterator

from benchmarks.context import Context
from benchmarks.report import Row
from benchmarks.rows import (
    commands,
    dockhand,
    files,
    footprint,
    http,
    images,
    interfaces,
    large,
    logs,
    peers,
    reach,
    reads,
    scale,
    stacks,
    start,
    stats,
)

# --help shows each function's docstring.
GROUPS: dict[str, Callable[[Context], Iterator[Row]]] = {
    "start": start.first_reply,
    "tools": footprint.tool_list,
    "list": reads.list_containers,
    "inspect": reads.inspect_container,
    "logs": reads.recent_logs,
    "cli": reads.command_line,
    "commands": commands.in_container,
    "files": files.in_container,
    "ssh": commands.over_ssh,
    "stats": stats.all_containers,
    "resolve": reach.resolve,
    "diagnose": reach.diagnose,
    "images": images.check_all,
    "stacks": stacks.listing,
    "deploy": stacks.deploy,
    "http": http.many_clients,
    "dockhand": dockhand.list_containers,
    "volume": scale.large_volume,
    "growth": scale.many_containers,
    "fleet": scale.many_hosts,
    "flood": commands.flood,
    "memory": footprint.idle_memory,
    "folding": logs.folded_size,
    "throughput": logs.throughput,
    "large": large.everything,
    "interfaces": interfaces.every_tool,
    "peers": peers.compare,
}
