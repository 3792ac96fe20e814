#!/bin/bash
# -hold_jid_ok releases a job only after success.
# Differs from Grid Engine, which has no such option.
. "$COMPAT_LIB"

submit -cwd -h -b y true
good=$job
submit -cwd -h -b y false
bad=$job
submit -cwd -hold_jid_ok "$good" -b y touch after-good
submit -cwd -hold_jid_ok "$bad" -b y touch after-bad

ok qrls "$good" "$bad"
finish "$good" "$bad"
await 'the successor of the good job' test -e after-good
settle
[[ ! -e after-bad ]] || fail 'the successor of the failed job ran'
like reason "$bad" "$(detail "$job" 'scheduling info')"
