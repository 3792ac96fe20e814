#include "config.h"

#include "common/client.h"
#include "common/error.h"
#include "common/host-names.h"
#include "ui/grids/tunnel.h"
#include "ui/language/messages.h"
#include "ui/model/uplink.h"

#include <glib/gi18n-lib.h>

#define FIRST_RETRY_MS 200
#define LAST_RETRY_MS 10000
#define STOPPED_RETRY_MS 1000
#define STOPPED_REMOTE_RETRY_MS 5000 /* each try runs a login shell */

struct _HelmUplink
{
  GObject parent_instance;
  HelmPlace *place;
  HelmSite *site;
  HelmTunnel *tunnel;   /* only to another machine */
  GError *tunnel_error; /* kept until the channel has been read to its end */
  HelmUplinkState state;
  char *problem;
  HelmChannel *channel;
  GCancellable *opening;
  guint retry_id;
  guint retry_ms;
  gint64 up_since_us;
};

G_DEFINE_FINAL_TYPE (HelmUplink, helm_uplink, G_TYPE_OBJECT)

typedef struct
{
  GCancellable *cancellable;
  HelmReplyFunc on_reply;
  gpointer user_data;
} Call;

typedef struct
{
  const char *grid; /* interned */
  HelmConnectMode mode;
} Opening;

static guint state_changed_signal;
static guint event_signal;
static guint question_signal;

static void open_channel (gpointer data);

void
helm_cancel (GCancellable **cancellable)
{
  g_cancellable_cancel (*cancellable);
  g_clear_object (cancellable);
}

GCancellable *
helm_cancel_and_renew (GCancellable **cancellable)
{
  helm_cancel (cancellable);
  return *cancellable = g_cancellable_new ();
}

static void
set_state (HelmUplink *self, HelmUplinkState state, const char *problem)
{
  char *copy = g_strdup (problem);

  self->state = state;
  g_free (self->problem);
  self->problem = copy;
  g_signal_emit (self, state_changed_signal, 0);
}

static void
retry_later (HelmUplink *self, const char *problem)
{
  if (self->state == HELM_UPLINK_STOPPED)
    {
      self->retry_id =
          g_timeout_add_once (self->tunnel ? STOPPED_REMOTE_RETRY_MS : STOPPED_RETRY_MS, open_channel, self);
      return;
    }
  /* A master that dies as soon as it is up is restarted ever more slowly. */
  if (self->state == HELM_UPLINK_UP &&
      g_get_monotonic_time () - self->up_since_us > LAST_RETRY_MS * G_TIME_SPAN_MILLISECOND)
    self->retry_ms = FIRST_RETRY_MS;
  self->retry_id = g_timeout_add_once (self->retry_ms, open_channel, self);
  self->retry_ms = MIN (2 * self->retry_ms, LAST_RETRY_MS);
  set_state (self, HELM_UPLINK_LOST, problem);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  HelmUplink *self = data;
  g_autoptr (GVariant) body = helm_translate_body (message->body);

  g_signal_emit (self, event_signal, g_quark_try_string (message->kind), body);
  if (g_str_equal (message->kind, "stopping"))
    set_state (self, HELM_UPLINK_STOPPED, NULL);
  else if (g_str_equal (message->kind, "error"))
    {
      g_autoptr (GError) refusal = helm_error_unpack (body);

      set_state (self, HELM_UPLINK_LOST, refusal->message);
    }
  else if (g_str_equal (message->kind, "snapshot") && self->state != HELM_UPLINK_UP)
    {
      self->up_since_us = g_get_monotonic_time ();
      set_state (self, HELM_UPLINK_UP, NULL);
    }
}

/* The channel and the tunnel end in either order, and the tunnel knows why. */
static void
settle_tunnel (HelmUplink *self)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *problem = NULL;

  if (self->channel || helm_tunnel_is_busy (self->tunnel))
    return;
  error = g_steal_pointer (&self->tunnel_error);
  if (!error)
    retry_later (self, self->problem);
  else if (g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    {
      /* Translators: a machine's name, and a sentence that says why. */
      problem =
          g_strdup_printf (_ ("Reconnecting to %s… %s"), helm_site_get_name (self->site), error->message);
      retry_later (self, problem);
    }
  else /* Refused logins are not repeated unasked: that gets accounts locked. */
    set_state (self, HELM_UPLINK_LOST, error->message);
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  HelmUplink *self = data;

  g_clear_pointer (&self->channel, helm_channel_free);
  if (self->tunnel)
    settle_tunnel (self);
  else
    retry_later (self, self->problem);
}

static void
use_channel (HelmUplink *self, HelmChannel *channel)
{
  self->channel = channel;
  helm_channel_attach (channel, on_message, on_closed, self);
  helm_uplink_call (self, "subscribe", NULL, NULL, NULL, NULL);
}

static void
on_tunnel_opened (int fd, gpointer data)
{
  use_channel (data, helm_client_greet (fd));
}

static void
on_tunnel_ended (const GError *error, gpointer data)
{
  HelmUplink *self = data;

  self->tunnel_error = error ? g_error_copy (error) : NULL;
  settle_tunnel (self);
}

static void
on_tunnel_question (HelmSshQuestion question, const char *subject, gpointer data)
{
  g_signal_emit (data, question_signal, 0, question, subject);
}

