/* An ordered set that finds the next member worth trying without looking at the others.
 *
 * It is a treap in which each node also knows the least needs, and all the signals, of its subtree. So
 * 100,000 jobs that all need more memory than is free are passed over in one step. */
#pragma once

#include <glib.h>

#define SCHED_N_AMOUNTS 6

typedef enum
{
  SCHED_NEED_SLOTS,
  SCHED_NEED_HOST_SLOTS,
  SCHED_NEED_RUN_TIME,
  SCHED_NEED_EPOCH,   /* when it was last tried */
  SCHED_NEED_SINCE,   /* when it began to wait, if it may reserve */
  SCHED_NEED_METER,   /* what it waits for a quota to have free, or INFINITY */
  SCHED_NEED_AMOUNTS, /* of consumables on one host; the later ones share these */
  SCHED_N_NEEDS = SCHED_NEED_AMOUNTS + SCHED_N_AMOUNTS,
} SchedNeed;

/* For any pool but that of the slots. */
#define SCHED_NEED_POOL(pool) (SCHED_NEED_AMOUNTS + ((pool) -1) % SCHED_N_AMOUNTS)

/* A member passes a sieve if they share a signal and no need is above the sieve's. Rounding to float keeps
 * the order of numbers, so it can only let too much through. */
typedef struct
{
  guint64 signals;
  float needs[SCHED_N_NEEDS];
} SchedSummary;

typedef struct
{
  gint64 rank;
  gint64 turn;
  gint64 id;
} SchedKey;

typedef struct SchedNode SchedNode;
struct SchedNode
{
  SchedNode *left;
  SchedNode *right;
  SchedSummary subtree;
  SchedSummary own;
  SchedKey key;
  gboolean linked;
};

/* Adds @node or moves it, and takes in any change to its own summary. Keys must be unique. */
void sched_lineup_put (SchedNode **root, SchedNode *node, SchedKey key);
void sched_lineup_remove (SchedNode **root, SchedNode *node);
SchedNode *sched_lineup_first (SchedNode *root);
/* Widens @self to cover the tree under @root, which may be NULL. */
void sched_summary_absorb (SchedSummary *self, const SchedNode *root);
/* The first node after @after that passes any of @sieves. */
SchedNode *sched_lineup_find (SchedNode *root, const SchedKey *after, const SchedSummary *sieves,
                              guint n_sieves);
