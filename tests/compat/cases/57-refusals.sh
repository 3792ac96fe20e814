#!/bin/bash
# What has no meaning here is ignored if that is harmless, and otherwise refused by name.
# Differs from Grid Engine, which has these features.
. "$COMPAT_LIB"

echo true >job.sh

for option in -ar -ckpt -jsv; do
    refused qsub -h "$option" y job.sh
    like "message for $option" "$option.* refused" "$err"
done
refused qsub -wd missing job.sh
like 'message for a missing folder' "$PWD/missing" "$err"

submit -h -wd missing -c n -dl 203701010000 -js 5 -pty n job.sh
for empty in '' ' ' ','; do
    refused qdel "$empty"
    refused qdel -u "$empty"
done
same 'state after qdel of nothing' hqw "$(state "$job")"
