#include "common/catalog.h"
#include "common/quantity.h"
#include "common/text.h"

#include <fnmatch.h>
#include <math.h>

struct HelmCatalog
{
  GHashTable *objects[HELM_N_NOUNS];
};

HelmObject *
helm_object_new (HelmNoun noun, const char *name)
{
  HelmObject *self = g_new0 (HelmObject, 1);

  self->noun = noun;
  self->name = g_strdup (name);
  self->values = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  return self;
}

HelmObject *
helm_object_copy (const HelmObject *self)
{
  HelmObject *copy = helm_object_new (self->noun, self->name);
  GHashTableIter iter;
  gpointer key, value;

  g_hash_table_iter_init (&iter, self->values);
  while (g_hash_table_iter_next (&iter, &key, &value))
    g_hash_table_insert (copy->values, key, g_strdup (value));
  return copy;
}

void
helm_object_free (HelmObject *self)
{
  g_hash_table_unref (self->values);
  g_free (self->name);
  g_free (self);
}

gboolean
helm_object_set (HelmObject *self, const char *key, const char *value, GError **error)
{
  const HelmSetting *setting = helm_setting_find (self->noun, key, error);
  g_autofree char *parsed = setting ? helm_setting_parse (setting, value, error) : NULL;

  if (!parsed)
    return FALSE;
  if (g_str_equal (parsed, setting->fallback))
    g_hash_table_remove (self->values, setting->name);
  else
    g_hash_table_insert (self->values, (gpointer) setting->name, g_steal_pointer (&parsed));
  return TRUE;
}

gboolean
helm_object_update (HelmObject *self, GVariant *settings, GError **error)
{
  GVariantIter iter;
  const char *key, *value;

  g_variant_iter_init (&iter, settings);
  while (g_variant_iter_next (&iter, "{&s&s}", &key, &value))
    if (!helm_object_set (self, key, value, error))
      return FALSE;
  return TRUE;
}

GVariant *
helm_object_pack (const HelmObject *self)
{
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a{ss}"));
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == self->noun)
      {
        const char *value = helm_object_get (self, setting->name);

        /* Unpacking would read an empty value as the default. */
        g_variant_builder_add (&builder, "{ss}", setting->name,
                               !*value && *setting->fallback ? "NONE" : value);
      }
  return g_variant_builder_end (&builder);
}

static const HelmSetting *
require_setting (const HelmObject *self, const char *key)
{
  const HelmSetting *setting = helm_setting_find (self->noun, key, NULL);

  g_assert (setting);
  return setting;
}

const char *
helm_object_get (const HelmObject *self, const char *key)
{
  const char *value = g_hash_table_lookup (self->values, key);

  return value ? value : require_setting (self, key)->fallback;
}

gboolean
helm_object_get_bool (const HelmObject *self, const char *key)
{
  return g_str_equal (helm_object_get (self, key), "true");
}

double
helm_object_get_number (const HelmObject *self, const char *key)
{
  HelmSettingType type = require_setting (self, key)->type;
  const char *text = helm_object_get (self, key);
  double value;

  if (type == HELM_SETTING_TIME)
    return helm_parse_time (text, &value) ? value : NAN;
  if (type == HELM_SETTING_MEMORY)
    return helm_parse_memory (text, &value) ? value : NAN;
  return helm_parse_number (text, &value) ? value : NAN;
}

GStrv
helm_object_dup_list (const HelmObject *self, const char *key)
{
  return helm_split_list (helm_object_get (self, key));
}

static guint
caseless_hash (gconstpointer key)
{
  guint hash = 5381;

  for (const char *c = key; *c; c++)
    hash = hash * 33 + (guchar) g_ascii_tolower (*c);
  return hash;
}

static gboolean
caseless_equal (gconstpointer a, gconstpointer b)
{
  return g_ascii_strcasecmp (a, b) == 0;
}

