"""What keeps a job waiting before the scheduler has a say, and the switches of hosts and queues."""

import time

import pytest
from conftest import wait_for
from test_master import gated, pid_in


def wait_reason(grid, job, words):
    wait_for(lambda: words in (grid.job(job)["reason"] or ""), lambda: f"“{words}” in {grid.job(job)}")


def test_success_only_dependency(grid):
    good = gated(grid, "good")
    bad = gated(grid, "bad", "-N", "flop", after="exit 1")
    after_good = grid.submit("-hold_jid_ok", good, script="true")
    after_bad = grid.submit("-hold_jid_ok", bad, script="true")
    wait_reason(grid, after_good, f"Waits for job {good} to succeed.")
    (grid.work / "good").touch()
    (grid.work / "bad").touch()
    grid.wait_state(after_good, "done")
    wait_reason(grid, after_bad, f"job {bad} had to succeed, but failed")

    for target in (bad, "flop", 999):
        late = grid.run("qsub", "-hold_jid_ok", target, input="true")
        assert "Can never start" in late.stderr
    assert grid.run("qsub", "-cwd", "-hold_jid_ok", good, input="true").stderr == ""

    grid.kill_master()
    wait_reason(grid, after_bad, "Can never start")
    grid.run("qalter", "-hold_jid_ok", good, after_bad)
    grid.wait_state(after_bad, "done")


def test_a_cycle_is_refused(grid):
    first = grid.submit("-h", script="true")
    second = grid.submit("-hold_jid", first, script="true")
    third = grid.submit("-hold_jid", second, script="true")
    result = grid.run("qalter", "-hold_jid", third, first, check=False)
    assert result.returncode != 0
    assert "already waits" in result.stdout + result.stderr
    grid.run("qrls", first)
    grid.wait_state(third, "done")


def test_now_refuses_a_job_that_must_wait_for_another(grid):
    first = grid.submit("-h", script="true")
    assert grid.run("qsub", "-now", "y", "-hold_jid", first, input="true", check=False).returncode != 0
    second = grid.submit("-hold_jid", first, script="true")
    grid.run("qrls", first)
    grid.wait_state(second, "done")


def test_task_dependencies_match_up_steps(grid):
    first = grid.submit("-h", "-t", "1-6", script="true")
    second = grid.submit("-t", "1-6:3", "-hold_jid_ad", first, script='touch "ran.$SGE_TASK_ID"')
    grid.run("qrls", f"{first}.2-6")
    wait_for((grid.work / "ran.4").exists)
    assert not (grid.work / "ran.1").exists()
    grid.run("qrls", first)
    grid.wait_state(second, "done")


def test_start_time(grid):
    soon = int(time.time()) + 2
    job = grid.submit("-a", time.strftime("%Y%m%d%H%M.%S", time.localtime(soon)), script="date +%s >began")
    later = grid.submit("-a", "203701020304", script="true")
    wait_reason(grid, later, "2037-01-02 03:04:00")
    grid.wait_state(job, "done")
    assert int((grid.work / "began").read_text()) >= soon


def test_array_caps_follow_changes(grid):
    grid.ctl("host", "set", "localhost", "slots=8")
    grid.ctl("config", "set", "max_aj_instances=1")
    job = gated(grid, "go", "-t", "1-5", "-tc", "3", before='touch "began.$SGE_TASK_ID"')
    wait_for((grid.work / "began.1").exists)
    assert grid.host("localhost")["slots_used"] == 1
    grid.ctl("config", "set", "max_aj_instances=0")
    wait_for((grid.work / "began.3").exists)
    assert grid.host("localhost")["slots_used"] == 3
    assert "may run 3 tasks at a time" in grid.run("qstat", "-j", job).stdout


def test_a_huge_array_stays_a_range(grid):
    job = grid.submit("-h", "-t", "1-10000000", script="true")
    grid.run("qdel", f"{job}.5-9999990")
    assert "1-4:1,9999991-10000000:1" in grid.run("qstat").stdout
    grid.run("qdel", job)
    assert grid.job(job)["state"] == "deleted"
    assert "10000000 tasks" in grid.run("qsub", "-t", "1-10000001", input="true", check=False).stderr


@pytest.mark.parametrize("cap", ["max_u_jobs", "max_jobs"])
def test_caps_on_unfinished_jobs(grid, cap):
    grid.ctl("config", "set", f"{cap}=1")
    job = grid.submit("-h", script="true")
    refused = grid.run("qsub", input="true", check=False)
    assert refused.returncode == 25 and cap in refused.stderr
    grid.run("qdel", job)
    grid.submit("-h", script="true")


