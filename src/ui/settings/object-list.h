/* The objects of one noun as a list, with buttons that add, edit and remove them. */
#pragma once

#include "ui/settings/object-dialog.h"

#define HELM_TYPE_OBJECT_LIST (helm_object_list_get_type ())
G_DECLARE_FINAL_TYPE (HelmObjectList, helm_object_list, HELM, OBJECT_LIST, GtkBox)

GtkWidget *helm_object_list_new (HelmGridModel *grid, HelmNoun noun, const char *title,
                                 const char *description);
