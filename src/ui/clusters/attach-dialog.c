#include "config.h"

#include "common/attachment.h"
#include "common/text.h"
#include "ui/clusters/attach-dialog.h"
#include "ui/clusters/login.h"
#include "ui/grids/grids.h"
#include "ui/widgets/path-row.h"

#include <glib/gi18n-lib.h>

struct _HelmAttachDialog
{
  AdwWindow parent_instance;
  GtkWidget *attach_button;
  GtkWidget *form;
  GtkEditable *name;
  AdwComboRow *engine;
  GtkEditable *via;
  HelmPathRow *ssh_config;
  GtkEditable *setup;
  GtkLabel *error;
  GtkWidget *progress;

  HelmUplink *uplink; /* to the new grid's master, until it is kept or given up */
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (HelmAttachDialog, helm_attach_dialog, ADW_TYPE_WINDOW)

/* NULL for a blank field. */
static char *
read_field (GtkEditable *field)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (field)));

  return *text ? g_steal_pointer (&text) : NULL;
}

static void
refresh (HelmAttachDialog *self)
{
  gtk_widget_set_sensitive (self->attach_button, !self->uplink && *gtk_editable_get_text (self->name));
  gtk_widget_set_sensitive (GTK_WIDGET (self->ssh_config), *gtk_editable_get_text (self->via) != '\0');
  gtk_widget_set_sensitive (self->form, !self->uplink);
  gtk_widget_set_visible (self->progress, self->uplink != NULL);
}

static void
on_edited (HelmAttachDialog *self)
{
  helm_label_show (self->error, NULL);
  refresh (self);
}

static void
release_uplink (gpointer uplink)
{
  helm_uplink_close (uplink);
  g_object_unref (uplink);
}

/* A master that never came up is left alone, and its folder with it. */
static void
on_abandoned_changed (HelmUplink *uplink)
{
  g_signal_handlers_disconnect_by_func (uplink, on_abandoned_changed, NULL);
  if (helm_uplink_get_state (uplink) != HELM_UPLINK_UP)
    {
      g_idle_add_once (release_uplink, uplink);
      return;
    }
  g_signal_connect (uplink, "state-changed", G_CALLBACK (on_abandoned_changed), NULL);
  helm_uplink_call (uplink, "stop", helm_dict_new ("detach", g_variant_new_boolean (TRUE), NULL), NULL, NULL,
                    NULL);
}

/* Removes the grid again, also after the dialog has gone. */
static void
abandon (HelmAttachDialog *self)
{
  HelmUplink *uplink = g_steal_pointer (&self->uplink);

  helm_cancel (&self->cancellable);
  if (!uplink)
    return;
  g_signal_handlers_disconnect_by_data (uplink, self);
  if (helm_uplink_get_state (uplink) == HELM_UPLINK_OPENING)
    g_signal_connect (uplink, "state-changed", G_CALLBACK (on_abandoned_changed), NULL);
  else
    on_abandoned_changed (uplink);
}

static void
fail (HelmAttachDialog *self, const char *message)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);

  abandon (self);
  helm_label_show (self->error, text);
  refresh (self);
}

static void
on_logged_in (GVariant *body, const GError *error, gpointer data)
{
  HelmAttachDialog *self = data;
  GtkWindow *window = gtk_window_get_transient_for (GTK_WINDOW (self));
  g_autoptr (HelmPlace) place = helm_place_copy (helm_uplink_get_place (self->uplink));

  if (error)
    {
      fail (self, error->message);
      return;
    }
  g_signal_handlers_disconnect_by_data (self->uplink, self);
  g_idle_add_once (release_uplink, g_steal_pointer (&self->uplink));
  gtk_window_set_transient_for (GTK_WINDOW (self), NULL);
  gtk_window_destroy (GTK_WINDOW (self));
  helm_grids_switch (window, place);
}

static void
on_state_changed (HelmAttachDialog *self)
{
  if (helm_uplink_get_state (self->uplink) == HELM_UPLINK_UP)
    helm_cluster_log_in (GTK_WINDOW (self), self->uplink, helm_cancel_and_renew (&self->cancellable),
                         on_logged_in, self);
  else if (helm_uplink_get_problem (self->uplink))
    fail (self, helm_uplink_get_problem (self->uplink));
}

static void
on_attach (HelmAttachDialog *self)
{
  g_autoptr (HelmAttachment) attachment = helm_attachment_new ();
  g_autofree char *name = read_field (self->name);
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmPlace) place = name && !self->uplink ? helm_place_new_local (name, &error) : NULL;

  attachment->engine = g_strdup (helm_engine_kinds ()[adw_combo_row_get_selected (self->engine)].name);
  attachment->via = read_field (self->via);
  attachment->ssh_config = attachment->via ? helm_path_row_dup_path (self->ssh_config, NULL) : NULL;
  attachment->setup = read_field (self->setup);
  attachment->interval_s = HELM_DEFAULT_INTERVAL_S;
  if (place && helm_attachment_create (attachment, name, &error))
    {
      self->uplink = helm_uplink_new_for_place (place);
      g_signal_connect_swapped (self->uplink, "state-changed", G_CALLBACK (on_state_changed), self);
      helm_uplink_start (self->uplink);
      on_edited (self);
    }
  if (error)
    fail (self, error->message);
}

void
helm_attach_dialog_show (GtkWindow *window)
{
  HelmAttachDialog *self = g_object_new (HELM_TYPE_ATTACH_DIALOG, "transient-for", window, NULL);

  refresh (self);
  gtk_window_present (GTK_WINDOW (self));
}

static void
helm_attach_dialog_class_init (HelmAttachDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (HELM_TYPE_PATH_ROW);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("attach-dialog"));
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, attach_button);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, form);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, name);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, engine);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, via);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, ssh_config);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, setup);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, error);
  gtk_widget_class_bind_template_child (widget_class, HelmAttachDialog, progress);
  gtk_widget_class_bind_template_callback (widget_class, on_attach);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
  gtk_widget_class_bind_template_callback (widget_class, abandon);
}

static void
helm_attach_dialog_init (HelmAttachDialog *self)
{
  g_autoptr (GtkStringList) titles = gtk_string_list_new (NULL);

  gtk_widget_init_template (GTK_WIDGET (self));
  for (const HelmEngineKind *kind = helm_engine_kinds (); kind->name; kind++)
    gtk_string_list_append (titles, kind->title);
  adw_combo_row_set_model (self->engine, G_LIST_MODEL (titles));
}
