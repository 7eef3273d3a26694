"""Update everything on a host: two stacks and a lone container. One new image crashes."""

from job import IDLE, Host, Job, find, main, unique

CRASH = "echo 'FATAL unknown setting: theme' >&2; exit 1"


def publish(host: Host, image: str, version: str, command: str = IDLE) -> str:
    built = host.build(image, f"echo {version} >/version", command)
    host.docker("push", "--quiet", image)
    return built


async def work(job: Job) -> None:
    host = job.spare()
    stacks = job.stacks_folder(host)
    registry = f"{Host('modern').ip}:5000"
    good, bad = (f"{registry}/{unique(stem)}:latest" for stem in ("good", "bad"))
    old = {image: publish(host, image, "1") for image in (good, bad)}
    for name, image in [("blog", good), ("forum", bad)]:
        compose = f"services:\n  app:\n    image: {image}\n    network_mode: none\n"
        host.start_stack(f"{stacks}/{name}", {"compose.yaml": compose})
    host.docker("run", "--detach", "--name=cron", "--network=none", "--env=EVERY=5m", good)
    for image, command in [(good, IDLE), (bad, CRASH)]:
        # The engine is left as if the push came from elsewhere.
        new = publish(host, image, "2", command)
        host.docker("tag", old[image], image)
        host.docker("rmi", new)

    async with job.agent(calls=6, approvals=2, max_bytes=4000) as agent:
        assert (await agent.call("list_image_updates")).count("new_digest") == 3
        reply = await agent.call("stack_action", name="forum,blog", action="update", fails=True)
        failed = find(r"forum \((\w+)\) failed", reply)
        reply = await agent.call("get_operation", id=failed, fails=True)
        assert "unknown setting: theme" in reply
        await agent.search("update a container to a new image")
        await agent.change("update_container", name="cron", pull=True)
        left = await agent.call("list_image_updates")
        assert "forum" in left
        assert not any(name in left for name in ("blog", "cron"))

    versions = {"blog-app-1": "2", "forum-app-1": "1", "cron": "2"}
    assert sorted(host.docker("ps", "--all", "--format={{.Names}}").split()) == sorted(versions)
    for container, version in versions.items():
        assert host.docker("exec", container, "cat", "/version") == version, container
    assert host.docker("exec", "cron", "sh", "-c", "echo $EVERY") == "5m"


main(work)
