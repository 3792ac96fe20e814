/* Every setting of one object, built from the settings table. The master's complaints show under the setting
 * that they are about.
 *
 * Signals: "saved"; "refused" (const char *) for a complaint about no one setting. */
#pragma once

#include "ui/settings/object-feed.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_OBJECT_FORM (helm_object_form_get_type ())
G_DECLARE_FINAL_TYPE (HelmObjectForm, helm_object_form, HELM, OBJECT_FORM, GtkBox)

/* Shows and follows the object @name, or the defaults if that is NULL. With @instant, each setting is saved
 * by itself as the user commits it; without, Enter activates the window's default button. */
HelmObjectForm *helm_object_form_new (HelmGridModel *grid, HelmNoun noun, const char *name, gboolean instant);

/* Saves the edits to the object, or with @new_name adds one that has all that the form shows. */
void helm_object_form_save (HelmObjectForm *self, const char *new_name);
