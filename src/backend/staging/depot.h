/* The master's store of staged content, and the requests that fill and read it. Its disk work is done in
 * threads, so that the main loop, and with it every heartbeat, goes on meanwhile. */
#pragma once

#include "backend/grid.h"

typedef struct HelmDepot HelmDepot;

HelmDepot *helm_depot_new (HelmGrid *grid);
void helm_depot_free (HelmDepot *self);
void helm_depot_tick (HelmDepot *self);
void helm_depot_session_closed (HelmDepot *self, HelmSession *session);
/* A size from the grid's settings, which is finite even for INFINITY. */
gint64 helm_depot_get_limit (const HelmDepot *self, const char *setting);

/* Whether @owner has uploaded the manifest @id. If so, the upload stops holding its content, and the caller
 * must name @id in a job or a parcel before the main loop goes on. */
gboolean helm_depot_claim (HelmDepot *self, const char *owner, const char *id, GError **error);

/* Each defers @request, or fails. @owner is interned. */
void helm_depot_offer (HelmDepot *self, const char *owner, HelmRequest *request, GError **error);
void helm_depot_write (HelmDepot *self, const char *owner, HelmRequest *request, GError **error);
void helm_depot_keep (HelmDepot *self, const char *owner, HelmRequest *request, GError **error);
void helm_depot_read (HelmDepot *self, const char *owner, HelmRequest *request, GError **error);

/* Digits that no user can foresee, and that are the same for @text after a restart. */
char *helm_depot_sign (HelmDepot *self, const char *text);
