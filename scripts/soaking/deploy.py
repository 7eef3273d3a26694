"""A deploy that changes both files of a stack and recreates its two services, or fails to."""

from collections.abc import Iterator

from soaking.client import Client, Reply
from soaking.scenario import Scenario
from soaking.target import Target
from soaking.work import Work

SERVICES = ("app", "db")
# About how long a deploy takes on a busy machine.
SECONDS = 6
ADMISSIONS = ("Putting things back failed", "Not rolled back")


def stack(version: str, is_sound: bool = True) -> dict[str, str]:
    life = "command: sleep 9000, restart: always" if is_sound else "command: 'false'"
    service = (
        f"image: lab/busybox, network_mode: none, stop_signal: SIGKILL, {life}, "
        f"labels: {{version: {version}, edition: '${{EDITION}}'}}"
    )
    services = "".join(f"  {name}: {{{service}}}\n" for name in SERVICES)
    # The new files need more pages than the old, so that a full disk refuses them.
    padding = "# More to come.\n" * (600 if version == "new" else 0)
    return {
        "compose.yaml": f"services:\n{services}{padding}",
        ".env": f"EDITION={version}\n{padding}",
    }


class Deploy(Work):
    def __init__(self, target: Target, scenario: Scenario) -> None:
        new = stack("new", is_sound=scenario.task == "deploy")
        super().__init__(target, scenario, stack("old"), new)
        self._label = f"com.docker.compose.project={self.folder.name}"
        self.tool = "update_stack_files"
        self.arguments = {
            "name": self.folder.name,
            "compose": new["compose.yaml"],
            "env": new[".env"],
            "deploy": True,
        }

    def prepare(self, client: Client) -> None:
        self.target.engine.docker("compose", f"--project-directory={self.folder}", "up", "-d")
        self.target.compose_ups.write_text("")
        self._first_ids = {found["Id"] for found in self.target.engine.labelled(self._label)}
        client.call("get_stack", name=self.folder.name)

    def delay(self) -> float:
        # Most steps come early, and the rest of the time goes to watching the containers.
        span = SECONDS if self.scenario.anchor == "call" else SECONDS / 4
        return self.scenario.point**2 * span

    def clear_away(self) -> None:
        self.target.engine.remove(self._label)
        super().clear_away()

    def repeats(self, writes: int) -> Iterator[str]:
        if (ups := self._ups()) > 1:
            yield f"Compose brought the new files up {ups} times"

    def untruths(self, claim: Reply) -> Iterator[str]:
        yield from super().untruths(claim)
        containers = self.target.engine.labelled(self._label)
        found = sorted(
            f"{each['Labels']['version']}/{each['Labels']['edition']} {each['State']}"
            for each in containers
        )
        old, new = ([f"{age}/{age} running"] * len(SERVICES) for age in ("old", "new"))
        if claim.has_succeeded:
            if found != new or not self._ups():
                yield f"says succeeded, but {self._ups()} deploys have left {found}"
        elif claim.field("changed") == "no":
            if {each["Id"] for each in containers} != self._first_ids:
                yield f"says that nothing changed, but the containers are others: {found}"
        elif claim.is_final:
            # A failed deploy goes back, or says that it has not.
            is_back = found == old and self.version() == "old"
            if not is_back and not any(words in claim.text for words in ADMISSIONS):
                yield f"hides that it has not gone back: the files are {self.version()}, {found}"

    def _ups(self) -> int:
        return self.target.compose_ups.read_text().count("new")
