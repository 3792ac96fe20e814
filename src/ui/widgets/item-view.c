#include "config.h"

#include "ui/widgets/item-view.h"

typedef struct
{
  HelmGridModel *grid;
  HelmItem *item;
  GtkListItem *list_item;
  gpointer context;
} HelmItemViewPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (HelmItemView, helm_item_view, ADW_TYPE_BIN)

typedef struct
{
  GType type;
  HelmGridModel *grid;
  gpointer context;
} Recipe;

static HelmItemViewPrivate *
private_of (gpointer self)
{
  return helm_item_view_get_instance_private (HELM_ITEM_VIEW (self));
}

HelmGridModel *
helm_item_view_get_grid (gpointer self)
{
  return private_of (self)->grid;
}

gpointer
helm_item_view_get_context (gpointer self)
{
  return private_of (self)->context;
}

HelmItem *
helm_item_view_get_item (gpointer self)
{
  return private_of (self)->item;
}

gconstpointer
helm_item_view_get_row (gpointer self)
{
  return private_of (self)->item ? helm_item_get_row (private_of (self)->item) : NULL;
}

guint
helm_item_view_get_position (gpointer self)
{
  return gtk_list_item_get_position (private_of (self)->list_item);
}

void
helm_item_view_refresh (HelmItemView *self)
{
  if (private_of (self)->item)
    HELM_ITEM_VIEW_GET_CLASS (self)->refresh (self, helm_item_view_get_row (self));
}

void
helm_item_view_set_grid (HelmItemView *self, HelmGridModel *grid)
{
  g_set_object (&private_of (self)->grid, grid);
}

void
helm_item_view_set_item (HelmItemView *self, HelmItem *item)
{
  HelmItemViewClass *klass = HELM_ITEM_VIEW_GET_CLASS (self);
  HelmItemViewPrivate *priv = private_of (self);

  if (priv->item == item)
    return;
  if (priv->item)
    {
      g_signal_handlers_disconnect_by_data (priv->item, self);
      if (klass->unbind)
        klass->unbind (self, helm_item_get_row (priv->item));
    }
  g_set_object (&priv->item, item);
  if (!item)
    return;
  g_signal_connect_swapped (item, "changed", G_CALLBACK (helm_item_view_refresh), self);
  if (klass->bind)
    klass->bind (self, helm_item_get_row (item));
  helm_item_view_refresh (self);
}

static void
on_setup (GtkListItemFactory *factory, GtkListItem *list_item, const Recipe *recipe)
{
  HelmItemView *self = g_object_new (recipe->type, NULL);

  helm_item_view_set_grid (self, recipe->grid);
  private_of (self)->context = recipe->context;
  private_of (self)->list_item = list_item;

  gtk_list_item_set_child (list_item, GTK_WIDGET (self));
}

static void
on_bind (GtkListItemFactory *factory, GtkListItem *list_item)
{
  helm_item_view_set_item (HELM_ITEM_VIEW (gtk_list_item_get_child (list_item)),
                           gtk_list_item_get_item (list_item));
}

static void
on_unbind (GtkListItemFactory *factory, GtkListItem *list_item)
{
  helm_item_view_set_item (HELM_ITEM_VIEW (gtk_list_item_get_child (list_item)), NULL);
}

static void
recipe_free (gpointer data, GClosure *closure)
{
  g_autofree Recipe *recipe = data;

  g_clear_object (&recipe->grid);
}

GtkListItemFactory *
helm_item_view_factory_new (GType type, HelmGridModel *grid, gpointer context)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  Recipe recipe = { type, grid ? g_object_ref (grid) : NULL, context };

  g_signal_connect_data (factory, "setup", G_CALLBACK (on_setup), g_memdup2 (&recipe, sizeof recipe),
                         recipe_free, 0);
  g_signal_connect (factory, "bind", G_CALLBACK (on_bind), NULL);
  g_signal_connect (factory, "unbind", G_CALLBACK (on_unbind), NULL);
  return factory;
}

void
helm_item_view_fill_list (gpointer list, gpointer model, GType type, HelmGridModel *grid)
{
  g_autoptr (GtkListItemFactory) factory = helm_item_view_factory_new (type, grid, NULL);
  g_autoptr (GtkNoSelection) rows = gtk_no_selection_new (g_object_ref (model));

  g_object_set (list, "factory", factory, "model", rows, NULL);
}

static void
helm_item_view_dispose (GObject *object)
{
  helm_item_view_set_item (HELM_ITEM_VIEW (object), NULL);
  g_clear_object (&private_of (object)->grid);
  G_OBJECT_CLASS (helm_item_view_parent_class)->dispose (object);
}

static void
helm_item_view_class_init (HelmItemViewClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = helm_item_view_dispose;
}

static void
helm_item_view_init (HelmItemView *self)
{
}
