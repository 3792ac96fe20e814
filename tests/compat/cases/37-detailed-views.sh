#!/bin/bash
# The views that AiiDA, fsl_sub and people read: -r, -ext, -g t, -F, -j -xml and qhost.
. "$COMPAT_LIB"

host=$(qconf -sel)
gate go >job.sh

submit -cwd -N "$tag" -pe mpi 2 -l h_rt=0:10:0 -R y -binding linear:1 -r y -m n job.sh
reach "$job" r
mine="//job_list[JB_job_number=$job]"

like '-r' "Full jobname: +$tag
 +Master Queue: +all.q@$host
 +Requested PE: +mpi 2
 +Granted PE: +mpi 2
 +Hard Resources: +h_rt=600 " "$(qstat -r)"
same 'state under -ext' r "$(rows "$job" -ext | awk '{ print $8 }')"
same 'role under -g t' MASTER "$(rows "$job" -g t | awk '{ print $9 }')"
like '-F' $'\tqc:slots=[0-9]+' "$(qstat -F slots)"
like 'qhost -F' 'hl:arch=lx-' "$(qhost -F arch)"
like 'qhost -j' " $job [0-9.]+ $tag +$me +r .* MASTER" "$(qhost -j)"

qstat -ext -urg -xml -u '*' >jobs.xml
same 'slots under -ext -urg -xml' 2 "$(xpath jobs.xml "$mine/slots")"
same JB_department defaultdepartment "$(xpath jobs.xml "$mine/JB_department")"
qstat -r -xml >jobs.xml
same hard_request 600 "$(xpath jobs.xml "$mine/hard_request[@name='h_rt']")"

qstat -j "$job" -xml >job.xml
element=/detailed_job_info/djob_info/element
same JB_job_name "$tag" "$(xpath job.xml "$element/JB_job_name")"
same JAT_status 128 "$(xpath job.xml "$element/JB_ja_tasks/ulong_sublist/JAT_status")"
same JB_reserve true "$(xpath job.xml "$element/JB_reserve")"
same CE_stringval 600 "$(xpath job.xml "$element/JB_hard_resource_list/*[CE_name='h_rt']/CE_stringval")"
qstat -j "$absent" -xml >job.xml
same 'an unknown job' "$absent" "$(xpath job.xml /unknown_jobs/ST_name)"

qstat -g c -pe mpi -xml >queues.xml
same 'total slots' 16 "$(xpath queues.xml "/job_info/cluster_queue_summary[name='all.q']/total")"
qhost -q -xml >hosts.xml
same 'slots in qhost -q' 16 "$(xpath hosts.xml "/qhost/host[@name='$host']/queue/queuevalue[@name='slots']")"
