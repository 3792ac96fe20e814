#!/bin/bash
# qsub -pty y runs the job on a terminal, all of which goes to the output file.
. "$COMPAT_LIB"

cat >job.sh <<'END'
[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && echo terminal
echo complaint >&2
echo direct >/dev/tty
END

submit -cwd -pty y -S /bin/sh -o out -e err job.sh
finish "$job"
holds out $'terminal\ncomplaint\ndirect'
holds err ''
