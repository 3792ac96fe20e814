#include "config.h"

#include "common/text.h"
#include "ui/preferences.h"
#include "ui/widgets/columns.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>

/* A column as one view has it. */
typedef struct
{
  const HelmColumn *column;
  const HelmField *field;
  HelmGridModel *grid; /* kept alive by the column's factory */
  const char *group;
} Binding;

#define HELM_TYPE_CELL (helm_cell_get_type ())
G_DECLARE_FINAL_TYPE (HelmCell, helm_cell, HELM, CELL, HelmItemView)

struct _HelmCell
{
  HelmItemView parent_instance;
};

G_DEFINE_FINAL_TYPE (HelmCell, helm_cell, HELM_TYPE_ITEM_VIEW)

const HelmField *
helm_column_find_field (const HelmColumn *column, const HelmRecordType *type)
{
  for (guint i = 0; i < type->n_fields; i++)
    if (g_str_equal (type->fields[i].name, column->field))
      return &type->fields[i];
  return NULL;
}

HelmSortKey
helm_column_get_key (const HelmColumn *column, const HelmField *field, gconstpointer row, HelmGridModel *grid)
{
  if (column->number)
    return (HelmSortKey){ .number = column->number (row, grid) };
  if (field->type == HELM_FIELD_TEXT)
    return (HelmSortKey){ .text = G_STRUCT_MEMBER (const char *, row, field->offset) };
  return (HelmSortKey){ .number = (double) G_STRUCT_MEMBER (gint64, row, field->offset) };
}

int
helm_sort_key_compare (const HelmSortKey *a, const HelmSortKey *b)
{
  /* Equal strings are interned to one. */
  return a->text != b->text ? helm_compare_names (a->text, b->text)
                            : (a->number > b->number) - (a->number < b->number);
}

static gboolean
on_query_tooltip (GtkInscription *text, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  gtk_tooltip_set_text (tooltip, gtk_inscription_get_text (text));
  return !helm_is_empty (gtk_inscription_get_text (text));
}

/* Setting a tooltip asks the X server where the pointer is, so cells give theirs only on demand. */
void
helm_inscription_add_tooltip (GtkInscription *text)
{
  gtk_widget_set_has_tooltip (GTK_WIDGET (text), TRUE);
  g_signal_connect (text, "query-tooltip", G_CALLBACK (on_query_tooltip), NULL);
}

static void
helm_cell_refresh (HelmItemView *self, gconstpointer row)
{
  const Binding *binding = helm_item_view_get_context (self);
  GtkWidget *child = adw_bin_get_child (ADW_BIN (self));
  g_autofree char *text = NULL;

  if (binding->column->status)
    {
      helm_status_label_set (HELM_STATUS_LABEL (child), binding->column->status (row));
      return;
    }
  if (binding->column->describe)
    text = binding->column->describe (row, binding->grid);
  else
    {
      HelmSortKey key = helm_column_get_key (binding->column, binding->field, row, binding->grid);

      text = key.text ? g_strdup (key.text) : g_strdup_printf ("%.0f", key.number);
    }
  gtk_inscription_set_text (GTK_INSCRIPTION (child), helm_or_empty (text));
}

static void
on_tick (HelmItemView *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    helm_item_view_refresh (self);
}

static void
helm_cell_bind (HelmItemView *self, gconstpointer row)
{
  const Binding *binding = helm_item_view_get_context (self);

  if (adw_bin_get_child (ADW_BIN (self)))
    return;
  adw_bin_set_child (ADW_BIN (self), binding->column->status
                                         ? g_object_new (HELM_TYPE_STATUS_LABEL, NULL)
                                         : g_object_new (GTK_TYPE_INSCRIPTION, "text-overflow",
                                                         GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL));
  if (binding->field && binding->field->type == HELM_FIELD_TEXT && !binding->column->status)
    helm_inscription_add_tooltip (GTK_INSCRIPTION (adw_bin_get_child (ADW_BIN (self))));
  if (binding->column->flags & HELM_COLUMN_LIVE)
    {
      g_signal_connect_object (binding->grid, "tick", G_CALLBACK (on_tick), self, G_CONNECT_SWAPPED);
      g_signal_connect (self, "map", G_CALLBACK (on_tick), NULL);
    }
}

static void
helm_cell_class_init (HelmCellClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_cell_bind;
  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_cell_refresh;
}

static void
helm_cell_init (HelmCell *self)
{
}

