"""Many hosts, many containers, and a large volume."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.context import Context
from benchmarks.engine import Engine
from benchmarks.errors import check_reply
from benchmarks.process import run
from benchmarks.report import Row, ms, size
from benchmarks.slow_link import slow_links
from benchmarks.timing import expecting, medians

SPARE = Path(__file__).resolve().parents[3] / "lab/spare"
IDLER = {"Image": "lab/busybox", "Cmd": ["sleep", "9000"], "HostConfig": {"NetworkMode": "none"}}
ROUND_TRIP = 0.05
# What each tool's reply must have.
GROWING = {"list_containers": "idle-", "get_stats": "idle-", "diagnose": "", "disk_usage": "images"}


def start_idlers(socket: Path, numbers: range) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda it: Engine(socket).start_container(f"idle-{it}", IDLER), numbers))


@contextmanager
def spare_engine(context: Context) -> Iterator[Path]:
    spare = ["env", f"QM_LAB_NAME={os.environ['QM_LAB_NAME']}", str(SPARE)]
    number = run([*spare, "docker"]).text.strip()
    try:
        yield context.lab / f"spare{number}/docker.sock"
    finally:
        run([*spare, "end", number])


def many_hosts(context: Context) -> Iterator[Row]:
    """20 SSH hosts with 5 containers each, 50 ms away, one of them silent."""
    start_idlers(context.lab / "modern/docker.sock", range(5))
    with slow_links(os.environ["QM_LAB_MODERN"], 22, ROUND_TRIP, 19) as ports:
        addresses = [*(f"127.0.0.1:{port}" for port in ports), os.environ["QM_LAB_SILENT"]]
        key, settings = context.lab / "ssh/id_ed25519", context.scratch / "fleet.toml"
        settings.write_text(
            "".join(
                f'[hosts.h{number}]\naddress = "ssh://ops@{address}"\nssh_key = "{key}"\n'
                for number, address in enumerate(addresses)
            )
        )
        with context.server(f"--config={settings}") as server:
            listing = partial(server.call, "list_containers")
            # They are all one sshd, which lets only ten log in at once.
            for number in range(len(ports)):
                listing(host=f"h{number}")
            first = listing(host="*")
            ours, one = medians(
                context.rounds,
                expecting(lambda: listing(host="*"), "h0\t", "h18\t", "h19\ttimeout"),
                expecting(lambda: listing(host="h0"), "idle-4"),
            )
            yield Row("List on 20 hosts", ms(ours), f"{ms(one)}, one host", "2x", ours <= 2 * one)
            yield Row("  until the dead one is known", ms(first.ms), "", "5 s", first.ms <= 5000)
            ours, bare = medians(
                context.rounds,
                expecting(lambda: server.call("execute_command", host="h0", command="id"), "ops"),
                expecting(lambda: server.call("file_read", host="h0", file_path="/etc/passwd")),
            )
    limit = ROUND_TRIP * 1500
    for job, time in (("A command, 50 ms away", ours), ("A file, 50 ms away", bare)):
        yield Row(job, ms(time), "", "one round trip", time <= limit)


def many_containers(context: Context) -> Iterator[Row]:
    """Time and peak memory at 50 and at 500 running containers."""
    times, peaks, settings = [], [], context.scratch / "many.toml"
    with spare_engine(context) as socket:
        for numbers in (range(50), range(50, 500)):
            start_idlers(socket, numbers)
            settings.write_text(f'[hosts.local]\ndocker_socket = "{socket}"\n')
            with context.server(f"--config={settings}", "--helper-image=lab/busybox") as server:
                calls = [expecting(partial(server.call, tool), it) for tool, it in GROWING.items()]
                times.append(medians(min(context.rounds, 5), *calls))
                peaks.append(server.peak_resident_bytes())
    for tool, few, many in zip(GROWING, *times, strict=True):
        yield Row(f"{tool}, 500", ms(many), f"{ms(few)} at 50", "10x", many <= 10 * few)
    few, many = peaks
    yield Row("Peak memory, 500", size(many), f"{size(few)} at 50", "10x", many <= 10 * few)


def large_volume(context: Context) -> Iterator[Row]:
    """Backs up and restores a volume of 1 GB."""

    def inside(volume: str, script: str) -> str:
        options = ["--rm", "--network=none", f"--volume={volume}:/v", "lab/busybox"]
        return run(["docker", "run", *options, "sh", "-c", script]).text

    checksum = inside("large", "head -c 1000000000 /dev/urandom >/v/data; md5sum /v/data")
    archive = context.scratch / "large.tar"
    plain = run(
        ["tar", "-cf", str(archive), "-C", str(context.lab / "local/data/volumes"), "large"]
    )
    archive.unlink()
    with context.server("--approval=off", "--helper-image=lab/busybox") as server:
        for tool, volume in (("backup_volume", "large"), ("restore_volume", "restored")):
            reply = server.call(tool, name=volume, path=str(archive), wait_seconds=200)
            check_reply(reply.text, has=["succeeded"])
            yield Row(f"{tool}, 1 GB", ms(reply.ms), f"{ms(plain.ms)}, tar with no sync", "", True)
        peak = server.peak_resident_bytes()
    check_reply(inside("restored", "md5sum /v/data"), has=[checksum])
    archive.unlink()
    run(["docker", "volume", "rm", "large", "restored"])
    yield Row("Peak memory meanwhile", size(peak), "", "30 MB", peak <= 30e6)
