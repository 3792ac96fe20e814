"""gridhelmctl's commands for looking after a grid: backups, the log, errors, checks and the start at boot."""

import json
import re
import struct
import subprocess

from conftest import is_running, run, wait_for

# They keep what the real ones would in files, and fail as they do.
SYSTEMCTL = """#!/bin/sh
[ ! -e no-manager ] || { echo 'Failed to connect to bus' >&2; exit 1; }
case $1:$2 in
--user:enable) cp "$XDG_CONFIG_HOME/systemd/user/$3" . ;;
--user:disable) rm "$3" ;;
--user:is-enabled) test -e "$3" ;;
--user:show) ;;
*) exit 64 ;;
esac
"""
LOGINCTL = """#!/bin/sh
case $1 in
enable-linger) if [ -e forbidden ]; then echo 'Access denied' >&2; exit 1; fi; touch lingers ;;
show-user) if [ -e lingers ]; then echo Linger=yes; else echo Linger=no; fi ;;
*) exit 64 ;;
esac
"""


def test_backup_and_restore_on_a_live_grid(grid):
    grid.add_hosts("node1", slots=1)
    grid.ctl("host", "disable", "localhost")
    grid.ctl("config", "set", "maxujobs=7")
    done = grid.submit("-b", "y", "true")
    grid.wait_state(done, "done")
    running = grid.submit(script="echo run >> marks; while [ ! -e go ]; do sleep 0.05; done")
    waiting = grid.submit("-b", "y", "true")
    wait_for((grid.work / "marks").exists)

    assert grid.json("backup", "my backup") == {"path": str(grid.work / "my backup")}
    assert (grid.work / "my backup").stat().st_mode & 0o077 == 0
    grid.ctl("config", "set", "maxujobs=8")
    later = grid.submit("-b", "y", "true")

    (grid.work / "junk").write_bytes((grid.work / "my backup").read_bytes()[:5000])
    for name in ("junk", "missing", "marks"):
        result = grid.ctl("restore", name, check=False)
        assert result.returncode == 1 and name in result.stderr
        assert grid.json("status")["jobs"] == 3
    assert grid.json("config", "show")["maxujobs"] == 8
    grid.wait_state(running, "running")

    assert "2 unfinished jobs are held" in grid.ctl("restore", "my backup").stdout
    assert grid.json("config", "show")["maxujobs"] == 7
    states = {job["id"]: job["state"] for job in grid.json("job", "list")}
    assert states == {done: "done", running: "held", waiting: "held"}
    grid.run("qrls", waiting)
    grid.wait_state(waiting, "done")
    assert (grid.work / "marks").read_text() == "run\n"
    assert grid.submit("-h", "-b", "y", "true") > later
    assert "nowhere" in grid.ctl("backup", "nowhere/file", check=False).stderr


def test_errors_are_grouped_and_retried(grid):
    assert grid.json("job", "errors") == [] and grid.json("job", "retry") == {"retried": []}
    unwritable = [grid.submit("-o", "logs/out", "-b", "y", "true") for _ in range(2)]
    refusing = grid.submit("-t", "1-2", script="[ -e logs ] || [ $SGE_TASK_ID = 1 ] || exit 100")
    held = grid.submit("-h", "-b", "y", "true")
    wait_for(lambda: [group["jobs"] for group in grid.json("job", "errors")] == [unwritable, [refusing]])
    cause = grid.job(unwritable[0])["cause"]
    assert re.search(rf"^{cause} +2 +1,2 .*logs/out", grid.ctl("job", "errors").stdout, re.M)

    for words, complaint in [("sunspots", "No cause"), ("t", "both")]:
        assert complaint in grid.ctl("job", "retry", words, check=False).stderr
    (grid.work / "logs").mkdir()
    assert grid.json("job", "retry", "OUTPUT", "file") == {"retried": unwritable}
    for job in unwritable:
        grid.wait_state(job, "done")
    assert grid.job(refusing)["state"] == "error"
    assert grid.ctl("job", "retry").stdout == "1 job is queued again\n"
    grid.wait_state(refusing, "done")
    assert grid.job(held)["state"] == "held"


