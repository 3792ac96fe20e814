"""Lent desktops: calendars, pausing for the owner, and machines that join by themselves."""

import contextlib
import getpass
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from conftest import SSH_CONFIG, wait_for
from console import FRAME_PX, WINDOW_COORDINATES, desktop_fixture, launch_fixture  # noqa: F401
from test_console_pages import open_tab

USER = getpass.getuser()
# It waits in a builtin, and so is one process that uses no processor.
UNTIL_GO = 'echo $$ >pid.$JOB_ID; mkfifo go.$JOB_ID; read -r _ <>go.$JOB_ID; hostname >ran.$JOB_ID'


def start(grid, *args, script=UNTIL_GO):
    job = grid.submit(*args, script=script)
    wait_for((grid.work / f"go.{job}").exists, lambda: str(grid.job(job)))
    grid.wait_state(job, "running")
    return job


def finish(grid, job):
    """Returns the host that the job ended on."""
    (grid.work / f"go.{job}").write_text("\n")
    grid.wait_state(job, "done")
    return (grid.work / f"ran.{job}").read_text().strip()


def wait_reason(grid, job, pattern):
    wait_for(lambda: re.search(pattern, grid.job(job)["reason"]), lambda: f"{pattern}: {grid.job(job)}")


def queue_states(grid, host):
    line = next(line for line in grid.run("qstat", "-f").stdout.splitlines() if f"@{host} " in line)
    return "".join(line.split()[5:])


def test_calendars(grid):
    (grid.work / "cal").write_text("\ufeffcalendar_name  shut\nyear  1.1.1999, \\\n 6.jan.1999=on\n"
                                   "week  mon,tue-sun\n", encoding="utf-8", newline="\r\n")
    assert 'added "shut" to calendar list' in grid.run("qconf", "-Acal", "cal").stderr
    assert grid.run("qconf", "-scall").stdout == "shut\n"
    shown = grid.run("qconf", "-scal", "shut").stdout
    assert shown.startswith("calendar_name    shut\nyear             1.1.1999,")
    job = start(grid)

    grid.run("qconf", "-mattr", "queue", "calendar", "shut", "all.q")
    waiting = grid.submit("-b", "y", "true")
    assert "is closed (calendar shut)" in grid.job(waiting)["reason"]
    assert (queue_states(grid, "head"), grid.job(job)["state"]) == ("D", "running")
    assert "still named by calendar of queue" in grid.run("qconf", "-dcal", "shut", check=False).stderr

    (grid.work / "cal").write_text(shown.replace("mon,tue-sun", "mon,tue-sun=8-8"))
    assert "8-8 ends where it begins" in grid.run("qconf", "-Mcal", "cal", check=False).stderr
    grid.run("qconf", "-mcal", "shut", env={"EDITOR": "sed -i s/tue-sun/tue-sun=suspended/"})
    assert grid.wait_state(job, "suspended")["reason"] == "Suspended (calendar shut)."
    grid.kill_master()
    assert (queue_states(grid, "head"), grid.job(job)["state"]) == ("C", "suspended")

    # From here on, time alone opens the queue.
    moments = [time.strftime("%H:%M:%S", time.localtime(time.time() + offset)) for offset in (-60, 2)]
    grid.ctl("calendar", "set", "shut", f"week={'-'.join(moments)}=suspended")
    grid.wait_state(job, "running")
    assert finish(grid, job) == "head"
    grid.wait_state(waiting, "done")


