"""Leases, stalls, processes that cannot die and sick hosts, with the test in the master's place."""

import array
import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import TIMEOUT_S, is_running, run, wait_for
from test_agent_protocol import CANCELLED, EXITED, HOST_FAULT, KILLED, LIMIT, STUBBORN, VANISHED
from test_agent_protocol import kill, master, read_pid  # noqa: F401
from test_limits import EAT

# flake8 takes each use of the imported fixture for a redefinition.
# flake8: noqa: F811

# A file server that takes a request and never answers, until its standard input closes.
HUNG_SERVER = """
import ctypes, os, struct, sys
fd = os.open("/dev/fuse", os.O_RDWR)
libc, folder = ctypes.CDLL(None), sys.argv[1].encode()
assert libc.mount(b"hung", folder, b"fuse", 0, b"fd=%d,rootmode=40000,user_id=0,group_id=0" % fd) == 0
unique = os.read(fd, 1 << 20)[8:16]
os.write(fd, struct.pack("=Ii8sII16x", 40, 0, unique, 7, 22))
print("mounted", flush=True)
os.read(fd, 1 << 20)
print("asked", flush=True)
sys.stdin.read()
os.close(fd)
libc.umount2(folder, 2)
"""


def clock_ms():
    return int(time.clock_gettime(time.CLOCK_BOOTTIME) * 1000)


def is_stopped(pid):
    return "State:\tT" in Path(f"/proc/{pid}/status").read_text()


def renew(master, key):
    master.send("renew", clock_ms=clock_ms(), keys=(key,))


def test_a_lease_pauses_a_job_even_without_its_agent_and_a_renewal_continues_it(master):
    assert abs(master.expect("sample")["clock_ms"] - clock_ms()) < TIMEOUT_S * 1000
    master.start("a.1", STUBBORN, lease_s=0.5, lease_from_ms=clock_ms())
    wait_for(lambda: renew(master, "a.1") or len(list(master.work.glob("*.pid"))) == 4, "the job")
    pids = [read_pid(master.work / f"{name}.pid") for name in ("main", "bare", "daemon")]
    master.kill_agent()
    wait_for(lambda: is_stopped(pids[0]) and is_stopped(pids[2]), "the job to pause")

    master.connect()
    master.send("suspend", key="a.1", suspended=True)
    master.send("suspend", key="a.1", suspended=False)
    master.send("renew", clock_ms=clock_ms() + 10 ** 9, keys=("a.1",))
    master.call("processes", key="a.1")
    assert is_stopped(pids[0])
    wait_for(lambda: renew(master, "a.1") or not is_stopped(pids[0]), "the job to go on")

    master.send("suspend", key="a.1", suspended=True)
    renew(master, "a.1")
    master.call("processes", key="a.1")
    wait_for(lambda: is_stopped(pids[0]), "the job to be suspended")


def test_a_paused_job_is_killed_without_running_again(master):
    master.start("a.1", "trap 'touch ran' USR2 CONT; echo $$ > main.pid; sleep 600 & wait", {"notify": True},
                 lease_s=0.5, lease_from_ms=clock_ms())
    wait_for(lambda: renew(master, "a.1") or (master.work / "main.pid").exists(), "the job")
    wait_for(lambda: is_stopped(read_pid(master.work / "main.pid")), "the job to pause")
    master.send("kill", key="a.1", grace_s=600.0)
    assert master.expect("ended", key="a.1")["end"] == KILLED
    assert not (master.work / "ran").exists()


def test_a_late_start_waits_for_a_renewal(master):
    for key in ("a.1", "a.2"):
        master.start(key, f"echo {key} >> runs", lease_s=100.0, lease_from_ms=clock_ms() - 100001)
    wait_for(lambda: len(list((master.folder / "spool").iterdir())) == 2, "both claims")
    master.send("kill", key="a.1")
    assert master.expect("ended", "started", key="a.1")["end"] == CANCELLED
    renew(master, "a.2")
    assert master.expect("ended", key="a.2").get("end", EXITED) == EXITED
    assert (master.work / "runs").read_text() == "a.2\n"


def test_a_share_that_passes_a_limit_tells_the_master_before_it_kills(master):
    master.start("a.1", "", lead=False, limits=("h_rss=20000000",))
    master.expect("started")
    master.call("step-attach", key="a.1", step="s", command=[f"echo $$ > step.pid; {EAT.format(40)}; exit"])
    assert "h_rss" in master.until("usage", lambda usage: usage.get("end") == LIMIT)["reason"]
    step = read_pid(master.work / "step.pid")
    wait_for(lambda: is_stopped(step), "the step to stop")
    master.send("kill", key="a.1")
    master.expect("ended")
    assert not is_running(step)


def test_reports_tell_quiet_jobs_and_the_state_of_ranks(master):
    (master.work / "rank").write_text("""
        echo $$ > rank$OMPI_COMM_WORLD_RANK.pid
        [ $OMPI_COMM_WORLD_RANK = 0 ] && while :; do :; done
        exec sleep 600""")
    master.start("a.1", "mpirun sleep 600")
    master.start("a.2", "for n in 0 1 2; do OMPI_COMM_WORLD_RANK=$n sh rank & done; wait")
    ranks = [read_pid(master.work / f"rank{number}.pid") for number in range(3)]
    master.until("usage", lambda usage: usage["key"] == "a.2" and usage.get("n_unsampled"))
    kill(ranks[1], signal.SIGSTOP)
    kill(ranks[2])

    usage = master.until("usage", lambda usage: usage.get("n_dead") and usage.get("n_stopped"))
    assert (usage["key"], usage["n_dead"], usage["n_stopped"], usage.get("quiet_s")) == ("a.2", 1, 1, None)
    table = master.call("processes", key="a.2")["processes"]
    numbers = array.array("q", bytes(table["rank"]))
    states, waits = (bytes(table[column]).decode().split("\0") for column in ("state", "waits_on"))
    assert dict(zip(numbers, states)) == {-1: "sleeping", 0: "running", 1: "stopped", 2: "dead"}
    assert waits[numbers.index(-1)] == "a child process"
    assert master.until("usage", lambda usage: usage.get("quiet_s", 0) > 1)["key"] == "a.1"


