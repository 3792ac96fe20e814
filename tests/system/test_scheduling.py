"""The scheduler's settings and reasons, as users meet them. Its logic is tested in tests/scheduler."""

import pytest
from conftest import wait_for
from test_master import gated
from test_queues import wait_reason


@pytest.fixture
def cluster(grid):
    """Three hosts of two slots. They share one /proc, so the formula starts out blind to load."""
    grid.add_hosts("node[1-3]", slots=2)
    grid.ctl("host", "remove", "localhost")
    grid.ctl("config", "set", "load_formula=0")
    return grid


@pytest.fixture
def single(grid):
    grid.ctl("host", "set", "localhost", "slots=4")
    return grid


def sleeper(grid, *options):
    return grid.submit(*options, script="exec sleep 1000")


def start(grid, *options):
    job = sleeper(grid, *options)
    grid.wait_state(job, "running")
    return job


def hosts_of(grid, *options):
    return grid.wait_state(grid.submit(*options, script="true"), "done")["hosts"]


def refusal(grid, *args):
    result = grid.ctl(*args, check=False)
    assert result.returncode != 0
    return result.stderr


def set_sensor(grid, host, *lines):
    sensor = grid.work / f"sensor-{host}"
    report(grid, host, *lines)
    sensor.write_text(f'#!/bin/sh\nwhile read -r _; do echo begin; cat "{sensor}.txt"; echo end; done\n')
    sensor.chmod(0o755)
    grid.ctl("host", "set", host, f"load_sensor={sensor}")


def report(grid, host, *lines):
    draft = grid.work / "draft"
    draft.write_text("".join(f"{line}\n" for line in lines))
    draft.rename(grid.work / f"sensor-{host}.txt")


def wait_cpu(grid, host, cpu):
    wait_for(lambda: grid.host(host)["load"]["cpu"] == cpu, lambda: f"cpu {cpu} in {grid.host(host)}")


def test_priority_then_submission_order(single):
    single.ctl("host", "set", "localhost", "slots=0")
    jobs = [single.submit("-p", priority, script="echo $JOB_ID >>order") for priority in (-5, 0, 7, 0)]
    single.ctl("host", "set", "localhost", "slots=1")
    single.wait_state(jobs[0], "done")
    assert (single.work / "order").read_text().split() == [str(jobs[index]) for index in (2, 1, 3, 0)]


@pytest.mark.parametrize("cap", ["maxujobs", "maxgjobs"])
def test_caps_on_running_jobs(single, cap):
    single.ctl("config", "set", f"{cap}=1")
    start(single)
    second = sleeper(single)
    wait_reason(single, second, f"has 1 job running, and the limit ({cap}) is 1.")
    single.ctl("config", "set", f"{cap}=2")
    single.wait_state(second, "running")


def test_a_wide_job_is_passed_over_and_then_reserves(single):
    first = start(single, "-l", "h_rt=1000")
    wide = sleeper(single, "-pe", "mpi", 4)
    hosts_of(single)
    single.ctl("config", "set", "reserve_after=0.2")
    wait_reason(single, wide, "is reserved for it")
    endless, too_long = sleeper(single), sleeper(single, "-l", "h_rt=2000")
    hosts_of(single, "-l", "h_rt=100")
    for job in (endless, too_long):
        wait_reason(single, job, f"is reserved for job {wide}.")
    single.run("qdel", first)
    single.wait_state(wide, "running")


def test_formula_sensors_scaling_and_speed(cluster):
    assert "position 7" in refusal(cluster, "config", "set", "load_formula=cpu + * 2")
    assert "position 5" in refusal(cluster, "config", "set", "load_formula=cpu+heat")
    loads = {"node1": (50, 1), "node2": (10, 9), "node3": (30, 5)}
    for host, (cpu, heat) in loads.items():
        set_sensor(cluster, host, f"{host}:cpu:{cpu}", f"{host}:heat:{heat}", f"{host}:io:0", f"{host}:mem:0")
        cluster.ctl("host", "set", host, "speed=100")
    for host, (cpu, _) in loads.items():
        wait_cpu(cluster, host, cpu)

    cluster.ctl("config", "set", "load_formula=cpu * 0.5 + 10.0*heat")
    assert hosts_of(cluster) == ["node1"]
    cluster.ctl("config", "set", "load_formula=")
    assert hosts_of(cluster) == ["node2"]
    cluster.ctl("host", "set", "node2", "load_scaling=cpu=4")
    assert hosts_of(cluster) == ["node3"]
    cluster.ctl("host", "set", "node1", "speed=200")
    job = cluster.wait_state(cluster.submit(script="true"), "done")
    assert job["hosts"] == ["node1"]
    assert "node1=50" in cluster.ctl("job", "show", job["id"]).stdout


def test_a_load_threshold_holds_jobs_until_it_clears(cluster):
    set_sensor(cluster, "node1", "node1:cpu:95")
    wait_cpu(cluster, "node1", 95)
    cluster.ctl("queue", "set", "all.q", "load_thresholds=cpu=90")
    job = cluster.submit("-l", "h=node1", script="true")
    wait_reason(cluster, job, "node1 (2 slots) is too loaded (cpu is 95, and the threshold is 90)")
    report(cluster, "node1", "node1:cpu:5")
    cluster.wait_state(job, "done")


