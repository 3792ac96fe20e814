#!/bin/sh
# job.sh TICKS STATUS [stray]  -  the job of the fault test.
#
# All attempts at a task append to one file, so the order of its lines is the order in which things happened.
# STORM_MARKS, the folder of those files, also tells the test which processes are a job's.

mark() { echo "$attempt $1" >>"$file"; }

work() {
    left=$1
    while [ "$((left -= 1))" -ge 0 ]; do
        sleep 0.2
        mark tick
    done
}

if [ "$1" = rank ]; then
    attempt=$2 file=$3
    work "$4"
    exit
fi

read -r attempt </proc/sys/kernel/random/uuid
file=$STORM_MARKS/$JOB_NAME.$SGE_TASK_ID
ticks=$1
[ ! -e "$file" ] || ticks=5 # a later attempt only has to give an earlier one time to show itself
mark begin
[ -z "${3-}" ] || setsid sleep 9999 &
if [ -n "${PE-}" ]; then
    mpirun sh ./job.sh rank "$attempt" "$file" "$ticks" || exit 70
else
    work "$ticks"
fi
mark end
exit "$2"
