"""What Quaymaster adds to Dockhand's own time, against a server that replays one of its lists."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.context import Context
from benchmarks.engine import Engine
from benchmarks.process import LineProcess
from benchmarks.report import Row, ms, size
from benchmarks.timing import expecting, medians

RECORDED = Path(__file__).resolve().parents[3] / "tests/dockhand/recorded/replies.json"
# A process of its own, so that it shares no interpreter lock with the clock.
SERVER = """
import json, socketserver, sys
bodies = json.loads(sys.stdin.readline())
class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    def handle(self):
        while line := self.rfile.readline():
            while self.rfile.readline().strip():
                pass
            body = bodies[b"containers" in line].encode()
            head = b"HTTP/1.1 200 OK\\r\\nContent-Type: application/json\\r\\n"
            head += b"Content-Length: %d\\r\\n\\r\\n"
            self.wfile.write(head % len(body) + body)
server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
server.daemon_threads = True
print(server.server_address[1], flush=True)
server.serve_forever()
"""


def list_containers(context: Context) -> Iterator[Row]:
    """Ten containers through Dockhand: the time that is added, and the reply's size."""
    recorded = json.loads(RECORDED.read_text())
    row = recorded["containers-list"]["body"][0]
    whole = json.dumps([row | {"name": f"demo-app-{number}"} for number in range(10)])
    environments = json.dumps(recorded["environments-list-bearer"]["body"])
    with LineProcess([sys.executable, "-c", SERVER]) as dockhand:
        dockhand.write_line(json.dumps([environments, whole]).encode())
        port = int(dockhand.read_line())
        settings = context.scratch / "dockhand.toml"
        settings.write_text(f'[dockhand]\nurl = "http://127.0.0.1:{port}"\n')
        direct = Engine(("127.0.0.1", port))
        with context.server(f"--config={settings}") as server:
            ours, theirs = medians(
                context.rounds,
                expecting(lambda: server.call("list_containers", environmentId=1), "demo-app-9"),
                expecting(lambda: direct.get("/containers"), "demo-app-9"),
            )
            length = len(server.call("list_containers", environmentId=1).text)
    job, baseline = "List through Dockhand", f"{ms(theirs)}, the request"
    yield Row(job, ms(ours), baseline, "within 2 ms", ours <= theirs + 2)
    yield Row("  its size", size(length), f"{size(len(whole))}, its JSON", "1 KB", length <= 1000)
