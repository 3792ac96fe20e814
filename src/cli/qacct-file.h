/* qacct -f: the records that a site kept with Grid Engine, in the format of accounting(5). */
#pragma once

#include "cli/qacct-record.h"

typedef void (*HelmChargeFunc) (const HelmCharge *charge, gpointer user_data);

/* @path is "-" for standard input. Warns of lines that are no records, and dies if no other line is one. */
void helm_read_accounting_file (const char *path, HelmChargeFunc take, gpointer user_data);
