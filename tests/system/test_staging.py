"""--stage-in and --stage-out, between a folder that only head has and hosts that cannot see it."""

import contextlib
import os
import pty
import random
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import HOSTS_DIR, wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401
from lab import DENIED, UIDS, Refused, Session, in_lab, lab  # noqa: F401


@pytest.fixture
def work(grid):
    """Each machine has its own /var/tmp."""
    grid.work = Path(tempfile.mkdtemp(dir="/var/tmp"))
    grid.env["PWD"] = str(grid.work)
    yield grid.work
    grid.work, folder = Path("/"), grid.work
    shutil.rmtree(folder)


def write(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else os.fsencode(content))
    path.chmod(mode)
    return content


def noise(size):
    return random.Random(size).randbytes(size)


def sync(grid, *args, script=None, **options):
    return grid.run("qsub", "-sync", "y", "-N", "job", *args, input=script, **options)


def cached(host):
    return sorted((HOSTS_DIR / host / "vartmp").glob("gridhelm-*/*/cache/*-*"))


def job_folders(host):
    return list((HOSTS_DIR / host / "vartmp").glob("gridhelm-stage-*"))


def received(hostctl, host):
    return int(re.search(r"eth0:\s*(\d+)", hostctl("exec", host, "cat", "/proc/net/dev").stdout)[1])


@pytest.mark.own_hosts(2, private_home=True)
def test_jobs_run_on_hosts_with_private_homes(grid, hostctl, build_dir):
    work = grid.work = Path.home() / "project"
    grid.env["PWD"] = str(work)
    big = write(work / "data/big", noise(3_000_000))
    write(work / "data/deep/odd \udcff=name", "odd\n")
    write(work / "tool", "#!/bin/sh\necho tool\n", 0o755)
    write(work / "job.sh", """#$ --stage-in data,tool --stage-out out,data
#$ -N job -q all.q@node1
test ! -e "$SGE_O_WORKDIR" || exit 9
./tool; cat data/deep/odd*; echo complaint >&2
mkdir -p out/empty; cp data/big out/copy; echo scratch >litter
""")
    grid.add_hosts("node1", "node2", slots=2)
    before = (work / "data/big").stat().st_ino
    grid.run("qsub", "-sync", "y", "job.sh")
    assert (work / "job.o1").read_text() == "tool\nodd\n"
    assert (work / "job.e1").read_text() == "complaint\n"
    assert (work / "out/copy").read_bytes() == big and (work / "out/empty").is_dir()
    assert (work / "data/big").stat().st_ino == before, "an input that did not change is not brought back"
    assert {path.name for path in work.iterdir()} == {"data", "tool", "job.sh", "out", "job.o1", "job.e1"}
    assert grid.ctl("job", "output", 1).stdout == "tool\nodd\n"
    assert not job_folders("node1")

    # An array: each task has its own input, all share one log, and the common input crosses to node2 once.
    for task in range(1, 5):
        write(work / f"in.{task}", f"{task}\n")
    write(work / "log", "0\n")
    at_first = [received(hostctl, host) for host in ("node1", "node2")]
    sync(grid, "-t", "1-4", "-q", "all.q@node?", "--stage-in", "data/big,in.$TASK_ID,log",
         "-j", "y", "-o", "log", "--stage-out", "sum.$TASK_ID",
         script="cat in.*; wc -c <data/big >sum.$SGE_TASK_ID; echo spoilt >data/big")
    assert sorted((work / "log").read_text().split()) == ["0", "1", "2", "3", "4"]
    assert [(work / f"sum.{task}").read_text() for task in range(1, 5)] == ["3000000\n"] * 4
    assert received(hostctl, "node1") - at_first[0] < len(big) / 2
    assert received(hostctl, "node2") - at_first[1] < len(big) * 1.5

    # MPI: the program goes to both hosts, and each host's files come back.
    shutil.copy(build_dir / "gridhelm-primes", work / "primes")
    sync(grid, "--stage", "y", "-pe", "mpi", "4", "-q", "all.q@node?", "primes", "1000")
    assert "168" in (work / "job.o3").read_text()
    sync(grid, "--stage-in", "tool", "--stage-out", "rank.*,last,both", "-pe", "mpi", "4",
         "-q", "all.q@node?", script="""mpirun sh -c 'r=$OMPI_COMM_WORLD_RANK; ./tool >rank.$r
                                                      hostname >both; [ $r != 3 ] || touch last'""")
    assert [(work / f"rank.{rank}").read_text() for rank in range(4)] == ["tool\n"] * 4
    assert (work / "both").read_text().strip() == grid.job(4)["hosts"][0]

    # Output that repeats a staged log is still new, and a child's error file goes where its parent's does.
    write(work / "log", "same\n")
    sync(grid, "-q", "all.q@node1", "--stage-in", "log", "-j", "y", "-o", "log", "--stage-out", ".",
         script="""gridhelmctl task spawn -q all.q@node2 -e child.err sh -c 'echo moan >&2' >/dev/null
                   gridhelmctl task wait && echo same""")
    assert ((work / "log").read_text(), (work / "child.err").read_text()) == ("same\nsame\n", "moan\n")


