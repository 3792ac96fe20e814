#include "config.h"

#include "common/text.h"
#include "ui/widgets/note-list.h"
#include "ui/widgets/status-label.h"

struct _HelmNoteList
{
  AdwBin parent_instance;
  GtkListBox *box;
  GtkLabel *placeholder;
  int n_added;
};

G_DEFINE_FINAL_TYPE (HelmNoteList, helm_note_list, ADW_TYPE_BIN)

void
helm_note_list_add (HelmNoteList *self, HelmStatus status, const char *title, const char *subtitle,
                    const char *action, GVariant *target)
{
  GtkListBoxRow *row = gtk_list_box_get_row_at_index (self->box, self->n_added++);

  if (!row)
    {
      GtkWidget *label = g_object_new (HELM_TYPE_STATUS_LABEL, NULL);

      row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, NULL);
      adw_action_row_add_suffix (ADW_ACTION_ROW (row), label);
      g_object_set_data (G_OBJECT (row), "status", label);
      gtk_list_box_append (self->box, GTK_WIDGET (row));
    }
  g_object_set (row, "title", title, "subtitle", helm_or_empty (subtitle), "activatable", action != NULL,
                NULL);
  helm_status_label_set (g_object_get_data (G_OBJECT (row), "status"), status);
  gtk_actionable_set_action_target_value (GTK_ACTIONABLE (row), target);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), action);
}

void
helm_note_list_end (HelmNoteList *self, const char *placeholder)
{
  GtkListBoxRow *row;

  while ((row = gtk_list_box_get_row_at_index (self->box, self->n_added)))
    gtk_list_box_remove (self->box, GTK_WIDGET (row));
  gtk_label_set_text (self->placeholder, placeholder);
  self->n_added = 0;
}

static void
helm_note_list_class_init (HelmNoteListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("note-list"));
  gtk_widget_class_bind_template_child (widget_class, HelmNoteList, box);
  gtk_widget_class_bind_template_child (widget_class, HelmNoteList, placeholder);
}

static void
helm_note_list_init (HelmNoteList *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
