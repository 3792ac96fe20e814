"""gridhelmctl."""

import contextlib
import json
import os
import pty
import re
import select
import subprocess
import unicodedata

import pytest
from conftest import SSH_CONFIG, TIMEOUT_S, TOP, gridhelm_processes, is_running, run, wait_for


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, grid, *argv):
        self.fd, inner = pty.openpty()
        self.process = grid.popen("setsid", "--ctty", "--wait", *argv, stdin=inner, stdout=inner,
                                  stderr=inner)
        os.close(inner)
        self.seen = b""

    def read(self):
        assert select.select([self.fd], [], [], TIMEOUT_S)[0], self.seen
        with contextlib.suppress(OSError):
            self.seen += os.read(self.fd, 65536)
            return True
        return False

    def answer(self, prompt, reply):
        while prompt.encode() not in self.seen:
            assert self.read(), self.seen
        os.write(self.fd, f"{reply}\n".encode())

    def finish(self):
        while self.read():
            pass
        os.close(self.fd)
        return self.process.wait(TIMEOUT_S)


def test_start_status_and_stop(grid):
    for args, status in [("status", 3), ("stop", 0), ("stop --all", 0), ("status", 3)]:
        assert grid.ctl(*args.split(), check=False).returncode == status
    assert [path.name for path in (grid.home / "default").iterdir()] == ["sge"]
    assert json.loads(grid.ctl("--json", "status", check=False).stdout)["pid"] is None

    pid = grid.json("start")["pid"]
    assert grid.json("start")["pid"] == grid.json("status")["pid"] == pid
    assert str(pid) in grid.ctl("status").stdout
    grid.ctl("stop")
    assert not is_running(pid)
    assert grid.ctl("status", check=False).returncode == 3


def test_stop_all_without_a_master_ends_jobs_and_starts_none(grid):
    others = gridhelm_processes()
    grid.ctl("host", "disable", "localhost")
    grid.add_hosts("node1", slots=1)
    grid.submit(script="touch running; while [ ! -e go ]; do sleep 0.1; done")
    waiting = grid.submit("-b", "y", "touch", "second")
    wait_for((grid.work / "running").exists)
    grid.ctl("stop")
    assert gridhelm_processes() - others

    assert grid.json("stop", "--all") == {"unreached": []}
    wait_for(lambda: not gridhelm_processes() - others, "the agents to end")
    assert not (grid.work / "second").exists()
    grid.wait_state(waiting, "done")


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_env_is_quoted_and_idempotent(build_dir, tmp_path, shell):
    home = tmp_path / "it's $(touch x) *"
    script = 'eval "$("$0" env)"; eval "$("$0" env)"; echo "$SGE_ROOT"; echo "$PATH"; command -v qsub'
    env = {**os.environ, "GRIDHELM_HOME": str(home), "PATH": "/usr/bin:/bin"}
    root = home / "default/sge"
    lines = run(shell, "-euc", script, build_dir / "gridhelmctl", env=env, cwd=tmp_path).stdout.splitlines()
    assert lines == [str(root), f"{root}/bin:/usr/bin:/bin", f"{root}/bin/qsub"]
    assert list(tmp_path.iterdir()) == [home]
    assert (root / "default/common/settings.sh").is_file()

    refused = run(build_dir / "gridhelmctl", "env", env={**env, "GRIDHELM_HOME": f"{tmp_path}/a:b"},
                  check=False)
    assert (refused.returncode, refused.stdout) == (1, "") and "colon" in refused.stderr


def test_help_and_mistakes_start_no_master(grid):
    assert re.fullmatch(r"gridhelmctl \d\S+\n", grid.ctl("--version").stdout)
    for command in re.findall(r"^  (\w+(?: [a-z-]+)?)", grid.ctl("--help").stdout, re.M):
        words = command.replace("NOUN", "pe").split()
        assert grid.ctl(*words, "--help").stdout.startswith(f"Usage: gridhelmctl {' '.join(words)}")
    assert "Run time at which a job is killed" in grid.ctl("help", "queue", "set").stdout

    for args, status, cause in [("hots list", 2, "hots"), ("host lsit", 2, "lsit"), ("host show", 2, "NAME"),
                                ("status --all", 2, "--all"), ("--colour", 2, "--colour"),
                                ("queue set all.q h_rt=soon", 1, "H:M:S"), ("pe set mpi slot=1", 1, "slot"),
                                ("queue add q hostlist=a b", 1, "quote"),
                                ("config set maxujobs", 1, "KEY=VALUE"),
                                ("host add node[3-1]", 1, "range"),
                                ("host add -F nowhere node1", 1, "nowhere"),
                                ("host add --slots many node1", 1, "many"), ("job show x", 1, "“x”"),
                                ("project add p description=\udcff", 1, "UTF-8")]:
        result = grid.ctl(*args.split(), check=False)
        assert result.returncode == status and cause in result.stderr, args
    assert grid.ctl("status", check=False).returncode == 3


