/* The grid's SQLite database. Writes gather in one transaction until helm_store_commit (). A statement that
 * fails spoils the transaction, so callers need not check each one. Only the files in this folder hold SQL.
 */
#pragma once

#include "common/catalog.h"
#include "common/host.h"

#define HELM_DATABASE_NAME "grid.db"

typedef struct HelmStore HelmStore;
typedef void (*HelmStoreFunc) (gpointer user_data);

/* @on_begin, unless NULL, is called at the first write after a commit. */
HelmStore *helm_store_open (const char *path, HelmStoreFunc on_begin, gpointer user_data, GError **error);
/* What is not committed is dropped. */
void helm_store_close (HelmStore *self);
/* Returns once the changes are on the disk. After a failure the store is only good for closing. */
gboolean helm_store_commit (HelmStore *self, GError **error);

/* Whether the disk could take @n_bytes more, and then still the results of running jobs. */
gboolean helm_store_has_room (const HelmStore *self, gsize n_bytes);

/* A random hexadecimal value that is made with the database, and anew when it is restored. */
char *helm_store_dup_epoch (HelmStore *self);
/* Job ids in the new epoch come after @last_job_id. */
void helm_store_begin_epoch (HelmStore *self, gint64 last_job_id);

/* Returns the number of objects in the store. */
guint helm_store_load_catalog (HelmStore *self, HelmCatalog *catalog);
void helm_store_put_object (HelmStore *self, const HelmObject *object);
void helm_store_remove_object (HelmStore *self, const HelmObject *object);

/* The last known facts of a host, or NULL. They go with its object. */
HelmHostFacts *helm_store_load_facts (HelmStore *self, const char *host);
void helm_store_put_facts (HelmStore *self, const char *host, const HelmHostFacts *facts);

/* Who disabled a host, or NULL, and when. */
char *helm_store_load_disabler (HelmStore *self, const char *host, gint64 *time_ms);
void helm_store_put_disabler (HelmStore *self, const char *host, const char *user, gint64 time_ms);

/* Why a host is quarantined, or NULL; the length of its last wait for a probe, and when that ends. */
char *helm_store_load_fault (HelmStore *self, const char *host, gint64 *wait_s, gint64 *probe_ms);
void helm_store_put_fault (HelmStore *self, const char *host, const char *fault, gint64 wait_s,
                           gint64 probe_ms);

/* Removed hosts whose agents are still to be cleaned up. The callback takes @host. */
typedef void (*HelmDepartedFunc) (HelmObject *host, gint64 removed_ms, gpointer user_data);
void helm_store_load_departed (HelmStore *self, HelmDepartedFunc func, gpointer user_data);
void helm_store_put_departed (HelmStore *self, const HelmObject *host, gint64 removed_ms);
void helm_store_remove_departed (HelmStore *self, const char *name);
