"""Open MPI across two SSH hosts that hold no keys for each other."""

from collections import Counter
from pathlib import Path

import pytest
from conftest import wait_for
from test_agent import TAG, kill_agent, output_of, tagged
from test_limits import EAT

FOUR_RANKS = ["-pe", "mpi", "4"]


@pytest.fixture
def pair(grid):
    grid.add_hosts("node1", "node2", slots=2)
    grid.ctl("host", "disable", "localhost")
    return grid


def wait_for_ranks(grid):
    wait_for(lambda: len(list(grid.work.glob("rank.*"))) == 4, "four ranks")


def test_mpirun_uses_exactly_the_allotment_and_ranks_get_the_variables(pair):
    output = output_of(pair, "-pe", "mpi", "3", "-v", "SENT=a b", script="""
        exec 2> warnings; export SET=c
        mpirun sh -c 'test -d "$TMPDIR" && echo "$(hostname)|$SENT|$SET|$(nproc)"'
        mpirun -n 4 true > /dev/null 2>&1 || echo refused""")
    *ranks, last = output.splitlines()
    assert sorted(Counter(line.split("|")[0] for line in ranks).values()) == [1, 2]
    assert {line.split("|", 1)[1] for line in ranks} == {f"a b|c|{pair.run('nproc').stdout.strip()}"}
    assert last == "refused"


def test_mpirun_without_a_parallel_environment_has_one_slot(grid):
    assert output_of(grid, script="mpirun echo rank 2> warnings") == "rank\n"


@pytest.mark.root
def test_the_same_private_network_on_each_host_does_not_hang_a_job(grid, hostctl, build_dir):
    for host in ("node1", "node2"):
        hostctl("exec", host, "sh", "-ec", "ip link add docker0 type bridge; "
                "ip addr add 172.17.0.1/16 dev docker0; ip link set docker0 up")
    try:
        grid.add_hosts("node1", "node2", slots=2)
        grid.ctl("host", "disable", "localhost")
        output = output_of(grid, *FOUR_RANKS, script=f"mpirun {build_dir}/gridhelm-primes; env")
        assert "5133" in output and "UCX_NET_DEVICES=eth0\n" in output
    finally:
        for host in ("node1", "node2"):
            hostctl("exec", host, "ip", "link", "del", "docker0")


def test_deleting_a_hung_job_leaves_nothing_on_any_host(pair, hostctl):
    (pair.work / "hang").write_text(f"""
        trap '' TERM; (setsid sleep {TAG} &)
        n=$OMPI_COMM_WORLD_RANK; echo "$TMPDIR" > new.$n; mv new.$n rank.$n
        kill -STOP $$""")
    before = {host: hostctl("exec", host, "ls", "/dev/shm").stdout for host in ("node1", "node2")}
    job = pair.submit(*FOUR_RANKS, script=f"mpirun sh hang {TAG}")
    wait_for_ranks(pair)
    folders = {Path(path.read_text().strip()) for path in pair.work.glob("rank.*")}
    assert len(folders) == 2 and len(tagged()) >= 8
    pair.run("qdel", job)
    wait_for(lambda: not any(map(Path.exists, folders)), "the scratch folders to go")
    assert not tagged()
    for host in ("node1", "node2"):
        assert hostctl("exec", host, "pgrep", "-l", "orted|mpirun|qrsh", check=False).stdout == ""
        wait_for(lambda: hostctl("exec", host, "ls", "/dev/shm").stdout == before[host], "/dev/shm to empty")


def test_a_run_survives_the_master_and_both_agents(pair, hostctl, build_dir):
    (pair.work / "late").write_text(f"""
        touch rank.$OMPI_COMM_WORLD_RANK; until [ -e go ]; do sleep 0.05; done
        exec {build_dir}/gridhelm-primes""")
    job = pair.submit(*FOUR_RANKS, "-o", "output", script="mpirun sh late")
    wait_for_ranks(pair)
    pair.kill_master()
    kill_agent(hostctl, "node1")
    kill_agent(hostctl, "node2")
    (pair.work / "go").touch()
    wait_for(lambda: "5133" in (pair.work / "output").read_text(), "the count, with no master")
    pair.ctl("start")
    assert pair.wait_state(job, "done")["exit_status"] == 0


def test_a_memory_limit_holds_for_remote_ranks(pair):
    (pair.work / "eat").write_text(f"[ $OMPI_COMM_WORLD_RANK = 3 ] && {EAT.format(150)}; sleep 600")
    job = pair.submit(*FOUR_RANKS, "-l", "h_rss=50M", "-e", "errors", script="mpirun sh eat")
    assert "h_rss=100M" in pair.wait_state(job, "failed")["reason"]
    wait_for(lambda: "h_rss=100M" in (pair.work / "errors").read_text(), "the note in the error file")
