/* gridhelmctl's two ways of reporting: aligned tables that are safe for a terminal, and JSON. */
#pragma once

#include "cli/output.h"
#include "common/table.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

typedef struct HelmSheet HelmSheet;

/* Cells fill it row by row. */
HelmSheet *helm_sheet_new (guint n_columns, guint indent);
/* A sheet whose first row holds these titles. */
HelmSheet *helm_sheet_new_titled (const char *first_title, ...) G_GNUC_NULL_TERMINATED;
/* An empty cell shows as "-", except at the end of a row. */
void helm_sheet_add (HelmSheet *self, const char *text);
void helm_sheet_take (HelmSheet *self, char *text);
void helm_sheet_add_int (HelmSheet *self, gint64 number);
void helm_sheet_add_json (HelmSheet *self, const json_t *value);
/* A row of a sheet with two columns. It is left out if @text is empty. */
void helm_sheet_add_fact (HelmSheet *self, const char *label, const char *text);
void helm_sheet_take_fact (HelmSheet *self, const char *label, char *text);
/* Prints the sheet and frees it. */
void helm_sheet_finish (HelmSheet *self);

/* Local time, or "" for 0. */
char *helm_format_moment (gint64 time_ms);

/* Prints @value and releases it. */
void helm_json_print (json_t *value);
json_t *helm_json_text (const char *bytes);
json_t *helm_json_texts (const char *const *list);
/* An integer if it is whole, and null if it is not finite. */
json_t *helm_json_number (double number);
/* Numbers, texts, lists of texts and dictionaries of these. @value may be NULL, which gives null. */
json_t *helm_json_from_variant (GVariant *value);
json_t *helm_json_from_record (const HelmRecordType *type, gconstpointer record);
json_t *helm_json_from_table (const HelmTable *table, const HelmRecordType *type,
                              json_t *(*convert) (const HelmRecordType *type, gconstpointer record));
/* A value as a person reads it, with lists and pairs joined by commas. */
char *helm_json_describe (const json_t *value);
/* Prints the same a row at a time, for tables that may be long. */
void helm_json_print_table (const HelmTable *table, const HelmRecordType *type,
                            json_t *(*convert) (const HelmRecordType *type, gconstpointer record));
