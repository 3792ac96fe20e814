"""One set of tasks on the built-in engine, Slurm and Grid Engine; and what can go wrong with a cluster."""

import re
import subprocess
from pathlib import Path

import pytest

from clusters import N_SLOTS, clusters_fixture, use_cluster_fixture  # noqa: F401
from conftest import SSH_CONFIG, run, wait_for
from test_hosts import PASSWORDS, ctl_on_terminal, set_password, write_config

pytestmark = pytest.mark.root

ODD = "a b|c;d \"e\" 'f' <é>%j"
UNTIL_GO = "echo began; until [ -e go ]; do sleep 0.1; done"
STUBBORN = "trap '' TERM INT; echo began; while :; do sleep 0.1; done"


def wait_output(grid, job, text, *options):
    def read():
        return grid.ctl("job", "output", job, *options, check=False).stdout

    return wait_for(lambda: text in read() and read(), lambda: f"{text!r} in {read()!r} of {grid.job(job)}")


@pytest.fixture(params=["builtin", "slurm over ssh", "gridengine here"])
def host(request, grid):
    """Turns the grid into one of the engine's with one host, and gives that host's name."""
    engine, _, way = request.param.partition(" ")
    if engine == "builtin":
        grid.ctl("host", "set", "head", f"slots={N_SLOTS}")
        return "head"
    cluster = request.getfixturevalue("use_cluster")(engine)
    cluster.attach(grid, via=way == "over ssh")
    assert grid.json("status")["engine"] == engine
    return cluster.host


def test_the_main_tasks(grid, host):
    folder = grid.work / ODD
    folder.mkdir()
    (grid.work / "odd.py").write_text(
        "#!/usr/bin/python3\nimport os, sys\n"
        "print(os.getcwd(), os.environ['JOB_NAME'], os.environ['WORDS'], *sys.argv[1:], sep='\\n')\n"
        f"assert os.environ['SGE_O_WORKDIR'] == {str(grid.work)!r} and os.environ['DOS'] == 'a\\r\\nb'\n"
        "print('job', os.environ['JOB_ID'], file=sys.stderr)\nsys.exit(3)\n")

    # A disabled host takes no jobs, and says why.
    grid.ctl("host", "disable", host, "--reason", "fan | \"two\"")
    assert "fan | \"two\"" in grid.wait_host(host, "disabled")["reason"]
    odd = grid.submit("-N", ODD, "-wd", folder, "-o", f"{ODD}.txt", "-v", "WORDS,DOS", "odd.py", ODD, "$x",
                      env={"WORDS": f"{ODD},\n$HOME", "DOS": "a\r\nb"})
    array = grid.submit("-t", "2-6:2", "-o", folder, "-j", "y", "-N", "tasks",
                        script="echo $SGE_TASK_ID; [ $SGE_TASK_ID != 4 ] || exit 7")
    mpi = grid.submit("-pe", "mpi", 2, "-b", "y", "mpirun",
                      "--allow-run-as-root", "--bind-to", "none", "printenv", "OMPI_COMM_WORLD_RANK")
    slow = grid.submit("-N", "slow", "-l", "h_rt=600", script=UNTIL_GO)
    stubborn = grid.submit(script=STUBBORN)
    follower = grid.submit("-hold_jid", "slow", script="true")
    held, unwanted = grid.submit("-h", script="true"), grid.submit("-h", "-t", "1-9", script="true")
    assert grid.job(odd)["state"] == "waiting"
    wait_for(lambda: re.search("disabled|drained", grid.job(odd)["reason"]), lambda: grid.job(odd))
    wait_for(lambda: re.search("job", grid.job(follower)["reason"]), lambda: grid.job(follower))

    grid.run("qhold", slow)
    grid.run("qalter", "-p", "-10", slow)
    assert [grid.job(slow)[key] for key in ("state", "priority")] == ["held", -10]
    grid.run("qrls", slow)
    grid.run("qdel", f"{unwanted}.3-9:2")
    listed = grid.run("qstat").stdout
    assert re.search(rf"^ +{unwanted} .* hqw .* 1-2:1,4,6,8$", listed, re.M), listed
    grid.run("qdel", unwanted)
    grid.ctl("host", "enable", host)
    assert grid.wait_host(host, "up")["slots"] == N_SLOTS
    assert "lost" not in grid.ctl("log").stdout

    job = grid.wait_state(odd, "failed")
    assert (job["name"], job["exit_status"], job["hosts"]) == (ODD, 3, [host])
    assert wait_output(grid, odd, "$x") == f"{folder}\n{ODD}\n{ODD},\n$HOME\n{ODD}\n$x\n"
    assert (folder / f"{ODD}.txt").exists()
    assert wait_output(grid, odd, "job", "--stderr") == f"job {odd}\n"
    job = grid.wait_state(array, "failed")
    assert (job["exit_status"], job["n_tasks"], job["n_done"], job["n_failed"]) == (7, 3, 2, 1)
    assert (folder / f"tasks.o{array}.6").read_text() == wait_output(grid, f"{array}.6", "6") == "6\n"
    assert grid.wait_state(mpi, "done")["slots"] == 2
    assert sorted(wait_output(grid, mpi, "1").split()) == ["0", "1"]
    assert grid.wait_state(unwanted, "deleted")["exit_status"] is None

    wait_output(grid, slow, "began")
    grid.wait_state(slow, "running")
    grid.run("qmod", "-sj", slow)
    grid.wait_state(slow, "suspended")
    assert re.search(rf"^ +{slow} .* s .*@{host}", grid.run("qstat").stdout, re.M)
    grid.run("qmod", "-usj", slow)
    wait_output(grid, stubborn, "began")
    grid.run("qdel", "-f", stubborn)
    assert grid.job(follower)["state"] == "waiting"
    grid.run("qrls", held)
    (grid.work / "go").touch()
    assert grid.run("qsub", "-cwd", "-sync", "y", input="exit 5", check=False).returncode == 5
    for job, state in {slow: "done", follower: "done", held: "done", stubborn: "deleted"}.items():
        grid.wait_state(job, state)
    assert re.search(r"^exit_status +3", grid.run("qacct", "-j", odd).stdout, re.M)
    assert grid.run("qdel", 9999, check=False).returncode == 1
    assert grid.run("qstat").stdout == ""

    wait_for(lambda: None not in [grid.host(host)["load"][key] for key in ("cpu", "mem")], "the load")
    load = grid.host(host)["load"]
    assert 0 <= load["cpu"] <= 100 and 0 <= load["mem"] <= 100
    assert host in grid.run("qhost").stdout


