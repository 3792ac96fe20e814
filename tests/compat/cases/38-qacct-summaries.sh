#!/bin/bash
# qacct sums usage by owner, queue and so on, and chooses records by name and time.
. "$COMPAT_LIB"

submit -cwd -N "$tag" -A "$tag" -b y sleep 1
finish "$job"
accounted "$job"

ok qacct
like total $'^Total System Usage\n +WALLCLOCK +UTIME +STIME +CPU +MEMORY +IO +IOW\n=+\n +[1-9][0-9]* ' "$out"
ok qacct -A "$tag" -o "$me" -q -slots
like 'sums by key' $'^CLUSTER QUEUE OWNER +SLOTS ACCOUNT +WALLCLOCK .*\n=+\nall.q +'"$me +1 $tag +[1-9]" "$out"
same 'a record by name' "$job" "$(acct "$tag" jobnumber)"
same 'a record by pattern' "$job" "$(acct "${tag:0:5}*${tag:5}" jobnumber)"
same 'a record of the last day' "$job" "$(acct "$job" jobnumber -d 1)"
refused qacct -j "$job" -b 203701010000
refused qacct -j "$job" -e 200001010000
refused qacct -j "${tag}x"
like 'an unknown name' "job name ${tag}x not found" "$err"
