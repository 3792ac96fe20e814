"""gridhelmctl host check, on sound hosts and on hosts that are broken in each way that it looks for."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import HOSTS_DIR, wait_for

TOPICS = ["user", "home", "open_mpi", "clock", "scratch", "mpi"]


def check(grid, *args):
    """The results by host and topic, each as (result, message)."""
    rows = json.loads(grid.ctl("host", "check", "--json", *args, check=False).stdout)
    return {(row["host"], row["check"]): (row["result"], row["message"]) for row in rows}


def put_program(home, name, script):
    """Has the program come first on the PATH of logins with that home."""
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (home / "bin" / name).chmod(0o755)
    for profile in ".bashrc", ".profile":
        (home / profile).write_text("PATH=$HOME/bin:$PATH\n")


def wait_for_open_mpi(grid, *hosts):
    wait_for(lambda: all(grid.host(host)["open_mpi"] for host in hosts))


def test_sound_hosts(grid):
    grid.add_hosts("node[1-2]", slots=2)
    wait_for_open_mpi(grid, "head", "node1", "node2")
    home_before = set(Path.home().glob("*gridhelm-check*"))
    assert check(grid, "--cached") == {}

    results = check(grid)
    assert list(results) == [(host, topic) for host in ("head", "node1", "node2") for topic in TOPICS]
    for (host, topic), (result, message) in results.items():
        assert result == "passed" or (topic == "scratch" and "has only" in message), (host, message)
    assert results["node1", "mpi"][1] == "An MPI program ran across head and node1."
    assert check(grid, "--cached") == results
    assert grid.json("status")["jobs"] == 0 and set(Path.home().glob("*gridhelm-check*")) == home_before
    assert grid.ctl("host", "check", "nowhere", check=False).returncode == 1


def test_what_cannot_be_tried_is_skipped(grid, hostctl):
    grid.add_hosts("node[1-2]")
    wait_for_open_mpi(grid, "head", "node1")
    grid.ctl("host", "disable", "node1")
    grid.ctl("queue", "set", "all.q", "tmpdir=/proc/none")
    hostctl("crash", "node2")
    grid.wait_host("node2", "unreachable")

    results = check(grid)
    assert results["head", "mpi"][0] == "skipped" and "no other host" in results["head", "mpi"][1]
    assert results["node1", "mpi"][0] == "skipped" and "disabled" in results["node1", "mpi"][1]
    assert results["node1", "scratch"][0] == "failed" and "/proc/none" in results["node1", "scratch"][1]
    assert [results["node2", topic][0] for topic in TOPICS] == ["failed"] + ["skipped"] * 5


@pytest.mark.own_hosts(3, private_home=True)
def test_hosts_that_differ(grid):
    put_program(HOSTS_DIR / "node3/home", "mpirun", "echo 'mpirun (Open MPI) 3.1.6'")
    put_program(HOSTS_DIR / "node3/home", "id", f'[ "$1" = -un ] && echo bo || {shutil.which("id")} "$@"')
    grid.add_hosts("node[1-3]")
    wait_for_open_mpi(grid, "node1", "node2", "node3")

    results = check(grid, "node1", "node2", "node3")
    assert results["node1", "home"][0] == "warning" and "not shared" in results["node1", "home"][1]
    assert results["node1", "mpi"] == ("passed", "An MPI program ran across node1 and node2.")
    assert results["node3", "user"][0] == "warning" and "as bo " in results["node3", "user"][1]
    assert results["node3", "open_mpi"][0] == "warning" and "3.1.6" in results["node3", "open_mpi"][1]
    assert results["node3", "mpi"][0] == "skipped"


@pytest.mark.own_hosts(2)
def test_broken_mpi(grid):
    grid.add_hosts("node[1-2]")
    wait_for_open_mpi(grid, "node1", "node2")
    settings = Path.home() / ".openmpi/mca-params.conf"
    settings.parent.mkdir()
    settings.write_text("btl = self\n")
    result, message = check(grid, "node1", "node2")["node2", "mpi"]
    assert result == "failed" and "across node1 and node2, in job 1: " in message
    assert "unable to reach each other" in message

    # The example program cannot run from a scratch folder like this.
    settings.unlink()
    scratch = grid.work / "scratch"
    scratch.mkdir()
    grid.run("hostctl", "exec", "node2", "mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", scratch)
    grid.ctl("queue", "set", "all.q", f"tmpdir={scratch}")
    result, message = check(grid, "node1", "node2")["node2", "mpi"]
    assert result == "warning" and message.startswith("mpirun starts processes across node1 and node2")


@pytest.mark.own_hosts(2)
def test_master_stops_during_a_check(grid):
    put_program(Path.home(), "mpirun", f'[ "$1" = -n ] && exec sleep 300; {shutil.which("mpirun")} "$@"')
    grid.add_hosts("node[1-2]")
    wait_for_open_mpi(grid, "node1", "node2")
    with grid.popen("gridhelmctl", "host", "check", "node1", "node2") as checking:
        wait_for(lambda: grid.json("status")["running"] == 1)
        grid.ctl("stop")
    assert checking.returncode != 0
