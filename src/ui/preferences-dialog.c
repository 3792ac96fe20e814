#include "config.h"

#include "common/paths.h"
#include "common/text.h"
#include "ui/notifier.h"
#include "ui/preferences-dialog.h"
#include "ui/preferences.h"

#include <glib/gi18n-lib.h>

#include <jansson.h>

struct _HelmPreferencesDialog
{
  AdwPreferencesWindow parent_instance;
  AdwPreferencesGroup *notifications;
  AdwActionRow *boot_row;
  GtkSwitch *boot;
  char *grid_name;
  GCancellable *cancellable;
  gboolean refreshing;
};

G_DEFINE_FINAL_TYPE (HelmPreferencesDialog, helm_preferences_dialog, ADW_TYPE_PREFERENCES_WINDOW)

static void
on_kind_toggled (GtkSwitch *toggle, GParamSpec *pspec, const char *kind)
{
  helm_preference_set_bool (HELM_NOTIFICATIONS_GROUP, kind, gtk_switch_get_active (toggle));
}

static void
add_kind (HelmPreferencesDialog *self, const char *kind, const char *title)
{
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, NULL);
  GtkWidget *toggle = helm_action_row_add_switch (row);

  gtk_switch_set_active (GTK_SWITCH (toggle),
                         helm_preference_get_bool (HELM_NOTIFICATIONS_GROUP, kind, TRUE));
  g_signal_connect (toggle, "notify::active", G_CALLBACK (on_kind_toggled), (gpointer) kind);
  adw_preferences_group_add (self->notifications, GTK_WIDGET (row));
}

static void
show_boot (HelmPreferencesDialog *self, gboolean enabled, gboolean available, const char *reason)
{
  self->refreshing = TRUE;
  gtk_switch_set_active (self->boot, enabled);
  self->refreshing = FALSE;
  gtk_widget_set_sensitive (GTK_WIDGET (self->boot), available);
  adw_action_row_set_subtitle (self->boot_row, helm_is_empty (reason)
                                                   ? _ ("Queued jobs then go on without anybody logging in")
                                                   : reason);
}

static void
on_autostart_ran (GObject *process, GAsyncResult *result, gpointer data)
{
  HelmPreferencesDialog *self = data;
  g_autoptr (GError) error = NULL;
  g_autofree char *output = NULL;
  g_autofree char *complaint = NULL;
  json_t *state;

  if (!g_subprocess_communicate_utf8_finish (G_SUBPROCESS (process), result, &output, &complaint, &error))
    {
      if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        show_boot (self, FALSE, FALSE, error->message);
      return;
    }
  state = json_loads (output, 0, NULL);
  if (state)
    show_boot (self, json_is_true (json_object_get (state, "enabled")),
               json_is_true (json_object_get (state, "available")),
               json_string_value (json_object_get (state, "reason")));
  else
    show_boot (self, !gtk_switch_get_active (self->boot) && g_object_get_data (process, "changes"), TRUE,
               g_strstrip (complaint));
  json_decref (state);
}

static void
run_autostart (HelmPreferencesDialog *self, const char *verb)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *program = helm_sibling_program ("gridhelmctl");
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GError) error = NULL;

  g_subprocess_launcher_setenv (launcher, "GRIDHELM_GRID", self->grid_name, TRUE);
  process = g_subprocess_launcher_spawn (launcher, &error, program, "autostart", verb, "--json", NULL);
  if (!process)
    {
      show_boot (self, FALSE, FALSE, error->message);
      return;
    }
  gtk_widget_set_sensitive (GTK_WIDGET (self->boot), FALSE);
  g_object_set_data (G_OBJECT (process), "changes", GINT_TO_POINTER (!g_str_equal (verb, "status")));
  g_subprocess_communicate_utf8_async (process, NULL, self->cancellable, on_autostart_ran, self);
}

static void
on_boot_toggled (HelmPreferencesDialog *self)
{
  if (!self->refreshing)
    run_autostart (self, gtk_switch_get_active (self->boot) ? "on" : "off");
}

void
helm_preferences_dialog_present (GtkWindow *parent, HelmGridModel *grid)
{
  HelmPreferencesDialog *self = g_object_new (HELM_TYPE_PREFERENCES_DIALOG, "transient-for", parent, NULL);
  const char *machine = helm_site_get_name (helm_uplink_get_site (helm_grid_model_get_uplink (grid)));
  g_autofree char *advice =
      machine ? g_strdup_printf (_ ("Run “gridhelmctl autostart on” on %s"), machine) : NULL;

  self->grid_name = g_strdup (helm_grid_model_get_name (grid));
  if (machine)
    show_boot (self, FALSE, FALSE, advice);
  else
    run_autostart (self, "status");
  gtk_window_present (GTK_WINDOW (self));
}

static void
helm_preferences_dialog_dispose (GObject *object)
{
  HelmPreferencesDialog *self = HELM_PREFERENCES_DIALOG (object);

  helm_cancel (&self->cancellable);
  g_clear_pointer (&self->grid_name, g_free);
  G_OBJECT_CLASS (helm_preferences_dialog_parent_class)->dispose (object);
}

static void
helm_preferences_dialog_class_init (HelmPreferencesDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_preferences_dialog_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("preferences-dialog"));
  gtk_widget_class_bind_template_child (widget_class, HelmPreferencesDialog, notifications);
  gtk_widget_class_bind_template_child (widget_class, HelmPreferencesDialog, boot_row);
  gtk_widget_class_bind_template_child (widget_class, HelmPreferencesDialog, boot);
  gtk_widget_class_bind_template_callback (widget_class, on_boot_toggled);
}

static void
helm_preferences_dialog_init (HelmPreferencesDialog *self)
{
  self->cancellable = g_cancellable_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  add_kind (self, "done", _ ("A job is done"));
  add_kind (self, "failed", _ ("A job fails"));
  add_kind (self, "deleted", _ ("A job is deleted"));
  add_kind (self, "stuck", _ ("A job stalls or is in error"));
  add_kind (self, "hosts", _ ("A host is lost or quarantined"));
}
