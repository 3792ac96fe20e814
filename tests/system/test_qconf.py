"""qconf: Grid Engine's layouts, and a site's files."""

import random
import re

import pytest
from conftest import SSH_CONFIG, TOP, wait_for

SITE = TOP / "tests/clients/site"


def fields(text):
    return dict(line.split(None, 1) for line in re.sub(r"\\\n *", "", text).splitlines() if line[0] != "#")


def shown(grid, *args):
    return fields(grid.run("qconf", *args).stdout)


def load(grid, option, text, name="file", **options):
    (grid.work / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return grid.run("qconf", option, name, **options)


def losses(result):
    return [line.strip() for line in result.stderr.splitlines() if line.startswith("   ")]


def settings(grid):
    """Everything that qconf can change."""
    nouns = {noun: grid.json(noun, "list") for noun in ("queue", "pe", "resource", "hostgroup", "project")}
    keys = ("name", "slots", "complex_values", "load_scaling", "load_sensor")
    nouns["host"] = [[host[key] for key in keys] for host in grid.json("host", "list")]
    return {**nouns, "config": {k: v for k, v in grid.json("config", "show").items() if k != "values"}}


def test_layouts_have_grid_engines_fields_and_columns(grid):
    for args, sample in [("-sq all.q", "queue.txt"), ("-sp mpi", "pe.txt"), ("-se localhost", "host.txt"),
                         ("-ssconf", "scheduler.txt"), ("-sconf", "global"),
                         ("-shgrp @allhosts", "group.txt")]:
        ours, theirs = grid.run("qconf", *args.split()).stdout, (SITE / sample).read_text()
        assert re.findall(r"^\w+ +", ours, re.M) == re.findall(r"^\w+ +", theirs, re.M)
    table = grid.run("qconf", "-sc").stdout.splitlines()
    sample = (SITE / "complexes.txt").read_text().splitlines()
    assert (table[0].split(), table[-1]) == (sample[0].split(), sample[-1])
    assert {len(line.split()) for line in table[2:-1]} == {8}


def test_a_sites_configuration_loads(grid):
    grid.add_hosts("node[1-2]", slots=2)
    result = grid.run("qconf", "-Mc", SITE / "complexes.txt")
    assert 'added "matlab" to complex entry list' in result.stderr
    assert {"exclusive", "h_vmem", "mem", "mem_free"} <= {line.split()[0] for line in losses(result)}
    assert grid.json("resource", "show", "matlab")["consumable"] == "JOB"
    assert grid.json("resource", "show", "mem_free")["consumable"] == "YES"

    assert losses(grid.run("qconf", "-Me", SITE / "host.txt")) == [
        "report_variables cpu,np_load_avg (not supported; stays NONE)"]
    host = grid.host("node1")
    assert (host["slots"], host["complex_values"]) == (3, {"matlab": 1})
    assert host["load_scaling"] == {"np_load_avg": 0.5}

    assert len(losses(grid.run("qconf", "-Ahgrp", SITE / "group.txt"))) == 2
    assert grid.run("qconf", "-shgrp_resolved", "@big").stdout == "node2\n"
    assert "startmpi.sh" in losses(grid.run("qconf", "-Ap", SITE / "pe.txt"))[0]

    lost = losses(grid.run("qconf", "-Aq", SITE / "queue.txt"))
    assert [line.rpartition(" (")[0] for line in lost] == [
        "hostlist node9.example.org", "hostlist @elsewhere", "priority -5", "qtype BATCH", "pe_list make",
        "pe_list [@big=make orte]", "slots [node9.example.org=64]", "shell /bin/csh",
        "prolog root@/opt/site/prolog $job_id", "shell_start_mode posix_compliant", "user_lists physics",
        "complex_values nosuch=1", "h_rt [@big=96:00:00]"]
    queue = grid.json("queue", "show", "long.q")
    assert (queue["hosts"], queue["pe_list"]) == (["node1", "node2"], ["orte", "smp"])
    assert (queue["h_rt"], queue["h_vmem"], queue["rerun"]) == (48 * 3600, 8 << 30, True)
    assert queue["slots"] == "1,[node1=2],[@big=2]"
    assert shown(grid, "-sq", "long.q@node2")["slots"] == "2"

    assert "weight_urgency 0.500000 (not supported; stays 0.000000)" in losses(
        grid.run("qconf", "-Msconf", SITE / "scheduler.txt"))
    grid.run("qconf", "-Mconf", SITE / "global")
    config = grid.json("config", "show")
    assert (config["load_formula"], config["load_adjustment_decay_time"]) == ("np_load_avg", 450)
    assert config["max_aj_tasks"] == 75000

    grid.ctl("queue", "set", "long.q", "load_thresholds=")
    job = grid.submit("-q", "long.q", "-pe", "orte", 4, "-b", "y", "true")
    assert grid.wait_state(job, "done")["allotment"] == {"long.q@node1": 2, "long.q@node2": 2}


def test_own_output_loads_back_unchanged(grid):
    grid.add_hosts("node1", slots=5)
    grid.ctl("resource", "add", *(f"licence_number_{n}" for n in range(9)), "consumable=YES")
    grid.ctl("host", "set", "node1", "complex_values=" + ",".join(f"licence_number_{n}=4" for n in range(9)))
    grid.ctl("hostgroup", "add", "@nodes", "hostlist=node*")
    grid.ctl("project", "add", "moon", "description=kept")
    grid.ctl("queue", "set", "all.q", "notify=0.5")
    before = settings(grid)
    for show, modify in [("-sq all.q", "-Mq"), ("-sp smp", "-Mp"), ("-sc", "-Mc"), ("-se node1", "-Me"),
                         ("-se global", "-Me"), ("-shgrp @nodes", "-Mhgrp"), ("-shgrp @allhosts", "-Mhgrp"),
                         ("-sprj moon", "-Mprj"), ("-ssconf", "-Msconf"), ("-sconf", "-Mconf")]:
        assert not losses(load(grid, modify, grid.run("qconf", *show.split()).stdout, "global")), show
    assert settings(grid) == before

    assert ", \\\n" in grid.run("qconf", "-se", "node1").stdout
    assert "\\" not in grid.run("qconf", "-se", "node1", env={"SGE_SINGLE_LINE": "1"}).stdout
    assert shown(grid, "-shgrp", "@nodes")["hostlist"] == "node1"
    assert shown(grid, "-sq", "all.q")["pe_list"] == "mpi smp"


def test_files_as_people_save_them(grid):
    clean = (SITE / "pe.txt").read_text()
    untidy = clean.replace("\nslots ", "\n  SLOTS\t").replace("\n", "  \n").replace("round", "ROUND")
    variants = [clean, "\ufeff" + clean.replace("\n", "\r\n"), clean.replace("\n", "\r"), clean.rstrip(),
                "# mine\n\n" + untidy]
    results = []
    for text in variants:
        results.append((load(grid, "-Ap", text).stderr, grid.json("pe", "show", "orte")))
        grid.run("qconf", "-dp", "orte")
    assert results[0][1]["slots"] == 256
    assert results == results[:1] * len(variants)


def test_bad_files_change_nothing(grid):
    before = settings(grid)
    for option, text, cause in [
        ("-Mq", "qname all.q\nseq_no 4\nh_rt soon\n", "h_rt must be"),
        ("-Mq", "qname all.q\nseq_no 4\nseq_no 5\n", "more than once"),
        ("-Mq", "qname all.q\nseq_no\n", '"seq_no"'),
        ("-Mq", "seq_no 4\n", '"qname" is missing'),
        ("-Mq", "qname other.q\n", 'cluster queue "other.q" does not exist'),
        ("-Aq", "qname all.q\n", 'cluster queue "all.q" already exists'),
        ("-Aq", "qname a/b\n", "a/b"),
        ("-Aq", "qname new.q\n".encode("utf-16"), "UTF-8"),
        ("-Aq", b"qname caf\xe9\n", "UTF-8"),
        ("-Aq", "\n", "no attributes"),
        ("-Me", "hostname node9\n", "gridhelmctl host add"),
        ("-Msconf", "maxujobs 3\nload_formula cpu +* 2\n", "error"),
        ("-Mc", "fine f INT <= YES NO 0 0\nshort s2 INT\n", "columns"),
        ("-Mc", "fine f INT <= YES NO 0 0\nodd o COLOUR <= YES NO 0 0\n", "COLOUR"),
        ("-Mc", "# nothing\n", "not correct"),
    ]:
        result = load(grid, option, text, check=False)
        assert result.returncode == 1 and cause in result.stderr, (text, result.stderr)
    assert "limit" in grid.run("qconf", "-Aq", "/dev/zero", check=False).stderr
    assert settings(grid) == before


def test_damaged_files_are_loaded_or_refused(grid):
    chance = random.Random(4)
    for _ in range(60):
        option, name = chance.choice([("-Aq", "queue.txt"), ("-Mc", "complexes.txt"), ("-Ap", "pe.txt")])
        text = bytearray((SITE / name).read_bytes()[:900])
        for _ in range(3):
            at = chance.randrange(len(text))
            text[at:at + chance.randrange(4)] = chance.choice([b"[", b"]", b"=", b"\\\n", b"\0", b"\n",
                                                               b"\x1b"])
        result = load(grid, option, bytes(text), check=False)
        assert result.returncode in (0, 1) and result.stderr and "\x1b" not in result.stderr, text
        grid.run("qconf", "-dq", "long.q", "-dp", "orte", check=False)


def test_editor(grid):
    def edit(command, *args):
        return grid.run("qconf", *args, env={"EDITOR": command, "TMPDIR": str(grid.work)}, check=False)

    assert 'added "new.q" to cluster queue list' in edit("sed -i 's/^seq_no.*/seq_no 7/'", "-aq",
                                                         "new.q").stderr
    queue = grid.json("queue", "show", "new.q")
    assert (queue["seq_no"], queue["slots"], queue["pe_list"]) == (7, None, ["*"])
    assert edit("sed -i s/template/moon/", "-aprj").returncode == 0
    assert grid.run("qconf", "-sprjl").stdout == "moon\n"
    assert edit("sed -i '$a lic l INT <= y j 0 0'", "-mc").returncode == 0
    assert grid.json("resource", "show", "lic")["consumable"] == "JOB"
    assert 'removed "lic"' in edit("sed -i '/^lic /d'", "-mc").stderr
    assert edit("sed -i 's/^maxujobs.*/maxujobs 3/'", "-msconf").stderr == "changed scheduler configuration\n"
    assert grid.json("config", "show")["maxujobs"] == 3
    assert edit("sed -i s,NONE,/bin/true,", "-mconf", "localhost").returncode == 0
    assert grid.host("localhost")["load_sensor"] == "/bin/true"
    grid.run("qconf", "-dconf", grid.run("qconf", "-sconfl").stdout.strip())
    assert grid.host("localhost")["load_sensor"] == ""

    assert edit("true", "-mq", "new.q").stderr == "file unchanged\n"
    assert "edit failed" in edit("false", "-mq", "new.q").stderr
    assert not list(grid.work.iterdir())
    for script in ("s/^h_rt.*/h_rt soon/", "s/new.q/soon.q/"):
        refused = edit(f"sed -i '{script}'", "-mq", "new.q")
        assert refused.returncode == 1
        assert "soon" in (grid.work / refused.stderr.split()[-1]).read_text()


def test_attributes(grid):
    def change(line, **options):
        return grid.run("qconf", *line.split(), **options)

    here = grid.host("localhost")["name"]
    grid.ctl("host", "set", here, "slots=4")
    change("-mattr queue slots 4 all.q")
    assert grid.json("queue", "show", "all.q")["slots"] == 4
    change(f"-mattr queue slots 3 all.q@{here}")
    assert shown(grid, "-sq", "all.q")["slots"] == f"4,[{here}=3]"
    change(f"-purge queue slots all.q@{here}")
    assert "gridhelmctl host set" in change("-rattr queue slots 9 all.q").stderr
    change(f"-mattr exechost complex_values slots=9 {here}")
    assert shown(grid, "-sq", f"all.q@{here}")["slots"] == "9"

    change("-dattr queue pe_list mpi all.q")
    assert grid.json("queue", "show", "all.q")["pe_list"] == ["smp"]
    (grid.work / "file").write_text("pe_list mpi\nh_rt 60\n")
    change("-Aattr queue file all.q")
    assert change("-sobjl queue pe_list m*").stdout == "all.q\n"
    assert "No modification" in change(f"-aattr hostgroup hostlist {here} @allhosts").stdout

    before = settings(grid)
    for line, cause in [("-mattr queue prolog /bin/true all.q", "not supported"),
                        ("-aattr queue pe_list nope all.q", "no such parallel environment"),
                        ("-aattr queue hostlist nope all.q", "no such host"),
                        (f"-mattr queue h_rt 5 all.q@{here}", "only slots"),
                        (f"-dattr hostgroup hostlist {here} @allhosts", "every host"),
                        ("-dattr queue h_rt 60 all.q", "not a list"),
                        ("-mattr queue seq_no 5 all.q -bogus", '"-bogus"')]:
        result = change(line, check=False)
        assert result.returncode == 1 and cause in result.stderr, line
    assert settings(grid) == before


def test_adding_and_deleting_a_host(grid):
    load(grid, "-Ae", f"hostname node1\ncomplex_values slots=3\nssh_config {SSH_CONFIG}\n")
    assert (grid.host("node1")["state"], grid.host("node1")["slots"]) == ("up", 3)
    job = grid.submit("-l", "h=node1", "-b", "y", "sleep", 600)
    grid.wait_state(job, "running")
    assert "jobs run on" in grid.run("qconf", "-de", "node1", check=False).stderr
    grid.run("qdel", job)
    wait_for(lambda: grid.host("node1")["slots_used"] == 0)
    grid.run("qconf", "-de", "node1")
    assert "node1" not in grid.run("qconf", "-sel").stdout.split()


def test_probes_and_refusals(grid):
    here = grid.host("localhost")["name"]
    assert grid.run("qconf", "-sh", "-ss", "-sel").stdout.split() == [here] * 3
    assert grid.run("qconf", "-sm").stdout == grid.run("id", "-un").stdout
    for option in ("-so", "-sul", "-scall", "-sprjl", "-sconfl", "-sckptl", "-srqsl"):
        result = grid.run("qconf", option, check=False)
        assert (result.returncode, result.stdout) == (1, "") and re.fullmatch("no .* defined\n",
                                                                              result.stderr)
    for option in ("-Ackpt", "-km", "-am", "-bonsai"):
        result = grid.run("qconf", option, "x", check=False)
        assert result.returncode == 1 and f'"{option}" is not supported' in result.stderr


@pytest.mark.parametrize("args", ["-sql", "-sq all.q", "-scall"])
def test_an_unreachable_master_is_no_empty_list(grid, args):
    result = grid.run("qconf", *args.split(), env={"GRIDHELM_AGENT_SOCKET": str(grid.work / "none")},
                      check=False)
    assert result.returncode == 1 and "qmaster" in result.stderr
