# shellcheck shell=sh
#
# One trial of the network probe, on the first of its hosts. The probe's job sends this file to "sh -s", and
# after it a call of install, the first time, and of run.

program=$TMPDIR/pingpong

# Prints the libmpi that belongs to the mpirun on PATH, or else the one that the dynamic linker finds.
find_library() {
    prefix=$(dirname "$(dirname "$(readlink -f "$(command -v mpirun)")")")
    for library in "$prefix"/lib*/libmpi.so.* "$prefix"/lib/*/libmpi.so.* libmpi.so.40 libmpi.so; do
        "$program" "$library" 2>"$TMPDIR/complaint" && echo "$library" && return
    done
    return 1
}

# Takes the program and its source from $TMPDIR/*.packed. The program as built does not run on a host with
# another processor or an older C library.
install() {
    base64 -d "$TMPDIR/program.packed" >"$program" && chmod 700 "$program" &&
        test -s "$program" && find_library >"$TMPDIR/library" && return
    if ! command -v cc >/dev/null; then
        echo "The probe's program does not run here, and there is no cc to build it. $(cat "$TMPDIR/complaint")"
        return 1
    fi
    base64 -d "$TMPDIR/source.packed" >"$program.c" && cc -std=gnu99 -O2 -o "$program" "$program.c" -ldl || return
    find_library >"$TMPDIR/library" || { cat "$TMPDIR/complaint" && return 1; }
} 2>&1

# run MODE PATIENCE_S HOST...: a rank for each HOST. mpirun hears of no other hosts of the job, so that only
# the links under test can stop it.
run() {
    mode=$1 patience=$2
    shift 2
    PE_HOSTFILE=$(mktemp) && hostfile=$(mktemp) || return
    printf '%s\n' "$@" | uniq -c | while read -r slots host; do
        echo "$host $slots probe@$host UNDEFINED" >>"$PE_HOSTFILE"
        echo "$host slots=$slots" >>"$hostfile"
    done
    export PE_HOSTFILE OMPI_MCA_orte_default_hostfile="$hostfile" PRTE_MCA_prte_default_hostfile="$hostfile"
    # Yielding adds to the latency, but without it ranks on one core would wait out each other's time slices.
    if [ $# -gt 2 ] || [ "$(nproc)" -lt 2 ]; then
        export OMPI_MCA_mpi_yield_when_idle=1
    fi
    # shellcheck disable=SC2016 # expanded on each host
    exec mpirun -n $# sh -c 'exec "$TMPDIR/pingpong" "$(cat "$TMPDIR/library")" "$@"' sh "$mode" "$patience" \
        </dev/null 2>&1
}
