"""Free disk space, and keep the data in an unused volume and in a stopped container."""

from pathlib import Path

from job import IDLE, Job, eventually, main

FILL = "head -c 20000000 /dev/urandom >/blob"
CHATTER = f"yes $(printf %01000d 0) | head -n 15000; touch /done; {IDLE}"


async def work(job: Job) -> None:
    host = job.spare()
    job.stacks_folder(host)
    stale = host.build("site:latest", FILL)
    host.build("site:latest", "true")
    host.docker("run", "--detach", "--network=none", "--name=site", "site", "sh", "-c", CHATTER)
    busybox = ["--network=none", "lab/busybox", "sh", "-c"]
    host.docker("run", "--rm", "--volume=photos:/data", *busybox, "echo harbour >/data/album")
    host.docker("run", "--name=ledger", *busybox, "echo 42 >/balance")
    log = Path(host.field("site", ".LogPath"))
    eventually("the whole log", lambda: log.read_bytes().count(b"\n") == 15000)
    started = host.field("site", ".State.StartedAt")

    async with job.agent(calls=4, approvals=1, max_bytes=1300) as agent:
        await agent.search("free disk space")
        assert "photos" in await agent.read("disk_usage")
        await agent.change("prune", what=["dangling_images", "build_cache", "logs"])
        await agent.read("disk_usage")

    assert stale not in host.docker("images", "--all", "--quiet", "--no-trunc")
    assert log.stat().st_size < 1_000_000
    assert host.field("site", ".State.Running") == "true"
    assert host.field("site", ".State.StartedAt") == started
    assert host.docker("run", "--rm", "--volume=photos:/d", *busybox, "cat /d/album") == "harbour"
    assert host.sh("docker cp ledger:/balance - | tar -xO") == "42"


main(work)
