"""The shared server, under load from wrk."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.context import Context
from benchmarks.errors import BenchError
from benchmarks.report import Row, size
from benchmarks.web import Served

CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_operations"}}
SECONDS = 5
# wrk counts only bad statuses, and a failed tool call has status 200.
SCRIPT = """
wrk.method, wrk.body = "POST", [[%s]]
wrk.headers["Authorization"] = "Bearer %s"
function response(status, headers, body)
  if not body:find("op_", 1, true) then print("wrong: " .. body) os.exit(1) end
end
"""


def load(script: Path, url: str) -> int:
    """Returns how many calls were answered."""
    command = ["wrk", "-t1", "-c64", f"-d{SECONDS}s", f"-s{script}", url]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    counted = re.search(r"(\d+) requests in", said)
    if not counted or "Socket errors" in said or "Non-2xx" in said:
        raise BenchError(said)
    return int(counted[1])


def many_clients(context: Context) -> Iterator[Row]:
    """64 clients that list 20 operations, with a token and both logs on; then memory."""
    with context.server("--approval=off") as server:
        for number in range(20):
            server.call("file_write", file_path=str(context.scratch / f"op{number}"), content="x")
    token = context.token("load")
    script = context.scratch / "load.lua"
    with Served(context.command("serve", "--port=0"), context.scratch, token) as served:
        script.write_text(SCRIPT % ("{}", token))
        rate = load(script, f"{served.url}/tools/list_operations") // SECONDS
        yield Row("REST, 64 clients", f"{rate}/s", "", "5,000 calls/s", rate >= 5000)
        script.write_text(SCRIPT % (json.dumps(CALL), token))
        rate = load(script, f"{served.url}/mcp") // SECONDS
        yield Row("MCP over HTTP, 64 clients", f"{rate}/s", "", "5,000 calls/s", rate >= 5000)
        before, calls = served.resident_bytes(), 0
        while calls < 200_000:
            calls += load(script, f"{served.url}/mcp")
        after = served.resident_bytes()
    job = f"Memory after {calls:,} more calls"
    yield Row(job, size(after), f"{size(before)} before", "within 10%", after <= before * 1.1)