def test_a_suspend_threshold_stops_and_resumes_a_job(cluster):
    job = start(cluster, "-l", "h=node1")
    set_sensor(cluster, "node1", "node1:heat:80")
    cluster.ctl("queue", "set", "all.q", "suspend_thresholds=heat=70", "suspend_interval=0.1")
    cluster.wait_state(job, "suspended")
    report(cluster, "node1", "node1:heat:20")
    cluster.wait_state(job, "running")


def test_allocation_rules_groups_and_queues(cluster):
    def allotment(*options):
        job = cluster.submit(*options, script='cut -d" " -f1,2 "$PE_HOSTFILE" >allotment')
        cluster.wait_state(job, "done")
        wait_for(lambda: cluster.json("status")["slots_used"] == 0)
        return (cluster.work / "allotment").read_text().splitlines()

    cluster.ctl("pe", "add", "rr", "allocation_rule=$round_robin")
    cluster.ctl("pe", "add", "one", "allocation_rule=1")
    assert allotment("-pe", "mpi", 3) == ["node1 2", "node2 1"]
    assert allotment("-pe", "rr", 4) == ["node1 2", "node2 1", "node3 1"]
    assert allotment("-pe", "one", "2-") == ["node1 1", "node2 1", "node3 1"]
    assert allotment("-pe", "smp", "1-8") == ["node1 2"]

    cluster.ctl("hostgroup", "add", "@last", "hostlist=node3")
    cluster.ctl("queue", "add", "short.q", "hostlist=@last", "slots=8", "h_rt=60")
    cluster.ctl("queue", "set", "all.q", "seq_no=1")
    cluster.ctl("config", "set", "queue_sort_method=seqno")
    assert hosts_of(cluster, "-l", "h_rt=61") == ["node1"]
    assert cluster.job(start(cluster, "-pe", "smp", 2))["hosts"] == ["node3"]
    crowded_out = sleeper(cluster, "-q", "all.q@@last")
    wait_reason(cluster, crowded_out, "Needs 1 slot; none is free where it may run.")


def test_a_burst_spreads_and_waits_have_reasons(cluster):
    cluster.ctl("host", "disable", "node3")
    burst = [sleeper(cluster), sleeper(cluster)]
    assert [cluster.wait_state(job, "running")["hosts"] for job in burst] == [["node1"], ["node2"]]
    wide = sleeper(cluster, "-pe", "mpi", 4)
    wait_reason(cluster, wide, "Needs 4 slots; 2 are free, and node3 (2 slots) is disabled.")
    warning = cluster.run("qsub", "-pe", "mpi", 7, input="true").stderr
    assert "Can never start: it needs 7 slots, but the hosts that suit it have 6; ask for fewer" in warning
    cluster.ctl("host", "enable", "node3")
    cluster.wait_state(wide, "running")


def test_memory_and_licences_stay_booked_across_a_restart(single):
    single.ctl("resource", "add", "licence", "consumable=JOB")
    single.ctl("config", "set", "complex_values=licence=1")
    single.ctl("host", "set", "localhost", "complex_values=mem_free=4G")
    first = start(single, "-pe", "smp", 2, "-l", "mem_free=1G,h_vmem=1.5G,licence=1")
    hungry, licensed = sleeper(single, "-l", "h_rss=2G"), sleeper(single, "-l", "licence=1")
    single.kill_master()
    wait_reason(single, hungry, "Needs 2G of memory; the most left on a host with room is 1G.")
    wait_reason(single, licensed, "Needs 1 of licence; the grid has 0 of 1 free.")
    single.run("qdel", first)
    for job in (hungry, licensed):
        single.wait_state(job, "running")


def test_each_gpu_goes_to_one_job(single):
    def devices(*options):
        job = single.submit(*options, script='echo "[$CUDA_VISIBLE_DEVICES]" >gpus.$JOB_ID; exec sleep 1000')
        path = single.work / f"gpus.{job}"
        return wait_for(lambda: path.exists() and path.read_text().strip())

    single.ctl("host", "set", "localhost", "gpus=0,1,2")
    assert [devices("-l", "gpu=2"), devices("-l", "gpu=1"), devices()] == ["[0,1]", "[2]", "[]"]
    wait_reason(single, sleeper(single, "-l", "gpu=1"), "Needs 1 GPU")


def end_a_job_on_three_hosts_with_one_silent(grid, hostctl):
    """Returns the job that waits behind it."""
    first = gated(grid, "go", "-pe", "mpi", "6", before="touch begun")
    wait_for((grid.work / "begun").exists)
    second = sleeper(grid, "-pe", "mpi", "1-6")
    hostctl("cut", "node3")
    (grid.work / "go").touch()
    grid.wait_state(first, "done")
    return second


def test_the_next_job_chooses_among_all_hosts_of_one_that_ends(cluster, hostctl):
    cluster.ctl("config", "set", "vacate_time=3600")
    second = end_a_job_on_three_hosts_with_one_silent(cluster, hostctl)
    hostctl("restore", "node3")
    assert cluster.wait_state(second, "running")["slots"] == 6


def test_a_silent_host_holds_nothing_up(cluster, hostctl):
    second = end_a_job_on_three_hosts_with_one_silent(cluster, hostctl)
    assert "node3" not in cluster.wait_state(second, "running")["hosts"]
    assert cluster.host("node3")["state"] == "up"
