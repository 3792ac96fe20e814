#include "config.h"

#include "backend/scheduler/lending.h"
#include "backend/scheduler/wording.h"

#include <glib/gi18n-lib.h>

char *
sched_describe_amount (const SchedResource *resource, double amount)
{
  g_autofree char *text = sched_resource_format (resource, amount);
  gulong count = (gulong) CLAMP (amount, 0, G_MAXINT);

  if (resource->builtin == SCHED_MEM_FREE)
    return g_strdup_printf (_ ("%s of memory"), text);
  if (resource->builtin == SCHED_GPU)
    return g_strdup_printf (ngettext ("%s GPU", "%s GPUs", count), text);
  if (resource->builtin == SCHED_SLOTS)
    return g_strdup_printf (ngettext ("%s slot", "%s slots", count), text);
  /* Translators: an amount and the name of a resource, as in "2 of matlab". */
  return g_strdup_printf (_ ("%s of %s"), text, resource->name);
}

char *
sched_join_clauses (char *list, char *clause, gboolean last)
{
  char *joined;

  if (!list)
    return clause;
  /* Translators: these join the clauses of one sentence. */
  joined = g_strdup_printf (last ? _ ("%s, and %s") : _ ("%s, %s"), list, clause);
  g_free (list);
  g_free (clause);
  return joined;
}

static char *
name_hosts (const SchedCause *self, gboolean with_slots)
{
  g_autofree char *hosts = NULL;

  if (self->n_hosts == 1)
    hosts = g_strdup (self->instance->host->name);
  else if (self->n_hosts == 2)
    hosts = g_strdup_printf (_ ("%s and %s"), self->instance->host->name, self->second_host);
  else
    hosts = g_strdup_printf (ngettext ("%d host", "%d hosts", self->n_hosts), self->n_hosts);
  if (!with_slots || self->slots == 0)
    return g_steal_pointer (&hosts);
  return g_strdup_printf (ngettext ("%s (%d slot)", "%s (%d slots)", self->slots), hosts, self->slots);
}

/* As the job asked for it: "h_rt=02:00:00". */
static char *
describe_demand (const SchedRequest *request, const SchedResource *resource)
{
  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *demand = &request->demands[i];
      g_autofree char *number = NULL;

      if (demand->resource != resource)
        continue;
      number = sched_resource_format (resource, demand->number);
      return g_strconcat (resource->name, "=", demand->kind == SCHED_DEMAND_TEXT ? demand->text : number,
                          NULL);
    }
  return g_strdup (resource->name);
}

static char *
describe_resource_cause (const SchedCause *self, const SchedSearch *search, const char *hosts)
{
  g_autofree char *demand = describe_demand (search->request, self->resource);
  double offered = sched_instance_get_number (search->grid, self->instance, self->resource);
  g_autofree char *offer = NULL;
  gulong n = self->n_hosts;

  switch (self->kind)
    {
    case SCHED_OBSTACLE_FORCED:
      return g_strdup_printf (
          ngettext ("%s takes only jobs that ask for %s", "%s take only jobs that ask for %s", n), hosts,
          self->resource->name);
    case SCHED_OBSTACLE_LIMIT:
      offer = sched_resource_format (self->resource,
                                     sched_least (self->instance->queue->limits[self->resource->builtin],
                                                  self->resource->use ? NAN : offered));
      return g_strdup_printf (ngettext ("%s does not allow %s (the limit in %s is %s)",
                                        "%s do not allow %s (the limit in %s is %s)", n),
                              hosts, demand, self->instance->queue->name, offer);
    case SCHED_OBSTACLE_LOAD:
      return g_strdup_printf (ngettext ("%s does not meet %s just now", "%s do not meet %s just now", n),
                              hosts, demand);
    case SCHED_CAUSE_SHORT:
      offer = sched_describe_amount (self->resource,
                                     MAX (sched_get_left (search, self->instance, self->resource->pool), 0));
      return g_strdup_printf (_ ("%s has only %s left"), hosts, offer);
    default:
      return g_strdup_printf (ngettext ("%s does not offer %s", "%s do not offer %s", n), hosts, demand);
    }
}