def test_mistakes_and_limits_are_named_and_lose_nothing(grid, work):
    grid.add_hosts("node1")
    here = ("-q", "all.q@node1")
    refused = grid.run("qsub", "--stage-in", "absent", input="true", check=False)
    assert refused.returncode == 1 and f"no file or folder {work}/absent" in refused.stderr
    missing = sync(grid, *here, "--stage-out", "typo,made", script="touch made", check=False)
    assert missing.returncode == 1 and "did not make “typo”" in missing.stderr and (work / "made").exists()

    # A link must not lead results out of the folder. They are kept, and can be fetched.
    outside = grid.home.parent / "outside"
    outside.mkdir()
    (work / "out").symlink_to(outside)
    linked = sync(grid, *here, "--stage-out", "out", script="mkdir out; echo dear >out/file; echo said",
                  check=False)
    assert linked.returncode == 1 and "gridhelmctl stage fetch 2" in linked.stderr
    assert not list(outside.iterdir())
    grid.kill_master()
    assert [kept["id"] for kept in grid.json("stage", "list")["results"]] == [2]
    (work / "out").unlink()
    grid.ctl("stage", "fetch", 2)
    assert (work / "out/file").read_text() == "dear\n" and (work / "job.o2").read_text() == "said\n"
    assert grid.json("stage", "list") == {"transfers": [], "results": []}

    # Both stores keep to their sizes, but not at the cost of a job that waits.
    grid.ctl("config", "set", "stage_space=1M", "stage_cache=500K")
    write(work / "large", noise(2_000_000))
    refused = grid.run("qsub", "--stage-in", "large", input="true", check=False)
    assert "stage_space allows 1M" in refused.stderr
    write(work / "input", noise(300_000))
    held = grid.submit(*here, "-N", "held", "-h", "--stage-in", "input", script="wc -c <input")
    for size in range(300_001, 300_005):
        write(work / "input", noise(size))
        sync(grid, *here, "--stage-in", "input", script="true")
        assert sum(path.stat().st_size for path in cached("node1")) <= 500 << 10
        assert sum(path.stat().st_size for path in grid.home.glob("*/staged/*/*")) <= 1 << 20
    for path in cached("node1"):
        path.write_text("damaged")
    sync(grid, *here, "--stage-in", "input", script='[ "$(wc -c <input)" = 300004 ]')
    grid.run("qrls", held)
    grid.wait_state(held, "done")
    assert (work / f"held.o{held}").read_text() == "300000\n"

    # Results that do not fit wait for room. The master's machine need not be a host to get them.
    grid.ctl("host", "remove", "localhost")
    job = grid.submit("--stage-out", "zeros", script="head -c 2000000 /dev/zero >zeros")
    wait_for(lambda: "stage_space allows 1M" in grid.job(job)["reason"])
    grid.ctl("config", "set", "stage_space=")
    grid.wait_state(job, "done")
    assert (work / "zeros").stat().st_size == 2_000_000

    # A job that was submitted on a host comes back to that host, and its output can be followed all the way.
    gate = grid.home.parent / "gate"
    write(HOSTS_DIR / "node1/vartmp" / work.name / "inner.sh",
          f"echo early; until [ -e {gate} ]; do sleep 0.1; done; echo late")
    inner = int(sync(grid, "-terse", "-wd", "/tmp", "-o", "/dev/null", "-j", "y",
                     script=f"cd {work}; qsub --stage y inner.sh").stdout.split()[0]) + 1
    with grid.popen("gridhelmctl", "job", "output", "-f", inner, stdout=subprocess.PIPE) as follower:
        first = follower.stdout.readline()
        gate.touch()
        assert (first, follower.stdout.read()) == ("early\n", "late\n")
    shutil.move(HOSTS_DIR / "node1/vartmp" / work.name, work / "node1")
    assert (work / f"node1/inner.sh.o{inner}").read_text() == "early\nlate\n"

    # A job that is deleted still gives up its output.
    job = grid.submit("-N", "gone", "--stage-out", "half", script="touch half; echo so far; sleep 600")
    wait_for(lambda: grid.ctl("job", "output", job, check=False).stdout)
    grid.run("qdel", job)
    wait_for(lambda: (work / f"gone.o{job}").exists() and not job_folders("node1"))
    assert (work / f"gone.o{job}").read_text() == "so far\n" and not (work / "half").exists()


