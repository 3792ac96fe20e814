/* gridhelmctl task: the commands of task trees. */
#pragma once

#include "cli/ctl/ctl.h"

/* Its arguments are as typed, with qsub's options among them. */
int helm_ctl_task_spawn (const HelmCtlLine *line);
int helm_ctl_task_wait (const HelmCtlLine *line);
int helm_ctl_task_should_split (const HelmCtlLine *line);
int helm_ctl_task_tree (const HelmCtlLine *line);

/* Sends a request as the job that this process belongs to, and sends it again for as long as the master is
 * out of reach. NULL with @error if the master refuses it. Dies outside a job. */
GVariant *helm_task_call (const char *kind, GVariant *body, GError **error);
/* Dies outside a job. */
const char *helm_task_get_key (void);
/* Reads a time above 0, or ends the program with HELM_EXIT_USAGE. */
double helm_task_read_time (const char *option, const char *text);
G_NORETURN void helm_task_refuse (const char *format, ...) G_GNUC_PRINTF (1, 2);
