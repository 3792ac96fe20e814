#!/bin/bash
# On a terminal, a job's input, output, signals and end are as without one.
# Differs from Grid Engine, which echoes the input and lets a read wait for ever.
. "$COMPAT_LIB"

head -c 300000 /dev/urandom >data
try qsub -cwd -pty y -sync y -N copy -i data -o copy -e /dev/null -b y 'cat; exit 7'
same 'exit status' 7 "$status"
ok cmp data copy

try qsub -terse -cwd -pty y -sync y -N read -j y -o read -b y 'cat; cat; echo ended; yes >/dev/null & kill -TERM $$'
holds read ended
same 'status after a signal' 143 "$(acct "${out%%$'\n'*}" exit_status)"

{ echo 'echo ready'; gate never; } >long.sh
submit -cwd -pty y -o long -e /dev/null long.sh
await 'output while the job runs' grep ready long
ok qdel "$job"
finish "$job"

submit -cwd -pty y -o /dev/full -e /dev/null -b y yes
finish "$job"
