#!/bin/sh
# An example job that hangs, and is soon flagged as stalled.
echo "Waiting for the lock on the archive"
exec sleep infinity
