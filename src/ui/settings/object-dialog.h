/* A dialog around a HelmObjectForm, which closes once the master has taken the change. */
#pragma once

#include "ui/settings/object-form.h"

/* Both present it over @widget's window. A new object starts as a copy of @original, unless that is NULL. */
void helm_object_dialog_add (gpointer widget, HelmGridModel *grid, HelmNoun noun, const char *original);
void helm_object_dialog_edit (gpointer widget, HelmGridModel *grid, HelmNoun noun, const char *name);

/* "New Queue" */
const char *helm_noun_get_add_title (HelmNoun noun);
