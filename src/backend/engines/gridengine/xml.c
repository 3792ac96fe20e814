#include "config.h"

#include "backend/engines/gridengine/xml.h"

typedef struct
{
  HelmXmlNode *node;
  HelmXmlNode **tail; /* where its next child goes */
} Opened;

struct HelmXml
{
  HelmXmlNode top; /* above the root */
  GPtrArray *nodes;
  GStringChunk *strings;
  GArray *opened;
};

static Opened *
get_innermost (HelmXml *self)
{
  return &g_array_index (self->opened, Opened, self->opened->len - 1);
}

static void
on_start (GMarkupParseContext *context, const char *tag, const char **names, const char **values,
          gpointer data, GError **error)
{
  HelmXml *self = data;
  Opened *parent = get_innermost (self);
  HelmXmlNode *node = g_new (HelmXmlNode, 1);
  Opened opened = { node, &node->children };

  *node = (HelmXmlNode){ g_string_chunk_insert_const (self->strings, tag), "", "" };
  for (gsize i = 0; names[i]; i++)
    if (g_str_equal (names[i], "name"))
      node->name = g_string_chunk_insert_const (self->strings, values[i]);
  g_ptr_array_add (self->nodes, node);
  parent->node->text = "";
  *parent->tail = node;
  parent->tail = &node->next;
  g_array_append_val (self->opened, opened);
}

static void
on_end (GMarkupParseContext *context, const char *tag, gpointer data, GError **error)
{
  HelmXml *self = data;

  g_array_set_size (self->opened, self->opened->len - 1);
}

static void
on_text (GMarkupParseContext *context, const char *text, gsize length, gpointer data, GError **error)
{
  HelmXml *self = data;
  HelmXmlNode *node = get_innermost (self)->node;

  if (!node->children && !*node->text)
    node->text = g_string_chunk_insert_len (self->strings, text, (gssize) length);
}

HelmXml *
helm_xml_parse (const char *text)
{
  static const GMarkupParser parser = { on_start, on_end, on_text };
  g_autoptr (HelmXml) self = g_new0 (HelmXml, 1);
  g_autoptr (GMarkupParseContext) context =
      g_markup_parse_context_new (&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, self, NULL);
  Opened top = { &self->top, &self->top.children };

  self->top.text = "";
  self->nodes = g_ptr_array_new_with_free_func (g_free);
  self->strings = g_string_chunk_new (4096);
  self->opened = g_array_new (FALSE, FALSE, sizeof (Opened));
  g_array_append_val (self->opened, top);
  if (!g_markup_parse_context_parse (context, text, -1, NULL) ||
      !g_markup_parse_context_end_parse (context, NULL) || !self->top.children)
    return NULL;
  return g_steal_pointer (&self);
}

void
helm_xml_free (HelmXml *self)
{
  g_ptr_array_unref (self->nodes);
  g_string_chunk_free (self->strings);
  g_array_unref (self->opened);
  g_free (self);
}

const HelmXmlNode *
helm_xml_get_root (const HelmXml *self)
{
  return self ? self->top.children : NULL;
}