def test_a_pipeline_gets_what_earlier_jobs_have_made(grid, work):
    grid.add_hosts("node1", slots=2)
    there = ("-q", "all.q@node1", "-j", "y", "-o", "log.$JOB_ID")
    write(work / "part.1", "stale\n")
    write(work / "model", noise(2_000_000))
    first = grid.submit(*there, "-h", "-t", "1-3", "--stage-out", "part.*,tool", script="""
        printf '#!/bin/sh\\ncat part.?\\n' >tool; chmod +x tool
        [ $SGE_TASK_ID = 3 ] || echo new $SGE_TASK_ID >part.$SGE_TASK_ID""")
    each = grid.submit(*there, "-t", "1-3", "-hold_jid_ad", first, "--stage-in", "model,part.$TASK_ID",
                       "--stage-out", ".", script="""
        gridhelmctl task wait $(gridhelmctl task spawn sh -c 'wc -c <model') |
            cat part.? - >sum.$SGE_TASK_ID""")
    built = grid.submit(*there, "-hold_jid", first, "--stage-in", "part.[12]", "-b", "y", work / "tool")
    altered = grid.submit(*there, "-h", "--stage-in", "part.1", script="cat part.1")
    grid.run("qalter", "-hold_jid", first, altered)
    refused = grid.run("qsub", "-hold_jid", first, "--stage-in", "in.$TASK_ID", input="true", check=False)
    assert "no array" in refused.stderr
    grid.kill_master()
    grid.run("qrls", altered, first)
    for job, output in [(built, "new 1\nnew 2\n"), (altered, "new 1\n")]:
        grid.wait_state(job, "done")
        assert (work / f"log.{job}").read_text() == output

    # Only the task whose input is missing goes into error, and it can go on once that is there.
    wait_for(lambda: grid.job(each)["n_done"] == 2 and grid.job(each)["state"] == "error")
    assert f"no file or folder {work}/part.3" in grid.job(each)["reason"]
    write(work / "part.3", "new 3\n")
    write(work / "model", noise(2_000_001))
    grid.run("qmod", "-cj", each)
    grid.wait_state(each, "done")
    assert [(work / f"sum.{task}").read_text() for task in (1, 2, 3)] == [
        "new 1\n2000000\n", "new 2\n2000000\n", "new 3\n2000001\n"]
    assert grid.json("stage", "list") == {"transfers": [], "results": []}


