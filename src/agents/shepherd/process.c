#include "config.h"

#include "agents/cgroup.h"
#include "agents/cpus.h"
#include "agents/lending/priority.h"
#include "agents/shepherd/process.h"
#include "agents/shepherd/terminal.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

typedef enum
{
  STAGE_FORK,
  STAGE_PATH,
  STAGE_FOLDER,
  STAGE_FILE,
  STAGE_TERMINAL,
  STAGE_PROGRAM,
} Stage;

/* The child writes this before it executes the program, and when it fails. */
typedef struct
{
  Stage stage;
  int index; /* of the path or the file */
  int cause; /* errno, or 0 */
  gboolean in_folder[HELM_N_STANDARD_FILES];
  off_t sizes[HELM_N_STANDARD_FILES]; /* of the output files, when they were opened */
} Progress;

/* All that the child needs, made before the fork. */
typedef struct
{
  char **env;
  char **path_entries[HELM_N_STANDARD_FILES]; /* where SGE_STDOUT_PATH and the like are in env */
  char *in_folder_entries[HELM_N_STANDARD_FILES];
  cpu_set_t cpus;
  int progress_fd;
} Prepared;

struct HelmStart
{
  HelmPlan plan;
  Progress progress;
  int fd;
  guint watch_id;
  HelmStartedFunc on_started;
  gpointer user_data;
};

static const char *const path_variables[] = { "SGE_STDIN_PATH", "SGE_STDOUT_PATH", "SGE_STDERR_PATH" };

void
helm_plan_clear (HelmPlan *self)
{
  g_strfreev (self->argv);
  g_strfreev (self->shortcut);
  g_strfreev (self->paths);
  g_free (self->program);
  g_free (self->cwd);
  g_clear_pointer (&self->env, helm_environment_free);
  for (int i = 0; i < HELM_N_STANDARD_FILES; i++)
    {
      g_free (self->files[i].path);
      g_free (self->files[i].in_folder);
    }
  *self = (HelmPlan){ 0 };
}

/* From here to run_child (), only async-signal-safe calls. */

static void
tell_parent (const Prepared *prepared, Progress *progress, Stage stage, int index, int cause)
{
  progress->stage = stage;
  progress->index = index;
  progress->cause = cause;
  if (write (prepared->progress_fd, progress, sizeof *progress) < 0 || cause)
    _exit (cause == ENOENT ? 127 : 126);
}

static int
open_standard_file (const HelmPlan *plan, int number, gboolean *in_folder)
{
  const HelmStandardFile *file = &plan->files[number];
  int flags = O_CLOEXEC | O_NOCTTY | (number == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND);
  int fd;

  if (number == STDERR_FILENO && plan->join)
    return STDOUT_FILENO;
  if (!file->path)
    return file->fd >= 0 ? file->fd : open ("/dev/null", flags, 0666);
  fd = open (file->path, flags, 0666);
  *in_folder = fd < 0 && errno == EISDIR && file->in_folder;
  return *in_folder ? open (file->in_folder, flags, 0666) : fd;
}

static void
confine (const HelmPlan *plan, const Prepared *prepared)
{
  sigset_t none;

  for (guint i = 0; i < plan->limits->n_rlimits; i++)
    setrlimit (plan->limits->rlimits[i].resource, &plan->limits->rlimits[i].values);
  if (plan->nice)
    setpriority (PRIO_PROCESS, 0, plan->nice);
  if (plan->cpus)
    sched_setaffinity (0, sizeof prepared->cpus, &prepared->cpus);
  if (plan->terminal)
    ioctl (STDIN_FILENO, TIOCSCTTY, 0);
  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
}

