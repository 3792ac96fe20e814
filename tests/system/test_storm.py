"""The short version of the fault test in tests/faults, and proof that its verdict can be "guilty"."""

import sys

import pytest

from conftest import TOP, run

sys.path.insert(0, str(TOP / "tests/faults"))
from verdict import CONNECT_FAILURE, Job, Outage, Record, judge  # noqa: E402

PLAIN = Job("plain", id=1)
RERUNNABLE = Job("rerunnable", id=2, rerunnable=True)
DONE = Record("node1", 100, 110, failed=0, status=0)
FAILED = Record("node1", 100, 110, failed=19, status=1)


def test_no_promise_breaks_in_a_short_storm(build_dir):
    result = run(TOP / "tests/faults/run", build_dir, "--jobs", 100, "--faults", 14, "--pause", 0.4,
                 timeout=600)
    assert " 0 problems" in result.stdout


@pytest.mark.parametrize("job, marks, records, outages, expected", [
    (PLAIN, "a:begin a:end", [DONE], [], None),
    (PLAIN, "a:begin", [FAILED], [Outage("node1", 105, 107)], None),
    (RERUNNABLE, "a:begin a:tick b:begin b:end", [FAILED, DONE], [], None),
    (Job("unanswered"), "", [], [], None),
    (PLAIN, "", [], [], "lost"),
    (Job("unanswered"), "a:begin", [], [], "lost"),
    (PLAIN, "a:begin b:begin b:end", [DONE], [], "ran 2 times"),
    (RERUNNABLE, "a:begin b:begin a:tick b:end", [DONE], [], "overlapped"),
    (PLAIN, "a:begin", [DONE], [], "never reached its end"),
    (RERUNNABLE, "a:begin a:end b:begin", [DONE], [], "never reached its end"),
    (RERUNNABLE, "a:begin", [FAILED], [Outage("node1", 105, 107)], "not run to its end"),
    (Job("three", status=3, id=3), "a:begin a:end", [DONE], [], "lost its result"),
    (PLAIN, "a:begin a:end", [FAILED], [Outage("node2", 105, 107), Outage("node1", 50, 60)], "its result"),
    (PLAIN, "a:begin", [FAILED], [Outage("node1", 105, 107, crash=False)], "its result"),
])
def test_verdict(job, marks, records, outages, expected):
    problems = list(judge(job, [tuple(mark.split(":")) for mark in marks.split()], records, outages))
    assert [expected in problem for problem in problems] == [True] if expected else problems == []


def test_a_cut_excuses_only_a_connection_that_open_mpi_could_not_open():
    job, cut = Job("mpi", ranks=2, id=1), Outage("node2", 105, 107, crash=False)
    assert not list(judge(job, [], [FAILED], [cut], CONNECT_FAILURE))
    assert list(judge(job, [], [FAILED], [], CONNECT_FAILURE))
    assert list(judge(job, [], [FAILED], [cut], "ORTE has lost communication with a remote daemon."))
