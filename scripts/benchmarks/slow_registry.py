"""A registry on loopback that takes a set time over each request."""

import hashlib
import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer

TLS_HANDSHAKE = b"\x16"


class Listener(ThreadingTCPServer):
    request_queue_size = 128
    daemon_threads = True


@contextmanager
def slow_registry(delays: Mapping[str, float]) -> Iterator[str]:
    """Yields its address. Each repository has the tags 1.0 and 1.1, and a delay in seconds."""
    empty = {"os": "linux", "architecture": "amd64", "rootfs": {"type": "layers", "diff_ids": []}}
    image_config = json.dumps(empty).encode()
    kind = "application/vnd.docker.distribution.manifest.v2+json"
    config = {
        "mediaType": "application/vnd.docker.container.image.v1+json",
        "digest": digest(image_config),
        "size": len(image_config),
    }
    manifest = {"schemaVersion": 2, "mediaType": kind, "config": config, "layers": []}
    manifest_body = json.dumps(manifest).encode()

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            while self.rfile.peek(1)[:1] not in (b"", TLS_HANDSHAKE):
                method, path, _ = self.rfile.readline().decode().split()
                while self.rfile.readline().strip():
                    pass
                time.sleep(delays.get(path.split("/")[2], 0))
                body = manifest_body
                if "/tags/" in path:
                    body = b'{"tags": ["1.0", "1.1"]}'
                elif "/blobs/" in path:
                    body = image_config
                head = (
                    f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n"
                    f"Docker-Content-Digest: {digest(body)}\r\n\r\n"
                )
                self.wfile.write(head.encode() + (b"" if method == "HEAD" else body))

    with Listener(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"