G_NORETURN static void
run_child (const HelmPlan *plan, const Prepared *prepared)
{
  Progress progress = { 0 };

  setsid ();
  if (plan->nice)
    helm_lower_session_priority (plan->nice);
  umask (plan->umask);
  for (int i = 0; plan->paths && plan->paths[i]; i++)
    if (access (plan->paths[i], F_OK) < 0)
      tell_parent (prepared, &progress, STAGE_PATH, i, errno);
  if (chdir (plan->cwd) < 0)
    tell_parent (prepared, &progress, STAGE_FOLDER, 0, errno);
  for (int i = 0; i < HELM_N_STANDARD_FILES; i++)
    {
      int fd = open_standard_file (plan, i, &progress.in_folder[i]);

      if (fd < 0 || dup2 (fd, i) < 0)
        tell_parent (prepared, &progress, STAGE_FILE, i, errno);
      if (i != STDIN_FILENO && plan->files[i].path)
        progress.sizes[i] = lseek (i, 0, SEEK_END);
      if (progress.in_folder[i == STDERR_FILENO && plan->join ? STDOUT_FILENO : i] &&
          prepared->path_entries[i])
        *prepared->path_entries[i] = prepared->in_folder_entries[i];
    }
  confine (plan, prepared);
  if (plan->own_terminal &&
      !helm_fork_onto_terminal (!plan->files[STDIN_FILENO].path && plan->files[STDIN_FILENO].fd < 0))
    tell_parent (prepared, &progress, STAGE_TERMINAL, 0, errno);
  tell_parent (prepared, &progress, STAGE_PROGRAM, 0, 0);

  environ = prepared->env;
  if (plan->shortcut)
    execv (plan->shortcut[0], plan->shortcut);
  execvp (plan->program ? plan->program : plan->argv[0], plan->argv);
  tell_parent (prepared, &progress, STAGE_PROGRAM, 0, errno);
  _exit (126);
}

static const HelmStandardFile *
get_file (const HelmPlan *plan, int number)
{
  return &plan->files[number == STDERR_FILENO && plan->join ? STDOUT_FILENO : number];
}

static void
prepare (Prepared *self, const HelmPlan *plan)
{
  for (int i = 0; i < HELM_N_STANDARD_FILES; i++)
    {
      const char *path = get_file (plan, i)->path;

      helm_environment_set (plan->env, path_variables[i], path ? path : "/dev/null");
    }
  self->env = helm_environment_list (plan->env);
  for (int i = 0; i < HELM_N_STANDARD_FILES; i++)
    {
      const char *pair = helm_environment_get (plan->env, path_variables[i]) - strlen (path_variables[i]) - 1;

      self->in_folder_entries[i] = g_strconcat (path_variables[i], "=", get_file (plan, i)->in_folder, NULL);
      for (char **entry = self->env; *entry; entry++)
        if (*entry == pair)
          self->path_entries[i] = entry;
    }
  helm_cpus_parse (&self->cpus, plan->cpus);
}

static char *
get_opened_path (const HelmStart *self, int number)
{
  const HelmStandardFile *file = get_file (&self->plan, number);

  return self->progress.in_folder[file - self->plan.files] ? file->in_folder : file->path;
}

static gboolean
is_hosts_fault (const HelmStart *self)
{
  int cause = self->progress.cause;

  return self->progress.stage == STAGE_FORK ||
         (self->progress.stage == STAGE_FOLDER && self->plan.cwd_is_home) || cause == ENOMEM ||
         cause == EAGAIN || cause == ENFILE || cause == EMFILE || cause == EIO || cause == ESTALE ||
         cause == ENOTCONN || cause == ETIMEDOUT;
}

