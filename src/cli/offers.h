/* What hosts, queues and the whole grid have on offer: load values and resources, as -F lists them. */
#pragma once

#include "cli/queues.h"
#include "common/settings.h"

/* The master's objects, each kind fetched when it is first needed. */
typedef struct
{
  GHashTable *by_name[HELM_N_NOUNS];
  const char *only_values; /* if set, hosts come with just these load values, and are no good for offers */
} HelmObjectCache;

void helm_object_cache_clear (HelmObjectCache *self);
/* The object's a{sv}, or NULL. */
GVariant *helm_object_cache_find (HelmObjectCache *self, HelmNoun noun, const char *name);

/* Reads the load values @names of a host, as below. */
void helm_host_get_loads (GVariant *host, const char *const *names, double *values);
/* A host's load value; NAN if it has none or cannot be reached. */
double helm_host_get_load (GVariant *host, const char *name);
/* "lx-amd64"; NULL before the host's first contact. */
char *helm_host_dup_arch (GVariant *host);

typedef struct
{
  char *name;
  const char
      *source; /* "g", "h" or "q" for the level, then "l" for load, "c" for consumable or "f" for fixed */
  char *value;
} HelmOffer;

/* The HelmOffer of the grid, and of @host and @instance unless they are NULL, by name.
 * @wanted lists names and shortcuts; an empty one means all. */
GPtrArray *helm_list_offers (HelmObjectCache *objects, GVariant *host, const HelmInstance *instance,
                             const char *wanted);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmObjectCache, helm_object_cache_clear)
