/* Results on their way from the master to their owners' folders, and inputs that are read from there when a
 * job starts.
 *
 * A host's "stage-return" is answered once its parcel has been delivered, or is kept for its owner to fetch.
 * The lead host's goes last: it first has the job's other hosts send theirs. So a job ends only when all of
 * its results are in place, and of two files with one name the lead's stays. */
#pragma once

#include "backend/jobs/job.h"
#include "backend/staging/depot.h"

typedef struct HelmParcels HelmParcels;

HelmParcels *helm_parcels_new (HelmGrid *grid, HelmDepot *depot);
void helm_parcels_free (HelmParcels *self);
void helm_parcels_tick (HelmParcels *self);

/* Defers @request, or fails. */
void helm_parcels_receive (HelmParcels *self, const HelmAttempt *attempt, guint part, HelmRequest *request,
                           GError **error);
/* Answers @request once the inputs of @attempt have been read. All of its hosts get the same. */
void helm_parcels_ask_inputs (HelmParcels *self, const HelmAttempt *attempt, guint part,
                              HelmRequest *request);
/* The manifest that those requests were answered with, or NULL. */
const char *helm_parcels_get_inputs (const HelmParcels *self, const HelmAttempt *attempt);
/* Records that a parcel was delivered, or filled with @manifest; or, with @problem, that it could not be. */
void helm_parcels_settle (HelmParcels *self, const char *name, const char *manifest, const char *problem);
/* Why the inputs or the lead's results are not yet in place, or NULL. */
char *helm_parcels_explain (const HelmParcels *self, const HelmAttempt *attempt);
/* Stores where a courier is about to add the parcel's streams. */
void helm_parcels_mark (HelmParcels *self, const char *name, const char *marks);

/* A client's sentence, made fit for the reasons and the log that all users get. NULL for NULL. */
char *helm_staging_dup_sentence (GVariant *body, const char *key);
