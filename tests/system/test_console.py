"""The console's real window, against real hosts."""

import contextlib
import re
import shutil
from pathlib import Path

from conftest import HOSTS_DIR, SSH_CONFIG, run, wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401

HUNG_RANK = """#!/bin/sh
trap '' TERM
setsid ./hung-child 600 &
touch "rank$OMPI_COMM_WORLD_RANK"
exec ./hung-child 600
"""


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def processes_running(program):
    """Counts over head and every host."""
    count = 0
    for link in Path("/proc").glob("[0-9]*/exe"):
        with contextlib.suppress(OSError):
            count += link.readlink() == program
    return count


def start_adding(console, hosts, ssh_config=SSH_CONFIG, slots=""):
    dialog = console.open("Add Hosts")
    dialog.fill("Hosts", hosts)
    dialog.fill("SSH Configuration File", ssh_config)
    dialog.fill("Slots", slots)
    dialog.click("Add")
    return dialog


def test_the_main_job_end_to_end(grid, launch, build_dir):
    console = launch()
    window = console.main
    local = grid.json("host", "list")[0]["name"]
    console.go_to("Hosts")
    window.find(re.compile(rf"^CPU of {local}: \d+%$"))
    window.click(f"Remove {local}")
    console.window(f"Remove {local}?").click("Remove")
    window.wait_gone(f"{local}: Up")

    start_adding(console, "node[1-3]", slots=2)
    console.wait_closed("Add Hosts")
    for host in ["node1", "node2", "node3"]:
        window.find(re.compile(rf"^Memory of {host}: \d+%$"))

    console.go_to("Queues")
    window.find("Use node2 in all.q").activate()
    grid.wait_host("node2", "disabled")

    dialog = console.open("Submit Job")
    dialog.fill("Script or MPI Program", shutil.copy(build_dir / "gridhelm-primes", grid.work / "primes"))
    dialog.fill("Arguments", 50000)
    dialog.fill("Ranks", 4)
    dialog.find("node1: 2 slots")
    dialog.find("node3: 2 slots")
    dialog.find(re.compile("^node2: .*disabled", re.IGNORECASE))
    dialog.click("Submit")
    console.wait_closed("Submit Job")
    output = console.wait_output("5133")
    assert "node1" in output and "node3" in output and "node2" not in output
    window.find("Job details").find("Done")

    child = Path(shutil.copy(shutil.which("sleep"), grid.work / "hung-child"))
    write_script(grid.work / "rank", HUNG_RANK)
    dialog = console.open("Submit Job")
    script = write_script(grid.work / "hung.sh", "#!/bin/sh\n#$ -pe mpi 4\nmpirun ./rank\n")
    dialog.fill("Script or MPI Program", script)
    dialog.click("Submit")
    wait_for(lambda: processes_running(child) == 8, "four ranks and their children")
    details = window.find("Job details")
    details.find("Job 2: hung.sh")
    window.find("Selected jobs").click("Delete…")
    console.window("Delete Job 2?").click("Delete")
    details.find("Deleted")
    wait_for(lambda: processes_running(child) == 0, "the ranks to end")


def test_example_undo_and_reasons(grid, launch):
    console = launch()
    window = console.main
    local = grid.json("host", "list")[0]["name"]
    console.go_to("Jobs")
    window.click("Run the Example")
    console.wait_output("5133")

    console.go_to("Queues")
    switch = window.find(f"Use {local} in all.q")
    switch.activate()
    window.click("Undo")
    wait_for(lambda: switch.has_state("checked"), "the switch to flip back")
    grid.wait_host(local, "up")

    grid.run("qmod", "-d", f"all.q@{local}")
    wait_for(lambda: not switch.has_state("checked"), "the switch to follow qmod")
    job = grid.submit("-N", "talker", script="echo one; until [ -e go ]; do sleep 0.05; done; echo two")
    console.go_to("Jobs")
    window.find("Job list").find(re.compile("disabled"))
    console.select_job("talker").find(re.compile("disabled"))

    console.go_to("Queues")
    switch.activate()
    console.go_to("Jobs")
    assert console.wait_output("one") == "one\n"
    window.find("Finished").activate()
    window.find("Job list").wait_gone("talker")
    (grid.work / "go").touch()
    grid.wait_state(job, "done")
    console.select_job("talker")
    assert console.wait_output("two") == "one\ntwo\n"


