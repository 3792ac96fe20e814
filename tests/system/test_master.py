"""The master: starting, stopping, being killed, and what it keeps."""

import os
import signal
import socket
import sqlite3
import stat
import struct
import subprocess

import pytest
from conftest import is_running, wait_for

GATE = 'until [ -e "$1" ]; do sleep 0.05; done'


def gated(grid, gate, *options, before="", after=""):
    """A job that runs until the file `gate` exists."""
    (grid.work / f"{gate}.sh").write_text(f"{before}\n{GATE}\n{after}\n")
    return grid.submit(*options, f"{gate}.sh", gate)


def pid_in(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip(), path))


def connect(grid):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(60)
    os.chdir(grid.home / "default")  # an address holds only 108 bytes
    client.connect("master.sock")
    return client


def test_a_new_grid_is_this_computer(grid):
    [host] = grid.json("host", "list")
    assert (host["name"], host["state"]) == (socket.gethostname(), "up")
    assert grid.host("localhost")["name"] == host["name"]
    assert [queue["name"] for queue in grid.json("queue", "list")] == ["all.q"]
    assert stat.S_IMODE((grid.home / "default").stat().st_mode) == 0o700


def test_status_and_stop_start_no_master(grid):
    assert grid.ctl("status", check=False).returncode != 0
    grid.ctl("stop", check=False)
    assert grid.ctl("status", check=False).returncode != 0


def test_commands_that_race_share_one_master(grid):
    racers = [grid.popen("qsub", "-terse", "-h", "-b", "y", "true", stdout=subprocess.PIPE) for _ in range(6)]
    assert sorted(int(racer.communicate()[0]) for racer in racers) == [1, 2, 3, 4, 5, 6]


def test_a_long_home_path_works(grid):
    grid.home /= "long" * 40
    grid.env["GRIDHELM_HOME"] = str(grid.home)
    grid.wait_state(grid.submit(script="true"), "done")


def test_the_grid_starts_only_on_its_own_machine(grid, hostctl):
    grid.ctl("start")
    grid.ctl("stop")
    elsewhere = grid.run("hostctl", "exec", "node1", "qstat", check=False)
    assert elsewhere.returncode != 0
    assert "belongs on head" in elsewhere.stderr


@pytest.mark.root
def test_another_users_folder_is_refused(grid):
    (grid.home / "theirs").mkdir(parents=True)
    os.chown(grid.home / "theirs", 12345, 12345)
    result = grid.ctl("start", env={"GRIDHELM_GRID": "theirs"}, check=False)
    assert result.returncode != 0
    assert "another user" in result.stderr


def test_everything_is_there_after_a_kill(grid):
    grid.add_hosts("node1", slots=3)
    grid.ctl("host", "disable", "localhost")
    grid.ctl("config", "set", "maxujobs=7")
    finished = grid.submit(script="exit 3")
    grid.wait_state(finished, "failed")
    running = gated(grid, "go", before="echo >>starts", after="exit 5")
    grid.wait_state(running, "running")
    held = grid.submit("-h", "-t", "1-9:2", script="true")
    follower = grid.submit("-hold_jid", running, script="true")

    grid.kill_master()
    assert grid.job(finished)["exit_status"] == 3
    assert grid.job(running)["state"] == "running"
    assert grid.job(held)["state"] == "held"
    assert str(running) in grid.job(follower)["reason"]
    assert grid.wait_host("node1", "up")["slots"] == 3
    assert grid.host("localhost")["state"] == "disabled"
    assert grid.json("config", "show")["maxujobs"] == 7

    (grid.work / "go").touch()
    assert grid.wait_state(running, "failed")["exit_status"] == 5
    grid.wait_state(follower, "done")
    assert (grid.work / "starts").read_text() == "\n"
    assert grid.submit("-h", script="true") == follower + 1


def test_a_result_waits_for_the_master(grid):
    job = gated(grid, "go", before="echo $$ >pid", after="exit 4")
    pid = pid_in(grid.work / "pid")
    grid.ctl("stop")
    (grid.work / "go").touch()
    wait_for(lambda: not is_running(pid), "the job to end")
    assert grid.wait_state(job, "failed")["exit_status"] == 4


def test_each_task_runs_once_through_kills(grid):
    job = grid.submit("-t", "1-300", "-j", "y", "-o", "/dev/null", script='echo "$SGE_TASK_ID" >>ran')
    ran = grid.work / "ran"
    for count in (20, 100, 200):
        wait_for(lambda: ran.exists() and len(ran.read_text().split()) >= count)
        grid.kill_master()
        grid.ctl("start")
    grid.wait_state(job, "done")
    assert sorted(map(int, ran.read_text().split())) == list(range(1, 301))


