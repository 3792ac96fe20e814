#include "config.h"

#include "common/text.h"
#include "ui/jobs/edit-dialog.h"
#include "ui/submit/options-form.h"

#include <glib/gi18n-lib.h>

struct _HelmEditDialog
{
  AdwWindow parent_instance;
  HelmOptionsForm *form;
  GtkLabel *error;
  HelmUplink *uplink;
  GCancellable *saving;
  HelmJobSpec *spec;
  gint64 id;
};

G_DEFINE_FINAL_TYPE (HelmEditDialog, helm_edit_dialog, ADW_TYPE_WINDOW)

static void
on_saved (GVariant *body, const GError *error, gpointer data)
{
  HelmEditDialog *self = data;

  if (error)
    {
      helm_label_show (self->error, error->message);
      return;
    }
  if (!helm_is_empty (helm_dict_get_text (body, "warning")))
    helm_toast (self, "%s", helm_dict_get_text (body, "warning"));
  gtk_window_destroy (GTK_WINDOW (self));
}

static void
on_save (HelmEditDialog *self)
{
  g_auto (GStrv) values = helm_options_form_dup_changes (self->form);
  g_autoptr (GError) error = NULL;
  GVariant *changes = helm_job_options_diff (self->spec, values, &error);

  if (changes)
    helm_uplink_call (self->uplink, "job-alter",
                      helm_dict_new ("id", g_variant_new_int64 (self->id), "changes", changes, NULL),
                      helm_cancel_and_renew (&self->saving), on_saved, self);
  else
    helm_label_show (self->error, error->message);
}

void
helm_edit_dialog_present (GtkWindow *parent, HelmGridModel *grid, GVariant *shown)
{
  g_autoptr (HelmJobSpec) spec = helm_dict_dup_record (shown, "spec", helm_job_spec_type (), NULL);
  g_autoptr (HelmJobRow) job = helm_dict_dup_record (shown, "row", helm_job_row_type (), NULL);
  g_autofree char *title = NULL;
  HelmEditDialog *self;

  if (!spec || !job)
    return;
  title = g_strdup_printf (_ ("Edit Job %ld"), (long) job->id);
  self = g_object_new (HELM_TYPE_EDIT_DIALOG, "transient-for", parent, "title", title, NULL);
  self->uplink = g_object_ref (helm_grid_model_get_uplink (grid));
  self->id = job->id;
  self->spec = g_steal_pointer (&spec);
  g_clear_pointer (&self->spec->env,
                   g_strfreev); /* not offered here, and not always fit to be put as words */
  helm_options_form_require (self->form, grid, "job-alter");
  helm_options_form_show_job (self->form, self->spec);
  gtk_window_present (GTK_WINDOW (self));
}

static void
helm_edit_dialog_dispose (GObject *object)
{
  HelmEditDialog *self = HELM_EDIT_DIALOG (object);

  helm_cancel (&self->saving);
  g_clear_object (&self->uplink);
  g_clear_pointer (&self->spec, helm_job_spec_free);
  G_OBJECT_CLASS (helm_edit_dialog_parent_class)->dispose (object);
}

static void
helm_edit_dialog_class_init (HelmEditDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_edit_dialog_dispose;
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (HELM_TYPE_OPTIONS_FORM);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("edit-dialog"));
  gtk_widget_class_bind_template_child (widget_class, HelmEditDialog, form);
  gtk_widget_class_bind_template_child (widget_class, HelmEditDialog, error);
  gtk_widget_class_bind_template_callback (widget_class, on_save);
}

static void
helm_edit_dialog_init (HelmEditDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  helm_options_form_build (self->form, HELM_FORM_EDIT);
}
