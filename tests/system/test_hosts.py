"""Adding hosts, against real SSH servers: logins, host keys, proxies, the bootstrap and lost links."""

import json
import os
import pty
import select
import shutil
import socket
from pathlib import Path

import pytest
from conftest import HOSTS_DIR, SSH_CONFIG, TIMEOUT_S, run, wait_for

UID = os.geteuid()
USER = run("id", "-un").stdout.strip()
PASSWORDS = "PasswordAuthentication yes\nPermitRootLogin yes"
# Tests that change a host or the account have hosts of their own.
own_hosts = pytest.mark.own_hosts


def write_config(grid, *lines, identity=HOSTS_DIR / "id", known_hosts=HOSTS_DIR / "known_hosts"):
    path = grid.work / "ssh config"
    path.write_text("\n".join([*lines, "Host *", f"IdentityFile {identity}",
                               f"UserKnownHostsFile {known_hosts}", "GlobalKnownHostsFile /dev/null", ""]))
    return path


def add(grid, *args, config=SSH_CONFIG, **options):
    return grid.ctl("host", "add", "-F", config, *args, **options)


def refusal(grid, address, config=SSH_CONFIG):
    """The sentence that explains why the host is not added."""
    result = add(grid, address, config=config, check=False)
    name = address.rpartition("@")[2]
    assert result.returncode == 1
    assert name not in [host["name"] for host in grid.json("host", "list")]
    [line] = [line for line in result.stderr.splitlines() if line.startswith(f"gridhelmctl: {name}: ")]
    return line.split(": ", 2)[2]


def add_on_terminal(grid, words, config, *dialogue):
    return ctl_on_terminal(grid, ["host", "add", "-F", config, *words.split()], *dialogue)


def ctl_on_terminal(grid, args, *dialogue):
    """Answers each (prompt, reply) in turn, and returns the exit status and all that was shown."""
    terminal, program_end = pty.openpty()
    process = grid.popen("gridhelmctl", *args, stdin=program_end, stdout=program_end, stderr=program_end,
                         start_new_session=True)
    os.close(program_end)
    shown, answered, dialogue = b"", 0, list(dialogue)
    with open(terminal, "r+b", buffering=0) as stream:
        while True:
            assert select.select([stream], [], [], TIMEOUT_S)[0], shown
            try:
                shown += stream.read(4096)
            except OSError:
                break
            if dialogue and dialogue[0][0].encode() in shown[answered:]:
                answered = len(shown)
                stream.write(dialogue.pop(0)[1].encode() + b"\n")
    assert not dialogue, shown
    return process.wait(), shown.decode()


def agent_programs(hostctl, host):
    """The files that the host's agent and bridge were started from."""
    found = hostctl("exec", host, "sh", "-c", "readlink /proc/[0-9]*/exe", check=False).stdout.splitlines()
    return {Path(path) for path in found if path.endswith("/gridhelm-agent")}


def agent_folder(hostctl, host):
    [program] = agent_programs(hostctl, host)
    return program.parents[1]


def seen_from_head(host, path):
    return HOSTS_DIR / host / "vartmp" / path.relative_to("/var/tmp")


def run_job_on(grid, host, script):
    job = grid.submit("-q", f"all.q@{host}", "-S", "/bin/sh", "-j", "y", "-o", "output", script=script)
    grid.wait_state(job, "done")
    return (grid.work / "output").read_text()


def set_login_shell(shell):
    passwd = HOSTS_DIR / "etc/passwd"
    own, *others = passwd.read_text().splitlines(keepends=True)
    passwd.write_text("".join([f"{own.rpartition(':')[0]}:{shell}\n", *others]))


def fingerprint(host):
    return run("ssh-keygen", "-lf", HOSTS_DIR / host / "host_key.pub").stdout.split()[1]


def restart_master(grid):
    grid.ctl("stop")
    grid.ctl("start")


# Reaching a host

