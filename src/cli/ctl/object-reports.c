/* NOUN list and show. An object becomes JSON first, and the tables are drawn from that. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/ctl/requests.h"
#include "common/host.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>

/* The settings that "list" shows. Hosts have a table of their own. */
static const char *const listed_settings[HELM_N_NOUNS] = {
  [HELM_NOUN_HOSTGROUP] = "hostlist",
  [HELM_NOUN_QUEUE] = "seq_no slots h_rt pe_list hostlist disabled_on suspended_on",
  [HELM_NOUN_PE] = "slots allocation_rule match_mpi",
  [HELM_NOUN_RESOURCE] = "shortcut type relop requestable consumable default",
  [HELM_NOUN_CALENDAR] = "week year",
  [HELM_NOUN_PROJECT] = "shares acl xacl description",
  [HELM_NOUN_USER] = "shares default_project",
  [HELM_NOUN_QUOTA] = "enabled limit each users groups projects queues hosts exceptions",
  [HELM_NOUN_USERSET] = "entries",
};

static const char *const main_values[] = { "cpu", "io", "mem", NULL };

static json_t *
number_or_text (const char *text)
{
  double number;

  return helm_parse_number (text, &number) ? helm_json_number (number) : helm_json_text (text);
}

static json_t *
pairs_to_json (char **pairs)
{
  json_t *object = json_object ();

  for (; *pairs; pairs++)
    {
      g_autofree char *name = NULL;
      const char *value = helm_pair_split (*pairs, &name);

      json_object_set_new (object, name, number_or_text (helm_or_empty (value)));
    }
  return object;
}

static json_t *
setting_to_json (const HelmSetting *setting, const char *text)
{
  g_auto (GStrv) items = helm_split_list (text);
  double number;

  switch (setting->type)
    {
    case HELM_SETTING_BOOL:
      return json_boolean (g_str_equal (text, "true"));
    case HELM_SETTING_INT:
    case HELM_SETTING_NUMBER:
    case HELM_SETTING_SLOTS:
      return *text ? number_or_text (text) : json_null ();
    case HELM_SETTING_TIME:
      return helm_parse_time (text, &number) ? helm_json_number (number) : json_null ();
    case HELM_SETTING_MEMORY:
      return helm_parse_memory (text, &number) ? helm_json_number (number) : json_null ();
    case HELM_SETTING_LIST:
      return helm_json_texts (helm_strv (items));
    case HELM_SETTING_PAIRS:
      return pairs_to_json (items);
    default:
      return helm_json_text (text);
    }
}

static void
copy_member (json_t *json, const char *json_key, GVariant *object, const char *key)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (object, key, NULL);

  if (value)
    json_object_set_new (json, json_key, helm_json_from_variant (value));
}

/* What the host has in effect, such as its slots, replaces the setting that may have left it open. */
static void
add_host_state (json_t *json, GVariant *object)
{
  g_autoptr (HelmHostRow) row = helm_cli_record (object, "row", helm_host_row_type ());

  json_object_update_new (json, helm_json_from_record (helm_host_row_type (), row));
  json_object_set_new (json, "state", json_string (helm_host_state_name (row->state)));
  json_object_set_new (json, "load", json_object ());
  copy_member (json, "load", object, "values");
  for (gsize i = 0; main_values[i]; i++)
    if (!json_object_get (json_object_get (json, "load"), main_values[i]))
      json_object_set_new (json_object_get (json, "load"), main_values[i], json_null ());
  copy_member (json, "score", object, "score");
  copy_member (json, "facts", object, "facts");
}

static json_t *
object_to_json (HelmNoun noun, GVariant *object)
{
  json_t *json = json_object ();

  copy_member (json, "name", object, "name");
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == noun)
      json_object_set_new (json, setting->name,
                           setting_to_json (setting, helm_objects_get_setting (object, setting->name)));
  if (noun == HELM_NOUN_HOST)
    add_host_state (json, object);
  else
    copy_member (json, "values", object, "values");
  copy_member (json, "left", object, "left");
  copy_member (json, "hosts", object, "hosts");
  return json;
}

static void
add_rounded (HelmSheet *sheet, const json_t *number, const char *unit)
{
  helm_sheet_take (
      sheet, json_is_number (number) ? g_strdup_printf ("%.0f%s", json_number_value (number), unit) : NULL);
}

static void
print_hosts (GPtrArray *hosts)
{
  HelmSheet *sheet =
      helm_sheet_new_titled (_ ("NAME"), _ ("STATE"), _ ("USED"), _ ("SLOTS"), _ ("CPU"), _ ("I/O"),
                             _ ("MEMORY"), _ ("SPEED"), _ ("SCORE"), _ ("FAILURES"), _ ("REASON"), NULL);

  for (guint i = 0; i < hosts->len; i++)
    {
      json_t *host = json_object ();
      const json_t *load;

      add_host_state (host, hosts->pdata[i]);
      load = json_object_get (host, "load");
      helm_sheet_add_json (sheet, json_object_get (host, "name"));
      helm_sheet_add_json (sheet, json_object_get (host, "state"));
      helm_sheet_add_json (sheet, json_object_get (host, "slots_used"));
      helm_sheet_add_json (sheet, json_object_get (host, "slots"));
      add_rounded (sheet, json_object_get (load, "cpu"), "%");
      add_rounded (sheet, json_object_get (load, "io"), "%");
      add_rounded (sheet, json_object_get (load, "mem"), "%");
      add_rounded (sheet, json_object_get (host, "speed"), "");
      add_rounded (sheet, json_object_get (host, "score"), "");
      helm_sheet_add_json (sheet, json_object_get (host, "n_failures"));
      helm_sheet_add_json (sheet, json_object_get (host, "reason"));
      json_decref (host);
    }
  helm_sheet_finish (sheet);
}

