"""The console and the commands in Japanese, run from the build folder."""

import re

import pytest

from conftest import run
from console import desktop_fixture, launch_fixture  # noqa: F401


@pytest.fixture(scope="module")
def japanese(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locale")
    run("localedef", "-i", "ja_JP", "-f", "UTF-8", folder / "ja_JP.UTF-8")
    return {"LOCPATH": str(folder), "LANG": "ja_JP.UTF-8"}


def test_reasons_are_translated_and_users_text_is_not(grid, launch, japanese):
    failed = grid.submit("-N", "Connecting…", script="exit 3", env=japanese)  # and starts the master so
    assert grid.wait_state(failed, "failed")["reason"] == "Ended with exit status 3."
    host = grid.json("host", "list")[0]["name"]
    grid.ctl("host", "set", host, "enabled=false", "note=The host restarted.")
    grid.submit(script="true")

    console = launch(wait=False, **japanese)
    window = console.main
    window.find("ページ").find("ホスト", "list item").select()
    window.find("無効: The host restarted.")
    window.find("ページ").find("ジョブ", "list item").select()
    window.find(re.compile(f"^必要: スロット 1 個。.*{host} .*は無効です。$"))
    row = window.find("ジョブの一覧").find("Connecting…")
    while row.role != "row":
        row = row.parent
    row.select()
    window.find("ジョブの詳細").find(re.compile("終了ステータス 3 で終了しました。"))


def test_what_programs_read_stays_in_english(grid, japanese):
    job = grid.submit("-h", script="true")
    assert "使い方" in grid.ctl("--help", env=japanese).stdout
    for command in [["qstat"], ["qstat", "-j", job], ["gridhelmctl", "qstat", "-xml"], ["qdel", 999],
                    ["gridhelmctl", "qsub", "-bogus"], ["gridhelmctl", "job", "list", "--json"]]:
        english, other = (grid.run(*command, env=env, check=False) for env in [{}, japanese])
        assert english.stdout + english.stderr == other.stdout + other.stderr != ""
