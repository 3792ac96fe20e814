#include "config.h"

#include "agents/folder.h"
#include "agents/relay.h"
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
  helm_agent_send (client->relay->agent, "relay-close",
                   helm_dict_new ("client", g_variant_new_int64 (client->number), NULL));
  g_hash_table_remove (client->relay->clients, &client->number);
}

static void
on_client_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Client *client = data;

  helm_agent_send (client->relay->agent, "relay",
                   helm_dict_new ("client", g_variant_new_int64 (client->number), "kind",
                                  g_variant_new_string (message->kind), "serial",
                                  g_variant_new_uint32 (message->serial), "body", message->body, NULL));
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

static void
pass_down (Client *client, GVariant *envelope)
{
  g_autoptr (GVariant) body = g_variant_lookup_value (envelope, "body", G_VARIANT_TYPE_VARDICT);
  const char *kind = helm_dict_get_text (envelope, "kind");
  guint32 serial = 0;

  g_variant_lookup (envelope, "serial", "u", &serial);
  if (!kind || helm_channel_get_backlog (client->channel) > MAX_BACKLOG_BYTES)
    drop_client (client);
  else
    helm_channel_send (client->channel, kind, serial, body);
}

gboolean
helm_relay_handle (HelmRelay *self, const HelmMessage *message)
{
  gboolean closing = g_str_equal (message->kind, "relay-close");
  gint64 number;
  Client *client;

  if (!closing && !g_str_equal (message->kind, "relay"))
    return FALSE;
  number = helm_dict_get_int (message->body, "client");
  client = g_hash_table_lookup (self->clients, &number);
  if (closing)
    g_hash_table_remove (self->clients, &number);
  else if (client)
    pass_down (client, message->body);
  return TRUE;
}

void
helm_relay_close_all (HelmRelay *self)
{
  g_hash_table_remove_all (self->clients);
}
