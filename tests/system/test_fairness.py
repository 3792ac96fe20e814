"""Quotas, fair share, projects, usage reports and metrics, through the commands and the console."""

import getpass
import re
import time
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from conftest import wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401
from lab import Refused, in_lab, lab  # noqa: F401
from test_console_pages import open_tab

ME = getpass.getuser()
UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"
QUOTA_SETS = """{
   name         memory
   description  NONE
   enabled      FALSE
   limit        name big hosts {*} to mem_free=$num_proc*1000000
}
{
   name         people
   description  "Who gets what"
   enabled      TRUE
   limit        name guests users {ana,ben} to slots=0
   limit        users {*} projects !alpha to slots=2
}
"""
SHARE_TREE = [("Root", 0, 1, "1,2,3,4"), ("default", 0, 10, "NONE"), ("alpha", 1, 30, "5"),
              ("gone", 1, 5, "NONE"), ("physics", 0, 7, "6"), ("ana", 0, 20, "NONE"), ("ben", 0, 1, "NONE")]


def load(grid, option, text, *args, **options):
    (grid.work / "file").write_bytes(text.encode())
    return grid.run("qconf", option, "file", *args, **options)


def read_metrics(text):
    """The samples, having checked that each stands under the TYPE line of its family."""
    samples, family = {}, None
    for line in text.splitlines():
        if line.startswith("# TYPE "):
            family = line.split()[2]
        elif not line.startswith("# HELP "):
            name, value = line.rsplit(" ", 1)
            assert re.fullmatch(family + r'(\{(\w+="([^"\\]|\\.)*",?)+\})?', name) and name not in samples
            samples[name] = float(value)
    return samples


def get_use_s(grid):
    return sum(row["use_s"] for row in grid.json("share", "list") if row["user"] == ME)


def test_quotas_hold_jobs_back_and_show_everywhere(grid):
    down = grid.ctl("metrics", check=False)
    assert (down.returncode, read_metrics(down.stdout)) == (3, {"gridhelm_up": 0})
    grid.ctl("host", "set", "localhost", "slots=4")
    grid.ctl("project", "add", "alpha")
    untidy = "\ufeff# ours\n\n" + QUOTA_SETS.replace("ana,ben", "ana, \\\n ben").replace("limit", "LIMIT")
    load(grid, "-Arqs", untidy.replace("\n", "\r\n"))
    assert grid.run("qconf", "-srqs").stdout == QUOTA_SETS
    for wrong, cause in [(QUOTA_SETS[:-2], "no closing"), (QUOTA_SETS.replace("!alpha", "beta"), "beta"),
                         (QUOTA_SETS.replace("people", "memory"), "two sets"), ("", "has no resource quota")]:
        assert cause in load(grid, "-Mrqs", wrong, check=False).stderr
    assert grid.run("qconf", "-srqs").stdout == QUOTA_SETS

    array = grid.submit("-t", "1-3", script=UNTIL_GO)
    waiting = grid.submit(script=UNTIL_GO)
    grid.wait_state(grid.submit("-P", "alpha", script=UNTIL_GO), "running")
    wait_for(lambda: grid.job(array)["n_running"] == 2)
    grid.kill_master()
    grid.wait_host("localhost", "up")
    scope = f"users {ME} projects !alpha"
    assert grid.job(waiting)["reason"] == (f"Needs 1 slot; the quota “people” ({scope}) allows 2 slots, "
                                           "with 2 in use.")
    assert grid.run("qquota").stdout.splitlines()[2].split() == ["people/2", "slots=2/2", *scope.split()]
    assert grid.run("qquota", "-u", "cho").stdout == ""
    limit = ElementTree.fromstring(grid.run("qquota", "-xml").stdout).find("qquota_rule/limit")
    assert limit.attrib == {"resource": "slots", "limit": "2", "value": "2"}
    assert [row["usage"] for row in grid.json("quota", "usage")] == ["0/0", "2/2"]
    metrics = read_metrics(grid.ctl("metrics").stdout)
    assert metrics[f'gridhelm_quota_used{{quota="people",rule="2",resource="slots",filter="{scope}"}}'] == 2
    assert metrics['gridhelm_jobs{state="waiting"}'] == 1 and metrics["gridhelm_slots_used"] == 3

    load(grid, "-Mrqs", QUOTA_SETS[QUOTA_SETS.index("}\n{") + 2:].replace("slots=2", "slots=3"))
    assert grid.run("qconf", "-srqsl").stdout == "people\n"
    wait_for(lambda: grid.job(array)["n_running"] == 3)
    (grid.work / "go").touch()
    for job in (array, waiting, waiting + 1):
        grid.wait_state(job, "done")
    report = [line.split() for line in grid.run("qacct", "-P", "-report").stdout.splitlines()[2:]]
    assert sorted(row[:3] for row in report) == [["NONE", "4", "0"], ["alpha", "1", "0"]]
    assert abs(sum(float(row[4].rstrip("%")) for row in report) - 100) < 0.2
    assert re.search(r"^\d{4}-\d\d +\d", grid.run("qacct", "-report", "month").stdout, re.M)


