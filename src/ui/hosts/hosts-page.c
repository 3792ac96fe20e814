#include "config.h"

#include "ui/clusters/abilities.h"
#include "ui/hosts/comparison.h"
#include "ui/hosts/host-card.h"
#include "ui/hosts/host-page.h"
#include "ui/hosts/host-table.h"
#include "ui/hosts/hosts-page.h"
#include "ui/lending/applicants.h"
#include "ui/network/network-view.h"
#include "ui/preferences.h"

#define MAX_CARDS_BY_DEFAULT 24

struct _HelmHostsPage
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkBox *all;
  GtkStack *views;
  GtkGridView *cards;
  GtkColumnView *table;
  AdwBin *compare_bin;
  AdwBin *network_bin;
  GtkWidget *network_button;
  AdwBin *host_bin;
  GtkWidget *open_button;
  HelmGridModel *grid;
  GtkSelectionModel *selection; /* the table's, once that has been shown */
  gboolean view_settled;
};

G_DEFINE_FINAL_TYPE (HelmHostsPage, helm_hosts_page, ADW_TYPE_BIN)

enum
{
  PROP_VIEW = 1
};

static const char *
get_selected_name (HelmHostsPage *self, guint nth)
{
  g_autoptr (GtkBitset) selected =
      self->selection ? gtk_selection_model_get_selection (self->selection) : NULL;
  g_autoptr (HelmItem) item =
      selected && nth < gtk_bitset_get_size (selected)
          ? g_list_model_get_item (G_LIST_MODEL (self->selection), gtk_bitset_get_nth (selected, nth))
          : NULL;

  return item ? ((const HelmHostRow *) helm_item_get_row (item))->name : NULL;
}

static void
on_selected (HelmHostsPage *self)
{
  gboolean one = g_str_equal (gtk_stack_get_visible_child_name (self->views), "table") &&
                 get_selected_name (self, 0) && !get_selected_name (self, 1);

  gtk_widget_set_visible (self->open_button, one);
  if (one)
    helm_button_aim (self->open_button, "win.show-host", get_selected_name (self, 0));
}

/* The hosts selected in the table, or at first the first few. */
static void
compare_hosts (HelmHostsPage *self)
{
  GtkWidget *comparison = adw_bin_get_child (self->compare_bin);
  const char *names[HELM_MAX_COMPARED_HOSTS + 1] = { NULL };

  for (guint i = 0; i < HELM_MAX_COMPARED_HOSTS; i++)
    {
      const HelmHostRow *host =
          comparison ? NULL : helm_item_list_get_row (helm_grid_model_get_hosts (self->grid), i);

      names[i] = get_selected_name (self, 0) || !host ? get_selected_name (self, i) : host->name;
    }
  if (!comparison)
    {
      comparison = g_object_new (HELM_TYPE_COMPARISON, NULL);
      helm_comparison_set_grid (HELM_COMPARISON (comparison), self->grid);
      adw_bin_set_child (self->compare_bin, comparison);
    }
  if (names[0])
    helm_comparison_set_hosts (HELM_COMPARISON (comparison), names);
}

/* Views are filled when first shown: a large grid should not pay for cards. */
static void
show_view (HelmHostsPage *self, const char *view)
{
  if (g_str_equal (view, "compare"))
    compare_hosts (self);
  else if (g_str_equal (view, "network") && !adw_bin_get_child (self->network_bin))
    adw_bin_set_child (self->network_bin, helm_network_view_new (self->grid));
  else if (g_str_equal (view, "table") && !self->selection)
    {
      self->selection = helm_host_table_set_up (self->table, self->grid);
      g_signal_connect_object (self->selection, "selection-changed", G_CALLBACK (on_selected), self,
                               G_CONNECT_SWAPPED);
    }
  else if (g_str_equal (view, "cards") && !gtk_grid_view_get_model (self->cards))
    helm_item_view_fill_list (self->cards, helm_grid_model_get_hosts (self->grid), HELM_TYPE_HOST_CARD,
                              self->grid);
  gtk_stack_set_visible_child_name (self->views, view);
  on_selected (self);
  g_object_notify (G_OBJECT (self), "view");
}

