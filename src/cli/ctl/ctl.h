/* gridhelmctl's commands. Each gets its parsed command line and returns the exit status. */
#pragma once

#include "cli/cli.h"
#include "common/settings.h"

#define HELM_EXIT_USAGE 2
#define HELM_EXIT_NOT_RUNNING 3

typedef enum
{
  HELM_CTL_JSON,
  HELM_CTL_HERE,
  HELM_CTL_ALL,
  HELM_CTL_SSH_CONFIG,
  HELM_CTL_SLOTS,
  HELM_CTL_ACCEPT_NEW,
  HELM_CTL_REASON,
  HELM_CTL_FINISHED,
  HELM_CTL_STDERR,
  HELM_CTL_FOLLOW,
  HELM_CTL_MARKDOWN,
  HELM_CTL_HELP,
  HELM_CTL_VERSION,
  HELM_CTL_N_OPTIONS,
} HelmCtlOption;

typedef struct
{
  HelmNoun noun; /* HELM_N_NOUNS where the command is not about objects */
  const char *verb;
  const char *const *args;
  const char *options[HELM_CTL_N_OPTIONS]; /* NULL if not given, and "" for a flag that is */
} HelmCtlLine;

int helm_ctl_start (const HelmCtlLine *line);
int helm_ctl_stop (const HelmCtlLine *line);
int helm_ctl_status (const HelmCtlLine *line);
int helm_ctl_env (const HelmCtlLine *line);
int helm_ctl_settings (const HelmCtlLine *line);

int helm_ctl_object_list (const HelmCtlLine *line);
int helm_ctl_object_show (const HelmCtlLine *line);
int helm_ctl_object_add (const HelmCtlLine *line);
int helm_ctl_object_set (const HelmCtlLine *line);
int helm_ctl_object_remove (const HelmCtlLine *line);
int helm_ctl_host_add (const HelmCtlLine *line);
int helm_ctl_host_switch (const HelmCtlLine *line);
int helm_ctl_queue_control (const HelmCtlLine *line);

int helm_ctl_job_list (const HelmCtlLine *line);
int helm_ctl_job_show (const HelmCtlLine *line);
int helm_ctl_job_output (const HelmCtlLine *line);

/* The arguments that are not KEY=VALUE, with hosts' ranges expanded. Dies if there are none. */
GStrv helm_ctl_dup_names (const HelmCtlLine *line);
/* An a{ss} of --slots and the KEY=VALUE arguments. Dies on one that the settings table refuses. */
GVariant *helm_ctl_dup_settings (const HelmCtlLine *line);

/* A table of the noun's settings with their defaults and help. */
void helm_ctl_print_settings (HelmNoun noun);
