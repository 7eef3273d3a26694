"""The command line: starts a lab, and runs itself again inside it."""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path

from benchmarks.errors import BenchError
from benchmarks.lab import build, run_in_lab
from soaking.campaign import soak
from soaking.scenario import Scenario


def main() -> int:
    options = parse_arguments()
    # Unwind on SIGTERM too, so that the lab is always ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not options.inside_lab:
            return run_in_lab("soak", options.binary or build(), *sys.argv[1:])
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
