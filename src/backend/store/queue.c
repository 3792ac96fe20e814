/* What was asked for, and where unfinished jobs stand. */
#include "backend/store/jobs.h"
#include "backend/store/sql.h"
#include "common/text.h"

#define REQUEST_COLUMNS \
  "owner, [group], uid, gid, submitted_ms, predecessors" HELM_COLUMNS (HELM_JOB_SPEC_FIELDS)
#define N_REQUEST_COLUMNS (6 + (int) helm_job_spec_type ()->n_fields)
#define PROGRESS_COLUMNS \
  "waiting, errors, restarted, user_hold, operator_hold, system_hold" HELM_COLUMNS (HELM_TALLY_FIELDS)
#define ATTEMPT_COLUMNS \
  "task_index, [key], parts" HELM_COLUMNS (HELM_ATTEMPT_FLAGS_FIELDS) HELM_COLUMNS (HELM_ACCOUNT_FIELDS)

/* Dependencies are stored as an array of pairs of 64-bit numbers. */
#define PAIR_BYTES (2 * sizeof (gint64))
#define TASK_SETS(job)                                                                                    \
  {                                                                                                       \
    &(job)->waiting, &(job)->errors, &(job)->restarted, &(job)->held[0], &(job)->held[1], &(job)->held[2] \
  }

static gboolean
read_pairs (const HelmQuery *query, int column, gpointer *pairs, guint *n_pairs)
{
  gconstpointer data = sqlite3_column_blob (query->statement, column);
  gsize size = sqlite3_column_bytes (query->statement, column);

  *pairs = g_memdup2 (data, size);
  *n_pairs = size / PAIR_BYTES;
  return size % PAIR_BYTES == 0;
}

gint64
helm_store_get_last_job_id (HelmStore *self)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self,
      "SELECT max (coalesce ((SELECT max (id) FROM jobs), 0),"
      "  coalesce ((SELECT CAST (value AS INTEGER) FROM tokens WHERE name = 'last_job_id'), 0))",
      "");

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

/* Stores the fields that are set in @fields, and returns their hash; NULL if there are none. */
static char *
put_payload (HelmStore *self, const HelmJobSpec *fields)
{
  g_autoptr (GVariant) dict =
      fields->script || fields->env ? g_variant_ref_sink (helm_job_spec_pack (fields)) : NULL;
  char *hash;

  if (!dict)
    return NULL;
  hash =
      g_compute_checksum_for_data (G_CHECKSUM_SHA256, g_variant_get_data (dict), g_variant_get_size (dict));
  helm_sql_write (self, "INSERT OR IGNORE INTO payloads VALUES (?, ?)", "sv", hash, dict);
  return hash;
}

void
helm_store_put_request (HelmStore *self, const HelmJob *job, const HelmJobSpec *spec)
{
  g_autofree char *script = put_payload (self, &(HelmJobSpec){ .script = spec->script });
  g_autofree char *env = put_payload (self, &(HelmJobSpec){ .env = spec->env });
  HelmJobSpec rest = *spec;

  rest.script = NULL;
  rest.env = NULL;
  helm_sql_write (self,
                  "INSERT OR REPLACE INTO jobs (id, script_hash, env_hash, " REQUEST_COLUMNS ") "
                  "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?" HELM_MARKS (HELM_JOB_SPEC_FIELDS) ")",
                  "xssssxxxbr", job->id, script, env, job->owner, job->group, job->uid, job->gid,
                  job->submitted_ms, job->after ? job->after->data : NULL,
                  job->after ? job->after->len * PAIR_BYTES : 0, helm_job_spec_type (), &rest);
}

static HelmJobSpec *
read_spec (const HelmQuery *query, int column)
{
  g_autoptr (HelmJobSpec) spec = helm_query_new_record (query, column, helm_job_spec_type ());

  if (!spec->name || (spec->task_first && spec->task_step < 1))
    return NULL;
  return g_steal_pointer (&spec);
}

/* From a query that starts with REQUEST_COLUMNS. NULL if it is damaged. */
static HelmJob *
read_request (const HelmQuery *query, gint64 id)
{
  g_autoptr (HelmJobSpec) spec = read_spec (query, 6);
  g_autofree gpointer after = NULL;
  guint n_after;
  HelmJob *job;

  if (!spec || !read_pairs (query, 5, &after, &n_after))
    return NULL;
  job = helm_job_new (id);
  helm_job_take_spec (job, g_steal_pointer (&spec));
  job->owner = g_intern_string (helm_or_empty (helm_query_get_text (query, 0)));
  job->group = g_intern_string (helm_or_empty (helm_query_get_text (query, 1)));
  job->uid = helm_query_get_int (query, 2);
  job->gid = helm_query_get_int (query, 3);
  job->submitted_ms = helm_query_get_int (query, 4);
  if (after)
    job->after = g_array_append_vals (g_array_new (FALSE, FALSE, PAIR_BYTES), after, n_after);
  return job;
}

