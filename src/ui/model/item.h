/* A row of one of the master's tables as an object. It is updated in place, and then emits "changed". */
#pragma once

#include "common/record.h"

#include <glib-object.h>

#define HELM_TYPE_ITEM (helm_item_get_type ())
G_DECLARE_FINAL_TYPE (HelmItem, helm_item, HELM, ITEM, GObject)

/* @type has only the fields that a table allows. */
HelmItem *helm_item_new (const HelmRecordType *type, gconstpointer row);
void helm_item_update (HelmItem *self, gconstpointer row);
/* The record. Its strings are never NULL. */
gconstpointer helm_item_get_row (HelmItem *self);
