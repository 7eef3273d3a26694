"""A slow link on loopback that can be cut."""

import asyncio
import logging
import threading

from benchmarks.slow_link import carry

# Each way. It widens the moments in which a request has gone out and its answer has not come.
DELAY = 0.004

# It would warn of each chunk that was on its way at a cut.
logging.getLogger("asyncio").setLevel(logging.ERROR)


class Relay:
    def __init__(self, far_port: int) -> None:
        self._far_port = far_port
        self._is_cut = False
        self._ends: set[asyncio.StreamWriter] = set()
        self._loop = asyncio.new_event_loop()
        server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.port: int = server.sockets[0].getsockname()[1]
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def cut(self) -> None:
        """Drops all connections with what is on its way, and each new one until `mend`."""
        self._is_cut = True
        self._loop.call_soon_threadsafe(self._drop)

    def mend(self) -> None:
        self._is_cut = False

    def _drop(self) -> None:
        for end in self._ends:
            end.transport.abort()

    async def _serve(self, near_in: asyncio.StreamReader, near_out: asyncio.StreamWriter) -> None:
        far_in, far_out = await asyncio.open_connection("127.0.0.1", self._far_port)
        self._ends |= {near_out, far_out}
        if self._is_cut:
            self._drop()
        await asyncio.gather(carry(near_in, far_out, DELAY), carry(far_in, near_out, DELAY))
        self._ends -= {near_out, far_out}
