#include "config.h"

#include "agents/attempts.h"
#include "agents/lending/foreign-load.h"
#include "agents/lending/lookout.h"
#include "agents/lending/presence.h"
#include "agents/load/monitor.h"
#include "agents/offload.h"
#include "common/unlent.h"

#include <unistd.h>

#define LOOK_MS 500
#define SYSTEM_BUS "/run/dbus/system_bus_socket"

struct HelmLookout
{
  HelmAgent *agent;
  HelmVigil vigil;
  HelmPresence presence;
  HelmOwnerState state;
  guint look_id;

  gboolean asking; /* a thread has the next field */
  gboolean says_at_desk;
  gboolean at_desk;
  gboolean has_asked;
};

static gboolean
is_refused (const HelmLookout *self)
{
  uid_t owner = (uid_t) self->vigil.owner_uid;

  return helm_is_unlent_by (0) || (geteuid () != 0 && helm_is_unlent_by (geteuid ())) ||
         (owner != 0 && helm_is_unlent_by (owner));
}

static HelmOwnerState
judge (const HelmLookout *self)
{
  if (is_refused (self))
    return HELM_OWNER_REFUSES;
  if (self->vigil.only_when_idle)
    return self->presence.state;
  return self->vigil.has_owner ? HELM_OWNER_AWAY : HELM_OWNER_UNWATCHED;
}

static void
act (HelmLookout *self)
{
  HelmOwnerState before = self->state;

  self->state = judge (self);
  if ((self->state > HELM_OWNER_AWAY) != (before > HELM_OWNER_AWAY))
    helm_attempts_set_reclaimed (self->agent->attempts, self->state > HELM_OWNER_AWAY);
  if (self->state != before)
    helm_monitor_set_owner_state (self->agent->monitor, self->state);
}

static gboolean
look (gpointer data)
{
  HelmLookout *self = data;
  HelmLook seen = { g_get_monotonic_time () / 1000, helm_sum_foreign_cpu_s ("/proc"),
                    self->at_desk && self->vigil.idle_hint };

  if (self->has_asked || !self->vigil.idle_hint)
    helm_presence_add (&self->presence, &self->vigil, &seen);
  act (self);
  return G_SOURCE_CONTINUE;
}

/* The seat's hint, as the machine's own takes every SSH login, the master's too, for a person at work.
 * Without logind or a seat, nobody sits at the host. */
static void
ask_logind (gpointer data)
{
  static const char *const argv[] = { "busctl",
                                      "--system",
                                      "--auto-start=no",
                                      "--timeout=5",
                                      "get-property",
                                      "org.freedesktop.login1",
                                      "/org/freedesktop/login1/seat/seat0",
                                      "org.freedesktop.login1.Seat",
                                      "IdleHint",
                                      NULL };
  HelmLookout *self = data;
  g_autofree char *answer = NULL;

  self->says_at_desk =
      access (SYSTEM_BUS, F_OK) == 0 &&
      g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                    &answer, NULL, NULL, NULL) &&
      g_str_has_prefix (answer, "b false");
}

static void
on_answer (gpointer data)
{
  HelmLookout *self = data;
  gboolean has_come = self->says_at_desk && !self->at_desk;

  self->asking = FALSE;
  self->has_asked = TRUE;
  self->at_desk = self->says_at_desk;
  if (has_come && self->look_id)
    look (self);
}

void
helm_lookout_tick (HelmLookout *self)
{
  if (self->vigil.only_when_idle && self->vigil.idle_hint && !self->asking)
    {
      self->asking = TRUE;
      helm_offload (ask_logind, on_answer, self);
    }
  act (self);
}

void
helm_lookout_configure (HelmLookout *self, GVariant *settings)
{
  g_autoptr (HelmVigil) vigil = helm_dict_dup_record (settings, "vigil", helm_vigil_type (), NULL);

  self->vigil = vigil ? *vigil : (HelmVigil){ 0 };
  if (!self->vigil.only_when_idle)
    g_clear_handle_id (&self->look_id, g_source_remove);
  else if (!self->look_id)
    {
      self->presence = (HelmPresence){ 0 };
      self->has_asked = FALSE;
      self->look_id = g_timeout_add (LOOK_MS, look, self);
    }
  helm_lookout_tick (self);
}

HelmLookout *
helm_lookout_new (HelmAgent *agent)
{
  HelmLookout *self = g_new0 (HelmLookout, 1);

  self->agent = agent;
  act (self);
  return self;
}
