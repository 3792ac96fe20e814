#!/bin/bash
# No name breaks columns, fields, terminals or XML.
# Differs from Grid Engine, which refuses such names.
. "$COMPAT_LIB"

export LC_ALL=C.UTF-8
submit -h -N plain -b y true
width=$(rows "$job" | wc -L)

for name in 'two words' '日本語のジョブ名です' $'wide\xe3\x80\x80blank' "<a&b>\"'"; do
    submit -h -N "$name" -v $'ODD=\e[31m\x01\xff\xef\xbf\xbe' -b y true $'\e[2J'
    same "state of $name" hqw "$(state "$job")"
    same "width of $name" "$width" "$(rows "$job" | wc -L)"
    same "details of $name" "$name" "$(detail "$job" job_name)"
    [[ $(qstat -j "$job") != *$'\e'* ]] || fail "an escape reached the terminal for $name"
    qstat -r -xml >jobs.xml
    same "XML of $name" "$name" "$(xpath jobs.xml "//job_list[JB_job_number=$job]/JB_name")"
    qstat -j "$job" -xml >job.xml
    ok xmllint --noout job.xml
done