def make_wrapper(folder, command, script):
    """A stand-in that comes first on the PATH, in which "real" runs the engine's own command."""
    folder.mkdir(exist_ok=True)
    path = folder / command
    path.write_text(f'#!/bin/sh\nreal() {{ PATH=${{PATH#*:}} {command} "$@"; }}\ncd {folder}\n{script}\n')
    path.chmod(0o755)


def test_slurm_behind_a_broken_link(grid, use_cluster, hostctl, tmp_path):
    cluster = use_cluster("slurm")
    tools = tmp_path / "tools"
    make_wrapper(tools, "sbatch",
                 f'echo >>calls; until [ -e pass ]; do sleep 0.1; done; cd {grid.work}; real "$@"')
    make_wrapper(tools, "squeue",
                 'echo >>surveys; [ ! -e down ] || { echo no controller >&2; exit 1; }; real "$@"')
    (tools / "pass").touch()
    cluster.attach(grid, setup=cluster.setup(PATH=f"{tools}:/usr/bin:/bin", SQUEUE_USERS="bin"))
    job = grid.submit(script=f"{UNTIL_GO}; exit 4")
    grid.wait_state(job, "running")

    # The engine is down: what was last known stays, and says that it is stale.
    (tools / "down").touch()
    listed = wait_for(lambda: (result := grid.run("qstat")).stderr and result, "a warning")
    assert "stale" in listed.stderr and "no controller" in listed.stderr
    assert re.search(rf"^ +{job} .* r ", listed.stdout, re.M)
    assert "does not exist" not in grid.run("qstat", "-j", 9999, check=False).stderr
    (tools / "down").unlink()
    wait_for(lambda: "stale" not in grid.json("status"), "the cluster to answer")

    # The link breaks while sbatch runs, and the master is killed too. Meanwhile a job ends.
    (tools / "pass").unlink()
    with grid.popen("qsub", "-cwd", "-h", "-N", "once", "-b", "y", "true") as lost:
        wait_for(lambda: len((tools / "calls").read_text()) == 2, "sbatch to be called")
        hostctl("cut", cluster.host)
        (tools / "pass").touch()
        (grid.work / "go").touch()
        wait_for(lambda: "stale" in grid.json("status"), "the link to be missed")
        assert lost.poll() is None
        grid.kill_master()
    assert grid.job(job)["state"] == "running"
    assert "Nothing was done" in grid.run("qdel", job, check=False).stderr

    def names():
        return run("hostctl", "exec", cluster.host, "env", *cluster.assignments(), "squeue", "-ho%j").stdout

    wait_for(lambda: "once" in names(), names)
    hostctl("restore", cluster.host)
    assert grid.wait_state(job, "failed")["exit_status"] == 4
    wait_for(lambda: "was lost. It is job" in grid.ctl("log").stdout, "the submission to be found")
    assert [row["state"] for row in grid.json("job", "list") if row["name"] == "once"] == ["held"]
    assert len((tools / "calls").read_text()) == 2

    # Many questions share one survey.
    before = len((tools / "surveys").read_text())
    loop = "for i in {1..40}; do qstat >/dev/null; done; echo $SECONDS"
    seconds = int(grid.run("bash", "-c", loop).stdout)
    assert len((tools / "surveys").read_text()) - before <= seconds + 4


