/* What was asked for, and where unfinished jobs stand. */
#include "backend/store/jobs.h"
#include "backend/store/sql.h"
#include "common/text.h"

static const struct
{
  const char *key;
  gsize offset;
} task_sets[] = {
  { "waiting", G_STRUCT_OFFSET (HelmJob, waiting) },
  { "errors", G_STRUCT_OFFSET (HelmJob, errors) },
  { "restarted", G_STRUCT_OFFSET (HelmJob, restarted) },
  { "user_hold", G_STRUCT_OFFSET (HelmJob, held[0]) },
  { "operator_hold", G_STRUCT_OFFSET (HelmJob, held[1]) },
  { "system_hold", G_STRUCT_OFFSET (HelmJob, held[2]) },
};

/* Runs and dependencies are both pairs of numbers. */
static GVariant *
pack_pairs (gconstpointer pairs, gsize n_pairs)
{
  return n_pairs ? g_variant_new_fixed_array (G_VARIANT_TYPE ("(xx)"), pairs, n_pairs, 2 * sizeof (gint64))
                 : NULL;
}

static gpointer
dup_pairs (GVariant *dict, const char *key, guint *n_pairs)
{
  g_autoptr (GVariant) pairs = g_variant_lookup_value (dict, key, G_VARIANT_TYPE ("a(xx)"));

  *n_pairs = pairs ? g_variant_n_children (pairs) : 0;
  return pairs ? g_memdup2 (g_variant_get_data (pairs), g_variant_get_size (pairs)) : NULL;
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
  g_autoptr (GVariant) dict = g_variant_ref_sink (helm_job_spec_pack (fields));
  char *hash;

  if (g_variant_n_children (dict) == 0)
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
  g_autofree char *environment = put_payload (self, &(HelmJobSpec){ .env = spec->env });
  HelmJobSpec rest = *spec;

  rest.script = NULL;
  rest.env = NULL;
  helm_sql_write (
      self, "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)", "xvss", job->id,
      helm_dict_new ("spec", helm_job_spec_pack (&rest), "owner", helm_variant_new_text (job->owner), "group",
                     helm_variant_new_text (job->group), "uid", g_variant_new_int64 (job->uid), "gid",
                     g_variant_new_int64 (job->gid), "submitted_ms", g_variant_new_int64 (job->submitted_ms),
                     "after", job->after ? pack_pairs (job->after->data, job->after->len) : NULL, NULL),
      script, environment);
}

static HelmJobSpec *
unpack_spec (GVariant *request)
{
  g_autoptr (HelmJobSpec) spec =
      request ? helm_dict_dup_record (request, "spec", helm_job_spec_type (), NULL) : NULL;

  if (!spec || !spec->name || (spec->task_first && spec->task_step < 1))
    return NULL;
  return g_steal_pointer (&spec);
}

static HelmJob *
unpack_request (gint64 id, GVariant *request)
{
  HelmJobSpec *spec = unpack_spec (request);
  g_autofree HelmDependency *after = NULL;
  guint n_after;
  HelmJob *job;

  if (!spec)
    return NULL;
  job = helm_job_new (id);
  helm_job_take_spec (job, spec);
  job->owner = g_intern_string (helm_or_empty (helm_dict_get_text (request, "owner")));
  job->group = g_intern_string (helm_or_empty (helm_dict_get_text (request, "group")));
  job->uid = helm_dict_get_int (request, "uid");
  job->gid = helm_dict_get_int (request, "gid");
  job->submitted_ms = helm_dict_get_int (request, "submitted_ms");
  after = dup_pairs (request, "after", &n_after);
  if (after)
    job->after = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *after), after, n_after);
  return job;
}

HelmJob *
helm_store_load_request (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT request FROM jobs WHERE id = ?", "x", id);
  g_autoptr (GVariant) request = helm_query_next (&query) ? helm_query_dup_dict (&query, 0) : NULL;

  return unpack_request (id, request);
}

HelmJobSpec *
helm_store_load_spec (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self,
                      "SELECT request, script, (SELECT data FROM payloads WHERE hash = script),"
                      "  environment, (SELECT data FROM payloads WHERE hash = environment) "
                      "FROM jobs WHERE id = ?",
                      "x", id);
  g_autoptr (GVariant) request = helm_query_next (&query) ? helm_query_dup_dict (&query, 0) : NULL;
  g_autoptr (HelmJobSpec) spec = unpack_spec (request);

  for (int column = 1; spec && column <= 3; column += 2)
    {
      g_autoptr (GVariant) payload = helm_query_dup_dict (&query, column + 1);

      if (helm_query_get_text (&query, column) &&
          (!helm_record_update (helm_job_spec_type (), spec, payload, NULL) ||
           (column == 1 ? !spec->script : !spec->env)))
        return NULL;
    }
  return g_steal_pointer (&spec);
}

