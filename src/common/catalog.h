/* The grid's named objects (hosts, queues and so on) with their settings. Plain data, without I/O. */
#pragma once

#include "common/settings.h"

typedef struct
{
  HelmNoun noun;
  char *name;
  GHashTable *values; /* setting name → text; only what differs from the default */
} HelmObject;

HelmObject *helm_object_new (HelmNoun noun, const char *name);
HelmObject *helm_object_copy (const HelmObject *self);
void helm_object_free (HelmObject *self);

/* Checks the key and the value by the settings table. */
gboolean helm_object_set (HelmObject *self, const char *key, const char *value, GError **error);
/* The same for each entry of an a{ss}. */
gboolean helm_object_update (HelmObject *self, GVariant *settings, GError **error);
/* A floating a{ss} of every setting, defaults included, in the table's order. */
GVariant *helm_object_pack (const HelmObject *self);

/* The value or its default, and never NULL. @key must be in the table. */
const char *helm_object_get (const HelmObject *self, const char *key);
gboolean helm_object_get_bool (const HelmObject *self, const char *key);
/* For INT, NUMBER, TIME and MEMORY; NAN if the value is empty. */
double helm_object_get_number (const HelmObject *self, const char *key);
GStrv helm_object_dup_list (const HelmObject *self, const char *key);

typedef struct HelmCatalog HelmCatalog;

/* Starts with the config object alone. */
HelmCatalog *helm_catalog_new (void);
void helm_catalog_free (HelmCatalog *self);

/* Takes @object, and frees one of the same name. */
void helm_catalog_put (HelmCatalog *self, HelmObject *object);
void helm_catalog_remove (HelmCatalog *self, HelmNoun noun, const char *name);

const HelmObject *helm_catalog_get_config (const HelmCatalog *self);
/* Host names match in any letter case, and "localhost" also finds the host that has no address. */
const HelmObject *helm_catalog_find (const HelmCatalog *self, HelmNoun noun, const char *name);
/* Borrowed objects, by name. */
GPtrArray *helm_catalog_list (const HelmCatalog *self, HelmNoun noun);

/* The set of (borrowed) host names that @list means. It may hold hosts, groups and wildcards. */
GHashTable *helm_catalog_resolve_hosts (const HelmCatalog *self, const char *const *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmObject, helm_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmCatalog, helm_catalog_free)
