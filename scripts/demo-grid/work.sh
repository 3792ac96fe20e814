#!/bin/bash
# work.sh SECONDS  -  an example job that reports progress and spares the processor.
#$ -S /bin/bash
seconds=${1:-10}

# The load sensor counts these marks.
slots=$(awk 'NR == 1 { print $2 }' "${PE_HOSTFILE:-/dev/null}")
echo "${slots:-1}" >"/dev/shm/working-$$"
trap 'rm -f "/dev/shm/working-$$"' EXIT

echo "$JOB_NAME starts on $HOSTNAME with $NSLOTS slot(s)"
while ((SECONDS < seconds)); do
    sleep 2
    echo "step $((++step)): residual 0.$((1000000 / (step + 1) + RANDOM % 100))"
done
