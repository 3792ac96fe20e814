/* Sets of whole numbers kept as sorted runs, so that a million tasks cost a few bytes. */
#pragma once

#include <glib.h>

#define HELM_MAX_TASK_ID G_MAXINT32

typedef struct
{
  gint64 first;
  gint64 last;
} HelmRun;

/* A zeroed struct is the empty set. */
typedef struct
{
  HelmRun *runs;
  guint n_runs;
} HelmRanges;

void helm_ranges_clear (HelmRanges *self);
void helm_ranges_add (HelmRanges *self, gint64 first, gint64 last);
void helm_ranges_remove (HelmRanges *self, gint64 first, gint64 last);
void helm_ranges_unite (HelmRanges *self, const HelmRanges *other);
void helm_ranges_subtract (HelmRanges *self, const HelmRanges *other);
void helm_ranges_intersect (HelmRanges *self, const HelmRanges *other);
gboolean helm_ranges_contains (const HelmRanges *self, gint64 number);
gint64 helm_ranges_count (const HelmRanges *self);

/* A form for storage, for sets without negative members: a few bytes for each run, or for each series of runs
 * with one length and spacing. NULL for the empty set. */
guint8 *helm_ranges_encode (const HelmRanges *self, gsize *size);
/* Fills the empty @self. Fails for damaged bytes, and for members from @end on. */
gboolean helm_ranges_decode (HelmRanges *self, const guint8 *bytes, gsize size, gint64 end);

/* Writes the set as "3-10:1,14", with each member n shown as @origin + n * @step. */
char *helm_ranges_format (const HelmRanges *self, gint64 origin, gint64 step);

/* Reads one task range, N[-M[:S]], and lowers @last to the last task that the step reaches. */
gboolean helm_parse_task_range (const char *text, gint64 *first, gint64 *last, gint64 *step, GError **error);
/* The same for an attached cluster's tasks, which in Slurm count from 0. */
gboolean helm_parse_any_task_range (const char *text, gint64 *first, gint64 *last, gint64 *step);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmRanges, helm_ranges_clear)
