#include "config.h"

#include "cli/cli.h"
#include "cli/ctl/requests.h"

static GPtrArray *
try_listing (HelmNoun noun, const char *const *names, const char *const *values, GError **error)
{
  g_autoptr (GVariant) reply = helm_cli_try (
      "object-list",
      helm_dict_new ("noun", helm_variant_new_text (helm_noun_name (noun)), "names",
                     helm_variant_new_texts (names), "values", helm_variant_new_texts (values), NULL),
      error);
  g_autoptr (GVariant) objects = NULL;
  GPtrArray *list;

  if (!reply)
    return NULL;
  g_variant_get_data (reply); /* flattened, so that strings stay where they are */
  objects = g_variant_lookup_value (reply, "objects", G_VARIANT_TYPE ("aa{sv}"));
  list = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);
  for (gsize i = 0; objects && i < g_variant_n_children (objects); i++)
    g_ptr_array_add (list, g_variant_get_child_value (objects, i));
  return list;
}

static GPtrArray *
list_or_die (HelmNoun noun, const char *const *names, const char *const *values)
{
  g_autoptr (GError) error = NULL;
  GPtrArray *list = try_listing (noun, names, values, &error);

  if (!list)
    helm_cli_fail (error);
  return list;
}

GPtrArray *
helm_objects_list (HelmNoun noun, const char *const *names)
{
  return list_or_die (noun, names, NULL);
}

GPtrArray *
helm_hosts_list_briefly (const char *const *names, const char *const *values)
{
  return list_or_die (HELM_NOUN_HOST, names, values);
}

GVariant *
helm_objects_find (HelmNoun noun, const char *name)
{
  const char *names[] = { name, NULL };
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) list = try_listing (noun, names, NULL, &error);

  if (!list && !g_error_matches (error, HELM_ERROR, HELM_ERROR_NOT_FOUND))
    helm_cli_fail (error);
  return list && list->len > 0 ? g_variant_ref (list->pdata[0]) : NULL;
}

const char *
helm_objects_get_setting (GVariant *object, const char *key)
{
  g_autoptr (GVariant) settings = g_variant_lookup_value (object, "settings", G_VARIANT_TYPE ("a{ss}"));
  const char *value = "";

  if (settings)
    g_variant_lookup (settings, key, "&s", &value);
  return g_str_equal (value, "NONE") ? "" : value;
}

GHashTable *
helm_objects_map_resource_types (void)
{
  g_autoptr (GPtrArray) resources = helm_objects_list (HELM_NOUN_RESOURCE, NULL);
  GHashTable *types = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  for (guint i = 0; i < resources->len; i++)
    g_hash_table_insert (types, g_strdup (helm_dict_get_text (resources->pdata[i], "name")),
                         g_strdup (helm_objects_get_setting (resources->pdata[i], "type")));
  return types;
}

gboolean
helm_objects_change (const char *request, HelmNoun noun, const char *name, GVariant *settings, GError **error)
{
  g_autoptr (GVariant) reply =
      helm_cli_try (request,
                    helm_dict_new ("noun", helm_variant_new_text (helm_noun_name (noun)), "name",
                                   helm_variant_new_text (name), "settings", settings, NULL),
                    error);

  return reply != NULL;
}
