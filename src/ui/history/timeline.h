/* A row for each host, with its jobs as bars over time. A click or Enter opens a job. Its "read-out" signal
 * (const char *) describes the bar under the pointer or the keyboard's cursor, and has NULL for none. */
#pragma once

#include "ui/charts/ledger.h"

#define HELM_TYPE_TIMELINE (helm_timeline_get_type ())
G_DECLARE_FINAL_TYPE (HelmTimeline, helm_timeline, HELM, TIMELINE, GtkWidget)

/* It scrolls by @rows, for which the caller shows a scrollbar. */
void helm_timeline_set_ledger (HelmTimeline *self, HelmLedger *ledger, GtkAdjustment *rows);
void helm_timeline_reset_zoom (HelmTimeline *self);
