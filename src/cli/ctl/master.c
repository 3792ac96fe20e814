/* start, stop and status. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/paths.h"

#include <glib/gi18n-lib.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define STATUS_TIMEOUT_MS (30 * 1000)
#define STOP_TIMEOUT_MS (120 * 1000)

/* NULL if no master runs. */
static HelmChannel *
connect_if_running (void)
{
  g_autoptr (GError) error = NULL;
  HelmChannel *channel = helm_client_connect (HELM_CONNECT_ONLY, &error);

  if (!channel && !g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    helm_cli_fail (error);
  return channel;
}

static GVariant *
call (HelmChannel *channel, const char *kind, GVariant *body, int timeout_ms)
{
  g_autoptr (GError) error = NULL;
  GVariant *reply = helm_channel_call_sync (channel, kind, body, timeout_ms, &error);

  if (!reply)
    helm_cli_fail (error);
  return reply;
}

GVariant *
helm_ctl_call_patiently (const char *kind, GVariant *body)
{
  return call (helm_cli_connect (HELM_CONNECT_START), kind, body, -1);
}

static char *
format_share (GVariant *status, const char *label, const char *part, const char *whole)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT " / %" G_GINT64_FORMAT " %s", helm_dict_get_int (status, part),
                          helm_dict_get_int (status, whole), label);
}

static void
print_status (GVariant *status)
{
  HelmSheet *sheet = helm_sheet_new (2, 0);

  helm_sheet_add_fact (sheet, _ ("Grid"), helm_dict_get_text (status, "grid"));
  helm_sheet_take_fact (sheet, _ ("Master"),
                        g_strdup_printf (_ ("running on %s as process %d"),
                                         helm_or_empty (helm_dict_get_text (status, "host")),
                                         (int) helm_dict_get_int (status, "pid")));
  helm_sheet_take_fact (sheet, _ ("Since"), helm_format_moment (helm_dict_get_int (status, "started_ms")));
  if (helm_dict_get_bool (status, "shared"))
    helm_sheet_add_fact (sheet, _ ("Your role"), helm_dict_get_text (status, "role"));
  helm_sheet_add_fact (sheet, _ ("Version"), helm_dict_get_text (status, "version"));
  helm_sheet_add_fact (sheet, _ ("Folder"), helm_dict_get_string (status, "folder"));
  helm_sheet_add_fact (sheet, _ ("Cluster"), helm_dict_get_text (status, "cluster"));
  helm_sheet_add_fact (sheet, _ ("Via"), helm_dict_get_text (status, "via"));
  helm_sheet_take_fact (sheet, _ ("State as of"),
                        helm_format_moment (helm_dict_get_int (status, "surveyed_ms")));
  helm_sheet_add_fact (sheet, _ ("Stale"), helm_dict_get_text (status, "stale"));
  helm_sheet_take_fact (sheet, _ ("Hosts"), format_share (status, _ ("up"), "hosts_up", "hosts"));
  helm_sheet_take_fact (sheet, _ ("Slots"), format_share (status, _ ("in use"), "slots_used", "slots"));
  helm_sheet_take_fact (sheet, _ ("Jobs"),
                        g_strdup_printf (_ ("unfinished: %d, running tasks: %d"),
                                         (int) helm_dict_get_int (status, "jobs"),
                                         (int) helm_dict_get_int (status, "running")));
  helm_sheet_finish (sheet);
}

int
helm_ctl_status (const HelmCtlLine *line)
{
  g_autoptr (HelmChannel) channel = connect_if_running ();
  g_autoptr (GVariant) status = channel ? call (channel, "status", NULL, STATUS_TIMEOUT_MS) : NULL;

  if (!status)
    {
      if (line->options[HELM_CTL_JSON])
        helm_json_print (json_pack ("{s:n,s:o}", "pid", "grid", helm_json_text (helm_grid_name ())));
      helm_cli_warn (_ ("The master of the grid “%s” is not running"), helm_grid_name ());
      return HELM_EXIT_NOT_RUNNING;
    }
  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_variant (status));
  else
    print_status (status);
  return EXIT_SUCCESS;
}

