/* What keeps a job off a lent host, and the words for it. */
#include "config.h"

#include "backend/scheduler/lending.h"
#include "backend/scheduler/private.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* The job's own. A queue's limit says nothing of how long its jobs need. */
static double
get_time_limit_s (const SchedSearch *search)
{
  double limit_s = search->request->run_time_s;

  for (guint i = 0; i < search->request->n_demands; i++)
    {
      const SchedDemand *demand = &search->request->demands[i];

      if (demand->kind == SCHED_DEMAND_LIMIT && g_str_equal (demand->resource->name, "s_rt"))
        limit_s = MIN (limit_s, demand->number);
    }
  return limit_s;
}

static double
get_open_s (const SchedGrid *grid, const HelmWindow *window)
{
  if (window && window->outlook.state != HELM_CALENDAR_ON)
    return 0;
  if (!window || window->outlook.changes_s == HELM_NEVER)
    return INFINITY;
  return (double) (window->outlook.changes_s * 1000 - grid->wall_offset_ms - grid->now_ms) / 1000;
}

static SchedObstacle
check_joined (const SchedRequest *request, const SchedPe *pe, const SchedHost *host)
{
  gboolean own = g_str_equal (request->user, host->joined_by);

  if (!own && !host->takes_guests)
    return SCHED_OBSTACLE_NO_GUESTS;
  if (!own && !request->allows_joined)
    return SCHED_OBSTACLE_NO_CONSENT;
  return host->dials_in && !sched_is_one_host (pe) ? SCHED_OBSTACLE_ALONE : SCHED_OBSTACLE_NONE;
}

SchedObstacle
sched_lending_find_obstacle (const SchedSearch *search, const SchedPe *pe, const SchedInstance *instance)
{
  const HelmWindow *window = instance->window;
  double limit_s = window ? get_time_limit_s (search) : INFINITY;
  SchedObstacle obstacle =
      instance->host->joined_by ? check_joined (search->request, pe, instance->host) : SCHED_OBSTACLE_NONE;

  if (obstacle != SCHED_OBSTACLE_NONE)
    return obstacle;
  if (window && isfinite (limit_s) && limit_s > (double) window->outlook.longest_s)
    return SCHED_OBSTACLE_TOO_LONG;
  if (search->view == SCHED_VIEW_IDEAL)
    return SCHED_OBSTACLE_NONE;
  if (window && window->outlook.state != HELM_CALENDAR_ON)
    return SCHED_OBSTACLE_CLOSED;
  if (isfinite (limit_s) && limit_s > get_open_s (search->grid, window))
    return SCHED_OBSTACLE_CLOSING;
  return sched_host_is_reclaimed (instance->host) ? SCHED_OBSTACLE_RECLAIMED : SCHED_OBSTACLE_NONE;
}

const char *
sched_instance_get_calendar (const SchedInstance *instance)
{
  return instance->window ? instance->window->first_name : NULL;
}

const char *
sched_lending_get_clause (SchedObstacle obstacle, const SchedInstance *instance)
{
  if (obstacle == SCHED_OBSTACLE_RECLAIMED)
    return instance->host->facts->owner_state == HELM_OWNER_REFUSES ? "lend off" : NULL;
  return obstacle == SCHED_OBSTACLE_TOO_LONG || obstacle == SCHED_OBSTACLE_CLOSED ||
                 obstacle == SCHED_OBSTACLE_CLOSING
             ? instance->window->names
             : NULL;
}

static char *
describe_window (const SchedCause *cause, const SchedSearch *search, const char *hosts)
{
  const HelmWindow *window = cause->instance->window;
  g_autofree char *limit = helm_format_time (get_time_limit_s (search));
  g_autofree char *longest = NULL;
  gulong n = cause->n_hosts;

  if (cause->kind == SCHED_OBSTACLE_CLOSING)
    return g_strdup_printf (ngettext ("%s closes at %s (calendar %s), too soon for a time limit of %s",
                                      "%s close at %s (calendar %s), too soon for a time limit of %s", n),
                            hosts, window->changes, window->names, limit);
  if (cause->kind == SCHED_OBSTACLE_CLOSED && window->opens)
    return g_strdup_printf (
        ngettext ("%s is closed until %s (calendar %s)", "%s are closed until %s (calendar %s)", n), hosts,
        window->opens, window->names);
  if (cause->kind == SCHED_OBSTACLE_CLOSED)
    return g_strdup_printf (ngettext ("%s is closed (calendar %s)", "%s are closed (calendar %s)", n), hosts,
                            window->names);
  longest = helm_format_time ((double) window->outlook.longest_s);
  return g_strdup_printf (
      ngettext ("%s is open for at most %s at a time (calendar %s), too short for a time limit of %s",
                "%s are open for at most %s at a time (calendar %s), too short for a time limit of %s", n),
      hosts, longest, window->names, limit);
}

