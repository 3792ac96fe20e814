"""Lent desktops on a shared grid, where it matters who is who."""

import shutil
import subprocess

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
    assert "needs -l allow_joined" in lab.job(unwilling)["reason"]
    lab.alice.on("node2").run(PROGRAMS / "gridhelmctl", "leave", "--all")
