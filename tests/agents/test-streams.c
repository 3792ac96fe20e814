#include "config.h"

#include "common/streams.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct
{
  HelmStreams *streams;
  GQueue outbox;
} End;

static void
post (GVariant *body, gpointer data)
{
  g_queue_push_tail (&((End *) data)->outbox, g_variant_ref_sink (body));
}

/* A break loses what is under way, and each end hears of the new route in its own time. */
static void
reconnect (End *end)
{
  g_queue_clear_full (&end->outbox, (GDestroyNotify) g_variant_unref);
  helm_streams_set_connected (end->streams, FALSE);
  helm_streams_set_connected (end->streams, TRUE);
}

static void
transfer (GRand *random, gsize length)
{
  g_autofree guint8 *bytes = g_malloc (length + 1);
  g_autofree guint8 *copy = g_malloc (length + 1);
  int source = memfd_create ("source", 0);
  int sink = memfd_create ("sink", 0);
  End ends[2] = { 0 };

  for (gsize i = 0; i < length; i++)
    bytes[i] = g_rand_int (random);
  g_assert_cmpint (pwrite (source, bytes, length, 0), ==, length);
  for (int i = 0; i < 2; i++)
    ends[i].streams = helm_streams_new ("step", post, NULL, &ends[i]);
  helm_streams_add_source (ends[0].streams, 1, source);
  helm_streams_add_sink (ends[1].streams, 1, dup (sink));

  while (!helm_streams_is_drained (ends[0].streams))
    {
      int from = g_rand_int_range (random, 0, 2);
      g_autoptr (GVariant) body = g_queue_pop_head (&ends[from].outbox);

      g_main_context_iteration (NULL, FALSE);
      if (g_rand_int_range (random, 0, 10) == 0)
        {
          reconnect (&ends[0]);
          reconnect (&ends[1]);
        }
      else if (body)
        helm_streams_receive (ends[1 - from].streams, body);
    }
  g_assert_cmpint (pread (sink, copy, length + 1, 0), ==, length);
  g_assert_cmpmem (copy, length, bytes, length);
  close (sink);
  for (int i = 0; i < 2; i++)
    {
      helm_streams_free (ends[i].streams);
      g_queue_clear_full (&ends[i].outbox, (GDestroyNotify) g_variant_unref);
    }
}

static void
test_breaks_lose_and_repeat_nothing (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gsize length = 0; length < 3000000; length = length * 3 + 1)
    transfer (random, length);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/streams/breaks-lose-and-repeat-nothing", test_breaks_lose_and_repeat_nothing);
  return g_test_run ();
}
