"""A TCP link on loopback that delays what passes, since the lab's kernel may have no netem."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    loop = asyncio.get_running_loop()
    with suppress(ConnectionError):
        while chunk := await source.read(65536):
            loop.call_later(delay, sink.write, chunk)
    loop.call_later(delay, sink.close)


@contextmanager
def slow_links(host: str, port: int, round_trip: float, count: int) -> Iterator[list[int]]:
    """Yields ports that each lead to `host`. `round_trip` is in seconds."""

    async def relay(near_in: asyncio.StreamReader, near_out: asyncio.StreamWriter) -> None:
        far_in, far_out = await asyncio.open_connection(host, port)
        half = round_trip / 2
        await asyncio.gather(carry(near_in, far_out, half), carry(far_in, near_out, half))

    loop = asyncio.new_event_loop()
    starts = (asyncio.start_server(relay, "127.0.0.1", 0) for _ in range(count))
    servers = [loop.run_until_complete(start) for start in starts]
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield [server.sockets[0].getsockname()[1] for server in servers]
    finally:
        for server in servers:
            loop.call_soon_threadsafe(server.close)
