#!/bin/bash
# -sync y returns when its job goes into error, is killed or is deleted.
# Differs from Grid Engine, where it waits for ever on a job in error.
. "$COMPAT_LIB"

sync_job() { timeout "$COMPAT_WAIT" qsub -cwd -sync y "$@"; }

refused sync_job -o no/such/folder/log -b y true
announced 'Your job ([0-9]+) '
same 'status for a job that cannot start' 1 "$status"
like message "Unable to run job $job.*no/such/folder" "$err"
same state Eqw "$(state "$job")"

refused sync_job <<<'exit 100'
announced 'Your job ([0-9]+) '
same 'status for exit 100' 100 "$status"

refused sync_job <<<'kill -KILL $$'
same 'status for a signal' 137 "$status"
like 'message for a signal' 'exited because of signal SIGKILL' "$out"

sync_job -h -N "$tag" -b y true >/dev/null 2>deleted.err &
await 'the job to be queued' qdel "$tag"
wait $! && fail 'qsub -sync y succeeded for a deleted job'
like 'message for a deleted job' '^Unable to run job [0-9]+' "$(<deleted.err)"
