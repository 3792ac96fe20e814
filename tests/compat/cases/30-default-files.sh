#!/bin/bash
# Options come from .sge_request, then directives, then -@ and the command line.
. "$COMPAT_LIB"

printf '%s\n' '# For every job.' '-A from_folder -l h_rt=100' '-p -3' >.sge_request
printf '%s\n' '# More.' '-N from_file' >options
printf '%s\n' '#$ -p -4' '#% -N other_prefix' '#$ -q nowhere.q' true >job.sh

submit -h -q all.q -@ options job.sh
same account from_folder "$(detail "$job" account)"
same resources h_rt=100 "$(detail "$job" 'hard resource_list')"
same priority -4 "$(detail "$job" priority)"
same name from_file "$(detail "$job" job_name)"
same 'queues, which the command line replaces' all.q "$(detail "$job" hard_queue_list)"

submit -h -C '#%' job.sh
same 'name under -C' other_prefix "$(detail "$job" job_name)"
same 'priority under -C' -3 "$(detail "$job" priority)"

ok qsub -clear -h job.sh
announced 'Your job ([0-9]+) '
same 'account after -clear' sge "$(detail "$job" account)"
same 'priority after -clear' '' "$(detail "$job" priority)"