static char *
describe_state (const SchedCause *self, const SchedSearch *search, const char *hosts)
{
  const SchedInstance *instance = self->instance;
  g_autofree char *alarm = NULL;
  gulong n = self->n_hosts;

  switch (self->kind)
    {
    case SCHED_OBSTACLE_DISABLED:
      return g_strdup_printf (_ ("%s is disabled on %s"), instance->queue->name, hosts);
    case SCHED_OBSTACLE_HOST_DISABLED:
      return g_strdup_printf (ngettext ("%s is disabled", "%s are disabled", n), hosts);
    case SCHED_OBSTACLE_SUSPENDED:
      return g_strdup_printf (_ ("%s is suspended on %s"), instance->queue->name, hosts);
    case SCHED_OBSTACLE_ALARM:
      if (n > 1)
        return g_strdup_printf (
            ngettext ("%s is past the load threshold for %s", "%s are past the load threshold for %s", n),
            hosts, instance->alarm->resource->name);
      alarm = sched_instance_describe_alarm (search->grid, instance, instance->alarm);
      return g_strdup_printf (_ ("%s is too loaded (%s)"), hosts, alarm);
    default:
      if (!self->clause || g_str_equal (self->clause, _ ("is unreachable")))
        return g_strdup_printf (ngettext ("%s is unreachable", "%s are unreachable", n), hosts);
      /* Translators: hosts, and a clause in the singular such as "cannot see /data". */
      return g_strdup_printf (n == 1 ? _ ("%s %s") : _ ("each of %s %s"), hosts, self->clause);
    }
}

char *
sched_cause_describe (const SchedCause *self, const SchedSearch *search, gint64 reserved_for,
                      gboolean with_slots)
{
  g_autofree char *hosts = name_hosts (self, with_slots);
  char *lending = sched_lending_describe (self, search, hosts);
  gulong n = self->n_hosts;
  int n_free;

  if (lending)
    return lending;
  if (self->resource)
    return describe_resource_cause (self, search, hosts);
  switch (self->kind)
    {
    case SCHED_OBSTACLE_SCOPE:
      return g_strdup_printf (
          ngettext ("%s is in no queue that the job may use", "%s are in no queue that the job may use", n),
          hosts);
    case SCHED_OBSTACLE_ACCESS:
      return g_strdup_printf (_ ("the access lists of %s keep %s off %s"), self->instance->queue->name,
                              search->request->user, hosts);
    case SCHED_OBSTACLE_PE:
      return g_strdup_printf (ngettext ("%s does not offer the parallel environment %s",
                                        "%s do not offer the parallel environment %s", n),
                              hosts, search->request->pe);
    case SCHED_OBSTACLE_NO_MPI:
      return g_strdup_printf (ngettext ("%s has no Open MPI", "%s have no Open MPI", n), hosts);
    case SCHED_CAUSE_OTHER_MPI:
      return g_strdup_printf (
          ngettext ("%s has another version of Open MPI, %s", "%s have another version of Open MPI, %s", n),
          hosts, self->clause);
    case SCHED_CAUSE_RESERVED:
      return g_strdup_printf (ngettext ("%s is reserved for job %lld", "%s are reserved for job %lld", n),
                              hosts, (long long) reserved_for);
    case SCHED_CAUSE_BUSY:
      n_free = (int) MAX (sched_get_left (search, self->instance, SCHED_POOL_SLOTS), 0);
      if (n_free == 0)
        return g_strdup_printf (_ ("%s has no free slot"), hosts);
      return g_strdup_printf (ngettext ("%s has only %d free slot", "%s has only %d free slots", n_free),
                              hosts, n_free);
    default:
      return describe_state (self, search, hosts);
    }
}

const char *
sched_cause_get_remedy (const SchedCause *self)
{
  if (sched_lending_get_remedy (self))
    return sched_lending_get_remedy (self);
  switch (self->kind)
    {
    case SCHED_OBSTACLE_ACCESS:
      return _ ("ask a manager for access");
    case SCHED_OBSTACLE_PE:
      return _ ("add it to a queue’s pe_list");
    case SCHED_OBSTACLE_FORCED:
      return _ ("ask for it with -l");
    case SCHED_OBSTACLE_NO_MPI:
      return _ ("install it there");
    case SCHED_OBSTACLE_LIMIT:
      return _ ("ask for less, or raise the limit");
    case SCHED_OBSTACLE_LACKS:
    case SCHED_CAUSE_TEXT:
      return _ ("change that request, or give a host the resource");
    case SCHED_CAUSE_BARRED:
      return _ ("run it from a folder that the hosts share, or copy its files with --stage-in");
    default:
      return _ ("ask for another queue, or add hosts to one");
    }
}
