"""What a job sees and what the agent reports, through the real master and real SSH hosts."""

from pathlib import Path

import pytest
from conftest import HOSTS_DIR, is_running, wait_for

ON_NODE = ["-q", "all.q@node1"]
TAG = "4711.25"  # a time for sleep that marks a test's processes
STUBBORN = f"""
    echo "$TMPDIR" > tmpdir; mkdir -p "$TMPDIR/a/b"; chmod 0 "$TMPDIR/a/b" "$TMPDIR/a"; ln -s "$PWD" "$TMPDIR"
    (trap '' TERM; exec sleep {TAG}) &
    sh -c 'kill -STOP $$' {TAG} &
    setsid sleep {TAG} &
    (env -i setsid sleep {TAG} &)
    sh -c 'while :; do (sleep 0.5 &); sleep 0.01; done' {TAG} &
    perl -MPOSIX -e 'open F, ">ready"; for (1 .. 20000) {{ fork and exit; setsid }} sleep 600' {TAG} &
    wait
"""


def tagged():
    """The tagged processes of head and of all hosts."""
    def is_tagged(folder):
        try:
            return TAG.encode() in (folder / "cmdline").read_bytes().split(b"\0")
        except OSError:
            return False

    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if is_tagged(folder)]


def output_of(grid, *args, script, **options):
    log = grid.work / "output"
    log.unlink(missing_ok=True)
    grid.run("qsub", "-cwd", "-sync", "y", "-j", "y", "-o", log, *args, input=script, **options)
    return log.read_text(errors="surrogateescape")


def kill_agent(hostctl, host):
    pid = hostctl("exec", host, "pgrep", "-f", "gridhelm-agent serve").stdout.split()
    assert len(pid) == 1 and int(pid[0]) > 1
    hostctl("exec", host, "bash", "-c", f"kill -KILL {pid[0]}")


@pytest.fixture
def profile():
    path = Path.home() / ".bash_profile"
    yield path
    path.unlink(missing_ok=True)


def test_delete_ends_every_process_and_removes_the_scratch_folder(grid):
    grid.add_hosts("node1")
    bystander = grid.popen("sleep", "600")
    job = grid.submit(*ON_NODE, script=STUBBORN)
    wait_for(lambda: (grid.work / "ready").exists() and len(tagged()) >= 5, "the job's processes")
    scratch = Path((grid.work / "tmpdir").read_text().strip())
    grid.run("qdel", job)
    wait_for(lambda: not scratch.exists(), "the scratch folder to go")
    assert not tagged()
    assert (grid.work / "ready").exists() and bystander.poll() is None
    bystander.kill()
    bystander.wait()


def test_what_a_script_leaves_running_ends_with_it(grid):
    assert output_of(grid, script=f"(setsid sleep {TAG} &); echo done") == "done\n"
    assert not tagged()


def test_a_job_outlives_its_agent(grid, hostctl):
    grid.add_hosts("node1")
    job = grid.submit(*ON_NODE, script="""
        echo >> runs; until [ -e go ]; do sleep 0.05; done; qhost > hosts; exit 7""")
    wait_for((grid.work / "runs").exists, "the job")
    kill_agent(hostctl, "node1")
    assert output_of(grid, *ON_NODE, script="touch go; hostname") == "node1\n"
    assert grid.wait_state(job, "failed")["exit_status"] == 7
    assert (grid.work / "runs").read_text() == "\n"
    assert "node1" in (grid.work / "hosts").read_text()


def test_a_crash_keeps_results_fails_running_jobs_and_leaves_no_scratch_folder(grid, hostctl):
    grid.add_hosts("node1", slots=2)
    running = grid.submit(*ON_NODE, script="echo $TMPDIR > new; mv new tmpdir; sleep 600")
    ended = grid.submit(*ON_NODE, script="touch waiting; until [ -e go ]; do sleep 0.02; done; exit 7")
    wait_for(lambda: (grid.work / "tmpdir").exists() and (grid.work / "waiting").exists(), "the jobs")
    grid.kill_master()
    (grid.work / "go").touch()
    spool = list(HOSTS_DIR.glob("node1/vartmp/*/*/spool/*"))
    wait_for(lambda: any(b"exit_status" in path.read_bytes() for path in spool), "the result in the spool")
    hostctl("crash", "node1")
    hostctl("boot", "node1")
    grid.ctl("start")

    assert grid.wait_state(ended, "failed")["exit_status"] == 7
    assert "restarted" in grid.wait_state(running, "failed")["reason"]
    scratch = Path((grid.work / "tmpdir").read_text().strip())
    wait_for(lambda: not scratch.exists(), "the scratch folder to go")


