/* From an object to the text that Grid Engine would show for it. */
#include "config.h"

#include "cli/cli.h"
#include "cli/ctl/requests.h"
#include "cli/qconf/form.h"
#include "common/catalog.h"
#include "common/host.h"
#include "common/job.h"
#include "common/quantity.h"

#include <fnmatch.h>

#define MAX_LINE_WIDTH 78

GStrv
helm_qconf_list_names (HelmNoun noun)
{
  g_autoptr (GPtrArray) objects = helm_objects_list (noun, NULL);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  if (noun == HELM_NOUN_HOSTGROUP)
    g_strv_builder_add (names, HELM_ALL_HOSTS);
  for (guint i = 0; i < objects->len; i++)
    g_strv_builder_add (names, helm_or_empty (helm_dict_get_text (objects->pdata[i], "name")));
  return g_strv_builder_end (names);
}

HelmTable *
helm_qconf_list_instances (const char *pattern)
{
  const char *queues[] = { pattern, NULL };
  HelmJobSpec filter = { .queues = (char **) queues };
  g_autoptr (GVariant) reply =
      helm_cli_try ("queue-list", helm_dict_new ("filter", helm_job_spec_pack (&filter), NULL), NULL);

  /* A pattern that the master refuses matches nothing. */
  return reply ? helm_cli_table (reply, "queues", helm_queue_row_type ()) : g_new0 (HelmTable, 1);
}

GVariant *
helm_form_template (const HelmForm *form, const char *name)
{
  g_autoptr (HelmObject) object = helm_object_new (form->noun, name);

  return g_variant_ref_sink (
      helm_dict_new ("name", helm_variant_new_text (name), "settings", helm_object_pack (object), NULL));
}

GVariant *
helm_form_find (const HelmForm *form, const char *name)
{
  return helm_objects_find (form->noun, form->noun == HELM_NOUN_CONFIG ? HELM_CONFIG_NAME : name);
}

static void
append_item (GString *list, char separator, const char *item)
{
  if (list->len > 0)
    g_string_append_c (list, separator);
  g_string_append (list, item);
}

/* Tools take each word of these lists for a name. */
static char *
expand_wildcards (const char *text, HelmNoun noun)
{
  g_auto (GStrv) items = helm_split_list (text);
  GString *list = g_string_new (NULL);

  for (char **item = items; *item; item++)
    {
      g_auto (GStrv) names =
          strpbrk (*item, "*?[") ? helm_qconf_list_names (**item == '@' ? HELM_NOUN_HOSTGROUP : noun) : NULL;

      if (!names)
        append_item (list, ' ', *item);
      for (char **name = names; name && *name; name++)
        if (fnmatch (*item, *name, noun == HELM_NOUN_HOST ? FNM_CASEFOLD : 0) == 0)
          append_item (list, ' ', *name);
    }
  return g_string_free (list, FALSE);
}

/* Without a number of its own a queue has all of each host's slots, which is shown as numbers. */
static char *
describe_queue_slots (const char *queue, const char *text)
{
  g_autoptr (HelmTable) instances = NULL;
  gint64 usual;
  GString *list;

  if (g_ascii_isdigit (*text))
    return g_strdup (text);
  instances = helm_qconf_list_instances (queue);
  if (instances->n_rows == 0 || !*helm_table_row (instances, HelmQueueRow, 0)->host)
    return g_strconcat ("1", *text ? "," : "", text, NULL);

  usual = helm_table_row (instances, HelmQueueRow, 0)->slots;
  list = g_string_new (NULL);
  g_string_printf (list, "%d", (int) usual);
  for (gsize i = 1; i < instances->n_rows; i++)
    {
      const HelmQueueRow *instance = helm_table_row (instances, HelmQueueRow, i);

      if (instance->slots != usual)
        g_string_append_printf (list, ",[%s=%d]", instance->host, (int) instance->slots);
    }
  return g_string_free (list, FALSE);
}

/* Grid Engine keeps a host's slots among its resources. */
static char *
describe_host_resources (GVariant *host, const char *text)
{
  const char *slots = helm_objects_get_setting (host, "slots");

  return *slots ? g_strconcat ("slots=", slots, *text ? "," : "", text, NULL) : g_strdup (text);
}

static char *
describe_setting (const HelmSetting *setting, GVariant *object)
{
  const char *text = helm_objects_get_setting (object, setting->name);
  double seconds;

  if (setting->type == HELM_SETTING_BOOL)
    return g_ascii_strup (text, -1);
  if (setting->type == HELM_SETTING_TIME && helm_parse_time (text, &seconds))
    return helm_format_time (seconds);
  if (setting->type == HELM_SETTING_SLOTS)
    return describe_queue_slots (helm_dict_get_text (object, "name"), text);
  if (setting->noun == HELM_NOUN_USERSET)
    return g_strdelimit (g_strdup (text), " ", ',');
  if (setting->type == HELM_SETTING_LIST)
    return expand_wildcards (text, g_str_equal (setting->name, "pe_list") ? HELM_NOUN_PE : HELM_NOUN_HOST);
  if (setting->noun == HELM_NOUN_HOST && g_str_equal (setting->name, "complex_values"))
    return describe_host_resources (object, text);
  /* Scripts divide their work by this number. */
  if (g_str_equal (setting->name, "max_aj_tasks") && g_str_equal (text, "0"))
    return g_strdup (G_STRINGIFY (HELM_MAX_ARRAY_TASKS));
  return g_strdup (text);
}

