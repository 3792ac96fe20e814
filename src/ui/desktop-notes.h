/* libnotify, which waits for the desktop's answers, on a thread of its own. */
#pragma once

#include <gtk/gtk.h>

typedef struct HelmNote HelmNote;

/* Both texts are plain. A note replaces the one of the same @serial, if that is still shown. */
HelmNote *helm_note_new (GtkWindow *window, guint serial, const char *summary, const char *body);
/* A button that activates @action in the window. The first also raises the window, and is what a click on the
 * note does. */
void helm_note_add_action (HelmNote *self, const char *label, const char *action, GVariant *parameter);
/* Takes @self, and does not wait. */
void helm_note_show (HelmNote *self);
