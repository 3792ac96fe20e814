"""Task trees: spawning, waiting, lending, running again, and the quadtree example."""

import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest
from conftest import wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401
from lab import in_lab, lab  # noqa: F401

PREAMBLE = """#!/bin/bash
task() { gridhelmctl task "$@"; }
await() { until [ -e "$1" ]; do sleep 0.05; done; }
"""


def submit(grid, script, *options):
    return grid.submit("-j", "y", "-o", "out.$JOB_ID", *options, script=PREAMBLE + script)


def output(grid, job):
    grid.wait_state(job, "done", "failed")
    path = grid.work / f"out.{job}"
    wait_for(path.exists)
    return path.read_text()


def tree(grid, job):
    return grid.json("task", "tree", job)


def wait_lending(grid, job):
    return wait_for(lambda: (tasks := tree(grid, job))[0]["lending"] and tasks, "the parent to wait")


def test_results_come_in_order_and_once(grid):
    grid.ctl("host", "set", "localhost", "slots=4")
    job = submit(grid, r"""
        slow=$(echo slow | task spawn bash -c 'until [ -e go ]; do sleep 0.05; done; cat')
        quick=$(task spawn -v WHO=quick sh -c 'echo "$WHO $FROM $0"' 'two  blanks')
        task wait --any; touch go
        task wait --any; task wait --any; echo "none left: $?"
        task wait $quick 2>&1 | sed 's/[0-9]\+/N/'
        task wait 1

        for n in 1 2 3; do ids[n]=$(echo $n | task spawn cat); done
        task wait ${ids[3]} ${ids[1]}; task wait --headers | sed "s/^${ids[2]} /ID /"

        head -c 4194304 /dev/urandom >big
        for n in 1 2; do task spawn cat <big >/dev/null; done
        task wait | cmp - <(cat big big) && echo whole
        echo | cat big - | task spawn cat
        task spawn yes >/dev/null; task spawn sh -c 'echo part; echo oops >&2; exit 100' >/dev/null
        task wait >results 2>complaints; echo "failed: $? $(cat results)"
        task spawn -t 1-2 true 2>/dev/null; echo "array: $?"
        task spawn -pe smp 99 true 2>/dev/null; echo "too wide: $?"
        """, "-v", "FROM=root")
    assert output(grid, job).splitlines() == [
        "quick root two  blanks", "slow", "none left: 3",
        "gridhelmctl: The result of task N has already been delivered",
        "gridhelmctl: Job 1 was not spawned by this run of this job",
        "3", "1", "ID done 2", "2", "whole", "gridhelmctl: A task’s input may have 4 MiB at most",
        "failed: 1 part", "array: 2", "too wide: 1"]
    complaints = (grid.work / "complaints").read_text()
    assert re.search("larger than 4 MiB.*exit status 100.*: oops", complaints, re.S), complaints

    tasks = tree(grid, job + 1)
    assert [task["parent"] for task in tasks] == [0] + [job] * 9
    assert grid.job(job + 1)["parent"] == job
    assert grid.ctl("job", "output", tasks[1]["id"]).stdout == "slow\n"
    assert grid.ctl("job", "output", "-e", tasks[-1]["id"]).stdout == "oops\n"
    assert "was dropped" in grid.ctl("job", "output", tasks[6]["id"], check=False).stderr
    assert re.search(rf"^  {job + 1} +bash +done +head +\d", grid.ctl("task", "tree", job).stdout, re.M)
    assert sorted(os.listdir(grid.work)) == ["big", "complaints", "go", "out.1", "results"]
    assert "for a running job" in grid.ctl("task", "spawn", "true", check=False).stderr


def test_array_tasks_have_their_own_children_and_finish_first(grid):
    grid.ctl("host", "set", "localhost", "slots=1")
    job = submit(grid, """#$ -t 1-3
        task spawn -h true >/dev/null
        task wait $(echo "task $SGE_TASK_ID" | task spawn cat)""")
    assert output(grid, job).splitlines() == ["task 1", "task 2", "task 3"]
    assert [(task["parent_task"], task["state"]) for task in tree(grid, job)[1:]] == [
        (number, state) for number in (1, 2, 3) for state in ("deleted", "done")]


def test_a_wait_that_is_given_up_takes_the_slots_back(grid):
    grid.ctl("host", "set", "localhost", "slots=3")
    job = submit(grid, """
        task spawn -h echo kept >/dev/null
        gridhelmctl task wait & await go; kill $!
        await again; task wait""", "-pe", "smp", "3")
    child = wait_lending(grid, job)[1]["id"]
    assert grid.json("status")["slots_used"] == 0 and "lends its slots" in grid.job(job)["reason"]
    (grid.work / "go").touch()
    wait_for(lambda: grid.json("status")["slots_used"] == 3)
    grid.run("qrls", child)
    (grid.work / "again").touch()
    assert output(grid, job).split()[-1] == "kept"


