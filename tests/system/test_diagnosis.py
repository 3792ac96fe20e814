"""Each cause of slowness is planted in a real job and must be named.

The jobs run until the test has seen the finding, and what is planted is a ratio of CPU times or a state, so
other load only makes a test take longer. The rules' edges are in tests/insight/test-causes.c.
"""

import itertools
import subprocess
import time

import pytest
from conftest import SSH_CONFIG, TOP, run, wait_for


@pytest.fixture(scope="module")
def symptoms(tmp_path_factory):
    program = tmp_path_factory.mktemp("symptoms") / "symptoms"
    run("mpicc", "-O1", "-D_GNU_SOURCE", "-pthread", "-o", program, TOP / "tests/system/symptoms.c")
    return program


class Clinic:
    """Three equal hosts with one slot each."""

    def __init__(self, grid, symptoms):
        self.grid, self.symptoms = grid, symptoms
        grid.add_hosts("node[1-3]", "speed=100", slots=1)
        grid.ctl("host", "disable", "localhost")

    def start(self, *args, hosts=("node1", "node2"), folder="job"):
        """Runs `symptoms ARGS` in a folder of its own, under mpirun if there are several hosts."""
        work = self.grid.work / folder
        work.mkdir()
        where = ["-q", ",".join(f"all.q@{host}" for host in hosts), "-masterq", f"all.q@{hosts[0]}"]
        parallel = ["-pe", "mpi", len(hosts)] if len(hosts) > 1 else []
        return self.grid.submit(*where, *parallel, self.symptoms, *args, cwd=work, env={"PWD": str(work)})

    def diagnose(self, job):
        self.diagnosis = self.grid.json("job", "diagnose", job)
        return self.diagnosis

    def wait_finding(self, job, cause):
        self.grid.wait_state(job, "running")
        return wait_for(lambda: next((finding for finding in self.diagnose(job)["findings"]
                                      if finding["cause"] == cause), None),
                        lambda: f"{cause}: {self.diagnose(job)}")

    def stop(self, job, folder="job"):
        """Returns the causes that are named once the job has ended."""
        (self.grid.work / folder / "stop").touch()
        self.grid.wait_state(job, "done")
        causes = [finding["cause"] for finding in self.diagnose(job)["findings"]]
        print(self.grid.ctl("job", "diagnose", job).stdout)
        wait_for(lambda: not self.grid.json("status")["slots_used"], "the job to leave its hosts")
        return causes

    def wait_cpu(self, job, seconds):
        def used():
            attempts = self.grid.job(job)["attempts"]
            return attempts and attempts[-1]["user_s"] + attempts[-1]["system_s"] >= seconds

        wait_for(used, "the job to compute")


@pytest.fixture
def clinic(grid, symptoms):
    return Clinic(grid, symptoms)


@pytest.mark.root  # for others, Debian's kernels refuse to sample a rank
def test_waiting_ranks_are_told_from_working_ones(clinic, grid):
    began = time.monotonic()
    job = clinic.start("even", folder="healthy")
    clinic.wait_cpu(job, 0.6)
    start_up = time.monotonic() - began
    clinic.wait_cpu(job, 2.5)
    wait_for(lambda: time.monotonic() - began > 2.5 * start_up, "the work to outweigh the start-up")
    assert clinic.stop(job, "healthy") == []
    assert f"Job {job}: nothing found." in grid.ctl("job", "diagnose", job).stdout

    job = clinic.start("imbalance", folder="uneven")
    finding = clinic.wait_finding(job, "imbalance")
    assert finding["hosts"] == ["node2"] and "rank 1 on node2" in finding["summary"]
    light, heavy = clinic.diagnosis["ranks"]
    assert (light["rank"], heavy["rank"]) == (0, 1) and light["waiting"] > heavy["waiting"]
    assert "slow-host" not in clinic.stop(job, "uneven")

    # The same waiting, but here equal work takes five times as long on a host that is known to be slow.
    grid.ctl("host", "set", "node2", "speed=20")
    job = clinic.start("even", "node2", folder="slow")
    assert clinic.wait_finding(job, "slow-host")["hosts"] == ["node2"]
    clinic.stop(job, "slow")

    before = clinic.diagnose(job)
    grid.ctl("stop")
    assert before["ranks"] and clinic.diagnose(job) == before


@pytest.mark.root
def test_slow_link_and_start_up(clinic, grid, hostctl):
    # So short a job can slip between two looks.
    folders = (f"hello{number}" for number in itertools.count())
    causes = wait_for(lambda: clinic.stop(clinic.start("hello", folder=(name := next(folders))), name))
    assert causes == ["start-up"]

    hostctl("rate", "node2", "5mbit")
    job = clinic.start("talk")
    assert sorted(clinic.wait_finding(job, "link")["hosts"]) == ["node1", "node2"]
    wait_for(lambda: "gridhelmctl network probe" in grid.ctl("job", "diagnose", job).stdout, "the offer")
    clinic.stop(job)

    # Small messages, behind another program's transfer.
    with grid.popen("ssh", "-F", SSH_CONFIG, "node2", "cat /dev/zero", stdout=subprocess.DEVNULL) as transfer:
        try:
            job = clinic.start("chat", folder="chat")
            wait_for(lambda: "node2 is crowded" in clinic.wait_finding(job, "link")["summary"], "the crowd")
        finally:
            transfer.terminate()


@pytest.mark.root  # to mount the slow file server
def test_causes_on_one_host(clinic, grid):
    threads = clinic.start("threads", hosts=["node1"], folder="threads")
    reader = clinic.start("remote", hosts=["node2"], folder="reader")
    pages = clinic.start("page", hosts=["node3"], folder="pages")
    assert "on 1 core" in clinic.wait_finding(threads, "oversubscription")["evidence"]
    (grid.work / "threads/stop").touch()
    assert clinic.wait_finding(pages, "swapping")["hosts"] == ["node3"]
    (grid.work / "pages/stop").touch()
    assert clinic.wait_finding(reader, "storage")["hosts"] == ["node2"]
    assert "swapping" not in clinic.stop(reader, "reader")
    assert "oversubscription" in clinic.stop(threads, "threads")
    assert "storage" not in clinic.stop(pages, "pages")

    # The job and a stranger share one core, while a sleeper on another host has nothing to complain of.
    work = grid.work / "shared"
    work.mkdir()
    sleeper = grid.submit("-q", "all.q@node2", script="until [ -e shared/stop ]; do sleep 0.2; done")
    with grid.popen("hostctl", "exec", "node1", clinic.symptoms, "compute", cwd=work):
        try:
            job = grid.submit("-q", "all.q@node1", script=f"cd shared; {clinic.symptoms} compute")
            assert "“symptoms” the most" in clinic.wait_finding(job, "other-load")["evidence"]
        finally:
            (work / "stop").touch()
    assert clinic.stop(sleeper, "shared") == []

    waiting = grid.submit("-h", script="true")
    assert "has not run" in grid.ctl("job", "diagnose", waiting, check=False).stderr
    assert "There is no job 999" in grid.ctl("job", "diagnose", 999, check=False).stderr
