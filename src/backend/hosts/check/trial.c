#include "config.h"

#include "backend/hosts/check/findings.h"
#include "backend/hosts/check/trial-script.h"
#include "backend/hosts/check/trial.h"
#include "backend/network/mpi-output.h"
#include "common/channel.h"
#include "common/job.h"
#include "common/paths.h"
#include "common/table.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define JOB_NAME "gridhelm-check"
#define JOB_PE "mpi"
#define RUN_TIMEOUT_S 30
/* The job's own limit is for when the master is not there to delete it. */
#define JOB_LIMIT "h_rt=60"
#define MAX_OUTPUT_BYTES 4096

/* As in trial.sh. */
#define EXIT_ONLY_LAUNCHED 93
#define EXIT_ONE_HOST 94

struct HelmTrial
{
  char *folder;
  char *hosts[2];
  char *both;            /* "a and b" */
  HelmTrialFunc on_done; /* NULL once it is over */
  gpointer user_data;

  HelmChannel *channel;
  guint source;
  gint64 id;
  gboolean timed_out;
  char *reason; /* why the job failed, for want of output */
};

/* Takes @finding. */
static void
finish (HelmTrial *self, HelmCheck *finding)
{
  HelmTrialFunc on_done = g_steal_pointer (&self->on_done);

  g_clear_handle_id (&self->source, g_source_remove);
  if (on_done)
    on_done (finding, self->user_data);
  helm_check_free (finding);
}

static void
skip (HelmTrial *self, const char *why)
{
  finish (self,
          helm_finding_new (HELM_CHECK_SKIPPED, _ ("MPI was not tried across %s: %s"), self->both, why));
}

static char *
quote_output (GVariant *reply)
{
  g_autoptr (GVariant) data =
      reply ? g_variant_lookup_value (reply, "data", G_VARIANT_TYPE_BYTESTRING) : NULL;
  g_autofree char *text = data ? g_strndup (g_variant_get_data (data), g_variant_get_size (data)) : NULL;

  return helm_mpi_quote (helm_or_empty (text));
}

static void
on_output (GVariant *reply, const GError *error, gpointer data)
{
  HelmTrial *self = data;
  g_autofree char *quote = quote_output (reply);

  finish (self, helm_finding_new (HELM_CHECK_FAILED, _ ("MPI failed across %s, in job %ld: %s"), self->both,
                                  (long) self->id, quote ? quote : helm_or_empty (self->reason)));
}

static void
delete_job (HelmTrial *self, HelmReplyFunc on_deleted)
{
  g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, self->id);
  const char *targets[] = { id, NULL };

  helm_channel_call (self->channel, "job-control",
                     helm_dict_new ("action", g_variant_new_string ("delete"), "targets",
                                    helm_variant_new_texts (targets), NULL),
                     on_deleted, self);
}

static void
ask_for_output (GVariant *reply, const GError *error, gpointer data)
{
  HelmTrial *self = data;

  if (self->on_done)
    helm_channel_call (self->channel, "job-output",
                       helm_dict_new ("id", g_variant_new_int64 (self->id), "length",
                                      g_variant_new_int64 (MAX_OUTPUT_BYTES), NULL),
                       on_output, self);
}

static void
on_ended (GVariant *reply, const GError *error, gpointer data)
{
  HelmTrial *self = data;
  g_autoptr (HelmJobRow) row = reply ? helm_dict_dup_record (reply, "row", helm_job_row_type (), NULL) : NULL;

  if (!row)
    skip (self, error ? error->message : "");
  else if (row->state == HELM_JOB_DONE)
    finish (self, helm_finding_new (HELM_CHECK_PASSED, _ ("An MPI program ran across %s."), self->both));
  else if (row->exit_status == EXIT_ONLY_LAUNCHED)
    finish (
        self,
        helm_finding_new (
            HELM_CHECK_WARNING,
            _ ("mpirun starts processes across %s, but no messages were tried, because the master has no MPI program that runs on both."),
            self->both));
  else if (row->exit_status == EXIT_ONE_HOST)
    skip (self, _ ("one of them had no free slot."));
  else if (self->timed_out)
    return; /* on_timeout () has the last word */
  else
    {
      self->reason = g_steal_pointer (&row->reason);
      /* A job in error would stay in the queue. */
      delete_job (self, ask_for_output);
    }
}

static void
on_given_up (GVariant *reply, const GError *error, gpointer data)
{
  HelmTrial *self = data;

  finish (self,
          helm_finding_new (HELM_CHECK_FAILED,
                            _ ("MPI hung across %s for %d s, in job %ld: look for a firewall between them."),
                            self->both, RUN_TIMEOUT_S, (long) self->id));
}

static gboolean
on_timeout (gpointer data)
{
  HelmTrial *self = data;

  self->source = 0;
  self->timed_out = TRUE;
  delete_job (self, on_given_up);
  return G_SOURCE_REMOVE;
}

