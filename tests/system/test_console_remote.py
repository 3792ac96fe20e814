"""The console on head, with its master on another machine. Each host has a home folder of its own."""

import getpass
import json
import re
import shutil
from pathlib import Path

import pytest

from conftest import HOSTS_DIR, SSH_CONFIG, run, wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401

USER = getpass.getuser()
FAR_HOME = HOSTS_DIR / "node1/home"
CONNECTED = re.compile("slots? in use")


def far(command, **options):
    """The command's own output on node1, without the login's."""
    line = f". ./.profile; echo @@; {command}"
    return run("ssh", "-F", SSH_CONFIG, "node1", line, **options).stdout.partition("@@\n")[2]


def write_config(folder, identity):
    """With no known hosts."""
    config = folder / "ssh_config"
    config.write_text(f"IdentityFile {identity}\nUserKnownHostsFile {folder}/known_hosts\n")
    return config


def open_switcher(window):
    window.find(re.compile("^Grid: ")).activate()
    return window


def window_of(console, grid_name):
    def only_window():
        windows = console.children
        return len(windows) == 1 and windows[0].look(f"Grid: {grid_name}") and windows[0]

    console.main = wait_for(only_window, console.outline)
    return console.main


@pytest.fixture
def far_machine(build_dir):
    """Only the profile knows where Gridhelm and its state are, and the shell talks."""
    (FAR_HOME / ".bashrc").write_text(r"echo Welcome; echo Mind the quota >&2; printf '\377\0 no newline'")
    (FAR_HOME / ".profile").write_text(f"echo Hello; export PATH={build_dir}:$PATH GRIDHELM_HOME=~/state\n")
    yield
    far("gridhelmctl stop --all")


@pytest.mark.own_hosts(2, private_home=True)
def test_work_on_a_far_grid_through_a_cut_link(grid, far_machine, launch, hostctl):
    (FAR_HOME / "far.sh").write_text("#$ -N from-afar\necho ran in $PWD on $(hostname)\n")
    (Path.home() / "near.sh").write_text("true\n")
    console = launch(args=["--connect", f"{USER}@node1", "-F", SSH_CONFIG])
    window = console.main
    assert (FAR_HOME / "state/default/grid.db").exists() and not (grid.home / "default/grid.db").exists()

    dialog = console.open("Submit Job")
    dialog.find(re.compile("^Files and folders are those on node1"))
    dialog.fill("Script or MPI Program", "~/near.sh")
    dialog.find(re.compile("^On node1: .*near.sh"))
    dialog.fill("Script or MPI Program", "far.sh")
    dialog.click("Submit")
    console.wait_closed("Submit Job")
    console.select_job("from-afar")
    console.wait_output(f"ran in {Path.home()} on node1")

    (FAR_HOME / "lab").write_text(f"Host spare\nHostName node2\n{SSH_CONFIG.read_text()}")
    dialog = console.open("Add Hosts")
    dialog.find(re.compile("^Hosts are reached from node1"))
    dialog.fill("Hosts", "spare")
    dialog.fill("SSH Configuration File", "~/lab")
    dialog.click("Add")
    console.wait_closed("Add Hosts")
    assert "spare" in far("gridhelmctl host list")

    hostctl("cut", "node1")
    banner = re.compile("^Reconnecting to node1")
    window.find(banner)
    hostctl("exec", "node1", "sh", "-c", '. ~/.profile; gridhelmctl qsub -N meanwhile -b y true')
    hostctl("restore", "node1")
    window.wait_gone(banner)
    console.go_to("Jobs")
    window.find("meanwhile")
    console.open("Submit Job").find(re.compile("^Would start now"))
    console.press("Escape", "Submit Job")

    def master_pid():
        return json.loads(far("gridhelmctl status --json", check=False) or "{}").get("pid")

    killed = master_pid()
    assert killed > 1
    far(f"kill -KILL {killed}")
    wait_for(lambda: master_pid() not in (None, killed), "the console to start another master")
    window.wait_gone(re.compile("Reconnecting"))

    far("gridhelmctl stop")
    window.click("Start Master")
    window.wait_gone(re.compile("^The master was stopped|^Connecting to"))
    far("gridhelmctl status")


