#!/bin/bash
# -a puts a job off, -i feeds it, and qstat -s tells the kinds of waiting apart.
. "$COMPAT_LIB"

listed() { qstat -s "$1" | awk -v a="$later" -v b="$held" -v c="$job" '$1 == a { print "later" }
    $1 == b { print "held" } $1 == c { print "after" }' | sort | xargs; }
echo fed >input

submit -cwd -a 203701020304.05 -i input -o out.log -b y cat
later=$job
same execution_time 'Fri Jan  2 03:04:05 2037' "$(detail "$later" execution_time)"
submit -h -b y true
held=$job
submit -hold_jid "$held" -b y true
settle
same state qw "$(state "$later")"
same '-s ha' later "$(listed ha)"
same '-s hu' held "$(listed hu)"
same '-s hj' after "$(listed hj)"
same '-s h' 'after held later' "$(listed h)"
same '-s r' '' "$(listed r)"

ok qalter -a 200001010000 "$later"
finish "$later"
holds out.log fed
