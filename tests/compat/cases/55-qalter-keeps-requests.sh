#!/bin/bash
# qalter -l keeps the requests that it does not name.
# Differs from Grid Engine, which drops them.
. "$COMPAT_LIB"

submit -h -b y true
first=$job
submit -l h_rt=100,mem_free=1M -v A=1,B=2 -hold_jid "$first" -cwd -o out.log -b y 'echo "$A $B"'

ok qalter -l h_rt=200 -v B=3 "$job"
same resources 'h_rt=200 mem_free=1M' "$(detail "$job" 'hard resource_list' | tr , '\n' | sort | xargs)"
refused qalter -l nothing=1 -h U "$first"
same 'state after a refused change' hqw "$(state "$first")"

ok qalter -hold_jid '' "$job"
finish "$job"
holds out.log '1 3'
