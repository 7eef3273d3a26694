"""Move a stack, with its secret and its volume, from this machine to a host over SSH."""

from job import Job, find, main, unique

PASSWORD = "keel-Compass-7316"
COMPOSE = """\
services:
  db:
    image: lab/busybox
    command: httpd -f -p 80 -h /data
    init: true
    environment:
      DB_PASSWORD: ${DB_PASSWORD}
    volumes: ["data:/data"]
volumes:
  data:
"""
FILL = "cd /data; head -c 3000000 /dev/urandom >pages; chown 70:70 pages; chmod 640 pages"
LOOK = "cd /data; sha256sum pages; stat -c '%u:%g %a' pages; echo $DB_PASSWORD"


async def work(job: Job) -> None:
    old, new, name = job.host("local"), job.host("modern"), unique("wiki")
    source, target = job.stacks_folder(old), job.stacks_folder(new)
    db, volume = f"{name}-db-1", f"{name}_data"
    for host in (old, new):
        job.callback(host.remove_stack, name)
    files = {"compose.yaml": COMPOSE, ".env": f"DB_PASSWORD={PASSWORD}\n"}
    old.start_stack(f"{source}/{name}", files)
    before = old.docker("exec", db, "sh", "-c", f"{FILL}; {LOOK}")

    async with job.agent(calls=8, approvals=6, max_bytes=3300) as agent:
        await agent.call("get_stack", host="local", name=name)
        await agent.search("move a stack and its volume to another host")
        await agent.call("stack_action", host="local", name=name, action="down")
        reply = await agent.change("backup_volume", host="local", name=volume)
        archive = find(r"(/\S+\.tar(\.gz)?)", reply)
        for path in (f"{source}/{name}", archive):
            await agent.change(
                "file_copy", host="local", source=path, to_host="modern", destination=f"{target}/"
            )
        copy = f"{target}/{archive.rpartition('/')[2]}"
        await agent.change("restore_volume", host="modern", name=volume, path=copy)
        await agent.call("stack_action", host="modern", name=name, action="deploy")

    assert new.docker("exec", db, "sh", "-c", LOOK) == before
    assert not old.docker("ps", "--all", "--quiet", f"--filter=name={name}")
    assert old.docker("volume", "ls", "--quiet", f"--filter=name={volume}") == volume
    assert agent.never_saw(PASSWORD)


main(work)
