#!/bin/bash
# -pe takes a list of counts, and gives the largest that fits.
. "$COMPAT_LIB"

cat >job.sh <<'END'
echo "$NSLOTS" >slots
END

submit -h -cwd -j y -o /dev/null -pe mpi 8,1-3,4 job.sh
same 'list in qstat -j' 'mpi range: 1-4,8' "$(detail "$job" 'parallel environment')"
qstat -j "$job" -xml >job.xml
same 'second range in XML' 8 "$(xpath job.xml '//JB_pe_range/ranges[2]/RN_min')"

ok qalter -pe mpi 1-8 "$job"
same 'range after qalter' 'mpi range: 1-8' "$(detail "$job" 'parallel environment')"

ok qalter -pe smp 40,2,20 "$job"
like 'list in qstat -r' 'Requested PE: +smp 2,20,40' "$(qstat -r)"
ok qrls "$job"
finish "$job"
holds slots 2

refused qsub -pe mpi 0,2 job.sh
refused qsub -pe mpi 2,4-8:2 job.sh
