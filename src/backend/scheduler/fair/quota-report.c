/* Says where quotas stand, in tables and in a waiting job's reason. */
#include "config.h"

#include "backend/scheduler/private.h"
#include "backend/scheduler/wording.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* Reasons */

/* "the quota “long” (users ana queues long.q) allows 8 slots" */
static char *
describe_allowance (const SchedMeter *meter, const SchedGrid *grid)
{
  g_autofree char *filters = helm_quota_rule_format_filters (meter->limit->rule, meter->values);
  g_autofree char *amount =
      sched_describe_amount (meter->limit->resource, sched_meter_get_capacity (meter, grid));

  if (!*filters)
    return g_strdup_printf (_ ("the quota “%s” allows %s"), meter->limit->quota, amount);
  /* Translators: the second argument is in the settings' own words, as in "users ana queues long.q". */
  return g_strdup_printf (_ ("the quota “%s” (%s) allows %s"), meter->limit->quota, filters, amount);
}

static char *
describe_need (const SchedMeter *meter, const SchedSearch *search, const SchedPe *pe)
{
  double need = sched_meter_get_need (meter, search->request, pe);

  if (meter->limit->resource->use == SCHED_USE_SLOT)
    need = MAX (need, sched_meter_get_portion (meter, search->request) * search->request->slots_min);
  else if (meter->limit->resource->use == SCHED_USE_HOST && !sched_is_one_host (pe))
    {
      g_autofree char *amount =
          sched_describe_amount (meter->limit->resource, sched_meter_get_portion (meter, search->request));
      int n = search->request->slots_min;

      return g_strdup_printf (ngettext ("%d slot with %s on its host", "%d slots with %s on each host", n), n,
                              amount);
    }
  return sched_describe_amount (meter->limit->resource, need);
}

static char *
describe_standing (const SchedMeter *meter, const SchedSearch *search, const SchedPe *pe)
{
  g_autofree char *need = describe_need (meter, search, pe);
  g_autofree char *allowance = describe_allowance (meter, search->grid);
  g_autofree char *used = sched_resource_format (meter->limit->resource, meter->used);
  double left = sched_meter_get_left (meter, search);

  if (left < sched_meter_get_free (meter, search->grid, search->yields, FALSE))
    return g_strdup_printf (_ ("Needs %s; %s, with %s in use and room kept for job %lld."), need, allowance,
                            used, (long long) meter->claim_id);
  if (left < sched_meter_get_free (meter, search->grid, FALSE, FALSE))
    return g_strdup_printf (_ ("Needs %s; %s, with %s in use and room kept for the reserved job."), need,
                            allowance, used);
  /* Translators: as in "Needs 4 slots; the quota “lab” allows 8 slots, with 6 in use." */
  return g_strdup_printf (_ ("Needs %s; %s, with %s in use."), need, allowance, used);
}

/* A meter that alone keeps the job from starting, or from where it would start now without quotas. */
static const SchedMeter *
find_cause (const SchedSearch *search, SchedPe *pe)
{
  g_auto (SchedBlockade) blockade = sched_quotas_survey (search, pe);
  g_auto (SchedAllocation) allocation = { 0 };
  SchedSearch unbound = *search;

  if (blockade.total && search->view != SCHED_VIEW_IDEAL)
    return blockade.meters->pdata[0];
  unbound.meters = SCHED_METERS_IGNORED;
  unbound.least = TRUE;
  return sched_allocate_in (&unbound, pe, &allocation)
             ? sched_quotas_find_exceeded (search, pe, allocation.fits)
             : NULL;
}

static const SchedMeter *
find_any_cause (const SchedSearch *search, SchedPe **pe)
{
  const GPtrArray *pes = search->request->scope->pes;
  const SchedMeter *meter = NULL;

  for (guint i = 0; search->grid->quotas && !meter && i < pes->len; i++)
    meter = find_cause (search, *pe = pes->pdata[i]);
  return meter;
}

char *
sched_quotas_explain (const SchedSearch *search)
{
  SchedPe *pe;
  const SchedMeter *meter = find_any_cause (search, &pe);

  return meter ? describe_standing (meter, search, pe) : NULL;
}

char *
sched_quotas_explain_never (const SchedSearch *search)
{
  SchedPe *pe;
  const SchedMeter *meter = find_any_cause (search, &pe);
  g_autofree char *need = meter ? describe_need (meter, search, pe) : NULL;
  g_autofree char *allowance = meter ? describe_allowance (meter, search->grid) : NULL;

  return meter ? g_strdup_printf (_ ("it needs %s, but %s"), need, allowance) : NULL;
}

