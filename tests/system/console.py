"""Drives the real console as a screen reader would: through AT-SPI, on a private display and bus.

AT-SPI is spoken straight over D-Bus, so that every answer is the window's own and none comes from a cache.
"""

import contextlib
import itertools
import json
import os
import re
import subprocess

import pytest
from gi.repository import Gio, GLib

from conftest import TIMEOUT_S, run, wait_for

ROOT = "/org/a11y/atspi/accessible/root"
WINDOW_COORDINATES = 1
FRAME_PX = 5  # drawn around a window where there is no compositor
STATES = {"checked": 4, "sensitive": 24}
WARNING = re.compile(r"(?:WARNING|CRITICAL|ERROR) \*\*|SUMMARY: \w+Sanitizer|: runtime error: |DEADLYSIGNAL")
# GLib abandons its first table of 2,048 quarks on outgrowing it, with no frame that a suppression can name.
QUARK_TABLE_LEAK = "SUMMARY: AddressSanitizer: 16384 byte(s) leaked in 1 allocation(s)."
# Nothing is started on demand, so that no portal or keyring comes up behind the test's back.
BUS_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:dir={folder}</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
  <limit name="max_replies_per_connection">100000</limit>
</busconfig>"""

GET_NAME = ("org.freedesktop.DBus.Properties", "Get",
            GLib.Variant("(ss)", ("org.a11y.atspi.Accessible", "Name")))
GET_CHILDREN = ("org.a11y.atspi.Accessible", "GetChildren", None)
PATH = re.compile(r"'(/[\w/]*)'")
DECORATIONS = {"GtkScrollbar", "GtkImage"}


def clean_name(name):
    """GTK 4.8 names a button with a mnemonic "_Add Add"."""
    first, second = name[:len(name) // 2 + 1].strip(), name[len(name) // 2 + 1:].strip()
    return second if first.replace("_", "") == second != "" else name


class Desktop:
    """An X server, a session bus that is also the accessibility bus, and a notification daemon."""

    def __init__(self, folder):
        self.processes = []
        self.log = open(folder / "desktop.log", "w")
        self.env = {"XDG_RUNTIME_DIR": str(folder), "GSK_RENDERER": "cairo", "GDK_BACKEND": "x11",
                    "GDK_DEBUG": "gl-disable", "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local",
                    "ADW_DISABLE_PORTAL": "1", "XDG_CONFIG_DIRS": str(folder)}
        (folder / "leaks").write_text("leak:libfontconfig\n")  # its cache, which it never frees
        self.env["LSAN_OPTIONS"] = f"suppressions={folder}/leaks:print_suppressions=0"
        (folder / "bus.conf").write_text(BUS_CONFIG.format(folder=folder))
        (folder / "dunstrc").write_text("[global]\nmarkup = full\n[all]\nskip_display = yes\n"
                                        "[lasting]\ntimeout = 0\n")
        (folder / "gtk-4.0").mkdir()
        (folder / "gtk-4.0/settings.ini").write_text(
            "[Settings]\ngtk-enable-animations=0\ngtk-cursor-blink=0\ngtk-font-name=Cantarell 11\n"
            "gtk-double-click-time=1\n")

        # With only its abstract socket, the display is private to this network namespace.
        display = self.start("Xvfb", "-displayfd", "1", "-nolisten", "unix", "-noreset",
                             "-screen", "0", "1280x900x24").stdout.readline().strip()
        address = self.start("dbus-daemon", f"--config-file={folder}/bus.conf",
                             "--print-address").stdout.readline().strip()
        self.env.update(DISPLAY=f":{display}", DBUS_SESSION_BUS_ADDRESS=address, AT_SPI_BUS_ADDRESS=address)
        flags = Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
        self.bus = Gio.DBusConnection.new_for_address_sync(address, flags, None, None)
        self.start("/usr/libexec/at-spi2-registryd")
        self.start("dunst", "-config", folder / "dunstrc")
        for name in ["org.a11y.atspi.Registry", "org.freedesktop.Notifications"]:
            wait_for(lambda: self.ask_bus("NameHasOwner", name), name)

    def start(self, *argv):
        self.processes.append(subprocess.Popen(argv, env={**os.environ, **self.env}, text=True,
                                               stdout=subprocess.PIPE, stderr=self.log))
        return self.processes[-1]

    def run(self, *argv):
        return run(*argv, env={**os.environ, **self.env}).stdout

    def call(self, owner, path, interface, method, signature="", *args):
        reply = self.bus.call_sync(owner, path, interface, method, GLib.Variant(f"({signature})", args), None,
                                   Gio.DBusCallFlags.NONE, TIMEOUT_S * 1000, None).unpack()
        return reply[0] if reply else None

    def call_all(self, calls):
        """Makes the calls at once, which on a busy machine is far quicker. One that fails gives None."""
        replies = {}

        def note(bus, result, index):
            replies[index] = None
            with contextlib.suppress(GLib.Error):
                replies[index] = bus.call_finish(result).get_child_value(0)

        for index, call in enumerate(calls):
            self.bus.call(*call, None, Gio.DBusCallFlags.NONE, TIMEOUT_S * 1000, None, note, index)
        while len(replies) < len(calls):
            GLib.MainContext.default().iteration(True)
        return [replies[index] for index in range(len(calls))]

    def ask_bus(self, method, name):
        return self.call("org.freedesktop.DBus", "/", "org.freedesktop.DBus", method, "s", name)

    def notifications(self):
        """Each summary with its body, as dunst received them."""
        history = json.loads(self.run("dunstctl", "history"))["data"][0]
        return {entry["summary"]["data"]: entry["body"]["data"] for entry in history}

    def close(self):
        self.bus.close_sync()
        for process in reversed(self.processes):
            process.terminate()
            process.communicate()
        self.log.close()


class Widget:
    def __init__(self, desktop, owner, path):
        self.desktop, self.owner, self.path = desktop, owner, path

    def call(self, interface, method, *args):
        return self.desktop.call(self.owner, self.path, f"org.a11y.atspi.{interface}", method, *args)

    def get(self, interface, name):
        return self.desktop.call(self.owner, self.path, "org.freedesktop.DBus.Properties", "Get", "ss",
                                 f"org.a11y.atspi.{interface}", name)

    @property
    def name(self):
        return clean_name(self.get("Accessible", "Name"))

    @property
    def role(self):
        return self.call("Accessible", "GetRoleName")

    @property
    def parent(self):
        return Widget(self.desktop, *self.get("Accessible", "Parent"))

    @property
    def children(self):
        return [Widget(self.desktop, *child) for child in self.call("Accessible", "GetChildren")]

    @property
    def text(self):
        return self.call("Text", "GetText", "ii", 0, self.get("Text", "CharacterCount"))

    def has_state(self, state):
        return bool(self.call("Accessible", "GetState")[0] >> STATES[state] & 1)

    def walk(self, is_last=lambda widget, name: False):
        """This widget and all below it, each with its name and depth. Widgets may vanish meanwhile.

        What follows a widget that `is_last` is not asked for, since that is most of a test's work.
        """
        names, children, level = {}, {}, [(self.owner, self.path)]
        while level:
            replies = self.desktop.call_all(
                [(*place, *call) for place in level for call in (GET_NAME, GET_CHILDREN)])
            places, level = level, []
            for place, name, below in zip(places, replies[::2], replies[1::2]):
                names[place] = None if name is None else clean_name(name.get_variant().get_string())
                children[place] = []
                if name is not None and is_last(Widget(self.desktop, *place), names[place]):
                    break
                if below is not None and names[place] not in DECORATIONS:
                    paths = PATH.findall(below.print_(False))  # many times quicker than unpack ()
                    children[place] = [(self.owner, path) for path in paths]
                level += [child for child in children[place] if child not in names]
        stack = [((self.owner, self.path), 0)]
        while stack:
            place, depth = stack.pop()
            if names.get(place) is not None:
                yield Widget(self.desktop, *place), names[place], depth
                stack += [(child, depth + 1) for child in reversed(children[place])]

    def look(self, name, role=None):
        """The first widget with this name, which may be a compiled pattern, or None."""
        def matches(widget, found):
            with contextlib.suppress(GLib.Error):
                return ((found == name if isinstance(name, str) else name.search(found)) and
                        (not role or widget.role == role))

        return next((widget for widget, found, _ in self.walk(matches) if matches(widget, found)), None)

    def outline(self):
        return "\n".join(" " * depth + name for _, name, depth in self.walk() if name)

    def find(self, name, role=None):
        return wait_for(lambda: self.look(name, role), lambda: f"{name!r} in:\n{self.outline()}")

    def wait_gone(self, name, role=None):
        wait_for(lambda: not self.look(name, role), f"{name!r} to go")

    def activate(self):
        wait_for(lambda: self.has_state("sensitive"), f"{self.name!r} to be sensitive")
        assert self.call("Action", "DoAction", "i", 0)

    def click(self, name):
        button = self.find(name, "button")
        inner = [child for child in button.children if child.role == "button"]  # as in a menu button
        (inner[0] if inner else button).activate()

    def select(self):
        index = self.call("Accessible", "GetIndexInParent")
        assert self.parent.call("Selection", "SelectChild", "i", index)

    def field(self, name):
        """The editable widget whose name starts so."""
        def editable():
            return next((widget for widget, found, _ in self.walk() if found.startswith(name) and
                         "org.a11y.atspi.EditableText" in widget.call("Accessible", "GetInterfaces")), None)

        return wait_for(editable, lambda: f"the field {name!r} in:\n{self.outline()}")

    def fill(self, name, text):
        assert self.field(name).call("EditableText", "SetTextContents", "s", str(text))


class Console(Widget):
    """A running console. As a widget it is the application, whose children are its windows."""

    def __init__(self, desktop, grid, log, args=(), wait=True, leaks=True, **env):
        self.log = log
        with open(log, "w") as output:
            env = {**desktop.env, "XDG_CONFIG_HOME": str(log.parent / "config"), **env}
            # Reports come to the log, where quit () judges them.
            env["ASAN_OPTIONS"] = f"{os.environ['ASAN_OPTIONS']}:log_path=stderr:exitcode=0"
            env["ASAN_OPTIONS"] += f":detect_leaks={int(leaks)}"
            self.process = grid.popen("gridhelm", *args, env=env, stdout=output, stderr=output)
        registry = Widget(desktop, "org.a11y.atspi.Registry", ROOT)

        def registered():
            assert self.process.poll() is None, log.read_text()
            with contextlib.suppress(GLib.Error):
                return next((app for app in registry.children
                             if desktop.ask_bus("GetConnectionUnixProcessID", app.owner) == self.process.pid),
                            None)

        super().__init__(desktop, wait_for(registered, "the console to start").owner, ROOT)
        self.main = self.window("Gridhelm")
        if wait:
            self.main.find(re.compile("slots? in use"))

    def look_window(self, title):
        with contextlib.suppress(GLib.Error):
            return next((window for window in self.children if window.name == title), None)

    def window(self, title):
        return wait_for(lambda: self.look_window(title), f"the window {title!r}")

    def wait_closed(self, title):
        wait_for(lambda: not self.look_window(title), lambda: f"{title!r} to close:\n{self.outline()}")

    def open(self, title):
        """Opens the dialog that the header bar has a button for."""
        self.main.click(f"{title}…")
        return self.window(title)

    def go_to(self, page):
        self.main.find("Pages").find(page, "list item").select()

    def select_row(self, table, name, alone=True):
        row = self.main.find(table).find(name)
        while row.role != "row":
            row = row.parent
        if alone:
            row.parent.call("Selection", "ClearSelection")
        row.select()
        return row

    def select_job(self, name):
        self.select_row("Job list", name)
        details = self.main.find("Job details")
        details.find(re.compile(f": {re.escape(name)}$"))
        return details

    def open_tab(self, title):
        """Turns to a tab of the job's details, and returns the details."""
        details = self.main.find("Job details")
        details.find("Tab list").find(title).parent.select()
        return details

    def wait_output(self, text):
        view = self.main.find("Standard output")
        return wait_for(lambda: text in view.text and view.text, lambda: f"{text!r} in {view.text!r}")

    def x_window(self, title="Gridhelm"):
        return self.desktop.run("xdotool", "search", "--sync", "--all", "--onlyvisible",
                                "--pid", self.process.pid, "--name", f"^{re.escape(title)}$").split()[0]

    def point_and_click(self, widget):
        """With the real pointer, for what has no action in AT-SPI."""
        def extents():
            box = widget.call("Component", "GetExtents", "u", WINDOW_COORDINATES)
            return box[2] > 0 and box

        x, y, width, height = wait_for(extents, "the widget to be laid out")
        self.desktop.run("xdotool", "mousemove", "--window", self.x_window(),
                         x + width // 2 + FRAME_PX, y + height // 2 + FRAME_PX, "click", 1)

    def press(self, keys, title="Gridhelm"):
        self.desktop.run("xdotool", "windowfocus", "--sync", self.x_window(title), "key", keys)

    def quit(self):
        """Ends the console as its Quit shortcut does, and checks that it never complained."""
        if self.process.poll() is None:
            with contextlib.suppress(GLib.Error):
                name = next(name for name in self.desktop.call("org.freedesktop.DBus", "/",
                                                               "org.freedesktop.DBus", "ListNames")
                            if name.startswith("org.gridhelm.") and
                            self.desktop.ask_bus("GetConnectionUnixProcessID", name) == self.process.pid)
                self.desktop.call(name, "/" + name.replace(".", "/"), "org.gtk.Actions", "Activate",
                                  "sava{sv}", "quit", [], {})
        status = self.process.wait(TIMEOUT_S)
        output = self.log.read_text(errors="replace")
        assert status == 0 and not WARNING.search(output.replace(QUARK_TABLE_LEAK, "")), output


@pytest.fixture(scope="module", name="desktop")
def desktop_fixture(tmp_path_factory):
    with contextlib.closing(Desktop(tmp_path_factory.mktemp("x"))) as desktop:
        yield desktop


@pytest.fixture(name="launch")
def launch_fixture(desktop, grid, tmp_path):
    numbers = itertools.count()
    with contextlib.ExitStack() as running:
        def launch(**env):
            console = Console(desktop, grid, tmp_path / f"console{next(numbers)}.log", **env)
            running.callback(console.quit)
            return console

        yield launch
