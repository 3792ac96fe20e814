"""Runs jobs on five hosts through random faults, and checks every promise afterwards. Start it with ./run.

The seed fixes the jobs, the faults and their times, but not how they interleave.
"""

import argparse
import collections
import contextlib
import json
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from verdict import Job, Outage, Record, judge

HOSTS = [f"node{number}" for number in range(1, 6)]
HOSTS_DIR = Path(os.environ["HOSTS_DIR"])
WORK = HOSTS_DIR / "storm"
MARKS = WORK / "marks"
STATE = WORK / "state"

SLOTS = 8
LEASE_S = 2
FAULTS = ["kill master", "restart master", "kill agent", "kill bridge", "cut", "long cut", "crash"]
# How long a host stays away. A long cut outlasts both the master's patience and a lease.
ABSENCE_S = {"cut": (0.2, 3), "long cut": (8, 12), "crash": (0.2, 3)}
PATIENCE_S = 120


def run(*argv, check=True):
    result = subprocess.run([str(word) for word in argv], stdin=subprocess.DEVNULL, capture_output=True,
                            text=True, timeout=PATIENCE_S)
    if check and result.returncode != 0:
        raise RuntimeError(f"{argv} gave {result.returncode}: {result.stdout}{result.stderr}")
    return result


def settles(describe, patience_s=PATIENCE_S):
    """Waits until describe() is empty, and returns it once it has stopped changing for too long."""
    last, deadline = None, 0
    while left := describe():
        if left != last:
            last, deadline = left, time.monotonic() + patience_s
        elif time.monotonic() > deadline:
            break
        time.sleep(0.2)
    return left


def make_job(rng, name):
    kind = rng.choices(["plain", "array", "mpi"], [8, 1, 1])[0]
    rerunnable = rng.random() < 0.3
    long = rng.random() < (0.2 if rerunnable else 0.05)
    # A first attempt has to outlast a long cut, or no second one could overlap it.
    ticks = rng.randint(0, 4) if not long else rng.randint(60, 75) if rerunnable else rng.randint(15, 40)
    return Job(name, ticks=ticks, rerunnable=rerunnable,
               tasks=rng.randint(2, 4) if kind == "array" else 0, status=rng.choice([0, 0, 0, 3]),
               ranks=rng.randint(2, 4) if kind == "mpi" else 0, stray=rng.random() < 0.1)


def submit(job):
    """Returns each try as a job of its own, because one without an answer may have been accepted."""
    tries = []
    while not tries or not tries[-1].id:
        name = f"{job.name}-{len(tries)}"
        options = ["-t", f"1-{job.tasks}"] if job.tasks else ["-pe", "mpi", job.ranks] if job.ranks else []
        result = run("qsub", "-terse", "-cwd", "-j", "y", "-o", "output", "-N", name,
                     "-v", f"STORM_MARKS={MARKS}", "-r", "y" if job.rerunnable else "n", *options,
                     "job.sh", job.ticks, job.status, *["stray"] * job.stray, check=False)
        if result.returncode != 0 and ("qmaster" not in result.stderr or len(tries) > 20):
            raise RuntimeError(f"qsub gave {result.returncode}: {result.stderr}")
        tries.append(replace(job, name=name, id=int(result.stdout.split(".")[0] or 0)))
    return tries


def find_processes(test):
    """The ids of the processes, on any host, whose folder in /proc passes `test`."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if test(folder):
                found.append(int(folder.name))
    return found


def kill_program(prefix, role=None, host=None):
    """Says whether there was such a process. /proc shows only with-hosts' own."""
    init = (HOSTS_DIR / host / "pid").read_text().strip() if host else "self"
    namespace = Path(f"/proc/{init}/ns/pid").readlink()

    def is_wanted(folder):
        return ((folder / "exe").readlink().name.startswith(prefix)
                and (folder / "ns/pid").readlink() == namespace
                and (not role or role in (folder / "cmdline").read_text().split("\0")[1:2]))

    pids = find_processes(is_wanted)
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    return bool(pids)