static int
compare_items (gconstpointer a, gconstpointer b, gpointer data)
{
  const Binding *binding = data;
  HelmSortKey first, second;

  if (!HELM_IS_ITEM ((gpointer) a))
    {
      g_object_set_data ((GObject *) a, "column", (gpointer) binding->column);
      return -1;
    }
  first = helm_column_get_key (binding->column, binding->field, helm_item_get_row ((HelmItem *) a),
                               binding->grid);
  second = helm_column_get_key (binding->column, binding->field, helm_item_get_row ((HelmItem *) b),
                                binding->grid);
  return helm_sort_key_compare (&first, &second);
}

/* GTK 4.8 does not tell, so the view's sorter is given two objects that the first column it asks will sign.
 */
const HelmColumn *
helm_columns_get_order (GtkColumnView *view, gboolean *descending)
{
  g_autoptr (GObject) a = g_object_new (G_TYPE_OBJECT, NULL);
  g_autoptr (GObject) b = g_object_new (G_TYPE_OBJECT, NULL);

  *descending = gtk_sorter_compare (gtk_column_view_get_sorter (view), a, b) == GTK_ORDERING_LARGER;
  return g_object_get_data (a, "column");
}

void
helm_columns_scroll_to (GtkColumnView *view, guint position)
{
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (view)); child;
       child = gtk_widget_get_next_sibling (child))
    if (GTK_IS_LIST_VIEW (child))
      gtk_widget_activate_action (child, "list.scroll-to-item", "u", position);
}

void
helm_columns_add (GtkColumnView *view, const HelmColumn *columns, const HelmRecordType *type,
                  HelmGridModel *grid, gpointer context)
{
  for (const HelmColumn *column = columns; column->title; column++)
    {
      Binding *binding =
          g_memdup2 (&(Binding){ column, helm_column_find_field (column, type), grid }, sizeof *binding);
      GtkListItemFactory *factory = column->cell_type
                                        ? helm_item_view_factory_new (column->cell_type (), grid, context)
                                        : helm_item_view_factory_new (HELM_TYPE_CELL, grid, binding);
      g_autoptr (GtkColumnViewColumn) shown = gtk_column_view_column_new (_ (column->title), factory);
      g_autoptr (GtkCustomSorter) sorter = gtk_custom_sorter_new (compare_items, binding, NULL);

      g_object_set_data_full (G_OBJECT (shown), "binding", binding, g_free);
      g_object_set (shown, "fixed-width", column->width, "resizable", TRUE, "sorter", sorter, "expand",
                    (column->flags & HELM_COLUMN_EXPAND) != 0, NULL);
      gtk_column_view_append_column (view, shown);
    }
}

/* GTK 4.8 keeps room for a hidden column of fixed width. */
static void
fit_width (GtkColumnViewColumn *shown, const Binding *binding)
{
  gtk_column_view_column_set_fixed_width (
      shown, gtk_column_view_column_get_visible (shown) ? binding->column->width : 0);
}

static void
remember_choice (GtkColumnViewColumn *shown, GParamSpec *pspec, const Binding *binding)
{
  fit_width (shown, binding);
  helm_preference_set_bool (binding->group, binding->column->field,
                            gtk_column_view_column_get_visible (shown));
}

void
helm_columns_offer_choice (GtkColumnView *view, GtkMenuButton *button, const char *group)
{
  GListModel *columns = gtk_column_view_get_columns (view);
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, NULL);

  /* The first column names the row, and always stays. */
  for (guint i = 1; i < g_list_model_get_n_items (columns); i++)
    {
      g_autoptr (GtkColumnViewColumn) shown = g_list_model_get_item (columns, i);
      Binding *binding = g_object_get_data (G_OBJECT (shown), "binding");
      GtkWidget *check = gtk_check_button_new_with_label (gtk_column_view_column_get_title (shown));

      binding->group = group;
      gtk_column_view_column_set_visible (
          shown, helm_preference_get_bool (group, binding->column->field,
                                           !(binding->column->flags & HELM_COLUMN_HIDDEN)));
      fit_width (shown, binding);
      g_object_bind_property (shown, "visible", check, "active",
                              G_BINDING_BIDIRECTIONAL | G_BINDING_SYNC_CREATE);
      g_signal_connect (shown, "notify::visible", G_CALLBACK (remember_choice), binding);
      gtk_box_append (box, check);
    }
  gtk_menu_button_set_popover (button, g_object_new (GTK_TYPE_POPOVER, "child", box, NULL));
}
