#!/bin/bash
# qacct -f takes a file as it was copied about, and says what it could not read.
# Differs from Grid Engine, whose messages are others.
. "$COMPAT_LIB"

line=q:h:g:ann:n:1:sge:0:10:20:30:0:0:10:1:1:2048:0:0:0:0:0:0:0:0:0:0:0:0:0:0:NONE:d:NONE:1:0:2:0:0:NONE:0:NONE:0:0:0
printf '%s\n' "$line" "$line" >clean
printf '\xef\xbb\xbf%s\r\n\r\n%s' "$line" "$line" >copied
same 'records with CRLF and a byte-order mark' "$(qacct -f clean -j)" "$(qacct -f copied -j 2>&1)"
same "peak memory, which Grid Engine shows in the wrong unit" "2.000MB 2.000MB" "$(acct 1 ru_maxrss -f clean)"

printf '%s\n' "$line" "${line/:30:/:soon:}" "$line" "${line::40}" >torn
ok qacct -f torn
same 'sum of the whole lines' "$(qacct -f clean)" "$out"
like 'warning' 'torn:2: .*left out \(2 in all\)' "$err"

printf '# Version\r%s\r' "$line" >returns
refused qacct -f returns
like 'message for carriage returns' 'carriage returns' "$err"

echo hello >other
for file in other /dev/zero; do
    refused qacct -f "$file"
    like "message for $file" "$file:1: this is no accounting file" "$err"
done

echo "${line/:NONE:0:NONE:/:-l h_rt=1:00:00:0:NONE:}" >colons
same 'a category with colons' 'category -l h_rt=1:00:00' "$(qacct -f colons -j | grep ^category | xargs)"
