"""The R package, and R scripts as jobs."""

import os
import re
import shutil

import pytest
from conftest import TIMEOUT_S, TOP, run

EXAMPLE = TOP / "examples/bootstrap/bootstrap.R"
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
TWO_HOSTS = r"gridhelm cluster of 2 workers: 1 on node\d, 1 on node\d"
WHERE = 'function(...) Sys.info()[["nodename"]]'


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    shutil.copytree(TOP / "bindings/r", folder / "source")
    run("R", "CMD", "INSTALL", "--preclean", "--no-docs", "--no-test-load", "-l", folder, folder / "source",
        timeout=5 * TIMEOUT_S)
    return {"R_LIBS": str(folder)}


@pytest.fixture
def nodes(grid):
    grid.add_hosts("node1", "node2", "node3", slots=1)
    grid.ctl("host", "disable", "localhost")
    return grid


def output_of(grid, text, *args, env=None):
    script = grid.work / "a script.R"
    script.write_text(text)
    job = int(grid.ctl("r", "-n", "3", "-terse", script, *args, env=env).stdout)
    state = grid.wait_state(job, "done", "failed")["state"]
    output = (grid.work / f"a script.R.o{job}").read_text()
    assert state == "done", output + (grid.work / f"a script.R.e{job}").read_text()
    return output


def test_the_package_on_a_grid(nodes, library):
    env = {**os.environ, **AS_ROOT, **library, "TMPDIR": str(nodes.work)}
    alone = run("Rscript", EXAMPLE, "60", env=env).stdout.splitlines()
    spread = output_of(nodes, EXAMPLE.read_text(), "60", env=library).splitlines()
    assert re.fullmatch(TWO_HOSTS, spread[0])
    assert spread[1:] == alone[1:] and "interval" in alone[1]

    # A second cluster is spread like the first. A worker on another host has only its silence to show that it
    # died.
    lines = output_of(nodes, """
        library(gridhelm)
        cl <- grid_cluster()
        x <- runif(1e6)
        cat(identical(grid_call(cl, identity, x), list(x, x)), grid_threads(cl), "\\n")
        grid_stop(cl)
        print(cl <- grid_cluster())
        options(gridhelm.patience = 1)
        cat(tryCatch(grid_call(cl, function() tools::pskill(Sys.getpid(), 9)), error = conditionMessage))
        """, env=library).splitlines()
    assert lines[0] == "TRUE 1 1 " and re.fullmatch(TWO_HOSTS, lines[1]) and "has died" in lines[2]

    # A worker that cannot start ends the job.
    (nodes.work / "profile").write_text('if (nzchar(Sys.getenv("OMPI_PARENT_PORT"))) library(missing)\n')
    job = nodes.submit("-pe", "mpi", "2", "-v", f"R_LIBS,R_PROFILE_USER={nodes.work}/profile", EXAMPLE,
                       env=library)
    nodes.wait_state(job, "failed")
    assert "missing" in (nodes.work / f"bootstrap.R.e{job}").read_text()

    # Under the user's own mpirun, the other ranks are the workers. Rmpi starts and ends MPI here.
    (nodes.work / "ranks.R").write_text(f"""
        library(Rmpi)
        library(gridhelm)
        cat("once\\n")
        for (round in 1:2) {{
            cl <- grid_cluster()
            kept <- grid_call(cl, exists, "round", mode = "numeric")
            cat(length(unique(grid_call(cl, {WHERE}))), unlist(kept), "")
            grid_export(cl, "round")
            grid_stop(cl)
        }}
        mpi.quit()""")
    job = nodes.submit("-pe", "mpi", "3", "-v", "R_LIBS", "-o", "ranks", env=library,
                       script="mpirun Rscript ranks.R")
    nodes.wait_state(job, "done")
    assert (nodes.work / "ranks").read_text() == "once\n2 FALSE FALSE 2 FALSE FALSE "


@pytest.mark.parametrize("text", [
    f"library(snow); cl <- makeMPIcluster(2); hosts <- clusterCall(cl, {WHERE}); stopCluster(cl)",
    f"cl <- getMPIcluster(); hosts <- clusterCall(cl, {WHERE}); stopCluster(cl)",
    """library(Rmpi); mpi.spawn.Rslaves(nslaves = 2, needlog = FALSE)
       hosts <- mpi.remote.exec(Sys.info()[["nodename"]], simplify = FALSE); mpi.close.Rslaves()""",
    """library(Rmpi); hosts <- mpi.allgather.Robj(Sys.info()[["nodename"]], comm = 0)[-1]
       if (mpi.comm.rank(0) > 0) mpi.quit()""",
], ids=["snow-spawning", "snow-given", "rmpi-spawning", "rmpi-every-rank"])
def test_snow_and_rmpi_scripts(nodes, text):
    report = '\ncat("hosts:", length(unique(hosts)), commandArgs(TRUE), "\\n"); Rmpi::mpi.quit()'
    assert "hosts: 2 --flag a b" in output_of(nodes, text + report, "--flag", "a b")


def test_an_r_file_needs_no_interpreter_line(grid):
    (grid.work / "plain.r").write_bytes(b"\xef\xbb\xbf#$ -o answer\r\n6 * 7\r\n")
    grid.wait_state(grid.submit("plain.r"), "done")
    assert (grid.work / "answer").read_text() == "[1] 42\n"
    assert "number of ranks" in grid.ctl("r", "-n", "many", "plain.r", check=False).stderr
