"""Deploy a new app with a database, and a generated password that the agent never sees."""

from job import Job, find, main, unique

COMPOSE = """\
services:
  app:
    image: lab/busybox
    init: true
    command:
      - sh
      - -ec
      - |
        echo "connecting to $$DATABASE_URL"
        wget -qO /tmp/index.html "$$DATABASE_URL"
        exec httpd -f -p 80 -h /tmp
    environment:
      DATABASE_URL: http://notes:${DB_PASSWORD}@db:5432/rows
    ports: ["80"]
    depends_on:
      db: {condition: service_healthy}
  db:
    image: lab/busybox
    init: true
    command:
      - sh
      - -ec
      - |
        echo "/:notes:$$DB_PASSWORD" >/tmp/httpd.conf
        echo "first note" >/data/rows
        exec httpd -f -p 5432 -h /data -c /tmp/httpd.conf
    environment:
      DB_PASSWORD: ${DB_PASSWORD}
    volumes: ["data:/data"]
    healthcheck: {test: pidof httpd, interval: 1s}
volumes:
  data:
"""


async def work(job: Job) -> None:
    host, name = job.host("modern"), unique("notes")
    folder, app = f"{job.stacks_folder(host)}/{name}", f"{name}-app-1"
    job.callback(host.remove_stack, name)

    async with job.agent(calls=3, approvals=1, max_bytes=600) as agent:
        await agent.call(
            "create_stack", name=name, compose=COMPOSE, generate=["DB_PASSWORD"], deploy=True
        )
        assert "http_status: 200" in await agent.call(
            "check_reachable", name_or_url=app, from_vantage="self"
        )
        assert "connecting to" in await agent.call("get_logs", name=name)

    password = find(r"^DB_PASSWORD=(\w{20,})$", host.sh(f"cat {folder}/.env"))
    assert host.sh(f"stat -c %a {folder}/.env") == "600"
    assert host.docker("exec", f"{name}-db-1", "cat", "/tmp/httpd.conf") == f"/:notes:{password}"
    assert host.docker("exec", app, "wget", "-qO-", "http://127.0.0.1") == "first note"
    assert password in host.docker("logs", app)
    assert agent.never_saw(password)


main(work)
