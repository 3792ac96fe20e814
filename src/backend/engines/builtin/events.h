/* Gathers what has changed and pushes it to subscribers, merged. With no subscriber it does no work. */
#pragma once

#include "backend/grid.h"

HelmEvents *helm_events_new (HelmGrid *grid);
void helm_events_free (HelmEvents *self);
void helm_events_tick (HelmEvents *self);

void helm_events_job_changed (HelmEvents *self, gint64 id);
void helm_events_job_finished (HelmEvents *self, const HelmJobRow *row);
/* Also for a host that is being removed. */
void helm_events_host_changed (HelmEvents *self, const char *name);
void helm_events_settings_changed (HelmEvents *self);
void helm_events_add_log_entry (HelmEvents *self, const HelmLogEntry *entry);
void helm_events_add_load (HelmEvents *self, const HelmLoadRow *row);

/* Replaces the jobs whose reasons @session follows. @ids is an ax, or NULL for none. */
void helm_events_watch (HelmEvents *self, const HelmSession *session, GVariant *ids);

GVariant *helm_events_pack_snapshot (HelmEvents *self);
