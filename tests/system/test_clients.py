"""Workflow tools with their stock settings.

Snakemake and batchtools run for real. For the others, a test sends what the tool sends and reads the answers
as it does.
"""

import re
import shutil
import xml.etree.ElementTree as ET
from datetime import datetime

import pytest
from conftest import TOP, wait_for

CLIENTS = TOP / "tests/clients"
UNTIL_GO = "while [ ! -e go ]; do sleep 0.05; done\n"


@pytest.fixture
def grid(grid):
    grid.ctl("host", "set", "localhost", "slots=4")
    return grid


def submit_file(grid, text, *options):
    (grid.work / "job.sh").write_text(text)
    return grid.run("qsub", *options, "job.sh").stdout


def states(grid, *options):
    """Fields 1 and 5 of qstat, below its two lines of heading."""
    return {int(line.split()[0]): line.split()[4] for line in grid.run("qstat",
                                                                       *options).stdout.splitlines()[2:]}


def xml(grid, command):
    return ET.fromstring(grid.run(*command.split()).stdout)


def test_snakemake(grid):
    shutil.copy(CLIENTS / "Snakefile", grid.work)
    # CI only shortens the pauses between its looks at the jobs.
    grid.run("snakemake", "--jobs", 2, "--cluster-sync", "qsub -terse -sync y -cwd -V",
             env={"HOME": str(grid.work), "CI": "true"}, timeout=180)
    names, jobs = zip(*map(str.split, (grid.work / "total.txt").read_text().splitlines()))
    assert (names, sorted(jobs)) == (("part1", "part2", "total"), ["1", "2", "3"])
    # The status scripts of Snakemake's profiles compare whole lines.
    record = grid.run("qacct", "-j", 3).stdout
    assert "\nfailed       0    \n" in record and "\nexit_status  0 " in record


def test_batchtools(grid):
    user = grid.run("id", "-un").stdout.strip()
    result = grid.run("Rscript", CLIENTS / "batchtools.R", env={"USER": user}, timeout=180)
    assert result.stdout.splitlines() == ["job 1", "listed 2", "killed TRUE"]
    grid.wait_state(2, "deleted")


def test_nextflow(grid):
    folder = grid.work / "my run"
    folder.mkdir()
    job = int(submit_file(grid, f"""#!/bin/bash
#$ -wd "{folder}"
#$ -N nf-align_(1)
#$ -o "{folder}/.command.log"
#$ -j y
#$ -terse
#$ -notify
#$ -q all.q
#$ -l slots=2
#$ -l h_rt=00:10:00
#$ -l h_rss=200M,mem_free=200M
trap 'echo warned; exit 140' USR2
pwd
{UNTIL_GO}""", "-terse"))
    log = folder / ".command.log"
    wait_for(lambda: states(grid, "-q", "all.q") == {job: "r"} and log.exists() and log.read_text())
    grid.run("qdel", job)
    wait_for(lambda: not states(grid))
    assert log.read_text().splitlines()[0] == str(folder) and "warned" in log.read_text()


def test_dask_jobqueue(grid):
    grid.ctl("project", "add", "survey")
    output = submit_file(grid, f"""#!/usr/bin/env bash

#$ -N dask-worker
#$ -q all.q
#$ -P survey
#$ -l m_mem_free=100M
#$ -l h_rt=00:30:00
#$ -e {grid.work}/
#$ -o {grid.work}/
#$ -cwd
#$ -j y
{UNTIL_GO}""")
    job = int(re.search(r"\d+", output)[0])
    assert grid.wait_state(job, "running")["project"] == "survey"
    wait_for((grid.work / f"dask-worker.o{job}").exists)
    grid.run("qdel", job)
    grid.wait_state(job, "deleted")


def test_parsl(grid):
    job = int(submit_file(grid, f"""#!/bin/bash
#$ -S /bin/bash
#$ -o {grid.work}/parsl.stdout
#$ -e {grid.work}/parsl.stderr
#$ -cwd
#$ -l h_rt=00:10:00
{UNTIL_GO}echo finished""", "-q", "all.q", "-terse", "-l", "h_rt=00:10:00"))
    wait_for(lambda: states(grid) == {job: "r"})
    (grid.work / "go").touch()
    wait_for(lambda: not states(grid))
    assert (grid.work / "parsl.stdout").read_text() == "finished\n"


