#include "config.h"

#include "backend/engines/cluster/launcher.h"
#include "backend/engines/cluster/mirror.h"
#include "backend/engines/cluster/translation.h"
#include "backend/jobs/validate.h"
#include "backend/store/jobs.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

gboolean
helm_cluster_check_spec (HelmCluster *cluster, HelmJobSpec *spec, GVariant *changes, GError **error)
{
  /* Of another program's job too little is known to check more than the change, which the engine does too. */
  HelmJobSpec changed = { .name = spec->name, .command = spec->name, .priority = spec->priority };
  gboolean foreign = changes && !spec->script && !spec->binary;

  if (spec->stage == HELM_CHOICE_NO)
    spec->stage = HELM_CHOICE_DEFAULT;
  return helm_validate_description (foreign ? &changed : spec, 0, error) &&
         helm_check_translatable (cluster->dialect, cluster->title, spec, changes, error);
}

static gboolean
is_unknown_name (HelmCluster *cluster, const char *text)
{
  g_autoptr (GPtrArray) jobs = g_ptr_array_new ();
  gint64 id;

  if (helm_parse_int (text, 1, G_MAXINT64, &id))
    return FALSE;
  helm_mirror_find_jobs (cluster->mirror, text, jobs);
  for (guint i = 0; i < jobs->len; i++)
    if (g_strcmp0 (((const HelmMirrorJob *) jobs->pdata[i])->row->owner, cluster->facts->user) == 0)
      return FALSE;
  return TRUE;
}

HelmNeed
helm_cluster_find_need (HelmCluster *cluster, const HelmJobSpec *spec)
{
  const GStrv lists[] = { spec->after, spec->after_tasks, spec->after_success };
  HelmNeed need = HELM_NEED_ANY;

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (const char *const *text = helm_strv (lists[i]); *text; text++)
      need = MAX (need, is_unknown_name (cluster, *text) ? HELM_NEED_NEW : HELM_NEED_RECENT);
  return need;
}

/* An id that is not known may be that of a job newer than the mirror, and is left to the engine. */
static gboolean
add_finished (HelmCluster *cluster, const char *text, gboolean needs_success, GStrvBuilder *ids,
              GError **error)
{
  g_autoptr (HelmJobRow) outcome = NULL;
  gint64 id;

  if (!helm_parse_int (text, 1, G_MAXINT64, &id))
    id = helm_store_find_finished (cluster->store, text, cluster->facts->user);
  outcome = helm_store_load_outcome (cluster->store, id);
  if (id && !outcome)
    g_strv_builder_add (ids, text);
  if (!needs_success || (outcome ? outcome->state == HELM_JOB_DONE : id != 0))
    return TRUE;
  return helm_fail (error, HELM_ERROR_INVALID, _ ("-hold_jid_ok: no job “%s” has succeeded or still can"),
                    text);
}

static gboolean
resolve (HelmCluster *cluster, GStrv *list, gboolean needs_success, GError **error)
{
  g_autoptr (GStrvBuilder) ids = g_strv_builder_new ();

  for (const char *const *text = helm_strv (*list); *text; text++)
    {
      g_autoptr (GPtrArray) jobs = g_ptr_array_new ();
      gboolean found = FALSE;

      helm_mirror_find_jobs (cluster->mirror, *text, jobs);
      for (guint i = 0; i < jobs->len; i++)
        {
          const HelmMirrorJob *job = jobs->pdata[i];
          g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, job->id);

          if (!g_str_equal (id, *text) && g_strcmp0 (job->row->owner, cluster->facts->user) != 0)
            continue;
          g_strv_builder_add (ids, id);
          found = TRUE;
        }
      if (!found && !add_finished (cluster, *text, needs_success, ids, error))
        return FALSE;
    }
  g_strfreev (*list);
  *list = g_strv_builder_end (ids);
  return TRUE;
}

HelmJobSpec *
helm_cluster_resolve_dependencies (HelmCluster *cluster, const HelmJobSpec *spec, GError **error)
{
  g_autoptr (HelmJobSpec) copy = helm_job_spec_copy (spec);

  return resolve (cluster, &copy->after, FALSE, error) &&
                 resolve (cluster, &copy->after_tasks, FALSE, error) &&
                 resolve (cluster, &copy->after_success, TRUE, error)
             ? g_steal_pointer (&copy)
             : NULL;
}