static char *
explain (const HelmStart *self, HelmReport *outcome)
{
  const HelmPlan *plan = &self->plan;
  int index = self->progress.index;
  const char *cause = g_strerror (self->progress.cause);

  outcome->end = is_hosts_fault (self) ? HELM_END_HOST_FAULT : HELM_END_JOB_FAULT;
  outcome->failed = HELM_FAILED_BEFORE_JOB;
  switch (self->progress.stage)
    {
    case STAGE_PATH:
      outcome->end = HELM_END_UNSEEN_PATH;
      outcome->failed = HELM_FAILED_CHANGING_FOLDER;
      return g_strdup_printf (_ ("Cannot see %s: %s"), plan->paths[index], cause);
    case STAGE_FOLDER:
      outcome->failed = HELM_FAILED_CHANGING_FOLDER;
      return g_strdup_printf (_ ("Cannot change to the folder %s: %s"), plan->cwd, cause);
    case STAGE_FILE:
      outcome->failed = HELM_FAILED_OPENING_FILE;
      return g_strdup_printf (index == STDIN_FILENO ? _ ("Cannot open the input file %s: %s")
                                                    : _ ("Cannot open the output file %s: %s"),
                              helm_or_empty (get_opened_path (self, index)), cause);
    case STAGE_TERMINAL:
      return g_strdup_printf ("%s: %s", _ ("Cannot open a terminal"), cause);
    case STAGE_PROGRAM:
      if (self->progress.cause == E2BIG)
        return g_strdup (
            _ ("The job’s arguments and variables are more than Linux allows: 128 KiB for one, and "
               "a quarter of the stack limit for all"));
      outcome->failed = HELM_FAILED_NO_SHELL;
      return g_strdup_printf (_ ("Cannot run %s: %s"), plan->program ? plan->program : plan->argv[0], cause);
    default:
      return g_strdup_printf (_ ("Cannot start a process: %s"), cause);
    }
}

static void
conclude (HelmStart *self)
{
  HelmReport outcome = { .stdout_path = get_opened_path (self, STDOUT_FILENO),
                         .stderr_path = get_opened_path (self, STDERR_FILENO),
                         .stdout_from = MAX (self->progress.sizes[STDOUT_FILENO], 0),
                         .stderr_from = MAX (self->progress.sizes[STDERR_FILENO], 0) };
  g_autofree char *reason = NULL;

  /* Without a word from the child, it was killed on the way. */
  if (!self->progress.cause && self->progress.stage != STAGE_PROGRAM)
    self->progress.cause = EINTR;
  if (self->progress.cause)
    reason = explain (self, &outcome);
  outcome.reason = reason;
  g_clear_handle_id (&self->watch_id, g_source_remove);
  if (self->fd >= 0)
    close (self->fd);
  self->on_started (&outcome, self->user_data);
  helm_plan_clear (&self->plan);
  g_free (self);
}

static gboolean
read_progress (HelmStart *self)
{
  return read (self->fd, &self->progress, sizeof self->progress) > 0;
}

static gboolean
on_progress (int fd, GIOCondition condition, gpointer data)
{
  if (!read_progress (data))
    conclude (data);
  return G_SOURCE_CONTINUE;
}

void
helm_start_finish (HelmStart *self)
{
  while (read_progress (self))
    ;
  conclude (self);
}

HelmStart *
helm_start_process (HelmPlan *plan, pid_t *pid, HelmStartedFunc on_started, gpointer user_data)
{
  HelmStart *self = g_new0 (HelmStart, 1);
  Prepared prepared = { 0 };
  int ends[2] = { -1, -1 };

  *self = (HelmStart){ .plan = *plan, .on_started = on_started, .user_data = user_data };
  *plan = (HelmPlan){ 0 };
  prepare (&prepared, &self->plan);
  *pid = pipe2 (ends, O_CLOEXEC) < 0 ? -1 : helm_cgroup_fork (self->plan.cgroup);
  prepared.progress_fd = ends[1];
  if (*pid == 0)
    run_child (&self->plan, &prepared);
  self->progress.cause = *pid < 0 ? errno : 0;
  self->fd = ends[0];

  if (ends[1] >= 0)
    close (ends[1]);
  g_free (prepared.env);
  for (int i = 0; i < HELM_N_STANDARD_FILES; i++)
    g_free (prepared.in_folder_entries[i]);
  if (*pid < 0)
    {
      conclude (self);
      return NULL;
    }
  self->watch_id = g_unix_fd_add (self->fd, G_IO_IN, on_progress, self);
  return self;
}
