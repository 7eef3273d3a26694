"""The release binary, and a lab to run a script in."""

import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent.parent


def build(*rustc_flags: str) -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("QM_CACHE") or caches / "quaymaster")
    target = Path(os.environ.get("CARGO_TARGET_DIR") or cache / "target").resolve()
    for command in (
        [sys.executable, SCRIPTS / "lib/touch_crates.py"],
        ["cargo", "rustc", "--release", "--locked", "--target-dir", target, "--", *rustc_flags],
    ):
        subprocess.run(command, cwd=SCRIPTS.parent, check=True)
    return target / "release/quaymaster"


def run_in_lab(script: str, binary: Path, *arguments: str) -> int:
    """Runs the script again in a fresh lab of its own name, and returns its exit status."""

    def lab(*words: str | Path, check: bool = True) -> int:
        environment = os.environ | {"QM_LAB_NAME": script}
        return subprocess.run([SCRIPTS / "lab", *words], env=environment, check=check).returncode

    again = [SCRIPTS / script, *arguments, "--inside-lab", f"--binary={binary.resolve()}"]
    with Path(tempfile.gettempdir(), f"qm-{script}-{os.getuid()}.lock").open("w") as lock:
        # A second run waits, or it would end this one's lab.
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            # Containers left by an interrupted run would be counted.
            lab("down")
            lab("up")
            return lab("run", sys.executable, *again, check=False)
        finally:
            lab("down")
