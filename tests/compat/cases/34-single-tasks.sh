#!/bin/bash
# Tasks of an array are held, released, suspended and deleted one by one.
. "$COMPAT_LIB"

tasks() { rows "$job" -g d | awk '{ print $NF "=" $5 }' | sort | xargs; }
tasks_are() { [[ $(tasks) == "$1" ]]; }
gate go >job.sh

submit -cwd -h -t 1-4 job.sh
ok qrls "$job.2"
same qrls "modified hold of job-array task $job.2" "$out"
await 'task 2 to run' tasks_are '1=hqw 2=r 3=hqw 4=hqw'
ok qmod -sj "$job.2"
same 'qmod -sj' "$me - suspended job-array task $job.2" "$out"
ok qdel "$job" -t 4
await 'task 2 to be suspended' tasks_are '1=hqw 2=s 3=hqw'
ok qmod -usj "$job.2"
ok qdel "$job.2"
same qdel "$me has registered the job-array task $job.2 for deletion" "$out"
await 'task 2 to go' tasks_are '1=hqw 3=hqw'
refused qdel "$job.9"
same 'qdel of a missing task' "job \"$job\" task \"9\" does not exist" "$out"

ok qhold -h o "$job"
ok qrls "$job"
same 'tasks under an operator hold' 2 "$(rows "$job" -s ho -g d | wc -l)"
