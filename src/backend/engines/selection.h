/* The jobs that a request means, for any engine. */
#pragma once

#include "backend/requests/session.h"

/* An id, ID.TASKS, a name or a pattern. */
typedef struct
{
  GPtrArray *jobs; /* of the engine's own kind */
  gint64 first;    /* 0 for whole jobs */
  gint64 last;
  gint64 step;
} HelmTarget;

/* Adds the jobs that an id, a name or a pattern means. */
typedef void (*HelmFindJobsFunc) (gpointer engine, const char *text, GPtrArray *jobs);

void helm_target_read (HelmTarget *self, const char *text, HelmFindJobsFunc find_jobs, gpointer engine);
void helm_target_clear (HelmTarget *self);

/* Whether @owner is among @users, which may be NULL for all, and may hold patterns and "$user". */
gboolean helm_owner_matches (const char *owner, GStrv users, const HelmSession *session);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmTarget, helm_target_clear)
