"""qrsh: interactive jobs, and steps inside a job."""

import fcntl
import os
import pty
import random
import select
import signal
import struct
import subprocess
import termios

import pytest
from conftest import TIMEOUT_S, wait_for
from test_agent import ON_NODE, TAG, kill_agent, output_of, tagged


def test_a_command_gets_the_streams_and_gives_its_status(grid):
    grid.add_hosts("node1")
    data = random.Random(1).randbytes(3 << 20)
    result = grid.run("qrsh", *ON_NODE, "cat; hostname >&2; exit 3", input=data, text=False, check=False)
    assert (result.returncode, result.stderr, result.stdout == data) == (3, b"node1\n", True)
    assert grid.run("qstat").stdout == ""
    assert grid.run("qrsh", input="echo $JOB_ID\n").stdout == "2\n"


def test_a_job_that_cannot_start_says_why(grid):
    result = grid.run("qrsh", "-noshell", "/no/such/program", check=False)
    assert result.returncode == 1 and "Cannot run /no/such/program" in result.stderr
    assert grid.run("qstat").stdout == ""
    result = grid.run("qrsh", "-pe", "smp", "9999", "true", check=False)
    assert result.returncode == 1 and "could not be scheduled" in result.stderr


def test_a_shell_has_a_terminal_that_follows_the_window(grid):
    outer, inner = pty.openpty()
    seen = bytearray()

    def shows(text):
        while select.select([outer], [], [], 0)[0]:
            seen.extend(os.read(outer, 4096))
        return text in seen

    def resize(rows, columns):
        fcntl.ioctl(outer, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    resize(31, 97)
    before = termios.tcgetattr(inner)
    shell = grid.popen("setsid", "--ctty", "qrsh", stdin=inner, stdout=inner, stderr=inner,
                       env={"TERM": "vt100"})
    os.write(outer, b'echo "$TERM $(stty size)"; until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done\n')
    wait_for(lambda: shows(b"vt100 31 97"), lambda: seen)
    resize(40, 120)
    os.write(outer, f"sleep {TAG}\n".encode())
    wait_for(tagged, "the command")
    os.write(outer, b"\x03")
    wait_for(lambda: not tagged(), "the interrupt to reach the command")
    os.write(outer, b"exit 5\n")
    assert shell.wait(TIMEOUT_S) == 5
    assert termios.tcgetattr(inner) == before
    os.close(inner)
    os.close(outer)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_the_job_ends_with_its_client(grid, number):
    client = grid.popen("qrsh", f"exec sleep {TAG}")
    wait_for(tagged, "the command")
    client.send_signal(number)
    client.wait(TIMEOUT_S)
    grid.wait_state(1, "deleted" if number == signal.SIGTERM else "failed")
    wait_for(lambda: not tagged(), "the command to end")


def test_deleting_the_job_ends_its_client(grid):
    client = grid.popen("qrsh", f"exec sleep {TAG}", stderr=subprocess.PIPE)
    wait_for(tagged, "the command")
    grid.run("qdel", 1)
    assert client.communicate(timeout=TIMEOUT_S)[1].strip() and client.returncode != 0


def test_a_step_stays_inside_its_job(grid):
    grid.add_hosts("node1", "node2")
    assert "only inside a job" in grid.run("qrsh", "-inherit", "node1", "true", check=False).stderr
    output = output_of(grid, *ON_NODE, script="""
        qrsh -inherit -v A=1 node1 'echo $A $JOB_ID; exit 4'; echo $?
        qrsh -inherit node2 hostname; echo $?""")
    assert output.splitlines() == ["1 1", "4", "qrsh: node2 is not one of the hosts of job 1", "1"]


def test_a_step_runs_once_and_loses_no_byte_whatever_goes_away(grid, hostctl):
    grid.add_hosts("node1", "node2", slots=1)
    grid.ctl("host", "disable", "localhost")
    output = grid.work / "output"
    job = grid.submit("-pe", "mpi", "2", "-o", output, script="""
        other=$(awk 'NR == 2 { print $1 }' "$PE_HOSTFILE")
        for ((n = 0; ; n += 1000)); do seq $n $((n + 999)); [ -e enough ] && break; sleep 0.01; done |
            tee sent | qrsh -inherit -cwd "$other" 'echo >> runs; cat'""")

    def await_progress():
        size = output.stat().st_size if output.exists() else 0
        wait_for(lambda: output.exists() and output.stat().st_size > size + 50000, "more output")

    for fault in (lambda: (grid.kill_master(), grid.ctl("start")), lambda: kill_agent(hostctl, "node1"),
                  lambda: kill_agent(hostctl, "node2")):
        await_progress()
        fault()
    await_progress()
    (grid.work / "enough").touch()
    grid.wait_state(job, "done")
    assert output.read_bytes() == (grid.work / "sent").read_bytes()
    assert (grid.work / "runs").read_text() == "\n"


def test_the_master_stops_cleanly_while_a_step_is_attached(grid):
    job = grid.submit(script="""
        qrsh -inherit -cwd localhost 'touch attached; until [ -e go ]; do sleep 0.05; done'""")
    wait_for((grid.work / "attached").exists)
    grid.ctl("stop")
    (grid.work / "go").touch()
    grid.wait_state(job, "done")
