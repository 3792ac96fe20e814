#include "config.h"

#include "common/fairness.h"
#include "common/text.h"
#include "ui/charts/units.h"
#include "ui/fairness/tables.h"

#include <glib/gi18n-lib.h>

/* Fair share */

static int
compare_shares (gconstpointer a, gconstpointer b)
{
  const HelmShareRow *x = a, *y = b;
  int order = strcmp (x->project, y->project);

  return order ? order : strcmp (x->user, y->user);
}

static char *
describe_holder (gconstpointer data, HelmGridModel *grid)
{
  const HelmShareRow *row = data;

  if (*row->project && *row->user)
    /* Translators: a user and a project. */
    return g_strdup_printf (_ ("%s in %s"), row->user, row->project);
  return *row->user ? g_strdup (row->user) : g_strdup_printf (_ ("Project %s"), row->project);
}

static double
get_entitled (gconstpointer row, HelmGridModel *grid)
{
  return ((const HelmShareRow *) row)->share_percent;
}

static char *
describe_entitled (gconstpointer row, HelmGridModel *grid)
{
  return helm_unit_format (HELM_UNIT_PERCENT, get_entitled (row, grid));
}

static double
get_used (gconstpointer row, HelmGridModel *grid)
{
  return ((const HelmShareRow *) row)->use_percent;
}

static char *
measure_share (gconstpointer row, double *fraction)
{
  *fraction = get_used (row, NULL) / 100;
  return helm_unit_format (HELM_UNIT_PERCENT, get_used (row, NULL));
}

static double
get_use (gconstpointer row, HelmGridModel *grid)
{
  return ((const HelmShareRow *) row)->use_s;
}

static char *
describe_use (gconstpointer row, HelmGridModel *grid)
{
  return helm_format_duration (get_use (row, grid));
}

static const HelmColumn share_columns[] = {
  { "user", N_ ("Name"), 130, HELM_COLUMN_EXPAND, describe_holder },
  { "shares", N_ ("Shares"), 70 },
  { "share_percent", N_ ("Entitled"), 80, 0, describe_entitled, get_entitled },
  { "use_percent", N_ ("Used"), 100, HELM_COLUMN_EXPAND, .number = get_used,
    .cell_type = helm_meter_cell_get_type },
  { "use_s", N_ ("Recent Use"), 110, 0, describe_use, get_use },
  { "slots", N_ ("Slots"), 60 },
  { 0 },
};

const HelmLiveTableKind helm_share_table = {
  "share-list",        "shares",
  helm_share_row_type, compare_shares,
  share_columns,       N_ ("Shares and use"),
  N_ ("No Use Yet"),   N_ ("Users and projects appear here once they have run a job or been given shares."),
  measure_share,
};

/* Quotas */

static int
compare_quotas (gconstpointer a, gconstpointer b)
{
  const HelmQuotaRow *x = a, *y = b;
  int order = strcmp (x->quota, y->quota);

  order = order ? order : helm_compare_names (x->rule, y->rule);
  order = order ? order : strcmp (x->resource, y->resource);
  return order ? order : helm_compare_names (x->filter, y->filter);
}

static char *
describe_filter (gconstpointer row, HelmGridModel *grid)
{
  const char *filter = ((const HelmQuotaRow *) row)->filter;

  return g_strdup (*filter ? filter : _ ("All jobs together"));
}

static double
get_fullness (gconstpointer data, HelmGridModel *grid)
{
  const HelmQuotaRow *row = data;

  return row->limit > 0 ? row->used / row->limit : row->limit == 0;
}

static char *
measure_quota (gconstpointer row, double *fraction)
{
  *fraction = MIN (get_fullness (row, NULL), 1);
  return g_strdup (((const HelmQuotaRow *) row)->usage);
}

static const HelmColumn quota_columns[] = {
  { "quota", N_ ("Quota"), 120 },
  { "filter", N_ ("Applies To"), 200, HELM_COLUMN_EXPAND, describe_filter },
  { "resource", N_ ("Resource"), 100 },
  { "used", N_ ("In Use"), 120, HELM_COLUMN_EXPAND, .number = get_fullness,
    .cell_type = helm_meter_cell_get_type },
  { 0 },
};

const HelmLiveTableKind helm_quota_table = {
  "quota-list",
  "quotas",
  helm_quota_row_type,
  compare_quotas,
  quota_columns,
  N_ ("Use of quotas"),
  N_ ("No Quotas in Force"),
  N_ ("Add one under Quotas to cap the slots, memory or GPUs that a user, group, project or queue may hold."),
  measure_quota,
};
