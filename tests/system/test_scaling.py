"""Scaling studies, and what is made of past runs, in the commands and the console.

The runs are real, but their times are then replaced in the database, so that nothing depends on the machine's
load. The model itself is tested in tests/insight/test-model.c, and against real times by bench/scaling.
"""

import contextlib
import re
import sqlite3

import pytest
from conftest import wait_for
from console import desktop_fixture, launch_fixture  # noqa: F401

PUBLISHED = {2: 12.41, 3: 6.68, 4: 5.10, 5: 4.38}
SCRIPT = """#$ -cwd
echo "$NSLOTS $*" >>counts
while [ -e pause ]; do sleep 0.1; done
[ "$NSLOTS" != "$FAIL_AT" ]
"""


@pytest.fixture
def roomy(grid):
    grid.ctl("host", "set", "localhost", "slots=12")
    (grid.work / "job.sh").write_text(SCRIPT)
    return grid


def set_times(grid, factor=1, times=PUBLISHED):
    grid.ctl("stop")
    with contextlib.closing(sqlite3.connect(grid.home / "default/grid.db")) as database, database:
        for ranks, seconds in times.items():
            database.execute("UPDATE runs SET seconds = ? WHERE ranks = ?", (seconds * factor, ranks))


def granted(grid, *options):
    """The slots that a job gets. It is deleted, so that it teaches nothing."""
    (grid.work / "pause").touch()
    job = grid.submit(*options)
    slots = grid.wait_state(job, "running")["slots"]
    grid.run("qdel", job)
    wait_for(lambda: not grid.json("status")["slots_used"], "the job to leave")
    return slots


def test_study_predicts_and_guides_the_scheduler(roomy):
    grid = roomy
    study = int(grid.ctl("scaling", "run", "--ranks", "2-5", "--wait", "-N", "x", "job.sh", "--json").stdout)
    assert (grid.work / "counts").read_text() == "".join(f"{ranks} --json\n" for ranks in PUBLISHED)
    runs = [grid.job(study + index) for index in range(4)]
    assert all(first["started_ms"] <= second["started_ms"] for first, second in zip(runs, runs[1:]))
    set_times(grid)

    report = grid.json("scaling", "show", study, "--ranks", "2-16")
    predictions = {row["ranks"]: row for row in report["predictions"]}
    assert list(predictions) == list(range(2, 17)) and report["best_ranks"] == 6
    for ranks, seconds in {6: 4.11, 7: 4.20}.items():
        low, high = predictions[ranks]["interval"]
        assert predictions[ranks]["seconds"] == pytest.approx(seconds, rel=0.05) and low < seconds < high
    assert predictions[12]["hosts"] and not predictions[13]["hosts"]
    assert report["model"]["collector"] and report["model"]["trusted"]
    text = grid.ctl("scaling", "show", study).stdout
    assert "The best count of ranks is 6" in text and "Rank 0 only collects" in text

    same = ["job.sh", "--json"]
    assert granted(grid, "-pe", "mpi", "2-16", *same) == 6
    assert granted(grid, "-pe", "mpi", "2-4", *same) == 4
    assert granted(grid, "-pe", "mpi", "8-16", *same) == 8
    assert granted(grid, "-pe", "mpi", "2-16", "job.sh", "other") == 12
    grid.ctl("config", "set", "choose_ranks=false")
    assert granted(grid, "-pe", "mpi", "2-16", *same) == 12

    job = grid.submit("-pe", "mpi", 6, *same)
    expected_ms = wait_for(lambda: grid.job(job)["expected_ms"], "the expected time")
    assert expected_ms == pytest.approx(1000 * predictions[6]["seconds"], abs=1)
    assert re.search(r"\d s left|past the expected 4\.1", grid.ctl("job", "list").stdout)
    assert grid.json("scaling", "show", job)["best_ranks"] == 6


def test_one_slow_run_does_not_cap_a_range(roomy):
    grid = roomy
    study = int(grid.ctl("scaling", "run", "--ranks", "2-5", "--wait", "job.sh").stdout)
    set_times(grid, times={2: 120, 3: 60, 4: 40, 5: 36})
    assert "Study more counts to be sure" in grid.json("scaling", "show", study)["message"]
    assert granted(grid, "-pe", "mpi", "2-16", "job.sh") == 12


def test_too_little_data_and_refusals(roomy):
    grid = roomy
    result = grid.ctl("scaling", "run", "--wait", "--ranks=1,2,4", "-v", "FAIL_AT=2", "job.sh", check=False)
    assert result.returncode == 1 and "with a count of 2, does not count" in result.stderr
    report = grid.json("scaling", "show", result.stdout.strip())
    assert (report["best_ranks"], report["predictions"], report["model"]) == (None, [], None)
    assert "Too little data" in report["message"] and [run["ranks"] for run in report["runs"]] == [1, 4]
    assert [job["state"] for job in report["jobs"]] == ["done", "failed", "done"]

    # An ordinary run adds to them, unless a variable that the script reads differs.
    for value, counts in [(9, [3]), (2, [1, 4, 3])]:
        job = grid.submit("-pe", "mpi", 3, "-v", f"FAIL_AT={value},UNUSED={value}", "job.sh")
        grid.wait_state(job, "done")
        assert [run["ranks"] for run in grid.json("scaling", "show", job)["runs"]] == counts

    grid.ctl("config", "set", "max_u_jobs=2")
    for words, complaint in {
        "run job.sh": "needs counts of ranks", "run --ranks 5-2 job.sh": "“5-2” gives no",
        "run --ranks 1-65 job.sh": "64 counts", "run --ranks 2,13 job.sh": "count of 13 could not start",
        "run --ranks 2 -t 1-3 job.sh": "An array cannot", "run --ranks 2 missing.sh": "missing.sh",
        "run --ranks 2-4 job.sh": "max_u_jobs", "show 999": "no study or job 999", "show x": "not the id",
        "show 1 --ranks 1-999999": "1024 counts",
    }.items():
        result = grid.ctl("scaling", *words.split(), check=False)
        assert result.returncode == 1 and complaint in result.stderr, words
    assert grid.json("status")["jobs"] == 0


def test_console(roomy, launch):
    grid = roomy
    first = grid.submit("-N", "first", "-pe", "mpi", 2, "job.sh")
    grid.wait_state(first, "done")
    console = launch()
    console.go_to("Jobs")
    console.select_job("first")
    console.open_tab("Diagnosis").find(re.compile(f"Job {first}: nothing found"))
    details = console.open_tab("Scaling")
    details.find(re.compile("Too little data"))
    assert details.field("Counts of ranks").text == "2,3,4,6,8"
    details.fill("Counts of ranks", "3-5")
    details.click("Run Study")
    wait_for(lambda: len(grid.json("scaling", "show", first)["runs"]) == 4, "the study")

    set_times(grid, 100)
    grid.ctl("start")
    console.main.find(re.compile("The best count of ranks is 6"))
    assert "Measured: 11 min 8 s" in console.main.find("Run Time").get("Accessible", "Description")

    (grid.work / "pause").touch()
    dialog = console.open("Submit Job")
    dialog.fill("Script or MPI Program", str(grid.work / "job.sh"))
    dialog.fill("Ranks", "3")
    dialog.find(re.compile(r"About 11 min \d+ s with 3 ranks"))
    dialog.click("Use 6")
    dialog.find(re.compile(r"About 6 min \d+ s with 6 ranks"))
    dialog.click("Submit")
    console.main.find("Job list").find(re.compile(r"\d min \d+ s left"))