@pytest.mark.own_hosts(1)
def test_full_disks_are_named_and_lose_nothing(grid, work, hostctl):
    grid.add_hosts("node1")
    there = ("-N", "job", "-q", "all.q@node1")
    small = work / "small"
    small.mkdir()
    grid.run("mount", "-t", "tmpfs", "-o", "size=1M", "tmpfs", small)

    # The job's own folder: the old result stays whole, and the new one can be fetched.
    write(small / "result", "old")
    job = grid.submit(*there, "-wd", small, "--stage-out", "result", script="head -c 2M /dev/zero >result")
    assert "No space left" in grid.wait_state(job, "failed")["reason"]
    assert [(path.name, path.read_text()) for path in small.iterdir()] == [("result", "old")]
    grid.run("mount", "-o", "remount,size=4M", small)
    grid.ctl("stage", "fetch", job)
    assert (small / "result").stat().st_size == 2 << 20
    grid.run("umount", small)

    # A host's cache: what was there gives way, and what cannot fit leaves nothing behind.
    [agent] = (HOSTS_DIR / "node1/vartmp").glob("gridhelm-*/*/agent.log")
    cache = Path("/var/tmp", agent.parent.relative_to(HOSTS_DIR / "node1/vartmp"), "cache")
    hostctl("exec", "node1", "sh", "-c", f"mkdir -p {cache} && mount -t tmpfs -o size=1M tmpfs {cache}")
    for size in (700_000, 700_001):
        write(work / "input", noise(size))
        sync(grid, *there, "--stage-in", "input", script=f'[ "$(wc -c <input)" = {size} ]')
    write(work / "input", noise(2_000_000))
    job = grid.submit(*there, "--stage-in", "input", script="true")
    assert re.search("node1.*No space left", grid.wait_state(job, "error")["reason"])
    assert ".part" not in hostctl("exec", "node1", "ls", cache).stdout
    hostctl("exec", "node1", "umount", cache)
    grid.run("qmod", "-cj", job)
    grid.wait_state(job, "done")

    # The master's store keeps a reserve, so this one is full from the start. Results wait on their host.
    [store] = grid.home.glob("*/staged/~*")
    grid.run("mount", "-t", "tmpfs", "-o", "size=100M", "tmpfs", store)
    assert "disk has no room" in grid.run("qsub", "--stage-in", "input", input="true", check=False).stderr
    job = grid.submit(*there, "--stage-out", "dear", script="echo dear >dear")
    wait_for(lambda: "disk has no room" in grid.job(job)["reason"])
    grid.run("mount", "-o", "remount,size=1G", store)
    grid.wait_state(job, "done")
    assert (work / "dear").read_text() == "dear\n"
    grid.run("umount", "--lazy", store)


