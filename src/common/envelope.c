#include "common/envelope.h"
#include "common/record.h"

GVariant *
helm_envelope_pack (gint64 client, const char *kind, guint32 serial, GVariant *body)
{
  return helm_dict_new ("client", g_variant_new_int64 (client), "kind", g_variant_new_string (kind), "serial",
                        g_variant_new_uint32 (serial), "body", body, NULL);
}

GVariant *
helm_envelope_pack_close (gint64 client)
{
  return helm_dict_new ("client", g_variant_new_int64 (client), NULL);
}

gint64
helm_envelope_unpack (GVariant *envelope, HelmMessage *message)
{
  g_variant_lookup (envelope, "serial", "u", &message->serial);
  if (!g_variant_lookup (envelope, "kind", "s", &message->kind) ||
      !g_variant_lookup (envelope, "body", "@a{sv}", &message->body))
    helm_message_clear (message);
  return helm_dict_get_int (envelope, "client");
}

gboolean
helm_message_is_envelope (const HelmMessage *message, gboolean *closing)
{
  *closing = g_str_equal (message->kind, "relay-close");
  return *closing || g_str_equal (message->kind, "relay");
}