def test_shares_projects_and_use_across_restarts(grid):
    grid.ctl("project", "add", "alpha", "closed")
    loaded = load(grid, "-Astree", "".join(
        f"id={i}\nname={name}\ntype={kind}\nshares={shares}\nchildnodes={children}\n"
        for i, (name, kind, shares, children) in enumerate(SHARE_TREE)))
    assert "gone=5 (no such project)" in loaded.stderr and "physics=7 (with all below it" in loaded.stderr
    grid.run("qconf", "-mstnode", "/alpha=40")
    load(grid, "-Auser", f"name {ME}\noticket 0\nfshare 3\ndelete_time 1\ndefault_project alpha\n")
    tree = ["Root=1", "default=10", *sorted(["ana=20", f"{ME}=3"]), "alpha=40"]
    assert grid.run("qconf", "-sst").stdout.split() == tree
    load(grid, "-Mstree", grid.run("qconf", "-sstree").stdout)
    assert grid.run("qconf", "-sst").stdout.split() == tree

    grid.ctl("userset", "add", "others", "entries=ana")
    grid.ctl("project", "set", "closed", "acl=others")
    grid.ctl("config", "set", "halftime=0", "enforce_project=true")
    grid.ctl("host", "set", "localhost", "slots=3")
    job = grid.submit("-pe", "smp", 3, script=UNTIL_GO + "; touch gone")
    assert grid.wait_state(job, "running")["project"] == "alpha"
    for command in (["qsub", "-P", "closed", "-b", "y", "true"], ["qalter", "-P", "closed", job]):
        assert "may not submit" in grid.run(*command, check=False).stderr

    grid.ctl("quota", "add", "guests", "limit=slots=0", "users=@others")
    grid.run("qsub", "-w", "v", "-b", "y", "true")
    grid.ctl("userset", "set", "others", f"entries={ME}")
    assert "the quota “guests”" in grid.run("qsub", "-w", "e", "-b", "y", "true", check=False).stderr

    # The job ends while there is no master, and is charged for no more than it ran.
    wait_for(lambda: get_use_s(grid) > 1)
    grid.kill_master()
    (grid.work / "go").touch()
    wait_for((grid.work / "gone").exists)
    gone = time.monotonic()
    wait_for(lambda: time.monotonic() > gone + 0.5)
    back = time.monotonic()
    done = grid.wait_state(job, "done")
    attempt = done["attempts"][0]
    ran_s = 3 * (attempt["ended_ms"] - attempt["started_ms"]) / 1000
    assert abs(get_use_s(grid) - ran_s) <= 3 * (time.monotonic() - back) + 0.1
    grid.kill_master()
    assert abs(get_use_s(grid) - ran_s) < 0.01

    # Clearing somebody else's use saves the ledger, which then stands in for the accounts.
    assert "no user named “alpha”" in grid.ctl("share", "clear", "alpha", check=False).stderr
    grid.ctl("share", "clear", "ana")
    grid.kill_master()
    assert abs(get_use_s(grid) - ran_s) < 0.01
    grid.run("qconf", "-clearusage")
    grid.kill_master()
    assert get_use_s(grid) == 0
    grid.run("qconf", "-duser", ME, "-dstree")
    assert "must belong to" in grid.run("qsub", "-b", "y", "true", check=False).stderr
    assert grid.run("qconf", "-sstree", check=False).stderr == "no sharetree element\n"


