#include "config.h"

#include "common/client.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/record.h"
#include "common/shared-grid.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <sys/socket.h>

#define GREETING_WAIT_MS 30000
#define MAX_STARTS 3

/* "gridhelmd --detach" returns once a master listens, be it that one or a rival. */
static gboolean
start_master (const char *grid, HelmConnectMode mode, GError **error)
{
  g_autofree char *program = helm_sibling_program ("gridhelmd");
  const char *argv[] = { program, "--detach", mode == HELM_CONNECT_START_HERE ? "--here" : NULL, NULL };
  g_auto (GStrv) environment = g_environ_setenv (g_get_environ (), "GRIDHELM_GRID", grid, TRUE);
  g_autofree char *complaint = NULL;
  int status;

  if (!g_spawn_sync (NULL, (char **) argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                     &complaint, &status, error))
    return FALSE;
  return status == 0 ||
         helm_fail (error, HELM_ERROR_FAILED, _ ("The master did not start: %s"), g_strstrip (complaint));
}

static GVariant *
pack_hello (void)
{
  return helm_dict_new ("version", g_variant_new_int64 (HELM_PROTOCOL_VERSION), NULL);
}

HelmChannel *
helm_client_greet (int fd)
{
  HelmChannel *channel = helm_channel_new (fd);

  helm_channel_send (channel, "hello", 0, pack_hello ());
  return channel;
}

/* A master that is on its way out still takes connections. Waiting for its answer tells that apart while
 * nothing has been asked of it, and so while it is safe to turn to the next. Sets *@absent if there is no
 * master. */
static HelmChannel *
meet_master (const char *path, gboolean *absent, GError **error)
{
  g_autoptr (GError) failure = NULL;
  int fd = helm_socket_connect (path, &failure);
  g_autoptr (HelmChannel) channel = fd >= 0 ? helm_channel_new (fd) : NULL;
  g_autoptr (GVariant) welcome =
      channel ? helm_channel_call_sync (channel, "hello", pack_hello (), GREETING_WAIT_MS, &failure) : NULL;
  char byte;

  if (welcome)
    return g_steal_pointer (&channel);
  *absent = failure->code == HELM_ERROR_UNREACHABLE && (fd < 0 || recv (fd, &byte, 1, MSG_DONTWAIT) == 0);
  if (!*absent)
    g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

static HelmChannel *
connect_to_master (const char *grid, HelmConnectMode mode, GError **error)
{
  g_autofree char *folder = helm_grid_folder_of (grid, error);
  g_autofree char *path = folder ? g_build_filename (folder, HELM_MASTER_SOCKET, NULL) : NULL;

  for (int n_starts = 0; path; n_starts++)
    {
      gboolean absent = FALSE;
      HelmChannel *channel = meet_master (path, &absent, error);

      if (!absent)
        return channel;
      if (mode == HELM_CONNECT_ONLY || n_starts == MAX_STARTS)
        {
          helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The master of the grid “%s” is not running"), grid);
          break;
        }
      if (!start_master (grid, mode, error))
        break;
    }
  return NULL;
}

/* Only root can start its master. */
static HelmChannel *
connect_to_shared (GError **error)
{
  gboolean absent = FALSE;
  HelmChannel *channel = meet_master (helm_shared_socket_path (), &absent, error);

  if (absent && helm_shared_master_is_here ())
    helm_fail (error, HELM_ERROR_UNREACHABLE,
               _ ("The master of the shared grid is not running; “sudo gridhelmctl setup” starts it"));
  else if (absent)
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("This host has no connection to the master"));
  return channel;
}

HelmChannel *
helm_client_connect_to (const char *grid, HelmConnectMode mode, GError **error)
{
  const char *agent = g_getenv (HELM_AGENT_SOCKET_VARIABLE);
  int fd;

  if (helm_is_empty (agent))
    return helm_grid_is_shared (grid) ? connect_to_shared (error) : connect_to_master (grid, mode, error);
  fd = helm_socket_connect (agent, error);
  return fd < 0 ? NULL : helm_client_greet (fd);
}

HelmChannel *
helm_client_connect (HelmConnectMode mode, GError **error)
{
  return helm_client_connect_to (helm_grid_name (), mode, error);
}