HelmCatalog *
helm_catalog_new (void)
{
  HelmCatalog *self = g_new0 (HelmCatalog, 1);

  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    self->objects[noun] =
        g_hash_table_new_full (caseless_hash, noun == HELM_NOUN_HOST ? caseless_equal : g_str_equal, NULL,
                               (GDestroyNotify) helm_object_free);
  helm_catalog_put (self, helm_object_new (HELM_NOUN_CONFIG, HELM_CONFIG_NAME));
  return self;
}

void
helm_catalog_free (HelmCatalog *self)
{
  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    g_hash_table_unref (self->objects[noun]);
  g_free (self);
}

void
helm_catalog_put (HelmCatalog *self, HelmObject *object)
{
  g_hash_table_replace (self->objects[object->noun], object->name, object);
}

void
helm_catalog_remove (HelmCatalog *self, HelmNoun noun, const char *name)
{
  g_hash_table_remove (self->objects[noun], name);
}

const HelmObject *
helm_catalog_get_config (const HelmCatalog *self)
{
  return helm_catalog_find (self, HELM_NOUN_CONFIG, HELM_CONFIG_NAME);
}

static gboolean
is_local_host (gpointer name, gpointer object, gpointer user_data)
{
  return !*helm_object_get (object, "address");
}

const HelmObject *
helm_catalog_find (const HelmCatalog *self, HelmNoun noun, const char *name)
{
  const HelmObject *object = g_hash_table_lookup (self->objects[noun], name);

  if (!object && noun == HELM_NOUN_HOST && caseless_equal (name, "localhost"))
    return g_hash_table_find (self->objects[noun], is_local_host, NULL);
  return object;
}

static int
compare_objects (gconstpointer a, gconstpointer b)
{
  return helm_compare_names ((*(const HelmObject *const *) a)->name, (*(const HelmObject *const *) b)->name);
}

GPtrArray *
helm_catalog_list (const HelmCatalog *self, HelmNoun noun)
{
  GPtrArray *list = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer object;

  g_hash_table_iter_init (&iter, self->objects[noun]);
  while (g_hash_table_iter_next (&iter, NULL, &object))
    g_ptr_array_add (list, object);
  g_ptr_array_sort (list, compare_objects);
  return list;
}

/* Adds to @found the names of the objects that @pattern matches, and to @news those that were not there. */
static void
match_objects (const HelmCatalog *self, HelmNoun noun, const char *pattern, GHashTable *found,
               GPtrArray *news)
{
  const HelmObject *named = helm_catalog_find (self, noun, pattern);
  GHashTableIter iter;
  gpointer name, object;

  if (named && g_hash_table_add (found, named->name) && news)
    g_ptr_array_add (news, (gpointer) named);
  if (!strpbrk (pattern, "*?["))
    return;
  g_hash_table_iter_init (&iter, self->objects[noun]);
  while (g_hash_table_iter_next (&iter, &name, &object))
    if (fnmatch (pattern, name, FNM_CASEFOLD) == 0 && g_hash_table_add (found, name) && news)
      g_ptr_array_add (news, object);
}

static void
resolve_level (const HelmCatalog *self, const char *const *list, GHashTable *hosts, GHashTable *groups,
               GPtrArray *unopened)
{
  for (; *list; list++)
    if (g_str_equal (*list, HELM_ALL_HOSTS))
      match_objects (self, HELM_NOUN_HOST, "*", hosts, NULL);
    else if (**list == '@')
      match_objects (self, HELM_NOUN_HOSTGROUP, *list, groups, unopened);
    else
      match_objects (self, HELM_NOUN_HOST, *list, hosts, NULL);
}

GHashTable *
helm_catalog_resolve_hosts (const HelmCatalog *self, const char *const *list)
{
  GHashTable *hosts = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) groups = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) unopened = g_ptr_array_new ();

  resolve_level (self, list, hosts, groups, unopened);
  for (guint i = 0; i < unopened->len; i++)
    {
      g_auto (GStrv) members = helm_object_dup_list (unopened->pdata[i], "hostlist");

      resolve_level (self, helm_strv (members), hosts, groups, unopened);
    }
  return hosts;
}
