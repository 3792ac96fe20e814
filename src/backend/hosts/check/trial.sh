# shellcheck shell=sh
#
# The job behind "gridhelmctl host check": two MPI ranks on two hosts. The master appends a call of run with
# the example program, in base64, on its standard input. Exit statuses are read by trial.c.

ONLY_LAUNCHED=93
ONE_HOST=94

# Unpacks the program from the standard input, and fails unless it would run there.
# shellcheck disable=SC2016 # expanded on each host
unpack='p=$TMPDIR/primes && base64 -d >"$p" && test -s "$p" && chmod 700 "$p" &&
    libraries=$(LD_TRACE_LOADED_OBJECTS=1 "$p" 2>&1) && ! echo "$libraries" | grep -q "not found"'

on_both() {
    mpirun -n 2 --map-by node "$@" </dev/null
}

main() {
    cat >"$TMPDIR/packed"
    other=$(awk 'NR == 1 { lead = $1 } $1 != lead { print $1; exit }' "$PE_HOSTFILE")
    [ -n "$other" ] || return $ONE_HOST
    if sh -c "$unpack" <"$TMPDIR/packed" && qrsh -inherit "$other" "$unpack" <"$TMPDIR/packed"; then
        # shellcheck disable=SC2016
        on_both sh -c 'exec "$TMPDIR/primes" 50000' >"$TMPDIR/result"
        status=$?
        grep -q ': 5133$' "$TMPDIR/result" || { cat "$TMPDIR/result" && return 1; }
        return $status
    fi
    on_both true && return $ONLY_LAUNCHED
}

# The output is kept only where it explains a failure.
run() {
    main
    status=$?
    case $status in 0 | "$ONLY_LAUNCHED" | "$ONE_HOST") rm -f "$SGE_STDOUT_PATH" ;; esac
    exit $status
}
