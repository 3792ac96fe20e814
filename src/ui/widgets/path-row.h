/* An entry row for a path, with a button that opens a file chooser. Its "folder" property asks for folders.
 */
#pragma once

#include "ui/grids/site.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_PATH_ROW (helm_path_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmPathRow, helm_path_row, HELM, PATH_ROW, AdwEntryRow)

/* Paths are this computer's unless a site is set. Another machine's cannot be browsed. */
void helm_path_row_set_site (HelmPathRow *self, HelmSite *site);
void helm_path_row_set_path (HelmPathRow *self, const char *path);
/* The absolute path that the text means, seen from @base (NULL for the current folder); NULL if it is blank.
 */
char *helm_path_row_dup_path (HelmPathRow *self, const char *base);
