"""Fixtures for the system tests, which tests/run-system starts inside "with-hosts 3".

Tests take the fixtures `grid`, `hostctl` and `build_dir`, and import `wait_for` and `run` from here.
"""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

if "TEST_BUILD_DIR" not in os.environ:
    pytest.exit("Start the system tests with tests/run-system BUILD_DIR", returncode=2)

TOP = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ["TEST_BUILD_DIR"])
REPORTS_DIR = Path(os.environ["TEST_REPORTS_DIR"])
HOSTS_DIR = Path(os.environ["HOSTS_DIR"])
SSH_CONFIG = Path(os.environ["HOSTS_SSH_CONFIG"])

# Only a failing test waits this long, so it allows for a busy machine and sanitizers.
TIMEOUT_S = 60
COMPLAINT = re.compile(r"^.*(?:-CRITICAL \*\*|\bCRITICAL \*\*|Sanitizer:|: runtime error: ).*$", re.MULTILINE)


def wait_for(condition, what=None, timeout=TIMEOUT_S):
    """Returns the first true value of condition(). `what` is a text, or a function that gives one."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    asked = time.monotonic()
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Timed out waiting for {what() if callable(what) else what or condition}")
        # A costly question is asked less often, or asking would take the processor from what it waits for.
        time.sleep(max(pause, min(time.monotonic() - asked, 0.3)))
        pause = min(pause * 1.5, 0.15)
        asked = time.monotonic()
    return value


def run(*argv, check=True, input=None, text=True, timeout=TIMEOUT_S, **options):
    """subprocess.run with captured output, and an empty standard input by default."""
    argv = [word if isinstance(word, bytes) else str(word) for word in argv]
    if input is None:
        options.setdefault("stdin", subprocess.DEVNULL)
    if text:
        options.update(encoding="utf-8", errors="surrogateescape")
    result = subprocess.run(argv, input=input, capture_output=True, timeout=timeout, **options)
    command = shlex.join(map(os.fsdecode, argv))
    assert not COMPLAINT.search(os.fsdecode(result.stderr)), f"{command}:\n{result.stderr}"
    if check:
        assert result.returncode == 0, f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}"
    return result


def remove_while_in_use(folder):
    """A program may add a file between the removal of the last one and that of the folder."""
    wait_for(lambda: run("rm", "-rf", folder, check=False).returncode == 0, f"{folder} to go")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def gridhelm_processes():
    """The ids of Gridhelm's own programs on head and on every host, as head sees them."""
    found = set()
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (folder / "exe").readlink().name.startswith("gridhelm"):
                found.add(int(folder.name))
    return found


class Hostctl:
    """hostctl("cut", "node1") and so on, as in tests/tools/with-hosts. Faults are undone after the test."""

    CURES = {"crash": ["boot"], "cut": ["restore"], "rate": ["rate", "off"], "slow": ["slow", "off"]}

    def __init__(self):
        self.faults = set()

    def __call__(self, verb, host, *args, **options):
        result = run("hostctl", verb, host, *args, **options)
        if verb in self.CURES:
            self.faults.add((verb, host))
        elif verb == "boot":
            self.faults.discard(("crash", host))
        return result

    def heal(self):
        for fault, (verb, *args) in self.CURES.items():
            for host in [host for kind, host in self.faults if kind == fault]:
                run("hostctl", verb, host, *args)
        self.faults.clear()


