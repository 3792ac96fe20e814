# shellcheck shell=bash
# Completion for gridhelmctl, and for the q commands while those on PATH are Gridhelm's.
# Commands and options come from the program's own help. No master is started for the sake of a name.

# Offers the lines of standard input that start with the word under the cursor. They are never expanded.
_gridhelm_offer() {
    local line
    while IFS= read -r line; do
        [[ -n $line && $line == "$word"* ]] || continue
        # Readline replaces only what follows the last of its separators.
        line=${line#"${word%"$replaced"}"}
        [[ $line =~ ^[[:alnum:]@=._$-]+$ ]] || printf -v line %q "$line"
        COMPREPLY+=("${line/#\$/\\\$}")
    done
}

_gridhelm_ctl() { (exec -a gridhelmctl "$program" "$@") 2>/dev/null; }

_gridhelm_names() {
    _gridhelm_ctl status >/dev/null || return
    if [[ $1 == job ]]; then
        _gridhelm_ctl job list --finished "${2:-0}"
    else
        _gridhelm_ctl "$1" list
    fi | awk -v suffix="${3-}" 'NR > 1 { print $1 suffix }'
}

# Sets words to the arguments before the cursor and word to the one under it, with "=", ":" and "@" left inside.
_gridhelm_split() {
    local line=${COMP_LINE:0:COMP_POINT}
    read -ra words <<<"$line"
    word=
    if [[ $line != *[[:space:]] ]]; then
        word=${words[-1]}
        unset 'words[-1]'
    fi
    program=$(type -P "${words[0]/#\~/$HOME}")
    words=("${words[@]:1}")
}

_gridhelm_q_candidates() {
    local command=$1 option=$2
    if [[ $word == -* ]]; then
        _gridhelm_ctl "$command" -help | sed -n 's/^ *\[\(-[^] ]*\).*/\1/p'
        return
    fi
    case $command:$option in
        qconf:-[smd]q | qmod:-[de] | qmod:-*q | *:-q | *:-masterq) _gridhelm_names queue ;;
        qconf:-[smd]p | *:-pe) _gridhelm_names pe ;;
        qconf:-[smd]e | qconf:-[smd]conf | qhost:-h | qacct:-h | qrsh:-inherit) _gridhelm_names host ;;
        qconf:-[smd]cal) _gridhelm_names calendar ;;
        qconf:-[smd]hgrp*) _gridhelm_names hostgroup ;;
        qconf:-[smd]prj | *:-P) _gridhelm_names project ;;
        qconf:-[smd]rqs) _gridhelm_names quota ;;
        qconf:-[smd]user) _gridhelm_names user ;;
        qacct:-report) printf '%s\n' day week month year ;;
        qconf:-?attr) printf '%s\n' queue exechost pe hostgroup ;;
        *:-l) _gridhelm_names resource 0 = ;;
        qacct:-j) _gridhelm_names job 100 ;;
        qstat:-j | qmod:* | qdel:* | qhold:* | qrls:* | *:-hold_jid*) _gridhelm_names job ;;
        *:-[bjrR] | *:-now | *:-pty | *:-shell | *:-sync) printf '%s\n' y n ;;
        qalter:-[@eioS] | qalter:-wd) ;;
        qalter:* | qresub:*) _gridhelm_names job ;;
    esac
}

_gridhelm_keys() {
    _gridhelm_ctl settings "$1" | awk 'NR > 1 { print $1 "=" }'
}

_gridhelm_ctl_candidates() {
    local plain=() each
    for each in "${words[@]}"; do
        [[ $each == -* ]] || plain+=("$each")
    done
    if [[ $word == -* ]]; then
        _gridhelm_ctl "${plain[@]:0:2}" --help | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'
        return
    fi
    case ${#plain[@]}:${plain[0]-}:${plain[1]-} in
        0:*) _gridhelm_ctl --help | sed -n 's/^  \([a-z]\+\) .*/\1/p; s/^[^ ].*: \([a-z ]*\)$/\1/p' |
            tr ' ' '\n' | sort -u ;;
        1:log:) _gridhelm_names host ;;
        1:join: | 1:leave: | *:lend:* | *:leave:* | *:host:pending) ;;
        *:join:*) _gridhelm_keys host | grep -E '^(slots|calendar|only_when|idle_|move_after|guests)' ;;
        *:host:approve | *:host:reject) _gridhelm_ctl status >/dev/null && _gridhelm_ctl host pending | awk 'NR > 1 { print $1 }' ;;
        1:settings:) _gridhelm_ctl settings | sed -n 's/^\[\(.*\)\]$/\1/p' ;;
        1:*) _gridhelm_ctl "${plain[0]}" --help | awk -v noun="${plain[0]}" '/^  / && $1 == noun { print $2 }' ;;
        *:config:set) _gridhelm_keys config ;;
        *:config:* | *:autostart:* | *:share:* | *:quota:usage | 2:*:add | *:job:errors | *:job:list | *:job:retry) ;;
        *:network:probe | *:network:show | *:network:forget) _gridhelm_names host ;;
        *:network:*) ;;
        2:grid:login | 2:grid:remove) _gridhelm_ctl grid list | awk 'NR > 1 && $2 != "builtin" { print $1 }' ;;
        *:grid:*) ;;
        2:scaling:show) _gridhelm_names job 100 ;;
        *:scaling:*) ;;
        2:task:tree | *:task:wait) _gridhelm_names job 100 ;;
        *:task:*) ;;
        2:stage:fetch | 2:stage:discard) _gridhelm_names job 100 ;;
        *:stage:*) ;;
        2:job:*) _gridhelm_names job 100 ;;
        2:*) _gridhelm_names "${plain[0]}" ;;
        *:add | *:set) _gridhelm_keys "${plain[0]}" ;;
        *) _gridhelm_names "${plain[0]}" ;;
    esac
}

_gridhelm() {
    local command=${1##*/} replaced=$2 words word program previous
    COMPREPLY=()
    _gridhelm_split
    previous=${words[*]: -1}
    if [[ $command == gridhelmctl && ${words[0]-} == q* && ${words[0]} != qu* ]]; then
        command=${words[0]}
    fi

    if [[ $command != gridhelmctl ]]; then
        _gridhelm_offer < <(_gridhelm_q_candidates "$command" "$previous")
    elif [[ ! $previous =~ ^(-F|-m|--ssh-config|--machine-file)$ ]]; then
        _gridhelm_offer < <(_gridhelm_ctl_candidates)
    fi
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _gridhelm gridhelmctl
if [[ $(readlink "$(type -P qsub)") == */gridhelmctl ]]; then
    complete -o default -F _gridhelm qacct qalter qconf qdel qhold qhost qmod qquota qresub qrls qrsh qselect \
        qstat qsub
fi
