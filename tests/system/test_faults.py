"""Hosts that are cut off, crash or break jobs, and what becomes of their jobs."""

import pytest
from conftest import HOSTS_DIR, remove_while_in_use, wait_for
from test_master import gated, pid_in
from test_queues import wait_reason

TICKER = 'while [ ! -e go ]; do echo "$(hostname) $$" >>ticks; sleep 0.05; done'


def only_on(grid, *hosts, slots=1):
    grid.add_hosts(*hosts, slots=slots)
    grid.ctl("host", "disable", "localhost")


def grid_id(grid):
    return (grid.home / "default/id").read_text()


def running_on(hostctl, host, name):
    return hostctl("exec", host, "pgrep", "-f", name, check=False).returncode == 0


def writers(grid):
    """Who wrote the ticks, in order, without immediate repeats."""
    path = grid.work / "ticks"
    lines = path.read_text().splitlines() if path.exists() else []
    return [line for before, line in zip([None, *lines], lines) if line != before]


def test_a_cut_hosts_jobs_run_on_and_deletions_wait_for_it(grid, hostctl):
    only_on(grid, "node1", slots=2)
    kept = gated(grid, "go", before="echo >>starts", after="exit 7")
    doomed = gated(grid, "doomed-job")
    for job in (kept, doomed):
        grid.wait_state(job, "running")
    patient = grid.submit("-hold_jid", doomed, script="true")

    hostctl("cut", "node1")
    assert grid.wait_host("node1", "unreachable")["reason"]
    assert grid.job(kept)["state"] == "lost"
    grid.run("qdel", doomed)
    assert grid.job(doomed)["state"] == "deleted"
    wait_reason(grid, patient, "node1 confirms")
    assert running_on(hostctl, "node1", "doomed-job")
    (grid.work / "go").touch()

    hostctl("restore", "node1")
    assert grid.wait_state(kept, "failed")["exit_status"] == 7
    grid.wait_state(patient, "done")
    assert not running_on(hostctl, "node1", "doomed-job")
    assert (grid.work / "starts").read_text() == "\n"


def test_force_releases_those_who_wait(grid, hostctl):
    grid.add_hosts("node1")
    doomed = gated(grid, "never", "-q", "all.q@node1")
    grid.wait_state(doomed, "running")
    patient = grid.submit("-q", "all.q@localhost", "-hold_jid", doomed, script="true")
    hostctl("cut", "node1")
    grid.run("qdel", doomed)
    assert grid.job(patient)["state"] == "waiting"
    grid.run("qdel", "-f", doomed)
    grid.wait_state(patient, "done")


def test_after_a_crash_only_rerunnable_jobs_run_again(grid, hostctl):
    only_on(grid, "node1", slots=2)
    once = gated(grid, "never", before="echo >>once")
    again = gated(grid, "go", "-r", "y", before='echo "$RESTARTED" >>again')
    wait_for(lambda: (grid.work / "once").exists() and (grid.work / "again").exists())
    hostctl("crash", "node1")
    hostctl("boot", "node1")
    (grid.work / "go").touch()
    assert "restarted" in grid.wait_state(once, "failed")["reason"]
    assert grid.job(once)["exit_status"] is None
    grid.wait_state(again, "done")
    assert (grid.work / "once").read_text() == "\n"
    assert (grid.work / "again").read_text() == "0\n1\n"


def test_a_lease_moves_a_job_without_overlap(grid, hostctl):
    only_on(grid, "node1", "node2")
    grid.ctl("config", "set", "lease_time=3")
    job = grid.submit("-r", "y", script=TICKER)
    first = wait_for(lambda: writers(grid))[0].split()[0]
    hostctl("cut", first)
    wait_for(lambda: len(writers(grid)) > 1, "the second attempt")
    hostctl("restore", first)
    grid.wait_host(first, "up")
    wait_for(lambda: grid.host(first)["slots_used"] == 0, "the first attempt to be ended")
    (grid.work / "go").touch()
    assert grid.wait_state(job, "done")["hosts"] != [first]
    assert len(writers(grid)) == 2


@pytest.mark.parametrize("rerun, end", [("y", "done"), ("n", "failed")])
def test_a_lost_host_is_the_cause_even_if_the_script_fails_first(grid, hostctl, rerun, end):
    only_on(grid, "node1", "node2")
    job = gated(grid, "go", "-r", rerun, "-pe", "mpi", "2", before="echo $$ >pid",
                after='[ "$RESTARTED" = 1 ]')
    lead, other = grid.wait_state(job, "running")["hosts"]
    pid = pid_in(grid.work / "pid")
    grid.ctl("stop")
    hostctl("crash", other)
    (grid.work / "go").touch()
    wait_for(lambda: hostctl("exec", lead, "test", "-e", f"/proc/{pid}", check=False).returncode != 0)
    hostctl("boot", other)
    assert rerun == "y" or f"Lost on {other}" in grid.wait_state(job, end)["reason"]
    grid.wait_state(job, end)


