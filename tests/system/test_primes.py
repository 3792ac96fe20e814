"""The example MPI program by itself, built as its header says."""

import os
import re

import pytest
from conftest import TOP, run

MPI_ENV = dict(os.environ, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
               OMPI_MCA_mtl="^ofi,psm,psm2", OMPI_MCA_odls_base_sigkill_timeout="0")


def mpirun(program, ranks, *args, **options):
    return run("mpirun", "--oversubscribe", "-n", ranks, program, *args, env=MPI_ENV, **options)


@pytest.fixture
def primes(build_dir):
    return build_dir / "gridhelm-primes"


@pytest.mark.parametrize("limit, ranks, count", [
    (0, 1, 0), (1, 2, 0), (2, 1, 1), (3, 5, 2), (49, 2, 15), (97, 4, 25),
    (50000, 3, 5133), (1000003, 4, 78499),
])
def test_count(primes, limit, ranks, count):
    lines = mpirun(primes, ranks, limit).stdout.splitlines()
    assert lines[0] == f"Primes up to {limit}: {count}"
    assert re.fullmatch(r"Time: \d+\.\d{3} s", lines[1])
    assert lines[2] == "Hosts: head"


def test_each_worker_takes_a_low_and_a_high_range(primes):
    shares = re.findall(r"^Rank (\d) on head found \d+ in (.*)$", mpirun(primes, 6, 100).stdout, re.MULTILINE)
    assert shares == [("1", "1-10 and 91-100"), ("2", "11-20 and 81-90"), ("3", "21-30 and 71-80"),
                      ("4", "31-40 and 61-70"), ("5", "41-50 and 51-60")]


@pytest.mark.parametrize("args", [["-1"], ["1e6"], [""], ["9" * 20], ["5", "6"]])
def test_bad_limit(primes, args):
    result = mpirun(primes, 2, *args, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("whole number") == 1


def test_builds_with_mpicc_alone(tmp_path):
    run("mpicc", "-o", tmp_path / "primes", TOP / "examples/primes/primes.c")
    assert mpirun(tmp_path / "primes", 1).stdout.startswith("Primes up to 50000: 5133\n")
