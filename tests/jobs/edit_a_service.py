"""Edit a service's config over SSH, reload it, and undo that. The file belongs to root."""

from job import Job, find, main, unique

PASSWORD = "mast-Signal-4482"
CONFIG = f"# Tuned for the old disks.\nworkers = 2\npassword = {PASSWORD}\n"
# The copy in /run stands for the settings that the process has loaded.
UNIT = """\
[Service]
RuntimeDirectory=%N
ExecStartPre=cp /etc/%N.conf /run/%N/loaded
ExecStart=sleep infinity
ExecReload=cp /etc/%N.conf /run/%N/loaded
"""


async def work(job: Job) -> None:
    host, name = job.host("systemd"), unique("queue")
    config, unit = f"/etc/{name}.conf", f"/etc/systemd/system/{name}.service"

    def root(script: str, stdin: str = "") -> str:
        return host.sh(script, stdin, user="root")

    def state() -> str:
        main_pid = f"systemctl show --property=MainPID {name}"
        return root(f"cat {config} /run/{name}/loaded; stat -c '%U:%G %a' {config}; {main_pid}")

    job.callback(root, f"systemctl stop {name}; rm -f {config} {unit}")
    root(f"cat >{config} && chmod 644 {config}", CONFIG)
    root(f"cat >{unit} && systemctl daemon-reload && systemctl start {name}", UNIT)
    before = state()

    async with job.agent(calls=7, approvals=4, max_bytes=2500) as agent:
        assert "workers = 2" in await agent.call("file_read", file_path=config)
        change = {"file_path": config, "old_string": "workers = 2", "new_string": "workers = 8"}
        await agent.call("file_edit", **change, fails=True)
        edit = await agent.call("file_edit", **change, as_root=True)
        await agent.search("reload a service")
        await agent.change("server_service", unit=name, action="reload")
        assert state() == before.replace("workers = 2", "workers = 8")

        await agent.call("undo_operation", id=find(r"^operation\w*: (\S+)", edit))
        await agent.change("server_service", unit=name, action="reload")

    assert state() == before
    assert agent.never_saw(PASSWORD)


main(work)
