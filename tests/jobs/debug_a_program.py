"""Write, test and debug a program in a sandbox: a median that sorts its numbers as text."""

from job import IDLE, Host, Job, find, main, unique

PROGRAM = """\
use strict;
$| = 1;
while (my $line = <STDIN>) {
    my @sorted = sort split ' ', $line;
    print STDERR "sorted: @sorted\\n" if $ENV{DEBUG};
    print $sorted[$#sorted / 2], "\\n";
}
"""
TEST = """\
check() {
    got=$(echo "$1" | perl median.pl)
    [ "$got" = "$2" ] || { echo "FAIL $1: wanted $2, got $got"; exit 1; }
}
check '3 1 2' 2
check '9 100 10' 10
echo passed
"""


async def work(job: Job) -> None:
    host, box = Host("local"), unique("sandbox")
    options = ["--detach", "--init", "--network=none", "--workdir=/app", "--name", box]
    host.docker("run", *options, "lab/debian", "sh", "-c", IDLE)
    job.callback(host.docker, "rm", "--force", box)

    async with job.agent("-c", box, calls=7, approvals=0, max_bytes=1200) as agent:
        await agent.call("file_write", file_path="median.pl", content=PROGRAM)
        await agent.call("file_write", file_path="test.sh", content=TEST)
        assert "wanted 10, got 100" in await agent.call("execute_command", command="sh test.sh")

        waiting = await agent.call(
            "execute_command", command="DEBUG=1 perl median.pl", background=True
        )
        process = find(r"^(?:operation|process)\w*: (\S+)", waiting)
        reply = await agent.call("send_input", process_id=process, input="9 100 10", eof=True)
        assert "sorted: 10 100 9" in reply

        mend = {"old_string": "sort split", "new_string": "sort { $a <=> $b } split"}
        await agent.call("file_edit", file_path="median.pl", **mend)
        assert "passed" in await agent.call("execute_command", command="sh test.sh")

    assert host.docker("exec", box, "sh", "-c", "echo 30 4 200 | perl /app/median.pl") == "30"
    assert "perl" not in host.docker("top", box)


main(work)
