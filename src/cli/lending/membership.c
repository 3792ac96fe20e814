#include "config.h"

#include "cli/lending/membership.h"
#include "common/channel.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define RECORD_NAME "membership"
#define QUIT_TIMEOUT_MS 30000

HELM_DEFINE_RECORD (HelmMembership, helm_membership, HELM_MEMBERSHIP_FIELDS)

static void
replace (char **field, const char *text)
{
  g_free (*field);
  *field = g_strdup (text);
}

/* Beside the grids, under a name that no grid can have. Desktops may share a home folder. */
static char *
get_parent_folder (void)
{
  g_autofree char *grid = helm_grid_folder_of ("default", NULL);
  g_autofree char *home = g_path_get_dirname (grid);

  return g_build_filename (home, ".joined", g_get_host_name (), NULL);
}

static HelmMembership *
load (const char *folder)
{
  g_autofree char *path = g_build_filename (folder, RECORD_NAME, NULL);
  g_autofree char *socket_path = g_build_filename (folder, HELM_MEMBERSHIP_SOCKET, NULL);
  g_autofree char *text = NULL;
  g_autoptr (GVariant) dict = NULL;
  g_autoptr (HelmMembership) self = NULL;
  int fd;

  if (!g_file_get_contents (path, &text, NULL, NULL) ||
      !(dict = g_variant_parse (G_VARIANT_TYPE_VARDICT, text, NULL, NULL, NULL)) ||
      !(self = helm_membership_unpack (dict, NULL)) || !self->master || !self->id)
    return NULL;
  replace (&self->folder, folder);
  if ((fd = helm_socket_connect (socket_path, NULL)) >= 0)
    close (fd);
  else if (g_strcmp0 (self->state, "left") != 0)
    {
      replace (&self->state, "left");
      g_clear_pointer (&self->reason, g_free);
    }
  return g_steal_pointer (&self);
}

HelmMembership *
helm_membership_open (const char *master, GError **error)
{
  const char *grid = helm_is_empty (g_getenv ("GRIDHELM_GRID")) ? NULL : helm_grid_name ();
  g_autofree char *checked = helm_grid_folder (error);
  g_autofree char *parent = get_parent_folder ();
  g_autofree char *name = g_strjoin ("+", master, grid, NULL);
  g_autofree char *folder = g_build_filename (parent, name, NULL);
  HelmMembership *self;

  if (!checked || !helm_make_private_folder (folder, error))
    return NULL;
  if ((self = load (folder)))
    return self;
  self = helm_membership_new ();
  self->master = g_strdup (master);
  self->grid = g_strdup (grid);
  self->id = g_uuid_string_random ();
  self->folder = g_steal_pointer (&folder);
  return self;
}

static int
compare_folders (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(HelmMembership *const *) a)->folder, (*(HelmMembership *const *) b)->folder);
}

GPtrArray *
helm_memberships_list (void)
{
  g_autofree char *parent = get_parent_folder ();
  g_autoptr (GDir) entries = g_dir_open (parent, 0, NULL);
  GPtrArray *all = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_membership_free);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    {
      g_autofree char *folder = g_build_filename (parent, name, NULL);
      HelmMembership *membership = load (folder);

      if (membership)
        g_ptr_array_add (all, membership);
    }
  g_ptr_array_sort (all, compare_folders);
  return all;
}

gboolean
helm_membership_save (HelmMembership *self, const char *state, const char *reason, GError **error)
{
  g_autofree char *path = g_build_filename (self->folder, RECORD_NAME, NULL);
  g_autoptr (GVariant) dict = NULL;
  g_autofree char *text = NULL;

  replace (&self->state, state);
  replace (&self->reason, reason);
  dict = g_variant_ref_sink (helm_membership_pack (self));
  text = g_variant_print (dict, TRUE);
  return g_file_set_contents_full (path, text, -1,
                                   G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

void
helm_membership_discard (const HelmMembership *self)
{
  static const char *const names[] = { RECORD_NAME, HELM_MEMBERSHIP_SOCKET, HELM_MEMBERSHIP_LOCK };

  for (gsize i = 0; !self->approved && i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = g_build_filename (self->folder, names[i], NULL);

      unlink (path);
    }
  rmdir (self->folder);
}

/* No signal is sent to a number that was read from a file: the process ends itself when it gets a byte. */
gboolean
helm_membership_hang_up (const HelmMembership *self)
{
  g_autofree char *path = g_build_filename (self->folder, HELM_MEMBERSHIP_SOCKET, NULL);
  int fd = helm_socket_connect (path, NULL);
  char byte = 0;

  if (fd < 0)
    return FALSE;
  if (send (fd, &byte, 1, MSG_NOSIGNAL) == 1)
    TEMP_FAILURE_RETRY (recv (fd, &byte, 1, 0));
  close (fd);
  return TRUE;
}

static void
end_with_parent (gpointer data)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

GPid
helm_spawn_on_socket (const char *const *argv, char **env, int fd, int errors_fd, GError **error)
{
  GPid pid;

  return g_spawn_async_with_fds (NULL, (char **) argv, env, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                 end_with_parent, NULL, &pid, fd, fd, errors_fd, error)
             ? pid
             : -1;
}

/* Jobs start from what a login gets, and not from this terminal's keys and tokens. */
static GStrv
dup_agent_environment (void)
{
  static const char *const kept[] = { "HOME",         "USER",    "LOGNAME",      "SHELL",
                                      "LANG",         "TZ",      "ASAN_OPTIONS", "UBSAN_OPTIONS",
                                      "LSAN_OPTIONS", "G_DEBUG", "G_SLICE" };
  GStrv env = g_environ_setenv (NULL, "PATH", "/usr/local/bin:/usr/bin:/bin", TRUE);

  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++)
    if (g_getenv (kept[i]))
      env = g_environ_setenv (env, kept[i], g_getenv (kept[i]), TRUE);
  return env;
}

GPid
helm_membership_start_bridge (const HelmMembership *self, int fd, int errors_fd, GError **error)
{
  g_autofree char *program = helm_sibling_program ("gridhelm-agent");
  g_autofree char *folder = g_build_filename (self->folder, HELM_MEMBERSHIP_AGENT, NULL);
  g_auto (GStrv) env = dup_agent_environment ();

  return helm_spawn_on_socket ((const char *[]){ program, "bridge", folder, NULL }, env, fd, errors_fd,
                               error);
}

gboolean
helm_membership_end_agent (const HelmMembership *self, GError **error)
{
  g_autofree char *folder = g_build_filename (self->folder, HELM_MEMBERSHIP_AGENT, NULL);
  g_autoptr (GVariant) reply = NULL;
  HelmChannel *channel;
  int ends[2];
  GPid bridge;

  if (!g_file_test (folder, G_FILE_TEST_EXISTS))
    return TRUE;
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return helm_fail_errno (error, _ ("Cannot make a socket for the host"));
  bridge = helm_membership_start_bridge (self, ends[1], -1, error);
  close (ends[1]);
  channel = helm_channel_new (ends[0]);
  if (bridge > 0)
    reply = helm_channel_call_sync (channel, "quit", NULL, QUIT_TIMEOUT_MS, error);
  helm_channel_free (channel);
  if (reply)
    waitpid (bridge, NULL, 0);
  return reply != NULL;
}
