#include "config.h"

#include "common/text.h"
#include "ui/model/item.h"

struct _HelmItem
{
  GObject parent_instance;
  const HelmRecordType *type;
  gpointer row; /* strings are interned: a long queue repeats the same few owners and names */
};

G_DEFINE_FINAL_TYPE (HelmItem, helm_item, G_TYPE_OBJECT)

static guint changed_signal;

static gboolean
is_string (const HelmField *field)
{
  return field->type == HELM_FIELD_TEXT || field->type == HELM_FIELD_STRING;
}

static void
release_string (char *string)
{
  if (string && *string)
    g_ref_string_release (string);
}

static gboolean
assign_string (char **cell, const char *value)
{
  if (g_strcmp0 (*cell, value) == 0)
    return FALSE;
  release_string (*cell);
  *cell = *value ? g_ref_string_new_intern (value) : (char *) "";
  return TRUE;
}

static gboolean
assign (HelmItem *self, gconstpointer row)
{
  gboolean changed = FALSE;

  for (guint i = 0; i < self->type->n_fields; i++)
    {
      const HelmField *field = &self->type->fields[i];
      gpointer to = G_STRUCT_MEMBER_P (self->row, field->offset);
      gconstpointer from = G_STRUCT_MEMBER_P (row, field->offset);
      gsize size = field->type == HELM_FIELD_BOOL ? sizeof (gboolean) : sizeof (gint64);

      if (is_string (field))
        changed |= assign_string (to, helm_or_empty (*(const char *const *) from));
      else if (memcmp (to, from, size) != 0)
        {
          memcpy (to, from, size);
          changed = TRUE;
        }
    }
  return changed;
}

HelmItem *
helm_item_new (const HelmRecordType *type, gconstpointer row)
{
  HelmItem *self = g_object_new (HELM_TYPE_ITEM, NULL);

  self->type = type;
  self->row = g_malloc0 (type->size);
  assign (self, row);
  return self;
}

void
helm_item_update (HelmItem *self, gconstpointer row)
{
  if (assign (self, row))
    g_signal_emit (self, changed_signal, 0);
}

gconstpointer
helm_item_get_row (HelmItem *self)
{
  return self->row;
}

static void
helm_item_finalize (GObject *object)
{
  HelmItem *self = HELM_ITEM (object);

  for (guint i = 0; i < self->type->n_fields; i++)
    if (is_string (&self->type->fields[i]))
      release_string (G_STRUCT_MEMBER (char *, self->row, self->type->fields[i].offset));
  g_free (self->row);
  G_OBJECT_CLASS (helm_item_parent_class)->finalize (object);
}

static void
helm_item_class_init (HelmItemClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_item_finalize;
  changed_signal =
      g_signal_new ("changed", HELM_TYPE_ITEM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
helm_item_init (HelmItem *self)
{
}
