"""The agent alone, with the test in the master's place, so that each message comes at a chosen moment."""

import os
import shutil
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import COMPLAINT, TIMEOUT_S, is_running, remove_while_in_use, run, wait_for
from gi.repository import GLib

EXITED, KILLED, LIMIT, VANISHED, CANCELLED, UNSEEN_PATH, JOB_FAULT, HOST_FAULT = range(8)
FRAME = GLib.VariantType("(sua{sv})")
STUBBORN = """
    env -i setsid sh -c 'trap "" TERM; echo $$ > bare.pid; while :; do sleep 1; done' &
    (setsid sh -c 'echo $$ > daemon.pid; exec sleep 600' &)
    echo "$TMPDIR" > tmpdir; echo $PPID > shepherd.pid; echo $$ > main.pid
    exec sleep 600
"""


def pack(value):
    if isinstance(value, dict):
        return GLib.Variant("a{sv}", {key: pack(item) for key, item in value.items()})
    if isinstance(value, Path):
        return GLib.Variant.new_bytestring(bytes(value))
    if isinstance(value, tuple):
        return GLib.Variant("as", value)
    if isinstance(value, list):
        return GLib.Variant.new_bytestring_array([str(item) for item in value])
    return GLib.Variant({bool: "b", int: "x", float: "d", str: "s", bytes: "ay"}[type(value)], value)


def read_pid(path):
    return int(wait_for(lambda: path.exists() and path.read_text(), path))


def kill(pid, number=signal.SIGKILL):
    assert pid > 1
    os.kill(pid, number)


class Master:
    def __init__(self, program, work):
        self.program, self.work, self.folder = program, work, work / "agent"
        self.env = dict(os.environ, HOME=str(work), SHELL="/bin/sh", USER="tester")
        self.bridges = []

    def connect(self, *wrapper):
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(TIMEOUT_S)
        self.inbox = []
        self.bridges.append(subprocess.Popen([*wrapper, self.program, "bridge", self.folder], stdin=theirs,
                                             stdout=theirs, env=self.env))
        theirs.close()
        self.stream = self.socket.makefile("rb")
        reply = self.call("hello", version=int(run(self.program, "--protocol").stdout), name="one", grid="g")
        self.facts = reply["facts"]
        return sorted(reply["keys"])

    def send(self, kind, serial=0, **body):
        parts = GLib.Variant("s", kind), GLib.Variant("u", serial), pack(body)
        frame = GLib.Variant.new_tuple(*parts).get_data_as_bytes().get_data()
        self.socket.sendall(b"HELM" + struct.pack("=I", len(frame)) + frame)

    def expect(self, *kinds, key=None):
        while True:
            for message in self.inbox:
                if message[0] in kinds and key in (None, message[2].get("key")):
                    self.inbox.remove(message)
                    return message[2]
            frame = self.stream.read(struct.unpack("=4xI", self.stream.read(8))[0])
            self.inbox.append(GLib.Variant.new_from_bytes(FRAME, GLib.Bytes(frame), False).unpack())

    def until(self, kind, condition):
        """Returns the first message of a kind that meets `condition`."""
        return wait_for(lambda: condition(body := self.expect(kind)) and body, kind)

    def call(self, kind, **body):
        self.send(kind, 1, **body)
        return self.expect("ok", "error")

    def start(self, key, script, spec=None, **launch):
        self.send("start", launch={"key": key, "id": 7, "lead": True, "queue": "all.q", **launch},
                  spec={"name": "job", "script": script.encode(), "cwd": self.work, **(spec or {})})

    def kill_agent(self):
        kill(self.facts["agent_pid"])
        self.bridges[-1].wait(TIMEOUT_S)


@pytest.fixture
def master(build_dir, tmp_path):
    master = Master(build_dir / "gridhelm-agent", tmp_path)
    master.connect()
    yield master
    if master.folder.exists():
        log = (master.folder / "agent.log").read_text()
        master.connect()
        master.call("quit")
        assert not master.folder.exists()
        assert not COMPLAINT.search(log), log
    assert [bridge.wait(TIMEOUT_S) for bridge in master.bridges] == [0] * len(master.bridges)


