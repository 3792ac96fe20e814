"""Takes the README's picture. It borrows the system tests' hosts, and is started by take-screenshot."""

import contextlib
import time

from conftest import TOP
from console import Console, Desktop

GRAPH_SPAN_S = 60
WORK = """while :; do
    timeout 6 sha256sum /dev/zero
    dd if=/dev/zero of=scratch bs=1M count=200 conv=fsync
    sleep 7
done"""


def test_take_screenshot(grid, tmp_path):
    grid.add_hosts("node[1-3]", slots=4)
    grid.ctl("host", "disable", "node2")
    grid.submit("-pe", "mpi", 6, script=WORK)
    grid.submit("-pe", "mpi", 8, script=WORK)
    with contextlib.closing(Desktop(tmp_path)) as desktop:
        console = Console(desktop, grid, tmp_path / "console.log")
        window = console.x_window()
        desktop.run("xdotool", "windowsize", window, 940, 600, "mousemove", 1200, 800)
        time.sleep(GRAPH_SPAN_S)
        desktop.run("import", "-window", window, "-shave", "5x5", "+repage", "-strip", "+dither",
                    f"PNG8:{TOP}/docs/images/console.png")
        console.quit()
