#include "common/streams.h"
#include "random.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static void
enqueue (GVariant *body, gpointer queue)
{
  g_queue_push_tail (queue, g_variant_ref_sink (body));
}

static void
deliver_one (GQueue *queue, HelmStreams *receiver)
{
  g_autoptr (GVariant) body = g_queue_pop_head (queue);

  if (body)
    helm_streams_receive (receiver, body);
}

static void
carry_through_breaks (int source_fd, int sink_fd)
{
  GQueue forth = G_QUEUE_INIT, back = G_QUEUE_INIT;
  g_autoptr (HelmStreams) sender = helm_streams_new ("step", enqueue, NULL, &forth);
  g_autoptr (HelmStreams) receiver = helm_streams_new ("step", enqueue, NULL, &back);

  helm_streams_add_source (sender, 1, source_fd);
  helm_streams_add_sink (receiver, 1, sink_fd);
  for (int turn = 0; !helm_streams_is_drained (sender); turn++)
    {
      g_assert_cmpint (turn, <, 100000);
      if (turn == 0 || random_up_to (5) == 0)
        {
          helm_streams_set_connected (sender, FALSE);
          helm_streams_set_connected (receiver, FALSE);
          g_queue_clear_full (&forth, (GDestroyNotify) g_variant_unref);
          g_queue_clear_full (&back, (GDestroyNotify) g_variant_unref);
          helm_streams_set_connected (sender, TRUE);
          helm_streams_set_connected (receiver, TRUE);
        }
      g_main_context_iteration (NULL, FALSE);
      if (g_test_rand_bit ())
        deliver_one (&forth, receiver);
      else
        deliver_one (&back, sender);
    }
  g_queue_clear_full (&forth, (GDestroyNotify) g_variant_unref);
  g_queue_clear_full (&back, (GDestroyNotify) g_variant_unref);
}

static void
test_breaks_lose_and_repeat_nothing (void)
{
  g_autoptr (GBytes) noise = random_bytes (700000);

  for (int round = 0; round < 30; round++)
    {
      gsize size = round == 0 ? 0 : random_up_to ((int) g_bytes_get_size (noise));
      g_autofree char *arrived = g_malloc (size + 1);
      int source_fd = memfd_create ("source", 0);
      int sink_fd = memfd_create ("sink", 0);

      g_assert_cmpint (pwrite (source_fd, g_bytes_get_data (noise, NULL), size, 0), ==, size);
      carry_through_breaks (source_fd, dup (sink_fd));
      g_assert_cmpint (pread (sink_fd, arrived, size + 1, 0), ==, size);
      g_assert_cmpmem (arrived, size, g_bytes_get_data (noise, NULL), size);
      close (sink_fd);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/streams/breaks-lose-and-repeat-nothing", test_breaks_lose_and_repeat_nothing);
  return g_test_run ();
}
