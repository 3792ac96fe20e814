#include "common/channel.h"
#include "common/error.h"
#include "common/record.h"
#include "random.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* An attached channel, what it has heard, and the socket at its other end. */
typedef struct
{
  HelmChannel *channel;
  int peer_fd;
  GString *heard;
  int n_heard;
  GError *closed;
} Listener;

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Listener *self = data;

  self->n_heard++;
  g_string_append_printf (self->heard, "%s/%u ", message->kind, message->serial);
  if (g_str_equal (message->kind, "echo"))
    helm_channel_reply (channel, message->serial, message->body);
  else if (g_str_equal (message->kind, "refuse"))
    helm_channel_reply_error (channel, message->serial,
                              &(GError){ HELM_ERROR, HELM_ERROR_DENIED, (char *) "no" });
  else if (g_str_equal (message->kind, "free"))
    g_clear_pointer (&self->channel, helm_channel_free);
  else if (g_str_equal (message->kind, "last"))
    {
      helm_channel_reply (channel, message->serial, message->body);
      g_clear_pointer (&self->channel, helm_channel_free_when_sent);
    }
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  Listener *self = data;

  g_assert_null (self->closed);
  self->closed = g_error_copy (error);
}

static Listener *
listener_new (void)
{
  Listener *self = g_new0 (Listener, 1);
  int ends[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, ends));
  self->channel = helm_channel_new (ends[0]);
  self->peer_fd = ends[1];
  self->heard = g_string_new (NULL);
  helm_channel_attach (self->channel, on_message, on_closed, self);
  return self;
}

static void
listener_free (Listener *self)
{
  g_clear_pointer (&self->channel, helm_channel_free);
  if (self->peer_fd >= 0)
    close (self->peer_fd);
  g_string_free (self->heard, TRUE);
  g_clear_error (&self->closed);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Listener, listener_free)

static HelmChannel *
attach_peer (Listener *listener)
{
  HelmChannel *peer = helm_channel_new (g_steal_fd (&listener->peer_fd));

  helm_channel_attach (peer, NULL, NULL, NULL);
  return peer;
}

/* Everything happens in this thread, so once nothing is ready, nothing will be. */
static void
settle (void)
{
  while (g_main_context_iteration (NULL, FALSE))
    ;
}

static void
feed (Listener *listener, const char *bytes, gsize length)
{
  g_assert_cmpint (send (listener->peer_fd, bytes, length, MSG_NOSIGNAL), ==, length);
  settle ();
}

/* Written from the protocol's description, and not with the channel. */
static void
append_frame (GString *stream, const char *kind, guint32 serial)
{
  g_autoptr (GVariant) frame = g_variant_ref_sink (
      g_variant_new_parsed ("(%s, %u, {'n': <int64 1>, 'names': <['a', 'b']>})", kind, serial));
  guint32 length = g_variant_get_size (frame);

  g_string_append (stream, "HELM");
  g_string_append_len (stream, (char *) &length, sizeof length);
  g_string_append_len (stream, g_variant_get_data (frame), length);
}

typedef struct
{
  int n_calls;
  GVariant *body;
  int code;
} Reply;

static void
on_reply (GVariant *body, const GError *error, gpointer data)
{
  Reply *reply = data;

  reply->n_calls++;
  reply->body = body ? g_variant_ref (body) : NULL;
  reply->code = error ? error->code : -1;
}

static void
test_frames_may_arrive_in_any_pieces (void)
{
  g_autoptr (GString) stream = g_string_new (NULL);

  append_frame (stream, "a", 0);
  append_frame (stream, "odd", 7);
  append_frame (stream, "longer", G_MAXUINT32);
  for (int round = 0; round < 200; round++)
    {
      g_autoptr (Listener) listener = listener_new ();

      for (gsize at = 0, length; at < stream->len; at += length)
        {
          length = 1 + random_up_to (MIN (round, (int) (stream->len - at - 1)));
          feed (listener, stream->str + at, length);
        }
      g_assert_cmpstr (listener->heard->str, ==, "a/0 odd/7 longer/4294967295 ");
      g_assert_no_error (listener->closed);
    }
}

