#include "config.h"

#include "common/client.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/record.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* "gridhelmd --detach" returns once a master listens, be it that one or a rival. */
static gboolean
start_master (HelmConnectMode mode, GError **error)
{
  g_autofree char *program = helm_sibling_program ("gridhelmd");
  const char *argv[] = { program, "--detach", mode == HELM_CONNECT_START_HERE ? "--here" : NULL, NULL };
  g_autofree char *complaint = NULL;
  int status;

  if (!g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &complaint,
                     &status, error))
    return FALSE;
  return status == 0 ||
         helm_fail (error, HELM_ERROR_FAILED, _ ("The master did not start: %s"), g_strstrip (complaint));
}

static int
connect_to_master (HelmConnectMode mode, GError **error)
{
  g_autofree char *folder = helm_grid_folder (error);
  g_autofree char *path = NULL;
  g_autoptr (GError) failure = NULL;
  int fd;

  if (!folder)
    return -1;
  path = g_build_filename (folder, HELM_MASTER_SOCKET, NULL);
  fd = helm_socket_connect (path, &failure);
  if (fd >= 0)
    return fd;
  if (!g_error_matches (failure, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    g_propagate_error (error, g_steal_pointer (&failure));
  else if (mode == HELM_CONNECT_ONLY)
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The master of the grid “%s” is not running"),
               helm_grid_name ());
  else if (start_master (mode, error))
    return helm_socket_connect (path, error);
  return -1;
}

HelmChannel *
helm_client_connect (HelmConnectMode mode, GError **error)
{
  const char *agent = g_getenv (HELM_AGENT_SOCKET_VARIABLE);
  int fd = helm_is_empty (agent) ? connect_to_master (mode, error) : helm_socket_connect (agent, error);
  HelmChannel *channel;

  if (fd < 0)
    return NULL;
  channel = helm_channel_new (fd);
  helm_channel_send (channel, "hello", 0,
                     helm_dict_new ("version", g_variant_new_int64 (HELM_PROTOCOL_VERSION), NULL));
  return channel;
}