HelmJob *
helm_store_load_request (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT " REQUEST_COLUMNS " FROM jobs WHERE id = ?", "x", id);

  return helm_query_next (&query) ? read_request (&query, id) : NULL;
}

static gboolean
add_payload (HelmStore *self, const char *hash, HelmJobSpec *spec)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT data FROM payloads WHERE hash = ?", "s", hash);
  g_autoptr (GVariant) payload = helm_query_next (&query) ? helm_query_dup_dict (&query, 0) : NULL;

  return helm_record_update (helm_job_spec_type (), spec, payload, NULL);
}

HelmJobSpec *
helm_store_load_spec (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT script_hash, env_hash" HELM_COLUMNS (HELM_JOB_SPEC_FIELDS) " FROM jobs WHERE id = ?", "x",
      id);
  g_autoptr (HelmJobSpec) spec = helm_query_next (&query) ? read_spec (&query, 2) : NULL;
  const char *script = spec ? helm_query_get_text (&query, 0) : NULL;
  const char *env = spec ? helm_query_get_text (&query, 1) : NULL;

  if ((script && (!add_payload (self, script, spec) || !spec->script)) ||
      (env && (!add_payload (self, env, spec) || !spec->env)))
    return NULL;
  return g_steal_pointer (&spec);
}

void
helm_store_put_progress (HelmStore *self, const HelmJob *job)
{
  const HelmRanges *sets[] = TASK_SETS (job);
  guint8 *bytes[G_N_ELEMENTS (sets)];
  gsize sizes[G_N_ELEMENTS (sets)];

  for (gsize i = 0; i < G_N_ELEMENTS (sets); i++)
    bytes[i] = helm_ranges_encode (sets[i], &sizes[i]);
  helm_sql_write (self,
                  "INSERT OR REPLACE INTO queue (job, " PROGRESS_COLUMNS
                  ") VALUES (?, ?, ?, ?, ?, ?, ?" HELM_MARKS (HELM_TALLY_FIELDS) ")",
                  "xbbbbbbr", job->id, bytes[0], sizes[0], bytes[1], sizes[1], bytes[2], sizes[2], bytes[3],
                  sizes[3], bytes[4], sizes[4], bytes[5], sizes[5], helm_tally_type (), job->tally);
  for (gsize i = 0; i < G_N_ELEMENTS (sets); i++)
    g_free (bytes[i]);
}

static gboolean
read_progress (const HelmQuery *query, int column, HelmJob *job)
{
  HelmRanges *sets[] = TASK_SETS (job);

  for (gsize i = 0; i < G_N_ELEMENTS (sets); i++, column++)
    {
      const guint8 *bytes = sqlite3_column_blob (query->statement, column);

      if (!helm_ranges_decode (sets[i], bytes, sqlite3_column_bytes (query->statement, column),
                               helm_job_count_tasks (job)))
        return FALSE;
    }
  helm_query_read_record (query, column, helm_tally_type (), job->tally);
  return TRUE;
}

void
helm_store_remove_progress (HelmStore *self, gint64 id)
{
  helm_sql_write (self, "DELETE FROM queue WHERE job = ?", "x", id);
}

static GVariant *
pack_parts (const HelmAttempt *attempt)
{
  GVariantBuilder parts;

  g_variant_builder_init (&parts, G_VARIANT_TYPE ("aa{sv}"));
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmPart *part = &attempt->parts[i];

      g_variant_builder_add_value (
          &parts, helm_dict_new ("share", helm_share_pack (helm_attempt_get_share (attempt, i)), "instance",
                                 helm_variant_new_text (part->instance), "gone",
                                 part->state == HELM_PART_GONE ? g_variant_new_boolean (TRUE) : NULL,
                                 "expired", part->expired ? g_variant_new_boolean (TRUE) : NULL, "usage",
                                 part->usage ? helm_report_pack (part->usage) : NULL, NULL));
    }
  return helm_dict_new ("parts", g_variant_builder_end (&parts), NULL);
}