@contextlib.contextmanager
def running_on(host, *argv):
    """For a program that ends with its standard input."""
    with subprocess.Popen(["hostctl", "exec", host, *map(str, argv)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        yield


def test_only_when_idle(grid, hostctl):
    def stat(job):
        pid = (grid.work / f"pid.{job}").read_text().strip()
        return hostctl("exec", "node1", "cat", f"/proc/{pid}/stat").stdout.rpartition(") ")[2].split()

    def wait_stopped(job, stopped):
        wait_for(lambda: (stat(job)[0] == "T") == stopped, f"job {job} to be stopped: {stopped}")

    at_desk = grid.work / "at-desk"
    at_desk.touch()
    with running_on("node1", sys.executable, Path(__file__).with_name("mock_logind.py"), at_desk):
        grid.add_hosts("node1", "only_when_idle=true", "idle_time=0", "idle_load=1000", "move_after=0",
                       slots=2)
        grid.ctl("host", "disable", "localhost")
        stays = grid.submit(script=UNTIL_GO)
        wait_for(lambda: grid.host("node1")["reason"] == "Somebody is using its desktop.")
        assert "node1 (2 slots) is in use by its owner" in grid.job(stays)["reason"]
        at_desk.unlink()
        wait_for((grid.work / f"go.{stays}").exists)
        moves = start(grid, "-r", "y", script=f'[ "$RESTARTED" = 1 ] && exit; {UNTIL_GO}')
        assert stat(stays)[16] == "19"

        # The agent needs no master for this.
        grid.kill_master()
        at_desk.touch()
        wait_stopped(stays, True)
        assert grid.wait_state(moves, "suspended")["reason"] == "Paused while node1 is in use by its owner."
        wait_for(lambda: queue_states(grid, "node1") == "A")
        grid.ctl("host", "enable", "localhost")
        grid.wait_state(moves, "done")
        assert "the owner of node1 took it back" in grid.ctl("log").stdout
        assert grid.job(stays)["state"] == "suspended"
        grid.kill_master()
    wait_stopped(stays, False)

    grid.ctl("host", "set", "node1", "idle_load=0.02", "idle_hint=false")
    with running_on("node1", "sh", "-c", "sha256sum /dev/zero & echo ready; read -r _; kill $!"):
        wait_for(lambda: "not the grid’s" in grid.host("node1")["reason"])
        wait_stopped(stays, True)
    grid.ctl("host", "set", "node1", "idle_load=1000")
    grid.wait_state(stays, "running")
    assert finish(grid, stays) == "node1"


def test_lend_off_pauses_every_part_and_stops_the_clock(grid, hostctl, build_dir):
    def lend(verb):
        return json.loads(hostctl("exec", "node2", build_dir / "gridhelmctl", "lend", verb, "--json").stdout)

    def is_stopped():
        pid = (grid.work / f"pid.{job}").read_text().strip()
        return ") T " in hostctl("exec", "node1", "cat", f"/proc/{pid}/stat").stdout

    grid.add_hosts("node1", slots=1)
    grid.add_hosts("node2", slots=2)
    job = start(grid, "-pe", "mpi", 2, "-q", "all.q@node*", "-masterq", "all.q@node1")
    timed = grid.submit("-q", "all.q@node2", "-l", "h_rt=2", script="sleep 600")
    grid.wait_state(timed, "running", "failed")
    try:
        assert lend("off") == lend("status") == {"lent": False}
        wait_reason(grid, job, "^Paused until the owner of node2 lends it again.$")
        wait_for(is_stopped)
        # On a slow machine its limit may have come first.
        was_paused = grid.job(timed)["state"] == "suspended" and ") T " in hostctl(
            "exec", "node2", "sh", "-c", "cat /proc/[0-9]*/stat", check=False).stdout
        wait_for(lambda: time.time() * 1000 > grid.job(timed)["started_ms"] + 3000)
        assert not was_paused or grid.job(timed)["state"] == "suspended"
    finally:
        assert lend("on") == {"lent": True}
    wait_for(lambda: not is_stopped())
    assert finish(grid, job) == "node1"
    assert "run time limit" in grid.wait_state(timed, "failed")["reason"]


@pytest.fixture
def laptop(grid, hostctl, build_dir, tmp_path):
    """Runs gridhelmctl on node2. The master on head is reached through node1's sshd, as they share files."""
    def ctl(*args, **options):
        return hostctl("exec", "node2", "env", f"GRIDHELM_HOME={tmp_path}/laptop", "SECRET=of the terminal",
                       build_dir / "gridhelmctl", *args, **options)

    profile = Path.home() / ".profile"
    assert not profile.exists()
    profile.write_text(f"echo Welcome; export GRIDHELM_HOME={grid.home}\n")
    yield ctl
    ctl("leave", "--all", check=False)
    profile.unlink()


def test_join(grid, laptop):
    def join(*args, **options):
        return laptop("join", "-F", SSH_CONFIG, f"{USER}@node1", *args, **options)

    def wait_membership(state):
        return wait_for(lambda: [each for each in json.loads(laptop("join", "--json").stdout)
                                 if each["state"] == state], lambda: laptop("join").stdout)[0]

    assert "Cannot join" in join(check=False).stderr and grid.ctl("status", check=False).returncode == 3
    grid.ctl("start")
    assert "“head” is taken" in join("head", check=False).stderr
    assert "Only a manager may set load_sensor" in join("laptop", "load_sensor=/bin/true", check=False).stderr
    assert json.loads(laptop("join", "--json").stdout) == []

    assert "gridhelmctl host approve laptop" in join("laptop", "slots=3").stdout
    assert [(each["name"], each["owner"]) for each in grid.json("host", "pending")] == [("laptop", USER)]
    assert [host["name"] for host in grid.json("host", "list")] == ["head"]
    assert "No machine named" in grid.ctl("host", "approve", "somebody@laptop", check=False).stderr
    grid.ctl("host", "approve", f"{USER}@laptop")
    assert grid.wait_host("laptop", "up")["slots"] == 3 and not grid.json("host", "pending")
    assert "connects by itself" in grid.add_hosts("laptop", check=False).stderr
    job = start(grid, "-q", "all.q@laptop", script=f'echo "$SECRET" >secret; qstat >listing; {UNTIL_GO}')
    assert (grid.work / "secret").read_text() == "\n" and str(job) in (grid.work / "listing").read_text()

    # It comes back by itself to a new master, and when asked after leaving, with the result that it kept.
    grid.kill_master()
    grid.wait_host("laptop", "up")
    laptop("leave", "node1")
    assert grid.wait_host("laptop", "unreachable")["reason"] == "It connects by itself, and is away now."
    assert grid.job(job)["state"] == "lost" and wait_membership("left")
    (grid.work / f"go.{job}").write_text("\n")
    assert "laptop has joined" in join("slots=1").stdout
    grid.wait_state(job, "done")
    assert (grid.work / f"ran.{job}").read_text() == "node2\n" and grid.host("laptop")["slots"] == 1

    grid.ctl("host", "remove", "laptop")
    assert "removed this machine" in wait_membership("left")["reason"]
    assert "has asked to join" in join().stdout
    grid.ctl("host", "reject", "laptop")
    assert "turned this machine away" in wait_membership("left")["reason"]


def test_console(grid, launch, laptop):
    console = launch()
    console.go_to("Settings")
    open_tab(console.main, "Calendars")
    console.main.click("New Calendar")
    dialog = console.window("New Calendar")
    dialog.fill("Name", "night")
    dialog.click("Nights and Weekends")
    week = dialog.field("Week")
    wait_for(lambda: week.text == "mon-fri=8-18=suspended")

    # From Saturday's first hour to past Sunday's last.
    hours = dialog.find("Hours of the week")
    x, y, width, height = wait_for(lambda: (box := hours.call("Component", "GetExtents", "u",
                                                              WINDOW_COORDINATES))[2] > 0 and box)
    move = ["mousemove", "--window", console.x_window("New Calendar")]
    console.desktop.run("xdotool", *move, x + 50 + FRAME_PX, y + height - 36 + FRAME_PX, "mousedown", 1,
                        *move, x + width + 10, y + height + 10, "mouseup", 1)
    wait_for(lambda: week.text == "sat-sun=off mon-fri=8-18=suspended", lambda: week.text)
    dialog.click("Add")
    console.wait_closed("New Calendar")
    assert grid.json("calendar", "show", "night")["week"] == "sat-sun=off mon-fri=8-18=suspended"

    console.go_to("Hosts")
    laptop("join", "-F", SSH_CONFIG, "node1", "laptop")
    console.main.find(f"laptop, a machine of {USER}, asks to join")
    console.main.click("Approve laptop")
    console.main.wait_gone("Approve laptop")
    grid.wait_host("laptop", "up")
    laptop("leave")
    console.main.find("laptop: Away")
