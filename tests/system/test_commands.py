"""What the q commands do when the master goes away or refuses, and on other hosts."""

import signal
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

from conftest import TIMEOUT_S, wait_for

GATED = "touch began; until [ -e go ]; do sleep 0.05; done; exit 7"
QUESTIONS = [["qstat"], ["qstat", "-j", "1"], ["qstat", "-xml"], ["qstat", "-j", "1", "-xml"], ["qhost"],
             ["qacct", "-j", "1"], ["qdel", "1"], ["qhold", "1"], ["qrls", "1"], ["qalter", "-N", "x", "1"],
             ["qmod", "-d", "all.q"], ["qmod", "-cq", "all.q"], ["qselect"], ["qresub", "1"],
             ["qsub", "-b", "y", "true"]]


def start_waiting(grid):
    """Starts "qsub -sync y" on a job that runs until the file "go" exists."""
    qsub = grid.popen("qsub", "-sync", "y", "-terse", "-cwd", "-b", "y", GATED,
                      stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                      preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    job_id = int(qsub.stdout.readline())
    wait_for((grid.work / "began").exists)
    return qsub, job_id


def test_unreachable_master_is_no_empty_queue(grid):
    for question in QUESTIONS:
        result = grid.run(*question, env={"GRIDHELM_AGENT_SOCKET": str(grid.work / "none")}, check=False)
        assert (result.returncode, result.stdout) == (1, ""), question
        assert "qmaster" in result.stderr and "exist" not in result.stderr, question


def test_help_needs_no_master(grid):
    for command in {question[0] for question in QUESTIONS}:
        assert f"usage: {command} " in grid.run(command, "-help").stdout
    assert grid.ctl("status", check=False).returncode != 0


def test_sync_outlives_a_killed_master(grid):
    qsub, job_id = start_waiting(grid)
    grid.kill_master()
    (grid.work / "go").touch()
    output, _ = qsub.communicate(timeout=TIMEOUT_S)
    assert (qsub.returncode, output) == (7, f"Job {job_id} exited with exit code 7.\n")


def test_sync_waits_for_a_stopped_master(grid):
    qsub, _ = start_waiting(grid)
    grid.ctl("stop")
    assert "still waiting" in qsub.stderr.readline()
    (grid.work / "go").touch()
    grid.ctl("start")
    qsub.communicate(timeout=TIMEOUT_S)
    assert qsub.returncode == 7


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupted_sync_deletes_its_job(grid, number):
    qsub, job_id = start_waiting(grid)
    qsub.send_signal(number)
    qsub.communicate(timeout=TIMEOUT_S)
    assert qsub.returncode == 1
    grid.wait_state(job_id, "deleted")


@pytest.mark.parametrize("cap", ["max_u_jobs", "max_jobs"])
def test_cap_gives_status_25(grid, cap):
    grid.ctl("config", "set", f"{cap}=1")
    grid.submit("-h", script="true")
    result = grid.run("qsub", "-b", "y", "true", check=False)
    assert (result.returncode, result.stdout) == (25, "")
    assert cap in result.stderr


def test_warning_comes_before_the_id(grid):
    grid.wait_host("localhost", "up")
    result = grid.run("qsub", "-terse", "-pe", "smp", "9999", "-b", "y", "true")
    assert result.stdout == "1\n" and result.stderr.startswith("warning: ")
    merged = grid.run("sh", "-c", "qsub -terse -pe smp 9999 -b y true 2>&1")
    assert merged.stdout.splitlines()[-1] == "2"


def test_empty_qstat_prints_nothing_and_a_failed_write_is_an_error(grid):
    assert grid.run("qstat").stdout == ""
    grid.submit("-h", script="true")
    assert grid.run("sh", "-c", "qstat >/dev/full", check=False).returncode == 1


def test_qstat_reads_its_default_file(grid):
    (grid.work / ".sge_qstat").write_bytes(b"\xef\xbb\xbf# Mine.\r\n-u nobody\r\n")
    home = {"HOME": str(grid.work)}
    grid.submit("-h", "-N", "listed", script="true")
    assert grid.run("qstat", env=home).stdout == ""
    assert "listed" in grid.run("qstat", "-u", "*", env=home).stdout


def test_commands_work_in_a_job_on_another_host(grid):
    grid.add_hosts("node1")
    outer = grid.submit("-q", "all.q@node1", "-j", "y", "-o", "log",
                        script="set -e; id=$(qsub -terse -h -b y true); qstat -j $id; qhost; qdel $id")
    grid.wait_state(outer, "done")
    assert grid.job(outer + 1)["state"] == "deleted"


def test_views_of_a_job_on_two_hosts(grid):
    grid.add_hosts("node1", "node2", slots=2)
    job_id = grid.submit("-q", "all.q@node1,all.q@node2", "-pe", "mpi", "3", script=GATED)
    grid.wait_state(job_id, "running")

    queues = ElementTree.fromstring(grid.run("qstat", "-f", "-ne", "-xml").stdout).iter("Queue-List")
    assert sorted(queue.findtext("job_list/slots") for queue in queues) == ["1", "2"]
    by_slot = grid.run("qstat", "-g", "t").stdout
    assert (by_slot.count("MASTER"), by_slot.count("SLAVE")) == (1, 3)
    assert grid.run("qhost", "-j", "-h", "node1,node2").stdout.count("SLAVE") == 3

    grid.run("qmod", "-d", "all.q@node2")
    assert grid.run("qselect", "-qs", "d").stdout == "all.q@node2\n"
    grid.run("qmod", "-sq", "all.q")
    assert grid.run("qstat").stdout.splitlines()[2].split()[4] == "S"
    grid.run("qmod", "-usq", "all.q")

    grid.run("qmod", "-e", "all.q@node2", "-f", "-rq", "all.q@node1")
    wait_for(lambda: " Rr " in grid.run("qstat").stdout, "the job to run again")