@pytest.mark.parametrize("engine, command, complaint", [
    ("slurm", "sbatch", "Socket timed out on send/recv operation"),
    ("gridengine", "qsub", "failed receiving gdi request response for mid=1")], ids=["slurm", "gridengine"])
def test_an_unconfirmed_submission(grid, use_cluster, tmp_path, engine, command, complaint):
    cluster = use_cluster(engine)
    tools = tmp_path / "tools"
    make_wrapper(tools, command, f'real "$@" >/dev/null; echo {complaint} >&2; exit 1')
    make_wrapper(tools, "qping", "")
    cluster.attach(grid, setup=cluster.setup(PATH=f"{tools}:{cluster.env['PATH']}"))
    job = grid.submit("-h", script="true")
    assert cluster.list_jobs() == [str(job)]

    # What cannot be translated is refused by name, before the engine hears of it.
    refused = {"slurm": [["-l", "matlab=1"], ["-binding", "linear:1"], ["-pe", "orte", "2"],
                         ["-soft", "-q", "all"]],
               "gridengine": [["-hold_jid_ok", str(job)], ["-o", "a,b"]]}
    for option in refused[engine]:
        result = grid.run("qsub", *option, input="true", check=False)
        assert result.returncode != 0 and f"has nothing that matches “{option[0]}" in result.stderr
    assert grid.run("qalter", "-pe", "nosuch", 2, job, check=False).returncode != 0
    assert "own commands" in grid.run("qconf", "-sconf", check=False).stderr
    assert "qrsh" in grid.run("qrsh", "true", check=False).stderr
    assert "does not have" in grid.run("qsub", "-wd", "/no/where", input="true", check=False).stderr
    assert cluster.list_jobs() == [str(job)]


def test_jobs_that_others_submitted_and_ends_that_slurm_forgot(grid, use_cluster):
    slurm, gridengine = use_cluster("slurm"), use_cluster("gridengine")
    (grid.work / "job.sh").write_text(
        f"#!/bin/sh\n#SBATCH -J named\n#SBATCH -o own-%j.log\n{UNTIL_GO}; exit 6\n")
    theirs = int(gridengine.run("qsub", "-terse", "-cwd", "-S", "/bin/sh", "-o", "$JOB_ID.log",
                                "job.sh").stdout)
    slurm.attach(grid, "one")
    ours = grid.submit("job.sh")
    wait_output(grid, ours, "began")
    assert grid.job(ours)["name"] == "named" and (grid.work / f"own-{ours}.log").exists()
    assert "invalid partition" in grid.run("qsub", "-q", "nosuch", "job.sh", check=False).stderr
    grid.ctl("stop", "--all")

    gridengine.attach(grid, "two")
    wait_output(grid, theirs, "began")
    (grid.work / "go").touch()
    assert grid.wait_state(theirs, "failed")["exit_status"] == 6
    engines = {row["name"]: row["engine"] for row in grid.json("grid", "list")}
    assert engines == {"one": "slurm", "two": "gridengine"}
    grid.ctl("grid", "remove", "two")
    assert not (grid.home / "two").exists()

    # Slurm takes a while to forget. This makes it seem to have, while no master was looking.
    wait_for(lambda: not slurm.list_jobs(), "the job to end")
    tools = grid.work / "tools"
    make_wrapper(tools, "squeue", 'real "$@" --states=running')
    settings = grid.home / "one/cluster.conf"
    settings.write_text(settings.read_text().replace("PATH=", f"PATH={tools}:"))
    grid.env["GRIDHELM_GRID"] = "one"
    assert grid.wait_state(ours, "failed")["exit_status"] == 6
    notes = Path.home() / ".cache/gridhelm" / (grid.home / "one/id").read_text()
    wait_for(lambda: grid.run("qstat") and not list(notes.iterdir()), lambda: list(notes.iterdir()))