def test_toil(grid):
    (grid.work / "worker").write_text(f"{UNTIL_GO}echo $OMP_NUM_THREADS; exit 7")
    job = int(grid.run(*"qsub -V -b y -terse -j y -cwd -N toil_job_1 -v OMP_NUM_THREADS=2 -hard -l "
                        "vf=204800K,h_vmem=204800K -pe smp 2 -o toil.$JOB_ID.out -e toil.$JOB_ID.err "
                        "/bin/sh worker".split()).stdout)
    wait_for(lambda: states(grid) == {job: "r"})
    started = grid.run("qstat").stdout.splitlines()[2].split()[5:7]
    assert datetime.strptime(" ".join(started), "%m/%d/%Y %H:%M:%S").timestamp() > 1e9
    (grid.work / "go").touch()
    wait_for(lambda: "Following jobs do not exist" in grid.run("qstat", "-j", job, check=False).stderr)
    record = dict(line.split()[:2] for line in grid.run("qacct", "-j", job).stdout.splitlines()[1:])
    assert (record["failed"], record["exit_status"]) == ("0", "7")
    assert (grid.work / f"toil.{job}.out").read_text() == "2\n"


def test_clustermq(grid):
    output = grid.run("qsub", input=f"""#$ -N cmq7041
#$ -j y
#$ -o /dev/null
#$ -cwd
#$ -V
#$ -t 1-2
#$ -pe smp 1
#$ -l m_mem_free=100M

touch worker$SGE_TASK_ID
{UNTIL_GO}""").stdout
    job = int(re.match(r"Your job-array (\d+)", output)[1])
    wait_for(lambda: len(list(grid.work.glob("worker?"))) == 2)
    grid.run("qdel", "cmq7041")
    grid.wait_state(job, "deleted")


def test_kaldi(grid):
    (grid.work / "q").mkdir()
    options = ("-v PATH -cwd -S /bin/bash -j y -l arch=*64* -o q/decode.log "
               "-l mem_free=100M,ram_free=100M -pe smp 2 -tc 2 -t 1:3")
    output = submit_file(grid, "#!/bin/bash\ntouch q/done.$SGE_TASK_ID", *options.split())
    job = re.search(r"Your job\S* (\d+)[. ].+ has been submitted", output)[1]
    wait_for(lambda: grid.run("qstat", "-j", job, check=False).returncode == 1)
    assert sorted(path.name for path in grid.work.glob("q/done.*")) == ["done.1", "done.2", "done.3"]


def test_aiida(grid):
    assert [child.tag for child in xml(grid, "qstat -ext -urg -xml -u *")] == ["queue_info", "job_info"]
    script = f"""#!/bin/bash
#$ -cwd
#$ -S /bin/bash
#$ -r no
#$ -m n
#$ -N aiida-42
#$ -V
#$ -o _scheduler-stdout.txt
#$ -e _scheduler-stderr.txt
#$ -pe mpi 3
#$ -l h_rt=00:30:00
{UNTIL_GO}"""
    first, second = (submit_file(grid, script, "-terse").strip() for _ in range(2))
    grid.wait_state(first, "running")
    running, waiting = xml(grid, "qstat -ext -urg -xml -u *").iter("job_list")
    tags = ("JB_job_number", "state", "JB_name", "slots")
    assert [running.findtext(tag) for tag in tags] == [first, "r", "aiida-42", "3"]
    assert [waiting.findtext(tag) for tag in tags] == [second, "qw", "aiida-42", "3"]
    assert running.findtext("queue_name").startswith("all.q@") and running.findtext("JB_owner")
    times = [running.findtext("JAT_start_time"), waiting.findtext("JB_submission_time")]
    assert all(datetime.strptime(time, "%Y-%m-%dT%H:%M:%S").timestamp() > 1e9 for time in times)