static void
on_hosts_changed (HelmHostsPage *self)
{
  guint n_hosts = g_list_model_get_n_items (G_LIST_MODEL (helm_grid_model_get_hosts (self->grid)));
  GtkWidget *page = adw_bin_get_child (self->host_bin);
  const HelmHostRow *shown = page ? helm_item_view_get_row (page) : NULL;

  if (!self->view_settled && n_hosts > 0)
    {
      self->view_settled = TRUE;
      show_view (self, helm_preference_get_bool ("hosts", "table", n_hosts > MAX_CARDS_BY_DEFAULT) ? "table"
                                                                                                   : "cards");
    }
  if (shown && helm_grid_model_find_host (self->grid, shown->name) == shown)
    return;
  adw_bin_set_child (self->host_bin, NULL);
  gtk_stack_set_visible_child_name (self->stack, n_hosts > 0 ? "all" : "empty");
}

static void
on_back (GtkWidget *widget, const char *action, GVariant *parameter)
{
  adw_bin_set_child (HELM_HOSTS_PAGE (widget)->host_bin, NULL);
  on_hosts_changed (HELM_HOSTS_PAGE (widget));
}

static void
on_card_activated (HelmHostsPage *self, guint position)
{
  const HelmHostRow *host = helm_item_list_get_row (helm_grid_model_get_hosts (self->grid), position);

  helm_hosts_page_show_host (self, host->name);
}

void
helm_hosts_page_show_host (HelmHostsPage *self, const char *name)
{
  HelmItem *item =
      helm_item_list_find (helm_grid_model_get_hosts (self->grid), &(HelmHostRow){ .name = (char *) name });
  HelmItemView *page;

  if (!item)
    return;
  page = g_object_new (HELM_TYPE_HOST_PAGE, NULL);
  adw_bin_set_child (self->host_bin, GTK_WIDGET (page));
  helm_item_view_set_grid (page, self->grid);
  helm_item_view_set_item (page, item);
  gtk_stack_set_visible_child_name (self->stack, "host");
  gtk_widget_child_focus (GTK_WIDGET (page), GTK_DIR_TAB_FORWARD);
}

void
helm_hosts_page_probe_link (HelmHostsPage *self, const char *hosts)
{
  on_back (GTK_WIDGET (self), NULL, NULL);
  show_view (self, "network");
  helm_network_view_probe (HELM_NETWORK_VIEW (adw_bin_get_child (self->network_bin)), hosts);
}

GtkWidget *
helm_hosts_page_new (HelmGridModel *grid)
{
  HelmHostsPage *self = g_object_new (HELM_TYPE_HOSTS_PAGE, NULL);

  self->grid = g_object_ref (grid);
  gtk_box_prepend (self->all, helm_applicants_new (grid));
  helm_widget_show_if_grid_has (self->network_button, grid, "network-show");
  g_signal_connect_object (grid, "hosts-changed", G_CALLBACK (on_hosts_changed), self, G_CONNECT_SWAPPED);
  on_hosts_changed (self);
  return GTK_WIDGET (self);
}

static void
helm_hosts_page_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  HelmHostsPage *self = HELM_HOSTS_PAGE (object);

  g_value_set_string (value, self->grid ? gtk_stack_get_visible_child_name (self->views) : "cards");
}

static void
helm_hosts_page_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  const char *view = g_value_get_string (value);

  show_view (HELM_HOSTS_PAGE (object), view);
  if (g_str_equal (view, "table") || g_str_equal (view, "cards"))
    helm_preference_set_bool ("hosts", "table", g_str_equal (view, "table"));
}

static void
helm_hosts_page_dispose (GObject *object)
{
  g_clear_object (&HELM_HOSTS_PAGE (object)->grid);
  G_OBJECT_CLASS (helm_hosts_page_parent_class)->dispose (object);
}

static void
helm_hosts_page_class_init (HelmHostsPageClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = helm_hosts_page_get_property;
  object_class->set_property = helm_hosts_page_set_property;
  object_class->dispose = helm_hosts_page_dispose;
  g_object_class_install_property (
      object_class, PROP_VIEW,
      g_param_spec_string ("view", NULL, NULL, "cards", G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  gtk_widget_class_install_property_action (widget_class, "hosts.view", "view");
  gtk_widget_class_install_action (widget_class, "hosts.back", NULL, on_back);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "hosts.back", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Left, GDK_ALT_MASK, "hosts.back", NULL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("hosts-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, all);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, views);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, cards);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, table);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, compare_bin);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, network_bin);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, network_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, host_bin);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, open_button);
  gtk_widget_class_bind_template_callback (widget_class, on_card_activated);
}

static void
helm_hosts_page_init (HelmHostsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
