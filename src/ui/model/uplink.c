#include "config.h"

#include "common/client.h"
#include "common/error.h"
#include "ui/model/uplink.h"

#include <glib/gi18n-lib.h>

#define FIRST_RETRY_MS 200
#define LAST_RETRY_MS 10000
#define STOPPED_RETRY_MS 1000

struct _HelmUplink
{
  GObject parent_instance;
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

static guint state_changed_signal;
static guint event_signal;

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
      self->retry_id = g_timeout_add_once (STOPPED_RETRY_MS, open_channel, self);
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

  g_signal_emit (self, event_signal, g_quark_try_string (message->kind), message->body);
  if (g_str_equal (message->kind, "stopping"))
    set_state (self, HELM_UPLINK_STOPPED, NULL);
  else if (g_str_equal (message->kind, "error"))
    {
      g_autoptr (GError) refusal = helm_error_unpack (message->body);

      set_state (self, HELM_UPLINK_LOST, refusal->message);
    }
  else if (g_str_equal (message->kind, "snapshot") && self->state != HELM_UPLINK_UP)
    {
      self->up_since_us = g_get_monotonic_time ();
      set_state (self, HELM_UPLINK_UP, NULL);
    }
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  HelmUplink *self = data;

  g_clear_pointer (&self->channel, helm_channel_free);
  retry_later (self, self->problem);
}

static void
open_in_thread (GTask *task, gpointer source, gpointer mode, GCancellable *cancellable)
{
  GError *error = NULL;
  HelmChannel *channel = helm_client_connect (GPOINTER_TO_INT (mode), &error);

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
  if (!channel)
    {
      retry_later (self, error->message);
      return;
    }
  self->channel = channel;
  helm_channel_attach (channel, on_message, on_closed, self);
  helm_uplink_call (self, "subscribe", NULL, NULL, NULL, NULL);
}

static void
open_channel (gpointer data)
{
  HelmUplink *self = data;
  HelmConnectMode mode = self->state == HELM_UPLINK_STOPPED ? HELM_CONNECT_ONLY : HELM_CONNECT_START;
  g_autoptr (GTask) task = g_task_new (NULL, helm_cancel_and_renew (&self->opening), on_opened, self);

  self->retry_id = 0;
  g_task_set_task_data (task, GINT_TO_POINTER (mode), NULL);
  g_task_run_in_thread (task, open_in_thread);
}

static void
close_channel (HelmUplink *self)
{
  HelmChannel *channel = g_steal_pointer (&self->channel);

  helm_cancel (&self->opening);
  g_clear_handle_id (&self->retry_id, g_source_remove);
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

static void
finish_call (GVariant *body, const GError *error, gpointer data)
{
  g_autofree Call *call = data;

  if (call->on_reply && !g_cancellable_is_cancelled (call->cancellable))
    call->on_reply (body, error, call->user_data);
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

HelmUplink *
helm_uplink_new (void)
{
  return g_object_new (HELM_TYPE_UPLINK, NULL);
}

static void
helm_uplink_dispose (GObject *object)
{
  HelmUplink *self = HELM_UPLINK (object);

  close_channel (self);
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
}

static void
helm_uplink_init (HelmUplink *self)
{
}
