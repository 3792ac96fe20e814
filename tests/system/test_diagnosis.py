"""Each cause of slowness is planted in a real job and must be named.

The jobs run until the test has seen the finding, and what is planted is a ratio of CPU times or a state, so
other load only makes a test take longer. The rules' edges are in tests/insight/test-causes.c.
"""

import itertools
import os
import subprocess
import time

import pytest
from conftest import SSH_CONFIG, TIMEOUT_S, TOP, run, wait_for

# For what takes seconds of a processor that the job may have to share with many.
LONG_S = 3 * TIMEOUT_S


@pytest.fixture(scope="module")
def symptoms(tmp_path_factory):
    program = tmp_path_factory.mktemp("symptoms") / "symptoms"
    run("mpicc", "-O1", "-D_GNU_SOURCE", "-pthread", "-o", program, TOP / "tests/system/symptoms.c")
    return program


class Clinic:
    def __init__(self, grid, symptoms):
        self.grid, self.symptoms = grid, symptoms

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

    def wait_finding(self, job, cause, words=""):
        """The first seconds of a job may tell a different story, so this waits for the `words` too."""
        self.grid.wait_state(job, "running")
        return wait_for(lambda: next((finding for finding in self.diagnose(job)["findings"]
                                      if finding["cause"] == cause
                                      and words in finding["summary"] + finding["evidence"]), None),
                        lambda: f"{cause}, {words}: {self.diagnose(job)}", timeout=LONG_S)

    def stop(self, job, folder="job"):
        """Returns the causes that are named once the job has ended."""
        (self.grid.work / folder / "stop").touch()
        self.grid.wait_state(job, "done")
        causes = [finding["cause"] for finding in self.diagnose(job)["findings"]]
        print(self.grid.ctl("job", "diagnose", job).stdout)
        wait_for(lambda: not self.grid.json("status")["slots_used"], "the job to leave its hosts")
        return causes

    def get_cpu_s(self, job):
        attempts = self.grid.job(job)["attempts"]
        return attempts[-1]["user_s"] + attempts[-1]["system_s"] if attempts else 0


@pytest.fixture
def clinic(grid, symptoms):
    """Three equal hosts with one slot each."""
    grid.add_hosts("node[1-3]", "speed=100", slots=1)
    grid.ctl("host", "disable", "localhost")
    return Clinic(grid, symptoms)


@pytest.mark.root  # so that the kernel samples the ranks
def test_waiting_ranks_are_told_from_working_ones(clinic, grid):
    began = time.monotonic()
    job = clinic.start("even", folder="healthy")
    grid.wait_state(job, "running")
    wait_for(lambda: sum(rank["rank"] is not None and rank["computing"] > 0
                         for rank in clinic.diagnose(job)["ranks"]) == 2, "both ranks to work")
    start_up = time.monotonic() - began
    wait_for(lambda: clinic.get_cpu_s(job) >= 2.5, "the job to compute", timeout=LONG_S)
    wait_for(lambda: time.monotonic() - began > 2.5 * start_up, "the work to outweigh the start-up",
             timeout=LONG_S)
    assert clinic.stop(job, "healthy") == []
    assert f"Job {job}: nothing found." in grid.ctl("job", "diagnose", job).stdout

    job = clinic.start("imbalance", folder="uneven")
    assert clinic.wait_finding(job, "imbalance", "rank 1 on node2")["hosts"] == ["node2"]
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


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="a rank is watched from another processor")
def test_imbalance_and_stalls_where_the_kernel_refuses_to_sample(grid, symptoms):
    clinic = Clinic(grid, symptoms)
    grid.run(symptoms, "unsampled", "gridhelmctl", "start")
    grid.ctl("host", "set", "localhost", "slots=4")
    grid.ctl("config", "set", "stall_time=1")
    uneven, alone = jobs = [
        grid.submit("-pe", "mpi", 2, "-v", "OMPI_MCA_orte_allowed_exit_without_sync=1", symptoms, kind)
        for kind in ("imbalance", "epilogue")]
    clinic.wait_finding(uneven, "imbalance", "rank 1 on head")

    def look_at_rank_1(job):
        return [each for each in grid.json("job", "processes", job) if each["rank"] == 1]

    # A rank is missed only if it has been seen. Then one job waits for it in vain, and the other computes on.
    wait_for(lambda: all(any(each["cpu"] > 0 for each in look_at_rank_1(job)) for job in jobs), "the ranks")
    (grid.work / "leave").touch()
    wait_for(lambda: [each["state"] for each in look_at_rank_1(alone)] == ["dead"], "rank 1 to end")
    used = clinic.get_cpu_s(alone)
    wait_for(lambda: "a rank on head is dead" in (grid.job(uneven)["reason"] or ""), "the flag",
             timeout=LONG_S)
    wait_for(lambda: clinic.get_cpu_s(alone) > used, "the next report")
    assert "spin" not in (grid.job(alone)["reason"] or "")