static void
test_malformed_frame_ends_the_connection (void)
{
  static const struct
  {
    char magic[4];
    guint32 length;
    char body[8];
  } frames[] = {
    { "GET ", 8 },
    { "HELM", HELM_MAX_MESSAGE_BYTES + 1 },
    { "HELM", G_MAXUINT32 },
    { "HELM", 0 },
    { "HELM", 8, "nonsense" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (frames); i++)
    {
      g_autoptr (Listener) listener = listener_new ();
      g_autoptr (GString) stream = g_string_new (NULL);

      append_frame (stream, "before", 0);
      g_string_append_len (stream, (const char *) &frames[i], sizeof frames[i]);
      append_frame (stream, "after", 0);
      feed (listener, stream->str, stream->len);
      g_assert_cmpstr (listener->heard->str, ==, "before/0 ");
      g_assert_error (listener->closed, HELM_ERROR, HELM_ERROR_PROTOCOL);
    }
}

static void
test_damaged_frame_gives_one_message_at_most (void)
{
  for (int round = 0; round < 2000; round++)
    {
      g_autoptr (Listener) listener = listener_new ();
      g_autoptr (GString) stream = g_string_new (NULL);

      append_frame (stream, "echo", 1);
      stream->str[random_up_to ((int) stream->len - 1)] ^= (char) (1 << random_up_to (7));
      feed (listener, stream->str, stream->len);
      shutdown (listener->peer_fd, SHUT_WR);
      settle ();
      g_assert_nonnull (listener->closed);
      g_assert_cmpint (listener->n_heard, <=, 1);
      g_assert_true (g_utf8_validate (listener->heard->str, -1, NULL));
    }
}

static void
test_each_call_is_answered_once (void)
{
  g_autoptr (Listener) listener = listener_new ();
  g_autoptr (HelmChannel) peer = attach_peer (listener);
  Reply ignored = { 0 }, refused = { 0 }, echoed = { 0 }, late = { 0 };

  helm_channel_call (peer, "ignore", NULL, on_reply, &ignored);
  helm_channel_call (peer, "refuse", NULL, on_reply, &refused);
  helm_channel_call (peer, "echo", helm_dict_new ("n", g_variant_new_int64 (5), NULL), on_reply, &echoed);
  settle ();
  g_assert_cmpint (ignored.n_calls, ==, 0);
  g_assert_cmpint (refused.code, ==, HELM_ERROR_DENIED);
  g_assert_cmpint (helm_dict_get_int (echoed.body, "n"), ==, 5);
  g_variant_unref (echoed.body);

  g_clear_pointer (&listener->channel, helm_channel_free);
  settle ();
  helm_channel_call (peer, "echo", NULL, on_reply, &late);
  settle ();
  g_assert_cmpint (ignored.code, ==, HELM_ERROR_UNREACHABLE);
  g_assert_cmpint (late.code, ==, HELM_ERROR_UNREACHABLE);
  g_assert_true (ignored.n_calls == 1 && refused.n_calls == 1 && echoed.n_calls == 1 && late.n_calls == 1);
}

static void
test_large_reply_outlives_its_channel (void)
{
  g_autoptr (Listener) listener = listener_new ();
  g_autoptr (HelmChannel) peer = attach_peer (listener);
  g_autofree char *text = g_strnfill (3 << 20, 'x');
  Reply reply = { 0 };

  helm_channel_call (peer, "last", helm_dict_new ("text", helm_variant_new_text (text), NULL), on_reply,
                     &reply);
  g_assert_cmpuint (helm_channel_get_backlog (peer), >, 3 << 20);
  settle ();
  g_assert_cmpuint (helm_channel_get_backlog (peer), ==, 0);
  g_assert_true (g_str_equal (helm_dict_get_text (reply.body, "text"), text));
  g_variant_unref (reply.body);
}

static void
test_callback_may_free_the_channel (void)
{
  g_autoptr (Listener) listener = listener_new ();
  g_autoptr (GString) stream = g_string_new (NULL);

  append_frame (stream, "free", 0);
  append_frame (stream, "unheard", 0);
  feed (listener, stream->str, stream->len);
  g_assert_cmpstr (listener->heard->str, ==, "free/0 ");
  g_assert_no_error (listener->closed);
}

static void
test_recall (void)
{
  g_autoptr (Listener) listener = listener_new ();
  g_autoptr (HelmChannel) peer = attach_peer (listener);

  helm_channel_send (peer, "gone", 0, NULL);
  settle ();
  helm_channel_send (peer, "recalled", 0, NULL);
  helm_channel_recall (peer);
  helm_channel_send (peer, "later", 0, NULL);
  settle ();
  g_assert_cmpstr (listener->heard->str, ==, "gone/0 later/0 ");
}

static void
test_blocking_call (void)
{
  g_autoptr (Listener) listener = listener_new ();
  g_autoptr (HelmChannel) peer = helm_channel_new (g_steal_fd (&listener->peer_fd));
  g_autoptr (GVariant) body = NULL;
  g_autoptr (GError) refusal = NULL;
  g_autoptr (GError) silence = NULL;

  helm_channel_send (listener->channel, "event", 0, NULL);
  helm_channel_reply (listener->channel, 1, helm_dict_new ("n", g_variant_new_int64 (5), NULL));
  helm_channel_reply_error (listener->channel, 0,
                            &(GError){ G_FILE_ERROR, G_FILE_ERROR_NOENT, (char *) "go" });
  settle ();
  body = helm_channel_call_sync (peer, "first", NULL, -1, NULL);
  g_assert_cmpint (helm_dict_get_int (body, "n"), ==, 5);
  g_assert_null (helm_channel_call_sync (peer, "second", NULL, -1, &refusal));
  g_assert_error (refusal, HELM_ERROR, HELM_ERROR_FAILED);
  g_assert_null (helm_channel_call_sync (peer, "third", NULL, 1, &silence));
  g_assert_error (silence, HELM_ERROR, HELM_ERROR_UNREACHABLE);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/channel/frames-may-arrive-in-any-pieces", test_frames_may_arrive_in_any_pieces);
  g_test_add_func ("/channel/malformed-frame-ends-the-connection", test_malformed_frame_ends_the_connection);
  g_test_add_func ("/channel/damaged-frame-gives-one-message-at-most",
                   test_damaged_frame_gives_one_message_at_most);
  g_test_add_func ("/channel/each-call-is-answered-once", test_each_call_is_answered_once);
  g_test_add_func ("/channel/large-reply-outlives-its-channel", test_large_reply_outlives_its_channel);
  g_test_add_func ("/channel/callback-may-free-the-channel", test_callback_may_free_the_channel);
  g_test_add_func ("/channel/recall", test_recall);
  g_test_add_func ("/channel/blocking-call", test_blocking_call);
  return g_test_run ();
}