def test_a_success_stands_if_another_host_restarts_after_it(grid, hostctl):
    only_on(grid, "node1", "node2")
    job = gated(grid, "go", "-r", "y", "-pe", "mpi", "2", before="echo $$ >>pid")
    lead, other = grid.wait_state(job, "running")["hosts"]
    pid = pid_in(grid.work / "pid")
    grid.ctl("stop")
    (grid.work / "go").touch()
    wait_for(lambda: hostctl("exec", lead, "test", "-e", f"/proc/{pid}", check=False).returncode != 0)
    hostctl("cut", lead)
    hostctl("crash", other)
    hostctl("boot", other)
    grid.wait_host(other, "up")
    hostctl("restore", lead)
    grid.wait_state(job, "done")
    assert pid_in(grid.work / "pid") == pid


def test_a_dead_host_holds_no_caps_and_revives_no_deleted_job(grid, hostctl):
    grid.add_hosts("node1", slots=2)
    grid.ctl("host", "set", "localhost", "slots=1")
    grid.ctl("config", "set", "lease_time=2", "maxujobs=2")
    grid.ctl("queue", "set", "all.q", "notify=600")
    plain = gated(grid, "never", "-N", "plain", "-q", "all.q@node1")
    warned = gated(grid, "warned", "-r", "y", "-notify", "-pe", "mpi", "2", "-masterq", "all.q@localhost",
                   before="trap '' USR2; echo >>starts")
    wait_for((grid.work / "starts").exists)
    hostctl("cut", "node1")
    grid.wait_host("node1", "unreachable")
    grid.run("qdel", plain, warned)
    grid.wait_state(warned, "deleted")

    grid.ctl("config", "set", "maxujobs=1")
    by_name = grid.submit("-hold_jid", "plain", script="true")
    grid.wait_state(grid.submit(script="true"), "done")
    assert "node1 confirms" in grid.job(by_name)["reason"]
    assert (grid.work / "starts").read_text() == "\n"


def test_a_lost_agent_folder_does_not_double_a_job(grid, hostctl):
    only_on(grid, "node1")
    grid.ctl("config", "set", "lease_time=2")
    job = grid.submit("-r", "y", script=TICKER)
    pid = wait_for(lambda: writers(grid))[0].split()[1]
    grid.ctl("stop")
    [folder] = HOSTS_DIR.glob(f"node1/vartmp/gridhelm-*/{grid_id(grid)}")
    remove_while_in_use(folder)
    grid.ctl("start")
    wait_for(lambda: len(writers(grid)) > 1, "the second attempt")
    assert hostctl("exec", "node1", "ps", "-o", "state=", "-p", pid, check=False).stdout.strip() in "TD"
    (grid.work / "go").touch()
    grid.wait_state(job, "done")
    hostctl("crash", "node1")  # nothing else can reach the first attempt


def test_restoring_ends_jobs_on_hosts_that_the_backup_lacks(grid, hostctl):
    job = gated(grid, "late-job", "-h")
    grid.ctl("backup", grid.work / "copy")
    only_on(grid, "node1")
    grid.run("qrls", job)
    grid.wait_state(job, "running")
    grid.ctl("restore", grid.work / "copy")
    assert grid.job(job)["state"] == "held"
    wait_for(lambda: not running_on(hostctl, "node1", "late-job"), "the job to be ended")


def test_a_master_that_is_away_costs_no_work(grid):
    grid.ctl("config", "set", "lease_time=2")
    job = grid.submit("-r", "y", script=TICKER)
    pid = wait_for(lambda: writers(grid))[0].split()[1]
    grid.kill_master()
    wait_for(lambda: grid.run("ps", "-o", "state=", "-p", pid).stdout.strip() in ("T", "D"), "a pause")
    (grid.work / "go").touch()
    grid.wait_state(job, "done")
    assert len(writers(grid)) == 1


def test_a_dead_host_is_removed_and_cleaned_up_when_it_returns(grid, hostctl):
    only_on(grid, "node1")
    job = gated(grid, "orphan-job")
    grid.wait_state(job, "running")
    folder = next(HOSTS_DIR.glob(f"node1/vartmp/gridhelm-*/{grid_id(grid)}"))
    hostctl("cut", "node1")
    grid.ctl("host", "remove", "node1")
    assert grid.job(job)["state"] == "deleted"
    grid.kill_master()
    hostctl("restore", "node1")
    grid.ctl("start")
    wait_for(lambda: not folder.exists(), "the agent's folder to go")
    assert not running_on(hostctl, "node1", "orphan-job")


