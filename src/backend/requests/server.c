#include "config.h"

#include "backend/access/gate.h"
#include "backend/access/turns.h"
#include "backend/requests/server.h"
#include "common/envelope.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/record.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>

#define MAX_CLIENTS 20000
#define MAX_UNREAD_CHANGES_BYTES (4 << 20)
#define MAX_UNREAD_BYTES ((gsize) 2 * HELM_MAX_MESSAGE_BYTES)
#define ACCEPT_PAUSE_MS 100
#define ACCEPTS_PER_TURN 128

struct HelmServer
{
  int listener;
  guint accept_id;
  char *folder;
  gint64 started_ms;
  GMainLoop *loop;
  HelmEngine *engine;
  HelmGate *gate;         /* or NULL */
  HelmTurns *turns;       /* NULL unless the grid is shared */
  GHashTable *operations; /* kind → HelmOperation */
  GHashTable *sessions;   /* a set, found by channel and relay number */
  GPtrArray *subscribers;
  HelmServerFunc on_open;
  gpointer user_data;
};

static guint
session_hash (gconstpointer data)
{
  const HelmSession *session = data;

  return g_direct_hash (session->channel) ^ g_int64_hash (&session->relay);
}

static gboolean
session_equal (gconstpointer a, gconstpointer b)
{
  const HelmSession *left = a;
  const HelmSession *right = b;

  return left->channel == right->channel && left->relay == right->relay;
}

static HelmSession *
find_session (HelmServer *self, HelmChannel *channel, gint64 relay)
{
  return g_hash_table_lookup (self->sessions, &(HelmSession){ .channel = channel, .relay = relay });
}

/* Returns the channel, for the caller to dispose of. */
static HelmChannel *
forget_session (HelmServer *self, HelmSession *session)
{
  HelmChannel *channel = session->channel;

  g_hash_table_remove (self->sessions, session);
  if (self->turns)
    helm_turns_leave (self->turns, session);
  if (session->subscribed)
    g_ptr_array_remove_fast (self->subscribers, session);
  session->channel = NULL;
  if (self->engine)
    self->engine->class->session_closed (self->engine, session);
  helm_session_unref (session);
  return channel;
}

HelmChannel *
helm_server_take_channel (HelmServer *self, HelmSession *session)
{
  return forget_session (self, session);
}

static void
refuse_session (HelmServer *self, HelmSession *session, const GError *error)
{
  gint64 relay = session->relay;
  /* Answers that lie before it may speak of what is not yet committed. */
  gboolean alone = helm_channel_get_backlog (session->channel) == 0;
  HelmChannel *channel;

  helm_session_send (session, "error", 0, helm_error_pack (error));
  channel = forget_session (self, session);
  if (relay)
    helm_channel_send (channel, "relay-close", 0, helm_envelope_pack_close (relay));
  else if (self->turns)
    {
      /* A client that never reads must not keep a descriptor that is no longer counted against it. */
      if (alone)
        helm_channel_try_flush (channel);
      helm_channel_free (channel);
    }
  else
    helm_channel_free_when_sent (channel);
}

static void
greet (HelmServer *self, HelmSession *session, const HelmMessage *message)
{
  g_autoptr (GError) error = NULL;

  if (!g_str_equal (message->kind, "hello") ||
      helm_dict_get_int (message->body, "version") != HELM_PROTOCOL_VERSION)
    helm_fail (
        &error, HELM_ERROR_PROTOCOL,
        _ ("The running master is another version of Gridhelm (%s): end it with its own “gridhelmctl stop”"),
        HELM_VERSION);
  else if (g_hash_table_size (self->sessions) > MAX_CLIENTS)
    helm_fail (&error, HELM_ERROR_LIMIT, _ ("The master already has %d clients"), MAX_CLIENTS);

  if (error)
    {
      refuse_session (self, session, error);
      return;
    }
  session->greeted = TRUE;
  if (message->serial > 0)
    helm_session_send (session, "ok", message->serial, NULL);
}

static GVariant *
pack_status (HelmServer *self, const HelmSession *session)
{
  g_auto (GVariantDict) status = G_VARIANT_DICT_INIT (NULL);
  g_autofree const char **abilities = (const char **) g_hash_table_get_keys_as_array (self->operations, NULL);

  g_variant_dict_insert (&status, "pid", "x", (gint64) getpid ());
  g_variant_dict_insert (&status, "version", "s", HELM_VERSION);
  g_variant_dict_insert (&status, "engine", "s", self->engine->class->name);
  g_variant_dict_insert (&status, "abilities", "^as", abilities);
  g_variant_dict_insert (&status, "folder", "^ay", self->folder);
  g_variant_dict_insert (&status, "started_ms", "x", self->started_ms);
  g_variant_dict_insert_value (&status, "grid", helm_variant_new_text (helm_grid_name ()));
  g_variant_dict_insert_value (&status, "host", helm_variant_new_text (g_get_host_name ()));
  g_variant_dict_insert_value (&status, "user", helm_variant_new_text (helm_session_get_user (session)));
  self->engine->class->add_status (self->engine, &status);
  if (self->gate)
    helm_gate_add_status (self->gate, session, &status);
  return g_variant_dict_end (&status);
}

