/* A sorted list model of HelmItem that tables are merged into. Rows that stay keep their objects, and so
 * their widgets and selection; neighbouring new rows arrive in one "items-changed". */
#pragma once

#include "common/table.h"
#include "ui/model/item.h"

#include <gio/gio.h>

#define HELM_TYPE_ITEM_LIST (helm_item_list_get_type ())
G_DECLARE_FINAL_TYPE (HelmItemList, helm_item_list, HELM, ITEM_LIST, GObject)

typedef enum
{
  HELM_MERGE_CHANGES,
  HELM_MERGE_WHOLE, /* items that the table lacks are removed */
} HelmMerge;

/* @compare orders two records, and gives 0 for two versions of one. */
HelmItemList *helm_item_list_new (const HelmRecordType *type, GCompareFunc compare);
void helm_item_list_merge (HelmItemList *self, const HelmTable *table, HelmMerge merge);
void helm_item_list_put (HelmItemList *self, gconstpointer row);
void helm_item_list_clear (HelmItemList *self);

/* @key is a record with the fields that are compared. */
HelmItem *helm_item_list_find (HelmItemList *self, gconstpointer key);
void helm_item_list_remove (HelmItemList *self, gconstpointer key);

/* The record at @position, or NULL past the end. */
gconstpointer helm_item_list_get_row (HelmItemList *self, guint position);