static void
print_objects (HelmNoun noun, GPtrArray *objects)
{
  g_auto (GStrv) keys = helm_split_list (listed_settings[noun]);
  HelmSheet *sheet = helm_sheet_new (1 + g_strv_length (keys), 0);

  helm_sheet_add (sheet, _ ("NAME"));
  for (char **key = keys; *key; key++)
    helm_sheet_take (sheet, g_ascii_strup (*key, -1));
  for (guint i = 0; i < objects->len; i++)
    {
      helm_sheet_add (sheet, helm_dict_get_text (objects->pdata[i], "name"));
      for (char **key = keys; *key; key++)
        helm_sheet_add (sheet, helm_objects_get_setting (objects->pdata[i], *key));
    }
  helm_sheet_finish (sheet);
}

int
helm_ctl_object_list (const HelmCtlLine *line)
{
  g_auto (GStrv) names = line->args[0] ? helm_ctl_dup_names (line) : NULL;
  gboolean brief = line->noun == HELM_NOUN_HOST && !line->options[HELM_CTL_JSON];
  g_autoptr (GPtrArray) objects = brief ? helm_hosts_list_briefly (helm_strv (names), main_values)
                                        : helm_objects_list (line->noun, helm_strv (names));

  if (line->options[HELM_CTL_JSON])
    {
      json_t *array = json_array ();

      for (guint i = 0; i < objects->len; i++)
        json_array_append_new (array, object_to_json (line->noun, objects->pdata[i]));
      helm_json_print (array);
    }
  else if (brief)
    print_hosts (objects);
  else
    print_objects (line->noun, objects);
  return EXIT_SUCCESS;
}

static void
print_section (const char *title, json_t *values)
{
  g_autoptr (GHashTable) types = NULL;
  g_autoptr (GList) keys = NULL;
  HelmSheet *sheet;

  if (json_object_size (values) == 0)
    return;
  types = helm_objects_map_resource_types ();
  for (void *iter = json_object_iter (values); iter; iter = json_object_iter_next (values, iter))
    keys = g_list_prepend (keys, (char *) json_object_iter_key (iter));
  keys = g_list_sort (keys, (GCompareFunc) helm_compare_names);

  sheet = helm_sheet_new (2, 2);
  for (GList *key = keys; key; key = key->next)
    {
      const json_t *value = json_object_get (values, key->data);
      gboolean is_size =
          json_is_number (value) && g_strcmp0 (g_hash_table_lookup (types, key->data), "MEMORY") == 0;

      helm_sheet_take_fact (sheet, key->data,
                            is_size ? helm_format_memory (json_number_value (value))
                                    : helm_json_describe (value));
    }
  printf ("\n%s\n", title);
  helm_sheet_finish (sheet);
}

static void
print_object (HelmNoun noun, GVariant *object, const json_t *json)
{
  static const char *const states[] = { "name",  "state", "reason",     "slots_used",
                                        "score", "hosts", "n_failures", "disabled_by" };
  HelmSheet *sheet = helm_sheet_new (2, 0);

  for (gsize i = 0; noun != HELM_NOUN_CONFIG && i < G_N_ELEMENTS (states); i++)
    helm_sheet_take_fact (sheet, states[i], helm_json_describe (json_object_get (json, states[i])));
  helm_sheet_take_fact (sheet, "disabled_since",
                        helm_format_moment (json_integer_value (json_object_get (json, "disabled_ms"))));
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == noun)
      {
        const char *text = helm_objects_get_setting (object, setting->name);
        g_autofree char *in_effect = helm_json_describe (json_object_get (json, setting->name));

        helm_sheet_add (sheet, setting->name);
        if (*text || !*in_effect)
          helm_sheet_add (sheet, *text ? text : "-");
        else
          helm_sheet_take (sheet, g_strdup_printf (_ ("%s (measured)"), in_effect));
      }
  helm_sheet_finish (sheet);
  print_section (_ ("Facts"), json_object_get (json, "facts"));
  print_section (_ ("Load values and resources"),
                 json_object_get (json, noun == HELM_NOUN_HOST ? "load" : "values"));
  print_section (_ ("Left of consumables"), json_object_get (json, "left"));
}

int
helm_ctl_object_show (const HelmCtlLine *line)
{
  g_auto (GStrv) names = helm_ctl_dup_names (line);
  g_autoptr (GPtrArray) objects = helm_objects_list (line->noun, helm_strv (names));
  json_t *json;

  if (objects->len != 1)
    helm_cli_die (_ ("“show” takes one name; “list” takes several"));
  json = object_to_json (line->noun, objects->pdata[0]);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_incref (json));
  else
    print_object (line->noun, objects->pdata[0], json);
  json_decref (json);
  return EXIT_SUCCESS;
}