def test_a_parent_waits_for_the_slots_that_it_lent(grid):
    def lend_to_another(child):
        """Returns a parent whose child has ended, and the job that has one of its two slots."""
        job = submit(grid, f"task spawn -h {child} >/dev/null; task wait", "-pe", "smp", 2)
        child = wait_lending(grid, job)[1]["id"]
        other = submit(grid, "await go.$JOB_ID")
        grid.wait_state(other, "running")
        grid.run("qrls", child)
        grid.wait_state(child, "done")
        return job, other

    grid.ctl("host", "set", "localhost", "slots=2")
    job, other = lend_to_another("echo first")
    later = submit(grid, "true")
    assert "first in line" in grid.job(job)["reason"] and grid.json("status")["slots_used"] == 1
    assert grid.job(later)["state"] == "waiting" and not grid.job(later)["attempts"]
    (grid.work / f"go.{other}").touch()
    assert output(grid, job) == "first\n"
    grid.wait_state(later, "done")

    job, other = lend_to_another("echo second")
    grid.ctl("config", "set", "overbook_after=0")
    assert output(grid, job) == "second\n" and "still in use" in grid.ctl("log").stdout
    grid.run("qdel", other)

    # A search does not wait for a slot that only its own end would free.
    grid.ctl("config", "set", "overbook_after=INFINITY")
    job = submit(grid, """
        task spawn sh -c 'touch searching; exec sleep 1000' >/dev/null
        task spawn sh -c 'until [ -e searching ]; do sleep 0.05; done; echo found' >/dev/null
        task wait --any""", "-pe", "smp", 2)
    assert output(grid, job) == "found\n"


def test_deep_tree_on_one_slot_and_under_caps(grid):
    """The script spawns itself, down to the limit."""
    chain = """#$ -o ignored
        read -r depth
        if echo $((depth + 1)) | task spawn "$0" >/dev/null 2>why; then task wait; else echo "$depth"; fi"""
    grid.ctl("host", "set", "localhost", "slots=1")
    job = submit(grid, chain)
    assert output(grid, job) == "64\n" and "64 levels" in (grid.work / "why").read_text()

    grid.ctl("host", "set", "localhost", "slots=4")
    grid.ctl("config", "set", "maxujobs=1", "max_u_jobs=4")
    job = submit(grid, """
        task should-split
        for n in 1 2 3 4; do
            task spawn sh -ec 'mkdir alone; sleep 0.05; rmdir alone' >/dev/null 2>&1; echo $?
        done
        task wait""")
    assert output(grid, job).split() == ["1", "0", "0", "0", "25"] and grid.job(job)["state"] == "done"

    grid.ctl("config", "set", "maxujobs=0", "max_u_jobs=0")
    grid.ctl("resource", "add", "licence", "type=INT", "consumable=yes")
    grid.ctl("config", "set", "complex_values=licence=1")
    job = submit(grid, """
        task should-split; task should-split --max 2; task should-split --work 0.001; echo $?
        task spawn -l licence=1 echo licensed >/dev/null; task wait""", "-l", "licence=1")
    assert output(grid, job).split() == ["4", "2", "1", "1", "licensed"]
    assert grid.json("status")["slots_used"] == 0


def test_second_run_gets_results_back_across_a_restart(grid):
    grid.ctl("host", "set", "localhost", "slots=4")
    (grid.work / "square").write_text('read -r n; echo "$n$1" >>ran; echo $((n * n))')
    job = submit(grid, """
        [ $RESTARTED = 0 ] && numbers="2 3 3" || numbers="3 5 2 3 3"
        for n in $numbers; do echo $n | task spawn -V ./square >/dev/null; done
        [ $RESTARTED = 0 ] || echo 2 | task spawn -V ./square again >/dev/null
        results=$(task wait)
        task spawn bash -c 'echo once >>ran; until [ -e go ]; do sleep 0.05; done; echo late' >/dev/null
        [ $RESTARTED = 0 ] && exit 99
        touch waiting; echo $results $(task wait)""")
    wait_for((grid.work / "waiting").exists)
    wait_lending(grid, job)
    wait_for(lambda: "once" in (grid.work / "ran").read_text())
    grid.kill_master()
    (grid.work / "go").touch()
    assert output(grid, job).splitlines()[0] == "9 25 4 9 9 4 late"
    assert sorted((grid.work / "ran").read_text().split()) == ["2", "2again", "3", "3", "3", "5", "once"]
    assert [task["n_reused"] for task in tree(grid, job)] == [0, 1, 1, 1, 1, 0, 0, 0]


