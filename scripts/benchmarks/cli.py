"""The command line: builds the binary, starts a lab, and runs itself again inside it."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import report
from benchmarks.context import Context
from benchmarks.errors import BenchError
from benchmarks.lab import SCRIPTS, build, run_in_lab
from benchmarks.rows import GROUPS


def main() -> int:
    options = parse_arguments()
    # Unwind on SIGTERM too, so that the lab is always ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.inside_lab:
            return measure(options.binary, options.groups, options.rounds, options.peers)
        return start(options.binary or build(), options.groups, options.rounds)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def parse_arguments() -> argparse.Namespace:
    groups = "\n".join(f"  {name:12}{group.__doc__}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        description="Measures Quaymaster in a lab. Exits with 1 if a row is missed or fails.",
        epilog=f"groups:\n{groups}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="rows to run (default: all)")
    parser.add_argument("--binary", type=Path, metavar="PATH", help="skip the release build")
    parser.add_argument("--rounds", type=int, default=51, help="samples per median (default: 51)")
    parser.add_argument("--inside-lab", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--peers", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [name for name in options.groups if name not in GROUPS]:
        parser.error(f"no group '{unknown[0]}'; choose from {', '.join(GROUPS)}")
    if options.binary and not (options.binary.is_file() and os.access(options.binary, os.X_OK)):
        parser.error(f"{options.binary} is not a program")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def install_peers() -> str:
    """Returns their folder, or nothing if that failed. The lab has no network to do this from."""
    script = 'source "$0/lib/common.sh"; source "$0/lib/cache.sh"; cached peers'
    as_root = ["sudo", "-H", "env", f"PATH={os.environ['PATH']}"] if os.getuid() else []
    command = [*as_root, "bash", "-c", script, str(SCRIPTS)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.strip()


def start(binary: Path, groups: list[str], rounds: int) -> int:
    arguments = [*groups, f"--rounds={rounds}"]
    if "peers" in (groups or GROUPS) and (peers := install_peers()):
        arguments.append(f"--peers={peers}")
    return run_in_lab("bench", binary, *arguments)


def measure(binary: Path, groups: list[str], rounds: int, peers: Path | None) -> int:
    lab = Path(os.environ["QM_LAB"])
    context = Context(binary, lab, Path(tempfile.mkdtemp(prefix="bench-", dir=lab)), rounds, peers)
    all_met = True
    report.print_header(rounds)
    for name in groups or GROUPS:
        # The Engine closes a connection that has been idle for minutes.
        vars(context).pop("engine", None)
        try:
            for row in GROUPS[name](context):
                report.print_row(row)
                all_met &= row.met
        except BenchError as error:
            report.print_failure(name, error)
            all_met = False
    return 0 if all_met else 1
