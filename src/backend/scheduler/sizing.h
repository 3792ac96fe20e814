/* Asks where a job would run with other counts of slots, and lets the caller choose within a job's range. */
#pragma once

#include "backend/scheduler/scheduler.h"

/* A job's ranks on one host. A layout is a GArray of them, the lead host first. */
#define HELM_SEAT_FIELDS(FIELD)                  \
  FIELD (TEXT, host) /* interned */              \
  FIELD (INT, ranks)                             \
  FIELD (DOUBLE, speed) /* 0 if not yet known */ \
  FIELD (INT, cores)
HELM_DECLARE_RECORD (HelmSeat, helm_seat, HELM_SEAT_FIELDS)

gint64 helm_layout_count_ranks (const GArray *layout);

/* Good until the scheduler is next called. */
typedef struct HelmSizing HelmSizing;

HelmSizing *helm_sizing_new (HelmScheduler *scheduler, const HelmCandidate *candidate, gint64 now_ms);
void helm_sizing_free (HelmSizing *self);

/* As many ranks as there is room for, up to @most; NULL if there is none. With @drained, no job runs and the
 * fastest hosts come first. */
GArray *helm_sizing_lay_out (const HelmSizing *self, gint64 most, gboolean drained);

/* Called as a job with a range of slots starts. Returns a count from @least to @most, for which there is
 * room. It must not call the scheduler, other than through @sizing. */
typedef gint64 (*HelmSizeFunc) (const HelmSizing *sizing, gint64 job_id, gint64 least, gint64 most,
                                gpointer user_data);
void helm_scheduler_set_sizer (HelmScheduler *self, HelmSizeFunc sizer, gpointer user_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSizing, helm_sizing_free)
