#include "config.h"

#include "cli/job-facts.h"
#include "common/quantity.h"

#include <math.h>

#define GIGABYTE ((double) (1 << 30))
#define SECONDS_A_DAY 86400

gboolean
helm_job_is_started (const HelmJobRow *row)
{
  return row->state == HELM_JOB_RUNNING || row->state == HELM_JOB_SUSPENDED || row->state == HELM_JOB_LOST ||
         (row->state == HELM_JOB_WAITING && row->starting);
}

const char *
helm_job_show_state (const HelmJobRow *row)
{
  static char letters[8];
  char *next = letters;

  if (helm_job_state_is_final (row->state))
    return "z";
  if (row->deleting)
    *next++ = 'd';
  if (row->state == HELM_JOB_ERROR)
    *next++ = 'E';
  if (row->holds)
    *next++ = 'h';
  if (row->restarted && row->state != HELM_JOB_ERROR)
    *next++ = 'R';
  if (row->state == HELM_JOB_SUSPENDED)
    *next++ = row->by_queue ? 'S' : 's';
  else if (helm_job_is_started (row))
    *next++ = row->state == HELM_JOB_WAITING ? 't' : 'r';
  else
    next = stpcpy (next, next > letters && next[-1] == 'R' && !row->holds ? "q" : "qw");
  *next = '\0';
  return letters;
}

double
helm_job_get_prior (const HelmJobRow *row)
{
  return (double) (row->priority + HELM_MAX_PRIORITY) / (2 * HELM_MAX_PRIORITY);
}

char *
helm_show_binding (const char *binding)
{
  return helm_is_empty (binding) ? g_strdup ("NONE") : g_strconcat ("set ", binding, NULL);
}

GStrv
helm_show_requests (char *const *requests)
{
  g_autoptr (GStrvBuilder) shown = g_strv_builder_new ();

  for (const char *const *request = helm_strv (requests); *request; request++)
    {
      g_autofree char *name = NULL;
      g_autofree char *text = NULL;
      const char *value = helm_pair_split (*request, &name);
      gboolean is_time = g_str_has_suffix (name, "_rt") || g_str_has_suffix (name, "_cpu");
      double seconds;

      if (value && is_time && helm_parse_time (value, &seconds) && isfinite (seconds))
        text = g_strdup_printf ("%s=%.15g", name, seconds);
      else
        text = g_strconcat (name, "=", value ? value : "true", NULL);
      g_strv_builder_add (shown, text);
    }
  return g_strv_builder_end (shown);
}

GStrv
helm_dict_dup_ids (GVariant *dict, const char *key)
{
  g_autoptr (GStrvBuilder) texts = g_strv_builder_new ();
  g_autoptr (GVariantIter) ids = NULL;
  char text[32];
  gint64 id;

  if (dict && g_variant_lookup (dict, key, "ax", &ids))
    while (g_variant_iter_next (ids, "x", &id))
      {
        g_snprintf (text, sizeof text, "%" G_GINT64_FORMAT, id);
        g_strv_builder_add (texts, text);
      }
  return g_strv_builder_end (texts);
}

double
helm_account_get_cpu (const HelmAccount *account)
{
  return account->user_s + account->system_s;
}

/* No integral of memory over time is kept, so this is its upper bound. */
double
helm_account_get_memory (const HelmAccount *account)
{
  return (double) account->peak_bytes / GIGABYTE * helm_account_get_cpu (account);
}

double
helm_account_get_io (const HelmAccount *account)
{
  return (double) (account->read_bytes + account->written_bytes) / GIGABYTE;
}

char *
helm_show_cpu_time (double seconds, gboolean always_days)
{
  int days = (int) (seconds / SECONDS_A_DAY);
  g_autofree char *clock = helm_format_time (floor (fmod (seconds, SECONDS_A_DAY)));

  return days || always_days ? g_strdup_printf ("%d:%s", days, clock) : g_steal_pointer (&clock);
}
