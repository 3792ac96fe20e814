#include "config.h"

#include "agents/shepherd/limits.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static double
find_value (char *const *pairs, const char *name)
{
  const char *text = helm_pairs_get (pairs, name);
  double value;

  return text && helm_parse_number (text, &value) && value > 0 ? value : 0;
}

static void
lower_limit (HelmLimit *limit, char *const *pairs, char strength, const char *kind)
{
  HelmLimit other;

  g_snprintf (other.name, sizeof other.name, "%c_%s", strength, kind);
  other.value = find_value (pairs, other.name);
  if (other.value > 0 && (limit->value == 0 || other.value < limit->value))
    *limit = other;
}

/* The host's own hard limit cannot be raised. */
static void
add_rlimit (HelmLimits *self, int resource, double soft, double hard)
{
  HelmRlimit limit = { resource };

  if ((soft == 0 && hard == 0) || getrlimit (resource, &limit.values) < 0)
    return;
  if (hard > 0)
    limit.values.rlim_max = MIN (limit.values.rlim_max, (rlim_t) hard);
  limit.values.rlim_cur = soft > 0 ? MIN (limit.values.rlim_max, (rlim_t) soft) : limit.values.rlim_max;
  self->rlimits[self->n_rlimits++] = limit;
}

void
helm_limits_init (HelmLimits *self, char *const *pairs, gint64 open_files)
{
  static const struct
  {
    const char *kind;
    HelmMeasure measure;
  } kinds[] = { { "rt", HELM_MEASURE_RUN_TIME },
                { "cpu", HELM_MEASURE_CPU_TIME },
                { "rss", HELM_MEASURE_MEMORY },
                { "vmem", HELM_MEASURE_MEMORY } };

  *self = (HelmLimits){ 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    {
      lower_limit (&self->hard[kinds[i].measure], pairs, 'h', kinds[i].kind);
      lower_limit (&self->soft[kinds[i].measure], pairs, 's', kinds[i].kind);
    }
  add_rlimit (self, RLIMIT_FSIZE, find_value (pairs, "s_fsize"), find_value (pairs, "h_fsize"));
  add_rlimit (self, RLIMIT_DATA, find_value (pairs, "s_data"), find_value (pairs, "h_data"));
  add_rlimit (self, RLIMIT_STACK, find_value (pairs, "s_stack"), find_value (pairs, "h_stack"));
  add_rlimit (self, RLIMIT_CORE, find_value (pairs, "s_core"), find_value (pairs, "h_core"));
  add_rlimit (self, RLIMIT_NOFILE, (double) open_files, 0);
}

double
helm_limits_get_lowest (const HelmLimits *self, HelmMeasure measure)
{
  double hard = self->hard[measure].value;
  double soft = self->soft[measure].value;

  return fmin (hard > 0 ? hard : INFINITY, soft > 0 ? soft : INFINITY);
}

char *
helm_limit_describe (const HelmLimit *limit, HelmMeasure measure, double peak)
{
  char *(*format) (double) = measure == HELM_MEASURE_MEMORY ? helm_format_memory : helm_format_time;
  g_autofree char *allowed = format (limit->value);
  g_autofree char *reached = format (peak);

  if (measure == HELM_MEASURE_MEMORY)
    return g_strdup_printf (_ ("The job passed its memory limit %s=%s, with a peak of %s"), limit->name,
                            allowed, reached);
  if (measure == HELM_MEASURE_CPU_TIME)
    return g_strdup_printf (_ ("The job passed its CPU time limit %s=%s, having used %s"), limit->name,
                            allowed, reached);
  return g_strdup_printf (_ ("The job passed its run time limit %s=%s, having run for %s"), limit->name,
                          allowed, reached);
}
