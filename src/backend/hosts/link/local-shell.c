#include "config.h"

#include "backend/hosts/link/local-shell.h"
#include "common/text.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <pwd.h>
#include <unistd.h>

struct HelmLocalShell
{
  GSubprocess *process;
  GCancellable *cancellable;
  HelmSshExitFunc on_exit;
  gpointer user_data;
};

/* Looked up once, because a directory service may be slow. */
static const char *
get_login_shell (void)
{
  static char *shell;

  if (!shell)
    {
      const struct passwd *account = getpwuid (geteuid ());

      shell = g_strdup (account && !helm_is_empty (account->pw_shell) ? account->pw_shell : "/bin/sh");
    }
  return shell;
}

static void
set_environment (GSubprocessLauncher *launcher)
{
  static const char *const kept[] = { "LANG",          "ASAN_OPTIONS", "LSAN_OPTIONS",
                                      "UBSAN_OPTIONS", "G_DEBUG",      "G_SLICE" };
  char *nothing[] = { NULL };

  g_subprocess_launcher_set_environ (launcher, nothing);
  g_subprocess_launcher_setenv (launcher, "HOME", g_get_home_dir (), TRUE);
  g_subprocess_launcher_setenv (launcher, "USER", g_get_user_name (), TRUE);
  g_subprocess_launcher_setenv (launcher, "LOGNAME", g_get_user_name (), TRUE);
  g_subprocess_launcher_setenv (launcher, "SHELL", get_login_shell (), TRUE);
  g_subprocess_launcher_setenv (launcher, "PATH", "/usr/local/bin:/usr/bin:/bin", TRUE);
  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++)
    if (g_getenv (kept[i]))
      g_subprocess_launcher_setenv (launcher, kept[i], g_getenv (kept[i]), TRUE);
}

static void
on_ended (GObject *source, GAsyncResult *result, gpointer user_data)
{
  HelmLocalShell *self = user_data;
  GSubprocess *process = G_SUBPROCESS (source);
  g_autoptr (GBytes) errors = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  if (!g_subprocess_communicate_finish (process, result, NULL, &errors, &error))
    {
      if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        self->on_exit (-1, error->message, self->user_data);
      return;
    }
  text = g_strndup (g_bytes_get_data (errors, NULL), g_bytes_get_size (errors));
  self->on_exit (g_subprocess_get_if_exited (process) ? g_subprocess_get_exit_status (process) : -1,
                 helm_or_empty (text), self->user_data);
}

HelmLocalShell *
helm_local_shell_new (int fd, HelmSshExitFunc on_exit, gpointer user_data, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  HelmLocalShell *self;
  GSubprocess *process;

  set_environment (launcher);
  g_subprocess_launcher_set_cwd (launcher, "/");
  g_subprocess_launcher_take_stdin_fd (launcher, fd);
  g_subprocess_launcher_take_stdout_fd (launcher, fcntl (fd, F_DUPFD_CLOEXEC, 3));
  process = g_subprocess_launcher_spawn (launcher, error, "/bin/sh", NULL);
  if (!process)
    return NULL;

  self = g_new (HelmLocalShell, 1);
  *self = (HelmLocalShell){ process, g_cancellable_new (), on_exit, user_data };
  g_subprocess_communicate_async (process, NULL, self->cancellable, on_ended, self);
  return self;
}

void
helm_local_shell_free (HelmLocalShell *self)
{
  g_cancellable_cancel (self->cancellable);
  g_subprocess_send_signal (self->process, SIGTERM);
  g_object_unref (self->cancellable);
  g_object_unref (self->process);
  g_free (self);
}
