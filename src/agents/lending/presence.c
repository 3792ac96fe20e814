#include "agents/lending/presence.h"

/* One busy interval is a cron job, or a parent that has collected the time of a long-lived child. */
#define N_BUSY_INTERVALS 2

void
helm_presence_add (HelmPresence *self, const HelmVigil *vigil, const HelmLook *look)
{
  double elapsed_s = (double) (look->time_ms - self->last.time_ms) / 1000;
  gboolean busy =
      self->n_looks++ > 0 && look->foreign_cpu_s - self->last.foreign_cpu_s > vigil->idle_load * elapsed_s;

  self->last = *look;
  self->n_busy = busy ? self->n_busy + 1 : 0;
  if (look->at_desk || self->n_busy >= N_BUSY_INTERVALS)
    {
      self->seen_ms = look->time_ms;
      self->state = look->at_desk ? HELM_OWNER_AT_DESK : HELM_OWNER_BUSY;
    }
  else if (self->state == HELM_OWNER_UNWATCHED
               ? self->n_looks > 1 && !busy
               : (double) (look->time_ms - self->seen_ms) >= vigil->idle_time_s * 1000)
    self->state = HELM_OWNER_AWAY;
}
