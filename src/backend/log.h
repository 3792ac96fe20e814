/* The grid's event log: what happened to hosts and settings, and to jobs beyond their ordinary course. */
#pragma once

#include "backend/grid.h"

/* @about gives the entry's trouble, host, job and user. It also goes to the master's log file. */
void helm_log (HelmGrid *grid, HelmLogEntry about, const char *format, ...) G_GNUC_PRINTF (3, 4);
