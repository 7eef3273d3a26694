"""A small world on an engine of its own, and one call of each tool that works in it."""

import os
import re
import uuid
from pathlib import Path
from typing import Any

from benchmarks.process import run
from benchmarks.server import INITIALIZE, Server, encode

Arguments = dict[str, Any]


class World:
    def __init__(self, socket: Path, folder: Path, key: Path) -> None:
        self.folder = folder
        self.registry = f"{os.environ['QM_LAB_MODERN']}:5000"
        self.image = f"{self.registry}/bench/app:1.0"
        self.compose = f"services:\n  app:\n    image: {self.image}\n    command: sleep 9000\n"
        self.settings = folder / "config.toml"
        self._docker = ["docker", f"--host=unix://{socket}"]
        for name, text in {
            "config.toml": (
                'toolsets = ["all"]\nhelper_image = "lab/busybox"\n'
                f'stacks_dir = "{folder}/stacks"\n'
                f'[hosts.local]\naddress = "local"\ndocker_socket = "{socket}"\n'
                f'[hosts.system]\naddress = "ssh://ops@{os.environ["QM_LAB_SYSTEMD"]}"\n'
                f'ssh_key = "{key}"\n'
            ),
            "stacks/shop/compose.yaml": self.compose,
            "stacks/shop/.env": "API_TOKEN=fig-Walrus-9032\n",
            "stacks/flock/compose.yaml": f"version: '3.8'\n{self.compose}",
            "build/Dockerfile": "FROM lab/busybox\n",
        }.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        self._furnish()
        self.node = self.docker("node ls --quiet")

    def docker(self, words: str, *more: str) -> str:
        return run([*self._docker, *words.split(), *more]).text.strip()

    def _furnish(self) -> None:
        self.docker("swarm init --advertise-addr=eth0")
        for image in (self.image, self.image.replace(":1.0", ":2.0"), "unused"):
            self.docker("tag lab/busybox", image)
        self.docker("push", self.image)
        self.docker("save lab/busybox -o", f"{self.folder}/build/old.tar")
        self.docker("network create idle")
        self.docker("run --rm -v store:/v lab/busybox sh -c", "echo some words >/v/notes")
        script = "mkdir /work; echo some words | tee /work/notes; exec httpd -f -p 80 -h /work"
        self.docker("run -d --name=lone -p 8080:80", self.image, "sh", "-c", script)
        self.docker("compose --project-directory", f"{self.folder}/stacks/shop", "up", "-d")
        self.docker(
            "service create -d --no-resolve-image --name=herd_app --replicas=0 "
            "--label=com.docker.stack.namespace=herd lab/busybox sleep 9000"
        )
        self.docker("service update -d --env-add=A=1 herd_app")

    def examples(self, owner: Server) -> dict[str, Arguments]:
        """The arguments of the tools that need some. `owner` makes the operations to be named."""
        # Under another name, or cancelling these would need no preview.
        owner.request("initialize", INITIALIZE | {"clientInfo": {"name": "owner", "version": "1"}})
        owner.write_line(encode(method="notifications/initialized"))

        def operation(tool: str, **arguments: Any) -> str:
            text = owner.call(tool, host="local", container="lone", **arguments).text
            return re.findall(r"op_\w+", text)[0]

        written = operation("file_write", file_path=f"/work/{uuid.uuid4().hex}", content="words")
        waiting = operation("execute_command", command="cat >/work/typed", background=True)
        lone, shop, notes = {"name": "lone"}, {"name": "shop"}, {"file_path": "/work/notes"}
        store, herd, image = {"name": "store"}, {"name": "herd_app"}, {"image": self.image}
        archive = {"path": f"{self.folder}/build/old.tar"}
        restart = lone | {"action": "restart"}
        changed = {"compose": self.compose.replace("9000", "9001")}
        shared: dict[str, Arguments] = {
            "inspect_container get_logs container_top container_changes describe_service": lone,
            "container_action": restart,
            "run_container": image,
            "update_container": lone | {"env": ["A=1"]},
            "set_container_limits": lone | {"memory": "1g"},
            "rename_container": lone | {"new_name": "alone"},
            "wait_for_container": lone | {"log_line": "words"},
            "check_image_updates": {"refs": [self.image]},
            "get_operation undo_operation": {"id": written},
            "cancel_operation": {"id": waiting},
            "check_process": {"process_id": waiting},
            "send_input": {"process_id": waiting, "input": "words"},
            "find_tools": {"query": "restart"},
            "call_read_tool": {"tool": "list_operations"},
            "call_change_tool": {
                "tool": "container_action",
                "arguments": restart | {"host": "local"},
            },
            "get_stack delete_stack": shop,
            "validate_compose update_stack_files": shop | changed,
            "create_stack": {"name": "fresh"} | changed,
            "update_stack_env": shop | {"variables": [{"key": "LEVEL", "value": "2"}]},
            "set_service_image": shop | {"service": "app", "tag": "2.0"},
            "stack_action": shop | {"action": "deploy", "force_recreate": True},
            "service_action": shop | {"service": "app", "action": "restart"},
            "resolve_service": lone | {"from_vantage": "host"},
            "check_reachable": {
                "name_or_url": "http://127.0.0.1/notes",
                "from_vantage": "container:lone",
            },
            "execute_command server_run": {"command": "touch /tmp/mark"},
            "server_job": {"action": "list"},
            "server_service": {"unit": "systemd-journald.service", "action": "restart"},
            "server_packages": {"action": "install", "packages": ["lab-hello"]},
            "server_power": {"action": "reboot"},
            "docker_cli": {"args": "volume create fresh"},
            "file_read": notes,
            "file_write": notes | {"content": "other words"},
            "file_edit": notes | {"old_string": "some", "new_string": "other"},
            "file_ls": {"path": "/work"},
            "file_grep": {"path": "/work", "pattern": "words"},
            "file_move file_copy": {"source": "/work/notes", "destination": "/work/other"},
            "file_delete": {"path": "/work/notes"},
            "file_mkdir": {"path": "/work/new"},
            "file_chmod": {"path": "/work/notes", "mode": "0600"},
            "inspect_image image_history pull_image push_image list_registry_tags": image,
            "list_registry_repositories": {"registry": self.registry},
            "tag_image": image | {"tag": "fresh"},
            "remove_image": {"image": "unused"},
            "build_image": {"path": f"{self.folder}/build", "tag": "fresh"},
            "save_image": image | {"path": f"{self.folder}/build/new.tar"},
            "load_image": archive,
            "inspect_volume browse_volume backup_volume remove_volume": store,
            "read_volume_file": store | {"path": "notes"},
            "clone_volume": store | {"new_name": "twin"},
            "restore_volume": store | archive,
            "create_volume create_network": {"name": "fresh"},
            "inspect_network remove_network": {"name": "idle"},
            "connect_network": lone | {"network": "idle"},
            "disconnect_network": lone | {"network": "bridge"},
            "prune": {"what": ["volumes", "networks"]},
            "get_service_logs rollback_service": herd,
            "scale_service": herd | {"replicas": 1},
            "update_service": herd | {"env": ["A=2"]},
            "set_node_availability": {"node": self.node, "availability": "pause"},
            "deploy_swarm_stack": {"name": "flock"},
            "remove_swarm_stack": {"name": "herd"},
        }
        return {tool: arguments for tools, arguments in shared.items() for tool in tools.split()}


def aim(tool: dict[str, Any]) -> Arguments:
    """Where a tool from the server's list acts: in a container if it can."""
    takes = tool["inputSchema"]["properties"]
    if "container" in takes:
        return {"host": "local", "container": "lone"}
    if "host" in takes:
        return {"host": "system" if tool["name"].startswith("server_") else "local"}
    return {}
