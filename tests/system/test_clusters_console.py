"""The console on attached clusters."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest

from clusters import clusters_fixture, use_cluster_fixture  # noqa: F401
from conftest import SSH_CONFIG, gridhelm_processes, wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401

pytestmark = pytest.mark.root


def test_attach_and_work(grid, use_cluster, launch, desktop, tmp_path):
    cluster = use_cluster("slurm")
    (grid.work / "hang.sh").write_text("echo began\nwhile :; do sleep 0.1; done\n")
    (grid.work / "fail.sh").write_text("exit 3\n")
    config = tmp_path / "ssh_config"
    config.write_text(f"UserKnownHostsFile {tmp_path}/known\nStrictHostKeyChecking ask\nBatchMode no\n"
                      f"{SSH_CONFIG.read_text()}")
    console = launch()
    console.main.click("Grid: This Computer")
    console.main.click("Attach a Cluster…")
    dialog = console.window("Attach a Cluster")
    for field, text in [("Name", "site"), ("Login Host", cluster.host), ("SSH Conf", config),
                        ("Setup", cluster.setup())]:
        dialog.fill(field, text)
    dialog.click("Attach")
    console.window(f"Trust {cluster.host}?").click("Cancel")
    dialog.find(re.compile("not accepted"))
    wait_for(lambda: not (grid.home / "site").exists(), "the grid to be given up")
    dialog.click("Attach")
    console.window(f"Trust {cluster.host}?").click("Trust")
    console.find("Grid: site")
    wait_for(lambda: len(console.children) == 1, "the former window to close")
    console.main = console.window("Gridhelm")
    grid.env["GRIDHELM_GRID"] = "site"

    dialog = console.open("Submit Job")
    dialog.fill("Script or MPI Program", grid.work / "hang.sh")
    dialog.find("Slurm will decide when and where it runs.")
    wait_for(lambda: not dialog.field("Core Binding").has_state("sensitive"), "-binding to be greyed out")
    dialog.click("Submit")
    grid.submit("fail.sh")
    console.go_to("Jobs")
    console.select_job("hang.sh")
    console.wait_output("began")
    console.main.click("Delete…")
    console.find(re.compile(r"^Delete Job \d+\?")).click("Delete")
    wait_for(lambda: not cluster.list_jobs(), "the job to be deleted")
    wait_for(lambda: re.search("fail.sh|1 failed", str(desktop.notifications())), desktop.notifications)

    console.go_to("Queues")
    console.main.find(f"Use {cluster.host} in all").activate()
    wait_for(lambda: "drain" in cluster.run("sinfo", "-h", "-o", "%T").stdout, "the node to be drained")
    console.main.click("Undo")
    grid.wait_host(cluster.host, "up")

    # Slurm knows nothing of I/O, and the agent does.
    console.go_to("Hosts")
    console.main.find(re.compile(rf"^CPU of {cluster.host}: \d+%"))
    console.main.find(f"I/O of {cluster.host}: —")
    before = gridhelm_processes()
    grid.ctl("host", "monitor", cluster.host)
    console.main.find(re.compile(rf"^I/O of {cluster.host}: \d+%"))
    console.main.click(f"Open {cluster.host}")
    wait_for(lambda: not console.main.find("Edit…").has_state("sensitive"), "editing to be greyed out")
    console.main.find(f"Measure {cluster.host} every second").activate()
    wait_for(lambda: gridhelm_processes() <= before, "the agent to leave")
    assert grid.json("status")["monitored"] == []
    assert not console.main.find("Pages").find("Settings", "list item").has_state("sensitive")

    console.main.click("Grid: site")
    console.main.click("Detach This Cluster…")
    console.window("Detach This Cluster?").click("Detach")
    console.find("Grid: This Computer")
    wait_for(lambda: not (grid.home / "site").exists(), "the grid to be removed")


def test_an_ordinary_user_on_a_cluster_that_goes_silent(grid, use_cluster, launch, hostctl):
    cluster = use_cluster("gridengine")
    theirs = cluster.run("qsub", "-terse", "-h", "-N", "theirs", "-b", "y", "true").stdout.strip()
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        shutil.chown(home, "nobody")
        cluster.attach(grid, setup=cluster.setup_as_nobody(home))
        grid.run("qsub", "-sync", "y", "-N", "mine", input="id -un")
        assert [path.read_text() for path in Path(home).glob("mine.o*")] == ["nobody\n"]
        assert "privileges" in grid.run("qdel", theirs, check=False).stderr
        assert grid.job(theirs)["state"] == "held" and grid.run("qstat").stdout == ""
        assert grid.ctl("host", "disable", cluster.host, check=False).returncode == 1

        console = launch()
        console.go_to("Queues")
        switch = f"Use {cluster.host} in all.q"
        wait_for(lambda: not console.main.find(switch).has_state("sensitive"), "the switch to be greyed out")
        console.go_to("Jobs")
        hostctl("cut", cluster.host)
        console.main.find(re.compile("^The cluster does not answer. This is how it was at"))
        console.main.find("Job list").find("Held")
        hostctl("restore", cluster.host)
        console.main.wait_gone(re.compile("^The cluster does not answer"))