@pytest.mark.root
def test_slow_link_and_start_up(clinic, grid, hostctl):
    # So short a job can slip between two looks.
    folders = (f"hello{number}" for number in itertools.count())
    wait_for(lambda: "start-up" in clinic.stop(clinic.start("hello", folder=(name := next(folders))), name),
             "start-up to be named", timeout=LONG_S)

    hostctl("rate", "node2", "5mbit")
    job = clinic.start("talk")
    assert sorted(clinic.wait_finding(job, "link")["hosts"]) == ["node1", "node2"]
    wait_for(lambda: "gridhelmctl network probe" in grid.ctl("job", "diagnose", job).stdout, "the offer")
    clinic.stop(job)

    # Small messages, behind another program's transfer.
    with grid.popen("ssh", "-F", SSH_CONFIG, "node2", "cat /dev/zero", stdout=subprocess.DEVNULL) as transfer:
        try:
            job = clinic.start("chat", folder="chat")
            clinic.wait_finding(job, "link", "node2 is crowded")
        finally:
            transfer.terminate()


@pytest.mark.root  # to mount the slow file server
def test_causes_on_one_host(clinic, grid):
    threads = clinic.start("threads", hosts=["node1"], folder="threads")
    reader = clinic.start("remote", hosts=["node2"], folder="reader")
    pages = clinic.start("page", hosts=["node3"], folder="pages")
    clinic.wait_finding(threads, "oversubscription", "on 1 core")
    (grid.work / "threads/stop").touch()
    assert clinic.wait_finding(pages, "swapping")["hosts"] == ["node3"]
    (grid.work / "pages/stop").touch()
    assert clinic.wait_finding(reader, "storage")["hosts"] == ["node2"]
    assert "swapping" not in clinic.stop(reader, "reader")
    assert "oversubscription" in clinic.stop(threads, "threads")
    clinic.stop(pages, "pages")

    # The job and a stranger share one core, while a sleeper on another host has nothing to complain of.
    work = grid.work / "shared"
    work.mkdir()
    sleeper = grid.submit("-q", "all.q@node2", script="until [ -e shared/stop ]; do sleep 0.2; done")
    # The kernel shares a core between sessions first, and the test's own may be a crowded one.
    with grid.popen("hostctl", "exec", "node1", clinic.symptoms, "compute", cwd=work, start_new_session=True):
        try:
            job = grid.submit("-q", "all.q@node1", script=f"cd shared; {clinic.symptoms} compute")
            clinic.wait_finding(job, "other-load", "“symptoms” the most")
        finally:
            (work / "stop").touch()
    assert clinic.stop(sleeper, "shared") == []

    waiting = grid.submit("-h", script="true")
    assert "has not run" in grid.ctl("job", "diagnose", waiting, check=False).stderr
    assert "There is no job 999" in grid.ctl("job", "diagnose", 999, check=False).stderr