def test_deleting_a_job_deletes_its_subtree(grid):
    grid.ctl("host", "set", "localhost", "slots=8")
    job = submit(grid, """
        case $1 in
          leaf) exec sleep 1000;;
          branch) task spawn "$0" leaf; task spawn -h "$0" leaf; task wait;;
          *) task spawn "$0" branch; task spawn "$0" branch; task wait --any; touch "woken.$?"; task wait;;
        esac""")
    wait_for(lambda: sorted(task["state"] for task in tree(grid, job)) == ["held"] * 2 + ["running"] * 5)
    branch = next(task["parent"] for task in tree(grid, job) if task["depth"] == 2)
    grid.run("qdel", branch)
    wait_for((grid.work / "woken.1").exists)
    assert {task["id"] for task in tree(grid, job) if task["state"] == "deleted"} == {
        task["id"] for task in tree(grid, job) if branch in (task["id"], task["parent"])}
    grid.run("qdel", job)
    assert {task["state"] for task in tree(grid, job)} == {"deleted"}
    wait_for(lambda: grid.json("status")["slots_used"] == 0)


def test_a_child_that_misses_ends_on_its_parents_host(grid):
    grid.ctl("host", "set", "localhost", "slots=1")
    grid.add_hosts("node1", "node2", slots=3)
    only_here = Path("/var/tmp") / f"only-on-head-{os.getpid()}"
    shutil.copy("/bin/hostname", only_here)
    job = submit(grid, f"""
        away="-soft -q *@node*"; set -f
        stuck='[ $HOSTNAME = head ] || sleep 1000; hostname'
        task spawn $away --deadline 0.2 sh -c "$stuck; sleep 1.3" >/dev/null
        task spawn $away {only_here} >/dev/null
        task spawn $away -hard -l h_rt=1 sleep 1000 >/dev/null
        task wait 2>/dev/null""", "-q", "all.q@head")
    assert output(grid, job).split() == ["head", "head"]
    children = tree(grid, job)[1:]
    assert [(task["state"], task["hosts"], task["n_misses"]) for task in children] == [
        ("done", "head", 2), ("done", "head", 2), ("failed", "head", 2)]
    runs = grid.job(children[0]["id"])["attempts"]
    assert sorted(run["hosts"][0] for run in runs) == ["head", "node1", "node2"]
    only_here.unlink()


def test_a_parent_does_not_wait_for_children_that_can_never_start(grid):
    job = submit(grid, """
        failed=$(task spawn false); task spawn -hold_jid_ok $failed true >/dev/null
        task spawn -hold_jid $JOB_ID true >/dev/null
        task spawn -hold_jid_ok $(task spawn true) true >/dev/null
        task wait $failed; task spawn -hold_jid_ok $failed true >/dev/null
        task wait""")
    assert re.search("had to succeed first.*own ancestor", output(grid, job), re.S)
    assert [task["state"] for task in tree(grid, job)[1:]] == [
        "failed", "deleted", "deleted", "done", "done", "deleted"]


def test_a_script_that_spawns_itself_keeps_its_interpreter(grid):
    (grid.work / "tree.py").write_text(
        'import os, sys\nprint(sys.argv[1:], flush=True)\n'
        'sys.argv[1:] or os.system("gridhelmctl task wait $(gridhelmctl task spawn $JOB_SCRIPT child)")')
    job = grid.submit("-j", "y", "-o", "out.$JOB_ID", "-S", sys.executable, "tree.py")
    assert output(grid, job) == "[]\n['child']\n"


def test_children_get_staged_files(grid):
    (grid.work / "data").write_text("inherited\n")
    job = submit(grid, """#$ --stage-in data
        [ "$1" ] && exec cat data
        echo changed >data; task spawn "$0" child >/dev/null; task wait
        [ $RESTARTED = 0 ] && exit 99
        task spawn --stage-in data --stage-out copy cp data copy >/dev/null; task wait; cat copy""")
    grid.wait_state(job, "done")
    wait_for(lambda: output(grid, job).split()[-2:] == ["inherited", "changed"], lambda: output(grid, job))
    assert [task["n_reused"] for task in tree(grid, job)] == [0, 1, 0]


