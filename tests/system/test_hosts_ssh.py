"""Runs the SSH client's C tests, which need a host."""

import pytest
from conftest import BUILD_DIR, run

PROGRAM = BUILD_DIR / "tests/ssh/test-ssh-connection"


@pytest.mark.parametrize("case", [
    "commands-share-a-connection", "end-of-the-server-closes-the-streams", "free-at-any-stage-leaves-nothing",
    "exit-while-connected",
])
def test_ssh_client(case):
    assert f"ok 1 /ssh/{case}\n" in run(PROGRAM, "-p", f"/ssh/{case}").stdout