def test_host_and_queue_switches_undo_each_other(grid):
    grid.ctl("queue", "add", "b.q")
    grid.ctl("host", "disable", "localhost")
    job = grid.submit("-q", "b.q", script="true")
    wait_reason(grid, job, "disabled")
    grid.run("qmod", "-e", "all.q@localhost")
    grid.wait_state(grid.submit("-q", "all.q", script="true"), "done")
    assert grid.job(job)["state"] == "waiting"

    grid.run("qmod", "-d", "all.q")
    assert grid.host("localhost")["state"] == "disabled"
    grid.ctl("host", "enable", "localhost")
    grid.wait_state(job, "done")


def test_a_queue_suspends_its_jobs_across_a_restart(grid):
    job = gated(grid, "go")
    grid.wait_state(job, "running")
    grid.run("qmod", "-sq", "all.q")
    grid.kill_master()
    assert "queue" in grid.wait_state(job, "suspended")["reason"]
    (grid.work / "go").touch()
    grid.run("qmod", "-usq", "all.q")
    grid.wait_state(job, "done")


def test_requeue_waits_for_the_old_attempt(grid):
    job = gated(grid, "go", "-r", "y",
                before='[ -e pid ] && ! kill -0 "$(cat pid)" && touch clean; echo $$ >pid')
    pid_in(grid.work / "pid")
    grid.run("qmod", "-rj", job)
    wait_for((grid.work / "clean").exists)
    (grid.work / "go").touch()
    grid.wait_state(job, "done")


def test_a_job_goes_only_where_its_folder_is(grid, hostctl):
    grid.add_hosts("node1", "node2")
    folder = "/var/tmp/only-here"  # each host has a /var/tmp of its own
    grid.run("mkdir", "-p", folder)
    grid.ctl("host", "disable", "localhost")
    job = grid.submit("-wd", folder, script="true")
    wait_reason(grid, job, f"cannot see {folder}")
    hostctl("exec", "node2", "mkdir", "-p", folder)
    assert grid.wait_state(job, "done")["hosts"] == ["node2"]
    assert grid.run("qacct", "-j", job).stdout.count("exit_status") == 1
    hostctl("exec", "node2", "rm", "-r", folder)


def test_a_folder_that_no_host_has_is_the_jobs_error(grid):
    folder = grid.work / "later"
    job = grid.submit("-h", "-wd", folder, script="true")
    grid.run("qrls", job)
    assert str(folder) in grid.wait_state(job, "error")["reason"]
    folder.mkdir()
    grid.run("qmod", "-cj", job, check=False)
    grid.wait_state(job, "done")


def test_removing_a_host_settles_jobs_and_references(grid):
    grid.add_hosts("node1")
    grid.ctl("hostgroup", "add", "@lab", "hostlist=node1")
    grid.ctl("queue", "add", "one.q", "hostlist=node1", "slots=1,[node1=2]")
    job = gated(grid, "never", "-q", "one.q")
    grid.wait_state(job, "running")
    assert str(job) in grid.ctl("queue", "remove", "one.q", check=False).stderr

    grid.ctl("host", "remove", "node1")
    assert "node1 was removed" in grid.wait_state(job, "deleted")["reason"]
    grid.kill_master()
    assert [host["name"] for host in grid.json("host", "list")] == ["head"]
    assert "node1" not in grid.ctl("hostgroup", "show", "@lab").stdout
    assert "node1" not in grid.ctl("queue", "show", "one.q").stdout
    assert "one.q@" not in grid.run("qstat", "-f").stdout


def test_mail(grid):
    mailer = grid.work / "sendmail"
    mailer.write_text(f'#!/bin/sh\n{{ echo "$*"; cat; echo END; }} >>{grid.work}/mail\n')
    mailer.chmod(0o755)
    grid.ctl("config", "set", f"sendmail={mailer}")
    job = grid.submit("-m", "be", "-M", "ana@localhost", "-N", "report", script="exit 2")
    mail = grid.work / "mail"
    wait_for(lambda: mail.exists() and mail.read_text().count("END") == 2)
    started, ended, _ = mail.read_text().split("END\n")
    assert started.startswith("-oi -- ana@localhost\n")
    assert f"Subject: Job {job} (report) Started" in started
    assert f"Subject: Job {job} (report) Complete" in ended and "Exit Status      = 2" in ended


def test_a_task_gets_nothing_from_the_one_before(grid):
    grid.ctl("host", "set", "localhost", "slots=1")
    script = """echo "$SGE_TASK_ID$(ls -A "$TMPDIR")" >>seen
        case $SGE_TASK_ID in
        1) touch "$TMPDIR/litter" ;;
        3) echo 'echo changed >>seen' >"$0"; exit ;;
        esac"""
    grid.wait_state(grid.submit("-t", "1-5", script=script), "done")
    assert (grid.work / "seen").read_text().split() == ["1", "2", "3", "4", "5"]
