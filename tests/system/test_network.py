"""The network probe on real hosts. tests/network has the breadth, and bench/network the accuracy."""

import contextlib
import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401

NODE2 = "10.77.1.2"
ONLY_NODES = "*@node1,*@node2"
PATIENT = "probe_timeout=60"
PROBE_S = 240  # only on a very busy machine


@contextlib.contextmanager
def broken_link(hostctl, silent):
    """Between node1 and node2 only. Packets are lost, or refused at once."""
    fault = (["neigh", NODE2, "lladdr", "02:77:00:00:99:99", "dev", "eth0"] if silent
             else ["route", "unreachable", NODE2])
    hostctl("exec", "node1", "ip", fault[0], "replace", *fault[1:])
    try:
        yield
    finally:
        hostctl("exec", "node1", "ip", fault[0], "del", *fault[1:])


def by_pair(pairs):
    return {(pair["from"], pair["to"]): pair for pair in pairs}


def probe(grid, *hosts):
    result = grid.ctl("network", "probe", "--wait", "--json", *hosts, timeout=PROBE_S)
    return by_pair(json.loads(result.stdout))


def test_whole_probe_outlasts_its_master_and_finds_a_shaped_host(grid, hostctl):
    grid.add_hosts("node[1-3]", slots=1)
    grid.ctl("config", "set", PATIENT)
    hostctl("rate", "node3", "30mbit")
    job = grid.json("network", "probe")["job"]
    wait_for(lambda: grid.json("network", "show"))
    grid.kill_master()
    hosts = grid.wait_state(job, "running", "lost", "done")["hosts"]
    wait_for(lambda: grid.job(job)["state"] not in ("running", "lost"), timeout=PROBE_S)
    assert grid.job(job)["state"] == "done" and len(hosts) == 4

    pairs = by_pair(grid.json("network", "show"))
    assert sorted(pairs) == [(a, b) for a in sorted(hosts) for b in sorted(hosts) if a <= b]
    for pair in pairs.values():
        assert pair["latency_us"] > 0 and pair["bandwidth_bytes_per_s"] > 0 and len(pair["points"]) >= 6
        assert pair["state"] != "failed"
    assert len({frozenset((row["from"], row["to"])) for row in grid.json("network", "shared")}) == 6
    assert {row["ranks"] for row in grid.json("network", "broadcast")} == {4}

    def stands_out():
        pairs = by_pair(grid.json("network", "show"))
        return (all(pairs[host, "node3"]["state"] == "slow" for host in ("head", "node1", "node2"))
                and ["node3"] in [group["hosts"] for group in grid.json("network", "groups")])

    # Other load can make the sound links look as slow as the shaped one, until that is slower still.
    for rate in "8mbit", "2mbit":
        if not stands_out():
            hostctl("rate", "node3", rate)
            probe(grid)
    assert stands_out()
    assert re.search(r"^head +node3 .* slow ", grid.ctl("network", "show").stdout, re.M)

    assert len(grid.json("network", "show", "node3")) == 4
    grid.ctl("host", "remove", "node3")
    assert len(grid.json("network", "show")) == 6


def test_dead_link_keeps_a_job_waiting_until_it_is_mended(grid, hostctl):
    grid.add_hosts("node[1-2]", slots=1)
    grid.ctl("config", "set", "probe_timeout=1")
    with broken_link(hostctl, silent=True):
        pairs = probe(grid, "node1", "node2")
    assert [pair["state"] for pair in pairs.values()] == ["ok", "failed", "ok"]
    assert pairs["node1", "node2"]["bandwidth_bytes_per_s"] is None
    assert grid.json("network", "problems")[0]["hosts"] == ["node1", "node2"]

    grid.kill_master()
    job = grid.submit("-pe", "mpi", 2, "-q", ONLY_NODES, "-b", "y", "true")
    for host in "node1", "node2":
        grid.wait_host(host, "up")
    assert re.search("the link between node. and node. has failed", grid.job(job)["reason"])
    grid.ctl("config", "set", PATIENT)
    probe(grid, "node[1-2]")
    grid.wait_state(job, "done")
    grid.ctl("network", "forget")
    assert grid.json("network", "show") == []


