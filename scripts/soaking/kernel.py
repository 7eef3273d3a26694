"""Linux calls that Python lacks, or that must act faster than a program can start."""

import ctypes
import errno
import os
import select
import struct
from contextlib import suppress
from pathlib import Path
from typing import Self

LIBC = ctypes.CDLL(None, use_errno=True)
PAGE = os.sysconf("SC_PAGE_SIZE")
MS_REMOUNT = 32
IN_CLOSE_WRITE, IN_OPEN = 0x8, 0x20
EVENT = struct.Struct("iIII")


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


class Disk:
    """A tmpfs. It is made full by shrinking it to what it holds, which takes no time or memory."""

    SIZE = 64 << 20

    def __init__(self, path: Path) -> None:
        self.path = path
        path.mkdir()
        self._mount(0, self.SIZE)
        # An empty one could not be shrunk: a size of 0 means no limit.
        (path / "ballast").write_text("one page")

    def fill(self, spare_pages: int) -> None:
        while True:
            usage = os.statvfs(self.path)
            try:
                return self._mount(
                    MS_REMOUNT, (usage.f_blocks - usage.f_bfree + spare_pages) * PAGE
                )
            except OSError as error:
                # It has grown meanwhile.
                if error.errno != errno.EINVAL:
                    raise

    def make_room(self) -> None:
        self._mount(MS_REMOUNT, self.SIZE)

    def _mount(self, flags: int, size: int) -> None:
        options = f"size={size}".encode()
        checked(LIBC.mount(b"tmpfs", bytes(self.path), b"tmpfs", ctypes.c_ulong(flags), options))


class Writes:
    """Counts how often the files of a folder are opened for writing, from any namespace."""

    def __init__(self, folder: Path) -> None:
        self._count = 0
        self._events = checked(LIBC.inotify_init1(os.O_CLOEXEC))
        # Like events in a row are merged, so the opens are there to keep the closes apart.
        checked(LIBC.inotify_add_watch(self._events, bytes(folder), IN_OPEN | IN_CLOSE_WRITE))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._events)

    def count(self, patience: float = 0) -> int:
        while select.select([self._events], [], [], patience)[0]:
            events, at, patience = os.read(self._events, 65536), 0, 0
            while at < len(events):
                _, mask, _, name_length = EVENT.unpack_from(events, at)
                self._count += bool(mask & IN_CLOSE_WRITE)
                at += EVENT.size + name_length
        return self._count


def neighbours(pid: int) -> dict[int, str]:
    """The other living processes in that one's mount namespace, with their command lines."""
    namespace, found = Path(f"/proc/{pid}/ns/mnt").readlink(), {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if int(process.name) != pid and (process / "ns/mnt").readlink() == namespace:
                command = (process / "cmdline").read_text(errors="replace")
                found[int(process.name)] = command.replace("\0", " ")[:100]
    return found
