#include "config.h"

#include "backend/scheduler/idle.h"
#include "backend/scheduler/private.h"

static gint64
count_room (const SchedSearch *search, const SchedHost *host)
{
  double room = 0;

  for (guint i = 0; i < host->instances->len; i++)
    room += sched_fit (search, NULL, host->instances->pdata[i]).room;
  return (gint64) fmax (sched_least (room, sched_pool_get_left (&host->level.pools[SCHED_POOL_SLOTS])), 0);
}

static gint64
apply_cap (gint64 count, guint cap, const SchedOwner *owner)
{
  return cap > 0 ? MIN (count, (gint64) cap - owner->n_running) : count;
}

gint64
helm_scheduler_count_idle (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms, double *speed)
{
  const SchedOwner *user = sched_ensure_owner (self->users, candidate->owner);
  gint64 n_idle = 0, n_measured = 0;
  SchedSearch search;

  *speed = 0;
  if (!helm_scheduler_preview (self, candidate, now_ms, NULL))
    return 0;
  search = sched_search_now (self, sched_borrow_request (self, candidate),
                             sched_must_yield (self, (int) candidate->spec->priority, user->turn));
  for (guint i = 0; i < self->grid.hosts->len; i++)
    {
      const SchedHost *host = self->grid.hosts->pdata[i];
      gint64 room = count_room (&search, host);

      n_idle += room;
      if (room > 0 && host->values[SCHED_SPEED] > 0)
        {
          n_measured += room;
          *speed += (double) room * host->values[SCHED_SPEED];
        }
    }
  *speed /= (double) MAX (n_measured, 1);
  n_idle = apply_cap (n_idle, self->user_cap, user);
  return apply_cap (n_idle, self->group_cap, sched_ensure_owner (self->groups, candidate->group));
}