def test_a_task_splits_when_its_host_will_close_first(grid):
    closed = [time.strftime("%H:%M", time.localtime(time.time() + hours * 3600)) for hours in (2, 3)]
    grid.ctl("calendar", "add", "soon", f"week={'-'.join(closed)}=off")
    grid.ctl("host", "set", "localhost", "slots=1", "speed=100", "calendar=soon")
    job = submit(grid, "task should-split --work 60; task should-split --work 4:30:00")
    assert output(grid, job).split() == ["1", "5"]


@in_lab(1)
def test_children_on_a_shared_grid_are_their_owners(lab):  # noqa: F811
    lab.add_hosts("node1")
    script = """echo secret | gridhelmctl task spawn -l h=node1 sh -c 'id -un; cat' >/dev/null
                gridhelmctl task wait"""
    job = lab.bob.submit("-h", "-l", "h=node1", script=script)
    lab.alice.run("qalter", "-p", 100, job)
    lab.bob.run("qrls", job)
    lab.wait_state(job, "done")
    for each in (job, job + 1):
        assert lab.bob.run("gridhelmctl", "job", "output", each).stdout == "bob\nsecret\n"
    assert "secret" not in lab.dave.refusal("gridhelmctl", "job", "output", job + 1)
    assert [task["parent"] for task in lab.dave.json("task", "tree", job)] == [0, job]


def test_console_shows_the_tree_growing(grid, launch):
    grid.ctl("host", "set", "localhost", "slots=1")
    job = submit(grid, """
        await go
        task spawn -N '<b>branch' bash -c 'gridhelmctl task spawn -N leaf sleep 1000; gridhelmctl task wait'
        task wait""", "-N", "root")
    console = launch()
    console.go_to("Jobs")
    console.select_job("root")
    details = console.open_tab("Tree")
    details.find(re.compile("^The job has spawned no tasks"))
    (grid.work / "go").touch()
    details.find("Tasks: 3 · At work: 1 · Ended: 0")
    table = details.find("Tasks of this tree")
    for name in [f"{job + 1} <b>branch", f"{job + 2} leaf", "Gathering", "head"]:
        table.find(name)
    table.click(f"Hide the children of {job + 1}")
    table.wait_gone(f"{job + 2} leaf")
    grid.run("qdel", job)
    details.find("Tasks: 3 · At work: 0 · Ended: 3")


def cells(svg):
    return sorted(re.findall(r'<rect (x="[^"]*" y="[^"]*" width="[^"]*")', svg.read_text()))


@pytest.mark.own_hosts(4, private_home=True)
def test_quadtree_gives_the_serial_answer_though_a_host_crashes(grid, hostctl, build_dir):
    names = [f"node{number}" for number in range(1, 5)]
    grid.ctl("config", "set", "lease_time=4")
    grid.ctl("host", "disable", "localhost")
    grid.add_hosts(*names, slots=1)
    serial = grid.run(build_dir / "quadtree", "--points", 3000, "--cost", 0, "--svg", "serial.svg").stdout

    def stopped_on(task):
        listed = grid.ctl("job", "processes", task, "--json", check=False).stdout
        return "stopped" in listed and grid.job(task)["hosts"][0]

    def find_victim():
        """Stopping it first makes sure that the crash finds it unfinished."""
        for task in tree(grid, job):
            if task["state"] == "running" and task["hosts"] != "node1":
                grid.run("qmod", "-sj", task["id"], check=False)
                host = wait_for(lambda: stopped_on(task["id"]) or grid.job(task["id"])["state"] == "done")
                if host in names:
                    return task["id"], host

    # The tasks sleep, so on a busy machine a tree may be over before the test has caught one.
    for cost in (3000, 9000, 27000):
        job = grid.submit("-q", "all.q@node1", "--stage-out", f"{cost}.svg", build_dir / "quadtree",
                          "--points", 3000, "--cost", cost, "--sleep", "--svg", f"{cost}.svg")
        if (caught := wait_for(lambda: find_victim() or grid.job(job)["state"] == "done")) is not True:
            break
    victim, host = caught
    hostctl("crash", host)
    grid.wait_state(job, "done")
    svg, summary = grid.work / f"{cost}.svg", grid.work / f"quadtree.o{job}"
    wait_for(lambda: svg.exists() and summary.exists())
    assert summary.read_text() == serial
    assert cells(svg) == cells(grid.work / "serial.svg") and len(cells(svg)) > 3000
    assert len([name for name in names if f">{name}:" in svg.read_text()]) >= 2
    assert next(task["n_misses"] for task in tree(grid, job) if task["id"] == victim) >= 1
