"""Judges one task of the fault test, from the marks that it wrote and from what the grid says of it."""

import itertools
from dataclasses import dataclass

# qacct gives times in whole seconds.
SLACK_S = 1
# Open MPI gives up if a link is cut just when it opens a connection. That is then the job's own result.
CONNECT_FAILURE = "unable to complete a TCP connection"


@dataclass
class Job:
    name: str
    ticks: int = 0
    status: int = 0
    tasks: int = 0  # 0 outside arrays
    ranks: int = 0  # 0 without MPI
    rerunnable: bool = False
    stray: bool = False
    id: int = 0  # 0 unless qsub gave one


@dataclass
class Record:
    """One record of qacct."""
    host: str
    since: float  # the start, or the submission if no start is known
    until: float
    failed: int
    status: int


@dataclass
class Outage:
    """The time from a host's crash or cut until it was back."""
    host: str
    since: float
    until: float
    crash: bool = True


def is_hit(job, record, outages, crash):
    """qacct names only the lead host, so any outage may have hit an MPI job."""
    return any(outage.crash == crash and (job.ranks or outage.host == record.host)
               and outage.since <= record.until + SLACK_S and record.since <= outage.until + SLACK_S
               for outage in outages)


def judge(job, marks, records, outages, output=""):
    """Yields each broken promise. `marks` are pairs of an attempt and an event, in the order of writing."""
    turns = [attempt for attempt, _ in itertools.groupby(attempt for attempt, _ in marks)]
    begun = [attempt for attempt, event in marks if event == "begin"]
    if len(turns) > len(set(turns)):
        yield "two attempts overlapped"
    if len(begun) > 1 and not job.rerunnable:
        yield f"ran {len(begun)} times"

    if not records:
        # A qsub that got no answer promises nothing.
        if job.id or marks:
            yield "was lost: it is in neither the queue nor the accounts"
    elif records[-1].failed == 0 and records[-1].status == job.status:
        if not begun or (begun[-1], "end") not in marks:
            yield "counts as finished, but never reached its end"
    elif CONNECT_FAILURE in output and is_hit(job, records[-1], outages, crash=False):
        return
    elif job.rerunnable:
        yield "is rerunnable, but was not run to its end"
    elif not is_hit(job, records[-1], outages, crash=True):
        yield "failed or lost its result, though no host of it crashed"