def test_an_attempt_starts_once_and_is_held_until_forgotten(master):
    for _ in range(2):
        master.start("a.1", "echo ran >> runs; exit 3")
        assert master.expect("ended", key="a.1")["exit_status"] == 3
    master.kill_agent()
    assert master.connect() == ["a.1"]
    assert master.expect("ended", key="a.1")["exit_status"] == 3
    assert (master.work / "runs").read_text() == "ran\n"

    master.send("forget", key="a.1")
    master.send("kill", key="a.2")
    assert master.expect("ended", key="a.2")["end"] == CANCELLED
    master.kill_agent()
    assert master.connect() == []


def test_no_attempt_is_lost_or_repeated_wherever_the_agent_is_killed(master):
    keys = []
    for batch in range(12):
        for number in range(10):
            keys.append(f"a.{batch}.{number}")
            master.start(keys[-1], f"echo {keys[-1]} >> runs")
        for _ in range(batch % 6):
            master.expect("started")
        master.kill_agent()
        for key in sorted(set(keys) - set(master.connect())):
            master.start(key, f"echo {key} >> runs")
    assert {master.expect("ended", key=key).get("end", EXITED) for key in keys} == {EXITED}
    assert sorted((master.work / "runs").read_text().split()) == sorted(keys)


def test_a_shepherd_that_is_too_slow_for_the_next_agent_does_not_repeat_the_attempt(master):
    master.start("a.1", "echo $PPID > shepherd.pid")
    master.expect("ended", key="a.1")
    shepherd = read_pid(master.work / "shepherd.pid")
    kill(shepherd, signal.SIGSTOP)
    master.start("a.2", "echo ran >> runs")
    master.call("check-paths")
    master.kill_agent()
    assert master.connect() == ["a.1"]
    master.start("a.2", "echo ran >> runs; exit 3")
    assert master.expect("ended", key="a.2")["exit_status"] == 3
    master.send("forget", key="a.2")
    master.call("check-paths")

    kill(shepherd, signal.SIGCONT)
    wait_for(lambda: not is_running(shepherd), "the old shepherd to leave")
    assert (master.work / "runs").read_text() == "ran\n"


def test_another_build_takes_over_running_jobs(master):
    master.start("a.1", STUBBORN)
    main, old_agent = read_pid(master.work / "main.pid"), master.facts["agent_pid"]
    master.program = shutil.copy(master.program, master.work)
    assert master.connect() == ["a.1"]
    assert master.facts["agent_pid"] != old_agent
    master.expect("started", key="a.1")
    assert is_running(main)
    master.send("kill", key="a.1", reason="Another host is lost.")
    assert master.expect("ended", key="a.1")["end"] == KILLED
    assert not is_running(main)
    assert (master.work / "job.e7").read_text().endswith("gridhelm: Another host is lost.\n")


@pytest.mark.parametrize("victims", ["shepherd", "agent and shepherd", "shepherd and guard"])
def test_a_killed_shepherd_leaves_nothing(master, victims):
    master.start("a.1", STUBBORN)
    pids = {name: read_pid(master.work / f"{name}.pid") for name in ("main", "bare", "daemon", "shepherd")}
    if "agent" in victims:
        master.kill_agent()
    if "guard" in victims:
        guard = int(Path(f"/proc/{pids['shepherd']}/stat").read_text().rpartition(") ")[2].split()[1])
        kill(pids["bare"])  # with no subreaper and no cgroup, only its environment marks a process
        kill(guard)
    kill(pids["shepherd"])
    if "agent" in victims:
        master.connect()

    report = master.expect("ended", key="a.1")
    assert (report["end"], report["reason"]) == (VANISHED, "The job’s shepherd process was killed")
    wait_for(lambda: not any(map(is_running, pids.values())), "the job's processes to end")
    assert not Path((master.work / "tmpdir").read_text().strip()).exists()


def test_each_job_gets_a_new_empty_private_scratch_folder(master):
    for number, deed in enumerate(["true", "touch left", "true", "chmod 777 .", "true"]):
        master.start(f"a.{number}", f'exec >> seen; cd "$TMPDIR"; echo $PWD $(stat -c %a .) $(ls -A); {deed}')
        master.expect("ended")
    seen = dict(line.split(" ", 1) for line in (master.work / "seen").read_text().splitlines())
    assert list(seen.values()) == ["700"] * 5
    assert not any(map(os.path.exists, seen))