def test_range_gives_each_host_a_private_folder(grid, hostctl):
    grid.add_hosts("node[1-2]", f"{USER}@node3")
    for host in "node1", "node2", "node3":
        folder = agent_folder(hostctl, host)
        assert grid.host(host)["state"] == "up"
        assert folder.parent == Path(f"/var/tmp/gridhelm-{UID}")
        assert seen_from_head(host, folder).stat().st_mode & 0o777 == 0o700
    assert run_job_on(grid, "node3", "hostname") == "node3\n"


def test_machine_file_sets_each_hosts_slots(grid):
    machines = grid.work / "machines"
    machines.write_text("NODE1 slots=5\nnode2\nnode2\nnode2\n")
    grid.add_hosts("node1")
    add(grid, "--machine-file", machines)
    assert [grid.host(host)["slots"] for host in ("node1", "node2")] == [5, 3]
    add(grid, "--machine-file", machines, "--slots", "1")
    assert [grid.host(host)["slots"] for host in ("node1", "node2")] == [1, 1]


@pytest.mark.parametrize("address, setting, sentence", [
    ("nowhere", "", "The name “nowhere” cannot be found"),
    ("no_where", "", "“no_where” is not a valid DNS name"),
    ("node1", "Port 23", "node1 refused the connection on port 23"),
    ("10.77.9.9", "", "10.77.9.9 does not answer on port 22"),
    ("stranger@node1", f"User {USER}", "The login as stranger@node1 was refused"),
    ("node1", "ProxyCommand sh -c 'echo no way to %h:%p >&2'", "The SSH proxy failed: no way to node1:22"),
    ("node1", "Host node1\nProxyJump node2:23", "The SSH proxy failed: ssh: connect to host node2 port 23"),
], ids=["name", "syntax", "refused", "silent", "login", "proxy", "jump"])
def test_failure_is_explained(grid, address, setting, sentence):
    assert refusal(grid, address, write_config(grid, setting)).startswith(sentence)


def test_mute_server_times_out(grid):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        config = write_config(grid, "HostName 127.0.0.1", f"Port {mute.getsockname()[1]}", "ConnectTimeout 1")
        assert refusal(grid, "mute", config).startswith("The SSH server did not complete the login")


def test_waiting_login_holds_up_nothing_else(grid):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        config = write_config(grid, "Host mute", "HostName 127.0.0.1", f"Port {mute.getsockname()[1]}",
                              "ConnectTimeout 40")
        with grid.popen("gridhelmctl", "host", "add", "-F", config, "mute") as waiting, mute.accept()[0]:
            grid.add_hosts("node1")
            assert waiting.poll() is None
    assert waiting.returncode == 1


@pytest.mark.parametrize("alias", ["big", "big_box"])
def test_alias_with_a_key_of_its_own(grid, alias):
    config = write_config(grid, f"Host {alias}", "HostName 10.77.1.2", f"IdentityFile {HOSTS_DIR}/id",
                          identity=HOSTS_DIR / "node1/host_key")
    add(grid, alias, config=config)
    assert run_job_on(grid, alias, "hostname") == "node2\n"
    assert "accepts none of your keys" in refusal(grid, "node1", config)


def test_last_words_of_an_agent_arrive_before_its_link_closes(grid):
    grid.add_hosts("node[1-3]")
    for _ in range(3):
        assert grid.ctl("stop", "--all").stderr == ""
        grid.ctl("start")
        for host in "node1", "node2", "node3":
            grid.wait_host(host, "up")


def test_lost_links_are_noticed_and_heal(grid, hostctl):
    add(grid, "node[1-2]", config=write_config(grid, "Host node2", "ProxyJump node3"))
    assert run_job_on(grid, "node2", "hostname") == "node2\n"
    assert "10.77.1.3" in hostctl("exec", "node2", "ss", "-Htn", "state", "established").stdout
    hostctl("cut", "node1")
    hostctl("crash", "node2")
    for host in "node1", "node2":
        assert "stopped answering" in grid.wait_host(host, "unreachable")["reason"]
    hostctl.heal()
    for host in "node1", "node2":
        grid.wait_host(host, "up")


