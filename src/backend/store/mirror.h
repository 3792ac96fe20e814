/* What the store keeps of an attached cluster between two runs of its master. */
#pragma once

#include "backend/store/store.h"
#include "common/job.h"

typedef void (*HelmMirrorFunc) (const char *name, GVariant *data, gpointer user_data);

/* @data is an a{sv}, or NULL to remove the entry. */
void helm_store_put_mirrored (HelmStore *self, const char *kind, const char *name, GVariant *data);
void helm_store_load_mirrored (HelmStore *self, const char *kind, HelmMirrorFunc func, gpointer user_data);

/* Whether that end of those tasks is already in the accounts. */
gboolean helm_store_has_end (HelmStore *self, const HelmJobRow *end);
/* For a finished job that is back in the queue. */
void helm_store_remove_outcome (HelmStore *self, gint64 id);
/* For an id that the cluster has given to another job. */
void helm_store_forget_job (HelmStore *self, gint64 id);
