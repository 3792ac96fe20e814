#!/bin/sh
# An example job that fails.
echo "measurements.csv, line 212: expected 5 columns, found 4" >&2
exit 2
