/* The pointer and the keys of widgets that draw their own contents. */
#pragma once

#include <gtk/gtk.h>

/* Also makes @widget focusable. It is the first argument of the handlers, which take what "motion", "leave"
 * and "released" give. @on_leave is called when the focus leaves too, and @on_released may be NULL. */
void helm_widget_follow_pointer (gpointer widget, GCallback on_motion, GCallback on_leave,
                                 GCallback on_released);

/* The arrows call @on_move with the steps across and down as "(ii)", and Enter calls @on_open. */
void helm_widget_class_bind_arrows (GtkWidgetClass *widget_class, GtkShortcutFunc on_move,
                                    GtkShortcutFunc on_open);
