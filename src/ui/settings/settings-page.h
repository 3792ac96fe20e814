/* The grid's settings, and the objects that have no page of their own. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_SETTINGS_PAGE (helm_settings_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmSettingsPage, helm_settings_page, HELM, SETTINGS_PAGE, AdwBin)

GtkWidget *helm_settings_page_new (HelmGridModel *grid);
/* Adds a tab in which @content scrolls, at a width that reads well. */
void helm_stack_add_scrolling (GtkStack *stack, GtkWidget *content, const char *tab);
