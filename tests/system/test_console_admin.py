"""What an admin does in the console: hosts, queues, jobs and the Submit dialog in full."""

import re
import shlex

from conftest import SSH_CONFIG, wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401

UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"


def test_hosts_table_page_and_comparison(grid, launch, tmp_path):
    ssh_config = tmp_path / "ssh_config"
    ssh_config.write_text(f"{SSH_CONFIG.read_text()}Host node2 web*\n")
    sensor = grid.work / "sensor"
    sensor.write_text("#!/bin/sh\nwhile read -r _; do printf 'begin\\nnode1:warmth:21\\nend\\n'; done\n")
    sensor.chmod(0o755)
    console = launch()
    window = console.main

    dialog = console.open("Add Hosts")
    dialog.fill("SSH Configuration File", ssh_config)
    dialog.fill("Hosts", "# lab\r\nnode1 slots=3\r\n")
    dialog.find("The machine file gives the slots of 1 host.")
    dialog.field("Hosts").call("EditableText", "InsertText", "isi", 5, " ", 1)
    dialog.click("node2")
    dialog.click("Add")
    console.wait_closed("Add Hosts")
    assert grid.host("node1")["slots"] == 3 and grid.host("node2")["state"] == "up"

    grid.ctl("host", "set", "node1", f"load_sensor={sensor}")
    grid.wait_state(grid.submit("-N", "visitor", "-q", "all.q@node1", script="true"), "done")
    window.click("Open node1")
    page = window.find("Host details")
    page.find(re.compile(r"^Load.*CPU \d"))
    page.find(re.compile("^warmth.*21"))
    page.find(re.compile("visitor"))
    page.find("Use node1").activate()
    page.find(re.compile(r"^Disabled by \w+"))
    page.find(re.compile(r"^Since \d"))
    page.click("Check Now")
    page.find("Scratch space")

    page.click("All Hosts")
    window.wait_gone("Host details")
    window.click("Table")
    console.select_row("Host table", "node1").find("Disabled")
    console.select_row("Host table", "node2", alone=False)
    window.click("Compare")
    wait_for(lambda: window.field("Hosts to compare").text == "node1 node2", "the selected hosts")
    window.find(re.compile(r"^CPU.*node1 \d.*node2 \d"))


def test_queues_are_cloned_suspended_and_deleted(grid, launch):
    console = launch()
    console.go_to("Queues")
    console.main.find(re.compile(r"in use · Load \d"))
    console.main.find("Queue all.q").click("Clone…")
    dialog = console.window("New Queue")
    dialog.fill("Name", "night.q")
    dialog.click("Add")
    console.wait_closed("New Queue")

    job = grid.submit("-q", "night.q", script=UNTIL_GO)
    grid.wait_state(job, "running")
    console.main.find("Queue night.q").click("Suspend…")
    console.window("Suspend the Queue night.q?").click("Suspend")
    grid.wait_state(job, "suspended")
    (grid.work / "go").touch()
    console.main.find("Queue night.q").click("Resume")
    grid.wait_state(job, "done")

    console.main.find("Queue night.q").click("Delete Queue")
    console.window("Delete the Queue night.q?").click("Delete")
    console.main.wait_gone("Queue night.q")
    assert [queue["name"] for queue in grid.json("queue", "list")] == ["all.q"]


def test_jobs_are_found_changed_and_deleted(grid, launch):
    grid.ctl("host", "disable", "localhost")
    apple, berry, cherry = [grid.submit("-N", name, "-l", "h_rt=60", script=f"echo {name}")
                            for name in ["apple", "berry", "cherry"]]
    console = launch()
    window = console.main
    console.go_to("Jobs")
    table = window.find("Job list")

    def order():
        return [name for _, name, _ in table.walk() if name in ("apple", "berry", "cherry")]

    wait_for(lambda: order() == ["cherry", "berry", "apple"], order)
    console.point_and_click(table.find("Name"))
    wait_for(lambda: order() == ["apple", "berry", "cherry"], order)
    console.point_and_click(table.find("Name"))
    wait_for(lambda: order() == ["cherry", "berry", "apple"], order)
    window.fill("Search jobs", "RRY")
    table.wait_gone("apple")
    console.select_row("Job list", "berry")
    console.select_row("Job list", "cherry", alone=False)
    bar = window.find("Selected jobs")
    bar.click("Hold")
    grid.wait_state(berry, "held")
    grid.wait_state(cherry, "held")
    assert grid.job(apple)["state"] == "waiting"
    bar.click("Priority…")
    dialog = console.window("Set Priority")
    dialog.fill("Priority", -7)
    dialog.click("Set")
    wait_for(lambda: grid.job(berry)["priority"] == grid.job(cherry)["priority"] == -7, "the priorities")
    bar.click("Delete…")
    console.window("Delete 2 Selected Rows?").click("Delete")
    grid.wait_state(cherry, "deleted")

    window.fill("Search jobs", "")
    console.select_job("apple")
    bar.click("Edit…")
    dialog = console.window(f"Edit Job {apple}")
    assert dialog.field("Resources").text == "h_rt=60"
    dialog.fill("Resources", "nonsense=1")
    dialog.click("Save")
    dialog.find(re.compile(r"\w+ .*nonsense"), "label")
    dialog.fill("Resources", "")
    dialog.fill("Name", "apricot")
    dialog.click("Save")
    table.find("apricot")
    assert "h_rt" not in grid.run("qstat", "-j", apple).stdout

    grid.ctl("host", "enable", "localhost")
    console.select_job("berry")
    bar.click("Submit Again")
    assert console.wait_output("berry") == "berry\n"


