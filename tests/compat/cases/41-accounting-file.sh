#!/bin/bash
# qacct -f reads a file that Grid Engine wrote.
. "$COMPAT_LIB"

export TZ=UTC
cat >old <<'END'
# Version: 8.1.9
#
all.q:node1:lab:ann:solve:7:sge:0:1700000000:1700000010:1700000110:0:0:100:60.5:1.5:2048.000000:0:0:0:0:11:2:0:8.000000:16:0:0:0:5:6:NONE:physics:mpi:4:0:240.000000:3.000000:0.500000:-l h_rt=600 -pe mpi 2,4:1.250000:NONE:1048576.000000:0:0
long.q:node2:lab:ben:sweep:8:grant:0:1700100000:1700100010:1700100020:0:3:10:1.0:0.0:1024.000000:0:0:0:0:1:0:0:0.000000:0:0:0:0:1:1:p1:biology:NONE:1:1:1.000000:0.000000:0.000000:NONE:0.000000:NONE:0.000000:0:0
long.q:node2:lab:ben:sweep:8:grant:0:1700100000:1700100010:1700100030:100:137:20:2.0:0.0:1024.000000:0:0:0:0:1:0:0:0.000000:0:0:0:0:1:1:p1:biology:NONE:1:2:2.000000:0.000000:0.000000:NONE:0.000000:NONE:0.000000:0:0
END

ok qacct -f old -j 7
for line in 'department physics' 'granted_pe mpi' 'start_time Tue Nov 14 22:13:30 2023' 'cpu 240.000s' \
    'mem 3.000GBs' 'io 512.000MB' 'iow 1.250s' 'maxvmem 1.000MB' 'ru_oublock 16' \
    'category -l h_rt=600 -pe mpi 2,4'; do
    same "record of job 7" "$line" "$(grep "^${line%% *} " <<<"$out" | xargs)"
done
same 'exit statuses' '3 137' "$(acct 8 exit_status -f old)"
same 'tasks by name' '1 2' "$(acct 'sw*' taskid -f old)"
ok qacct -f - -j 8 -t 2 <old
like 'a killed task' 'failed +100 : assumedly after job.exit_status +137 +\(Killed\)' "$out"

same 'sums by owner' 'ann 100 60.500 1.500 240.000 3.000 0.500 1.250 ben 30 3.000 0.000 3.000 0.000 0.000 0.000' \
    "$(qacct -f old -o | tail -n +3 | xargs)"
same 'sum of a department' 'biology 30' "$(qacct -f old -D biology | awk 'NR > 2 { print $1, $2 }')"
same 'sum from a date' 30 "$(qacct -f old -b 202311150000 | awk 'END { print $1 }')"
refused qacct -f old -j 9
refused qacct -f missing
like 'message for a missing file' 'missing: No such file' "$err"
