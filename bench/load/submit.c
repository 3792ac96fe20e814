/* bench-submit COUNT same|varied [QSUB-WORD...]: fills a queue faster than one qsub process a job could.
 * Varied jobs differ in resources, priority, environment and dependencies. */
#include "common/client.h"
#include "common/quantity.h"
#include "common/submit/submission.h"
#include "common/text.h"

#define IN_FLIGHT 200
#define ENVIRONMENT_VARIABLES 60

static GVariant *
pack_varied (const HelmJobSpec *base, gint64 index, gint64 earlier_id)
{
  g_autoptr (HelmJobSpec) spec = helm_job_spec_copy (base);
  g_autoptr (GStrvBuilder) env = g_strv_builder_new ();
  g_autofree char *wanted = g_strjoinv (" ", (char **) helm_strv (base->resources));
  g_autofree char *resources =
      g_strdup_printf ("%s mem_free=%dK h_rt=%d", wanted, (int) (1000 + index), (int) (600 + index % 977));

  for (int i = 0; i < ENVIRONMENT_VARIABLES; i++)
    {
      g_autofree char *variable = g_strdup_printf ("VARIABLE_%d=%040d", i, i ? i : (int) index);

      g_strv_builder_add (env, variable);
    }
  g_strfreev (spec->env);
  spec->env = g_strv_builder_end (env);
  g_strfreev (spec->resources);
  spec->resources = helm_split_list (resources);
  spec->priority = index % 7;
  if (index % 4 == 3 && earlier_id && !spec->after)
    {
      spec->after = g_new0 (char *, 2);
      spec->after[0] = g_strdup_printf ("%" G_GINT64_FORMAT, earlier_id);
    }
  return helm_job_spec_pack (spec);
}

static gboolean
submit_all (const HelmJobSpec *spec, gint64 count, gboolean varied, GError **error)
{
  g_autoptr (HelmChannel) channel = helm_client_connect (HELM_CONNECT_START, error);
  g_auto (HelmMessage) reply = { 0 };
  gint64 last_id = 0;

  for (gint64 n_sent = 0, n_answered = 0; channel && n_answered < count; n_answered++)
    {
      for (; n_sent < count && n_sent - n_answered < IN_FLIGHT && (n_answered % (IN_FLIGHT / 2) == 0);
           n_sent++)
        helm_channel_send (
            channel, "job-submit", 1,
            helm_dict_new ("spec", varied ? pack_varied (spec, n_sent, last_id) : helm_job_spec_pack (spec),
                           NULL));
      if (!helm_channel_receive_sync (channel, &reply, -1, error))
        return FALSE;
      if (!g_str_equal (reply.kind, "ok"))
        {
          g_propagate_error (error, helm_error_unpack (reply.body));
          return FALSE;
        }
      last_id = helm_dict_get_int (reply.body, "id");
    }
  return channel != NULL;
}

int
main (int argc, char **argv)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (HelmSubmission) submission = NULL;
  g_autoptr (GError) error = NULL;
  gint64 count;

  if (argc < 4 || !helm_parse_int (argv[1], 1, G_MAXINT32, &count))
    {
      g_printerr ("usage: bench-submit COUNT same|varied QSUB-WORD...\n");
      return 2;
    }
  submission = helm_submission_new (helm_strv (argv + 3), folder, &error);
  if (submission && submit_all (submission->spec, count, g_str_equal (argv[2], "varied"), &error))
    return 0;
  g_printerr ("bench-submit: %s\n", error->message);
  return 1;
}
