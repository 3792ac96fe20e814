"""Input past the limits of docs/limits.md is refused under a memory cap, and costs the master nothing."""

import resource
import socket
import struct

from conftest import BUILD_DIR, TIMEOUT_S

MIB = 1 << 20
CAP_BYTES = 192 * MIB
# ASan maps terabytes for itself, so there the cap is left to the plain build's run.
SANITIZED = b"__asan_init" in (BUILD_DIR / "gridhelmctl").read_bytes()


def cap(pid=0):
    if not SANITIZED:
        resource.prlimit(pid, resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))


def start_capped_master(grid):
    grid.ctl("start")
    grid.wait_host("localhost", "up")
    pid = grid.json("status")["pid"]
    cap(pid)
    return pid


def shell(grid, line):
    return grid.run("bash", "-c", line, preexec_fn=cap, check=False)


def test_commands_refuse_what_is_too_large(grid):
    master = start_capped_master(grid)
    for number in range(9):
        (grid.work / f"big{number}").write_text(f"-v BIG{number}={'x' * (MIB - 100)}\n")
    (grid.work / "loop").write_text("-@ loop -@ loop\n")
    cases = {
        "yes | qsub": "16M",
        "qsub /dev/zero": "16M",
        "yes '#$ -cwd' | head -n 10001 | qsub": "10000 options",
        "{ printf '#$ -l '; yes a, | tr -d '\\n' | head -c 15M; } | qsub": "1 MiB",
        "qsub -@ /dev/zero -b y true": "1M",
        "qsub -@ loop -b y true": "100 option files",
        "qsub $(printf -- '-@ %s ' big?) -b y true": "8 MiB",
        "{ printf '#$ -ac '; seq -f 'k%.0f' -s , 100001; } | qsub": "100000 items",
        "qsub -t 1-10000001 -b y true": "10000000 tasks",
        "qsub -t 1-2147483648 -b y true": "2147483648",
        "qsub -pe mpi 1000001 -b y true": "1000001",
        f"qsub -N {'n' * 221} -b y true": "220 bytes",
        "gridhelmctl host add 'node[1-99999][1-99999]'": "10000",
        f"gridhelmctl config set load_formula={'+'.join(['cpu'] * 101)}": "too many terms",
        "qconf -Aq /dev/zero": "4M",
    }
    for line, part in cases.items():
        result = shell(grid, line)
        assert 0 < result.returncode < 128 and part in result.stderr, (line, result.stderr[:500])
    assert grid.run("qstat").stdout == ""
    assert grid.json("status")["pid"] == master


def test_the_limits_themselves_are_allowed(grid):
    master = start_capped_master(grid)
    for line in ["yes | head -c 16M | qsub -h", "qsub -h -t 1-10000000 -b y true",
                 f"qsub -h -N {'n' * 220} -b y true", "yes '#$ -cwd' | head -n 10000 | qsub -h", "qdel '*'"]:
        result = shell(grid, line)
        assert result.returncode == 0, (line, result.stderr)
    assert grid.json("status")["pid"] == master


def test_a_bad_message_costs_only_its_connection(grid, monkeypatch):
    master = start_capped_master(grid)
    monkeypatch.chdir(grid.home / "default")  # the whole path may be too long for a socket

    def connect(data):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(TIMEOUT_S)
        client.connect("master.sock")
        client.sendall(data)
        return client

    def header(length):
        return b"HELM" + struct.pack("=I", length)

    # Together these announce more than the cap, which must not be set aside before it arrives.
    idle = [connect(header(64 * MIB) + b"x") for _ in range(8)]
    for data in [header(64 * MIB + 1), header(0xffffffff), header(16) + b"\xff" * 16, b"GET / HTTP/1.1\r\n"]:
        with connect(data) as client:
            while client.recv(4096):
                pass
    assert grid.json("status")["pid"] == master
    for client in idle:
        client.close()