@pytest.mark.parametrize("shell, name, profile, value", [
    ("/usr/bin/tcsh", ".login", "echo Hello\nsetenv SET yes\n", "yes"),
    ("/bin/sh", ".profile", "export SET=yes; sleep 600 & exec bash\n", "yes"),
    ("/bin/sh", ".profile", "export SET=yes; exit 4\n", ""),
], ids=["tcsh", "exec", "exit"])
def test_odd_login_profiles_do_not_stop_jobs(master, shell, name, profile, value):
    (master.work / name).write_text(profile)
    master.env["SHELL"] = shell
    master.kill_agent()
    master.connect()
    master.start("a.1", "echo $SET")
    master.expect("ended")
    assert (master.work / "job.o7").read_text() == value + "\n"
    if not value:
        master.until("sample", lambda sample: "ended early with status 4" in sample.get("sensor_problem", ""))


def test_a_damaged_record_costs_only_its_own_attempt(master):
    for key in ("a.1", "a.2"):
        master.start(key, "true")
        master.expect("ended", key=key)
    master.kill_agent()
    (master.folder / "spool/a.1").write_bytes(b"\xff" * 99)
    assert master.connect() == ["a.1", "a.2"]
    assert "damaged" in master.expect("ended", key="a.1")["reason"]
    assert "reason" not in master.expect("ended", key="a.2")


@pytest.mark.parametrize("script, spec, launch, end, words", [
    ("#!/no/such/shell\n", {}, {}, JOB_FAULT, "Cannot run /no/such/shell: No such file"),
    ("true", {"stdout_path": Path("/no/such/out")}, {}, JOB_FAULT, "output file /no/such/out"),
    ("true", {"stdin_path": Path("absent")}, {}, JOB_FAULT, "input file"),
    ("true", {"cwd": Path("/no/such")}, {}, JOB_FAULT, "folder /no/such"),
    ("true", {"env": ["BIG=" + "x" * 200000]}, {}, JOB_FAULT, "128 KiB"),
    ("true", {}, {"paths": ["/no/such"]}, UNSEEN_PATH, "Cannot see /no/such"),
    ("true", {}, {"paths": ["/no/such"], "lead": False}, UNSEEN_PATH, "Cannot see /no/such"),
    ("true", {}, {"tmpdir": Path("/no/such")}, HOST_FAULT, "scratch folder in /no/such"),
], ids=["shell", "output", "input", "folder", "variable", "path", "path-of-share", "scratch"])
def test_a_failed_start_says_whose_fault_it_is(master, script, spec, launch, end, words):
    master.start("a.1", script, spec, **launch)
    report = master.expect("ended", "started", key="a.1")
    assert report["end"] == end and words in report["reason"]
    if script != "true":
        assert words in (master.work / "job.e7").read_text()


def test_a_start_that_hangs_on_a_file_blocks_nothing_and_can_be_killed(master):
    os.mkfifo(master.work / "pipe")
    master.start("a.1", "touch ran", {"stdout_path": master.work / "pipe"})
    master.start("a.2", "true")
    master.expect("ended", key="a.2")
    assert master.call("read-file", path=master.work / "pipe")["size"] == 0
    master.send("kill", key="a.1")
    assert master.expect("ended", "started", key="a.1")["end"] == CANCELLED
    assert not (master.work / "ran").exists()


def test_files_are_checked_read_and_followed(master):
    path = master.work / "log"
    path.write_text("0123456789")
    assert [bytes(name) for name in master.call("check-paths", paths=[path, "/no"])["missing"]] == [b"/no\0"]
    assert bytes(master.call("read-file", path=path, offset=-4, length=3)["data"]) == b"678"
    assert "No such file" in master.call("read-file", path=Path("/no"))["message"]

    master.send("read-file", 2, path=path, offset=10, length=9, wait=True)
    master.call("check-paths", paths=[path])
    with path.open("a") as log:
        log.write("more")
    assert bytes(master.expect("ok")["data"]) == b"more"


def test_a_malformed_frame_costs_only_the_connection(master):
    agent = master.facts["agent_pid"]
    master.socket.sendall(b"this is no frame")
    master.bridges[-1].wait(TIMEOUT_S)
    master.connect()
    master.start("../../escape", "touch ran")
    assert master.connect() == []
    assert master.facts["agent_pid"] == agent


def test_the_agent_leaves_when_its_folder_is_gone(master):
    remove_while_in_use(master.folder)
    wait_for(lambda: not is_running(master.facts["agent_pid"]), "the agent to exit")


def test_the_bridge_explains_a_folder_that_it_cannot_use(build_dir):
    result = run(build_dir / "gridhelm-agent", "bridge", "/dev/null/agent", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "Cannot make the folder /dev/null/agent: Not a directory\n"
