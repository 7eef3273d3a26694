"""The command line: starts a lab, and runs itself again inside it."""

import argparse
import fcntl
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cli import SCRIPTS, build
from benchmarks.errors import BenchError
from soaking.campaign import soak
from soaking.scenario import Scenario


def main() -> int:
    options = parse_arguments()
    # Unwind on SIGTERM too, so that the lab is always ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not options.inside_lab:
            return run_in_lab(options.binary or build())
        numbers = options.only or range(1, options.rounds + 1)
        scenarios = [Scenario.draw(options.seed, number) for number in numbers]
        return soak(options.binary, scenarios, options.jobs)
    except (OSError, subprocess.CalledProcessError, BenchError) as error:
        print(f"soak: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Breaks things while Quaymaster edits files and deploys stacks, in a lab. "
        "Exits with 1 if a promise is broken, or else with 2 if a round could not be played."
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="decides what each round does (default: 1)")
    add("--rounds", type=positive, default=200, help="how many to play (default: 200)")
    add("--only", type=positive, nargs="+", metavar="ROUND", help="play these; they may repeat")
    add("--jobs", type=positive, default=6, help="rounds at one time (default: 6)")
    add("--binary", type=Path, metavar="PATH", help="skip the release build")
    add("--inside-lab", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.binary and not (options.binary.is_file() and os.access(options.binary, os.X_OK)):
        parser.error(f"{options.binary} is not a program")
    return options


def run_in_lab(binary: Path) -> int:
    lab, environment = SCRIPTS / "lab", os.environ | {"QM_LAB_NAME": "soak"}
    again = [SCRIPTS / "soak", *sys.argv[1:], "--inside-lab", f"--binary={binary.resolve()}"]
    with Path(tempfile.gettempdir(), f"qm-soak-{os.getuid()}.lock").open("w") as lock:
        # A second run waits, or it would end this one's lab.
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            subprocess.run([lab, "up"], env=environment, check=True)
            return subprocess.run([lab, "run", sys.executable, *again], env=environment).returncode
        finally:
            subprocess.run([lab, "down"], env=environment, check=True)
