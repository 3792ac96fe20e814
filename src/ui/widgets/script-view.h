/* A GtkSourceView for job scripts, in the console's light or dark style. */
#pragma once

#include <gtk/gtk.h>

/* Longer scripts would stall the window. */
#define HELM_MAX_SHOWN_SCRIPT_BYTES (512 << 10)

GtkTextView *helm_script_view_new (void);
/* Replaces the text, beyond undoing, and highlights it as its @name and its first line suggest. */
void helm_script_view_load (GtkTextView *view, const char *name, const char *text);
