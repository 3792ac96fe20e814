/* Edits a script in its file. Emits "modified-changed", and "saved" (gboolean ok) after each try to save. */
#pragma once

#include "ui/grids/site.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_SCRIPT_EDITOR (helm_script_editor_get_type ())
G_DECLARE_FINAL_TYPE (HelmScriptEditor, helm_script_editor, HELM, SCRIPT_EDITOR, AdwBin)

/* The file is read when the editor is in sight. Edits that are not saved keep the editor on their own file.
 */
void helm_script_editor_set_file (HelmScriptEditor *self, HelmSite *site, const char *path);
gboolean helm_script_editor_is_modified (HelmScriptEditor *self);
void helm_script_editor_save (HelmScriptEditor *self);
