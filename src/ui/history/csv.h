/* Records as CSV, with a column for each field. Text stays text in a spreadsheet: what would be read as a
 * formula gets an apostrophe in front. Fields named *_ms become local ISO 8601 times. */
#pragma once

#include "common/table.h"

void helm_csv_append_header (GString *csv, const HelmRecordType *type);
void helm_csv_append_row (GString *csv, const HelmRecordType *type, gconstpointer row);
