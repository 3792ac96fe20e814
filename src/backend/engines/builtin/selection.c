#include "backend/engines/builtin/selection.h"
#include "backend/jobs/queue.h"
#include "common/quantity.h"

static int
compare_jobs (gconstpointer a, gconstpointer b)
{
  gint64 left = (*(const HelmJob *const *) a)->id;
  gint64 right = (*(const HelmJob *const *) b)->id;

  return (left > right) - (left < right);
}

void
helm_sort_jobs (GPtrArray *jobs)
{
  guint n_kept = 0;

  g_ptr_array_sort (jobs, compare_jobs);
  for (guint i = 0; i < jobs->len; i++)
    if (n_kept == 0 || jobs->pdata[i] != jobs->pdata[n_kept - 1])
      jobs->pdata[n_kept++] = jobs->pdata[i];
  g_ptr_array_set_size (jobs, (int) n_kept);
}

static void
find_jobs (HelmGrid *grid, const char *text, GPtrArray *jobs)
{
  gint64 id;

  if (!helm_parse_int (text, 1, G_MAXINT64, &id))
    helm_queue_find_by_name (grid, text, jobs);
  else if (helm_queue_find (grid, id))
    g_ptr_array_add (jobs, helm_queue_find (grid, id));
}

void
helm_target_resolve (HelmTarget *self, HelmGrid *grid, const char *text)
{
  helm_target_read (self, text, (HelmFindJobsFunc) find_jobs, grid);
  helm_sort_jobs (self->jobs);
}

void
helm_target_find_tasks (const HelmTarget *self, const HelmJob *job, HelmRanges *indexes)
{
  if (self->first)
    helm_job_find_tasks (job, self->first, self->last, self->step, indexes);
  else
    helm_ranges_add (indexes, 0, helm_job_count_tasks (job) - 1);
}

HelmJobSpec *
helm_request_dup_filter (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  g_autoptr (GVariant) dict = g_variant_lookup_value (request->body, "filter", G_VARIANT_TYPE_VARDICT);
  g_autoptr (HelmJobSpec) filter =
      dict && g_variant_n_children (dict) > 0 ? helm_job_spec_unpack (dict, error) : NULL;

  return filter && helm_scheduler_check_spec (grid->scheduler, filter, error) ? g_steal_pointer (&filter)
                                                                              : NULL;
}