@in_lab(1)
def test_real_users_share_a_grid(lab):  # noqa: F811
    def count_running():
        metrics = read_metrics(lab.dave.run("gridhelmctl", "metrics").stdout)
        assert metrics["gridhelm_slots_used"] <= 4
        return {row["user"]: row["slots"] for row in lab.dave.json("share", "list") if row["slots"]}

    def wait_running(**slots):
        wait_for(lambda: count_running() == slots, count_running)

    def manage(*words):
        lab.alice.run("gridhelmctl", *words)

    manage("host", "set", "head", "slots=0")
    manage("config", "set", "fair_share=true")
    manage("user", "add", "bob", "shares=400")
    bobs, _ = (person.submit("-t", "1-9", "-b", "y", "sleep", 1000) for person in (lab.bob, lab.carol))
    manage("host", "set", "head", "slots=4")
    wait_running(bob=3, carol=1)
    assert "Fair share puts user bob" in lab.job(lab.carol.submit("-b", "y", "true"))["reason"]

    # physics is not bob's primary group. What he may no longer take goes to carol.
    manage("quota", "add", "lab", "limit=slots=1", "groups=physics")
    lab.bob.run("qdel", bobs, "-t", "1-3")
    wait_running(bob=1, carol=3)
    assert [row["usage"] for row in lab.bob.json("quota", "usage", "bob")] == ["1/1"]
    assert lab.carol.json("quota", "usage", "carol") == []
    assert "the quota “lab” (groups physics)" in lab.job(lab.bob.submit("-b", "y", "true"))["reason"]
    lab.alice.run("qdel", "-u", "*")
    report = lab.dave.run("qacct", "-o", "-report").stdout.splitlines()[2:]
    assert [line.split()[0] for line in report] == ["bob", "carol"]

    # Past use alone decides between equals: dave has none, and so goes before an earlier job.
    wait_running()
    manage("host", "set", "head", "slots=0")
    for person in (lab.carol, lab.dave):
        person.submit("-b", "y", "sleep", 1000)
    manage("host", "set", "head", "slots=1")
    wait_running(dave=1)

    # A report gives each host its part of a parallel job.
    lab.alice.run("qdel", "-u", "*")
    lab.add_hosts("--slots", 3, "node1")
    manage("pe", "set", "mpi", "match_mpi=false")
    lab.wait_state(lab.dave.submit("-pe", "mpi", 4, "-b", "y", "sleep", 0.01), "done")
    rows = map(str.split, lab.dave.run("qacct", "-h", "-pe", "mpi", "-report").stdout.splitlines()[2:])
    assert [(row[0], row[2], row[5]) for row in rows] == [("head", "1", "25.0%"), ("node1", "1", "75.0%")]

    # The grid's own tests have no -P, and only operators' go without a project.
    manage("config", "set", "enforce_project=true")
    trial = {"command": Path("true"), "each_host": True}
    lab.alice.connect().call("job-preview", spec=trial)
    with pytest.raises(Refused, match="must belong"):
        lab.bob.connect().call("job-submit", spec=trial)


def test_the_fairness_page(grid, launch):
    grid.ctl("host", "set", "localhost", "slots=4")
    grid.ctl("project", "add", "alpha", "shares=300")
    console = launch()
    window = console.main
    console.go_to("Fairness")
    window.find(re.compile("^Fair share is off"))
    window.find("Use fair share").activate()
    window.find(re.compile("counts half after 168 hours"))
    assert grid.json("config", "show")["fair_share"] is True

    open_tab(window, "Quotas")
    window.click("New Quota")
    dialog = console.window("New Quota")
    dialog.fill("Name", "cap")
    dialog.fill("Limit", "slots=2")
    dialog.fill("For Each", "user")
    dialog.click("Add")
    console.wait_closed("New Quota")
    grid.submit("-P", "alpha", "-t", "1-3", script=UNTIL_GO)
    open_tab(window, "Quota Use")
    window.find("Use of quotas").find("2/2")
    open_tab(window, "Fair Share")
    window.find("Shares and use").find(f"{ME} in alpha")
    console.go_to("History")
    open_tab(window, "By Project")
    window.find("Usage by project").find("alpha")