class Weather:
    """Causes faults, and ends those that last when their time is up."""

    def __init__(self, rng):
        self.rng = rng
        self.absent = {}  # host: (when it returns, the hostctl verb for that)
        self.outages = []
        self.counts = collections.Counter()
        self.diary = []

    def note(self, event):
        self.diary.append(f"{time.strftime('%T')}.{int(time.time() * 1000) % 1000:03} {event}")

    def heal(self):
        for host, (due, verb) in list(self.absent.items()):
            if time.monotonic() >= due:
                run("hostctl", verb, host)
                self.note(f"{verb} {host}")
                del self.absent[host]
                [outage for outage in self.outages if outage.host == host][-1].until = time.time()

    def strike(self, fault, host, absence_s):
        """Says whether the fault found anything to hit."""
        if fault == "kill master":
            return kill_program("gridhelmd")
        if fault == "restart master":
            return run("gridhelmctl", "stop", check=False).returncode == 0
        if fault == "kill agent" and self.absent.get(host, (0, None))[1] != "boot":
            return kill_program("gridhelm-agent", "serve", host)
        if host in self.absent:
            return False
        if fault == "kill bridge":
            return kill_program("gridhelm-agent", "bridge", host)
        self.outages.append(Outage(host, time.time(), float("inf"), crash=fault == "crash"))
        run("hostctl", fault.split()[-1], host)
        self.absent[host] = (time.monotonic() + absence_s, "boot" if fault == "crash" else "restore")
        return True

    def cause(self, fault):
        """Tries the hosts in a random order until the fault hits, so that every counted one was real."""
        hosts = self.rng.sample(HOSTS, len(HOSTS))
        absence_s = self.rng.uniform(*ABSENCE_S.get(fault, (0, 0)))
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            self.heal()
            for host in hosts:
                if self.strike(fault, host, absence_s):
                    self.counts[fault] += 1
                    self.note(fault if "master" in fault else f"{fault} {host}")
                    return
            run("gridhelmctl", "start", check=False)
            time.sleep(0.1)
        raise RuntimeError(f"Nothing to hit for “{fault}”:\n{run('gridhelmctl', 'host', 'list').stdout}")


def set_up(build):
    MARKS.mkdir(parents=True)
    (WORK / "output").mkdir()
    shutil.copy(Path(__file__).with_name("job.sh"), WORK)
    os.chdir(WORK)
    for name in [name for name in os.environ if name.startswith(("GRIDHELM_", "SGE_"))]:
        del os.environ[name]
    os.environ.update(GRIDHELM_HOME=str(STATE), PATH=f"{build}:{os.environ['PATH']}", TZ="UTC")
    shell = run("sh", "-ec", 'settings=$(gridhelmctl env); eval "$settings"; echo "$PATH"')
    os.environ["PATH"] = shell.stdout.strip()
    time.tzset()
    run("gridhelmctl", "config", "set", f"lease_time={LEASE_S}", "reserve_after=5")
    run("gridhelmctl", "pe", "set", "mpi", "allocation_rule=$round_robin")
    run("gridhelmctl", "host", "disable", "localhost")
    run("gridhelmctl", "host", "add", "-F", os.environ["HOSTS_SSH_CONFIG"], "--slots", SLOTS, *HOSTS)


def blow(weather, n_jobs, n_faults, pause_s):
    """Before each fault, its share of the jobs goes to a thread that submits them while the fault strikes."""
    rng = weather.rng
    jobs = [make_job(rng, f"j{index}") for index in range(n_jobs)]
    faults = (FAULTS * n_faults)[:n_faults]
    rng.shuffle(faults)
    with ThreadPoolExecutor(2) as submitters:
        submissions = []
        for index, fault in enumerate(faults):
            time.sleep(rng.uniform(0, 2 * pause_s))
            submissions += [submitters.submit(submit, job) for job in jobs[index::n_faults]]
            # Half of the faults come amid submitting and starting, and half when jobs are under way.
            time.sleep(rng.uniform(0, rng.choice([0.03, pause_s])))
            weather.cause(fault)
    run("gridhelmctl", "start")
    while weather.absent:
        time.sleep(0.1)
        weather.heal()
    return [job for submission in submissions for job in submission.result()]


def read_records():
    """The records of each (job name, task), oldest first."""
    def seconds(text):
        return 0 if text == "-/-" else time.mktime(time.strptime(text, "%a %b %d %H:%M:%S %Y"))

    records = collections.defaultdict(list)
    for block in run("qacct", "-j").stdout.split("=\nqname")[1:]:
        field = dict(re.findall(r"^(\w+) +(.*?) *$", block, re.MULTILINE))
        records[field["jobname"], field["taskid"]].append(Record(
            field["hostname"], seconds(field["start_time"]) or seconds(field["qsub_time"]),
            seconds(field["end_time"]), int(field["failed"].split()[0]),
            int(field["exit_status"].split()[0])))
    return records