def test_host_keys_passphrases_and_failures(grid, launch, tmp_path):
    key = Path(shutil.copy(HOSTS_DIR / "id", tmp_path / "key"))
    run("ssh-keygen", "-p", "-N", "open sesame", "-f", key)
    known_hosts = tmp_path / "known_hosts"
    ssh_config = tmp_path / "ssh_config"
    ssh_config.write_text(f"IdentityFile {key}\nUserKnownHostsFile {known_hosts}\n")
    fingerprint = run("ssh-keygen", "-lf", HOSTS_DIR / "node1/host_key.pub").stdout.split()[1]
    console = launch()

    dialog = start_adding(console, "node[2-1", ssh_config)
    dialog.find(re.compile(r"node\[2-1"), "label")
    dialog.fill("Hosts", "node1 nowhere")
    dialog.click("Add")
    dialog.find("nowhere: Failed").find(re.compile(r"\w+ \w+ .*nowhere|nowhere \w+"))
    dialog.find(re.compile(re.escape(fingerprint)))
    dialog.click("Skip")
    dialog.find("2 hosts were not added")
    assert not known_hosts.exists() or not known_hosts.read_text()

    dialog.click("Retry")
    dialog.click("Trust")
    dialog.fill(f"Passphrase for the key {key}", "open sesame")
    dialog.click("Log In")
    dialog.find("node1: Added")
    dialog.find("1 host was not added")
    assert grid.host("node1")["state"] == "up"

    authorized = HOSTS_DIR / "home/.ssh/authorized_keys"
    authorized.unlink(missing_ok=True)
    console.window("Install a Key?").click("Install Key")
    wait_for(lambda: authorized.exists() and "ssh-ed25519" in authorized.read_text(), "the grid's key")


def test_submit_errors_and_directives(grid, launch):
    grid.ctl("queue", "add", "night.q")
    grid.ctl("host", "set", "localhost", "slots=4")
    script = grid.work / "my job.sh"
    console = launch()
    console.press("ctrl+n")
    dialog = console.window("Submit Job")
    dialog.fill("Script or MPI Program", script)
    dialog.fill("Arguments", "'a <b>' $HOME")
    dialog.find(re.compile("my job.sh.*No such file"), "label")

    body = '#$ -N mine -pe smp 3\nprintf "%s|" "$QUEUE" "$PE" "$NSLOTS" "$PWD" "$@"\n'
    script.write_text(f"#!/bin/sh\n#$ -q nosuch.q\n{body}")
    dialog.find(re.compile(r"\w+ .*nosuch\.q"), "label")

    script.write_text(f"#!/bin/sh\n#$ -q night.q\n{body}")
    dialog.find("Would start now.")
    assert dialog.field("Ranks").text == "3"
    folder = grid.work / "results"
    dialog.fill("Ranks", 2)
    dialog.fill("Working Folder", folder)
    dialog.find(re.compile(r"\w+ .*/results"), "label")

    # Only a submission can meet this refusal, so seeing it shows that the click has been dealt with.
    folder.mkdir()
    grid.ctl("config", "set", "max_jobs=1")
    grid.submit("-h", script="true")
    dialog.click("Submit")
    dialog.find(re.compile("only 1 jobs are allowed"), "label")
    grid.ctl("config", "set", "max_jobs=0")
    dialog.click("Submit")
    console.wait_output(f"night.q|smp|2|{folder}|a <b>|$HOME|")


def test_notifications(grid, launch, desktop, hostctl):
    grid.add_hosts("node1")
    grid.ctl("host", "disable", "node1")
    launch()

    def notified(pattern):
        return wait_for(lambda: [body for summary, body in desktop.notifications().items()
                                 if re.fullmatch(pattern, summary)],
                        lambda: f"{pattern} in {desktop.notifications()}")[0]

    hostctl("crash", "node1")
    for _ in range(6):
        grid.submit("-h", "-N", "<i>", script="true")
    grid.run("qdel", "<i>")
    assert "“&lt;i&gt;” was deleted" in notified("6 jobs ended")
    notified("Host node1 is lost")


def test_a_killed_master_returns_and_a_stopped_one_does_not(grid, launch):
    job = grid.submit("-N", "steady", script="echo before; until [ -e go ]; do sleep 0.05; done; echo after")
    console = launch()
    window = console.main
    console.go_to("Jobs")
    details = console.select_job("steady")
    console.wait_output("before")

    grid.kill_master()
    (grid.work / "go").touch()
    details.find("Done")  # no command has run meanwhile, so the console started the master
    assert console.wait_output("after") == "before\nafter\n"

    grid.ctl("stop")
    window.find(re.compile("The master was stopped"))
    assert grid.ctl("status", check=False).returncode != 0
    window.click("Start Master")
    window.wait_gone("Start Master")
    window.wait_gone("Connecting to the master…")
    assert grid.job(job)["state"] == "done"

    console.quit()
    console = launch()
    console.go_to("Jobs")
    console.select_job("steady")
    console.wait_output("after")


def test_one_console_for_each_grid(grid, launch, desktop):
    first = launch()
    other = launch(GRIDHELM_GRID="other")
    other.main.find("other")
    grid.run("gridhelm", env=desktop.env)  # returns at once, having raised the first
    assert len(first.children) == 1 and not first.main.look("other")
