"""The Engine, but for logs, which come from a recording as fast as they are read."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer

from benchmarks.context import Context
from benchmarks.engine import Engine


class Listener(ThreadingUnixStreamServer):
    # The default of 5 refuses some of the connections that come at once.
    request_queue_size = 128


@contextmanager
def replay(context: Context, log: bytes) -> Iterator[str]:
    """Yields the address to give as a host."""

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            engine = Engine(context.socket)
            while request := self.rfile.readline():
                while self.rfile.readline().strip():
                    pass
                path = re.sub(r"^/v[\d.]+", "", request.split()[1].decode())
                body = log if "/logs?" in path else engine.request("GET", path)
                head = f"HTTP/1.1 200 OK\r\nApi-Version: 1.41\r\nContent-Length: {len(body)}"
                self.wfile.write(f"{head}\r\n\r\n".encode())
                self.wfile.write(body)

    socket = context.scratch / "replay.sock"
    with Listener(str(socket), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"unix://{socket}"
        finally:
            server.shutdown()
            socket.unlink()