# Host keys

def test_unknown_key_needs_a_yes(grid):
    known = grid.work / "known"
    known.write_text("# no newline at the end")
    config = write_config(grid, known_hosts=known)
    assert fingerprint("node1") in refusal(grid, "node1", config)
    assert add_on_terminal(grid, "node1", config, ("(yes/no)", "no"))[0] == 1
    assert known.read_text() == "# no newline at the end"

    status, shown = add_on_terminal(grid, "node1", config, ("(yes/no)", "yes"))
    assert status == 0 and fingerprint("node1") in shown
    run("ssh", "-F", config, "-o", "StrictHostKeyChecking=yes", "node1", "true")


@pytest.mark.parametrize("policy", ["accept-new", "no"])
def test_config_accepts_new_keys_but_not_changed_ones(grid, policy):
    known = grid.work / "known"
    known.write_text("node2 " + (HOSTS_DIR / "node3/host_key.pub").read_text())
    config = write_config(grid, f"StrictHostKeyChecking {policy}", known_hosts=known)
    add(grid, "node1", config=config)
    assert fingerprint("node1") in run("ssh-keygen", "-lF", "node1", "-f", known).stdout

    sentence = refusal(grid, "node2", config)
    assert "host key has changed" in sentence and fingerprint("node2") in sentence and str(known) in sentence
    assert add(grid, "--accept-new", "node2", config=config, check=False).returncode == 1


# Secrets

def test_passphrase(grid):
    key = Path(shutil.copy(HOSTS_DIR / "id", grid.work / "locked"))
    run("ssh-keygen", "-p", "-a", "1", "-N", "open sesame", "-f", key)
    config = write_config(grid, identity=key)
    assert f"needs the passphrase of {key}" in refusal(grid, "node1", config)

    prompt = f"Passphrase for {key}: "
    status, shown = add_on_terminal(grid, "node[1-2]", config, (prompt, "barley"), (prompt, "open sesame"))
    assert status == 0 and "sesame" not in shown

    restart_master(grid)
    wait_for(lambda: "ssh-add" in (grid.host("node1")["reason"] or ""), lambda: grid.host("node1"))
    add_on_terminal(grid, "node[1-2]", config, (prompt, "open sesame"))