def test_the_environment_has_three_layers(grid, profile):
    profile.write_text("echo Welcome; read answer; export A=profile B=profile C=profile JOB_ID=profile\n")
    grid.add_hosts("node1", env={"LEAK": "master"})
    script = 'echo "$A|$B|$C|${LEAK-}|${JOB_ID//[0-9]/}|$LD_LIBRARY_PATH|$(type -t greet)|$ODD|$(umask)"'
    odd = "a\nb, \udcff='" + "x" * 100000
    sent = {"B": "V", "C": "V", "JOB_ID": "V", "LD_LIBRARY_PATH": "/my/lib", "ODD": odd,
            "BASH_FUNC_greet%%": "() { echo hi; }"}
    assert (output_of(grid, *ON_NODE, "-V", "-v", "C=v", script=script, env=sent, umask=0o27) ==
            f"profile|V|v|||/my/lib|function|{odd}|0027\n")

    profile.write_text("export A=edited\n")
    wait_for(lambda: output_of(grid, *ON_NODE, script="echo $A") == "edited\n", "the new profile")


def test_a_job_submitted_from_a_job_inherits_none_of_its_variables(grid):
    (grid.work / "inner.sh").write_text('echo "$MINE|${PE-}|${PE_HOSTFILE-}|$SGE_TASK_ID|$NSLOTS"\n'
                                        "env | grep -c -e backing_directory -e mpi_hostfile || true\n")
    grid.add_hosts("node1", slots=2)
    output_of(grid, *ON_NODE, "-pe", "smp", "2", "-t", "3",
              script="export MINE=1; qsub -V -cwd -o inner.log inner.sh")
    wait_for(lambda: (grid.work / "inner.log").exists() and
             (grid.work / "inner.log").read_text() == "1|||undefined|1\n0\n", "the inner job's output")


def test_bound_jobs_get_cores_of_their_own_and_others_are_not_pinned(grid):
    grid.add_hosts("node1", slots=3)
    script = "grep Cpus_allowed_list /proc/self/status > new$JOB_ID; mv new$JOB_ID cpus$JOB_ID; sleep 600"
    bound = ["-binding", "linear:1"]
    jobs = [grid.submit(*ON_NODE, *options, script=script) for options in (bound, bound, [])]
    files = [grid.work / f"cpus{job}" for job in jobs]
    wait_for(lambda: all(map(Path.exists, files)), "the jobs")
    first, second, unbound = (path.read_text() for path in files)
    assert unbound in Path("/proc/self/status").read_text()
    assert first != second or first == unbound  # a machine with one core cannot tell


def test_notify_warns_before_it_stops_and_before_it_kills(grid):
    log = grid.work / "log"
    grid.ctl("queue", "set", "all.q", "notify=1")
    job = grid.submit("-notify", "-o", log, "-e", "/dev/null", script="""
        trap 'echo USR1' USR1; trap 'echo USR2' USR2; echo $$; while :; do sleep 0.05; done""")
    pid = int(wait_for(lambda: log.exists() and log.read_text(), "the job"))
    grid.wait_state(job, "running")
    grid.run("qmod", "-sj", job)
    wait_for(lambda: "State:\tT" in Path(f"/proc/{pid}/status").read_text(), "the job to stop")
    grid.run("qdel", job)
    wait_for(lambda: not is_running(pid), "the job to end")
    assert log.read_text().split()[1:] == ["USR1", "USR2"]


def test_a_load_sensor_is_used_and_its_faults_are_reported(grid):
    def use_sensor(name, answer):
        path = grid.work / name
        path.write_text(f'#!/bin/sh\nwhile read line && [ "$line" != quit ]; do {answer}; done\n')
        path.chmod(0o700)
        grid.ctl("host", "set", "localhost", f"load_sensor={path}")

    def wait_reason(words):
        wait_for(lambda: words in (grid.host("localhost")["reason"] or ""), lambda: grid.host("localhost"))

    use_sensor("rubbish", "echo begin; echo nonsense; echo end")
    wait_reason("nonsense")
    use_sensor("ending", "exit 3")
    wait_reason("status 3")
    use_sensor("hanging", f"sleep {TAG}")
    wait_reason("hangs")
    use_sensor("good", "echo begin; echo $(hostname):cpu:61.5; echo end")
    wait_for(lambda: grid.host("localhost")["load"]["cpu"] == 61.5 and not tagged(), "the sensor's value")
    assert grid.host("localhost")["state"] == "up" and not grid.host("localhost")["reason"]


@pytest.mark.root
def test_a_cpu_quota_shows_in_the_speed(grid, hostctl):
    grid.add_hosts("node1")
    speed = wait_for(lambda: grid.host("node1")["speed"], "a speed")
    hostctl("slow", "node1", "25")
    wait_for(lambda: grid.host("node1")["speed"] == pytest.approx(speed / 4, abs=1), "a quarter of it")
