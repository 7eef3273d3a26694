"""A host for one round at a time, with its own engine, sshd, disks and temporary folders.

It is a mount namespace, so all that runs or lies there is that round's doing. Quaymaster has it as
`local` by running inside it, or reaches it over SSH. It ends with the lab.
"""

import os
import shlex
import socket
import subprocess
from pathlib import Path

from benchmarks import process
from soaking.engine import SpareEngine
from soaking.kernel import Disk, neighbours
from soaking.relay import Relay
from soaking.waiting import wait_for

SPOOL_FOLDERS = ("/var/tmp", "/tmp", "/dev/shm")
FILES_IN_CONTAINERS = Path("/data")

# Notes the version that the stack's file has at each `compose up`.
DOCKER_SHIM = """#!/bin/sh
case " $* " in *" compose "*" up "*) grep -om1 'version: [a-z]*' compose.yaml >>{log} ;; esac
exec /usr/bin/docker "$@"
"""


class Target:
    def __init__(self, binary: Path, lab: Path, folder: Path) -> None:
        self._binary, self._lab, self._folder = binary, lab, folder
        (folder / "bin").mkdir(parents=True)
        # Before the engine, whose mount namespace gets no later mounts.
        self.files, self.state = Disk(folder / "files"), Disk(folder / "state")
        spool = [Disk(folder / path.strip("/").replace("/", "-")) for path in SPOOL_FOLDERS]
        self.disks = {"files": [self.files], "state": [self.state], "spool": spool}

        self.engine = SpareEngine(lab)
        self._make_containers()
        self.compose_ups = folder / "compose-ups"
        shim = folder / "bin/docker"
        shim.write_text(DOCKER_SHIM.format(log=shlex.quote(str(self.compose_ups))))
        shim.chmod(0o755)
        self._variables = [
            f"PATH={shim.parent}:/usr/sbin:/usr/bin:/sbin:/bin",
            f"HOME={folder}",
            f"DOCKER_HOST=unix://{self.engine.socket}",
        ]
        self.relay = Relay(self._start_sshd(spool))

    def command(self, state: Path, over_ssh: bool) -> list[str]:
        """Starts Quaymaster with this as its only host."""
        quaymaster = [
            str(self._binary),
            "--approval=off",
            "--helper-image=lab/busybox",
            f"--state-dir={state}",
            f"--stacks-dir={self.files.path}",
        ]
        if over_ssh:
            key = f"QUAYMASTER_SSH_KEY={self._lab / 'ssh/id_ed25519'}"
            return ["env", key, *quaymaster, f"--host=far=ssh://root@127.0.0.1:{self.relay.port}"]
        inside = ["nsenter", f"--target={self._sshd.pid}", "--mount"]
        return [*inside, "env", *self._variables, *quaymaster]

    def processes(self) -> dict[int, str]:
        """All but the first process of the host and of each running container for edits."""
        return {pid: line for first in self._firsts() for pid, line in neighbours(first).items()}

    def spool_files(self) -> list[Path]:
        folders = (Path(f"/proc/{pid}/root{at}") for pid in self._firsts() for at in SPOOL_FOLDERS)
        return [path for folder in folders for path in folder.glob(".quaymaster*")]

    def _firsts(self) -> list[int]:
        pids = (self.engine.inspect(name)["State"]["Pid"] for name in ("running", "noshell"))
        return [self._sshd.pid, *filter(None, pids)]

    def _make_containers(self) -> None:
        saved = self._folder / "noshell.tar"
        process.run(["docker", "save", f"--output={saved}", "lab/noshell"])
        docker = self.engine.docker
        docker("load", f"--input={saved}")
        volume = f"--volume={self.files.path}:{FILES_IN_CONTAINERS}"
        shared = ("--network=none", "--stop-signal=KILL", volume)
        run = ("run", "--detach", "--restart=always", *shared)
        docker(*run, "--name=running", "lab/busybox", "sleep", "9999999")
        docker(*run, "--name=noshell", "lab/noshell")
        docker("create", *shared, "--name=stopped", "lab/busybox")

    def _start_sshd(self, spool: list[Disk]) -> int:
        """Makes the namespace, which sshd holds. Returns the port."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        settings, pid_file = self._folder / "sshd.conf", self._folder / "sshd.pid"
        settings.write_text(
            f"ListenAddress 127.0.0.1:{port}\n"
            f"HostKey {self._lab / 'ssh/id_ed25519'}\n"
            f"AuthorizedKeysFile {self._lab / 'ssh/id_ed25519.pub'}\n"
            f"PidFile {pid_file}\n"
            f"SetEnv {' '.join(self._variables)}\n"
            "AuthenticationMethods publickey\nStrictModes no\nPermitUserRC no\nMaxStartups 100\n"
        )
        log = self._folder / "sshd.log"
        steps = [
            ["mount", "--bind", str(disk.path), at]
            for disk, at in zip(spool, SPOOL_FOLDERS, strict=True)
        ]
        steps.append(["exec", "/usr/sbin/sshd", "-D", "-f", str(settings), "-E", str(log)])
        self._sshd = subprocess.Popen(
            ["unshare", "--mount", "sh", "-ec", "\n".join(map(shlex.join, steps))],
            stdin=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"]},
        )
        wait_for("sshd", pid_file.exists)
        return port
