/* The week grid with its brushes, as another way to edit a calendar's week field. */
#pragma once

#include <gtk/gtk.h>

/* It shows what @entry holds, and writes there what is painted. */
GtkWidget *helm_week_editor_new (GtkEditable *entry);
