/* Asks for a file and writes CSV to it, off the main thread. A toast tells how it went. A file that is
 * already there is replaced only by a whole export. */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

/* The HelmItem objects in @items, as they are now. */
void helm_export_items (gpointer widget, const char *file_name, const HelmRecordType *type,
                        GListModel *items);
/* The accounts of what ended after @since_ms or runs now, fetched a page at a time. */
void helm_export_accounts (gpointer widget, const char *file_name, HelmGridModel *grid, gint64 since_ms);