def test_probe_gives_up_on_a_lost_host(grid, hostctl):
    grid.add_hosts("node1", slots=1)
    grid.ctl("config", "set", "probe_timeout=1")
    grid.wait_state(grid.submit("-q", "*@node1", script="sleep 1000"), "running")
    job = grid.json("network", "probe", "head", "node1")["job"]
    hostctl("cut", "node1")
    assert grid.wait_state(job, "deleted")["reason"] == "Given up, because node1 is unreachable."


def test_output_that_cannot_be_read_is_not_nothing_found(grid):
    grid.add_hosts("node1", slots=1)
    grid.ctl("host", "set", "head", "slots=1")
    job = grid.submit("-pe", "mpi", 2, "-j", "y", "-o", "log", script="rm log; exit 1")
    grid.wait_state(job, "failed")
    diagnosis = grid.json("job", "diagnose", job)
    assert diagnosis["partial"] and "nothing found" not in diagnosis["message"]
    assert "could not be read" in diagnosis["remarks"][-1]


def test_refusals_and_a_host_that_compiles_the_program(grid, build_dir):
    for name in "gridhelmd", "gridhelm-agent", "gridhelmctl":
        shutil.copy(build_dir / name, grid.work)
    grid.run(grid.work / "gridhelmctl", "start")
    grid.ctl("config", "set", PATIENT)

    def refusal(*args, **options):
        result = grid.ctl("network", *args, check=False, **options)
        assert result.returncode == 1
        return result.stderr

    assert "has not been probed" in grid.ctl("network", "show").stdout
    assert "nowhere" in refusal("probe", "nowhere")
    grid.ctl("host", "disable", "head")
    assert "head is disabled" in refusal("probe", "localhost")
    assert "No host" in refusal("probe")
    grid.ctl("host", "enable", "head")

    grid.ctl("host", "set", "head", "slots=1")
    blocker = grid.submit(script="sleep 1000")
    grid.wait_state(blocker, "running")
    job = grid.json("network", "probe")["job"]
    assert f"under way, as job {job}" in refusal("probe")
    assert f"The probe waits, as job {job}. Needs 1 slot" in grid.ctl("network", "show").stdout
    assert "not the job of a running network probe" in refusal("run", env={"JOB_ID": str(blocker)})
    grid.run("qdel", blocker)
    grid.wait_state(job, "done")
    assert [(pair["to"], pair["state"]) for pair in grid.json("network", "show")] == [("head", "ok")]


def test_from_a_failed_job_to_its_link_in_the_console(grid, hostctl, launch):
    grid.add_hosts("node[1-2]", slots=1)
    grid.ctl("config", "set", "probe_timeout=1")
    with broken_link(hostctl, silent=False):
        job = grid.submit("-N", "ring", "-pe", "mpi", 2, "-q", ONLY_NODES, "-masterq", "*@node2",
                          script="mpirun true || echo The script goes on, and ends well.")
        grid.wait_state(job, "done")
        finding = grid.json("job", "diagnose", job)["findings"][0]
        assert finding["cause"] == "mpi-connection" and sorted(finding["hosts"]) == ["node1", "node2"]
        assert "node1" in finding["summary"] and finding["evidence"].startswith("Open MPI said")

        console = launch()
        console.go_to("Jobs")
        console.select_job("ring")
        console.open_tab("Diagnosis").click("Probe This Link")
        problems = console.main.find("Slow and failed links")
        problems.find("The link between node1 and node2 has failed.")
        console.main.find("node1 ↔ node2")
        problems.click("Disable node1")
        grid.wait_host("node1", "disabled")
        problems.find("Enable node1", "button")
        grid.wait_state(job + 1, "done")


@pytest.mark.parametrize("stream", [1, 2])
def test_a_job_answers_only_for_its_own_part_of_an_output_file(grid, stream):
    grid.add_hosts("node[1-2]", slots=1)
    error = Path(__file__).parents[1] / "network/recorded/open-mpi-4-ranks.txt"
    padding = "yes | head -c 100000"
    jobs = []
    for script in "echo fine", f"cat {error}; {padding}", f"{padding}; cat {error}", "echo fine":
        jobs.append(grid.submit("-pe", "mpi", 2, "-q", ONLY_NODES, "-o", "out", "-e", "err",
                                script=f"exec >&{stream}; {script}; exit 1"))
        grid.wait_state(jobs[-1], "failed")
    causes = [[finding["cause"] for finding in grid.json("job", "diagnose", job)["findings"]] for job in jobs]
    assert causes == [[], ["mpi-connection"], ["mpi-connection"], []]
