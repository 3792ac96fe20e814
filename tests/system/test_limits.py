"""Limits on time and memory hold over a job's whole tree, and say what they did."""

import re

import pytest

EAT = "perl -e '$a = \"x\"; $a x= {} << 20; sleep 600'"


def outcome(grid, *args, script):
    job = grid.submit("-e", "errors", "-o", "output", *args, script=script)
    return grid.wait_state(job, "done", "failed"), (grid.work / "errors").read_text()


@pytest.mark.parametrize("limit, script, status, sentence", [
    ("h_rt=1", "trap '' TERM; sleep 600", 137, r"run time limit h_rt=00:00:01, having run for 00:00:0\d"),
    ("h_cpu=1", "while :; do timeout 0.2 sh -c 'while :; do :; done'; done", 137,
     r"CPU time limit h_cpu=00:00:01, having used"),
    ("h_rss=50M", f"for i in 1 2 3; do (setsid {EAT.format(20)} &); done; sleep 600", 137,
     r"memory limit h_rss=50M, with a peak of [5-7]\d"),
    ("h_vmem=30M", EAT.format(40), 137, r"memory limit h_vmem=30M, with a peak of [34]\d"),
    ("s_vmem=30M", EAT.format(40), 152, r"memory limit s_vmem=30M"),
    ("s_rt=1", "sleep 600", 138, r"run time limit s_rt=00:00:01"),
], ids=["h_rt", "h_cpu", "h_rss", "h_vmem", "s_vmem", "s_rt"])
def test_a_limit_ends_the_job_and_is_named(grid, limit, script, status, sentence):
    job, errors = outcome(grid, "-l", limit, script=f"ulimit -c 0; {script}")
    assert job["exit_status"] == status
    assert re.search(sentence, job["reason"]) and re.search(sentence, errors)


def test_a_job_may_catch_a_soft_limit(grid):
    job, errors = outcome(grid, "-l", "s_rt=1", script="trap 'echo saved; exit 0' USR1; sleep 600 & wait")
    assert (job["state"], (grid.work / "output").read_text()) == ("done", "saved\n")
    assert "s_rt=00:00:01" in errors


def test_shared_pages_and_untouched_address_space_do_not_count(grid):
    job, errors = outcome(grid, "-l", "h_vmem=80M", script="""#!/usr/bin/python3
import mmap, os, time
unused, shared = mmap.mmap(-1, 1 << 30), b"x" * (40 << 20)
os.fork(), os.fork()
time.sleep(1.2)
""")
    assert (job["state"], errors) == ("done", "")


def test_limits_of_single_processes_reach_the_kernel(grid):
    outcome(grid, "-l", "h_fsize=1M,s_stack=4M,h_stack=16M", script="ulimit -f; ulimit -Ss; ulimit -Hs")
    assert (grid.work / "output").read_text().split() == ["1024", "4096", "16384"]