static void
send_snapshot (HelmServer *self, HelmSession *session)
{
  GVariant *snapshot = self->engine->class->pack_snapshot (self->engine);

  session->behind = FALSE;
  session->snapshot_bytes = g_variant_get_size (snapshot);
  helm_session_send (session, "snapshot", 0, snapshot);
}

static void
subscribe (HelmServer *self, HelmSession *session, GError **error)
{
  if (self->turns && !helm_turns_check_subscription (self->turns, session, error))
    return;
  if (!session->subscribed)
    g_ptr_array_add (self->subscribers, session);
  session->subscribed = TRUE;
  send_snapshot (self, session);
}

static void
handle_message (HelmServer *self, HelmSession *session, const HelmMessage *message)
{
  HelmRequest request = { session, message->serial, message->body };
  const HelmOperation *operation = g_hash_table_lookup (self->operations, message->kind);
  g_autoptr (GError) error = NULL;
  GVariant *reply = NULL;

  if (self->gate && !helm_gate_review (self->gate, session, &error))
    {
      refuse_session (self, session, error);
      return;
    }
  if (!session->greeted)
    {
      greet (self, session, message);
      return;
    }
  if (operation && self->gate)
    reply = helm_gate_run (self->gate, operation, &request, &error);
  else if (operation)
    reply = operation->run (self->engine, &request, &error);
  else if (g_str_equal (message->kind, "status"))
    reply = pack_status (self, session);
  else if (g_str_equal (message->kind, "subscribe"))
    subscribe (self, session, &error);
  else if (self->engine->lacks)
    helm_fail (&error, HELM_ERROR_FAILED, "%s", self->engine->lacks);
  else
    helm_fail (&error, HELM_ERROR_PROTOCOL, _ ("This grid cannot do “%s”"), message->kind);
  if (!request.deferred)
    helm_request_reply (&request, reply, error);
}

/* @message is NULL for the session's end. */
static void
serve (HelmSession *session, const HelmMessage *message, gpointer data)
{
  if (!message && session->relay)
    forget_session (data, session);
  else if (!message || (!session->relay && helm_channel_get_backlog (session->channel) > MAX_UNREAD_BYTES))
    helm_channel_free (forget_session (data, session));
  else
    handle_message (data, session, message);
}

static void
expel (HelmSession *session, const GError *error, gpointer data)
{
  refuse_session (data, session, error);
}

static void
serve_in_turn (HelmServer *self, HelmSession *session, const HelmMessage *message)
{
  if (self->turns)
    helm_turns_add (self->turns, session, message);
  else
    serve (session, message, self);
}

/* Takes @session. Returns FALSE if it has been refused. */
static gboolean
add_session (HelmServer *self, HelmSession *session, GVariant *relay)
{
  g_autoptr (GError) error = NULL;

  g_hash_table_add (self->sessions, session);
  if (self->turns && !(helm_gate_identify (self->gate, session, relay, &error) &&
                       helm_turns_join (self->turns, session, &error)))
    refuse_session (self, session, error);
  return !error;
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  serve_in_turn (data, find_session (data, channel, 0), NULL);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  serve_in_turn (data, find_session (data, channel, 0), message);
}

static gboolean
resume_accepting (gpointer data)
{
  HelmServer *self = data;

  self->accept_id = 0;
  helm_server_open (self);
  return G_SOURCE_REMOVE;
}

static void
admit (HelmServer *self, int fd)
{
  struct ucred peer;
  HelmChannel *channel;

  if (getsockopt (fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) < 0 ||
      (!self->turns && peer.uid != geteuid ()))
    {
      close (fd);
      return;
    }
  channel = helm_channel_new (fd);
  if (add_session (self, helm_session_new (channel, 0, peer.uid, peer.gid), NULL))
    helm_channel_attach (channel, on_message, on_closed, self);
}

