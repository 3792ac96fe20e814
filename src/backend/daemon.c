#include "config.h"

#include "backend/access/shared-master.h"
#include "backend/daemon.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define LOCK_WAIT_US (30 * G_TIME_SPAN_SECOND)
#define LOCK_RETRY_US 2000
#define MAX_LOG_BYTES (4 << 20)
#define READY_WORD "ready\n"

static gboolean
master_listens (const char *folder)
{
  g_autofree char *path = helm_master_dup_socket_path (folder);
  int fd = helm_socket_connect (path, NULL);

  return fd >= 0 && close (fd) == 0;
}

static gboolean
check_machine (const char *path, GError **error)
{
  g_autofree char *machine = NULL;

  if (!g_file_get_contents (path, &machine, NULL, NULL) ||
      g_str_equal (g_strstrip (machine), g_get_host_name ()))
    return TRUE;
  return helm_fail (
      error, HELM_ERROR_DENIED,
      _ ("The master of the grid “%s” belongs on %s. Use it there or, to move it for good, stop it and run “gridhelmctl start --here”"),
      helm_grid_name (), machine);
}

/* The lock's holder may be a master that is not yet listening, or no longer. */
static gboolean
take_lock (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "master.lock", NULL);
  gint64 deadline = g_get_monotonic_time () + LOCK_WAIT_US;
  int fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

  /* A POSIX lock, because children do not inherit it and NFS honours it. */
  while (fd >= 0 && lockf (fd, F_TLOCK, 0) < 0)
    {
      if (errno != EACCES && errno != EAGAIN)
        return helm_fail_errno (error, _ ("Cannot lock %s"), path);
      if (master_listens (folder))
        return helm_fail (error, HELM_ERROR_EXISTS, _ ("The master of the grid “%s” is already running"),
                          helm_grid_name ());
      if (g_get_monotonic_time () > deadline)
        return helm_fail (error, HELM_ERROR_FAILED,
                          _ ("Another master holds %s, but cannot be reached from here"), path);
      g_usleep (LOCK_RETRY_US);
    }
  return fd >= 0 || helm_fail_errno (error, _ ("Cannot open %s"), path);
}

gboolean
helm_daemon_claim (const char *folder, gboolean move_here, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "machine", NULL);
  g_autofree char *line = g_strconcat (g_get_host_name (), "\n", NULL);

  if (!helm_make_private_folder (folder, error) || (!move_here && !check_machine (path, error)) ||
      !take_lock (folder, error))
    return FALSE;
  return (!move_here && g_file_test (path, G_FILE_TEST_EXISTS)) ||
         g_file_set_contents (path, line, -1, error);
}

/* Outside the database, so that a backup restored in another home does not take over this grid's agents. */
char *
helm_daemon_dup_grid_id (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "id", NULL);
  g_autofree char *id = NULL;

  if (g_file_get_contents (path, &id, NULL, NULL) && *g_strstrip (id) && !id[strspn (id, "0123456789abcdef")])
    return g_steal_pointer (&id);
  g_free (id);
  id = g_strdup_printf ("%08x%08x", g_random_int (), g_random_int ());
  return g_file_set_contents_full (path, id, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                   0600, error)
             ? g_steal_pointer (&id)
             : NULL;
}

static gboolean
has_user_manager (void)
{
  const char *runtime = g_getenv ("XDG_RUNTIME_DIR");
  g_autofree char *socket = g_build_filename (helm_or_empty (runtime), "systemd", "private", NULL);

  return !helm_is_empty (runtime) && g_file_test (socket, G_FILE_TEST_EXISTS);
}

static void
leave_session (gpointer data)
{
  setsid ();
}

/* Returns what the master wrote before it turned to its log. */
static char *
spawn_master (const char *folder, const char *const *options, gboolean as_unit, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *program = helm_sibling_program ("gridhelmd");
  g_autofree char *home = g_path_get_dirname (folder);
  g_auto (GStrv) env = g_environ_setenv (g_get_environ (), "GRIDHELM_HOME", home, TRUE);
  g_auto (GStrv) argv = NULL;
  GString *said;
  char chunk[512];
  int fd;

  /* A scope, because it keeps the environment and the pipe, and lasts as long as the local agent does. */
  if (as_unit)
    g_strv_builder_add_many (builder, "systemd-run", "--user", "--scope", "--quiet", "--collect",
                             "--description=Gridhelm master", NULL);
  g_strv_builder_add_many (builder, program, "--launched", NULL);
  g_strv_builder_addv (builder, (const char **) options);
  argv = g_strv_builder_end (builder);
  if (!g_spawn_async_with_pipes ("/", argv, env,
                                 G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_DO_NOT_REAP_CHILD,
                                 leave_session, NULL, NULL, NULL, NULL, &fd, error))
    return NULL;

  said = g_string_new (NULL);
  for (ssize_t n; (n = read (fd, chunk, sizeof chunk)) > 0;)
    g_string_append_len (said, chunk, n);
  close (fd);
  return g_string_free (said, FALSE);
}

gboolean
helm_daemon_launch (const char *folder, const char *const *options, GError **error)
{
  g_autofree char *as_unit = has_user_manager () ? spawn_master (folder, options, TRUE, NULL) : NULL;
  g_autofree char *said = NULL;

  if (as_unit && g_str_has_suffix (as_unit, READY_WORD))
    return TRUE;
  said = spawn_master (folder, options, FALSE, error);
  if (!said || g_str_has_suffix (said, READY_WORD))
    return said != NULL;
  return helm_fail (error, HELM_ERROR_FAILED, "%s",
                    *g_strstrip (said) ? said : _ ("It ended without a word"));
}

/* Keeps the log, and the one before it, to a bounded size. */
static gboolean
open_log (gpointer path)
{
  g_autofree char *older = g_strconcat (path, ".1", NULL);
  GStatBuf status;
  int fd;

  if (g_stat (path, &status) == 0 && status.st_size > MAX_LOG_BYTES)
    g_rename (path, older);
  fd = open (path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  /* The launcher waits for its pipe to close, log or no log. */
  dup2 (fd >= 0 ? fd : STDOUT_FILENO, STDERR_FILENO);
  if (fd >= 0)
    close (fd);
  return G_SOURCE_CONTINUE;
}

void
helm_daemon_report (const char *folder, const GError *error)
{
  char *path;

  if (error && !g_error_matches (error, HELM_ERROR, HELM_ERROR_EXISTS))
    {
      (void) fprintf (stderr, "%s\n", error->message);
      return;
    }
  (void) fputs (READY_WORD, stderr);
  if (error)
    return;
  path = g_build_filename (folder, "master.log", NULL);
  open_log (path);
  g_timeout_add_seconds_full (G_PRIORITY_LOW, 60, open_log, path, g_free);
}
