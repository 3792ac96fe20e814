/* Copies of the database. */
#pragma once

#include "backend/store/store.h"

typedef void (*HelmBackupFunc) (const GError *error, gpointer user_data);

/* Copies a little at a time from the main loop. The copy is of one instant, and appears whole or not at all.
 */
void helm_store_backup (HelmStore *self, const char *path, HelmBackupFunc on_done, gpointer user_data);

/* Copies the backup at @from to the new file @to, if it is a sound one. */
gboolean helm_store_copy_backup (const char *from, const char *to, GError **error);
