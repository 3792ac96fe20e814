# shellcheck shell=sh disable=SC3067 # every sh on Linux has "test -O"
#
# Finds the agent a folder on this host, fetches the programs if they are missing, and becomes the bridge.
# The master feeds this to sh, followed by a call of main, and then sends only what is asked for. It reads the
# lines that "say" prints (see bootstrap.c) and skips whatever else the login prints.

say() {
    printf '\n@gridhelm %s\n' "$*"
}

fail() {
    say "$@"
    exit 1
}

is_mine() {
    [ -d "$1" ] && [ ! -h "$1" ] && [ -O "$1" ]
}

speaks_protocol() {
    [ "$("$1/gridhelm-agent" --protocol 2>/dev/null </dev/null)" = "$protocol" ]
}

has_size() {
    [ -f "$1" ] && [ "$(wc -c <"$1")" -eq "$2" ]
}

# Calls "$1 PARENT FOLDER" for each place, best first, until it succeeds. Places that other hosts may see have
# the host's name in them.
find_folder() {
    "$1" "/var/tmp/gridhelm-$uid" "/var/tmp/gridhelm-$uid/$grid" && return
    for place in "/tmp/gridhelm-$uid" "$HOME/.gridhelm" "/dev/shm/gridhelm-$uid"; do
        "$1" "$place" "$place/$grid-$node" && return
    done
    return 1
}

reuse() {
    is_mine "$1" && is_mine "$2" && folder=$2
}

# Prints why the new folder $2 could not be in $1, if there is a reason.
find_flaw() {
    case $(stat -f -c %T "${1%/*}/" 2>/dev/null) in
    nfs* | cifs | smb* | afs | lustre | gpfs | ceph | fhgfs | panfs | v9fs) echo shared && return ;;
    esac
    mkdir "$1" 2>/dev/null
    for path in "$1" "$2"; do
        if [ -e "$path" ] || [ -h "$path" ]; then
            is_mine "$path" || { echo foreign && return; }
        fi
    done
    probe=$1/probe-$node-$$
    if ! { chmod 700 "$1" && true >>"$probe"; } 2>/dev/null; then
        echo unwritable
    elif [ "$(df -Pk "$1" | awk 'NR == 2 { print $4 }')" -le $(((agent_bytes + ctl_bytes) / 1024)) ]; then
        echo full
    elif ! { echo '#!/bin/sh' >"$probe" && chmod 700 "$probe" && "$probe"; } 2>/dev/null; then
        echo noexec
    fi
    rm -f "$probe"
}

create() {
    flaw=$(find_flaw "$1" "$2" 2>/dev/null)
    [ -z "$flaw" ] && mkdir -p "$2" && reuse "$1" "$2" && return
    is_mine "$1" && rmdir "$1" 2>/dev/null
    say skip "${flaw:-unwritable}" "$1"
    return 1
}

fetch() {
    say send "$1"
    head -c "$2" >"$incoming/$1" && has_size "$incoming/$1" "$2" && chmod 700 "$incoming/$1"
}

upload() {
    find "$folder" -maxdepth 1 -name 'upload-*' -mmin +60 -exec rm -rf {} +
    incoming=$folder/upload-$$
    trap 'rm -rf "$incoming"' EXIT
    trap 'exit 1' HUP PIPE TERM
    { mkdir -p "$incoming" && fetch gridhelmctl "$ctl_bytes" && fetch gridhelm-agent "$agent_bytes"; } ||
        fail unwritten "$folder"
    "$incoming/gridhelm-agent" --protocol >/dev/null </dev/null || fail unrunnable "$folder"
    { mkdir -p "$bin" && mv -f "$incoming/gridhelmctl" "$incoming/gridhelm-agent" "$bin"; } ||
        fail unwritten "$folder"
    rmdir "$incoming"
    trap - EXIT HUP PIPE TERM
}

find_installed() {
    bin=$(command -v gridhelm-agent) && bin=${bin%/*} && [ "${bin#/}" != "$bin" ] &&
        [ -x "$bin/gridhelmctl" ] && speaks_protocol "$bin"
}

main() {
    grid=$1 protocol=$2 platform=$3 hash=$4 agent_bytes=$5 ctl_bytes=$6
    say begin >&2
    uid=$(id -u) node=$(uname -n) login_umask=$(umask)
    umask 077

    if ! find_installed; then
        bin=
        [ "$(uname -sm)" = "$platform" ] || fail platform "$(uname -sm)"
    fi
    find_folder reuse || find_folder create || fail homeless
    chmod 700 "${folder%/*}" "$folder"
    if [ -z "$bin" ]; then
        bin=$folder/bin-$hash
        { has_size "$bin/gridhelmctl" "$ctl_bytes" && has_size "$bin/gridhelm-agent" "$agent_bytes" &&
            speaks_protocol "$bin"; } || upload
    fi

    umask "$login_umask"
    say ready
    exec "$bin/gridhelm-agent" bridge "$folder"
}
