"""The console's Overview, History and Settings pages, in the real window."""

import csv
import getpass
import re

from conftest import wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401
from test_console import write_script

SENSOR = """#!/bin/sh
while read -r line && [ "$line" != quit ]; do
    printf 'begin\\n%s:cpu:{cpu}\\n%s:mem:{mem}\\n%s:io:0\\nend\\n' {host} {host} {host}
done
"""


def open_tab(window, title):
    window.find(title, "tab").select()


def find_concern(window, pattern):
    row = window.find("What needs attention").find(re.compile(pattern))
    while row.role != "list item":
        row = row.parent
    return row


def press_on(console, widget, *keys):
    """Tabs to a widget, as a user without a pointer would, and presses the keys there."""
    wait_for(lambda: widget.call("Accessible", "GetState")[0] >> 12 & 1 or console.press("Tab"), "the focus")
    for key in keys:
        console.press(key)


def wait_description(widget, pattern):
    wait_for(lambda: re.search(pattern, widget.get("Accessible", "Description")),
             lambda: f"{pattern!r} in {widget.get('Accessible', 'Description')!r}")


def holds_file_name(widget):
    editable = "org.a11y.atspi.EditableText" in widget.call("Accessible", "GetInterfaces")
    return editable and widget.text.endswith(".csv")


def export(console, path):
    console.main.click("Export as CSV…")
    chooser = console.window("Export as CSV")
    entry = wait_for(lambda: next(filter(holds_file_name, (widget for widget, _, _ in chooser.walk())), None),
                     chooser.outline)
    assert entry.call("EditableText", "SetTextContents", "s", str(path))
    chooser.click("Export")
    console.main.find(re.compile(rf"^Exported \d+ rows? to {path.name}"))
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_overview_shows_the_load_and_mends_jobs(grid, launch):
    grid.add_hosts("node1", slots=3)
    local = next(host["name"] for host in grid.json("host", "list") if host["name"] != "node1")
    grid.ctl("host", "set", local, "slots=0")
    grid.ctl("config", "set", "stall_time=1")
    stalled = grid.submit("-N", "a<b>&c", script="sleep 600")
    broken = [grid.submit("-o", "later/out", script="true") for _ in range(2)]
    console = launch()
    window = console.main

    errors = find_concern(window, "^2 jobs in error")
    chart = window.find("Slots: In use 1, Total 3")
    (grid.work / "later").mkdir()
    errors.click("Try Again")
    for job in broken:
        grid.wait_state(job, "done")

    find_concern(window, f"^Job {stalled} “a(<b>&|&lt;b&gt;&amp;)c” is stalled").click("Delete…")
    console.window(f"Delete Job {stalled}?").click("Delete")
    grid.wait_state(stalled, "deleted")
    window.find("All is well")

    press_on(console, chart, "Right")
    wait_description(chart, r"\d\d:\d\d:\d\d, In use \d, Total 3")
    heat_map = window.find("Heat map of 2 hosts")
    press_on(console, heat_map, "Right", "Right")
    wait_description(heat_map, r"^node1: Up, 0 of 3 slots in use, CPU \d+%")
    console.press("Return")
    window.find("Host details").find("node1")


def test_overview_offers_remedies_for_hosts(grid, launch, hostctl):
    grid.add_hosts("node[1-2]")
    check = write_script(grid.work / "check", "#!/bin/sh\necho 'the fan has stopped'\nexit 1\n")
    grid.ctl("host", "set", "node1", f"health_check={check}")
    console = launch()
    hostctl("crash", "node2")

    quarantined = find_concern(console.main, "^node1 is quarantined")
    quarantined.find(re.compile("the fan has stopped"))
    quarantined.click("Disable")
    wait_for(lambda: re.search(r"enabled\W+false", grid.ctl("host", "show", "node1").stdout))
    console.main.wait_gone("node1 is quarantined")

    find_concern(console.main, "^node2 is unreachable").click("Reconnect")
    console.window("Add Hosts").find(re.compile("^node2"))