@pytest.mark.own_hosts(private_home=True, sshd="PasswordAuthentication yes\nPermitRootLogin yes")
def test_questions_and_saved_grids(grid, far_machine, launch, tmp_path):
    hashed = run("perl", "-e", "print crypt 'swordfish', q($5$salt$)").stdout
    (HOSTS_DIR / "etc/shadow").write_text(f"{USER}:{hashed}:19000::::::\n")
    key = tmp_path / "key"
    config = write_config(tmp_path, key)
    fingerprint = run("ssh-keygen", "-lf", HOSTS_DIR / "node1/host_key.pub").stdout.split()[1]

    console = launch()
    open_switcher(console.main).click("Connect to a Grid…")
    dialog = console.window("Connect to a Grid")
    dialog.fill("Machine", "node[1-2]")
    dialog.click("Connect")
    dialog.find("Name one machine, as in user@head")
    dialog.fill("Machine", " node1 ")
    dialog.fill("SSH Configuration File", config)
    dialog.click("Connect")

    console.window("Trust node1?").click("Cancel")
    window = window_of(console, "node1")
    window.find(re.compile("is unknown and was not accepted"))
    window.click("Try Again")
    question = console.window("Trust node1?")
    question.find(re.compile(re.escape(fingerprint)))
    question.click("Trust")
    question = console.window("Log In to node1")
    question.fill(f"Password for {USER}@node1", "swordfish")
    question.click("Log In")
    window.find(CONNECTED)

    open_switcher(window).click("This Computer")
    window = window_of(console, "This Computer")
    shutil.copy(HOSTS_DIR / "id", key)
    run("ssh-keygen", "-q", "-p", "-N", "open sesame", "-f", key)
    open_switcher(window).click("node1")
    question = console.window("Log In to node1")
    question.fill(f"Passphrase for the key {key}", "open sesame")
    question.click("Log In")
    window = window_of(console, "node1")
    window.find(CONNECTED)

    saved = tmp_path / "config/gridhelm/grids.ini"
    assert "[node1]" in saved.read_text()
    for path in [*tmp_path.rglob("*"), *Path.home().rglob("*")]:
        assert not (path.is_file() and re.search(b"swordfish|sesame", path.read_bytes())), path
    open_switcher(window).click("This Computer")
    open_switcher(window_of(console, "This Computer")).click("Forget node1")
    wait_for(lambda: "node1" not in saved.read_text(), "node1 to be forgotten")


@pytest.mark.own_hosts(private_home=True)
def test_finding_gridhelmctl(grid, launch, hostctl, build_dir):
    """The console's own folder is hidden there, and the login shell is tcsh."""
    (FAR_HOME / "tools").mkdir()
    for name in ["gridhelmctl", "gridhelmd", "gridhelm-agent"]:
        shutil.copy(build_dir / name, FAR_HOME / "tools")
    hostctl("exec", "node1", "mount", "-t", "tmpfs", "tmpfs", build_dir)
    passwd = HOSTS_DIR / "etc/passwd"
    passwd.write_text(passwd.read_text().replace("/bin/bash", "/usr/bin/tcsh", 1))
    (FAR_HOME / ".tcshrc").write_text("echo Hello from tcsh\n")

    console = launch(args=["--connect", "node1/lab", "-F", SSH_CONFIG], wait=False)
    console.main.find(re.compile("^gridhelmctl is not on your PATH on node1: install"))
    open_switcher(console.main).click("Connect to a Grid…")
    dialog = console.window("Connect to a Grid")
    dialog.fill("Folder of gridhelmctl", "~/tools")
    dialog.click("Connect")
    wait_for(lambda: console.look(CONNECTED), console.outline)
    assert (FAR_HOME / ".local/state/gridhelm/lab/grid.db").exists()


def test_another_grid_on_this_computer(grid, launch, desktop):
    grid.submit("-h", "-N", "in-the-other", script="true", env={"GRIDHELM_GRID": "other"})
    console = launch()
    open_switcher(console.main).click("other")
    window_of(console, "other")
    console.go_to("Jobs")
    console.main.find("in-the-other")

    grid.run("gridhelm", "--grid", "third", env=desktop.env)
    console.find("Grid: third")
    wait_for((grid.home / "third/master.sock").exists, "the third grid's master")
    for words in [["--connect", "a b"], ["--connect", "a/.b"], ["--grid", ""], ["-F", "config"]]:
        result = grid.run("gridhelm", *words, env=desktop.env, check=False)
        assert result.returncode == 1 and result.stderr.startswith("gridhelm: ")
