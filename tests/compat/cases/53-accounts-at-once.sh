#!/bin/bash
# A job is in qacct the moment it leaves qstat, even one that never started.
# Differs from Grid Engine, which has no record of a job deleted while waiting.
. "$COMPAT_LIB"

submit -h -t 1-3 -b y true
ok qdel "$job"
same 'tasks in qacct' '1 2 3' "$(acct "$job" taskid)"
same 'exit statuses' '1 1 1' "$(acct "$job" exit_status)"
like failed '^[1-9][0-9]*$' "$(acct "$job" failed -t 2)"
same start_time -/- "$(acct "$job" start_time -t 2)"

submit -cwd -b y true
await 'the job to end' eval "! qstat -j $job"
same exit_status 0 "$(acct "$job" exit_status)"