static void
on_submitted (GVariant *reply, const GError *error, gpointer data)
{
  HelmTrial *self = data;

  if (error)
    {
      skip (self, error->message);
      return;
    }
  self->id = helm_dict_get_int (reply, "id");
  self->source = g_timeout_add_seconds (RUN_TIMEOUT_S, on_timeout, self);
  helm_channel_call (self->channel, "job-wait", helm_dict_new ("id", g_variant_new_int64 (self->id), NULL),
                     on_ended, self);
}

/* Without the example program, the script still tries mpirun. */
static GBytes *
make_script (void)
{
  g_autofree char *path = helm_sibling_program ("gridhelm-primes");
  g_autofree char *program = NULL;
  g_autofree char *packed = NULL;
  gsize size = 0;
  char *script;

  g_file_get_contents (path, &program, &size, NULL);
  packed = g_base64_encode ((guchar *) program, size);
  script = g_strconcat (HELM_TRIAL_SCRIPT, "run <<'-'\n", packed, "\n-\n", NULL);
  return g_bytes_new_take (script, strlen (script));
}

static GVariant *
pack_job (const HelmTrial *self)
{
  g_autoptr (HelmJobSpec) spec = helm_job_spec_new ();
  g_autofree char *queues = g_strdup_printf ("*@%s *@%s", self->hosts[0], self->hosts[1]);

  spec->name = g_strdup (JOB_NAME);
  spec->command = g_strdup (JOB_NAME);
  spec->script = make_script ();
  spec->interpreter = g_strdup ("/bin/sh");
  spec->join = TRUE;
  spec->queues = helm_split_list (queues);
  spec->resources = helm_split_list (JOB_LIMIT);
  spec->pe = g_strdup (JOB_PE);
  spec->each_host = TRUE;
  spec->slots_min = 2;
  spec->slots_max = HELM_MAX_SLOTS;
  spec->rerun = HELM_CHOICE_NO;
  spec->now = TRUE;
  return helm_dict_new ("spec", helm_job_spec_pack (spec), NULL);
}

static void
on_previewed (GVariant *reply, const GError *error, gpointer data)
{
  HelmTrial *self = data;
  g_autoptr (HelmTable) verdicts =
      reply ? helm_table_new (reply, "verdicts", helm_verdict_type (), NULL) : NULL;

  if (!verdicts)
    {
      skip (self, error ? error->message : "");
      return;
    }
  for (gsize i = 0; i < verdicts->n_rows; i++)
    {
      const HelmVerdict *verdict = helm_table_row (verdicts, HelmVerdict, i);

      if (*verdict->why_not &&
          (g_str_equal (verdict->host, self->hosts[0]) || g_str_equal (verdict->host, self->hosts[1])))
        {
          skip (self, verdict->why_not);
          return;
        }
    }
  helm_channel_call (self->channel, "job-submit", pack_job (self), on_submitted, self);
}

static gboolean
begin (gpointer data)
{
  HelmTrial *self = data;
  g_autofree char *path = g_build_filename (self->folder, HELM_MASTER_SOCKET, NULL);
  g_autoptr (GError) error = NULL;
  int fd = helm_socket_connect (path, &error);

  self->source = 0;
  if (fd < 0)
    {
      skip (self, error->message);
      return G_SOURCE_REMOVE;
    }
  self->channel = helm_channel_new (fd);
  helm_channel_attach (self->channel, NULL, NULL, NULL);
  helm_channel_send (self->channel, "hello", 0,
                     helm_dict_new ("version", g_variant_new_int64 (HELM_PROTOCOL_VERSION), NULL));
  helm_channel_call (self->channel, "job-preview", pack_job (self), on_previewed, self);
  return G_SOURCE_REMOVE;
}

HelmTrial *
helm_trial_new (const char *folder, const char *host, const char *partner, HelmTrialFunc on_done,
                gpointer user_data)
{
  HelmTrial *self = g_new (HelmTrial, 1);

  /* Translators: two hosts. */
  *self = (HelmTrial){ g_strdup (folder),
                       { g_strdup (host), g_strdup (partner) },
                       g_strdup_printf (_ ("%s and %s"), host, partner),
                       on_done,
                       user_data };
  self->source = g_idle_add_full (G_PRIORITY_DEFAULT, begin, self, NULL);
  return self;
}

void
helm_trial_free (HelmTrial *self)
{
  self->on_done = NULL;
  g_clear_handle_id (&self->source, g_source_remove);
  g_clear_pointer (&self->channel, helm_channel_free);
  g_free (self->folder);
  g_free (self->hosts[0]);
  g_free (self->hosts[1]);
  g_free (self->both);
  g_free (self->reason);
  g_free (self);
}