class Grid:
    """A new grid, whose master starts with the first command that needs it."""

    def __init__(self, folder):
        self.home = folder / "state"
        self.work = folder / "work"
        self.work.mkdir(parents=True)
        self.env = dict(os.environ, GRIDHELM_HOME=str(self.home), PWD=str(self.work),
                        PATH=f"{BUILD_DIR}:{os.environ['PATH']}")
        shell = self.run("sh", "-ec", 'settings=$(gridhelmctl env); eval "$settings"; env -0')
        self.env = dict(pair.split("=", 1) for pair in shell.stdout.split("\0") if pair)

    def run(self, *argv, env=None, cwd=None, **options):
        """Runs a command in the work folder. `env` adds to the grid's environment."""
        return run(*argv, env={**self.env, **(env or {})}, cwd=cwd or self.work, **options)

    def popen(self, *argv, env=None, **options):
        options = {"cwd": self.work, "stdin": subprocess.DEVNULL, "text": True, **options}
        return subprocess.Popen([str(word) for word in argv], env={**self.env, **(env or {})}, **options)

    def ctl(self, *args, **options):
        return self.run("gridhelmctl", *args, **options)

    def json(self, *args):
        return json.loads(self.ctl(*args, "--json").stdout)

    def add_hosts(self, *names, slots=None, **options):
        limit = [] if slots is None else ["--slots", slots]
        return self.ctl("host", "add", "-F", SSH_CONFIG, *limit, *names, **options)

    def host(self, name):
        return self.json("host", "show", name)

    def submit(self, *args, script=None, **options):
        """Runs "qsub -terse -cwd ARGS" with `script` on its standard input, and returns the job's id."""
        output = self.run("qsub", "-terse", "-cwd", *args, input=script, **options).stdout
        return int(output.split(".")[0])

    def job(self, job_id):
        return self.json("job", "show", job_id)

    def wait_state(self, job_id, *states):
        """Returns the job once it is in one of `states`; fails at once if it finishes in another."""
        def reached():
            job = self.job(job_id)
            assert job["state"] in states or job["state"] not in ("done", "failed", "deleted"), job
            return job["state"] in states and job

        return wait_for(reached, lambda: f"{states}: {self.job(job_id)}")

    def wait_host(self, name, state):
        def reached():
            host = self.host(name)
            return host["state"] == state and host

        return wait_for(reached, lambda: f"{state}: {self.host(name)}")

    def kill_master(self):
        pid = self.json("status")["pid"]
        assert pid > 1
        os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not is_running(pid), "the master to die")

    def logs(self):
        """The text of the masters' and the agents' logs, by path."""
        texts = {}
        agents = [*Path("/var/tmp").glob("gridhelm-*"), *HOSTS_DIR.glob("node*/vartmp/gridhelm-*")]
        for folder in [self.home, *agents]:
            for path in folder.glob("*/*.log"):
                with contextlib.suppress(OSError):
                    texts[path] = path.read_text(errors="replace")
        return texts

    def stop(self):
        """Ends the master, jobs and agents of every grid in this home."""
        for folder in self.home.glob("*"):
            if any(folder.glob("*.log")):
                name = {"GRIDHELM_GRID": folder.name}
                self.ctl("start", env=name, check=False)  # only a master can end the agents
                self.ctl("stop", "--all", env=name, check=False)


@pytest.fixture(scope="session")
def build_dir():
    return BUILD_DIR


@pytest.fixture
def hostctl():
    control = Hostctl()
    yield control
    control.heal()


@pytest.fixture
def grid(request, tmp_path, monkeypatch, hostctl):
    grid = Grid(tmp_path)
    monkeypatch.chdir(grid.work)
    older_logs, older_processes = grid.logs(), gridhelm_processes()
    yield grid

    hostctl.heal()
    logs = grid.logs()  # an agent takes its log with it
    grid.stop()
    # Leaks are reported at exit. What a test has put out of the master's reach is ended here.
    with contextlib.suppress(AssertionError):
        wait_for(lambda: not gridhelm_processes() - older_processes, timeout=5)
    for pid in gridhelm_processes() - older_processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)

    logs = {path: text for path, text in {**logs, **grid.logs()}.items() if path not in older_logs}
    complaints = [line for text in logs.values() for line in COMPLAINT.findall(text)]
    if complaints or getattr(request.node, "has_failed", False):
        for path, text in logs.items():
            print(f"--- {path}\n{text[-8000:]}")
    assert not complaints


@pytest.fixture(autouse=True)
def no_sanitizer_reports():
    yield
    reports = []
    for path in sorted(REPORTS_DIR.iterdir()):
        reports.append(f"--- {path.name}\n{path.read_text(errors='replace')[:8000]}")
        path.unlink()
    if reports:
        pytest.fail("\n".join(reports), pytrace=False)


def in_own_hosts(item, count=1, sshd="", private_home=False):
    """A stand-in for `item` that runs it in a nested with-hosts, which it is free to damage."""
    def test():
        env = dict(os.environ, TEST_IN_OWN_HOSTS="1", HOSTS_PRIVATE_HOME="1" if private_home else "",
                   HOSTS_SSHD_EXTRA=f"{sshd}\n{os.environ['HOSTS_SSHD_EXTRA']}")
        command = [TOP / "tests/tools/with-hosts", str(count), sys.executable, "-m", "pytest", "-q",
                   f"--basetemp={HOSTS_DIR}/own", item.nodeid]
        result = subprocess.run(command, cwd=TOP, env=env, stdin=subprocess.DEVNULL, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=5 * TIMEOUT_S)
        if result.returncode != 0 or "1 passed" not in result.stdout:
            pytest.fail(result.stdout, pytrace=False)

    stand_in = pytest.Function.from_parent(item.parent, name=item.name, callobj=test)
    stand_in.own_markers = [mark for mark in item.own_markers if mark.name in ("skip", "skipif")]
    return stand_in


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    shard, n_shards = map(int, os.environ.pop("TEST_SHARD", "1/1").split("/"))
    items[:] = items[shard - 1::n_shards]
    for index, item in enumerate(items):
        if item.get_closest_marker("root") and os.geteuid() != 0:
            item.add_marker(pytest.mark.skip(reason=f"{item.name} needs root"))
        own = item.get_closest_marker("own_hosts")
        if own and "TEST_IN_OWN_HOSTS" not in os.environ:
            items[index] = in_own_hosts(item, *own.args, **own.kwargs)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped in CI: {report.longrepr}"
    if report.failed:
        item.has_failed = True
