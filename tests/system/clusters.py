"""Real Slurm and Grid Engine on the test hosts, and grids that are attached to them."""

import contextlib
import shlex
import subprocess
from pathlib import Path

import pytest

from conftest import BUILD_DIR, SSH_CONFIG, TIMEOUT_S, TOP, run, wait_for

N_SLOTS = 8
# The daemons end when the line that this waits for comes, or the pipe closes.
REPORT = 'env | grep -E "^(SLURM_CONF|SGE_|PEER_STATE)"; echo ready; read -r _'


class Cluster:
    """A one-host cluster whose commands work on every test host."""

    def __init__(self, engine, host):
        self.engine, self.host = engine, host
        self.process = subprocess.Popen(
            ["hostctl", "exec", host, TOP / f"bench/peers/with-{engine}", "--here", "--tuned",
             "--slots", str(N_SLOTS), "sh", "-c", REPORT],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.env = {}

    def wait_ready(self):
        if self.env:
            return self
        for line in iter(self.process.stdout.readline, "ready\n"):
            assert line, f"{self.engine} did not start"
            self.env.update([line.rstrip("\n").split("=", 1)])
        self.state = Path(self.env.pop("PEER_STATE"))
        # Debian's wrappers in /usr/bin work too, but start some 50 processes for each command.
        self.env["PATH"] = "/usr/lib/gridengine:/usr/bin:/bin"
        if self.engine == "gridengine":
            run("hostctl", "exec", self.host, "env", *self.assignments(), "qconf", "-as", "head")
            run("hostctl", "exec", self.host, "env", *self.assignments(), "qconf", "-ah", "head")
        return self

    def assignments(self, **more):
        return [f"{name}={value}" for name, value in {**self.env, **more}.items()]

    def setup(self, **more):
        """What a site's "module load" would do."""
        return shlex.join(["export", *self.assignments(**more)])

    def setup_as_nobody(self, home):
        return shlex.join(["exec", "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "env",
                           *self.assignments(HOME=home), "/bin/sh"])

    def run(self, *argv, **options):
        """One of the engine's own commands."""
        return run("env", *self.assignments(), *argv, **options)

    def attach(self, grid, name="site", via=True, setup=None):
        """Makes the grid's commands work on this cluster."""
        way = ["--via", self.host, "-F", SSH_CONFIG, "--setup", setup or self.setup()] if via else []
        local = {**self.env, "PATH": f"{BUILD_DIR}:{self.env['PATH']}"}
        grid.ctl("grid", "add", name, "--engine", self.engine, "--interval", 1, *way,
                 env=None if via else local)
        grid.env["GRIDHELM_GRID"] = name

    def list_jobs(self):
        if self.engine == "slurm":
            return self.run("squeue", "-h", "-o", "%A").stdout.split()
        return [line.split()[0] for line in self.run("qstat", "-u", "*").stdout.splitlines()[2:]]

    def clean(self):
        if self.engine == "slurm":
            self.run("scancel", "--state=RUNNING", "--batch", "--signal=KILL", check=False)
            self.run("scancel", "--partition=all", check=False)
            self.run("scontrol", "update", f"NodeName={self.host}", "State=RESUME", check=False)
        else:
            self.run("qdel", "-u", "*", check=False)
            self.run("qmod", "-e", "*")
        wait_for(lambda: not self.list_jobs(), f"{self.engine} to be empty")

    def close(self):
        self.process.communicate(timeout=TIMEOUT_S)


@pytest.fixture(scope="module", name="clusters")
def clusters_fixture():
    with contextlib.closing(Cluster("slurm", "node1")) as slurm, \
            contextlib.closing(Cluster("gridengine", "node2")) as gridengine:
        yield {"slurm": slurm, "gridengine": gridengine}


@pytest.fixture(name="use_cluster")
def use_cluster_fixture(clusters, hostctl):
    """use_cluster("slurm") gives that cluster, which is emptied after the test."""
    used = set()

    def use(engine):
        used.add(engine)
        return clusters[engine].wait_ready()

    yield use
    hostctl.heal()
    for engine in used:
        clusters[engine].clean()
