/* A simulated agent, to be found on a host's PATH as gridhelm-agent. It speaks the real protocol on its
 * standard input and output, sends a sample each second, and pretends to run each job until that is killed.
 */
#include "common/attempt.h"
#include "common/channel.h"
#include "common/host.h"

#include <sys/socket.h>
#include <unistd.h>

typedef struct
{
  int from;
  int to;
} Pump;

/* A channel needs a socket, and sshd gives pipes. */
static gpointer
pump (gpointer data)
{
  const Pump *ends = data;
  char chunk[4096];

  for (ssize_t n; (n = read (ends->from, chunk, sizeof chunk)) > 0;)
    if (write (ends->to, chunk, n) != n)
      break;
  _exit (0);
}

static gboolean
send_sample (gpointer channel)
{
  HelmSample sample = { .clock_ms = g_get_monotonic_time () / 1000 };
  const HelmRecordType *type = helm_sample_type ();

  for (guint i = 0; i < type->n_fields; i++)
    if (type->fields[i].type == HELM_FIELD_DOUBLE)
      G_STRUCT_MEMBER (double, &sample, type->fields[i].offset) = g_random_double_range (1, 100);
  helm_channel_send (channel, "sample", 0, helm_sample_pack (&sample));
  return G_SOURCE_CONTINUE;
}

static void
greet (HelmChannel *channel, const HelmMessage *message)
{
  char *name = (char *) helm_dict_get_text (message->body, "name");
  HelmHostFacts facts = { .id = name,
                          .boot = name,
                          .hostname = name,
                          .arch = (char *) "lx-amd64",
                          .num_proc = 16,
                          .mem_total = (gint64) 64 << 30,
                          .speed = 100 };

  helm_channel_reply (channel, message->serial, helm_dict_new ("facts", helm_host_facts_pack (&facts), NULL));
  send_sample (channel);
  g_timeout_add (1000, send_sample, channel);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  g_autoptr (HelmLaunch) launch = helm_dict_dup_record (message->body, "launch", helm_launch_type (), NULL);

  if (g_str_equal (message->kind, "hello"))
    greet (channel, message);
  else if (launch)
    helm_channel_send (channel, "started", 0, helm_report_pack (&(HelmReport){ .key = launch->key }));
  else if (g_str_equal (message->kind, "kill"))
    helm_channel_send (
        channel, "ended", 0,
        helm_report_pack (&(HelmReport){ .key = (char *) helm_dict_get_text (message->body, "key"),
                                         .end = HELM_END_KILLED }));
  else if (message->serial > 0)
    helm_channel_reply (channel, message->serial, NULL);
}

int
main (int argc, char **argv)
{
  static Pump pumps[2];
  int ends[2];

  if (argc > 1 && g_str_equal (argv[1], "--protocol"))
    {
      g_print ("%d\n", HELM_PROTOCOL_VERSION);
      return 0;
    }
  if (socketpair (AF_UNIX, SOCK_STREAM, 0, ends) < 0)
    return 1;
  pumps[0] = (Pump){ STDIN_FILENO, ends[0] };
  pumps[1] = (Pump){ ends[0], STDOUT_FILENO };
  for (gsize i = 0; i < G_N_ELEMENTS (pumps); i++)
    g_thread_unref (g_thread_new (NULL, pump, &pumps[i]));
  helm_channel_attach (helm_channel_new (ends[1]), on_message, NULL, NULL);
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