def check_tasks(jobs, outages, counts):
    records = read_records()
    for job in jobs:
        counts["unanswered qsub" if not job.id else "jobs"] += 1
        for task in map(str, range(1, job.tasks + 1)) if job.tasks else ["undefined"]:
            path = MARKS / f"{job.name}.{task}"
            marks = [tuple(line.split()) for line in path.read_text().splitlines()] if path.exists() else []
            own = records[job.name, task]
            logs = (WORK / "output").glob(f"{job.name}.o*") if job.ranks else []
            output = "".join(log.read_text(errors="replace") for log in logs)
            counts["tasks"] += bool(own)
            counts["tasks run again"] += len({attempt for attempt, _ in marks}) > 1
            counts["tasks ended by a fault"] += bool(own and (own[-1].failed or own[-1].status != job.status))
            for problem in judge(job, marks, own, outages, output):
                details = run("qacct", "-j", job.name, check=False).stdout
                shown = re.findall(r"(?m)^(?:hostname|taskid|\w+_time|failed|exit_status) +(.*?) *$", details)
                yield f"Task {task} of {job} {problem}\n    {shown}"


def describe_job_processes():
    marker = f"STORM_MARKS={MARKS}".encode()
    lines = []
    for pid in find_processes(lambda folder: marker in (folder / "environ").read_bytes()):
        with contextlib.suppress(OSError):
            lines.append(f"{pid} {Path(f'/proc/{pid}/cmdline').read_text().replace(chr(0), ' ')}")
    return lines


def describe_hosts_in_use():
    hosts = json.loads(run("gridhelmctl", "host", "list", "--json").stdout)
    return [(host["name"], host["state"], host["slots_used"]) for host in hosts
            if host["name"] in HOSTS and (host["state"] != "up" or host["slots_used"])]


def read_logs():
    paths = [*STATE.glob("*/*.log"), *HOSTS_DIR.glob("node*/vartmp/gridhelm-*/*/*.log")]
    return {path: path.read_text(errors="replace") for path in paths}


def check_grid(jobs, weather, logs, counts):
    if left := settles(lambda: run("qstat").stdout):
        yield f"Jobs stay in the queue:\n{left}{run('qstat', '-j').stdout}"
    if left := settles(describe_hosts_in_use):
        yield f"Hosts stay away or busy: {left}"
    if left := settles(describe_job_processes, 10):
        yield f"Processes are left: {left}"
    ids = [job.id for job in jobs if job.id]
    if len(ids) > len(set(ids)):
        yield "An id was given out twice"
    yield from check_tasks(jobs, weather.outages, counts)

    logs.update(read_logs())  # an agent takes its log with it
    for path, text in logs.items():
        for line in re.findall(r"^.*(?:CRITICAL|ERROR:|Sanitizer:|runtime error).*$", text, re.MULTILINE):
            yield f"{path}: {line}"
    run("gridhelmctl", "stop", "--all")
    if left := settles(lambda: find_processes(lambda path: "gridhelm" in (path / "exe").readlink().name), 10):
        yield f"Gridhelm's own processes outlive “stop --all”: {left}"
    database, = STATE.glob("*/*.db")
    with contextlib.closing(sqlite3.connect(database)) as connection:
        if (result := connection.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
            yield f"The database is damaged: {result}"


def keep_evidence(folder, weather, logs):
    shutil.copytree(WORK, folder, ignore=shutil.ignore_patterns("*.sock"), symlinks=True, dirs_exist_ok=True)
    (folder / "faults.txt").write_text("\n".join(weather.diary) + "\n")
    (folder / "logs.txt").write_text("".join(f"--- {path}\n{text}" for path, text in logs.items()))


def main():
    parser = argparse.ArgumentParser(prog="tests/faults/run", description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--pause", type=float, default=0.8, help="about the seconds between faults")
    parser.add_argument("--keep", type=Path, help="a folder for the marks, output, logs and list of faults")
    options = parser.parse_args()
    if b"--head-init" not in Path("/proc/1/cmdline").read_bytes():
        parser.error("this kills processes by name, so it runs only inside with-hosts")
    keep = options.keep and options.keep.resolve()

    set_up(options.build.resolve())
    weather = Weather(random.Random(options.seed))
    logs, counts = {}, collections.Counter()
    try:
        jobs = blow(weather, options.jobs, options.faults, options.pause)
        problems = list(check_grid(jobs, weather, logs, counts))
    finally:
        if keep:
            keep_evidence(keep, weather, {**logs, **read_logs()})
    if problems:
        print(*weather.diary[-30:], *problems, sep="\n")
    print(f"Seed {options.seed}: {len(problems)} problems; {dict(counts)}; faults: {dict(weather.counts)}")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
