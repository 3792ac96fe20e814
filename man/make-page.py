#!/usr/bin/python3
"""Completes a manual page: make-page.py VERSION PROGRAM SOURCE OUTPUT

Adds the title and the references, and replaces the lines @SYNOPSIS@, @OPTIONS@ and @COMMANDS@ with what
PROGRAM's help says.
"""

import re
import subprocess
import sys
from pathlib import Path

Q_COMMAND_END = """\
.SH ENVIRONMENT
.B GRIDHELM_HOME
and
.B GRIDHELM_GRID
pick the grid, whose master is started if it does not run.
A master that cannot be reached gives a message with the word qmaster and a status other than 0.
.SH SEE ALSO
.BR gridhelmctl (1),
whose
.B env
command puts this one on PATH.
"""


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + "".join(c if c.isascii() else rf"\[u{ord(c):04X}]" for c in text)


def read_help(program: str, *args: str) -> str:
    return subprocess.run([program, *args], check=True, stdout=subprocess.PIPE, encoding="utf-8",
                          env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout


def tagged_list(pattern: str, text: str) -> str:
    rows = re.findall(pattern, text, re.MULTILINE)
    if not rows:
        sys.exit(f"make-page.py: nothing to list in this help:\n{text}")
    return "\n".join(f".TP\n\\fB{escape(tag)}\\fR\n{escape(meaning)}" for tag, meaning in rows)


def main() -> None:
    version, program, source, output = sys.argv[1:]
    name = Path(source).stem
    page = Path(source).read_text(encoding="utf-8")

    if name.startswith("q"):
        text = read_help(program, name, "-help")
        page = page.replace("@SYNOPSIS@", escape(text.splitlines()[1].removeprefix("usage: ")))
        page = page.replace("@OPTIONS@", tagged_list(r"^ +\[(-.*?)\]  +(.*)$", text)) + Q_COMMAND_END
    elif "@COMMANDS@" in page:
        page = page.replace("@COMMANDS@", tagged_list(r"^  (\w.*?)  +(.*)$", read_help(program, "--help")))

    title = f'.TH {Path(output).stem.upper()} 1 "" "Gridhelm {version}" "Gridhelm Manual"\n.ad l\n.nh\n'
    Path(output).write_text(title + page, encoding="utf-8")


if __name__ == "__main__":
    main()
