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
  HELM_CTL_INSTALL_KEY,
  HELM_CTL_MACHINE_FILE,
  HELM_CTL_CACHED,
  HELM_CTL_RANKS,
  HELM_CTL_WAIT,
  HELM_CTL_REASON,
  HELM_CTL_FINISHED,
  HELM_CTL_LAST,
  HELM_CTL_STDERR,
  HELM_CTL_FOLLOW,
  HELM_CTL_ANY,
  HELM_CTL_HEADERS,
  HELM_CTL_WORK,
  HELM_CTL_MAX,
  HELM_CTL_NO_START,
  HELM_CTL_FILES,
  HELM_CTL_FOREGROUND,
  HELM_CTL_AGENT,
  HELM_CTL_REMOVE,
  HELM_CTL_MARKDOWN,
  HELM_CTL_ENGINE,
  HELM_CTL_VIA,
  HELM_CTL_SETUP,
  HELM_CTL_INTERVAL,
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
int helm_ctl_log (const HelmCtlLine *line);
int helm_ctl_r (const HelmCtlLine *line);
int helm_ctl_backup (const HelmCtlLine *line);
int helm_ctl_restore (const HelmCtlLine *line);
int helm_ctl_autostart (const HelmCtlLine *line);
int helm_ctl_bridge (const HelmCtlLine *line);

int helm_ctl_object_list (const HelmCtlLine *line);
int helm_ctl_object_show (const HelmCtlLine *line);
int helm_ctl_object_add (const HelmCtlLine *line);
int helm_ctl_object_set (const HelmCtlLine *line);
int helm_ctl_object_remove (const HelmCtlLine *line);
int helm_ctl_host_add (const HelmCtlLine *line);
int helm_ctl_host_check (const HelmCtlLine *line);
int helm_ctl_host_switch (const HelmCtlLine *line);
int helm_ctl_queue_control (const HelmCtlLine *line);

int helm_ctl_grid_add (const HelmCtlLine *line);
int helm_ctl_grid_login (const HelmCtlLine *line);
int helm_ctl_grid_remove (const HelmCtlLine *line);
int helm_ctl_grid_list (const HelmCtlLine *line);
int helm_ctl_host_monitor (const HelmCtlLine *line);

int helm_ctl_job_list (const HelmCtlLine *line);
int helm_ctl_job_show (const HelmCtlLine *line);
int helm_ctl_job_output (const HelmCtlLine *line);
int helm_ctl_job_processes (const HelmCtlLine *line);
int helm_ctl_job_errors (const HelmCtlLine *line);
int helm_ctl_job_retry (const HelmCtlLine *line);

int helm_ctl_stage_list (const HelmCtlLine *line);
int helm_ctl_stage_fetch (const HelmCtlLine *line);
int helm_ctl_stage_discard (const HelmCtlLine *line);

/* The number, or "all", that @option gives. Dies on anything else. */
gint64 helm_ctl_get_count (const HelmCtlLine *line, HelmCtlOption option, gint64 min, gint64 fallback);
/* Reads ID[.TASK], or dies. *@task is 0 if there is none. */
void helm_ctl_read_job (const char *text, gint64 *id, gint64 *task);

/* The arguments that are not KEY=VALUE, with hosts' ranges expanded. Dies if there are none. */
GStrv helm_ctl_dup_names (const HelmCtlLine *line);
/* An a{ss} of --slots and the KEY=VALUE arguments. Dies on one that the settings table refuses. */
GVariant *helm_ctl_dup_settings (const HelmCtlLine *line);

/* A table of the noun's settings with their defaults and help. */
void helm_ctl_print_settings (HelmNoun noun);

/* As helm_cli_call (), for work that may take any time. */
GVariant *helm_ctl_call_patiently (const char *kind, GVariant *body);
/* The same, putting the master's questions about a login to the terminal. */
GVariant *helm_ctl_converse (const HelmCtlLine *line, const char *kind, GVariant *body, GError **error);
/* Sends "stop" with @body, and returns the hosts that were not reached once the master has gone. */
GStrv helm_ctl_stop_master (HelmChannel *channel, GVariant *body);
/* Returns whether a master ran, once it has gone. Jobs run on. */
gboolean helm_ctl_stop_if_running (void);

gboolean helm_ctl_is_inside_job (void);
void helm_ctl_refuse_inside_job (void);
/* For the master, which runs in another folder. Both give NULL for NULL; the second dies if it cannot read.
 */
char *helm_ctl_make_absolute (const char *path);
char *helm_ctl_dup_readable_path (const char *path);
/* Runs one of Gridhelm's programs or one on PATH, and returns its output. An error has what it complained of.
 */
char *helm_ctl_run (GError **error, const char *program, ...) G_GNUC_NULL_TERMINATED;
