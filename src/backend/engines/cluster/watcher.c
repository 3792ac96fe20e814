/* Gridhelm's agent on a node of a cluster. It is given no jobs, and is only listened to. */
#include "config.h"

#include "backend/engines/cluster/nodes.h"
#include "backend/hosts/link.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/paths.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define SAMPLE_AGE_MS 3000
#define RETRY_MS 60000

struct HelmWatcher
{
  HelmCluster *cluster;
  char *host;
  HelmLink *link;
  HelmChannel *channel;
  HelmSample *sample;
  gint64 sampled_ms;
  gint64 retry_ms; /* when to connect next */
  gboolean dismissed;
  HelmRequest *request; /* that waits for the agent to come, or to go */
};

static void
hang_up (HelmWatcher *self)
{
  g_clear_pointer (&self->channel, helm_channel_free);
  g_clear_pointer (&self->link, helm_link_free);
  g_clear_pointer (&self->sample, helm_sample_free);
}

/* Frees it. */
static void
forget (HelmWatcher *self)
{
  HelmCluster *cluster = self->cluster;
  HelmNode *node = helm_nodes_find (cluster->nodes, self->host, NULL);

  g_clear_pointer (&node->watcher, helm_watcher_free);
  helm_nodes_save (cluster->nodes, node);
  helm_cluster_publish (cluster, "status", g_variant_new_boolean (TRUE));
}

static void
on_closed (const GError *error, gpointer data)
{
  HelmWatcher *self = data;
  g_autoptr (GError) failure = NULL;

  helm_fail (&failure, HELM_ERROR_FAILED, _ ("The agent cannot watch %s: %s"), self->host, error->message);
  /* A refused login is not repeated unasked. */
  self->retry_ms = error->code == HELM_ERROR_DENIED ? G_MAXINT64 : helm_steady_ms () + RETRY_MS;
  if (!self->dismissed && (self->sample || self->retry_ms == G_MAXINT64) && !self->request)
    helm_cluster_log (self->cluster, (HelmLogEntry){ .host = self->host, .trouble = TRUE }, "%s",
                      failure->message);
  hang_up (self);
  if (!self->request)
    return;
  helm_request_finish (g_steal_pointer (&self->request), NULL, self->dismissed ? NULL : failure);
  forget (self);
}

/* The link tells of the end too, and knows why. */
static void
on_channel_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  g_clear_pointer (&((HelmWatcher *) data)->channel, helm_channel_free);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  HelmWatcher *self = data;

  if (!g_str_equal (message->kind, "sample") || self->dismissed)
    return;
  g_clear_pointer (&self->sample, helm_sample_free);
  self->sample = helm_sample_unpack (message->body, NULL);
  self->sampled_ms = helm_steady_ms ();
  if (self->request)
    helm_request_finish (g_steal_pointer (&self->request), NULL, NULL);
}

static void
on_opened (int fd, gpointer data)
{
  HelmWatcher *self = data;

  self->channel = helm_channel_new (fd);
  helm_channel_attach (self->channel, on_message, on_channel_closed, self);
  helm_channel_send (self->channel, "hello", 1,
                     helm_dict_new ("version", g_variant_new_int64 (HELM_PROTOCOL_VERSION), "name",
                                    helm_variant_new_text (self->host), "grid",
                                    helm_variant_new_text (helm_grid_name ()), NULL));
  if (self->dismissed)
    helm_watcher_dismiss (self);
}

void
helm_watcher_tick (HelmWatcher *self)
{
  static const HelmLinkCallbacks callbacks = { .opened = on_opened, .closed = on_closed };
  const HelmAttachment *attachment = self->cluster->attachment;
  const char *via = helm_or_empty (attachment->via);
  gboolean local = !attachment->via && g_ascii_strcasecmp (self->host, g_get_host_name ()) == 0;
  g_autofree char *address = NULL;

  if (self->link || self->dismissed || helm_steady_ms () < self->retry_ms)
    return;
  address = g_strdup_printf ("%.*s%s", (int) (helm_address_get_host (via) - via), via, self->host);
  self->link = helm_link_new (&(HelmLinkOptions){ self->cluster->id, local ? NULL : address,
                                                  attachment->ssh_config, self->cluster->auth_sock },
                              &callbacks, self);
}

HelmWatcher *
helm_watcher_new (HelmCluster *cluster, const char *host)
{
  HelmWatcher *self = g_new0 (HelmWatcher, 1);

  self->cluster = cluster;
  self->host = g_strdup (host);
  return self;
}

void
helm_watcher_free (HelmWatcher *self)
{
  hang_up (self);
  if (self->request)
    helm_request_finish (self->request, NULL, NULL);
  g_free (self->host);
  g_free (self);
}

const HelmSample *
helm_watcher_get_sample (const HelmWatcher *self)
{
  return helm_steady_ms () - self->sampled_ms < SAMPLE_AGE_MS ? self->sample : NULL;
}

void
helm_watcher_dismiss (HelmWatcher *self)
{
  self->dismissed = TRUE;
  if (self->channel)
    helm_channel_send (self->channel, "quit", 2, NULL);
}

gboolean
helm_watcher_has_left (const HelmWatcher *self)
{
  return self->dismissed && !self->link;
}

GVariant *
helm_cluster_host_monitor (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  gboolean enabled = helm_dict_get_bool (request->body, "enabled");
  HelmNode *node = helm_cluster_is_ready (cluster, HELM_NEED_ANY, request, helm_cluster_host_monitor, error)
                       ? helm_nodes_find (cluster->nodes,
                                          helm_or_empty (helm_dict_get_text (request->body, "name")), error)
                       : NULL;
  HelmWatcher *self = node ? node->watcher : NULL;

  if (self && (self->request || self->dismissed))
    helm_fail (error, HELM_ERROR_FAILED, _ ("The agent on %s is still being started or removed"), self->host);
  if (!node || *error || (enabled ? self && self->sample : !self))
    return NULL;
  if (!enabled && !self->link)
    {
      forget (self);
      return NULL;
    }
  if (!self)
    self = node->watcher = helm_watcher_new (cluster, node->row->name);
  self->request = helm_request_defer (request);
  self->retry_ms = 0;
  if (!enabled)
    helm_watcher_dismiss (self);
  helm_watcher_tick (self);
  helm_nodes_save (cluster->nodes, node);
  helm_cluster_publish (cluster, "status", g_variant_new_boolean (TRUE));
  return NULL;
}