def test_every_noun_is_added_changed_and_removed(grid):
    here = grid.host("localhost")["name"]
    for noun, name, key, text, value in [("queue", "a.q", "h_rt", "0:01:30", 90),
                                         ("queue", "b.q", "h_rss", "1K", 1024),
                                         ("queue", "c.q", "load_thresholds", "cpu=90.5", {"cpu": 90.5}),
                                         ("pe", "pairs", "match_mpi", "No", False),
                                         ("hostgroup", "@mine", "hostlist", here, [here]),
                                         ("resource", "lic", "consumable", "job", "JOB"),
                                         ("project", "moon", "description", "月 <b>", "月 <b>")]:
        grid.ctl(noun, "add", name)
        default = grid.json(noun, "show", name)[key]
        assert name in grid.ctl(noun, "add", name, check=False).stderr
        grid.ctl(noun, "set", name, f"{key}={text}")
        assert {each["name"]: each for each in grid.json(noun, "list")}[name][key] == value != default
        assert name in grid.ctl(noun, "list").stdout and key in grid.ctl(noun, "show", name).stdout
        grid.ctl(noun, "set", name, f"{key}=")
        assert grid.ctl(noun, "remove", name, "misspelt", check=False).returncode == 1
        assert grid.json(noun, "show", name)[key] == default
        grid.ctl(noun, "remove", name)
        assert grid.ctl(noun, "show", name, check=False).returncode == 1

    grid.ctl("config", "set", "maxujobs=3", "load_formula=cpu * 0.5 + mem")
    assert grid.ctl("config", "set", "maxujobs=4", "load_formula=cpu +", check=False).returncode == 1
    config = grid.json("config", "show")
    assert (config["maxujobs"], config["load_formula"]) == (3, "cpu * 0.5 + mem")


def test_hosts_and_queues_are_switched(grid):
    (grid.work / "my config").write_text(SSH_CONFIG.read_text())
    result = grid.ctl("host", "add", "node[1-2]", "-F", "my config", "--slots=3", "speed=50", "--json")
    outcome = json.loads(result.stdout)
    assert (sorted(outcome["added"]), outcome["failed"]) == (["node1", "node2"], {})
    host = wait_for(lambda: (host := grid.host("node2"))["load"]["cpu"] is not None and host)
    assert (host["state"], host["slots"], host["speed"]) == ("up", 3, 50)
    assert host["ssh_config"] == str(grid.work / "my config")
    assert all(0 <= host["load"][key] <= 100 for key in ("cpu", "io", "mem"))

    grid.ctl("host", "disable", "node[1-2]", "--reason", "new disks")
    assert len(re.findall(r"^node\d +disabled .*new disks", grid.ctl("host", "list").stdout, re.M)) == 2
    grid.ctl("host", "enable", "node1", "node2")
    assert {host["state"] for host in grid.json("host", "list", "node[1-2]")} == {"up"}

    for verb, state in [("disable", "d"), ("suspend", "ds"), ("enable", "s"), ("resume", "")]:
        grid.ctl("queue", verb, "all.q@node1")
        line = grid.run("qstat", "-f", "-q", "all.q@node1").stdout.splitlines()[2]
        assert "".join(sorted("".join(line.split()[5:]))) == state
    assert "nope.q" in grid.ctl("queue", "disable", "nope.q", check=False).stderr
    grid.ctl("host", "remove", "node[1-2]")
    assert len(grid.json("host", "list")) == 1


def test_an_unknown_host_key_needs_a_yes(grid):
    config = grid.work / "config"
    config.write_text(f"UserKnownHostsFile {grid.work}/known\nStrictHostKeyChecking ask\n"
                      + re.sub(r"(?im)^ *(UserKnownHostsFile|StrictHostKeyChecking).*", "",
                               SSH_CONFIG.read_text()))
    command = ("gridhelmctl", "host", "add", "-F", config)
    refused = grid.run(*command, "node1", input="yes\n", check=False)
    assert refused.returncode == 1 and "SHA256:" in refused.stderr and "--accept-new" in refused.stderr

    for reply, status in [("no", 1), ("yes", 0)]:
        terminal = Terminal(grid, *command, "node1")
        terminal.answer("(yes/no)", reply)
        assert terminal.finish() == status and b"[0/1] node1" in terminal.seen
    assert grid.run(*command, "--accept-new", "node2").stdout == "node2 is up\n"


