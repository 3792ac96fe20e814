#include "config.h"

#include "ui/desktop-notes.h"

#include <libnotify/notify.h>

/* Desktops keep notes in a tray without ever closing them. Older ones than these lose their buttons. */
#define MAX_LIVE_NOTES 32

/* Shared by both threads, and never changed. */
typedef struct
{
  guint window_id;
  gboolean raises;
  char *label;
  char *name;
  GVariant *parameter;
} Action;

struct HelmNote
{
  guint window_id;
  guint serial;
  char *summary;
  char *markup;
  GPtrArray *actions;
};

static void
action_clear (gpointer data)
{
  Action *action = data;

  g_free (action->label);
  g_free (action->name);
  g_variant_unref (action->parameter);
}

static void
action_release (gpointer action)
{
  g_atomic_rc_box_release_full (action, action_clear);
}

static void
note_free (gpointer data)
{
  g_autofree HelmNote *self = data;

  g_free (self->summary);
  g_free (self->markup);
  g_ptr_array_unref (self->actions);
}

HelmNote *
helm_note_new (GtkWindow *window, guint serial, const char *summary, const char *body)
{
  HelmNote note = { gtk_application_window_get_id (GTK_APPLICATION_WINDOW (window)), serial,
                    g_strdup (summary), g_markup_escape_text (body, -1),
                    g_ptr_array_new_with_free_func (action_release) };

  return g_memdup2 (&note, sizeof note);
}

void
helm_note_add_action (HelmNote *self, const char *label, const char *action, GVariant *parameter)
{
  Action *button = g_atomic_rc_box_new (Action);

  *button = (Action){ self->window_id, self->actions->len == 0, g_strdup (label), g_strdup (action),
                      g_variant_ref_sink (parameter) };
  g_ptr_array_add (self->actions, button);
}

static gboolean
activate_in_window (gpointer data)
{
  const Action *action = data;
  GtkWindow *window =
      gtk_application_get_window_by_id (GTK_APPLICATION (g_application_get_default ()), action->window_id);

  if (window)
    gtk_widget_activate_action_variant (GTK_WIDGET (window), action->name, action->parameter);
  if (window && action->raises)
    gtk_window_present (window);
  return G_SOURCE_REMOVE;
}

static void
on_action (NotifyNotification *notification, char *key, gpointer action)
{
  g_idle_add_full (G_PRIORITY_DEFAULT, activate_in_window, g_atomic_rc_box_acquire (action), action_release);
}

static gboolean
show_in_thread (gpointer data)
{
  static NotifyNotification *live[MAX_LIVE_NOTES];
  static guint serials[MAX_LIVE_NOTES];
  const HelmNote *self = data;
  guint place = self->serial % MAX_LIVE_NOTES;
  g_autoptr (GError) error = NULL;

  if (serials[place] != self->serial)
    {
      g_clear_object (&live[place]);
      live[place] = notify_notification_new (self->summary, NULL, NULL);
      serials[place] = self->serial;
    }
  notify_notification_update (live[place], self->summary, self->markup, HELM_APP_ID);
  notify_notification_set_hint (live[place], "desktop-entry", g_variant_new_string (HELM_APP_ID));
  notify_notification_clear_actions (live[place]);
  for (guint i = 0; i < self->actions->len; i++)
    {
      Action *action = self->actions->pdata[i];

      if (action->raises)
        notify_notification_add_action (live[place], "default", action->label, on_action,
                                        g_atomic_rc_box_acquire (action), action_release);
      notify_notification_add_action (live[place], action->name, action->label, on_action,
                                      g_atomic_rc_box_acquire (action), action_release);
    }
  if (!notify_notification_show (live[place], &error))
    g_debug ("No notification was shown: %s", error->message);
  return G_SOURCE_REMOVE;
}

static gpointer
run_thread (gpointer context)
{
  g_autoptr (GMainLoop) loop = g_main_loop_new (context, FALSE);

  g_main_context_push_thread_default (context);
  notify_init ("Gridhelm");
  g_main_loop_run (loop);
  return NULL;
}

void
helm_note_show (HelmNote *self)
{
  static GMainContext *context; /* the thread's, which lasts as long as the program */
  g_autoptr (GSource) source = g_idle_source_new ();

  if (!context)
    {
      context = g_main_context_new ();
      g_thread_unref (g_thread_new ("notifications", run_thread, context));
    }
  g_source_set_callback (source, show_in_thread, self, note_free);
  g_source_attach (source, context);
}