int
helm_ctl_start (const HelmCtlLine *line)
{
  HelmChannel *channel =
      helm_cli_connect (line->options[HELM_CTL_HERE] ? HELM_CONNECT_START_HERE : HELM_CONNECT_START);
  g_autoptr (GVariant) status = call (channel, "status", NULL, STATUS_TIMEOUT_MS);

  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_variant (status));
  else
    helm_print_line (_ ("The master of the grid “%s” is running as process %d"), helm_grid_name (),
                     (int) helm_dict_get_int (status, "pid"));
  return EXIT_SUCCESS;
}

static gboolean
grid_exists (void)
{
  g_autofree char *folder = helm_grid_folder (NULL);
  g_autofree char *database = g_build_filename (folder, "grid.db", NULL);

  return g_file_test (database, G_FILE_TEST_EXISTS);
}

/* Only a master knows the way to the agents, so one is started that schedules nothing. */
static HelmChannel *
connect_to_paused_master (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *said = helm_ctl_run (&error, "gridhelmd", "--detach", "--paused", NULL);
  HelmChannel *channel = said ? helm_client_connect (HELM_CONNECT_ONLY, &error) : NULL;

  if (!channel)
    helm_cli_die (_ ("Cannot end the jobs and agents without a master: %s"), error->message);
  return channel;
}

/* A descriptor that becomes readable when the process at the other end has gone, or -1. */
static int
watch_peer (HelmChannel *channel)
{
  struct ucred peer;
  socklen_t size = sizeof peer;

  if (getsockopt (helm_channel_get_fd (channel), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
    return -1;
  return pidfd_open (peer.pid, 0);
}

GStrv
helm_ctl_stop_master (HelmChannel *channel, GVariant *body)
{
  /* Inside a job the peer is the agent, which closes the connection when the master goes. */
  struct pollfd end = { helm_ctl_is_inside_job () ? -1 : watch_peer (channel), POLLIN, 0 };
  int process_fd = end.fd;
  g_autoptr (GVariant) reply = call (channel, "stop", body, STOP_TIMEOUT_MS);

  if (process_fd < 0)
    end = (struct pollfd){ helm_channel_get_fd (channel), POLLRDHUP, 0 };
  if (poll (&end, 1, STOP_TIMEOUT_MS) <= 0)
    helm_cli_die (_ ("The master was told to stop, but is still running"));
  if (process_fd >= 0)
    close (process_fd);
  return helm_dict_dup_texts (reply, "unreached");
}

gboolean
helm_ctl_stop_if_running (void)
{
  g_autoptr (HelmChannel) channel = connect_if_running ();

  if (channel)
    g_strfreev (helm_ctl_stop_master (channel, NULL));
  return channel != NULL;
}

int
helm_ctl_stop (const HelmCtlLine *line)
{
  gboolean all = line->options[HELM_CTL_ALL] != NULL;
  g_autoptr (HelmChannel) channel = connect_if_running ();
  g_auto (GStrv) unreached = NULL;

  if (!channel && all && !helm_ctl_is_inside_job () && grid_exists ())
    channel = connect_to_paused_master ();
  if (channel)
    unreached = helm_ctl_stop_master (channel, helm_dict_new ("all", g_variant_new_boolean (all), NULL));

  for (const char *const *host = helm_strv (unreached); *host; host++)
    helm_cli_warn (_ ("%s could not be reached, so its agent and jobs may still run"), *host);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_pack ("{s:o}", "unreached", helm_json_texts (helm_strv (unreached))));
  else if (channel)
    helm_print_line (_ ("The master of the grid “%s” has stopped"), helm_grid_name ());
  else
    helm_print_line (_ ("The master of the grid “%s” is not running"), helm_grid_name ());
  return EXIT_SUCCESS;
}
