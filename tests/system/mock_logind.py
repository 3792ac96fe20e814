"""A system bus with as much of logind as the agent asks for. Seat 0 is in use while the file named exists.

It is for a test host, whose /run is its own, and ends with its standard input.
"""

import subprocess
import sys
from pathlib import Path

from gi.repository import Gio, GLib

SOCKET = Path("/run/dbus/system_bus_socket")
BUS_CONFIG = f"""<busconfig><listen>unix:path={SOCKET}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""
SEAT = """<node><interface name="org.freedesktop.login1.Seat">
<property name="IdleHint" type="b" access="read"/></interface></node>"""


def main(at_desk):
    SOCKET.parent.mkdir()  # fails where there is a real bus
    config = SOCKET.with_name("bus.conf")
    config.write_text(BUS_CONFIG)
    daemon = subprocess.Popen(["dbus-daemon", f"--config-file={config}", "--print-address"],
                              stdout=subprocess.PIPE, text=True)
    try:
        flags = (Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT |
                 Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION)
        bus = Gio.DBusConnection.new_for_address_sync(daemon.stdout.readline().strip(), flags, None, None)
        interface = Gio.DBusNodeInfo.new_for_xml(SEAT).interfaces[0]
        bus.register_object("/org/freedesktop/login1/seat/seat0", interface,
                            None, lambda *_: GLib.Variant("b", not at_desk.exists()), None)
        Gio.bus_own_name_on_connection(bus, "org.freedesktop.login1", Gio.BusNameOwnerFlags.NONE,
                                       lambda *_: print("ready", flush=True), None)
        loop = GLib.MainLoop()
        GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_HUP, lambda *_: loop.quit())
        loop.run()
    finally:
        daemon.terminate()
        daemon.wait()
        config.unlink()
        SOCKET.unlink(missing_ok=True)
        SOCKET.parent.rmdir()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
