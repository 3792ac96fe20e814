#include "config.h"

#include "ui/charts/refresher.h"
#include "ui/grid-actions.h"
#include "ui/overview/attention.h"
#include "ui/overview/concerns.h"
#include "ui/roles/rights.h"

#include <glib/gi18n-lib.h>

#define DELAY_MS 250

typedef struct
{
  AdwActionRow *row;
  GtkWidget *buttons[HELM_MAX_REMEDIES];
  gboolean current;
} Line;

struct _HelmAttention
{
  AdwBin parent_instance;
  GtkListBox *list;
  GtkWidget *all_well;

  HelmGridModel *grid;
  HelmRefresher *refresher;
  GHashTable *lines; /* a concern's key → Line */
};

G_DEFINE_FINAL_TYPE (HelmAttention, helm_attention, ADW_TYPE_BIN)

static Line *
add_line (HelmAttention *self, const HelmConcern *concern, int place)
{
  GtkWidget *icon = g_object_new (GTK_TYPE_IMAGE, "icon-name", concern->icon, "accessible-role",
                                  GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
  Line *line = g_new0 (Line, 1);

  line->row = g_object_new (ADW_TYPE_ACTION_ROW, "title-lines", 2, "subtitle-lines", 3, NULL);
  gtk_widget_add_css_class (icon, "error");
  adw_action_row_add_prefix (line->row, icon);
  for (guint i = 0; i < concern->n_remedies; i++)
    {
      line->buttons[i] = g_object_new (GTK_TYPE_BUTTON, "label", concern->remedies[i].verb, "valign",
                                       GTK_ALIGN_CENTER, NULL);
      adw_action_row_add_suffix (line->row, line->buttons[i]);
    }
  gtk_list_box_insert (self->list, GTK_WIDGET (line->row), place);
  g_hash_table_insert (self->lines, g_strdup (concern->key), line);
  return line;
}

static void
show_concern (HelmGridModel *grid, Line *line, const HelmConcern *concern)
{
  g_autofree char *title = g_markup_escape_text (concern->title, -1);
  g_autofree char *detail = g_markup_escape_text (concern->detail, -1);

  if (!g_str_equal (title, adw_preferences_row_get_title (ADW_PREFERENCES_ROW (line->row))))
    adw_preferences_row_set_title (ADW_PREFERENCES_ROW (line->row), title);
  adw_action_row_set_subtitle (line->row, detail);
  for (guint i = 0; i < concern->n_remedies; i++)
    {
      gtk_actionable_set_action_target_value (GTK_ACTIONABLE (line->buttons[i]), concern->remedies[i].target);
      gtk_actionable_set_action_name (GTK_ACTIONABLE (line->buttons[i]), concern->remedies[i].action);
      gtk_widget_set_visible (line->buttons[i], !helm_action_get_refusal (grid, concern->remedies[i].action,
                                                                          concern->remedies[i].target));
    }
}

static gboolean
remove_if_past (gpointer key, gpointer data, gpointer list)
{
  Line *line = data;
  gboolean past = !line->current;

  if (past)
    gtk_list_box_remove (list, GTK_WIDGET (line->row));
  line->current = FALSE;
  return past;
}

static void
refresh (gpointer data)
{
  HelmAttention *self = data;
  g_autoptr (GArray) concerns = helm_concerns_find (self->grid);
  int place = 0;

  for (guint i = 0; i < concerns->len; i++)
    {
      const HelmConcern *concern = &g_array_index (concerns, HelmConcern, i);
      Line *line = g_hash_table_lookup (self->lines, concern->key);

      if (!line)
        line = add_line (self, concern, place);
      line->current = TRUE;
      place = gtk_list_box_row_get_index (GTK_LIST_BOX_ROW (line->row)) + 1;
      show_concern (self->grid, line, concern);
    }
  g_hash_table_foreach_remove (self->lines, remove_if_past, self->list);
  gtk_widget_set_visible (self->all_well, concerns->len == 0);
}

static void
on_changed (HelmAttention *self)
{
  helm_refresher_request (self->refresher, DELAY_MS);
}

void
helm_attention_set_grid (HelmAttention *self, HelmGridModel *grid)
{
  self->grid = g_object_ref (grid);
  self->refresher = helm_refresher_new (self, refresh, self);
  g_signal_connect_object (grid, "hosts-changed", G_CALLBACK (on_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (grid, "jobs-changed", G_CALLBACK (on_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (on_changed), self,
                           G_CONNECT_SWAPPED);
  helm_refresher_request (self->refresher, 0);
}

static void
on_delete (GtkWidget *widget, const char *action, GVariant *ids)
{
  guint n = g_variant_n_children (ids);
  g_autofree const char **names = g_variant_get_strv (ids, NULL);
  g_autofree char *heading = NULL;

  if (n == 1)
    {
      gtk_widget_activate_action (widget, "grid.delete-job", "x", g_ascii_strtoll (names[0], NULL, 10));
      return;
    }
  heading = g_strdup_printf (ngettext ("Delete %u Job?", "Delete %u Jobs?", n), n);
  helm_confirm_request (
      widget, heading,
      _ ("They leave the queue with all their tasks, and their processes are ended on every host. Their output files stay."),
      _ ("_Delete"), "job-control",
      helm_dict_new ("action", g_variant_new_string ("delete"), "targets", ids, NULL));
}

static void
helm_attention_finalize (GObject *object)
{
  HelmAttention *self = HELM_ATTENTION (object);

  g_clear_pointer (&self->refresher, helm_refresher_free);
  g_hash_table_unref (self->lines);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_attention_parent_class)->finalize (object);
}

static void
helm_attention_class_init (HelmAttentionClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_attention_finalize;
  gtk_widget_class_install_action (widget_class, "attention.delete", "as", on_delete);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/attention"));
  gtk_widget_class_bind_template_child (widget_class, HelmAttention, list);
  gtk_widget_class_bind_template_child (widget_class, HelmAttention, all_well);
}

static void
helm_attention_init (HelmAttention *self)
{
  self->lines = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  gtk_widget_init_template (GTK_WIDGET (self));
}
