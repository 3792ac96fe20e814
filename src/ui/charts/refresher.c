#include "config.h"

#include "ui/charts/refresher.h"

/* A minimized window's widgets stay mapped, so nothing tells them of its return. */
#define MINIMIZED_CHECK_MS 1000

struct HelmRefresher
{
  GtkWidget *widget; /* weak */
  GSourceOnceFunc refresh;
  gpointer data;
  gboolean wanted;
  gint64 due_us;
  guint timer_id;
};

static gboolean
is_minimized (GtkWidget *widget)
{
  GdkSurface *surface = gtk_native_get_surface (GTK_NATIVE (gtk_widget_get_root (widget)));

  return (gdk_toplevel_get_state (GDK_TOPLEVEL (surface)) & GDK_TOPLEVEL_STATE_MINIMIZED) != 0;
}

static void
on_due (gpointer data)
{
  HelmRefresher *self = data;

  self->timer_id = 0;
  if (!self->widget || !gtk_widget_get_mapped (self->widget))
    return;
  if (is_minimized (self->widget))
    {
      helm_refresher_request (self, MINIMIZED_CHECK_MS);
      return;
    }
  self->wanted = FALSE;
  self->refresh (self->data);
}

void
helm_refresher_request (HelmRefresher *self, guint delay_ms)
{
  gint64 due_us = g_get_monotonic_time () + (gint64) delay_ms * 1000;

  self->wanted = TRUE;
  if (!self->widget || !gtk_widget_get_mapped (self->widget) || (self->timer_id && self->due_us <= due_us))
    return;
  g_clear_handle_id (&self->timer_id, g_source_remove);
  self->due_us = due_us;
  self->timer_id = g_timeout_add_once (delay_ms, on_due, self);
}

static void
on_map (HelmRefresher *self)
{
  if (self->wanted)
    helm_refresher_request (self, 0);
}

HelmRefresher *
helm_refresher_new (gpointer widget, GSourceOnceFunc refresh, gpointer data)
{
  HelmRefresher *self = g_new (HelmRefresher, 1);

  *self = (HelmRefresher){ NULL, refresh, data };
  g_set_weak_pointer (&self->widget, widget);
  g_signal_connect_data (widget, "map", G_CALLBACK (on_map), self, NULL, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  return self;
}

void
helm_refresher_free (HelmRefresher *self)
{
  if (self->widget)
    g_signal_handlers_disconnect_by_data (self->widget, self);
  g_clear_weak_pointer (&self->widget);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_free (self);
}