def test_a_host_that_cannot_start_jobs_is_quarantined_until_it_can(grid, hostctl):
    only_on(grid, "node1", "node2")
    scratch = "/var/tmp/scratch"
    hostctl("exec", "node1", "touch", scratch)
    hostctl("exec", "node2", "mkdir", "-p", scratch)
    grid.ctl("queue", "set", "all.q", f"tmpdir={scratch}")
    jobs = [gated(grid, "go") for _ in range(2)]
    assert scratch in grid.wait_host("node1", "quarantined")["reason"]
    (grid.work / "go").touch()
    assert [grid.wait_state(job, "done")["hosts"] for job in jobs] == [["node2"]] * 2
    grid.kill_master()
    grid.ctl("start")
    assert scratch in grid.wait_host("node1", "quarantined")["reason"]
    hostctl("exec", "node1", "sh", "-c", f"rm {scratch} && mkdir {scratch}")
    grid.wait_host("node1", "up")
    for host in ("node1", "node2"):
        wait_for(lambda: hostctl("exec", host, "rm", "-rf", scratch, check=False).returncode == 0)


def test_a_host_that_swallows_jobs_is_quarantined(grid):
    only_on(grid, "node1", "node2")
    script = '[ "$(hostname)" != node1 ] || exit 1; until [ -e go ]; do sleep 0.05; done'
    grid.wait_state(grid.submit("-q", "all.q@node2", script=script), "running")
    for _ in range(3):
        grid.wait_state(grid.submit(script=script), "failed")
    assert grid.host("node1")["state"] == "up"  # nothing shows yet that the script can work
    (grid.work / "go").touch()
    assert "different jobs" in grid.wait_host("node1", "quarantined")["reason"]
    assert grid.wait_state(grid.submit(script=script), "done")["hosts"] == ["node2"]
    grid.ctl("host", "enable", "node1")
    assert grid.host("node1")["state"] == "up"
    grid.kill_master()
    grid.ctl("start")
    assert wait_for(lambda: (state := grid.host("node1")["state"]) != "unreachable" and state) == "up"


def test_broken_jobs_quarantine_nothing(grid):
    only_on(grid, "node1", "node2")
    jobs = [grid.submit("-t", "1-40", "-o", "/dev/null", "-j", "y", script="exit $((SGE_TASK_ID % 2))")]
    for _ in range(8):
        jobs += [grid.submit(script="exit 1"), grid.submit(script="true"),
                 grid.submit("-o", "/nowhere/log", script="true")]
    for job in jobs:
        grid.wait_state(job, "done", "failed", "error")
    assert {grid.host(name)["state"] for name in ("node1", "node2")} == {"up"}


def test_a_health_check_quarantines_but_does_not_enable(grid):
    check = grid.work / "check"
    check.write_text(f"#!/bin/sh\n[ ! -e {grid.work}/sick ] || {{ echo the fan is dead; exit 1; }}\n")
    check.chmod(0o755)
    (grid.work / "sick").touch()
    grid.ctl("config", "set", f"health_check={check}", "health_interval=1")
    assert "the fan is dead" in grid.wait_host("localhost", "quarantined")["reason"]
    grid.ctl("host", "disable", "localhost")
    (grid.work / "sick").unlink()
    wait_for(lambda: "out of quarantine" in grid.ctl("log").stdout)
    assert grid.host("localhost")["state"] == "disabled"


def test_a_stalled_job_is_flagged_and_deleted_only_by_policy(grid):
    grid.ctl("config", "set", "stall_time=2")
    idle = grid.submit(script="sleep 600")
    talkative = grid.submit(script="while echo still here; do sleep 0.2; done")
    wait_for(lambda: grid.job(idle)["stalled"], "the flag")
    assert grid.job(idle)["state"] == "running"
    grid.ctl("config", "set", "stall_action=delete")
    assert "Stalled" in grid.wait_state(idle, "deleted")["reason"]
    assert grid.job(talkative)["state"] == "running" and not grid.job(talkative)["stalled"]


def test_the_accounts_are_bounded(grid):
    grid.ctl("config", "set", "max_finished_jobs=100")
    oldest = grid.submit("-h", script="true")
    for _ in range(110):
        newest = grid.submit("-h", "-N", "chaff", "-b", "y", "true")
    grid.run("qdel", "chaff")
    wait_for(lambda: grid.ctl("job", "show", oldest + 1, check=False).returncode != 0, "pruning")
    assert grid.run("qacct", "-j", "chaff").stdout.count("jobnumber") == 100
    assert grid.job(newest)["state"] == "deleted"
    grid.run("qrls", oldest)
    grid.wait_state(oldest, "done")


@pytest.mark.own_hosts(1)
def test_a_full_disk_refuses_jobs_and_loses_none(grid):
    grid.home.mkdir(exist_ok=True)
    grid.run("mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", grid.home)
    grid.ctl("env")
    job = gated(grid, "go")
    pid = grid.json("status")["pid"]
    grid.run("sh", "-c", "cat /dev/zero >filler; truncate -s -500K filler", cwd=grid.home)
    refused = grid.run("qsub", input="true", check=False)
    assert refused.returncode != 0 and "is full" in refused.stderr
    (grid.work / "go").touch()
    grid.wait_state(job, "done")
    (grid.home / "filler").unlink()
    assert grid.submit(script="true") == job + 1
    assert grid.json("status")["pid"] == pid
