/* The children of one task: which of them answers a spawn, and which results answer a wait. It does no I/O.
 *
 * A family outlasts its parent's runs, which go by their attempt numbers. A child belongs to the run that
 * last asked for it, and only that run can wait for it. Requests carry a random token, so that one that is
 * sent again after a lost connection gets the same answer. */
#pragma once

#include "common/task-tree.h"

#define HELM_CHILD_FIELDS(FIELD)                                                   \
  FIELD (INT, id)                                                                  \
  FIELD (INT, root)                                                                \
  FIELD (INT, parent)                                                              \
  FIELD (INT, parent_task)                                                         \
  FIELD (INT, depth) /* 1 for a child of the root */                               \
  FIELD (TEXT, name)                                                               \
  FIELD (TEXT, fingerprint)                                                        \
  FIELD (DOUBLE, deadline_s) /* for each run; 0 for none */                        \
  FIELD (INT, asked_by)      /* the parent's run */                                \
  FIELD (INT, asked_turn)    /* counts up in the family, as does ended_turn */     \
  FIELD (TEXT, asked_with)   /* these two are tokens */                            \
  FIELD (TEXT, delivered_to)                                                       \
  FIELD (INT, n_reused)                                                            \
  FIELD (TEXTS, missed_on) /* the hosts of the runs that were given up */          \
  FIELD (BOOL, last_try)   /* its latest run has no other to fall back on */       \
  FIELD (INT, ended_turn)  /* 0 while it is unfinished; the rest is set with it */ \
  FIELD (INT, state)                                                               \
  FIELD (INT, exit_status)                                                         \
  FIELD (TEXT, reason)                                                             \
  FIELD (TEXT, hosts)                                                              \
  FIELD (INT, started_ms)                                                          \
  FIELD (INT, ended_ms)
HELM_DECLARE_RECORD (HelmChild, helm_child, HELM_CHILD_FIELDS)

typedef struct HelmFamily HelmFamily;

/* What a wait asks for. */
typedef struct
{
  gint64 run;
  const char *token;
  const gint64 *ids; /* without any: the children whose results the run has not had */
  gsize n_ids;
  gboolean any;
} HelmWish;

HelmFamily *helm_family_new (void);
void helm_family_free (HelmFamily *self);

/* Takes @child, which is new or comes from the store. */
void helm_family_add (HelmFamily *self, HelmChild *child);
HelmChild *helm_family_find (const HelmFamily *self, gint64 id);
const GPtrArray *helm_family_get_children (const HelmFamily *self);
guint helm_family_count_asked (const HelmFamily *self, gint64 run);

/* The child that answers a spawn without new work, or NULL: the one that was asked for with @token, or else
 * an equal one of an earlier run that has not failed, a finished one first. */
HelmChild *helm_family_recall (const HelmFamily *self, gint64 run, const char *token,
                               const char *fingerprint);
/* Makes @child the run's. Does nothing if it is. */
void helm_family_claim (HelmFamily *self, HelmChild *child, gint64 run, const char *token);
/* @row is its job's last. */
void helm_family_note_end (HelmFamily *self, HelmChild *child, const HelmJobRow *row);

/* Whether the next would give children. It changes nothing. */
gboolean helm_family_can_answer (const HelmFamily *self, const HelmWish *wish, GError **error);
/* The children that answer @wish, in order, which then count as delivered. NULL without @error means that
 * they have yet to end. A wish for any child gets none once all are delivered. */
GPtrArray *helm_family_collect (HelmFamily *self, const HelmWish *wish, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmFamily, helm_family_free)
