#include "config.h"

#include "agents/cgroup.h"
#include "agents/child.h"
#include "agents/files.h"
#include "agents/folder.h"
#include "agents/offload.h"
#include "agents/shepherd/share.h"
#include "agents/shepherd/steps.h"
#include "agents/staging/phases.h"
#include "common/error.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

void
helm_shepherd_send (HelmShepherd *self, const char *kind, GVariant *body)
{
  if (self->agent)
    helm_channel_send (self->agent, kind, 0, body);
  else
    g_variant_unref (g_variant_ref_sink (body));
}

void
helm_shepherd_release (HelmShepherd *self)
{
  g_clear_pointer (&self->share, helm_share_free);
  if (!self->agent)
    g_main_loop_quit (self->loop);
}

gboolean
helm_shepherd_has_new_agent (void)
{
  struct pollfd listener = { STDIN_FILENO, POLLIN, 0 };

  return poll (&listener, 1, 0) > 0;
}

static void
set_linked (HelmShepherd *self, gboolean linked)
{
  self->linked = linked;
  if (self->share)
    helm_steps_detach_all (self->share->steps);
}

static void
set_site (HelmShepherd *self, GVariant *body)
{
  HelmSite *site = helm_site_unpack (body, NULL);

  if (!site)
    return;
  helm_site_free (self->site);
  self->site = site;
}

static void
handle_for_share (HelmShare *share, const HelmMessage *message)
{
  double grace_s = 0;

  if (g_str_equal (message->kind, "kill"))
    {
      g_variant_lookup (message->body, "grace_s", "d", &grace_s);
      helm_share_kill (share, grace_s, helm_dict_get_text (message->body, "reason"));
    }
  else if (g_str_equal (message->kind, "suspend"))
    helm_share_suspend (share, helm_dict_get_bool (message->body, "suspended"));
  else if (g_str_equal (message->kind, "yield"))
    helm_share_yield (share, helm_dict_get_bool (message->body, "yielded"));
  else if (g_str_equal (message->kind, "renew"))
    helm_share_renew (share, helm_dict_get_int (message->body, "clock_ms"));
  else if (g_str_equal (message->kind, "stage-gather"))
    helm_phases_gather (share->phases);
  else if (g_str_equal (message->kind, "step-io"))
    helm_steps_receive (share->steps, message->body);
  else if (g_str_equal (message->kind, "step-detach"))
    helm_steps_detach (share->steps, message->body);
}

static void
accept_adoption (HelmShepherd *self, const HelmMessage *request)
{
  helm_channel_reply (self->agent, request->serial, NULL);
  if (!self->share)
    {
      helm_channel_flush_sync (self->agent, NULL);
      g_main_loop_quit (self->loop);
    }
  else if (self->share->running)
    helm_share_report (self->share, "started");
}

static GVariant *
list_processes (const HelmShepherd *self)
{
  return helm_dict_new (
      "processes", self->share ? helm_progress_list (self->share->progress, self->site->host) : NULL, NULL);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  HelmShepherd *self = data;
  g_autoptr (GError) error = NULL;

  if (g_str_equal (message->kind, "start") && !self->share)
    helm_share_start (self, message->body);
  else if (g_str_equal (message->kind, "site"))
    set_site (self, message->body);
  else if (g_str_equal (message->kind, "link"))
    set_linked (self, helm_dict_get_bool (message->body, "up"));
  else if (g_str_equal (message->kind, "step-attach"))
    helm_steps_attach (self->share ? self->share->steps : NULL, channel, message);
  else if (g_str_equal (message->kind, "adopt"))
    accept_adoption (self, message);
  else if (g_str_equal (message->kind, "processes"))
    helm_channel_reply (channel, message->serial, list_processes (self));
  else if (message->serial)
    {
      /* The agent may be of a later build. */
      helm_fail (&error, HELM_ERROR_PROTOCOL, _ ("The job’s shepherd does not know the request “%s”"),
                 message->kind);
      helm_channel_reply_error (channel, message->serial, error);
    }
  else if (self->share)
    handle_for_share (self->share, message);
}

static void
sync_spool (gpointer folder)
{
  helm_spool_sync (folder);
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  HelmShepherd *self = data;

  g_clear_pointer (&self->agent, helm_channel_free);
  set_linked (self, FALSE);
  /* The agent may have died with results that it had still to make durable. */
  if (self->share)
    helm_offload (sync_spool, NULL, (gpointer) self->agent_folder);
  else
    g_main_loop_quit (self->loop);
}

/* What the last agent sent is dropped unread, so the next one finds in the spool all that will ever start. */
static gboolean
on_connection (int listener, GIOCondition condition, gpointer data)
{
  HelmShepherd *self = data;
  int fd = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);

  if (fd < 0)
    return G_SOURCE_CONTINUE;
  g_clear_pointer (&self->agent, helm_channel_free);
  set_linked (self, FALSE);
  self->agent = helm_channel_new (fd);
  helm_channel_attach (self->agent, on_message, on_closed, self);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_signal (int fd, GIOCondition condition, gpointer data)
{
  HelmShepherd *self = data;
  struct signalfd_siginfo info;

  if (read (fd, &info, sizeof info) != sizeof info)
    return G_SOURCE_CONTINUE;
  if (info.ssi_signo == SIGCHLD && self->share)
    helm_share_reap (self->share);
  else if (info.ssi_signo == SIGTERM && self->share)
    helm_share_stop (self->share, HELM_END_VANISHED, _ ("The job’s shepherd was told to end with SIGTERM"));
  return G_SOURCE_CONTINUE;
}

int
helm_shepherd_main (char **arguments)
{
  static const int signals[] = { SIGCHLD, SIGTERM, SIGPIPE, SIGHUP, SIGINT, SIGUSR1, SIGUSR2, 0 };
  g_autofree char *folder = g_build_filename (arguments[0], HELM_SHEPHERDS_FOLDER, arguments[1], NULL);
  HelmShepherd self = { .agent_folder = arguments[0], .name = arguments[1], .folder = folder };

  /* The guard shares this lock, so whoever gets it next knows that both have gone. */
  flock (open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_EX);
  if (!helm_guard_fork (NULL))
    return EXIT_FAILURE;
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  prctl (PR_SET_NAME, "gridhelm-job");

  self.cgroup = helm_cgroup_find_delegated ();
  self.site = helm_site_new ();
  self.loop = g_main_loop_new (NULL, FALSE);
  g_unix_fd_add (helm_open_signals (signals), G_IO_IN, on_signal, &self);
  g_unix_fd_add (STDIN_FILENO, G_IO_IN, on_connection, &self);
  g_main_loop_run (self.loop);

  helm_spares_clear (&self.spares);
  helm_spool_sync (self.agent_folder);
  helm_remove_tree (folder);
  g_clear_pointer (&self.agent, helm_channel_free);
  helm_site_free (self.site);
  g_free (self.cgroup);
  g_main_loop_unref (self.loop);
  return EXIT_SUCCESS;
}
