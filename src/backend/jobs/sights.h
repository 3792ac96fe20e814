/* Which hosts cannot see the paths that a job needs.
 *
 * Jobs do not wait for this: a start checks the paths anyway, and one that fails for them costs the job
 * nothing. What is learnt keeps later jobs from those hosts, and is checked again for as long as it matters.
 */
#pragma once

#include "backend/grid.h"

/* What must exist on the job's hosts, or NULL. */
GStrv helm_spec_dup_paths (const HelmJobSpec *spec);

HelmSights *helm_sights_new (HelmGrid *grid);
void helm_sights_free (HelmSights *self);
void helm_sights_tick (HelmSights *self);

void helm_sights_hosts_changed (HelmSights *self);

/* Asks the hosts, unless they were just asked or, without @always, the grid is large. */
void helm_sights_survey (HelmSights *self, const HelmJobSpec *spec, gboolean always);
/* Whether hosts that were just asked have yet to answer. */
gboolean helm_sights_is_pending (HelmSights *self, const HelmJobSpec *spec);

/* Notes a start that failed. Returns FALSE if no host at all sees the paths, which is the job's fault. */
gboolean helm_sights_bar (HelmSights *self, const HelmJobSpec *spec, const char *host);

/* As HelmCandidate wants them. The job @job_id, unless that is 0, is offered again when they change. */
GStrv helm_sights_dup_barred (HelmSights *self, const HelmJobSpec *spec, gint64 job_id);
/* A floating "as" of the hosts that are known to lack a path. */
GVariant *helm_sights_pack_blind (HelmSights *self, const HelmJobSpec *spec);
