#include "config.h"

#include "agents/shepherd/lease.h"
#include "common/boot-clock.h"

#include <glib-unix.h>
#include <sys/timerfd.h>

struct HelmLease
{
  gint64 length_ms;
  gint64 end_ms;
  int timer; /* GLib's timeouts stand still while the host is suspended */
  guint watch_id;
  HelmLeaseFunc on_expired;
  gpointer user_data;
};

static gboolean
on_timer (int fd, GIOCondition condition, gpointer data)
{
  HelmLease *self = data;
  guint64 count;

  if (read (fd, &count, sizeof count) > 0)
    self->on_expired (self->user_data);
  return G_SOURCE_CONTINUE;
}

HelmLease *
helm_lease_new (double length_s, gint64 from_ms, HelmLeaseFunc on_expired, gpointer user_data)
{
  int timer = timerfd_create (CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
  HelmLease *self;

  if (timer < 0)
    return NULL;
  self = g_new (HelmLease, 1);
  *self = (HelmLease){ .length_ms = (gint64) (MIN (length_s, G_MAXINT32) * 1000),
                       .timer = timer,
                       .watch_id = g_unix_fd_add (timer, G_IO_IN, on_timer, self),
                       .on_expired = on_expired,
                       .user_data = user_data };
  helm_lease_renew (self, from_ms);
  return self;
}

void
helm_lease_free (HelmLease *self)
{
  g_source_remove (self->watch_id);
  close (self->timer);
  g_free (self);
}

void
helm_lease_renew (HelmLease *self, gint64 from_ms)
{
  struct itimerspec end = { 0 };

  /* A time still to come is one from before the host restarted. */
  if (from_ms <= helm_boot_clock_ms ())
    self->end_ms = MAX (self->end_ms, from_ms + self->length_ms);
  end.it_value.tv_sec = self->end_ms / 1000;
  end.it_value.tv_nsec = self->end_ms % 1000 * 1000000;
  timerfd_settime (self->timer, TFD_TIMER_ABSTIME, &end, NULL);
}

gboolean
helm_lease_has_expired (const HelmLease *self)
{
  return self && helm_boot_clock_ms () >= self->end_ms;
}
