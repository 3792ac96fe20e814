"""The manual pages and bash completion."""

import re
import shutil

from conftest import TOP, run

COMPLETION = TOP / "completion/gridhelmctl.bash"


def complete(grid, line):
    """What bash would offer, having split the last word as readline does."""
    script = '''. "$0"; COMP_LINE=$1 COMP_POINT=${#1}
                function=$(complete -p "${1%% *}") && function=${function#*-F }
                ${function%% *} "${1%% *}" "${1##*[ =:]}"; printf '%s\\n' "${COMPREPLY[@]}"'''
    return grid.run("bash", "-c", script, COMPLETION, line).stdout.split()


def test_each_command_has_a_page_with_all_its_options(grid, build_dir):
    commands = [path.name for path in (grid.home / "default/sge/bin").iterdir()]
    pages = {f"gridhelm-{name}": grid.run(name, "-help").stdout for name in commands}
    pages["gridhelmd"] = grid.run("gridhelmd", "--help").stdout.split("\n\n")[-2]
    pages["gridhelmctl"] = "".join(grid.ctl(*words.split(), "-h").stdout for words in
                                   ["", "start", "stop", "host add", "host disable", "job list", "job output",
                                    "log", "bridge", "host check"])
    pages["gridhelm"] = "  --version"
    assert sorted(path.stem for path in build_dir.glob("man/*.1")) == sorted(pages)
    for name, help_text in pages.items():
        result = run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", build_dir / f"man/{name}.1")
        options = re.findall(r"^ +(?:-\w, |\[)?(-[-\w@]+)", help_text, re.M)
        assert options and not result.stderr
        assert not [option for option in options if option not in result.stdout], name


def test_env_brings_an_installations_pages_and_completion(grid, build_dir):
    prefix = grid.work / "prefix"
    for source, target in [(build_dir / "gridhelmctl", "bin/gridhelmctl"),
                           (build_dir / "man/gridhelm-qsub.1", "share/man/man1/gridhelm-qsub.1"),
                           (COMPLETION, "share/bash-completion/completions/gridhelmctl")]:
        (prefix / target).parent.mkdir(parents=True)
        shutil.copy(source, prefix / target)
    script = 'unset MANPATH; eval "$("$0" env)"; realpath "$(man -w qsub)"; complete -p qsub'
    lines = grid.run("setsid", "-w", "bash", "--norc", "-ic", script, prefix / "bin/gridhelmctl",
                     env={"GRIDHELM_HOME": str(grid.work / "other")}).stdout.splitlines()
    assert lines[0] == str(prefix / "share/man/man1/gridhelm-qsub.1")
    assert "_gridhelm" in lines[1]


def test_another_schedulers_completion_is_left_alone():
    result = run("bash", "-c", '. "$0"; complete -p', COMPLETION)
    assert [line.split()[-1] for line in result.stdout.splitlines()] == ["gridhelmctl"]


def test_completion(grid):
    for line, offers in [("gridhelmctl st", "stage start status stop"), ("gridhelmctl ho", "host hostgroup"),
                         ("gridhelmctl qs", "qselect qstat qsub"),
                         ("gridhelmctl --json job s", "show"),
                         ("gridhelmctl host add --s", "--ssh-config --slots"),
                         ("gridhelmctl settings p", "pe project"),
                         ("gridhelmctl queue set all.q h_r", "h_rt= h_rss="),
                         ("gridhelmctl host add -F ", ""),
                         ("gridhelmctl config set maxu", "maxujobs="), ("gridhelmctl queue show ", ""),
                         ("qsub -hold_jid_", "-hold_jid_ad -hold_jid_ok"), ("gridhelmctl qstat -x", "-xml"),
                         ("qsub -sync ", "y n"), ("qsub -q ", ""), ("qsub -cwd ", "")]:
        assert complete(grid, line) == offers.split(), line
    assert grid.ctl("status", check=False).returncode == 3

    job = grid.submit("-h", "-b", "y", "true")
    for line, offers in [("gridhelmctl queue show ", "all.q"), ("qsub -cwd -pe ", "mpi smp"),
                         ("qdel ", str(job)),
                         ("qconf -sq a", "all.q"), ("qsub -l h_rs", "h_rss="),
                         ("gridhelmctl job show ", str(job))]:
        assert complete(grid, line) == offers.split(), line