@pytest.mark.root
def test_a_process_that_cannot_die_is_named_and_holds_the_result_back(master):
    folder = master.work / "server"
    folder.mkdir()
    with subprocess.Popen([sys.executable, "-c", HUNG_SERVER, folder], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline() == "mounted\n"
        master.start("a.1", "cat server/file")
        assert server.stdout.readline() == "asked\n"
        master.send("kill", key="a.1")
        stuck = master.until("usage", lambda usage: "stuck" in usage)["stuck"]
        assert stuck.startswith("1 process cannot be killed: cat (") and "a file server" in stuck
        assert not any(kind == "ended" for kind, _, _ in master.inbox)
    assert master.expect("ended", key="a.1")["end"] == KILLED


@pytest.mark.root
def test_a_full_disk_is_the_hosts_fault_and_costs_no_result(master):
    master.call("quit")
    disk = master.work / "disk"
    disk.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk)
    try:
        master.folder = disk / "agent"
        master.connect()
        master.start("a.1", "until [ -e go ]; do sleep 0.02; done; exit 3")
        master.expect("started")
        with contextlib.suppress(OSError):
            (disk / "filler").write_bytes(bytes(1 << 20))
        master.start("a.2", "touch ran")
        report = master.expect("ended", key="a.2")
        assert report["end"] == HOST_FAULT and "No space left" in report["reason"]
        assert "No space left" in master.call("probe")["message"]

        master.kill_agent()
        (master.work / "go").touch()
        assert "a.1" in master.connect()
        assert master.expect("ended", key="a.1")["exit_status"] == 3
        (disk / "filler").unlink()
        assert master.call("probe") == {}
        master.call("quit")
    finally:
        run("umount", "--lazy", disk)


@pytest.mark.root
def test_a_delegated_cgroup_catches_what_has_lost_its_shepherds(master):
    mount = "/sys/fs/cgroup" if Path("/sys/fs/cgroup/cgroup.controllers").exists() else "/sys/fs/cgroup/unified"
    own = Path("/proc/self/cgroup").read_text().partition("0::")[2].strip()
    group = Path(mount + own) / Path(os.environ["HOSTS_DIR"]).name
    master.call("quit")
    group.mkdir()
    try:
        os.setxattr(group, "user.delegate", b"1")
        master.connect("sh", "-c", f'echo 0 > {group}/cgroup.procs && exec "$@"', "sh")
        master.start("a.1", STUBBORN)
        bare, shepherd = (read_pid(master.work / f"{name}.pid") for name in ("bare", "shepherd"))
        kill(int(run("ps", "-o", "ppid=", "-p", shepherd).stdout))
        kill(shepherd)
        assert master.expect("ended", key="a.1")["end"] == VANISHED
        assert not is_running(bare) and not list(group.glob("gridhelm-*"))
    finally:
        master.call("quit")
        wait_for(lambda: "populated 0" in (group / "cgroup.events").read_text(), "the cgroup to empty")
        group.rmdir()


def test_the_health_check_is_reported_until_it_passes(master):
    check = master.work / "check"
    check.write_text(f"#!/bin/sh\n[ -e {master.work}/well ] || {{ printf '\\nNo GPU\\nMore' >&2; exit 1; }}\n")
    master.send("configure", health_check=check, health_interval_s=1.0)
    master.until("sample", lambda sample: "cannot be executed" in sample.get("health_problem", ""))
    check.chmod(0o700)
    master.until("sample", lambda sample: sample.get("health_problem") == "The health check failed: No GPU")
    (master.work / "well").touch()
    master.until("sample", lambda sample: "health_problem" not in sample)


def test_inspect_looks_for_open_mpi_again_before_it_answers(master):
    master.call("inspect")
    (master.work / "mpirun").write_text("#!/bin/sh\necho 'mpirun (Open MPI) 9.9.9'\n")
    (master.work / "mpirun").chmod(0o700)
    (master.work / ".profile").write_text("PATH=$HOME:$PATH\n")
    master.call("inspect")
    assert "9.9.9" in [body.get("open_mpi") for kind, _, body in master.inbox if kind == "facts"]


def test_probe_and_inspect(master):
    assert master.call("probe", tmpdirs=[master.work]) == {}
    assert "/no/such" in master.call("probe", tmpdirs=["/no/such"])["message"]
    assert not list(master.work.rglob("gridhelm-probe*"))

    (master.work / "marker").write_text("token")
    reply = master.call("inspect", marker=master.work / "marker", token="token")
    assert (reply["user"], reply["groups"]) == (run("id", "-un").stdout.strip(), run("id", "-Gn").stdout.split())
    assert reply["home_shared"] and abs(reply["time_ms"] / 1000 - time.time()) < TIMEOUT_S
    assert not master.call("inspect", marker=master.work / "marker", token="other")["home_shared"]
