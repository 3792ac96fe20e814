#include "config.h"

#include "agents/folder.h"
#include "agents/relay.h"
#include "common/envelope.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>

/* A client that has stopped reading must not fill the agent's memory. */
#define MAX_BACKLOG_BYTES (2L * HELM_MAX_MESSAGE_BYTES)

struct HelmRelay
{
  HelmAgent *agent;
  GHashTable *clients; /* by number */
  gint64 last_number;
};

typedef struct
{
  HelmRelay *relay;
  gint64 number;
  HelmChannel *channel;
} Client;

static void
client_free (gpointer data)
{
  Client *client = data;

  helm_channel_free_when_sent (client->channel);
  g_free (client);
}

static void
drop_client (Client *client)
{
  helm_agent_send (client->relay->agent, "relay-close", helm_envelope_pack_close (client->number));
  g_hash_table_remove (client->relay->clients, &client->number);
}

static void
on_client_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Client *client = data;

  helm_agent_send (client->relay->agent, "relay",
                   helm_envelope_pack (client->number, message->kind, message->serial, message->body));
}

static void
on_client_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  drop_client (data);
}

static void
on_client (HelmChannel *channel, gpointer data)
{
  HelmRelay *self = data;
  Client *client = g_new (Client, 1);
  g_autoptr (GError) error = NULL;

  *client = (Client){ self, ++self->last_number, channel };
  helm_channel_attach (channel, on_client_message, on_client_closed, client);
  if (self->agent->greeted)
    {
      g_hash_table_insert (self->clients, &client->number, client);
      return;
    }
  helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("This host has no connection to the master"));
  helm_channel_reply_error (channel, 0, error);
  client_free (client);
}

HelmRelay *
helm_relay_new (HelmAgent *agent, GError **error)
{
  g_autofree HelmRelay *self = g_new0 (HelmRelay, 1);

  if (!helm_agent_listen (agent, HELM_CLIENT_SOCKET, on_client, self, error))
    return NULL;
  self->agent = agent;
  self->clients = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, client_free);
  return g_steal_pointer (&self);
}

gboolean
helm_relay_handle (HelmRelay *self, const HelmMessage *message)
{
  g_auto (HelmMessage) inner = { 0 };
  gboolean closing;
  gint64 number;
  Client *client;

  if (!helm_message_is_envelope (message, &closing))
    return FALSE;
  number = helm_envelope_unpack (message->body, &inner);
  if (!(client = g_hash_table_lookup (self->clients, &number)))
    return TRUE;
  if (closing)
    g_hash_table_remove (self->clients, &number);
  else if (!inner.kind || helm_channel_get_backlog (client->channel) > MAX_BACKLOG_BYTES)
    drop_client (client);
  else
    helm_channel_send (client->channel, inner.kind, inner.serial, inner.body);
  return TRUE;
}

void
helm_relay_close_all (HelmRelay *self)
{
  g_hash_table_remove_all (self->clients);
}
