#!/bin/bash
# qconf adds, changes and deletes objects with the messages and exit statuses that set-up scripts expect.
. "$COMPAT_LIB"

setting() { qconf "${@:2}" | awk -v key="$1" '$1 == key { $1 = ""; print }' | xargs; }
said() { like "$1" "^$me@[^ ]+ $1\$" "$out$err"; }
host=$(qconf -sel)

qconf -sp mpi | sed "s/^pe_name .*/pe_name $tag/" >pe
ok qconf -Ap pe
said "added \"$tag\" to parallel environment list"
refused qconf -Ap pe
same 'second -Ap' "parallel environment \"$tag\" already exists" "$err"

printf 'group_name @%s\nhostlist NONE\n' "$tag" >group
ok qconf -Ahgrp group
said "added \"@$tag\" to host group list"
ok qconf -aattr hostgroup hostlist "$host" "@$tag"
said "modified \"@$tag\" in host group list"
same -shgrp "group_name @$tag"$'\n'"hostlist $host" "$(qconf -shgrp "@$tag")"
same -shgrp_tree "@$tag"$'\n'"   $host" "$(qconf -shgrp_tree "@$tag")"
same -shgrp_resolved "$host" "$(qconf -shgrp_resolved "@$tag" | xargs)"

qconf -sq all.q | sed -e "s/^qname .*/qname $tag.q/" -e "s/^hostlist .*/hostlist @$tag/" \
    -e 's/^pe_list .*/pe_list NONE/' -e 's/^slots .*/slots 2/' >queue
refused qconf -Mq queue
same '-Mq before -Aq' "denied: cluster queue \"$tag.q\" does not exist" "$err"
ok qconf -Aq queue
said "added \"$tag.q\" to cluster queue list"
ok qconf -aattr queue pe_list "$tag" "$tag.q"
ok qconf -aattr queue pe_list "$tag" "$tag.q"
like 'second -aattr' "^No modification because \"$tag\" already exists in \"pe_list\" of \"$tag.q\"" "$out"
same pe_list "$tag" "$(setting pe_list -sq "$tag.q")"
ok qconf -mattr queue slots 5 "$tag.q@$host"
ok qconf -mattr queue slots 3 "$tag.q"
same slots "3,[$host=5]" "$(setting slots -sq "$tag.q")"
same 'slots of the instance' 5 "$(setting slots -sq "$tag.q@$host")"
ok qconf -purge queue slots "$tag.q@$host"
same 'slots after -purge' 3 "$(setting slots -sq "$tag.q")"
refused qconf -dp "$tag"
ok qconf -Mq queue
said "modified \"$tag.q\" in cluster queue list"

qconf -sc >complexes
ok qconf -Mc complexes
same 'unchanged -Mc' 'Complex attribute configuration has not been changed' "$err"
{ cat complexes; echo "$tag $tag INT <= YES YES 0 0"; } >more-complexes
ok qconf -Mc more-complexes
said "added \"$tag\" to complex entry list"
same 'new complex' "$tag INT <= YES YES 0 0" "$(setting "$tag" -sc)"
ok qconf -aattr exechost complex_values "$tag=2" global
said 'modified "global" in exechost list'
ok qconf -mattr exechost complex_values "$tag=3" global
same complex_values "$tag=3" "$(setting complex_values -se global)"
ok qconf -dattr exechost complex_values "$tag" global
ok qconf -Mc complexes
said "removed \"$tag\" from complex list"

ok qconf -dq "$tag.q"
said "removed \"$tag.q\" from cluster queue list"
ok qconf -dhgrp "@$tag"
said "removed \"@$tag\" from host group entry list"
ok qconf -dp "$tag"
said "removed \"$tag\" from parallel environment list"

while IFS='|' read -r option message; do
    refused qconf "$option" "$tag"
    same "$option" "$message" "$err"
done <<END
-sq|No cluster queue or queue instance matches the phrase "$tag"
-sp|$tag is not a parallel environment
-sprj|$tag is not known as a project
-shgrp|Host group "$tag" does not exist
-dq|denied: cluster queue "$tag" does not exist
-dprj|denied: project "$tag" does not exist
END
