/* A scheduler with a catalog and a clock, driven by short texts. For tests and benchmarks. */
#pragma once

#include "backend/scheduler/scheduler.h"

typedef struct
{
  HelmCandidate candidate; /* its n_ready follows the passes */
  HelmJobSpec *spec;
  GStrv barred;
} RigJob;

typedef struct
{
  HelmCatalog *catalog;
  HelmScheduler *scheduler;
  GPtrArray *jobs;    /* of RigJob; ids count from 1 */
  GPtrArray *running; /* of HelmPlacement, in no order */
  gint64 now_ms;
  gint64 wake_ms;
} Rig;

Rig *rig_new (void);
void rig_free (Rig *self);

/* Adds or changes an object, given words such as "slots=4 enabled=false". */
gboolean rig_set (Rig *self, HelmNoun noun, const char *name, const char *settings, GError **error);
/* An idle host with 4 processors, 16G, a speed of 100 and Open MPI 4.1.4, but for the fields of HelmHostFacts
 * in @words. "trouble=CLAUSE" takes it down. */
void rig_set_facts (HelmScheduler *scheduler, const char *host, const char *words);
/* @words are fields of HelmSample. */
gboolean rig_sample (HelmScheduler *scheduler, const char *host, const char *words, gint64 now_ms);
void rig_add_host (Rig *self, const char *host, const char *settings);

/* @words are fields of HelmJobSpec, and user, group, tasks, slots and barred. */
RigJob *rig_submit (Rig *self, const char *words, GError **error);
RigJob *rig_get_job (const Rig *self, gint64 id);
/* Returns how many placements it added to the end of the running ones. */
guint rig_run (Rig *self);
void rig_end (Rig *self, guint index);
/* "7:node1=2,node2=1", with the queue before each host unless it is all.q. */
char *rig_describe (const HelmPlacement *placement);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)
