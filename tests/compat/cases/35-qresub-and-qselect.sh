#!/bin/bash
# qresub copies a job, and qselect lists the queues that fit.
. "$COMPAT_LIB"

instance=all.q@$(qconf -sel)
echo 'echo "$JOB_NAME $COLOUR $1"' >job.sh

submit -cwd -h -N "$tag" -v COLOUR=red -o copy.log job.sh word
ok qresub "$job"
announced "Your job ([0-9]+) \(\"$tag\"\) has been submitted"
finish "$job"
holds copy.log "$tag red word"
refused qresub "$absent"
same 'status for an unknown job' 4 "$status"

for options in '' '-q all.q' '-q all*' '-pe smp' '-pe mpi,smp' '-l arch=lx-*'; do
    read -ra words <<<"$options"
    ok qselect "${words[@]}"
    same "qselect $options" "$instance" "$out"
done
refused qselect -l arch=nonesuch
refused qselect -qs u
refused qselect -q nowhere.q
