"""Fifty running containers, as on a busy home server. Every image is BusyBox renamed."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import sample_logs
from benchmarks.engine import Engine

# Each project runs its own program beside a database and a cache.
PROJECTS = {
    "nextcloud": "nextcloud:30-apache",
    "gitea": "gitea/gitea:1.22",
    "paperless": "paperlessngx/paperless-ngx:2.13",
    "immich": "immich/server:v1.120.2",
    "miniflux": "miniflux/miniflux:2.2.3",
    "outline": "outlinewiki/outline:0.81.1",
    "authentik": "authentik/server:2024.10",
    "mastodon": "tootsuite/mastodon:v4.3.1",
    "shop": "acme/shop:3.8.0",
    "billing": "acme/billing:1.14.2",
}

STANDALONE = {
    "traefik": "traefik:v3.2",
    "grafana": "grafana/grafana:11.3.0",
    "prometheus": "prom/prometheus:v3.0.0",
    "alertmanager": "prom/alertmanager:v0.27.0",
    "node-exporter": "prom/node-exporter:v1.8.2",
    "loki": "grafana/loki:3.2.1",
    "promtail": "grafana/promtail:3.2.1",
    "jellyfin": "jellyfin/jellyfin:10.10",
    "vaultwarden": "vaultwarden/server:1.32.4",
    "pihole": "pihole/pihole:2024.07.0",
    "mosquitto": "eclipse-mosquitto:2",
    "homeassistant": "homeassistant/home-assistant:2024.11",
    "syncthing": "syncthing/syncthing:1.28",
    "uptime-kuma": "louislam/uptime-kuma:1",
    "minio": "minio/minio:latest",
    "registry": "registry:2",
    "wireguard": "linuxserver/wireguard:latest",
    "restic": "restic/restic:0.17.3",
    "ntfy": "binwiederhier/ntfy:v2.11.0",
    "caddy": "caddy:2-alpine",
}

LOG_LINES = 100


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    port: int | None = None
    project: str | None = None
    service: str | None = None

    @property
    def password(self) -> str:
        return hashlib.sha256((self.project or self.name).encode()).hexdigest()[:24]


def plan_fleet() -> list[Container]:
    fleet = []
    for index, (project, image) in enumerate(PROJECTS.items()):
        for service, service_image, port in (
            ("app", image, 8100 + index),
            ("db", "postgres:16-alpine", None),
            ("cache", "redis:7-alpine", None),
        ):
            name = f"{project}-{service}-1"
            fleet.append(Container(name, service_image, port, project, service))
    for index, (name, image) in enumerate(STANDALONE.items()):
        fleet.append(Container(name, image, 9100 + index if index % 4 == 0 else None))
    return fleet


def start_fleet(socket: Path, scratch: Path) -> list[Container]:
    fleet = plan_fleet()
    engine = Engine(socket)
    for image in {container.image for container in fleet}:
        repository, _, tag = image.partition(":")
        engine.request("POST", f"/images/lab/busybox/tag?repo={repository}&tag={tag}")
    for project in PROJECTS:
        labels = {"com.docker.compose.project": project, "com.docker.compose.network": "default"}
        engine.request("POST", "/networks/create", {"Name": f"{project}_default", "Labels": labels})

    def start(container: Container) -> None:
        log = scratch / f"{container.name}.log"
        sample_logs.write(log, LOG_LINES, container.password)
        Engine(socket).start_container(container.name, configuration(container, log))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, fleet))
    return fleet


def configuration(container: Container, log: Path) -> dict[str, Any]:
    host: dict[str, Any] = {
        "Binds": [f"{log}:/sample.log:ro"],
        "RestartPolicy": {"Name": "unless-stopped"},
    }
    config: dict[str, Any] = {
        "Image": container.image,
        "Cmd": ["sh", "-c", "cat /sample.log; exec sleep 86400"],
        "Env": environment(container.password),
        "HostConfig": host,
    }
    if container.port:
        config["Cmd"] = ["sh", "-c", "cat /sample.log; exec httpd -f -p 8080"]
        config["ExposedPorts"] = {"8080/tcp": {}}
        host["PortBindings"] = {"8080/tcp": [{"HostPort": str(container.port)}]}
    if container.project:
        host["NetworkMode"] = f"{container.project}_default"
        config["Labels"] = compose_labels(container)
        endpoint = {"Aliases": [container.service]}
        config["NetworkingConfig"] = {"EndpointsConfig": {host["NetworkMode"]: endpoint}}
    return config


def environment(password: str) -> list[str]:
    return [
        "TZ=Europe/Lisbon",
        "LOG_LEVEL=info",
        "MAX_CONNECTIONS=100",
        f"DB_PASSWORD={password}",
        f"DATABASE_URL=postgres://app:{password}@db:5432/app",
        f"API_TOKEN={hashlib.sha256(password.encode()).hexdigest()[:40]}",
    ]


def compose_labels(container: Container) -> dict[str, str | None]:
    folder = f"/opt/stacks/{container.project}"
    labels = {
        "project": container.project,
        "service": container.service,
        "project.working_dir": folder,
        "project.config_files": f"{folder}/compose.yaml",
        "config-hash": hashlib.sha256(container.name.encode()).hexdigest(),
        "container-number": "1",
        "oneoff": "False",
        "version": "2.26.1",
    }
    return {f"com.docker.compose.{name}": value for name, value in labels.items()}
