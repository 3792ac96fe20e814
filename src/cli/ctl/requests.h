/* Requests about objects, for gridhelmctl and qconf. They die if the master does not answer. */
#pragma once

#include "common/settings.h"

/* The a{sv} of each object in @names, or of all if it is NULL. */
GPtrArray *helm_objects_list (HelmNoun noun, const char *const *names);
/* The same for hosts, without their settings and with only the load values @values. */
GPtrArray *helm_hosts_list_briefly (const char *const *names, const char *const *values);
/* NULL if there is no such object. */
GVariant *helm_objects_find (HelmNoun noun, const char *name);

/* One setting of a listed object. It belongs to @object, and is never NULL. */
const char *helm_objects_get_setting (GVariant *object, const char *key);

/* From each resource's name to its type, such as "MEMORY". */
GHashTable *helm_objects_map_resource_types (void);

/* @request is "object-add", "object-set" or "object-remove". @settings is an a{ss} or NULL. */
gboolean helm_objects_change (const char *request, HelmNoun noun, const char *name, GVariant *settings,
                              GError **error);
