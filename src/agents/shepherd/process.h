/* Starts one process of a job. All that can hang on a file server happens in the child, which can be killed.
 */
#pragma once

#include "agents/shepherd/environment.h"
#include "agents/shepherd/limits.h"
#include "common/attempt.h"

#define HELM_N_STANDARD_FILES 3

typedef struct
{
  char *path;      /* NULL to use fd */
  char *in_folder; /* for output: what to open if path is a folder */
  int fd;          /* -1 for /dev/null; stays the caller's */
} HelmStandardFile;

typedef struct
{
  GStrv argv;
  GStrv shortcut; /* tried first, if there is one */
  char *program;  /* if it is not argv[0] */
  HelmEnvironment *env;
  char *cwd;
  gboolean cwd_is_home;
  GStrv paths; /* what must exist */
  HelmStandardFile files[HELM_N_STANDARD_FILES];
  gboolean join;
  gboolean terminal;     /* files[0].fd is one */
  gboolean own_terminal; /* it gets one, which is copied to its output file */
  int umask;
  int nice;
  const char *cpus;
  const char *cgroup;
  const HelmLimits *limits;
} HelmPlan;

void helm_plan_clear (HelmPlan *self);

typedef struct HelmStart HelmStart;

/* @outcome has the output paths and offsets and, if the program was not reached, end, failed and reason.
 * The HelmStart is freed afterwards. */
typedef void (*HelmStartedFunc) (const HelmReport *outcome, gpointer user_data);

/* Takes what @plan holds. Returns NULL, having called @on_started, if there is no new process. */
HelmStart *helm_start_process (HelmPlan *plan, pid_t *pid, HelmStartedFunc on_started, gpointer user_data);
/* Brings the callback at once. For a child that has been reaped. */
void helm_start_finish (HelmStart *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmPlan, helm_plan_clear)