def test_processes_of_a_stalled_job(grid):
    grid.ctl("config", "set", "stall_time=1")
    grid.ctl("host", "set", "localhost", "slots=2")
    job = grid.submit("-pe", "mpi", 2, script="mpirun sleep 600")

    def ranks():
        return [(each["rank"], each["state"]) for each in grid.json("job", "processes", job)[:2]]

    wait_for(lambda: ranks() == [(0, "sleeping"), (1, "sleeping")], ranks)
    assert grid.json("job", "processes", job)[-1]["rank"] is None
    assert re.search(r"^1 .* sleeping .*sleep", grid.ctl("job", "processes", job).stdout, re.M)
    wait_for(lambda: grid.job(job)["stalled"])
    assert "running,stalled" in grid.ctl("job", "list").stdout
    assert grid.ctl("job", "processes", 99, check=False).returncode == 1


def test_log(grid):
    me = run("id", "-un").stdout.strip()
    grid.add_hosts("node1")
    grid.ctl("host", "disable", "node1", "-r", "fan \033[2J")
    assert grid.host("node1")["disabled_by"] == me
    assert re.search(r"^disabled_since +\d{4}-", grid.ctl("host", "show", "node1").stdout, re.M)
    [entry] = grid.json("log", "--last", 1)
    assert (entry["host"], entry["user"]) == ("node1", me)

    with grid.popen("gridhelmctl", "log", "-f", "--last=1", "NODE1", stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE) as follower:
        assert "fan ?[2J" in follower.stdout.readline()
        grid.ctl("host", "disable", "localhost")
        grid.ctl("host", "enable", "node1")
        assert re.search("node1.*enabled", follower.stdout.readline())
        grid.ctl("stop")
        assert "qmaster" in follower.stderr.read()


def test_bridge_carries_a_clients_own_bytes(grid):
    refused = grid.ctl("bridge", "--no-start", check=False)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)

    # ("hello", 0, {"version": <int64 1>}) and ("status", 1, {}), as GVariant serialises them.
    hello = b"hello\0\0\0" + struct.pack("=I4x8sq", 0, b"version", 1) + b"\0x\x08\x13\x06"
    status = b"status\0\0" + struct.pack("=I4x", 1) + b"\x07"
    for ending in ("client", "master"):
        with grid.popen("gridhelmctl", "bridge", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                        text=False, bufsize=0) as bridge:
            bridge.stdin.write(b"".join(b"HELM" + struct.pack("=I", len(m)) + m for m in (hello, status)))
            assert re.match(rb"(?s)HELM....ok\0.*version", bridge.stdout.read(65536))
            if ending == "master":
                grid.ctl("stop")
                bridge.wait(60)
        assert bridge.returncode == 0


def test_autostart(grid):
    for name, text in [("systemctl", SYSTEMCTL), ("loginctl", LOGINCTL)]:
        (grid.work / name).write_text(text)
        (grid.work / name).chmod(0o755)
    env = {"PATH": f"{grid.work}:{grid.env['PATH']}", "XDG_CONFIG_HOME": str(grid.work / "config"),
           "GRIDHELM_GRID": 'my "100%"'}

    def autostart(verb):
        result = grid.ctl("autostart", verb, "--json", env=env, check=False)
        return json.loads(result.stdout) if result.returncode == 0 else result.stderr

    (grid.work / "no-manager").touch()
    assert not autostart("status")["available"] and "Failed to connect" in autostart("on")
    assert not (grid.work / "config").exists()
    (grid.work / "no-manager").rename("forbidden")
    assert autostart("status") == {"enabled": False, "available": True, "reason": ""}
    assert "enable-linger" in autostart("on")
    assert not autostart("status")["enabled"] and "login only" in autostart("status")["reason"]
    (grid.work / "forbidden").unlink()
    assert autostart("on")["enabled"]

    [unit] = grid.work.glob("gridhelm-*.service")
    assert rf'"GRIDHELM_HOME={grid.home}" "GRIDHELM_GRID=my \"100%%\""' in unit.read_text()
    grid.run("sh", "-c", re.search("ExecStart=(.*)", unit.read_text())[1], env=env)
    pid = json.loads(grid.ctl("status", "--json", env=env).stdout)["pid"]

    assert not autostart("off")["enabled"] and not autostart("off")["enabled"]
    assert not list(grid.work.rglob("*.service")) and is_running(pid)