char *
sched_lending_describe (const SchedCause *cause, const SchedSearch *search, const char *hosts)
{
  gulong n = cause->n_hosts;

  switch (cause->kind)
    {
    case SCHED_OBSTACLE_NO_GUESTS:
      return g_strdup_printf (
          ngettext ("%s takes only its owner’s jobs", "%s take only their owners’ jobs", n), hosts);
    case SCHED_OBSTACLE_NO_CONSENT:
      return g_strdup_printf (ngettext ("%s is another user’s machine, which needs -l allow_joined",
                                        "%s are other users’ machines, which need -l allow_joined", n),
                              hosts);
    case SCHED_OBSTACLE_ALONE:
      return g_strdup_printf (ngettext ("%s joined from outside and takes no job that may span hosts",
                                        "%s joined from outside and take no job that may span hosts", n),
                              hosts);
    case SCHED_OBSTACLE_RECLAIMED:
      if (cause->clause)
        return g_strdup_printf (
            ngettext ("%s is not lent by its owner just now", "%s are not lent by their owners just now", n),
            hosts);
      return g_strdup_printf (ngettext ("%s is in use by its owner", "%s are in use by their owners", n),
                              hosts);
    case SCHED_OBSTACLE_TOO_LONG:
    case SCHED_OBSTACLE_CLOSED:
    case SCHED_OBSTACLE_CLOSING:
      return describe_window (cause, search, hosts);
    default:
      return NULL;
    }
}

const char *
sched_lending_get_remedy (const SchedCause *cause)
{
  switch (cause->kind)
    {
    case SCHED_OBSTACLE_NO_CONSENT:
      return _ ("add that if its owner may read the job");
    case SCHED_OBSTACLE_ALONE:
      return _ ("ask for a parallel environment on one host, such as smp");
    case SCHED_OBSTACLE_TOO_LONG:
      return _ ("ask for less time, or change the calendar");
    default:
      return NULL;
    }
}

void
sched_lending_fill_row (const SchedInstance *instance, HelmQueueRow *row)
{
  row->calendar_state = instance->window ? instance->window->outlook.state : HELM_CALENDAR_ON;
  row->reclaimed = !instance->host->trouble && sched_host_is_reclaimed (instance->host);
  if (row->reclaimed && !row->alarm)
    row->alarm = _ ("the host’s owner has taken it back");
}

gboolean
helm_scheduler_allows_joined (HelmScheduler *self, const HelmJobSpec *spec)
{
  double allows = 0;

  sched_update (self, 0);
  for (const char *const *item = helm_strv (spec->resources); *item; item++)
    {
      const char *text;
      const SchedResource *resource = sched_split_request (&self->grid, *item, &text);

      if (resource && resource->builtin == SCHED_ALLOW_JOINED)
        sched_resource_parse (resource, text, &allows, NULL);
    }
  return allows != 0;
}

const HelmWindow *
helm_scheduler_get_window (HelmScheduler *self, const char *queue, const char *host)
{
  const SchedHost *known;
  const SchedInstance *instance;

  sched_update (self, 0);
  known = g_hash_table_lookup (self->grid.hosts_by_name, host);
  instance = known && queue ? sched_host_find_instance (known, queue) : NULL;
  if (instance)
    return instance->window;
  return known ? known->window : NULL;
}

double
helm_scheduler_get_time_lent_s (HelmScheduler *self, const char *queue, const char *host, gint64 now_ms)
{
  const SchedHost *known;

  sched_update (self, now_ms);
  known = g_hash_table_lookup (self->grid.hosts_by_name, host);
  if (!known || sched_host_is_reclaimed (known))
    return 0;
  return get_open_s (&self->grid, helm_scheduler_get_window (self, queue, host));
}