def test_ssh_agent_of_the_caller_is_used(grid):
    config = write_config(grid, identity=grid.work / "none")
    env = {"SSH_AUTH_SOCK": str(HOSTS_DIR / "agent.sock")}
    grid.ctl("start")
    with grid.popen("ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]) as agent:
        try:
            wait_for(lambda: grid.run("ssh-add", HOSTS_DIR / "id", env=env, check=False).returncode == 0)
            add(grid, "node1", config=config, env=env)
        finally:
            agent.terminate()
    assert grid.host("node1")["state"] == "up"


def set_password():
    hashed = run("perl", "-e", "print crypt 'swordfish', q($5$salt$)").stdout
    (HOSTS_DIR / "etc/shadow").write_text(f"{USER}:{hashed}:19000::::::\n")


def check_password_login(grid):
    set_password()
    config = write_config(grid, identity=grid.work / "none")
    assert "needs a password" in refusal(grid, "node1", config)
    prompt = f"Password for {USER}@node1: "
    assert add_on_terminal(grid, "node1", config, (prompt, "trout"), (prompt, "swordfish"))[0] == 0
    assert not [path for path in grid.home.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()]


@own_hosts(sshd=PASSWORDS)
def test_password(grid):
    check_password_login(grid)


@pytest.mark.root
@own_hosts(sshd="KbdInteractiveAuthentication yes\nUsePAM yes\nPermitRootLogin yes")
def test_password_through_pam(grid):
    passwd = HOSTS_DIR / "etc/passwd"
    passwd.write_text(passwd.read_text().replace(":*:", ":x:", 1))
    rules = grid.work / "pam"
    rules.write_text("auth required pam_unix.so nodelay\naccount required pam_permit.so\n"
                     "session required pam_permit.so\n")
    run("hostctl", "exec", "node1", "mount", "--bind", rules, "/etc/pam.d/sshd")
    check_password_login(grid)


def add_with_password(grid, words, config):
    set_password()
    _, shown = add_on_terminal(grid, words, config, ("Password for", "swordfish"))
    assert grid.host("node1")["state"] == "up", shown
    return shown


@own_hosts(sshd=f"{PASSWORDS}\nAuthorizedKeysFile .ssh/authorized_keys")
def test_installed_key_lets_the_master_back_in(grid):
    authorized = Path.home() / ".ssh/authorized_keys"
    authorized.parent.mkdir()
    authorized.write_text("# no newline at the end")
    config = write_config(grid, identity=grid.work / "none")
    assert "--install-key" in add_with_password(grid, "node1", config)

    # The connection that is open serves, so no password is asked for.
    for _ in range(2):
        result = json.loads(add(grid, "--json", "--install-key", "node1", config=config).stdout)
        assert (result["added"], result["attended"]) == (["node1"], [])
    kept, added = authorized.read_text().splitlines()
    assert kept == "# no newline at the end" and added.startswith("restrict ssh-ed25519 ")
    assert (grid.home / "default/ssh-key").stat().st_mode & 0o777 == 0o600

    restart_master(grid)
    grid.wait_host("node1", "up")


@own_hosts(sshd=PASSWORDS)
def test_key_that_does_not_work_is_reported(grid):
    config = write_config(grid, identity=grid.work / "none")
    assert "the SSH server does not take it" in add_with_password(grid, "--install-key node1", config)
    shutil.rmtree(Path.home() / ".ssh")
    (Path.home() / ".ssh").touch()
    assert "cannot be added" in add(grid, "--install-key", "node1", config=config, check=False).stderr


# The bootstrap

@own_hosts(3)
def test_login_shells(grid):
    (Path.home() / ".bashrc").write_text(r"echo Welcome; echo Mind the quota >&2; printf '\377\0 no newline'")
    (Path.home() / ".tcshrc").write_text("echo Hello from tcsh\n")
    grid.add_hosts("node1")
    set_login_shell("/usr/bin/tcsh")
    grid.add_hosts("node2")
    assert run_job_on(grid, "node2", "echo $SHELL") == "/usr/bin/tcsh\n"
    set_login_shell("/usr/sbin/nologin")
    assert refusal(grid, "node3") == ("The login shell does not run commands: "
                                      "This account is currently not available.")
    set_login_shell("/bin/bash")


@own_hosts()
def test_other_architecture_needs_an_installed_agent(grid, hostctl, build_dir):
    programs = Path.home() / "bin"
    programs.mkdir()
    (Path.home() / ".bashrc").write_text(f"PATH={programs}:$PATH\n")
    for name, script in ("uname", "echo Linux s390x"), ("gridhelm-agent", "echo 0"), ("gridhelmctl", ""):
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    assert refusal(grid, "node1").startswith("The host is Linux s390x but this agent is built for Linux ")

    for name in "gridhelm-agent", "gridhelmctl":
        shutil.copy(build_dir / name, programs)
    grid.add_hosts("node1")
    assert agent_programs(hostctl, "node1") == {programs / "gridhelm-agent"}


@own_hosts()
def test_no_usable_folder(grid, hostctl):
    hostctl("exec", "node1", "sh", "-ec", """
        mount -t tmpfs -o noexec tmpfs /var/tmp
        mount -t tmpfs -o size=64k tmpfs /dev/shm
        mount -t tmpfs -o ro tmpfs "$HOME"
        mount --rbind /tmp /tmp && mount -o remount,bind,ro /tmp""")
    assert refusal(grid, "node1") == (
        f"The host has no folder for the agent: /var/tmp/gridhelm-{UID} does not let programs run, "
        f"/tmp/gridhelm-{UID} is not writable, {Path.home()}/.gridhelm is not writable, "
        f"/dev/shm/gridhelm-{UID} has no room")
    assert hostctl("exec", "node1", "find", "/var/tmp", "/dev/shm", "-mindepth", "1").stdout == ""


@own_hosts(2)
def test_second_choice_is_kept_and_not_shared(grid, hostctl):
    for host in "node1", "node2":
        hostctl("exec", host, "mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", "/var/tmp")
    grid.add_hosts("node[1-2]")
    folder = agent_folder(hostctl, "node1")
    assert folder.parent == Path(f"/tmp/gridhelm-{UID}") and folder != agent_folder(hostctl, "node2")

    hostctl("exec", "node1", "mount", "-o", "remount,exec", "/var/tmp")
    restart_master(grid)
    grid.wait_host("node1", "up")
    assert agent_folder(hostctl, "node1") == folder


@pytest.mark.parametrize("kind", ["link", pytest.param("owner", marks=pytest.mark.root)])
@own_hosts()
def test_folder_of_another_is_not_used(grid, hostctl, kind):
    planted = seen_from_head("node1", Path(f"/var/tmp/gridhelm-{UID}"))
    if kind == "link":
        planted.symlink_to(grid.work)
    else:
        planted.mkdir()
        os.chown(planted, 4242, 4242)
    grid.add_hosts("node1")
    assert agent_folder(hostctl, "node1").parent == Path(f"/tmp/gridhelm-{UID}")
    assert not list(planted.iterdir())


def test_programs_are_sent_only_when_missing_or_damaged(grid, hostctl):
    grid.add_hosts("node1")
    [agent] = agent_programs(hostctl, "node1")
    ctl = seen_from_head("node1", agent.with_name("gridhelmctl"))
    whole = ctl.stat()

    restart_master(grid)
    grid.wait_host("node1", "up")
    assert ctl.stat().st_ctime_ns == whole.st_ctime_ns

    os.truncate(ctl, 1000)
    restart_master(grid)
    grid.wait_host("node1", "up")
    assert ctl.stat().st_size == whole.st_size
    assert not list(ctl.parents[1].glob("upload-*"))


def test_programs_that_change_under_the_master(grid, build_dir):
    programs = grid.work / "bin"
    programs.mkdir()
    for name in "gridhelmd", "gridhelm-agent", "gridhelmctl":
        shutil.copy(build_dir / name, programs)
    grid.run(programs / "gridhelmctl", "start")
    grid.wait_host("localhost", "up")

    (programs / "gridhelm-agent").unlink()
    (programs / "gridhelm-agent").write_text("a newer build")
    grid.add_hosts("node1")
    (programs / "gridhelmctl").write_text("overwritten in place")
    assert refusal(grid, "node2").endswith("gridhelmctl has been overwritten: restart the master")


def test_interrupted_upload_leaves_no_half_program(grid, hostctl):
    disk = HOSTS_DIR / "node1/vartmp"
    grid.ctl("start")
    hostctl("rate", "node1", "2mbit")
    with grid.popen("gridhelmctl", "host", "add", "-F", SSH_CONFIG, "node1"):
        [incoming] = wait_for(lambda: list(disk.glob("*/*/upload-*")))
        grid.kill_master()
        hostctl.heal()
    wait_for(lambda: not incoming.exists())
    assert not list(incoming.parent.iterdir())
    grid.add_hosts("node1")


def test_local_host_inherits_nothing_from_the_first_command(grid):
    grid.ctl("start", env={"STRAY": "1", "PATH": f"{grid.env['PATH']}:/stray"})
    variables = run_job_on(grid, "localhost", "env")
    assert "stray" not in variables.lower()
    assert f"HOME={Path.home()}" in variables.splitlines() and f"USER={USER}" in variables.splitlines()
