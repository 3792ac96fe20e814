/* The grid's SQLite database. Writes gather in one transaction until helm_store_commit (). A statement that
 * fails spoils the transaction, so callers need not check each one. Only the files in this folder hold SQL.
 */
#pragma once

#include "common/catalog.h"
#include "common/host.h"

typedef struct HelmStore HelmStore;
typedef void (*HelmStoreFunc) (gpointer user_data);

/* @on_begin is called at the first write after a commit. */
HelmStore *helm_store_open (const char *path, HelmStoreFunc on_begin, gpointer user_data, GError **error);
/* What is not committed is dropped. */
void helm_store_close (HelmStore *self);
/* Returns once the changes are on the disk. After a failure the store is only good for closing. */
gboolean helm_store_commit (HelmStore *self, GError **error);

/* A random hexadecimal value that is made on first use and kept. */
char *helm_store_dup_token (HelmStore *self, const char *name);

/* Returns the number of objects in the store. */
guint helm_store_load_catalog (HelmStore *self, HelmCatalog *catalog);
void helm_store_put_object (HelmStore *self, const HelmObject *object);
void helm_store_remove_object (HelmStore *self, const HelmObject *object);

/* The last known facts of a host, or NULL. They go with its object. */
HelmHostFacts *helm_store_load_facts (HelmStore *self, const char *host);
void helm_store_put_facts (HelmStore *self, const char *host, const HelmHostFacts *facts);