def test_stop_all_ends_running_jobs_and_keeps_waiting_ones(grid):
    grid.ctl("host", "set", "localhost", "slots=1")
    running = gated(grid, "never", before="echo $$ >pid")
    waiting = grid.submit(script="touch ran")
    pid = pid_in(grid.work / "pid")
    grid.kill_master()
    grid.ctl("stop", "--all")
    assert not is_running(pid)
    assert not (grid.work / "ran").exists()
    assert grid.job(running)["state"] == "deleted"
    grid.wait_state(waiting, "done")


@pytest.mark.parametrize("junk", [
    b"GET / HTTP/1.0\r\n\r\n",
    b"HELM" + struct.pack("=I", 1 << 31),
    b"HELM" + struct.pack("=I", 16) + b"\xff" * 16,
], ids=["text", "huge", "malformed"])
def test_junk_costs_only_its_connection(grid, junk):
    grid.ctl("start")
    pid = grid.json("status")["pid"]
    with connect(grid) as client:
        client.sendall(junk)
        assert client.recv(100) == b""
    assert grid.json("status")["pid"] == pid


def test_a_damaged_record_spares_the_other_jobs(grid):
    damaged, sound = (grid.submit("-h", script="true") for _ in range(2))
    follower = grid.submit("-hold_jid_ok", damaged, script="true")
    grid.ctl("stop")
    database = sqlite3.connect(grid.home / "default/grid.db")
    with database:
        database.execute("UPDATE queue SET waiting = x'ffffff' WHERE job = ?", [damaged])
    database.close()
    assert "damaged" in grid.wait_state(damaged, "failed")["reason"]
    grid.run("qrls", sound)
    grid.wait_state(sound, "done")
    assert "Can never start" in grid.job(follower)["reason"]


def test_a_later_versions_database_is_left_alone(grid):
    grid.ctl("start")
    grid.ctl("stop", "--all")
    database = sqlite3.connect(grid.home / "default/grid.db")
    database.execute("PRAGMA user_version = 999")
    database.close()
    result = grid.run("qstat", check=False)
    assert result.returncode != 0
    assert "later version" in result.stderr and "qmaster" in result.stderr


def test_what_cannot_be_stored_is_not_acknowledged(grid):
    kept = grid.submit("-h", script="true")
    pid = grid.json("status")["pid"]
    grid.run("prlimit", f"--pid={pid}", "--fsize=1000000")
    refused = grid.run("qsub", "-h", input="#" * 2_000_000 + "\ntrue\n", check=False)
    assert refused.returncode != 0 and refused.stdout == ""
    assert "database" in refused.stderr
    wait_for(lambda: not is_running(pid), "the master to end")
    assert [job["id"] for job in grid.json("job", "list")] == [kept]


def test_a_stopped_client_does_not_hold_the_master_up(grid):
    job = gated(grid, "go")
    waiter = grid.popen("qsub", "-sync", "y", "-cwd", "-hold_jid", job, "-b", "y", "true",
                        stdout=subprocess.PIPE)
    wait_for(lambda: len(grid.json("job", "list")) == 2)
    waiter.send_signal(signal.SIGSTOP)
    (grid.work / "go").touch()
    grid.wait_state(job + 1, "done")
    waiter.send_signal(signal.SIGCONT)
    waiter.communicate()
    assert waiter.returncode == 0


def test_a_login_profile_that_is_cut_short_may_tidy_up(grid):
    home = grid.work / "home"
    home.mkdir()
    (home / ".profile").write_text("""bash -c 'trap "rm ~/lock" EXIT; touch ~/lock; sleep 600'\n""")
    grid.ctl("start", env={"HOME": str(home)})
    wait_for((home / "lock").exists)
    grid.ctl("stop", "--all")
    wait_for(lambda: not (home / "lock").exists(), "the profile to remove its lock")


def test_jobs_inherit_no_limits_from_what_started_the_master(grid):
    grid.run("bash", "-c", "ulimit -S -t 50 -f 100000; gridhelmctl start")
    grid.wait_state(grid.submit("-o", "limits", script="ulimit -t; ulimit -f"), "done")
    assert (grid.work / "limits").read_text() == "unlimited\nunlimited\n"


def test_stopping_leaves_no_scratch_folder(grid):
    (grid.work / "tmp").mkdir()
    (grid.work / ".profile").write_text(f"export TMPDIR={grid.work}/tmp\n")
    grid.ctl("start", env={"HOME": str(grid.work)})
    grid.wait_state(grid.submit("-t", "1-4", script='echo "$TMPDIR" >used'), "done")
    assert (grid.work / "used").read_text().startswith(f"{grid.work}/tmp/")
    grid.ctl("stop", "--all")
    wait_for(lambda: not list((grid.work / "tmp").iterdir()), "the scratch folders to go")
