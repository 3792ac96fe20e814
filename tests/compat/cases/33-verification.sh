#!/bin/bash
# -w, -verify and -now say whether a job can run, and leave nothing in the queue.
. "$COMPAT_LIB"

echo true >job.sh

ok qsub -N "$tag" -w v job.sh
same '-w v' 'verification: found suitable queue(s)' "$out"
refused qsub -N "$tag" -w v -pe smp 99 job.sh
like '-w v of a job that cannot run' 'verification: no suitable queues' "$err"
refused qsub -N "$tag" -w e -pe smp 99 job.sh
like '-w e' 'no suitable queues' "$err"
ok qsub -N "$tag" -verify -l h_rt=0:1:0 job.sh
like '-verify' "job_number: +unassigned.*h_rt=.*job_name: +$tag" "$out"
refused qsub -N "$tag" -now y -pe smp 99 job.sh
like '-now y' 'could not be scheduled' "$err"
await 'the queue to be without them' eval "! qstat -j $tag"

ok qsub -w w -pe smp 99 job.sh
announced 'Your job ([0-9]+) '
like '-w w' 'warning: ' "$out$err"
refused qalter -w v "$job"

refused qsub -zzz job.sh
same 'status for a bad option' 2 "$status"
refused qsub missing.sh
same 'status for a missing script' 14 "$status"