def test_an_array_opens_into_its_tasks(grid, launch):
    grid.ctl("host", "set", "localhost", "slots=1")
    script = f'echo "I am $SGE_TASK_ID"; [ "$SGE_TASK_ID" = 1 ] || {UNTIL_GO}'
    job = grid.submit("-N", "sweep", "-t", "1-5", script=script)
    console = launch()
    console.go_to("Jobs")
    table = console.main.find("Job list")
    table.find("1 of 5 done, 1 running, 0 failed")
    table.click(f"Tasks of job {job}")
    console.select_row("Job list", "Task 1")
    console.wait_output("I am 1")
    console.select_row("Job list", re.compile("^Task 3-5"))
    console.main.find("Selected jobs").click("Delete…")
    console.window("Delete 1 Selected Row?").click("Delete")
    console.select_row("Job list", "Task 2").find("Running")
    wait_for(lambda: " qw " not in grid.run("qstat").stdout, "the waiting tasks to go")
    assert grid.job(job)["state"] == "running"


def test_the_end_of_a_huge_file_is_followed(grid, launch):
    script = f"truncate -s 1G log; seq 40000; printf 'end \\342\\202'; {UNTIL_GO}; printf '\\254 \\377!'"
    grid.submit("-N", "huge", "-o", "log", script=script)
    console = launch()
    console.go_to("Jobs")
    console.select_job("huge").find(re.compile(r"^The end of .*/log \(1\.1.GB\)"))
    assert console.wait_output("end ").endswith("40000\nend ")
    (grid.work / "go").touch()
    assert console.wait_output("!").endswith("end € \N{REPLACEMENT CHARACTER}!")


def test_a_stalled_job_is_flagged_with_its_ranks(grid, launch, desktop):
    grid.ctl("config", "set", "stall_time=1")
    grid.ctl("host", "set", "localhost", "slots=2")
    console = launch()
    job = grid.submit("-N", "hang", "-pe", "mpi", 2, script="mpirun sleep 600 # forever")
    grid.submit("-h", "-N", "healthy", script="true")
    console.go_to("Jobs")
    table = console.main.find("Job list")
    table.find("healthy")
    console.main.click("Problems")
    table.wait_gone("healthy")
    wait_for(lambda: grid.ctl("job", "processes", job).stdout.count("sleep 600") >= 2, "the ranks")
    # A slow start-up may count as a stall too, and take the row away again when it ends.
    wait_for(lambda: console.select_job("hang").look("Stalled"), "the flag")
    wait_for(lambda: f"Job {job} “hang” has stalled" in desktop.notifications(), "the notification")

    ranks = console.open_tab("Processes").find("Processes of this job")
    ranks.find(re.compile("^sleep"))
    ranks.find("Sleeping")
    console.open_tab("Placement").find(re.compile(r"^\w+: 2 slots$"))
    console.open_tab("Usage").find(re.compile(r"^Memory.*\d"))
    script = console.open_tab("Script").find("Text of the script")
    wait_for(lambda: "# forever" in script.text, "the script")
    console.open_tab("Details").find(re.compile("-pe mpi 2"))


def test_submit_with_options_editor_and_template(grid, launch):
    script = grid.work / "job.sh"
    script.write_text("#!/bin/sh\n#$ -N draft -v A=1,B=2\necho old\n")
    console = launch()
    dialog = console.open("Submit Job")
    dialog.fill("Script or MPI Program", script)
    dialog.find("Would start now.")
    variables = dialog.field("Variables")
    assert variables.text == "A=1,B=2"
    dialog.fill("Variables", "B=two words")
    line = dialog.find(re.compile("^qsub .*two words")).name

    dialog.find("Script", "tab").activate()
    wait_for(lambda: "echo old" in dialog.field("Text of the script").text, "the script to load")
    dialog.fill("Text of the script", script.read_text().replace("old", '"$JOB_NAME [$A] [$B]"'))
    dialog.click("Templates")
    dialog.fill("Name of a new template", "mine")
    dialog.click("Save Template")
    dialog.find("Use the template mine")
    dialog.click("Save and Submit")
    console.wait_output("draft [] [two words]")

    grid.run(*shlex.split(line))
    grid.wait_state(2, "done")
    assert (grid.work / "draft.o2").read_text() == "draft [] [two words]\n"

    console.quit()
    console = launch()
    console.main.find("Job list")  # the page is remembered
    dialog = console.open("Submit Job")
    dialog.click("Templates")
    dialog.click("Use the template mine")
    dialog.find(line)


def test_notifications_have_actions_and_kinds(grid, launch, desktop):
    console = launch()
    console.press("ctrl+comma")
    dialog = console.window("Preferences")
    dialog.find("A job is done", "switch").activate()
    wait_for(lambda: not dialog.find("A job is done", "switch").has_state("checked"), "the switch")
    dialog.click("Close")

    desktop.run("dunstctl", "rule", "all", "disable")  # only a note on the screen has its buttons
    try:
        grid.wait_state(grid.submit("-N", "quiet", script="true"), "done")
        job = grid.submit("-N", "a<b>&c", script="exit 3")
        wait_for(lambda: desktop.run("dunstctl", "count", "displayed").strip() == "1", "the notification")
        desktop.run("dunstctl", "action")
        console.main.find(f"Job {job}: a<b>&c")
    finally:
        desktop.run("dunstctl", "close-all")
        desktop.run("dunstctl", "rule", "all", "enable")
    assert "3" in desktop.notifications()[f"Job {job} “a<b>&c” failed"]
