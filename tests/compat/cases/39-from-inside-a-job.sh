#!/bin/bash
# A job submits, alters and deletes others, as Canu and clustermq do.
. "$COMPAT_LIB"

cat >job.sh <<END
next=\$(qsub -terse -cwd -h -N ${tag}n -b y touch next)
qalter -hold_jid ${tag}n ${tag}l && qstat -j "\$JOB_ID" >/dev/null && echo "\$next" >id
END

submit -cwd -h -N "${tag}l" -b y touch last
last=$job
submit -cwd -V -j y -o job.log job.sh
finish "$job"
[[ -s id ]] || fail "the job failed: $(<job.log)"
submitted+=("$(<id)")
same 'the new dependency' "$(<id)" "$(detail "$last" jid_predecessor_list)"

ok qrls "$last"
same 'state while the other waits' hqw "$(state "$last")"
ok qdel "${tag}n"
same 'qdel by name' "$me has deleted job $(<id)" "$out"
await 'the last job' test -e last