void
helm_store_put_progress (HelmStore *self, const HelmJob *job)
{
  GVariantBuilder progress;

  g_variant_builder_init (&progress, G_VARIANT_TYPE_VARDICT);
  g_variant_builder_add (&progress, "{sv}", "tally", helm_tally_pack (job->tally));
  for (gsize i = 0; i < G_N_ELEMENTS (task_sets); i++)
    {
      const HelmRanges *set = G_STRUCT_MEMBER_P (job, task_sets[i].offset);

      if (set->n_runs > 0)
        g_variant_builder_add (&progress, "{sv}", task_sets[i].key, pack_pairs (set->runs, set->n_runs));
    }
  helm_sql_write (self, "INSERT OR REPLACE INTO queue VALUES (?, ?)", "xv", job->id,
                  g_variant_builder_end (&progress));
}

static gboolean
unpack_progress (HelmJob *job, GVariant *progress)
{
  g_autoptr (GVariant) tally = progress ? g_variant_lookup_value (progress, "tally", NULL) : NULL;

  if (!helm_record_update (helm_tally_type (), job->tally, tally, NULL))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (task_sets); i++)
    {
      HelmRanges *set = G_STRUCT_MEMBER_P (job, task_sets[i].offset);
      gint64 floor = 0;

      set->runs = dup_pairs (progress, task_sets[i].key, &set->n_runs);
      for (guint j = 0; j < set->n_runs; floor = set->runs[j++].last + 1)
        if (set->runs[j].first < floor || set->runs[j].last < set->runs[j].first ||
            set->runs[j].last >= helm_job_count_tasks (job))
          return FALSE;
    }
  return TRUE;
}

void
helm_store_remove_progress (HelmStore *self, gint64 id)
{
  helm_sql_write (self, "DELETE FROM queue WHERE job = ?", "x", id);
}

void
helm_store_put_attempt (HelmStore *self, const HelmAttempt *attempt)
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
  helm_sql_write (
      self, "INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", "xxv", attempt->job->id, attempt->number,
      helm_dict_new ("index", g_variant_new_int64 (attempt->index), "key",
                     g_variant_new_string (attempt->key), "flags", helm_attempt_flags_pack (&attempt->flags),
                     "account", helm_account_pack (attempt->account), "parts", g_variant_builder_end (&parts),
                     NULL));
}

void
helm_store_remove_attempt (HelmStore *self, const HelmAttempt *attempt)
{
  helm_sql_write (self, "DELETE FROM attempts WHERE job = ? AND number = ?", "xx", attempt->job->id,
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
unpack_attempt (HelmJob *job, gint64 number, GVariant *data)
{
  g_autoptr (HelmAccount) account = helm_dict_dup_record (data, "account", helm_account_type (), NULL);
  g_autoptr (GVariant) flags = g_variant_lookup_value (data, "flags", NULL);
  g_autoptr (GVariant) parts = g_variant_lookup_value (data, "parts", G_VARIANT_TYPE ("aa{sv}"));
  HelmPlacement *placement = account && parts ? unpack_placement (job, account->pe, parts) : NULL;
  HelmAttempt *attempt;

  if (!placement)
    return FALSE;
  attempt = helm_attempt_new (job, helm_dict_get_int (data, "index"), number, placement);
  attempt->key = g_strdup (helm_dict_get_text (data, "key"));
  attempt->account = g_steal_pointer (&account);
  attempt->restored = TRUE;
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      g_autoptr (GVariant) part = g_variant_get_child_value (parts, i);

      attempt->parts[i].state = helm_dict_get_bool (part, "gone") ? HELM_PART_GONE : HELM_PART_SENT;
      attempt->parts[i].expired = helm_dict_get_bool (part, "expired");
      attempt->parts[i].instance = g_strdup (helm_dict_get_text (part, "instance"));
      attempt->parts[i].usage = helm_dict_dup_record (part, "usage", helm_report_type (), NULL);
    }
  if (!attempt->key || !helm_record_update (helm_attempt_flags_type (), &attempt->flags, flags, NULL))
    return FALSE;
  job->n_active += !attempt->flags.concluded;
  return TRUE;
}

static gboolean
load_attempts (HelmStore *self, HelmJob *job)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT number, data FROM attempts WHERE job = ? ORDER BY number", "x", job->id);

  while (helm_query_next (&query))
    {
      g_autoptr (GVariant) data = helm_query_dup_dict (&query, 1);

      if (!data || !unpack_attempt (job, helm_query_get_int (&query, 0), data))
        return FALSE;
    }
  return TRUE;
}

GPtrArray *
helm_store_load_queue (HelmStore *self, GArray *damaged)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT job, request, progress FROM queue LEFT JOIN jobs ON id = job ORDER BY job", "");
  GPtrArray *jobs = g_ptr_array_new ();

  while (helm_query_next (&query))
    {
      gint64 id = helm_query_get_int (&query, 0);
      g_autoptr (GVariant) request = helm_query_dup_dict (&query, 1);
      g_autoptr (GVariant) progress = helm_query_dup_dict (&query, 2);
      HelmJob *job = unpack_request (id, request);

      if (job && unpack_progress (job, progress) &&
          (job->tally->n_attempts == 0 || load_attempts (self, job)))
        g_ptr_array_add (jobs, job);
      else
        {
          g_clear_pointer (&job, helm_job_free);
          g_array_append_val (damaged, id);
        }
    }
  return jobs;
}
