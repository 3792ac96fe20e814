/* Long lists of flat records, sent a column at a time so that a row costs no allocation.
 * Only BOOL, INT, DOUBLE, TEXT and STRING fields are allowed. */
#pragma once

#include "common/record.h"

typedef struct HelmTableBuilder HelmTableBuilder;

HelmTableBuilder *helm_table_builder_new (const HelmRecordType *type);
void helm_table_builder_add (HelmTableBuilder *self, gconstpointer row);
gsize helm_table_builder_get_n_rows (const HelmTableBuilder *self);
/* Frees the builder and returns a floating a{sv}. */
GVariant *helm_table_builder_end (HelmTableBuilder *self);

typedef struct
{
  gsize n_rows;
  gpointer rows; /* an array of the record's struct; strings are never NULL and belong to the table */
  GVariant *columns;
} HelmTable;

/* Reads the table under @key. A missing key gives an empty table. */
HelmTable *helm_table_new (GVariant *dict, const char *key, const HelmRecordType *type, GError **error);
void helm_table_free (HelmTable *self);

#define helm_table_row(table, Type, index) (&((const Type *) (table)->rows)[index])

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmTable, helm_table_free)