static void
open_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const Opening *opening = data;
  GError *error = NULL;
  HelmChannel *channel = helm_client_connect_to (opening->grid, opening->mode, &error);

  if (channel)
    g_task_return_pointer (task, channel, (GDestroyNotify) helm_channel_free);
  else
    g_task_return_error (task, error);
}

static void
on_opened (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  HelmChannel *channel = g_task_propagate_pointer (G_TASK (result), &error);
  HelmUplink *self = data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (channel)
    use_channel (self, channel);
  else
    retry_later (self, error->message);
}

static void
open_channel (gpointer data)
{
  HelmUplink *self = data;
  HelmConnectMode mode = self->state == HELM_UPLINK_STOPPED ? HELM_CONNECT_ONLY : HELM_CONNECT_START;
  Opening opening = { g_intern_string (self->place->grid), mode };
  g_autoptr (GTask) task = NULL;

  self->retry_id = 0;
  if (self->tunnel)
    {
      helm_tunnel_open (self->tunnel, mode == HELM_CONNECT_START);
      return;
    }
  task = g_task_new (NULL, helm_cancel_and_renew (&self->opening), on_opened, self);
  g_task_set_task_data (task, g_memdup2 (&opening, sizeof opening), g_free);
  g_task_run_in_thread (task, open_in_thread);
}

static void
close_channel (HelmUplink *self)
{
  HelmChannel *channel = g_steal_pointer (&self->channel);

  helm_cancel (&self->opening);
  g_clear_handle_id (&self->retry_id, g_source_remove);
  g_clear_error (&self->tunnel_error);
  if (channel)
    helm_channel_free (channel);
}

void
helm_uplink_start (HelmUplink *self)
{
  close_channel (self);
  self->retry_ms = FIRST_RETRY_MS;
  set_state (self, HELM_UPLINK_OPENING, NULL);
  open_channel (self);
}

void
helm_uplink_close (HelmUplink *self)
{
  close_channel (self);
  g_clear_pointer (&self->tunnel, helm_tunnel_free);
}

void
helm_uplink_answer (HelmUplink *self, const char *answer)
{
  if (self->tunnel)
    helm_tunnel_answer (self->tunnel, answer);
}

static void
finish_call (GVariant *body, const GError *error, gpointer data)
{
  g_autofree Call *call = data;

  if (call->on_reply && !g_cancellable_is_cancelled (call->cancellable))
    {
      g_autoptr (GVariant) reply = body ? helm_translate_body (body) : NULL;
      g_autoptr (GError) failure = helm_translate_error (error);

      call->on_reply (reply, failure, call->user_data);
    }
  g_clear_object (&call->cancellable);
}

void
helm_uplink_call (HelmUplink *self, const char *kind, GVariant *body, GCancellable *cancellable,
                  HelmReplyFunc on_reply, gpointer user_data)
{
  g_autoptr (GVariant) owned = body ? g_variant_ref_sink (body) : NULL;
  g_autoptr (GError) error = NULL;
  Call *call = g_new (Call, 1);

  *call = (Call){ cancellable ? g_object_ref (cancellable) : NULL, on_reply, user_data };
  if (self->channel)
    {
      helm_channel_call (self->channel, kind, owned, finish_call, call);
      return;
    }
  helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("The master is not connected"));
  finish_call (NULL, error, call);
}

HelmUplinkState
helm_uplink_get_state (HelmUplink *self)
{
  return self->state;
}

const char *
helm_uplink_get_problem (HelmUplink *self)
{
  return self->problem;
}

const HelmPlace *
helm_uplink_get_place (HelmUplink *self)
{
  return self->place;
}

HelmSite *
helm_uplink_get_site (HelmUplink *self)
{
  return self->site;
}

HelmUplink *
helm_uplink_new_for_place (const HelmPlace *place)
{
  static const HelmTunnelCallbacks callbacks = { on_tunnel_opened, on_tunnel_ended, on_tunnel_question };
  HelmUplink *self = g_object_new (HELM_TYPE_UPLINK, NULL);

  self->place = helm_place_copy (place);
  self->site = helm_site_new (place->address ? helm_address_get_host (place->address) : NULL);
  helm_site_set_grid (self->site, place->grid);
  if (place->address)
    self->tunnel = helm_tunnel_new (self->place, self->site, &callbacks, self);
  return self;
}

HelmUplink *
helm_uplink_new (void)
{
  g_autoptr (HelmPlace) place = helm_place_new_local (NULL, NULL);

  return helm_uplink_new_for_place (place);
}

static void
helm_uplink_dispose (GObject *object)
{
  HelmUplink *self = HELM_UPLINK (object);

  helm_uplink_close (self);
  g_clear_pointer (&self->place, helm_place_free);
  g_clear_object (&self->site);
  g_clear_pointer (&self->problem, g_free);
  G_OBJECT_CLASS (helm_uplink_parent_class)->dispose (object);
}

static void
helm_uplink_class_init (HelmUplinkClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = helm_uplink_dispose;
  state_changed_signal = g_signal_new ("state-changed", HELM_TYPE_UPLINK, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                       NULL, G_TYPE_NONE, 0);
  event_signal = g_signal_new ("event", HELM_TYPE_UPLINK, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL,
                               NULL, NULL, G_TYPE_NONE, 1, G_TYPE_VARIANT);
  question_signal = g_signal_new ("question", HELM_TYPE_UPLINK, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 2, G_TYPE_INT, G_TYPE_STRING);
}

static void
helm_uplink_init (HelmUplink *self)
{
}
