#include "config.h"

#include "cli/flags.h"
#include "cli/offers.h"
#include "cli/output.h"
#include "common/quantity.h"

#include <math.h>

typedef struct
{
  HelmObjectCache *objects;
  GStrv wanted;
  GHashTable *offers; /* by name; a narrower level replaces a wider one */
} Listing;

void
helm_object_cache_clear (HelmObjectCache *self)
{
  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    g_clear_pointer (&self->by_name[noun], g_hash_table_unref);
}

static GHashTable *
list_objects (HelmObjectCache *self, HelmNoun noun)
{
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GVariantIter) objects = NULL;

  if (self->by_name[noun])
    return self->by_name[noun];
  self->by_name[noun] =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_variant_unref);
  reply = helm_cli_call ("object-list", helm_dict_new ("noun", helm_variant_new_text (helm_noun_name (noun)),
                                                       "values", helm_pack_list (self->only_values), NULL));
  if (g_variant_lookup (reply, "objects", "aa{sv}", &objects))
    for (GVariant *object; (object = g_variant_iter_next_value (objects));)
      g_hash_table_insert (self->by_name[noun],
                           g_strdup (helm_or_empty (helm_dict_get_text (object, "name"))), object);
  return self->by_name[noun];
}

GVariant *
helm_object_cache_find (HelmObjectCache *self, HelmNoun noun, const char *name)
{
  return g_hash_table_lookup (list_objects (self, noun), name);
}

static GVariant *
lookup (GVariant *object, const char *key)
{
  return object ? g_variant_lookup_value (object, key, G_VARIANT_TYPE_DICTIONARY) : NULL;
}

static const char *
get_setting (GVariant *object, const char *name)
{
  g_autoptr (GVariant) settings = lookup (object, "settings");

  return settings ? helm_or_empty (helm_dict_get_text (settings, name)) : "";
}

void
helm_host_get_loads (GVariant *host, const char *const *names, double *values)
{
  g_autoptr (GVariant) row = lookup (host, "row");
  g_autoptr (GVariant) known =
      row && helm_dict_get_int (row, "state") != HELM_HOST_UNREACHABLE ? lookup (host, "values") : NULL;

  for (gsize i = 0; names[i]; i++)
    if (!known || !g_variant_lookup (known, names[i], "d", &values[i]))
      values[i] = NAN;
}

double
helm_host_get_load (GVariant *host, const char *name)
{
  const char *names[] = { name, NULL };
  double value = NAN;

  helm_host_get_loads (host, names, &value);
  return value;
}

char *
helm_host_dup_arch (GVariant *host)
{
  g_autoptr (GVariant) row = lookup (host, "row");

  return row ? g_strdup (helm_dict_get_text (row, "arch")) : NULL;
}

static void
offer_free (gpointer data)
{
  HelmOffer *offer = data;

  g_free (offer->name);
  g_free (offer->value);
  g_free (offer);
}

/* Takes @value. */
static void
add_offer (Listing *listing, const char *name, const char *source, char *value)
{
  const char *shortcut =
      get_setting (helm_object_cache_find (listing->objects, HELM_NOUN_RESOURCE, name), "shortcut");
  const char *const *wanted = helm_strv (listing->wanted);
  HelmOffer *offer = g_new0 (HelmOffer, 1);

  *offer = (HelmOffer){ g_strdup (name), source, value };
  if (!wanted[0] || g_strv_contains (wanted, name) || g_strv_contains (wanted, shortcut))
    g_hash_table_replace (listing->offers, offer->name, offer);
  else
    offer_free (offer);
}

static char *
show_number (Listing *listing, const char *name, double number)
{
  const char *type =
      get_setting (helm_object_cache_find (listing->objects, HELM_NOUN_RESOURCE, name), "type");

  if (g_str_equal (type, "MEMORY") || !isfinite (number))
    return helm_show_bytes (number, 3);
  if (g_str_equal (type, "TIME"))
    return helm_format_time (number);
  return g_strdup_printf ("%.*f", g_str_equal (type, "INT") || g_str_equal (type, "BOOL") ? 0 : 6, number);
}

static void
add_values (Listing *listing, GVariant *object, const char *key, const char *source)
{
  g_autoptr (GVariantIter) values = NULL;
  const char *name;
  GVariant *value;

  if (!object || !g_variant_lookup (object, key, "a{sv}", &values))
    return;
  while (g_variant_iter_loop (values, "{&sv}", &name, &value))
    if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
      add_offer (listing, name, source, show_number (listing, name, g_variant_get_double (value)));
    else if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
      add_offer (listing, name, source, g_variant_dup_string (value, NULL));
}

static void
add_queue_values (Listing *listing, const HelmQueueRow *row)
{
  GVariant *queue = helm_object_cache_find (listing->objects, HELM_NOUN_QUEUE, row->queue);
  g_auto (GStrv) pairs = helm_split_list (get_setting (queue, "complex_values"));

  add_offer (listing, "qname", "qf", g_strdup (row->queue));
  add_offer (listing, "hostname", "qf", g_strdup (row->host));
  add_offer (listing, "seq_no", "qf", g_strdup_printf ("%d", (int) row->seq_no));
  add_offer (listing, "slots", "qc", g_strdup_printf ("%d", (int) (row->slots - row->slots_used)));
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == HELM_NOUN_QUEUE && g_str_equal (setting->fallback, "INFINITY"))
      {
        const char *limit = get_setting (queue, setting->name);

        add_offer (listing, setting->name, "qf",
                   g_strdup (g_str_equal (limit, "INFINITY") ? "infinity" : limit));
      }
  for (char **pair = pairs; *pair; pair++)
    {
      g_autofree char *name = NULL;
      const char *value = helm_pair_split (*pair, &name);

      add_offer (listing, name, "qf", g_strdup (helm_or_empty (value)));
    }
}

static int
compare_offers (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(HelmOffer *const *) a)->name, (*(HelmOffer *const *) b)->name);
}

GPtrArray *
helm_list_offers (HelmObjectCache *objects, GVariant *host, const HelmInstance *instance, const char *wanted)
{
  g_auto (GStrv) names = helm_split_list (wanted);
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, offer_free);
  Listing listing = { objects, names, by_name };
  GVariant *grid = helm_object_cache_find (objects, HELM_NOUN_CONFIG, HELM_CONFIG_NAME);
  GPtrArray *offers = g_ptr_array_new_with_free_func (offer_free);
  GHashTableIter iter;
  gpointer offer;

  add_values (&listing, grid, "values", "gf");
  add_values (&listing, grid, "left", "gc");
  add_values (&listing, host, "values", "hl");
  add_values (&listing, host, "left", "hc");
  if (instance)
    add_queue_values (&listing, instance->row);

  for (g_hash_table_iter_init (&iter, by_name); g_hash_table_iter_next (&iter, NULL, &offer);
       g_hash_table_iter_steal (&iter))
    g_ptr_array_add (offers, offer);
  g_ptr_array_sort (offers, compare_offers);
  return offers;
}
