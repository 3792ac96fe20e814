# shellcheck shell=sh
#
# Finds gridhelmctl on the master's machine and becomes its bridge. The console feeds this to sh, followed by a
# call of main, and skips whatever the login prints before "@gridhelm ready" (see bridge.c).

from_login() {
    printf '%s\n' "$login" | sed -n "s/^$1=//p" | tail -n 1
}

# main GRID CHOSEN_FOLDER CONSOLE_FOLDER [OPTION]
main() {
    grid=$1 chosen=$2 like_console=$3
    shift 3

    # A command over SSH reads no profile, but the grid must be the one that the user sees after logging in.
    login=$(echo 'exec /usr/bin/env' | "${SHELL:-/bin/sh}" -l 2>/dev/null)
    for name in GRIDHELM_HOME GRIDHELM_GRID XDG_STATE_HOME PATH; do
        value=$(from_login $name)
        [ $name != PATH ] || value=${value:+$value:}$PATH
        [ -z "$value" ] || export "$name=$value"
    done
    [ -z "$grid" ] || export GRIDHELM_GRID="$grid"

    if [ -n "$chosen" ]; then
        case $chosen in \~/*) chosen=$HOME/${chosen#??} ;; esac
        program=${chosen%/gridhelmctl}/gridhelmctl
    else
        program=$(PATH=$PATH:$HOME/.local/bin:/usr/local/bin:$like_console command -v gridhelmctl)
    fi
    [ -x "$program" ] || exit 127

    printf '\n@gridhelm begin\n' >&2
    printf '\n@gridhelm ready %s\n' "$HOME"
    exec "$program" bridge "$@"
}
