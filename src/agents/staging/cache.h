/* The content that has crossed to this host, in a folder that only one user's stagers share.
 *
 * Each content has a lock. Whoever holds it fetches what is missing, so that content crosses once however
 * many jobs start together, and nobody removes it meanwhile. What is read from the cache is checked against
 * its id, so the cache needs no sync and mends itself after a crash. All calls block. */
#pragma once

#include "common/staging/carrier.h"
#include "common/staging/manifest.h"

typedef struct HelmCache HelmCache;

HelmCache *helm_cache_new (const char *folder, gint64 max_bytes, HelmCarrier *carrier, GError **error);
/* Brings the cache down to its size if it has grown. */
void helm_cache_free (HelmCache *self);

HelmManifest *helm_cache_load_manifest (HelmCache *self, const char *id, gint64 task, GError **error);
/* Puts copies of the files of @manifest into a folder. Other content gives way if the disk is short. */
gboolean helm_cache_lay_out (HelmCache *self, const HelmManifest *manifest, int folder_fd, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmCache, helm_cache_free)
