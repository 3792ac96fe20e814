#include "config.h"

#include "ui/model/item-list.h"

struct _HelmItemList
{
  GObject parent_instance;
  const HelmRecordType *type;
  GCompareFunc compare;
  GArray *items; /* of HelmItem *; unlike a GPtrArray it can insert many at once */
};

static void list_model_init (GListModelInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (HelmItemList, helm_item_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static HelmItem *
item_at (HelmItemList *self, guint position)
{
  return g_array_index (self->items, HelmItem *, position);
}

gconstpointer
helm_item_list_get_row (HelmItemList *self, guint position)
{
  return position < self->items->len ? helm_item_get_row (item_at (self, position)) : NULL;
}

/* The end of the list comes after every row. */
static int
compare_at (HelmItemList *self, gconstpointer row, guint position)
{
  return position < self->items->len ? self->compare (row, helm_item_list_get_row (self, position)) : -1;
}

/* Where @row is, or would go. */
static guint
locate (HelmItemList *self, gconstpointer row)
{
  guint low = 0;
  guint high = self->items->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (compare_at (self, row, middle) > 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static void
remove_range (HelmItemList *self, guint position, guint n)
{
  if (n == 0)
    return;
  g_array_remove_range (self->items, position, n);
  g_list_model_items_changed (G_LIST_MODEL (self), position, n, 0);
}

/* Inserts the first of @rows and those after it that belong in the same gap. Returns how many. */
static guint
insert_run (HelmItemList *self, guint position, const gconstpointer *rows, gsize n_rows)
{
  g_autoptr (GPtrArray) run = g_ptr_array_new ();

  while (run->len < n_rows && compare_at (self, rows[run->len], position) < 0 &&
         (run->len == 0 || self->compare (rows[run->len - 1], rows[run->len]) != 0))
    g_ptr_array_add (run, helm_item_new (self->type, rows[run->len]));
  g_array_insert_vals (self->items, position, run->pdata, run->len);
  g_list_model_items_changed (G_LIST_MODEL (self), position, 0, run->len);
  return run->len;
}

static int
compare_pointed (gconstpointer a, gconstpointer b, gpointer data)
{
  HelmItemList *self = data;

  return self->compare (*(const gconstpointer *) a, *(const gconstpointer *) b);
}

void
helm_item_list_merge (HelmItemList *self, const HelmTable *table, HelmMerge merge)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_sized_new (table->n_rows);
  guint n_settled = 0;

  for (gsize i = 0; i < table->n_rows; i++)
    g_ptr_array_add (rows, (char *) table->rows + i * self->type->size);
  g_ptr_array_sort_with_data (rows, compare_pointed, self);

  for (guint i = 0; i < rows->len;)
    {
      guint position = locate (self, rows->pdata[i]);
      guint n = 1;

      if (merge == HELM_MERGE_WHOLE && position > n_settled)
        {
          remove_range (self, n_settled, position - n_settled);
          position = n_settled;
        }
      if (compare_at (self, rows->pdata[i], position) == 0)
        helm_item_update (item_at (self, position), rows->pdata[i]);
      else
        n = insert_run (self, position, (const gconstpointer *) rows->pdata + i, rows->len - i);
      i += n;
      n_settled = position + n;
    }
  if (merge == HELM_MERGE_WHOLE)
    remove_range (self, n_settled, self->items->len - n_settled);
}

void
helm_item_list_put (HelmItemList *self, gconstpointer row)
{
  helm_item_list_merge (self, &(HelmTable){ .n_rows = 1, .rows = (gpointer) row }, HELM_MERGE_CHANGES);
}

void
helm_item_list_clear (HelmItemList *self)
{
  remove_range (self, 0, self->items->len);
}

HelmItem *
helm_item_list_find (HelmItemList *self, gconstpointer key)
{
  guint position = locate (self, key);

  return compare_at (self, key, position) == 0 ? item_at (self, position) : NULL;
}

void
helm_item_list_remove (HelmItemList *self, gconstpointer key)
{
  guint position = locate (self, key);

  if (compare_at (self, key, position) == 0)
    remove_range (self, position, 1);
}

HelmItemList *
helm_item_list_new (const HelmRecordType *type, GCompareFunc compare)
{
  HelmItemList *self = g_object_new (HELM_TYPE_ITEM_LIST, NULL);

  self->type = type;
  self->compare = compare;
  return self;
}

static GType
get_item_type (GListModel *model)
{
  return HELM_TYPE_ITEM;
}

static guint
get_n_items (GListModel *model)
{
  return HELM_ITEM_LIST (model)->items->len;
}

static gpointer
get_item (GListModel *model, guint position)
{
  return position < get_n_items (model) ? g_object_ref (item_at (HELM_ITEM_LIST (model), position)) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

static void
clear_item (gpointer element)
{
  g_object_unref (*(HelmItem **) element);
}

static void
helm_item_list_finalize (GObject *object)
{
  g_array_unref (HELM_ITEM_LIST (object)->items);
  G_OBJECT_CLASS (helm_item_list_parent_class)->finalize (object);
}

static void
helm_item_list_class_init (HelmItemListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_item_list_finalize;
}

static void
helm_item_list_init (HelmItemList *self)
{
  self->items = g_array_new (FALSE, FALSE, sizeof (HelmItem *));
  g_array_set_clear_func (self->items, clear_item);
}