static char *
describe_load_value (const char *name, GVariant *value, const char *type)
{
  if (!g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    return g_strconcat (name, "=", g_variant_get_string (value, NULL), NULL);
  if (g_strcmp0 (type, "MEMORY") == 0)
    return g_strdup_printf ("%s=%fM", name, g_variant_get_double (value) / (1 << 20));
  return g_strdup_printf ("%s=%.*f", name, g_strcmp0 (type, "INT") == 0 ? 0 : 6,
                          g_variant_get_double (value));
}

static char *
describe_load_values (GVariant *host)
{
  g_autoptr (GVariant) values = g_variant_lookup_value (host, "values", G_VARIANT_TYPE_VARDICT);
  g_autoptr (GHashTable) types = helm_objects_map_resource_types ();
  g_auto (GStrv) configured = helm_split_list (helm_objects_get_setting (host, "complex_values"));
  GString *list = g_string_new (NULL);

  for (gsize i = 0; values && i < g_variant_n_children (values); i++)
    {
      g_autoptr (GVariant) value = NULL;
      g_autofree char *item = NULL;
      const char *name;

      g_variant_get_child (values, i, "{&sv}", &name, &value);
      item = describe_load_value (name, value, g_hash_table_lookup (types, name));
      if (!helm_pairs_get (configured, name))
        append_item (list, ',', item);
    }
  return g_string_free (list, FALSE);
}

static char *
describe_field (const HelmForm *form, GVariant *object, const char *name, const char *fixed)
{
  const HelmSetting *setting = helm_setting_find (form->noun, name, NULL);
  g_autoptr (GVariant) row = NULL;

  if (setting)
    return describe_setting (setting, object);
  if (fixed)
    return g_strdup (fixed);
  if (g_str_equal (name, "fshare"))
    return g_strdup (
        *helm_objects_get_setting (object, "shares") ? helm_objects_get_setting (object, "shares") : "0");
  if (g_str_equal (name, "load_values"))
    return describe_load_values (object);
  /* Canu takes only such an environment for one of threads. */
  if (g_str_equal (name, "job_is_first_task"))
    return g_strdup (
        g_str_equal (helm_objects_get_setting (object, "allocation_rule"), "$pe_slots") ? "TRUE" : "FALSE");
  if (!g_str_equal (name, "processors"))
    return NULL;
  row = g_variant_lookup_value (object, "row", G_VARIANT_TYPE_VARDICT);
  return g_strdup_printf ("%d", row ? (int) helm_dict_get_int (row, "num_proc") : 0);
}

GStrv
helm_form_describe (const HelmForm *form, GVariant *object)
{
  g_auto (GStrv) fields = g_strsplit (form->fields, "\n", -1);
  GPtrArray *entries = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  if (form->name_key)
    g_ptr_array_add (entries, g_strconcat (form->name_key, "=", helm_dict_get_text (object, "name"), NULL));
  for (char **field = fields; *field; field++)
    {
      g_auto (GStrv) parts = g_strsplit (*field, " ", 2);
      g_autofree char *value = describe_field (form, object, parts[0], parts[1]);

      g_ptr_array_add (entries, g_strconcat (parts[0], "=", helm_is_empty (value) ? "NONE" : value, NULL));
    }
  return (GStrv) g_ptr_array_free (entries, FALSE);
}

/* Long lists go on after a backslash, unless SGE_SINGLE_LINE is set. */
static void
append_field (GString *text, const char *name, const char *value, int value_column, gboolean wraps)
{
  int indent = MAX (value_column, (int) strlen (name) + 1);
  gsize column = indent;

  g_string_append_printf (text, "%-*s", indent, name);
  while (*value)
    {
      gsize length = strcspn (value, ", ");

      length += value[length] != '\0';
      if (wraps && column > (gsize) indent && column + length > MAX_LINE_WIDTH)
        {
          g_string_append_printf (text, "%s\\\n%*s", value[-1] == ' ' ? "" : " ", indent, "");
          column = indent;
        }
      g_string_append_len (text, value, (gssize) length);
      column += length;
      value += length;
    }
  g_string_append_c (text, '\n');
}

char *
helm_form_format (const HelmForm *form, char *const *entries)
{
  GString *text = g_string_new (NULL);

  for (; *entries; entries++)
    {
      g_autofree char *name = NULL;
      g_autofree char *value = helm_printable (helm_pair_split (*entries, &name));
      const HelmSetting *setting = helm_setting_find (form->noun, name, NULL);
      gboolean is_list =
          !setting || (setting->type != HELM_SETTING_TEXT && setting->type != HELM_SETTING_PATH);

      append_field (text, name, value, form->value_column, is_list && !g_getenv ("SGE_SINGLE_LINE"));
    }
  return g_string_free (text, FALSE);
}