void
helm_store_put_attempt (HelmStore *self, const HelmAttempt *attempt)
{
  helm_sql_write (self,
                  "INSERT OR REPLACE INTO attempts (" ATTEMPT_COLUMNS
                  ") VALUES (?, ?, ?" HELM_MARKS (HELM_ATTEMPT_FLAGS_FIELDS)
                      HELM_MARKS (HELM_ACCOUNT_FIELDS) ")",
                  "xsvrr", attempt->index, attempt->key, pack_parts (attempt), helm_attempt_flags_type (),
                  &attempt->flags, helm_account_type (), attempt->account);
}

void
helm_store_remove_attempt (HelmStore *self, const HelmAttempt *attempt)
{
  helm_sql_write (self, "DELETE FROM attempts WHERE id = ? AND attempt = ?", "xx", attempt->job->id,
                  attempt->number);
}

static HelmPlacement *
unpack_placement (const HelmJob *job, const char *pe, GVariant *parts)
{
  g_autoptr (HelmPlacement) placement = helm_placement_new (job->id, job->owner, job->group, pe);

  for (gsize i = 0; i < g_variant_n_children (parts); i++)
    {
      g_autoptr (GVariant) part = g_variant_get_child_value (parts, i);
      g_autoptr (HelmShare) share = helm_dict_dup_record (part, "share", helm_share_type (), NULL);

      if (!share || !share->host || !share->queue)
        return NULL;
      g_ptr_array_add (placement->shares, g_steal_pointer (&share));
    }
  return placement->shares->len > 0 ? g_steal_pointer (&placement) : NULL;
}

static gboolean
read_attempt (const HelmQuery *query, HelmJob *job)
{
  g_autoptr (HelmAccount) account =
      helm_query_new_record (query, 3 + (int) helm_attempt_flags_type ()->n_fields, helm_account_type ());
  g_autoptr (GVariant) dict = helm_query_dup_dict (query, 2);
  g_autoptr (GVariant) parts =
      dict ? g_variant_lookup_value (dict, "parts", G_VARIANT_TYPE ("aa{sv}")) : NULL;
  HelmPlacement *placement = parts ? unpack_placement (job, account->pe, parts) : NULL;
  HelmAttempt *attempt;

  if (!placement)
    return FALSE;
  placement->project = g_strdup (account->project);
  attempt = helm_attempt_new (job, helm_query_get_int (query, 0), account->attempt, placement);
  attempt->key = g_strdup (helm_query_get_text (query, 1));
  attempt->account = g_steal_pointer (&account);
  attempt->restored = TRUE;
  helm_query_read_record (query, 3, helm_attempt_flags_type (), &attempt->flags);
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      g_autoptr (GVariant) part = g_variant_get_child_value (parts, i);

      attempt->parts[i].state = helm_dict_get_bool (part, "gone") ? HELM_PART_GONE : HELM_PART_SENT;
      attempt->parts[i].expired = helm_dict_get_bool (part, "expired");
      attempt->parts[i].instance = g_strdup (helm_dict_get_text (part, "instance"));
      attempt->parts[i].usage = helm_dict_dup_record (part, "usage", helm_report_type (), NULL);
    }
  job->n_active += !attempt->flags.concluded;
  return attempt->key &&
         (attempt->flags.concluded || attempt->parts[0].state != HELM_PART_GONE || attempt->parts[0].usage);
}

static gboolean
load_attempts (HelmStore *self, HelmJob *job)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT " ATTEMPT_COLUMNS " FROM attempts WHERE id = ? ORDER BY attempt", "x", job->id);

  while (helm_query_next (&query))
    if (!read_attempt (&query, job))
      return FALSE;
  return TRUE;
}

static gboolean
has_anything_left (const HelmJob *job)
{
  return job->waiting.n_runs + job->errors.n_runs + job->n_active > 0;
}

GPtrArray *
helm_store_load_queue (HelmStore *self, GArray *damaged)
{
  g_auto (HelmQuery) query = helm_sql_query (self,
                                             "SELECT " REQUEST_COLUMNS ", job, " PROGRESS_COLUMNS
                                             " FROM queue LEFT JOIN jobs ON id = job ORDER BY job",
                                             "");
  GPtrArray *jobs = g_ptr_array_new ();

  while (helm_query_next (&query))
    {
      gint64 id = helm_query_get_int (&query, N_REQUEST_COLUMNS);
      g_autoptr (HelmJob) job = read_request (&query, id);

      if (job && read_progress (&query, N_REQUEST_COLUMNS + 1, job) &&
          (job->tally->n_attempts == 0 || load_attempts (self, job)) &&
          has_anything_left (job) != helm_job_is_finished (job))
        g_ptr_array_add (jobs, g_steal_pointer (&job));
      else
        g_array_append_val (damaged, id);
    }
  return jobs;
}
