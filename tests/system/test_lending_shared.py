"""Lent desktops on a shared grid, where it matters who is who."""

import contextlib
import shutil
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import BUILD_DIR, HOSTS_DIR, run, wait_for
from lab import DENIED, Refused, in_lab, lab  # noqa: F401

PROGRAMS = HOSTS_DIR / "programs"


def let_log_in_to_head(person):
    """Starts an sshd on head, which ends with the test's hosts."""
    key = person.home / ".ssh/id_ed25519"
    person.run("sh", "-ec", f"mkdir .ssh; ssh-keygen -q -t ed25519 -N '' -f {key}")
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", HOSTS_DIR / "head-key")
    run("mkdir", "-p", "/run/sshd")
    options = [f"HostKey={HOSTS_DIR}/head-key", f"AuthorizedKeysFile={key}.pub", "ListenAddress=10.77.0.1",
               "StrictModes=no", "PidFile=none"]
    subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", "/dev/null", *(f"-o{option}" for option in options)],
                     stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_for(lambda: run("ss", "-Hltn", "sport = 22").stdout, "head's sshd")


def check_the_owners_switch(lab):  # noqa: F811
    lab.add_hosts("node1", "owner=carol")
    job = lab.bob.submit("-l", "h=node1", script="exec sleep 600")
    lab.wait_state(job, "running")

    def is_stopped():
        return "T" in lab.shell("node1", "ps -u bob -o stat=,comm= | grep sleep || :").stdout

    for person in lab.dave, lab.carol:
        person.on("node1").run("gridhelmctl", "lend", "off")
    lab.wait_state(job, "suspended")
    wait_for(is_stopped)
    lab.carol.on("node1").run("gridhelmctl", "lend", "on")
    lab.wait_state(job, "running")
    wait_for(lambda: not is_stopped())
    return job


def check_an_agent_that_lies(lab):  # noqa: F811
    link, machine_id = lab.dave.connect(), str(uuid.uuid4())

    def send(kind, serial=0, **body):
        link.socket.sendall(link.frame(kind, serial, **body))

    def receive(kind):
        return next(message for message in iter(link.receive, None) if message[0] == kind)

    def talk_until(work):
        """With samples, as an agent that is silent is dropped in any case."""
        with ThreadPoolExecutor() as pool:
            result = pool.submit(work)
            wait_for(lambda: result.done() or send("sample", cpu=float("nan")))
            return result.result()

    def remove():
        with contextlib.suppress(ConnectionError):
            talk_until(lambda: lab.root.run("gridhelmctl", "host", "remove", "liar"))

    send("host-join", 1, id=machine_id, name="liar")
    receive("join-pending")
    lab.root.run("gridhelmctl", "host", "approve", "liar")
    receive("ok")
    job = lab.dave.submit("-l", "h=liar", script="true")
    send("host-link", id=machine_id)
    facts = {"id": "x", "system": "\x1b[2J" * 9999, "num_proc": 1, "owner_state": 1}
    send("ok", receive("hello")[1], facts=facts)
    key = talk_until(lambda: receive("start"))[2]["launch"]["key"]
    send("ended", key=key, started_ms=1, ended_ms=2 ** 63 - 1)
    assert talk_until(lambda: lab.wait_state(job, "done"))["ended_ms"] <= time.time() * 1000
    assert talk_until(lambda: lab.bob.json("host", "show", "liar"))["system"] == "?[2J" * 256

    # It never answers "quit".
    remove()
    assert "liar" not in [host["name"] for host in lab.root.json("host", "list")]
    link.close()


@in_lab(2)
def test_a_machine_speaks_only_for_its_owner(lab):  # noqa: F811
    def join(*settings):
        lab.alice.on("node2").run(PROGRAMS / "gridhelmctl", "join", "--accept-new", "10.77.0.1", "laptop",
                                  *settings)

    bobs_other_job = check_the_owners_switch(lab)
    PROGRAMS.mkdir()
    for name in "gridhelmctl", "gridhelm-agent":
        shutil.copy(BUILD_DIR / name, PROGRAMS)
    let_log_in_to_head(lab.alice)
    join()
    assert "Only a manager" in lab.bob.refusal("gridhelmctl", "host", "approve", "laptop")
    lab.alice.run("gridhelmctl", "host", "approve", "alice@laptop")
    there = "-l", "h=laptop"
    assert lab.alice.output_of(*there, script="hostname") == "node2\n"

    machine_id = lab.bob.json("host", "show", "laptop")["address"].removeprefix("joined:")
    with pytest.raises(Refused) as refusal:
        lab.bob.connect().call("host-link", id=machine_id)
    assert refusal.value.code == DENIED

    # Its owner is a manager, but not from there; and a guest's job is not its submitter there.
    (lab.bob.home / "in").write_text("staged\n")
    script = f"""{{ cat in; id -un; qdel {bobs_other_job}; gridhelmctl host disable node1; qsub -b y true
                    qalter -N taken $JOB_ID; }} >out 2>&1; exit 0"""
    unwilling = lab.bob.submit(*there, script="true")
    guest = lab.bob.submit(*there, "-l", "allow_joined", "--stage-in", "in", "--stage-out", "out",
                           script=script)
    assert "laptop takes only its owner’s jobs" in lab.job(guest)["reason"]
    join("guests=true")
    lab.wait_state(guest, "done")
    wait_for((lab.bob.home / "out").exists)
    said = (lab.bob.home / "out").read_text()
    assert said.startswith("staged\nalice\n") and "not an admin host" in said and "not a submit host" in said
    assert lab.job(bobs_other_job)["state"] == "running" and lab.job(guest)["name"] != "taken"
    for spelling in "allow_joined", "allow_joined=false,allow_joined=1":
        assert "who alone may" in lab.alice.refusal("qalter", "-l", f"h=laptop,{spelling}", unwilling)
    assert "needs -l allow_joined" in lab.job(unwilling)["reason"]
    lab.alice.on("node2").run(PROGRAMS / "gridhelmctl", "leave", "--all")
    check_an_agent_that_lies(lab)
