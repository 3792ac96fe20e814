/* A job's output, read on the login host. */
#include "config.h"

#include "backend/engines/cluster/mirror.h"
#include "backend/store/jobs.h"
#include "common/error.h"
#include "common/job-command.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_READ_BYTES (1 << 20)
#define MAX_WAIT_MS 30000
#define STATUS_NO_FILE 3

typedef struct
{
  HelmCluster *cluster;
  HelmRequest *request;
  char *path;
  char *command;
  gint64 deadline_ms;
} Reading;

static void
reading_finish (Reading *self, GVariant *reply, const GError *error)
{
  helm_request_finish (self->request, reply, error);
  g_free (self->path);
  g_free (self->command);
  g_free (self);
}

/* The output is "SIZE OFFSET PATH", a NUL and the data. */
static void
on_read (const HelmOutput *outputs, const GError *failure, gpointer data)
{
  Reading *self = data;
  g_auto (GStrv) head = outputs ? g_strsplit (outputs->text, " ", 3) : NULL;
  gsize start = outputs ? MIN (strlen (outputs->text) + 1, outputs->length) : 0;
  g_autoptr (GError) error = NULL;

  if (!outputs)
    helm_fail (&error, HELM_ERROR_FAILED, _ ("Cannot read %s: %s"), self->path, failure->message);
  else if (outputs->status == STATUS_NO_FILE)
    helm_fail (&error, HELM_ERROR_NOT_FOUND, _ ("%s is not there, or cannot be read from the login host"),
               self->path);
  else if (g_strv_length (head) < 3)
    helm_fail_with_output (outputs, &error);
  else if (start == outputs->length && helm_steady_ms () < self->deadline_ms &&
           self->request->session->channel &&
           helm_read_int (head[0]) == helm_dict_get_int (self->request->body, "offset"))
    self->cluster->readings = g_list_prepend (self->cluster->readings, self);
  else
    reading_finish (self,
                    helm_dict_new ("data",
                                   g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, outputs->text + start,
                                                              outputs->length - start, 1),
                                   "size", g_variant_new_int64 (helm_read_int (head[0])), "offset",
                                   g_variant_new_int64 (helm_read_int (head[1])), "path",
                                   helm_variant_new_string (head[2]), NULL),
                    NULL);
  if (error)
    reading_finish (self, NULL, error);
}

static void
run (gpointer data)
{
  Reading *self = data;

  helm_cluster_run (self->cluster, (const char *[]){ self->command, NULL }, on_read, self);
}

void
helm_readings_tick (HelmCluster *self)
{
  g_list_free_full (g_steal_pointer (&self->readings), run);
}

void
helm_readings_drop (HelmCluster *self)
{
  for (; self->readings; self->readings = g_list_delete_link (self->readings, self->readings))
    reading_finish (self->readings->data, NULL, NULL);
}

/* The task that runs and started last, or else the last that ran. */
static HelmAccount *
dup_account (HelmCluster *self, const HelmMirrorJob *job, gint64 id, gint64 task)
{
  const HelmSighting *latest = NULL;

  for (guint i = 0; job && i < job->sightings->len; i++)
    {
      const HelmSighting *sighting = job->sightings->pdata[i];

      if (helm_sighting_has_started (sighting) && (!task || task == helm_read_int (sighting->row->tasks)) &&
          (!latest || sighting->row->started_ms > latest->row->started_ms))
        latest = sighting;
    }
  return latest ? helm_mirror_job_dup_account (job, latest, self->facts)
                : helm_store_load_last_run (self->store, id, task);
}

/* A pipe or a device reads as empty. A folder holds a file of the usual name. */
static char *
dup_command (HelmCluster *self, const HelmAccount *account, const char *path, char letter, GVariant *body)
{
  g_autofree char *name = self->dialect->dup_name ? self->dialect->dup_name (helm_or_empty (account->name))
                                                  : g_strdup (helm_or_empty (account->name));
  g_autofree char *usual = helm_default_output_path (
      "/", letter,
      &(HelmPathContext){ .job_name = name, .id = account->id, .task = helm_read_int (account->tasks) });
  gint64 length = helm_dict_get_int (body, "length");
  GString *command = g_string_new (NULL);

  helm_append_word (command, "file=", path);
  helm_append_word (command, "; [ ! -d \"$file\" ] || file=\"${file%/}\"", usual);
  g_string_append_printf (command,
                          "\n[ -r \"$file\" ] || exit %d\n"
                          "size=0; [ ! -f \"$file\" ] || size=$(stat -Lc %%s \"$file\") || exit\n"
                          "at=%" G_GINT64_FORMAT "; [ $at -ge 0 ] || at=$((size + at))\n"
                          "[ $at -ge 0 ] || at=0; [ $at -le $size ] || at=$size\n"
                          "n=%" G_GINT64_FORMAT "; [ $n -le $((size - at)) ] || n=$((size - at))\n"
                          "printf '%%s %%s %%s\\0' $size $at \"$file\"\n"
                          "[ $n = 0 ] || tail -c +$((at + 1)) \"$file\" | head -c $n",
                          STATUS_NO_FILE, helm_dict_get_int (body, "offset"),
                          CLAMP (length, 0, MAX_READ_BYTES));
  return g_string_free (command, FALSE);
}

GVariant *
helm_cluster_job_output (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  HelmMirrorJob *job = helm_mirror_find (cluster->mirror, id);
  g_autoptr (HelmAccount) account = dup_account (cluster, job, id, helm_dict_get_int (request->body, "task"));
  gboolean errors = account && account->stderr_path && helm_dict_get_bool (request->body, "stderr");
  g_autoptr (HelmJobRow) outcome = NULL;
  Reading *self;

  if (job && account && !account->stdout_path && !job->explained_ms)
    job->wanted = TRUE;
  if (!helm_cluster_is_ready (cluster,
                              job && job->wanted ? HELM_NEED_NEW
                              : account          ? HELM_NEED_ANY
                                                 : HELM_NEED_RECENT,
                              request, helm_cluster_job_output, error))
    return NULL;
  if (!account || !account->stdout_path)
    {
      outcome = helm_store_load_outcome (cluster->store, id);
      helm_fail (error, HELM_ERROR_NOT_FOUND,
                 account || (outcome && outcome->started_ms)
                     ? _ ("The cluster does not say where the output of job %ld is")
                     : _ ("Job %ld has no output, because it has not run"),
                 (long) id);
      return NULL;
    }
  self = g_new0 (Reading, 1);
  self->cluster = cluster;
  self->request = helm_request_defer (request);
  self->path = g_strdup (errors ? account->stderr_path : account->stdout_path);
  self->command = dup_command (cluster, account, self->path, errors ? 'e' : 'o', request->body);
  self->deadline_ms = helm_dict_get_bool (request->body, "wait") ? helm_steady_ms () + MAX_WAIT_MS : 0;
  run (self);
  return NULL;
}
