"""scripts/demo, with the console outside its hosts."""

import os
import shutil
import subprocess
from itertools import takewhile
from pathlib import Path

from conftest import TOP, gridhelm_processes, wait_for
from console import Console, desktop_fixture  # noqa: F401


class Outside:
    """What Console needs of a grid: the environment that the demo gives its command."""

    def __init__(self, env):
        self.env = env

    def popen(self, *argv, env, **options):
        return subprocess.Popen(argv, env={**self.env, **env}, stdin=subprocess.DEVNULL, **options)


def test_demo_is_lively_and_leaves_nothing(build_dir, desktop, tmp_path):
    home, scratch = tmp_path / "home", tmp_path / "tmp"
    home.mkdir()
    scratch.mkdir()
    before = gridhelm_processes()
    with subprocess.Popen([TOP / "scripts/demo", build_dir, "sh", "-c", "env; echo; read -r line"], text=True,
                          env={**os.environ, "HOME": str(home), "TMPDIR": str(scratch)},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as demo:
        env = dict(line.rstrip("\n").partition("=")[::2] for line in takewhile(str.strip, demo.stdout))
        assert Path(env["GRIDHELM_HOME"]).is_relative_to(scratch) and shutil.which("qsub", path=env["PATH"])
        wait_for(lambda: [*scratch.glob("*/home/scratch/*")], "jobs to keep their scratch folders inside")
        console = Console(desktop, Outside(env), tmp_path / "console.log")
        console.go_to("Jobs")
        console.select_job("primes")
        console.wait_output("5133")
        console.quit()
        demo.stdin.write("\n")
    assert demo.returncode == 0
    wait_for(lambda: not gridhelm_processes() - before, "the demo's programs to end")
    assert not [*home.iterdir(), *scratch.iterdir()]