def test_a_passphrase_is_asked_for_unseen(grid):
    text = SSH_CONFIG.read_text()
    key = grid.work / "key"
    key.write_bytes(open(re.search(r'(?i)IdentityFile "?([^"\n]+)', text)[1], "rb").read())
    key.chmod(0o600)
    run("ssh-keygen", "-p", "-a", 1, "-P", "", "-N", "open sesame", "-f", key)
    (grid.work / "config").write_text(re.sub(r"(?i)IdentityFile .*", f"IdentityFile {key}", text))
    terminal = Terminal(grid, "gridhelmctl", "host", "add", "-F", "config", "node1")
    terminal.answer("Passphrase", "open sesame")
    assert terminal.finish() == 0 and b"sesame" not in terminal.seen
    assert b"--install-key" in terminal.seen


def test_a_machine_file_gives_hosts_and_slots(grid):
    (grid.work / "machines").write_text("\ufeff# mine\r\nnode1 slots=5\r\nnode2:7\r\n")
    assert "not both" in grid.add_hosts("-m", "machines", "node3", check=False).stderr
    grid.add_hosts("-m", "machines", "speed=10")
    hosts = grid.json("host", "list", "node[1-2]")
    assert [(host["slots"], host["speed"]) for host in hosts] == [(5, 10), (7, 10)]


def test_host_check(grid):
    grid.add_hosts("node[1-2]")
    checks = grid.json("host", "check", "node[1-2]")
    results = {(check["host"], check["check"]): check["result"] for check in checks}
    assert results["node1", "clock"] == results["node2", "mpi"] == "passed"
    assert re.search(r"^node2 +mpi +passed", grid.ctl("host", "check", "--cached").stdout, re.M)
    assert grid.ctl("host", "check", "node9", check=False).returncode == 1


def test_jobs_live_and_finished(grid):
    grid.add_hosts("node1", slots=1)
    grid.ctl("host", "disable", "localhost")
    failed = grid.submit("-N", "計算 1", script=r"printf 'a\033[2J\377\n'; echo oops >&2; exit 3")
    job = grid.wait_state(failed, "failed")
    assert (job["name"], job["hosts"], job["exit_status"], list(job["scores"])) == ("計算 1", ["node1"], 3,
                                                                                    ["node1"])

    wide = grid.submit("-pe", "mpi", 2, "-b", "y", "true")
    job = grid.job(wide)
    assert (job["state"], job["hosts"], job["exit_status"]) == ("waiting", [], None)
    assert job["reason"] and job["reason"] in grid.ctl("job", "show", wide).stdout
    assert any("disabled" in verdict["why_not"] for verdict in job["verdicts"])
    assert [(each["id"], each["reason"] != "") for each in grid.json("job", "list", "-n", 0)] == [(wide,
                                                                                                   True)]

    table = grid.ctl("job", "list").stdout.splitlines()
    starts = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line[:line.index(word)])
              for line, word in zip(table, ["STATE", "failed", "waiting"], strict=True)]
    assert len(set(starts)) == 1

    assert grid.ctl("job", "output", failed, text=False).stdout == b"a\033[2J\377\n"
    assert grid.json("job", "output", "--stderr", failed)["output"] == "oops\n"
    terminal = Terminal(grid, "gridhelmctl", "job", "output", failed)
    assert terminal.finish() == 0 and terminal.seen == b"a?[2J?\r\n"
    assert grid.ctl("job", "show", 99, check=False).returncode == 1


def test_output_is_followed_from_before_the_start_to_the_end(grid):
    job = grid.submit("-h", script="echo first; while [ ! -e go ]; do sleep 0.05; done; seq 400000")
    with grid.popen("gridhelmctl", "job", "output", "-f", job, stdout=subprocess.PIPE) as follower:
        grid.run("qrls", job)
        assert follower.stdout.readline() == "first\n"
        (grid.work / "go").touch()
        assert follower.stdout.read().split() == [str(n) for n in range(1, 400001)]
    assert follower.returncode == 0


def test_the_settings_page_is_current(build_dir):
    page = run(build_dir / "gridhelmctl", "settings", "--markdown").stdout
    written = (TOP / "docs/settings.md").read_text()
    assert written == page, "run: gridhelmctl settings --markdown > docs/settings.md"
