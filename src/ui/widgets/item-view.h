/* The base of every widget that shows one HelmItem, and the factory that recycles such widgets in long lists.
 */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_ITEM_VIEW (helm_item_view_get_type ())
G_DECLARE_DERIVABLE_TYPE (HelmItemView, helm_item_view, HELM, ITEM_VIEW, AdwBin)

struct _HelmItemViewClass
{
  AdwBinClass parent_class;

  /* Optional: the view gets or loses an item. */
  void (*bind) (HelmItemView *self, gconstpointer row);
  void (*unbind) (HelmItemView *self, gconstpointer row);
  /* After bind, and whenever the item changes. */
  void (*refresh) (HelmItemView *self, gconstpointer row);
};

/* Makes views of @type. They get @grid, which may be NULL, and @context, whose meaning is their own. */
GtkListItemFactory *helm_item_view_factory_new (GType type, HelmGridModel *grid, gpointer context);
/* Shows @model in a GtkListView or GtkGridView without selection. */
void helm_item_view_fill_list (gpointer list, gpointer model, GType type, HelmGridModel *grid);

void helm_item_view_set_grid (HelmItemView *self, HelmGridModel *grid);
void helm_item_view_set_item (HelmItemView *self, HelmItem *item);
/* Does nothing without an item. */
void helm_item_view_refresh (HelmItemView *self);

HelmGridModel *helm_item_view_get_grid (gpointer self);
gpointer helm_item_view_get_context (gpointer self);
/* Both give NULL without an item. */
HelmItem *helm_item_view_get_item (gpointer self);
gconstpointer helm_item_view_get_row (gpointer self);
/* Only for a view that a factory made. */
guint helm_item_view_get_position (gpointer self);
