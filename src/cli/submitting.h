/* Sending a job to the master, for qsub and qresub, and asking whether one could run, for -w. */
#pragma once

#include "cli/cli.h"
#include "common/submit/submission.h"

/* Submits and announces the job, and sets @id. Returns the exit status. */
int helm_submit (const HelmSubmission *submission, gint64 *id);
/* Reports for -w p, which asks whether the job would start now, or -w v. Returns the exit status. */
int helm_verify_job (const HelmJobSpec *spec, char level);
/* Prints the master's warning in a reply, if there is one. */
void helm_print_warning (GVariant *reply);