def test_fsl_sub(grid):
    grid.ctl("project", "add", "brains")
    assert grid.run("qconf", "-sql", "-sprjl").stdout.split() == ["all.q", "brains"]
    lines = grid.run("qconf", "-sq", "all.q").stdout.replace(" \\\n", "").splitlines()
    queue = dict(line.split(maxsplit=1) for line in lines)
    assert (queue["slots"], queue["h_rt"], queue["pe_list"]) == ("4", "INFINITY", "mpi smp")
    assert "BATCH" in queue["qtype"] and queue["shell_start_mode"] == "unix_behavior"
    assert [name.text for name in xml(grid, "qstat -g c -pe smp -xml").iter("name")] == ["all.q"]
    grid.wait_host("localhost", "up")
    host = xml(grid, "qhost -q -xml").findall("host")[1]
    assert re.fullmatch(r"[\d.]+[MGT]", host.findtext("hostvalue[@name='mem_total']"))
    assert host.findtext("queue[@name='all.q']/queuevalue[@name='slots']") == "4"

    output = grid.run("qsub", input=f"""#!/bin/bash
#$ -pe smp 2
#$ -R y
#$ -v FSLSUB_JOBID_VAR=JOB_ID,FSLSUB_ARRAYCOUNT_VAR="",FSLSUB_NSLOTS=NSLOTS
#$ -binding linear:2
#$ -o /dev/null
#$ -e /dev/null
#$ -N bet
#$ -cwd
#$ -q all.q
#$ -P brains
#$ -r y
{UNTIL_GO}""").stdout
    job = int(output.split(" ")[2])
    later = grid.submit("-hold_jid", job, "-b", "y", "true")
    grid.wait_state(job, "running")
    details = xml(grid, f"qstat -j {job} -xml").find("djob_info/element")
    assert details.findtext("JB_job_name") == "bet" and int(details.findtext("JB_submission_time")) > 1e9
    assert int(details.findtext("JB_ja_tasks/ulong_sublist/JAT_start_time")) > 1e9
    assert len(xml(grid, f"qstat -j {later} -xml").find("djob_info/element/JB_jid_predecessor_list")) == 1
    assert f"job id {job} not found" in grid.run("qacct", "-j", job, check=False).stderr

    (grid.work / "go").touch()
    grid.wait_state(job, "done")
    assert xml(grid, f"qstat -j {job} -xml").find("djob_info") is None
    record = dict(" ".join(line.split()).split(" ", 1) for line in grid.run("qacct", "-j",
                                                                            job).stdout.splitlines()[1:])
    assert datetime.strptime(record["end_time"], "%a %b %d %H:%M:%S %Y").timestamp() > 1e9


def test_canu(grid):
    assert grid.env["SGE_ROOT"] and grid.env["SGE_CELL"]
    assert int(re.search(r"max_aj_tasks\s+(\d+)", grid.run("qconf", "-sconf").stdout)[1]) > 1000
    threaded = [pe for pe in grid.run("qconf", "-spl").stdout.split()
                if re.search(r"(?s)allocation_rule +\$pe_slots.*job_is_first_task +TRUE",
                             grid.run("qconf", "-sp", pe).stdout)]
    rows = [line.split() for line in grid.run("qconf", "-sc").stdout.splitlines()[2:-1]]
    memory = [row[0] for row in rows if (row[2], row[5]) == ("MEMORY", "YES")]
    assert (threaded, memory) == (["smp"], ["mem_free"])

    # A stage submits its successor, and makes whatever waits for the stage wait for that too.
    stage = int(submit_file(grid, """#!/bin/sh
set -e
qsub -terse -h -cwd -N canu_next -j y -o next.out -b y true > next
qalter -hold_jid canu_next final
""", *"-terse -h -cwd -N canu_stage -j y -o stage.out -l mem_free=100m -pe smp 2".split()))
    final = grid.submit("-N", "final", "-hold_jid", stage, "-b", "y", "true")
    grid.run("qrls", stage)
    grid.wait_state(stage, "done")
    assert states(grid)[final] == "hqw"
    grid.run("qrls", "canu_next")
    grid.wait_state(final, "done")