def test_history_shows_and_exports_what_ran(grid, launch):
    console = launch(leaks=False)  # GTK's file chooser and libcloudproviders have their own
    window = console.main
    console.go_to("History")
    window.find("No Jobs in This Time")

    names = ['=SUM(1,2)"x', "-2+3", "plain"]
    for status, name in enumerate(names):
        grid.wait_state(grid.submit("-N", name, script=f"exit {status}"), "done", "failed")
    grid.ctl("project", "add", "physics")
    timeline = window.find("Timeline of 1 host")
    jobs = export(console, grid.work / "jobs.csv")
    assert [(job["name"], job["state"], job["exit_status"]) for job in jobs] == [
        ("'" + names[0], "done", "0"), ("'" + names[1], "failed", "1"), ("plain", "failed", "2")]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d\d:\d\d", jobs[0]["ended"])

    open_tab(window, "By User")
    window.find("Usage by user").find("3")
    total, = export(console, grid.work / "users.csv")
    assert (total["name"], total["tasks"], total["failed"]) == (getpass.getuser(), "3", "2")
    open_tab(window, "By Host")
    window.find("Usage by host").find(grid.json("host", "list")[0]["name"])

    open_tab(window, "Log")
    window.find(re.compile("physics was added"))
    grid.ctl("project", "add", "chemistry")
    window.find(re.compile("chemistry was added"))
    window.fill("Search the log", "PHYS")
    window.wait_gone(re.compile("chemistry was added"))

    open_tab(window, "Timeline")
    press_on(console, timeline, "Left", "Left")
    wait_description(timeline, r"^Job 2 -2\+3 of .*: Failed")
    console.press("Return")
    window.find("Job details").find(re.compile(r"-2\+3"))


def test_sliders_reorder_the_hosts_before_the_formula_is_applied(grid, launch):
    grid.ctl("host", "remove", grid.json("host", "list")[0]["name"])
    grid.add_hosts("node[1-2]")
    for host, cpu, mem in [("node1", 10, 80), ("node2", 50, 0)]:
        sensor = write_script(grid.work / host, SENSOR.format(host=host, cpu=cpu, mem=mem))
        grid.ctl("host", "set", host, f"load_sensor={sensor}")
    grid.ctl("config", "set", "load_formula=cpu + mem/4")
    console = launch()
    window = console.main
    console.go_to("Settings")
    window.find("1. node1, score 30")

    press_on(console, window.find("Weight of Memory"), "End")
    window.find("1. node2, score 50")
    assert "cpu + mem/4" in grid.ctl("config", "show").stdout
    window.click("Apply")
    wait_for(lambda: "cpu + mem*2" in grid.ctl("config", "show").stdout)

    window.fill("Formula text", "cpu +* 2")
    window.find(re.compile("mistake at position"))
    window.click("Revert")
    window.wait_gone(re.compile("mistake at position"))


def test_settings_are_changed_added_and_removed(grid, launch):
    console = launch()
    window = console.main
    console.go_to("Settings")
    open_tab(window, "Grid")
    window.fill("Running Jobs per User", "many")
    window.click("Apply Running Jobs per User")
    window.find(re.compile("^maxujobs must be a whole number"))
    window.fill("Running Jobs per User", " 7")
    window.click("Apply Running Jobs per User")
    window.wait_gone("Apply Running Jobs per User")
    assert re.search(r"maxujobs\W+7\b", grid.ctl("config", "show").stdout)
    grid.ctl("config", "set", "max_jobs=55")
    wait_for(lambda: window.field("Unfinished Jobs (").text == "55")

    open_tab(window, "Groups")
    window.click("New Host Group")
    dialog = console.window("New Host Group")
    dialog.fill("Name", "fast")
    dialog.fill("Members", "@nowhere")
    dialog.click("Add")
    dialog.find(re.compile("“@nowhere”"))
    dialog.fill("Members", "localhost")
    dialog.click("Add")
    console.wait_closed("New Host Group")
    assert [group["name"] for group in grid.json("hostgroup", "list")] == ["@fast"]
    window.click("Remove @fast")
    console.window("Remove @fast?").click("Remove")
    window.wait_gone("Edit @fast")
    assert not grid.json("hostgroup", "list")

    open_tab(window, "Parallel")
    window.click("Edit mpi")
    dialog = console.window("Edit mpi")
    dialog.fill("Allocation Rule", "$round_robin")
    dialog.click("Save")
    window.find("$round_robin")
    assert "$round_robin" in grid.ctl("pe", "show", "mpi").stdout
