/* A line for dialogs, saying which machine their paths and keys belong to. It is hidden for this computer. */
#pragma once

#include "ui/grids/site.h"

#include <gtk/gtk.h>

typedef enum
{
  HELM_SITE_NOTE_FILES,
  HELM_SITE_NOTE_HOSTS,
} HelmSiteNote;

GtkWidget *helm_site_note_new (HelmSite *site, HelmSiteNote note);
