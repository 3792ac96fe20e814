#!/bin/bash
# -soft requests do not keep a job waiting, and -ac, -dc and -sc edit its context.
. "$COMPAT_LIB"

printf '%s\n' '#$ -soft -l arch=nonesuch' '#$ -l h_rt=60' 'touch ran' >job.sh

submit -h -cwd -ac a=1,b=2 -dc a -soft -q all.q job.sh
same 'soft resources' arch=nonesuch "$(detail "$job" 'soft resource_list')"
same 'hard resources' h_rt=60 "$(detail "$job" 'hard resource_list')"
same 'soft queues' all.q "$(detail "$job" soft_queue_list)"
same context b=2 "$(detail "$job" context)"
ok qalter -sc c=3 "$job"
same 'context after -sc' c=3 "$(detail "$job" context)"
ok qrls "$job"
await 'the job' test -e ran
