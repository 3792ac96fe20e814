/* What the files of this folder share. */
#pragma once

#include "backend/trees/family.h"
#include "backend/trees/trees.h"

/* An unfinished task that has spawned. */
typedef struct
{
  gint64 id;
  gint64 task;
  HelmFamily *family;
  GSList *waits;         /* HelmRequests of its current run */
  HelmAttempt *lender;   /* that run, while it has waits */
  HelmPlacement *kept;   /* what the lender has not lent, or NULL */
  gint64 answerable_ms;  /* since when its last wait has lacked only the slots, or 0 */
  gint64 last_waited_ms; /* on the steady clock */
} HelmParent;

struct HelmTrees
{
  HelmGrid *grid;
  GHashTable *parents;    /* a set of HelmParent, by id and task */
  GHashTable *unfinished; /* id → HelmChild */
  GHashTable *sizes;      /* a root's id → the number of unfinished tasks under it */
  GQueue returning;       /* the parents that have answerable_ms, in that order */
  guint standstill_ticks;
};

/* trees.c */

HelmParent *helm_trees_find_parent (const HelmTrees *self, gint64 id, gint64 task);
HelmParent *helm_trees_find_parent_of (const HelmTrees *self, const HelmAttempt *attempt);
HelmChild *helm_trees_find_unfinished (const HelmTrees *self, gint64 id);
gint64 helm_trees_count_unfinished (const HelmTrees *self, gint64 root);
/* Takes @child into its family, which it returns. */
HelmFamily *helm_trees_add (HelmTrees *self, HelmChild *child);
/* The running attempt whose key @request gives, if its sender may act as that job. */
HelmAttempt *helm_trees_find_caller (const HelmTrees *self, const HelmRequest *request, GError **error);

/* waits.c */

/* Answers the waits that can be. */
void helm_parent_serve (HelmTrees *trees, HelmParent *self);
/* Whether it waits for the first of several children. */
gboolean helm_parent_waits_for_any (const HelmParent *self);
/* Refuses them all, because the run is over. */
void helm_parent_dismiss (HelmTrees *trees, HelmParent *self);

/* loans.c */

void helm_parent_lend (HelmTrees *trees, HelmParent *self, HelmAttempt *attempt);
void helm_parent_take_back (HelmTrees *trees, HelmParent *self);
/* Whether it may take its slots back now. If not, it is served again whenever that may have changed. */
gboolean helm_parent_ask_back (HelmTrees *trees, HelmParent *self);
/* It has more to wait for than its slots. */
void helm_parent_stop_asking (HelmTrees *trees, HelmParent *self);
void helm_loans_tick (HelmTrees *trees);

/* misses.c */

/* Whether the run of @child that starts now is the last that a miss would not follow with another. */
gboolean helm_child_is_on_last_try (const HelmTrees *trees, const HelmChild *child,
                                    const HelmAttempt *attempt);
/* Turns the outcome in the account of @attempt into another try, or an error into a failure. */
void helm_child_judge (HelmTrees *trees, HelmChild *child, HelmAttempt *attempt);
void helm_misses_tick (HelmTrees *trees);
