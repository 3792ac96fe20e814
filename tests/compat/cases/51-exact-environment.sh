#!/bin/bash
# Values arrive byte for byte, and -v beats -V.
# Differs from Grid Engine, which cuts long values, breaks functions and drops LD_LIBRARY_PATH.
. "$COMPAT_LIB"

greet() { printf '%s\n' "hello" "$1"; }
export -f greet
LONG=$(head -c 100000 /dev/zero | tr '\0' x)
export LONG ODD=$'two\nlines \\ "quoted", \xff' LD_LIBRARY_PATH=/nowhere BOTH=exported JOB_ID=stale
cat >job.sh <<'END'
#!/bin/bash
greet you >function
printf %s "$ODD" >odd
echo "${#LONG} $LD_LIBRARY_PATH $BOTH $LIST $JOB_ID" >rest
END

submit -cwd -v BOTH=named,LIST=1,2,3 -V job.sh
finish "$job"
holds function $'hello\nyou'
holds odd "$ODD"
holds rest "100000 /nowhere named 1,2,3 $job"
