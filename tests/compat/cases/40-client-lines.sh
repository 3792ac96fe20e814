#!/bin/bash
# The directives of Nextflow and the command line of Kaldi.
. "$COMPAT_LIB"

mkdir 'a folder'
cat >job.sh <<END
#!/bin/bash
#$ -wd "$PWD/a folder"
#$ -N nf-step_(1)
#$ -o "$PWD/a folder/.command.log"
#$ -j y
#$ -terse
#$ -notify
#$ -l h_rt=01:00:00
#$ -l h_rss=100M,mem_free=100M # as the process asks
pwd -P
END
ok qsub job.sh
announced '^([0-9]+)$'

echo 'echo "$SGE_TASK_ID"' >kaldi.sh
ok qsub -v PATH -cwd -S /bin/bash -j y -l 'arch=*64*' -o kaldi.log -t 1:2 kaldi.sh
announced '^Your job-array ([0-9]+)\.1-2:1 '

finish "${submitted[@]}"
holds 'a folder/.command.log' "$PWD/a folder"
same 'tasks of -t 1:2' '1 2' "$(sort kaldi.log | xargs)"
