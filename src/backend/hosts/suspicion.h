/* Finds a host that swallows jobs: one where different jobs fail at once while they succeed elsewhere. It
 * only weighs recent outcomes, and does no I/O.
 *
 * A job that fails at once frees its slot for the next, so a broken batch piles up on one healthy host just
 * as sound jobs do on a broken one. Only evidence from other hosts tells the two apart. */
#pragma once

#include <glib.h>

typedef struct HelmSuspicion HelmSuspicion;

typedef struct
{
  const char *host; /* interned */
  gint64 job;
  guint script;       /* a hash of the script or program */
  guint work;         /* the same, with its arguments, folder and environment */
  gboolean succeeded; /* else it failed quickly; slow failures say nothing */
  gboolean pinned;    /* it chose its hosts, so its neighbours are no comparison */
  const char *owner;  /* interned; where there is one, one owner's failures alone convict no host */
  gboolean hearsay;   /* from a user's own machine, which is no witness for or against other hosts */
} HelmOutcome;

HelmSuspicion *helm_suspicion_new (void);
void helm_suspicion_free (HelmSuspicion *self);

/* Returns a host that is now shown to be faulty, with a sentence in *@evidence; or NULL. What is known
 * against that host is used up. */
const char *helm_suspicion_add (HelmSuspicion *self, const HelmOutcome *outcome, char **evidence);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSuspicion, helm_suspicion_free)
