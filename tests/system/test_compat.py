"""Grid Engine's commands, by the cases in tests/compat."""

import pytest

from conftest import TOP

COMPAT = TOP / "tests/compat"
CASES = sorted(path.stem for path in (COMPAT / "cases").glob("*.sh"))


@pytest.fixture(scope="module")
def report():
    return []


def run_chosen_cases(request):
    """The cases mostly wait, so the first test runs all the chosen ones side by side on its grid."""
    grid = request.getfixturevalue("grid")
    grid.ctl("host", "set", "localhost", "slots=16")
    grid.wait_host("localhost", "up")
    for item in request.session.items:
        if item.module is request.module:
            name = f"{item.callspec.params['case']}.sh"
            (grid.work / name).symlink_to(COMPAT / "cases" / name)
    result = grid.run(COMPAT / "run", grid.work, env={"COMPAT_PARALLEL": "6"}, check=False, timeout=600)
    return (result.stdout + result.stderr).splitlines()


@pytest.mark.parametrize("case", CASES)
def test_case(case, request, report):
    if not report:
        report.append("started")
        report.extend(run_chosen_cases(request))
    outcome = [line for line in report if f" {case}" in line]
    assert outcome and outcome[0].startswith("ok "), outcome or report
