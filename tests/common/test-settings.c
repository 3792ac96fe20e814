#include "common/error.h"
#include "common/settings.h"
#include "random.h"

static void
test_table_is_consistent (void)
{
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    {
      g_autofree char *shouted = g_ascii_strup (setting->name, -1);
      g_autofree char *parsed = helm_setting_parse (setting, setting->fallback, NULL);

      g_assert_true (helm_setting_find (setting->noun, shouted, NULL) == setting);
      g_assert_cmpstr (parsed, ==, setting->fallback);
      g_assert_cmpstr (setting->help, >, "");
    }
}

static void
test_nouns (void)
{
  HelmNoun parsed;

  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    {
      g_assert_true (helm_noun_parse (helm_noun_name (noun), &parsed));
      g_assert_cmpint (parsed, ==, noun);
    }
  g_assert_false (helm_noun_parse ("job", &parsed));
  g_assert_false (helm_noun_parse (NULL, &parsed));
  g_assert_null (helm_setting_find (HELM_NOUN_PE, "address", NULL));
}

static void
test_values (void)
{
  static const struct
  {
    HelmNoun noun;
    const char *name, *value, *want;
  } cases[] = {
    { HELM_NOUN_HOST, "enabled", " No\r\n", "false" },
    { HELM_NOUN_HOST, "enabled", "", "true" },
    { HELM_NOUN_HOST, "enabled", "maybe", NULL },
    { HELM_NOUN_HOST, "slots", "008", "8" },
    { HELM_NOUN_HOST, "slots", "none", "" },
    { HELM_NOUN_HOST, "slots", "-1", NULL },
    { HELM_NOUN_HOST, "speed", "1.5", "1.5" },
    { HELM_NOUN_HOST, "speed", "0", NULL },
    { HELM_NOUN_HOST, "load_sensor", "/a b", "/a b" },
    { HELM_NOUN_HOST, "load_sensor", "sensor", NULL },
    { HELM_NOUN_HOST, "load_scaling", "cpu=2, io=1", "cpu=2,io=1" },
    { HELM_NOUN_HOST, "load_scaling", "cpu=", NULL },
    { HELM_NOUN_HOST, "load_scaling", "=2", NULL },
    { HELM_NOUN_QUEUE, "hostlist", "a,b  @c", "a b @c" },
    { HELM_NOUN_QUEUE, "hostlist", "NONE", "" },
    { HELM_NOUN_QUEUE, "hostlist", "a=1", NULL },
    { HELM_NOUN_QUEUE, "slots", "4, [a=8],[@b=0]", "4,[a=8],[@b=0]" },
    { HELM_NOUN_QUEUE, "slots", "[a=8],4", NULL },
    { HELM_NOUN_QUEUE, "slots", "[a=8", NULL },
    { HELM_NOUN_QUEUE, "slots", "[=8]", NULL },
    { HELM_NOUN_QUEUE, "h_rt", "1:00:00", "1:00:00" },
    { HELM_NOUN_QUEUE, "h_rt", "1h", NULL },
    { HELM_NOUN_QUEUE, "h_rss", "2G", "2G" },
    { HELM_NOUN_QUEUE, "h_rss", "lots", NULL },
    { HELM_NOUN_PE, "allocation_rule", "$PE_SLOTS", "$pe_slots" },
    { HELM_NOUN_PE, "allocation_rule", "4", "4" },
    { HELM_NOUN_PE, "allocation_rule", "0", NULL },
    { HELM_NOUN_RESOURCE, "type", "memory", "MEMORY" },
    { HELM_NOUN_RESOURCE, "type", "4", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *parsed =
          helm_setting_parse (helm_setting_find (cases[i].noun, cases[i].name, NULL), cases[i].value, &error);

      g_assert_cmpstr (parsed, ==, cases[i].want);
      if (parsed)
        continue;
      g_assert_error (error, HELM_ERROR, HELM_ERROR_INVALID);
      g_assert_nonnull (strstr (error->message, cases[i].name));
      g_assert_nonnull (strstr (error->message, cases[i].value));
    }
}

static void
test_long_value_is_refused (void)
{
  g_autofree char *value = g_strnfill ((1 << 20) + 1, 'x');

  g_assert_null (helm_setting_parse (helm_setting_find (HELM_NOUN_HOST, "note", NULL), value, NULL));
}

/* Else a setting would change each time that it is saved and loaded. */
static void
test_stored_form_is_stable (void)
{
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    for (int round = 0; round < 500; round++)
      {
        g_autofree char *value = random_text ("0019a=,[]:/G. ", 7);
        g_autofree char *once = helm_setting_parse (setting, value, NULL);
        g_autofree char *twice = once && *once ? helm_setting_parse (setting, once, NULL) : g_strdup (once);

        g_assert_cmpstr (twice, ==, once);
      }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/settings/table-is-consistent", test_table_is_consistent);
  g_test_add_func ("/settings/nouns", test_nouns);
  g_test_add_func ("/settings/values", test_values);
  g_test_add_func ("/settings/long-value-is-refused", test_long_value_is_refused);
  g_test_add_func ("/settings/stored-form-is-stable", test_stored_form_is_stable);
  return g_test_run ();
}
