/* The bodies of "relay" and "relay-close", in which a client's messages pass through an agent's channel. */
#pragma once

#include "common/channel.h"

/* Both are floating. @body may be floating too. */
GVariant *helm_envelope_pack (gint64 client, const char *kind, guint32 serial, GVariant *body);
GVariant *helm_envelope_pack_close (gint64 client);

/* Returns the client's number, or 0. @message stays empty unless the envelope holds a whole one. */
gint64 helm_envelope_unpack (GVariant *envelope, HelmMessage *message);

/* Whether @message is of either kind; *@closing says which. */
gboolean helm_message_is_envelope (const HelmMessage *message, gboolean *closing);
