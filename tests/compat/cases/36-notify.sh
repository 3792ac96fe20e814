#!/bin/bash
# -notify warns a deleted job with SIGUSR2, and it shows as dr meanwhile.
. "$COMPAT_LIB"

{ echo 'trap "touch warned" USR2; touch began'; gate go; } >job.sh

submit -cwd -notify job.sh
await 'the job to start' test -e began
reach "$job" r
ok qdel "$job"
same state dr "$(state "$job")"
await 'the warning' test -e warned
ok qdel -f "$job"
finish "$job"
