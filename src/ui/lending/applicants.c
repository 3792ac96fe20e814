#include "config.h"

#include "common/lending.h"
#include "common/table.h"
#include "ui/clusters/abilities.h"
#include "ui/lending/applicants.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

#define HELM_TYPE_APPLICANTS (helm_applicants_get_type ())
G_DECLARE_FINAL_TYPE (HelmApplicants, helm_applicants, HELM, APPLICANTS, AdwBin)

struct _HelmApplicants
{
  AdwBin parent_instance;
  GtkListBox *list;
  HelmGridModel *grid;
  GVariant *shown; /* the reply that the rows were made from */
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (HelmApplicants, helm_applicants, ADW_TYPE_BIN)

/* The owner goes with the name, in case another user's machine has taken that over meanwhile. */
static void
add_button (HelmApplicants *self, AdwActionRow *row, const HelmApplicant *applicant, gboolean approve)
{
  GVariant *body = helm_dict_new ("name", g_variant_new_string (applicant->name), "owner",
                                  g_variant_new_string (applicant->owner), "approve",
                                  g_variant_new_boolean (approve), NULL);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  GtkWidget *button = g_object_new (
      GTK_TYPE_BUTTON, "label", approve ? _ ("Approve") : _ ("Reject"), "valign", GTK_ALIGN_CENTER,
      "action-target", g_variant_new ("(s@a{sv})", "join-decide", body), "action-name", "grid.send", NULL);

  helm_widget_set_style (button, "suggested-action", approve);
  gtk_accessible_reset_relation (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
  helm_widget_set_accessible_name (button, approve ? _ ("Approve %s") : _ ("Reject %s"), applicant->name);
  /* The action decides whether the button itself is sensitive. */
  gtk_box_append (GTK_BOX (box), button);
  helm_widget_require (box, self->grid, "join-decide");
  adw_action_row_add_suffix (row, box);
}

static void
add_row (HelmApplicants *self, const HelmApplicant *applicant)
{
  g_autofree char *title =
      g_markup_printf_escaped (_ ("%s, a machine of %s, asks to join"), applicant->name, applicant->owner);
  g_autofree char *processors = g_strdup_printf (
      ngettext ("%d processor", "%d processors", (gulong) applicant->num_proc), (int) applicant->num_proc);
  g_autofree char *subtitle = g_markup_printf_escaped (
      "%s · %s · %s",
      applicant->guests ? _ ("For its owner’s jobs and those that opt in") : _ ("For its owner’s jobs only"),
      processors, applicant->system);
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "subtitle", subtitle, "title-lines",
                                    1, "subtitle-lines", 1, NULL);

  add_button (self, row, applicant, FALSE);
  add_button (self, row, applicant, TRUE);
  gtk_list_box_append (self->list, GTK_WIDGET (row));
}

static void
on_listed (GVariant *body, const GError *error, gpointer data)
{
  HelmApplicants *self = data;
  g_autoptr (HelmTable) table =
      body ? helm_table_new (body, "applicants", helm_applicant_type (), NULL) : NULL;

  if (body && self->shown && g_variant_equal (body, self->shown))
    return;
  g_clear_pointer (&self->shown, g_variant_unref);
  self->shown = body ? g_variant_ref (body) : NULL;
  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index (self->list, 0));)
    gtk_list_box_remove (self->list, GTK_WIDGET (row));
  for (gsize i = 0; table && i < table->n_rows; i++)
    add_row (self, helm_table_row (table, HelmApplicant, i));
  gtk_widget_set_visible (GTK_WIDGET (self), table && table->n_rows > 0);
}

static void
fetch (HelmApplicants *self)
{
  if (self->grid && helm_grid_has (self->grid, "join-list"))
    helm_uplink_call (helm_grid_model_get_uplink (self->grid), "join-list", NULL,
                      helm_cancel_and_renew (&self->cancellable), on_listed, self);
}

static void
on_changes (HelmApplicants *self, GVariant *body)
{
  if (helm_dict_get_bool (body, "settings"))
    fetch (self);
}

GtkWidget *
helm_applicants_new (HelmGridModel *grid)
{
  HelmApplicants *self = g_object_new (HELM_TYPE_APPLICANTS, NULL);
  HelmUplink *uplink = helm_grid_model_get_uplink (grid);

  self->grid = g_object_ref (grid);
  g_signal_connect_object (uplink, "event::snapshot", G_CALLBACK (fetch), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (uplink, "event::changes", G_CALLBACK (on_changes), self, G_CONNECT_SWAPPED);
  fetch (self);
  return GTK_WIDGET (self);
}

static void
helm_applicants_dispose (GObject *object)
{
  HelmApplicants *self = HELM_APPLICANTS (object);

  helm_cancel (&self->cancellable);
  g_clear_pointer (&self->shown, g_variant_unref);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_applicants_parent_class)->dispose (object);
}

static void
helm_applicants_class_init (HelmApplicantsClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = helm_applicants_dispose;
  gtk_widget_class_set_template_from_resource (GTK_WIDGET_CLASS (klass),
                                               HELM_TEMPLATE ("lending/applicants"));
  gtk_widget_class_bind_template_child (GTK_WIDGET_CLASS (klass), HelmApplicants, list);
}

static void
helm_applicants_init (HelmApplicants *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
