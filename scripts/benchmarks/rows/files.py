"""The file tools in a container, each against one exec that does the same."""

import itertools
from collections.abc import Iterator
from functools import partial

from benchmarks.context import Context
from benchmarks.errors import check_reply
from benchmarks.report import Row, times_faster
from benchmarks.timing import Timed, expecting, medians

FOLDER = "/tmp/bench"
FILES = 200
BASELINE = "an Engine exec"
SET_UP = f"""rm -rf {FOLDER}; mkdir -p {FOLDER}/tree && cd {FOLDER} || exit
seq 200 | sed 's/.*/line & of the file/' >read.txt
for copy in ours theirs; do {{ cat read.txt; echo 'version = 0;'; }} >$copy.txt; done
for n in $(seq {FILES}); do head -n 40 read.txt >tree/$n.txt; done
echo 'the needle' | tee -a tree/1.txt >>tree/{FILES}.txt && echo ready"""


def in_container(context: Context) -> Iterator[Row]:
    """Reading, editing and searching files in a container."""
    execute = partial(context.engine.execute, context.workbench)
    check_reply(execute(SET_UP).text, has=["ready"])
    with context.server("--approval=off") as server:
        call = partial(server.call, container=context.workbench)

        path, facts = f"{FOLDER}/read.txt", ["line 1 of", "line 200 of"]
        times = medians(
            context.rounds,
            expecting(partial(call, "file_read", file_path=path), *facts),
            expecting(partial(execute, f"cat {path}"), *facts),
        )
        yield times_faster("Read a 200-line file in a container", *times, BASELINE, 15)

        versions = itertools.pairwise(f"version = {n};" for n in itertools.count())

        def edit() -> Timed:
            old, new = next(versions)
            return call("file_edit", file_path=f"{FOLDER}/ours.txt", old_string=old, new_string=new)

        sed = f"sed -i 's/version = .*/version = 1;/' {FOLDER}/theirs.txt && echo done"
        times = medians(
            context.rounds, expecting(edit, "op_"), expecting(partial(execute, sed), "done")
        )
        check_reply(execute(f"cat {FOLDER}/ours.txt").text, has=[next(versions)[0]])
        yield times_faster("Edit it, journalled", *times, BASELINE, 5)

        path, facts = f"{FOLDER}/tree", ["1.txt", f"{FILES}.txt", "the needle"]
        times = medians(
            context.rounds,
            expecting(partial(call, "file_grep", pattern="needle", path=path), *facts),
            expecting(partial(execute, f"grep -rn needle {path}"), *facts),
        )
        yield times_faster(f"Grep {FILES} files there", *times, BASELINE, 4)