def test_offers_are_bounded_over_all_of_a_users_connections(grid, build_dir):
    def connect():
        with contextlib.chdir(grid.home / "default"):
            session = Session(socket.socket(socket.AF_UNIX))
            session.socket.connect("master.sock")
        session.call("hello", version=protocol)
        return session

    def offer_all(session):
        session.socket.sendall(b"".join(offers))
        return sum(b"on their way" in session.receive_bytes() for _ in offers)

    grid.ctl("start")
    # Offers count whatever becomes of them, and without a store they cost no work on the disk.
    (grid.home / "default/staged").touch()
    protocol = int(grid.run(build_dir / "gridhelm-agent", "--protocol").stdout)
    offers = [Session.frame("stage-offer", 1, contents=tuple(f"{first + i:064x}-1" for i in range(128)))
              for first in range(0, 3072, 128)]
    sessions = [connect() for _ in range(300_000 // (3072 + 64) + 1)]
    assert [bool(offer_all(session)) for session in sessions] == [False] * (len(sessions) - 1) + [True]

    # What closed connections have offered gives way.
    for session in sessions[:-1]:
        session.close()
    wait_for(lambda: not offer_all(sessions[-1]))
    sessions[-1].close()


def test_transfers_outlast_a_cut_link_and_a_lost_master(grid, work, hostctl):
    grid.add_hosts("node1")
    content = write(work / "input", noise(12_000_000))
    write(work / "result", "old")
    hostctl("rate", "node1", "500kbit")
    gate = grid.home.parent / "gate"
    terminal, inner = pty.openpty()
    os.set_blocking(terminal, False)
    shown = bytearray()

    def has_shown(text):
        try:
            shown.extend(os.read(terminal, 1 << 16))
        except BlockingIOError:
            pass
        return re.search(text.encode(), shown)

    write(work / "job.sh",
          f"touch {gate}.near; until [ -e {gate} ]; do sleep 0.1; done; cat input input >result")
    with grid.popen("qsub", "-sync", "y", "-q", "all.q@node1", "--stage-in", "input", "--stage-out", "result",
                    "job.sh", stdout=subprocess.DEVNULL, stderr=inner) as qsub:
        try:
            wait_for(lambda: has_shown(r"Copying inputs to node1: [1-9].*/11.4M"), lambda: shown)
            # The link would take minutes, and other jobs get past the transfer meanwhile.
            grid.ctl("host", "set", "node1", "slots=2")
            sync(grid, "-q", "all.q@node1", "-o", "/dev/null", "-j", "y", script="true")
            assert grid.job(1)["state"] == "waiting"
            assert "node1 is unreachable" not in grid.ctl("log").stdout
            grid.kill_master()
            hostctl("rate", "node1", "off")
            wait_for(gate.with_suffix(".near").exists)

            hostctl("rate", "node1", "500kbit")
            gate.touch()
            wait_for(lambda: re.match(r"Copying results from node1: [1-9]", grid.job(1)["reason"]))
            hostctl("cut", "node1")
            grid.wait_host("node1", "unreachable")
            grid.kill_master()
            assert (work / "result").read_text() == "old"
            hostctl("rate", "node1", "off")
            hostctl("restore", "node1")
            assert qsub.wait(60) == 0
        finally:
            qsub.kill()
            os.close(terminal)
            os.close(inner)
    assert (work / "result").read_bytes() == content * 2
    assert not list(work.glob(".*"))


def test_the_submit_dialog_offers_staging(grid, work, hostctl, launch):
    grid.add_hosts("node1")
    write(work / "input", noise(12_000_000))
    write(work / "job.sh", "#$ -q all.q@node1\nwc -c <input | tee size\n")
    console = launch()
    dialog = console.open("Submit Job")
    dialog.fill("Script or MPI Program", work / "job.sh")
    dialog.find("The job’s files cannot be seen on node1")
    [switch] = [widget for widget, name, _ in dialog.walk() if name.startswith("Copy Files to the Hosts") and
                "org.a11y.atspi.Action" in widget.call("Accessible", "GetInterfaces") and
                widget.role not in ("label", "list item")]
    switch.activate()
    dialog.fill("Inputs, Such as", "absent")
    dialog.fill("Results, Such as", "size")
    dialog.find(re.compile("--stage y --stage-in absent --stage-out size"))
    dialog.click("Submit")
    dialog.find(re.compile("no file or folder .*/absent"))
    dialog.fill("Inputs, Such as", "input")
    hostctl("rate", "node1", "500kbit")
    dialog.click("Submit")
    details = console.main.find("Job details")
    details.find(re.compile("Copying inputs to node1"))
    details.find("Copying files")
    hostctl("rate", "node1", "off")
    console.wait_output("12000000")
    grid.wait_state(1, "done")
    assert (work / "size").read_text() == "12000000\n"


@in_lab(1)
def test_on_a_shared_grid_files_are_touched_only_as_their_owner(lab):  # noqa: F811
    lab.add_hosts("node1")
    there = "-l", "h=node1"
    lab.bob.run("sh", "-c", "echo private >in; mkdir locked; chmod 500 locked")
    job = lab.bob.submit(*there, "--stage-in", "in", "--stage-out", "out", script="stat -c %U in . | tee out")
    lab.wait_state(job, "done")
    assert (lab.bob.home / "out").read_text() == "bob\nbob\n"
    assert (lab.bob.home / "out").stat().st_uid == UIDS["bob"]
    assert lab.bob.run("gridhelmctl", "job", "output", job).stdout == "bob\nbob\n"
    assert "Permission denied" in lab.carol.refusal("qsub", "--stage-in", lab.bob.home / "in", input="true")

    # Another user who has seen one private folder's name cannot take the next one first.
    seen = lab.bob.output_of(*there, "--stage", "y", script="pwd").strip()
    guess = re.sub(rf"\.{job + 1}\.", f".{job + 2}.", seen, count=1)
    assert guess != seen
    lab.carol.on("node1").run("env", "-C", "/", "mkdir", guess)
    lab.bob.output_of(*there, "--stage", "y", script="true")

    # root could write there, and bob cannot.
    job = lab.bob.submit(*there, "-wd", "locked", "--stage-out", "out", script="touch out")
    assert "Permission denied" in lab.wait_state(job, "failed")["reason"]
    assert not list((lab.bob.home / "locked").iterdir())

    # A delivery that gets only as far as the output adds it once, however often it is tried.
    lab.bob.run("sh", "-c", "echo old >log; touch errors; chmod 400 errors")
    half = lab.bob.submit(*there, "--stage", "y", "-o", "log", "-e", "errors",
                          script="echo new; echo bad >&2")
    lab.wait_state(half, "failed")
    lab.bob.run("chmod", "600", "errors")
    lab.bob.run("gridhelmctl", "stage", "fetch", half)
    assert [(lab.bob.home / name).read_text() for name in ("log", "errors")] == ["old\nnew\n", "bad\n"]

    # Nobody else gets those results, or content by its hash.
    name = next(Path("/var/lib/gridhelm/shared/staged/~bob").iterdir()).name
    with pytest.raises(Refused, match="no longer has"):
        lab.carol.connect().call("stage-read", content=name, length=1)
    assert lab.bob.connect().call("stage-read", content=name, length=1)["data"]
    parcel = bytes(lab.bob.connect().call("stage-list")["parcels"]["name"][:-1]).decode()
    with pytest.raises(Refused) as refusal:
        lab.carol.connect().call("stage-settle", name=parcel)
    assert refusal.value.code == DENIED and lab.carol.json("stage", "list")["results"] == []
    lab.bob.connect().call("stage-settle", name=parcel, problem="x" * 100_000)
    assert len(lab.bob.json("stage", "list")["results"][0]["reason"]) < 3000
    lab.bob.run("gridhelmctl", "stage", "discard", job)
    assert lab.bob.json("stage", "list")["results"] == []

    # A job that waits for another has its inputs read as its owner too.
    assert lab.bob.output_of(*there, "-hold_jid", half, "--stage-in", "in", script="cat in") == "private\n"
    late = lab.carol.submit(*there, "-h", "-hold_jid", half, "--stage-in", "link", script="cat link")
    lab.carol.run("ln", "-s", lab.bob.home / "in", "link")
    lab.carol.run("qrls", late)
    assert "Cannot copy the job’s inputs" in lab.wait_state(late, "error")["reason"]

    # Nor can a job's own texts grow past what a host's link and the lists of jobs carry.
    assert "-A is longer than 512" in lab.bob.refusal("qsub", "-A", "x" * 513, input="true")
    with pytest.raises(Refused, match="larger than 4 MiB"):
        lab.bob.connect().call("job-submit", spec={"command": Path("true"), "mail_when": "a" * (4 << 20)})
