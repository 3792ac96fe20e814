/* One user's staged content on the master's disk. Users share none, so none can learn of another's files.
 * All calls block. Those that do not take a const vault must come from one thread. */
#pragma once

#include <glib.h>

typedef struct
{
  char *folder;
  gint64 used_bytes; /* a part counts as whole; -1 until the folder has been read */
} HelmVault;

/* What must stay: contents, and manifests with all that they name. Both are sets of ids. */
typedef struct
{
  GHashTable *contents;
  GHashTable *manifests;
} HelmRoots;

HelmVault *helm_vault_new (const char *folder);
void helm_vault_free (HelmVault *self);

HelmRoots *helm_roots_new (void);
void helm_roots_free (HelmRoots *self);

gboolean helm_vault_has (const HelmVault *self, const char *id);
GBytes *helm_vault_read (const HelmVault *self, const char *id, gint64 offset, gint64 length, GError **error);

/* Sets room aside for those of @ids that it lacks, and returns a floating "ax" with the bytes that it has of
 * each, or -1 for all. Fails with HELM_ERROR_LIMIT, after removing what it can if there are @roots. */
GVariant *helm_vault_offer (HelmVault *self, const char *const *ids, gint64 max_bytes, HelmRoots *roots,
                            GError **error);
gboolean helm_vault_write (HelmVault *self, const char *id, gint64 offset, GBytes *data, GError **error);
/* Checks the parts against their ids, and makes them whole and durable. A wrong one is emptied, and gives
 * HELM_ERROR_INVALID. */
gboolean helm_vault_keep (HelmVault *self, const char *const *ids, GError **error);
/* As helm_shelf_trim (). Adds to @roots what its manifests name. */
void helm_vault_trim (HelmVault *self, gint64 max_bytes, gint64 min_time_s, HelmRoots *roots);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmVault, helm_vault_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmRoots, helm_roots_free)