char *
sched_quotas_explain_host (const SchedSearch *search, const SchedPe *pe, const SchedHost *host)
{
  g_autoptr (GArray) fits = g_array_new (FALSE, FALSE, sizeof (SchedFit));
  const SchedMeter *meter = NULL;
  SchedSearch unbound = *search;

  unbound.meters = SCHED_METERS_IGNORED;
  for (guint i = 0; search->grid->quotas && i < host->instances->len; i++)
    {
      SchedFit fit = sched_fit (&unbound, pe, host->instances->pdata[i]);

      fit.slots = sched_get_host_slots (search->request, pe);
      if (fit.room < fit.slots)
        continue;
      g_array_append_val (g_array_set_size (fits, 0), fit);
      if (!(meter = sched_quotas_find_exceeded (search, pe, fits)))
        return NULL;
    }
  return meter ? describe_standing (meter, search, pe) : NULL;
}

/* The table */

static gboolean
is_pattern_match (const char *pattern, const char *value, gconstpointer unused)
{
  return g_pattern_match_simple (pattern, value);
}

static gboolean
is_wanted (const SchedGrid *grid, const SchedMeter *meter, HelmFilter filter, char *const *names)
{
  if (!names || meter->values[filter])
    return helm_filter_passes (names, helm_or_empty (meter->values[filter]), is_pattern_match, NULL);
  for (; *names; names++)
    if (strpbrk (*names, "*?") || sched_quotas_filter (grid, meter->limit->rule, filter, *names))
      return TRUE;
  return FALSE;
}

/* Whether the jobs of any of @users could count on @meter, going by their Unix groups. */
static gboolean
covers_groups (const SchedGrid *grid, const SchedMeter *meter, char *const *users)
{
  const char *counted = meter->values[HELM_FILTER_GROUPS];

  if (!users || !grid->get_groups || !meter->limit->rule->filters[HELM_FILTER_GROUPS])
    return TRUE;
  for (; *users; users++)
    {
      const char *const *groups = strpbrk (*users, "*?!") ? NULL : grid->get_groups (*users);
      const char *group = groups ? sched_quotas_find_group (grid, meter->limit->rule, *groups, groups) : NULL;

      if (!groups || (group && (!counted || g_str_equal (group, counted))))
        return TRUE;
    }
  return FALSE;
}

/* @meter has no values if it stands for a limit that nobody uses. Returns whether it was wanted. */
static gboolean
add_row (const SchedGrid *grid, const SchedMeter *meter, const GStrv *wanted, HelmTableBuilder *rows)
{
  const SchedLimit *limit = meter->limit;
  gboolean idle = meter->used == 0;
  double capacity = idle && limit->formula ? NAN : sched_meter_get_capacity (meter, grid);
  g_autofree char *filters = helm_quota_rule_format_filters (limit->rule, idle ? NULL : meter->values);
  g_autofree char *used = sched_resource_format (limit->resource, meter->used);
  g_autofree char *most =
      isnan (capacity) ? g_strdup ("-") : sched_resource_format (limit->resource, capacity);
  g_autofree char *usage = g_strconcat (used, "/", most, NULL);

  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    if (!is_wanted (grid, meter, filter, wanted[filter]))
      return FALSE;
  if (!covers_groups (grid, meter, wanted[HELM_FILTER_USERS]))
    return FALSE;
  helm_table_builder_add (rows, &(HelmQuotaRow){ (char *) limit->quota, limit->rule_name, filters,
                                                 limit->asked_name, meter->used, capacity, usage });
  return TRUE;
}

void
helm_scheduler_list_quotas (HelmScheduler *self, const GStrv *wanted, HelmTableBuilder *rows)
{
  const SchedGrid *grid = &self->grid;

  sched_update (self, 0);
  for (guint i = 0; grid->quotas && i < grid->quotas->limits->len; i++)
    {
      const SchedLimit *limit = grid->quotas->limits->pdata[i];
      g_autoptr (GList) keys =
          g_list_sort (g_hash_table_get_keys (limit->meters), (GCompareFunc) helm_compare_names);
      gboolean any = FALSE;

      for (const GList *key = keys; key; key = key->next)
        {
          const SchedMeter *meter = g_hash_table_lookup (limit->meters, key->data);

          any |= meter->used > 0 && add_row (grid, meter, wanted, rows);
        }
      if (!any)
        add_row (grid, &(SchedMeter){ limit }, wanted, rows);
    }
}
