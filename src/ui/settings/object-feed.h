/* The objects of one noun, fetched again when any setting changes and a widget is in sight. */
#pragma once

#include "common/settings.h"
#include "ui/model/grid-model.h"

typedef struct HelmObjectFeed HelmObjectFeed;

/* @objects is the aa{sv} of "object-list". */
typedef void (*HelmObjectsFunc) (gpointer widget, GVariant *objects, const GError *error);

/* @name is NULL for all. */
HelmObjectFeed *helm_object_feed_new (HelmGridModel *grid, gpointer widget, HelmNoun noun, const char *name,
                                      HelmObjectsFunc on_objects);
void helm_object_feed_free (HelmObjectFeed *self);

/* The text of a setting of one of those objects, which it belongs to; never NULL. */
const char *helm_listed_object_get (GVariant *object, const char *key);
/* The floating body of "object-add", "object-set" or, without @settings, "object-remove". */
GVariant *helm_object_request_new (HelmNoun noun, const char *name, GVariant *settings);
