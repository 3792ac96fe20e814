/* The network map in the store: records of a few kinds, each under a name. */
#pragma once

#include "backend/store/store.h"

void helm_store_put_network (HelmStore *self, const char *kind, const char *name, const HelmRecordType *type,
                             gconstpointer record);
/* With a NULL @name, all of that kind. */
void helm_store_remove_network (HelmStore *self, const char *kind, const char *name);
/* By name. The records are the caller's, and the array does not free them. */
GPtrArray *helm_store_load_network (HelmStore *self, const char *kind, const HelmRecordType *type);
