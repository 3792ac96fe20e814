#include "config.h"

#include "agents/child.h"
#include "agents/files.h"
#include "agents/login.h"
#include "agents/offload.h"
#include "common/job-command.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOGIN_TIMEOUT_S 15
#define LOOK_TIMEOUT_MS 1000
#define FRESH_US (G_USEC_PER_SEC / 4)

typedef struct
{
  GSourceFunc done;
  gpointer data;
} Waiter;

struct HelmLogin
{
  char *path; /* of the file in memory that the survey writes, which a full disk cannot spoil */
  HelmSite *site;
  guint generation;
  char *problem;
  HelmLoginFunc on_ready;
  gpointer user_data;

  gboolean looking; /* at the profiles, in a thread */
  guint look_timeout_id;
  gint64 looked_us;
  guint64 stamp;
  guint64 new_stamp;

  HelmChild *shell;
  guint shell_timeout_id;
  GQueue waiters;
  gboolean outdated; /* jobs wait for the shell */
};

static void
settle (HelmLogin *self, char *problem)
{
  g_autoptr (GVariant) dict = helm_read_dict (self->path);
  HelmSite *site = dict ? helm_site_unpack (dict, NULL) : NULL;

  helm_write_file (self->path, O_TRUNC, NULL, 0);
  g_clear_pointer (&self->problem, g_free);
  if (site && site->env)
    {
      helm_site_free (self->site);
      self->site = site;
      g_free (problem);
    }
  else
    {
      g_clear_pointer (&site, helm_site_free);
      self->problem = problem;
      g_message ("%s", problem);
    }
  g_clear_handle_id (&self->shell_timeout_id, g_source_remove);
  self->shell = NULL;
  self->outdated = FALSE;
  self->looked_us = g_get_monotonic_time ();
  self->generation++;
  self->on_ready (self->user_data);
  while (!g_queue_is_empty (&self->waiters))
    {
      g_autofree Waiter *waiter = g_queue_pop_head (&self->waiters);

      waiter->done (waiter->data);
    }
}

static void
on_shell_exit (int wait_status, gpointer data)
{
  settle (data, g_strdup_printf (_ ("The login shell ended early with status %d, so jobs may lack variables "
                                    "that its profile sets"),
                                 helm_shell_status (wait_status)));
}

static gboolean
on_shell_timeout (gpointer data)
{
  HelmLogin *self = data;

  g_clear_pointer (&self->shell, helm_child_stop);
  settle (self, g_strdup_printf (_ ("The login shell did not finish within %d s, so jobs may lack variables "
                                    "that its profile sets"),
                                 LOGIN_TIMEOUT_S));
  return G_SOURCE_REMOVE;
}

/* The command is also the shell's input: tcsh is no login shell with -c, and some profiles exec another
 * shell. The result comes through a file, so whatever a profile prints does no harm. */
void
helm_login_refresh (HelmLogin *self)
{
  const char *shell = helm_is_empty (g_getenv ("SHELL")) ? "/bin/sh" : g_getenv ("SHELL");
  g_autofree char *name = g_path_get_basename (shell);
  g_autofree char *login_name = g_strconcat ("-", name, NULL);
  g_autofree char *command = g_strdup_printf ("exec /proc/%d/exe survey %s\n", getpid (), self->path);
  const char *arguments[] = {
    "run", shell, login_name, helm_is_c_shell (shell) ? NULL : "-c", command, NULL
  };
  int input[2];

  if (self->shell_timeout_id)
    return;
  self->shell_timeout_id = g_timeout_add_seconds (LOGIN_TIMEOUT_S, on_shell_timeout, self);
  if (pipe2 (input, O_CLOEXEC | O_NONBLOCK) < 0)
    return;
  if (write (input[1], command, strlen (command)) > 0)
    self->shell = helm_child_start (arguments, input[0], -1, on_shell_exit, self, NULL);
  close (input[0]);
  close (input[1]);
}

void
helm_login_refresh_then (HelmLogin *self, GSourceFunc done, gpointer data)
{
  Waiter waiter = { done, data };

  g_queue_push_tail (&self->waiters, g_memdup2 (&waiter, sizeof waiter));
  helm_login_refresh (self);
}

static void
look_at_profiles (gpointer data)
{
  static const char *const paths[] = {
    ".profile",
    ".bash_profile",
    ".bash_login",
    ".bashrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".cshrc",
    ".tcshrc",
    ".login",
    ".config/fish/config.fish",
    ".openmpi/mca-params.conf",
    "/etc/profile",
    "/etc/profile.d",
    "/etc/environment",
    "/etc/openmpi/openmpi-mca-params.conf",
    "/usr/bin/mpirun",
  };
  HelmLogin *self = data;
  int home = open (helm_or_empty (g_getenv ("HOME")), O_PATH | O_CLOEXEC);
  guint64 stamp = 1;

  for (gsize i = 0; i < G_N_ELEMENTS (paths); i++)
    {
      struct stat file;

      stamp *= 31;
      if (fstatat (home, paths[i], &file, 0) == 0)
        stamp += file.st_ctim.tv_sec + file.st_ctim.tv_nsec + file.st_size;
    }
  if (home >= 0)
    close (home);
  self->new_stamp = stamp;
}

static void
on_looked (gpointer data)
{
  HelmLogin *self = data;

  g_clear_handle_id (&self->look_timeout_id, g_source_remove);
  self->looking = FALSE;
  self->looked_us = g_get_monotonic_time ();
  if (self->new_stamp == self->stamp)
    {
      self->on_ready (self->user_data);
      return;
    }
  self->stamp = self->new_stamp;
  self->outdated = TRUE;
  /* A shell that is already running may have read the old profile. */
  g_clear_pointer (&self->shell, helm_child_stop);
  g_clear_handle_id (&self->shell_timeout_id, g_source_remove);
  helm_login_refresh (self);
}

static gboolean
on_look_timeout (gpointer data)
{
  HelmLogin *self = data;

  self->look_timeout_id = 0;
  if (self->generation == 0)
    helm_login_refresh (self);
  else
    self->on_ready (self->user_data);
  return G_SOURCE_REMOVE;
}

gboolean
helm_login_ensure (HelmLogin *self)
{
  if (!self->outdated && !self->looking && g_get_monotonic_time () - self->looked_us > FRESH_US)
    {
      self->looking = TRUE;
      self->look_timeout_id = g_timeout_add (LOOK_TIMEOUT_MS, on_look_timeout, self);
      helm_offload (look_at_profiles, on_looked, self);
    }
  return self->generation > 0 && !self->outdated && !self->look_timeout_id;
}

HelmLogin *
helm_login_new (HelmLoginFunc on_ready, gpointer user_data)
{
  HelmLogin *self = g_new0 (HelmLogin, 1);

  self->path = g_strdup_printf ("/proc/%d/fd/%d", getpid (), memfd_create ("login", MFD_CLOEXEC));
  self->site = helm_site_new_from_environment ();
  self->site->rdma = TRUE; /* until a survey says otherwise, nothing may be switched off */
  self->on_ready = on_ready;
  self->user_data = user_data;
  return self;
}

const HelmSite *
helm_login_get_site (const HelmLogin *self)
{
  return self->site;
}

guint
helm_login_get_generation (const HelmLogin *self)
{
  return self->generation;
}

const char *
helm_login_get_problem (const HelmLogin *self)
{
  return self->problem;
}
