#include "config.h"

#include "ui/charts/input.h"

void
helm_widget_follow_pointer (gpointer widget, GCallback on_motion, GCallback on_leave, GCallback on_released)
{
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkEventController *focus = gtk_event_controller_focus_new ();

  g_signal_connect_swapped (motion, "motion", on_motion, widget);
  g_signal_connect_swapped (motion, "leave", on_leave, widget);
  g_signal_connect_swapped (focus, "leave", on_leave, widget);
  gtk_widget_add_controller (widget, motion);
  gtk_widget_add_controller (widget, focus);
  gtk_widget_set_focusable (widget, TRUE);
  if (on_released)
    {
      GtkGesture *click = gtk_gesture_click_new ();

      g_signal_connect_swapped (click, "released", on_released, widget);
      gtk_widget_add_controller (widget, GTK_EVENT_CONTROLLER (click));
    }
}

void
helm_widget_class_bind_arrows (GtkWidgetClass *widget_class, GtkShortcutFunc on_move, GtkShortcutFunc on_open)
{
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Left, 0, on_move, "(ii)", -1, 0);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Right, 0, on_move, "(ii)", 1, 0);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Up, 0, on_move, "(ii)", 0, -1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Down, 0, on_move, "(ii)", 0, 1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Return, 0, on_open, NULL);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_KP_Enter, 0, on_open, NULL);
}