/* On a shared grid, many at a time: a client may stand behind thousands of another user's. */
static gboolean
on_connection (int listener, GIOCondition condition, gpointer data)
{
  HelmServer *self = data;
  int fd = 0;

  for (int n = self->turns ? ACCEPTS_PER_TURN : 1;
       n > 0 && (fd = accept4 (listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; n--)
    admit (self, fd);
  /* Out of descriptors, the listener stays readable, and the loop would spin. */
  if (fd < 0 && (errno == EMFILE || errno == ENFILE))
    {
      self->accept_id = g_timeout_add (ACCEPT_PAUSE_MS, resume_accepting, self);
      return G_SOURCE_REMOVE;
    }
  return G_SOURCE_CONTINUE;
}

HelmServer *
helm_server_new (int listener, const char *folder, HelmServerFunc on_open, gpointer user_data)
{
  HelmServer *self = g_new0 (HelmServer, 1);

  self->listener = listener;
  self->folder = g_strdup (folder);
  self->started_ms = g_get_real_time () / 1000;
  self->loop = g_main_loop_new (NULL, FALSE);
  self->operations = g_hash_table_new (g_str_hash, g_str_equal);
  self->sessions = g_hash_table_new (session_hash, session_equal);
  self->subscribers = g_ptr_array_new ();
  self->on_open = on_open;
  self->user_data = user_data;
  return self;
}

void
helm_server_free (HelmServer *self)
{
  g_autoptr (GList) sessions = g_hash_table_get_keys (self->sessions);

  g_clear_handle_id (&self->accept_id, g_source_remove);
  close (self->listener);
  for (GList *link = sessions; link; link = link->next)
    helm_channel_free (forget_session (self, link->data));
  g_clear_pointer (&self->turns, helm_turns_free);
  g_clear_pointer (&self->gate, helm_gate_free);
  g_ptr_array_unref (self->subscribers);
  g_hash_table_unref (self->sessions);
  g_hash_table_unref (self->operations);
  g_main_loop_unref (self->loop);
  g_free (self->folder);
  g_free (self);
}

void
helm_server_set_gate (HelmServer *self, HelmGate *gate)
{
  static const HelmTurnsCallbacks callbacks = { serve, expel };

  self->gate = gate;
  if (helm_gate_is_shared (gate))
    self->turns = helm_turns_new (&callbacks, self);
}

void
helm_server_run (HelmServer *self, HelmEngine *engine)
{
  self->engine = engine;
  for (const HelmOperation *operation = engine->class->operations; operation->kind; operation++)
    g_hash_table_insert (self->operations, (gpointer) operation->kind, (gpointer) operation);
  g_main_loop_run (self->loop);
  self->engine = NULL;
  engine->class->free (engine);
}

void
helm_server_open (HelmServer *self)
{
  if (!self->accept_id)
    self->accept_id = g_unix_fd_add (self->listener, G_IO_IN, on_connection, self);
  if (self->on_open)
    self->on_open (self->user_data);
  self->on_open = NULL;
}

static gboolean
on_flushed (gpointer loop)
{
  g_main_loop_quit (loop);
  return G_SOURCE_REMOVE;
}

void
helm_server_quit (HelmServer *self)
{
  for (guint i = 0; i < self->subscribers->len; i++)
    helm_session_send (self->subscribers->pdata[i], "stopping", 0, NULL);
  g_idle_add_full (HELM_PRIORITY_FLUSH + 1, on_flushed, self->loop, NULL);
}

void
helm_server_abort (HelmServer *self, const GError *error)
{
  GHashTableIter iter;
  HelmSession *session;

  g_message ("%s", error->message);
  g_hash_table_iter_init (&iter, self->sessions);
  while (g_hash_table_iter_next (&iter, (gpointer *) &session, NULL))
    {
      if (session->relay)
        continue;
      helm_channel_recall (session->channel);
      if (helm_channel_get_backlog (session->channel) > 0)
        continue;
      helm_channel_reply_error (session->channel, 0, error);
      helm_channel_try_flush (session->channel);
    }
  _exit (EXIT_FAILURE);
}

void
helm_server_relay (HelmServer *self, const char *host, HelmChannel *agent, GVariant *body)
{
  g_auto (HelmMessage) message = { 0 };
  gint64 relay = helm_envelope_unpack (body, &message);
  HelmSession *session = find_session (self, agent, relay);

  if (relay == 0 || !message.kind)
    return;
  if (!session)
    {
      session = helm_session_new (agent, relay, geteuid (), getegid ());
      session->host = g_intern_string (host);
      if (!add_session (self, session, body))
        return;
    }
  serve_in_turn (self, session, &message);
}

void
helm_server_close_relay (HelmServer *self, HelmChannel *agent, GVariant *body)
{
  HelmSession *session = find_session (self, agent, helm_dict_get_int (body, "client"));

  if (session && session->relay)
    serve_in_turn (self, session, NULL);
}

void
helm_server_close_relays (HelmServer *self, HelmChannel *agent)
{
  g_autoptr (GList) sessions = g_hash_table_get_keys (self->sessions);

  for (GList *link = sessions; link; link = link->next)
    if (((HelmSession *) link->data)->channel == agent)
      forget_session (self, link->data);
}

gboolean
helm_server_has_subscribers (const HelmServer *self)
{
  return self->subscribers->len > 0;
}

void
helm_server_publish (HelmServer *self, GVariant *changes)
{
  g_autoptr (GVariant) held = changes ? g_variant_ref_sink (changes) : NULL;

  for (guint i = 0; i < self->subscribers->len; i++)
    {
      HelmSession *session = self->subscribers->pdata[i];
      gsize backlog = helm_channel_get_backlog (session->channel);

      if (session->behind && backlog == 0)
        send_snapshot (self, session);
      else if (session->behind || backlog > session->snapshot_bytes + MAX_UNREAD_CHANGES_BYTES)
        session->behind = TRUE;
      else if (held)
        helm_session_send (session, "changes", 0, held);
    }
}