def test_an_array_that_is_written_for_slurm(grid, use_cluster):
    cluster = use_cluster("slurm")
    cluster.attach(grid)
    folder = grid.work / "a,b:c $USER"
    folder.mkdir()
    from_one = grid.submit("-wd", folder, script=f"#SBATCH --array=1-2\n{UNTIL_GO}")

    # A name is that of a job which the master has not seen yet. It keeps every task waiting.
    cluster.run("sbatch", "--hold", "-J", "first", "--wrap", "true")
    from_zero = grid.submit("-hold_jid", "first", script="#SBATCH -a 0-3\ntrue")
    grid.run("qhold", f"{from_zero}.0-1")
    grid.run("qdel", f"{from_zero}.0")
    tasks = {task["tasks"]: task["state"] for task in grid.job(from_zero)["task_states"]}
    assert tasks == {"1": "held", "2-3:1": "waiting"}
    grid.run("qdel", from_zero)
    grid.wait_state(from_zero, "deleted")
    assert len(set(re.findall("^taskid.*", grid.run("qacct", "-j", from_zero).stdout, re.M))) == 4

    wait_output(grid, f"{from_one}.2", "began")
    (folder / "go").touch()
    assert grid.wait_state(from_one, "done")["n_tasks"] == 2


@pytest.mark.own_hosts(sshd=PASSWORDS)
def test_a_password_and_a_job_that_only_its_receipt_knows(grid):
    """The stand-in for Slurm lists nothing, and runs a job without ever saying that it took it."""
    tools = grid.work / "tools"
    for command in ["scontrol", "squeue", "sinfo"]:
        make_wrapper(tools, command, "")
    make_wrapper(tools, "sbatch", "cat >job; echo >>calls; echo Socket timed out; exit 1")
    set_password()
    config = write_config(grid, identity=grid.work / "none")
    add = ["grid", "add", "site", "--engine", "slurm", "--via", "node1", "-F", config, "--interval", 1,
           "--setup", f"PATH={tools}:$PATH"]
    assert ctl_on_terminal(grid, add, ("Password", "trout"), ("Password", "swordfish"))[0] == 0
    grid.env["GRIDHELM_GRID"] = "site"

    with grid.popen("qsub", "-cwd", "-b", "y", "exit 3", stderr=subprocess.PIPE) as qsub:
        wait_for((tools / "calls").exists, "sbatch to be called")
        grid.ctl("stop")
        assert "Do not submit it again" in qsub.stderr.read()
    assert run("env", "SLURM_JOB_ID=7", "sh", tools / "job", check=False).returncode == 3

    assert "gridhelmctl grid login" in grid.run("qstat").stderr
    assert "gridhelmctl grid login" in grid.run("qsub", "-b", "y", "true", check=False).stderr
    assert ctl_on_terminal(grid, ["grid", "login"], ("Password", "swordfish"))[0] == 0
    assert grid.wait_state(7, "failed")["exit_status"] == 3
    assert len((tools / "calls").read_text()) == 1
    assert not [path for path in grid.home.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()]


def test_attaching_fails_cleanly(grid):
    def refusal(*options):
        result = grid.ctl("grid", "add", "site", *options, check=False)
        assert result.returncode == 1 and not (grid.home / "site").exists()
        return result.stderr

    for name in ["id", "uname"]:
        (grid.work / name).symlink_to(f"/usr/bin/{name}")
    assert "“slurm” or “gridengine”" in refusal("--engine", "pbs")
    assert "not on the PATH" in refusal("--engine", "slurm", "--via", "node3", "-F", SSH_CONFIG,
                                        "--setup", f"PATH={grid.work}")
    for command in ["qping", "qconf", "qstat"]:
        make_wrapper(grid.work / "tools", command, "")
    (grid.work / ".sge_qstat").write_text("-u * -l arch=x\n")
    assert ".sge_qstat makes qstat hide jobs" in refusal(
        "--engine", "gridengine", "--setup", f"PATH={grid.work}/tools:/usr/bin:/bin HOME={grid.work}")
    assert "host key" in refusal("--engine", "slurm", "--via", "node3", "-F", "/dev/null")
    grid.ctl("start")
    assert "already a grid" in grid.ctl("grid", "add", "default", "--engine", "slurm", check=False).stderr
    assert "not an attached cluster" in grid.ctl("grid", "remove", "default", check=False).stderr
