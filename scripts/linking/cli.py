"""The command line: traces the runs in a lab, and writes the linker script."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.context import Context
from benchmarks.errors import BenchError
from benchmarks.lab import SCRIPTS, build, run_in_lab
from benchmarks.report import size
from linking.patterns import Function, Layout
from linking.runs import RUNS

SCRIPT = """/* Written by scripts/layout. A stale pattern costs memory, and nothing else. */
SECTIONS {
.text.everyday : {
*(.text.main)
%s
}
} INSERT BEFORE .text;
"""


class Traced(Context):
    def command(self, *arguments: str) -> list[str]:
        options = ["--tool=callgrind", "--demangle=no", "--compress-strings=no"]
        output = f"--callgrind-out-file={self.scratch}/trace.%p"
        return ["valgrind", "--quiet", *options, output, *super().command(*arguments)]

    def take_symbols(self) -> set[str]:
        """Those of the functions that have run since this was last called."""
        symbols = set()
        for trace in self.scratch.glob("trace.*"):
            if not (found := re.findall(r"^fn=([^'\n]+)", trace.read_text(), re.MULTILINE)):
                raise BenchError("a run ended before valgrind had written its trace")
            symbols.update(found)
            trace.unlink()
        return symbols


def main() -> int:
    parser = argparse.ArgumentParser(
        description="Writes src/layout.ld, which keeps the code of everyday runs together."
    )
    parser.add_argument("--binary", type=Path, metavar="PATH", help="a release build with symbols")
    parser.add_argument("--inside-lab", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    # Unwind on SIGTERM too, so that the lab is always ended.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.inside_lab:
            write_script(options.binary)
            return 0
        if not shutil.which("valgrind"):
            raise BenchError("this needs valgrind: install the package of that name")
        return run_in_lab("layout", options.binary or build("-Cstrip=none"))
    except (OSError, subprocess.CalledProcessError, BenchError) as error:
        print(f"layout: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def rust_functions(binary: Path) -> list[Function]:
    """The code of each C library lies together as it is."""
    table = subprocess.check_output(["nm", "--print-size", "--defined-only", binary], text=True)
    rows = re.findall(r"^\w+ (\w+) [tT] (_R\S+)$", table, re.MULTILINE)
    if not rows:
        raise BenchError(f"{binary} has no symbols: leave out --binary, to have one built")
    return [Function(symbol, int(length, 16)) for length, symbol in rows]


def write_script(binary: Path) -> None:
    lab = Path(os.environ["QM_LAB"])
    context = Traced(binary, lab, Path(tempfile.mkdtemp(prefix="layout-", dir=lab)), 1, None)
    layout, lines = Layout(rust_functions(binary)), []
    for run in RUNS:
        run(context)
        patterns = layout.place(context.take_symbols())
        # A statement each: GNU ld takes minutes over one that has hundreds of patterns.
        lines += [f"/* {run.__doc__} */", *(f"*({pattern})" for pattern in patterns)]
        print(f"{run.__doc__} {len(patterns)} patterns, {size(layout.placed_bytes)} so far.")
    (SCRIPTS.parent / "src/layout.ld").write_text(SCRIPT % "\n".join(lines))
