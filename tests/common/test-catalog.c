#include "common/catalog.h"
#include "common/text.h"

#include <math.h>

static void
put (HelmCatalog *catalog, HelmNoun noun, const char *name, const char *key, const char *value)
{
  HelmObject *object = helm_object_new (noun, name);

  g_assert_true (helm_object_set (object, key, value, NULL));
  helm_catalog_put (catalog, object);
}

static HelmCatalog *
make_catalog (void)
{
  HelmCatalog *catalog = helm_catalog_new ();

  put (catalog, HELM_NOUN_HOST, "n10", "address", "n10");
  put (catalog, HELM_NOUN_HOST, "desk", "address", "");
  put (catalog, HELM_NOUN_HOST, "n2", "address", "ana@n2");
  put (catalog, HELM_NOUN_HOSTGROUP, "@a", "hostlist", "n2 @b");
  put (catalog, HELM_NOUN_HOSTGROUP, "@b", "hostlist", "desk @a gone");
  put (catalog, HELM_NOUN_QUEUE, "all.q", "seq_no", "1");
  return catalog;
}

static void
test_object_values (void)
{
  g_autoptr (HelmObject) queue = helm_object_new (HELM_NOUN_QUEUE, "q");
  g_autoptr (HelmObject) host = helm_object_new (HELM_NOUN_HOST, "h");

  g_assert_true (isinf (helm_object_get_number (queue, "h_rt")));
  g_assert_true (isnan (helm_object_get_number (host, "slots")));
  g_assert_true (helm_object_get_bool (host, "enabled"));

  g_assert_true (helm_object_set (queue, "H_RT", "1:00", NULL));
  g_assert_true (helm_object_set (queue, "h_rss", "1K", NULL));
  g_assert_false (helm_object_set (queue, "h_rt", "soon", NULL));
  g_assert_false (helm_object_set (queue, "colour", "red", NULL));
  g_assert_cmpfloat (helm_object_get_number (queue, "h_rt"), ==, 60);
  g_assert_cmpfloat (helm_object_get_number (queue, "h_rss"), ==, 1024);

  g_assert_true (helm_object_set (queue, "h_rt", "", NULL));
  g_assert_cmpstr (helm_object_get (queue, "h_rt"), ==, "INFINITY");
}

static void
test_object_survives_packing (void)
{
  g_autoptr (HelmObject) queue = helm_object_new (HELM_NOUN_QUEUE, "q");
  g_autoptr (HelmObject) unpacked = helm_object_new (HELM_NOUN_QUEUE, "q");
  g_autoptr (HelmObject) copy = NULL;
  g_autoptr (GVariant) packed = NULL;

  g_assert_true (helm_object_set (queue, "hostlist", "NONE", NULL));
  g_assert_true (helm_object_set (queue, "slots", "2,[a=1]", NULL));
  copy = helm_object_copy (queue);
  g_assert_true (helm_object_set (queue, "slots", "9", NULL));
  packed = g_variant_ref_sink (helm_object_pack (copy));

  g_assert_true (helm_object_update (unpacked, packed, NULL));
  g_assert_cmpstr (helm_object_get (unpacked, "hostlist"), ==, "");
  g_assert_cmpstr (helm_object_get (unpacked, "slots"), ==, "2,[a=1]");
  g_assert_cmpuint (g_hash_table_size (unpacked->values), ==, 2);
}

static void
test_find (void)
{
  g_autoptr (HelmCatalog) catalog = make_catalog ();

  g_assert_cmpstr (helm_catalog_get_config (catalog)->name, ==, HELM_CONFIG_NAME);
  g_assert_cmpstr (helm_catalog_find (catalog, HELM_NOUN_HOST, "N2")->name, ==, "n2");
  g_assert_cmpstr (helm_catalog_find (catalog, HELM_NOUN_HOST, "localhost")->name, ==, "desk");
  g_assert_null (helm_catalog_find (catalog, HELM_NOUN_QUEUE, "ALL.Q"));
  helm_catalog_remove (catalog, HELM_NOUN_HOST, "desk");
  g_assert_null (helm_catalog_find (catalog, HELM_NOUN_HOST, "localhost"));
}

static void
test_list_after_replacing (void)
{
  g_autoptr (HelmCatalog) catalog = make_catalog ();
  g_autoptr (GPtrArray) hosts = NULL;

  put (catalog, HELM_NOUN_HOST, "n2", "address", "bo@n2");
  hosts = helm_catalog_list (catalog, HELM_NOUN_HOST);
  g_assert_cmpuint (hosts->len, ==, 3);
  g_assert_cmpstr (helm_object_get (hosts->pdata[1], "address"), ==, "bo@n2");
  g_assert_cmpstr (helm_object_get (hosts->pdata[2], "address"), ==, "n10");
}

static void
test_resolve_hosts (void)
{
  static const struct
  {
    const char *list, *want;
  } cases[] = {
    { "", "" },
    { "gone @gone", "" },
    { "@allhosts", "desk n2 n10" },
    { "N2 localhost n2", "desk n2" },
    { "n*", "n2 n10" },
    { "N?", "n2" },
    { "@a", "desk n2" },
    { "@* n10", "desk n2 n10" },
  };
  g_autoptr (HelmCatalog) catalog = make_catalog ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GStrv) list = helm_split_list (cases[i].list);
      g_auto (GStrv) want = helm_split_list (cases[i].want);
      g_autoptr (GHashTable) hosts = helm_catalog_resolve_hosts (catalog, helm_strv (list));

      g_assert_cmpuint (g_hash_table_size (hosts), ==, g_strv_length (want));
      for (char **name = want; *name; name++)
        g_assert_true (g_hash_table_contains (hosts, *name));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/catalog/object-values", test_object_values);
  g_test_add_func ("/catalog/object-survives-packing", test_object_survives_packing);
  g_test_add_func ("/catalog/find", test_find);
  g_test_add_func ("/catalog/list-after-replacing", test_list_after_replacing);
  g_test_add_func ("/catalog/resolve-hosts", test_resolve_hosts);
  return g_test_run ();
}
