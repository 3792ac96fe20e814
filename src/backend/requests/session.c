#include "config.h"

#include "backend/requests/session.h"
#include "common/envelope.h"
#include "common/error.h"
#include "common/record.h"

#include <glib/gi18n-lib.h>
#include <grp.h>

/* Room for the frame, and a relay's wrapping, around a body. */
#define ENVELOPE_BYTES 1024

HelmSession *
helm_session_new (HelmChannel *channel, gint64 relay, uid_t uid, gid_t gid)
{
  HelmSession *self = g_rc_box_new0 (HelmSession);

  self->channel = channel;
  self->relay = relay;
  self->uid = uid;
  self->gid = gid;
  self->user = g_intern_string (g_get_user_name ());
  self->standing = (HelmStanding){ HELM_ROLE_MANAGER, HELM_ROLE_MANAGER, TRUE };
  return self;
}

void
helm_session_unref (HelmSession *self)
{
  g_rc_box_release (self);
}

void
helm_session_send (HelmSession *self, const char *kind, guint32 serial, GVariant *body)
{
  g_autoptr (GVariant) held = g_variant_ref_sink (body ? body : helm_dict_new (NULL, NULL));

  if (!self->channel)
    return;
  if (self->relay)
    helm_channel_send (self->channel, "relay", 0, helm_envelope_pack (self->relay, kind, serial, held));
  else
    helm_channel_send (self->channel, kind, serial, held);
}

const char *
helm_session_get_user (const HelmSession *self)
{
  return self->user;
}

const char *
helm_session_get_group (const HelmSession *self)
{
  const struct group *group = getgrgid (self->gid);
  g_autofree char *number = group ? NULL : g_strdup_printf ("%u", self->gid);

  return g_intern_string (group ? group->gr_name : number);
}

HelmRequest *
helm_request_defer (HelmRequest *self)
{
  self->deferred = TRUE;
  if (self->session->n_pending)
    ++*self->session->n_pending;
  g_rc_box_acquire (self->session);
  g_variant_ref (self->body);
  return g_memdup2 (self, sizeof *self);
}

void
helm_request_reply (const HelmRequest *self, GVariant *reply, const GError *error)
{
  g_autoptr (GVariant) held = reply ? g_variant_ref_sink (reply) : NULL;
  g_autoptr (GError) too_large = NULL;

  if (held && g_variant_get_size (held) > HELM_MAX_MESSAGE_BYTES - ENVELOPE_BYTES)
    {
      helm_fail (&too_large, HELM_ERROR_FAILED,
                 _ ("The answer is larger than %d MiB: ask for less at a time"),
                 HELM_MAX_MESSAGE_BYTES >> 20);
      error = too_large;
    }
  if (self->serial > 0)
    helm_session_send (self->session, error ? "error" : "ok", self->serial,
                       error ? helm_error_pack (error) : held);
}

void
helm_request_drop (HelmRequest *self)
{
  if (self->session->n_pending)
    --*self->session->n_pending;
  helm_session_unref (self->session);
  g_variant_unref (self->body);
  g_free (self);
}

void
helm_request_finish (HelmRequest *self, GVariant *reply, const GError *error)
{
  helm_request_reply (self, reply, error);
  helm_request_drop (self);
}

void
helm_request_forward_reply (GVariant *reply, const GError *error, gpointer request)
{
  helm_request_finish (request, reply, error);
}
