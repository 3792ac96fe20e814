/* Quotas as Grid Engine's resource quota sets. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/fairness/commands.h"
#include "common/quota-rule.h"

#define TITLE "resource quota set"

static GPtrArray *
new_quotas (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) helm_object_free);
}

static HelmObject *
find_quota (const GPtrArray *quotas, const char *name)
{
  for (guint i = 0; i < quotas->len; i++)
    if (g_str_equal (((const HelmObject *) quotas->pdata[i])->name, name))
      return quotas->pdata[i];
  return NULL;
}

/* The grid's quotas that are among @names, or all of them for NULL. */
static GPtrArray *
fetch_quotas (char *const *names)
{
  g_autoptr (GPtrArray) listed = helm_objects_list (HELM_NOUN_QUOTA, NULL);
  GPtrArray *quotas = new_quotas ();

  for (guint i = 0; i < listed->len; i++)
    {
      g_autoptr (GVariant) settings =
          g_variant_lookup_value (listed->pdata[i], "settings", G_VARIANT_TYPE ("a{ss}"));
      g_autoptr (HelmObject) quota =
          helm_object_new (HELM_NOUN_QUOTA, helm_dict_get_text (listed->pdata[i], "name"));

      if ((!names || g_strv_contains (helm_strv (names), quota->name)) && settings &&
          helm_object_update (quota, settings, NULL))
        g_ptr_array_add (quotas, g_steal_pointer (&quota));
    }
  return quotas;
}

/* Showing */

static void
append_field (GString *text, const char *name, const char *value)
{
  g_autofree char *safe = helm_printable (value);

  g_string_append_printf (text, "   %-12s %s\n", name, safe);
}

static char *
format_quotas (const GPtrArray *quotas)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < quotas->len; i++)
    {
      const HelmObject *quota = quotas->pdata[i];
      const char *description = helm_object_get (quota, "description");
      g_autofree char *quoted = g_strconcat ("\"", description, "\"", NULL);
      g_autoptr (GPtrArray) rules = helm_quota_list_rules (quota, NULL);

      g_string_append (text, "{\n");
      append_field (text, "name", quota->name);
      append_field (text, "description", *description ? quoted : "NONE");
      append_field (text, "enabled", helm_object_get_bool (quota, "enabled") ? "TRUE" : "FALSE");
      for (guint j = 0; rules && j < rules->len; j++)
        {
          g_autofree char *rule = helm_quota_rule_format (rules->pdata[j]);

          append_field (text, "limit", rule);
        }
      g_string_append (text, "}\n");
    }
  return g_string_free (text, FALSE);
}

gboolean
helm_qconf_show_quota_names (const HelmQconfCall *call)
{
  g_auto (GStrv) names = helm_qconf_list_names (HELM_NOUN_QUOTA);

  for (char **name = names; *name; name++)
    puts (*name);
  return names[0] || helm_qconf_complain ("no " TITLE " list defined");
}

gboolean
helm_qconf_show_quotas (const HelmQconfCall *call)
{
  g_auto (GStrv) names = call->args[0] ? helm_split_list (call->args[0]) : NULL;
  g_autoptr (GPtrArray) quotas = fetch_quotas (names);
  g_autofree char *text = format_quotas (quotas);

  fputs (text, stdout);
  return quotas->len > 0 || helm_qconf_complain ("No " TITLE " found");
}

/* Reading */

static gboolean
read_field (HelmObject *quota, GPtrArray *rules, char *line, GError **error)
{
  gsize length = strcspn (line, " \t");
  g_autofree char *name = g_ascii_strdown (line, (gssize) length);
  char *value = line + length + strspn (line + length, " \t");
  HelmQuotaRule *rule;

  if (g_str_equal (name, "limit"))
    {
      if ((rule = helm_quota_rule_parse (value, error)))
        g_ptr_array_add (rules, rule);
      return rule != NULL;
    }
  if (g_str_equal (name, "name") && *value && !*quota->name)
    {
      g_free (quota->name);
      quota->name = g_strdup (value);
      return TRUE;
    }
  if (!*value || (!g_str_equal (name, "enabled") && !g_str_equal (name, "description")))
    return helm_fail (error, HELM_ERROR_INVALID,
                      "\"%s\" is out of place: a set has one name, and description, enabled and limit", line);
  if (*value == '"' && g_str_has_suffix (value + 1, "\""))
    {
      value[strlen (value) - 1] = '\0';
      value++;
    }
  return helm_object_set (quota, name, value, error);
}

/* Reads from the line after "{" through "}", and leaves *@lines at that. */
static HelmObject *
read_quota (char ***lines, GError **error)
{
  g_autoptr (HelmObject) quota = helm_object_new (HELM_NOUN_QUOTA, "");
  g_autoptr (GPtrArray) rules = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_quota_rule_free);

  helm_object_set (quota, "enabled", "false", NULL);
  for (; **lines && !g_str_equal (**lines, "}"); (*lines)++)
    if (!read_field (quota, rules, **lines, error))
      return NULL;
  if (!**lines)
    helm_fail (error, HELM_ERROR_INVALID, "the last set has no closing \"}\"");
  else if (!*quota->name)
    helm_fail (error, HELM_ERROR_INVALID, "a set has no name");
  else if (rules->len == 0)
    helm_fail (error, HELM_ERROR_INVALID, TITLE " \"%s\" has no rules", quota->name);
  else if (helm_quota_set_rules (quota, rules, error))
    return g_steal_pointer (&quota);
  return NULL;
}

/* NULL after a complaint. */
static GPtrArray *
read_quotas (const char *path)
{
  g_auto (GStrv) lines = helm_qconf_read_lines (path);
  g_autoptr (GPtrArray) quotas = new_quotas ();
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GError) error = NULL;

  if (!lines)
    return NULL;
  for (char **line = lines; *line; line++)
    {
      HelmObject *quota = NULL;

      if (!g_str_equal (*line++, "{"))
        helm_fail (&error, HELM_ERROR_INVALID, "\"%s\" is outside of a set, which starts with a line \"{\"",
                   line[-1]);
      else if ((quota = read_quota (&line, &error)))
        g_ptr_array_add (quotas, quota);
      if (quota && !g_hash_table_add (names, quota->name))
        helm_fail (&error, HELM_ERROR_INVALID, "there are two sets named \"%s\"", quota->name);
      if (!error)
        continue;
      helm_qconf_complain ("error in \"%s\": %s", path, error->message);
      return NULL;
    }
  if (quotas->len > 0)
    return g_steal_pointer (&quotas);
  helm_qconf_complain ("error: \"%s\" has no " TITLE, path);
  return NULL;
}

/* Changing */

static gboolean
change (const char *request, const char *name, const HelmObject *quota, const char *verb,
        const char *preposition)
{
  g_autoptr (GError) error = NULL;

  if (!helm_objects_change (request, HELM_NOUN_QUOTA, name, quota ? helm_object_pack (quota) : NULL, &error))
    return helm_qconf_complain ("error: " TITLE " \"%s\": %s", name, error->message);
  helm_qconf_announce (stderr, verb, name, preposition, TITLE);
  return TRUE;
}

typedef struct
{
  gboolean adds;
  GStrv names; /* of the only sets that are to change; or NULL, for a file that replaces them all */
} Load;

static gboolean
check_load (const Load *load, const GPtrArray *quotas, const GPtrArray *old, const char *path)
{
  for (guint i = 0; load->adds && i < quotas->len; i++)
    if (find_quota (old, ((const HelmObject *) quotas->pdata[i])->name))
      return helm_qconf_complain (TITLE " \"%s\" already exists",
                                  ((const HelmObject *) quotas->pdata[i])->name);
  for (char **name = load->adds ? NULL : load->names; name && *name; name++)
    if (!find_quota (quotas, *name))
      return helm_qconf_complain (TITLE " \"%s\" not found in file \"%s\"", *name, path);
  return TRUE;
}

/* No set is removed unless all of the file has taken effect. */
static gboolean
load_file (const char *path, gconstpointer data)
{
  const Load *load = data;
  g_autoptr (GPtrArray) quotas = read_quotas (path);
  g_autoptr (GPtrArray) old = quotas ? fetch_quotas (NULL) : NULL;
  gboolean ok = TRUE;

  if (!quotas || !check_load (load, quotas, old, path))
    return FALSE;
  for (guint i = 0; i < quotas->len; i++)
    {
      const HelmObject *quota = quotas->pdata[i];

      if (!load->adds && load->names && !g_strv_contains (helm_strv (load->names), quota->name))
        continue;
      ok &= find_quota (old, quota->name) ? change ("object-set", quota->name, quota, "modified", "in")
                                          : change ("object-add", quota->name, quota, "added", "to");
    }
  for (guint i = 0; ok && !load->adds && !load->names && i < old->len; i++)
    {
      const char *name = ((const HelmObject *) old->pdata[i])->name;

      ok = find_quota (quotas, name) || change ("object-remove", name, NULL, "removed", "from");
    }
  return ok;
}

gboolean
helm_qconf_load_quotas (const HelmQconfCall *call)
{
  g_auto (GStrv) names = call->args[1] ? helm_split_list (call->args[1]) : NULL;

  return load_file (call->args[0], &(Load){ call->option[1] == 'A', names });
}

gboolean
helm_qconf_edit_quotas (const HelmQconfCall *call)
{
  gboolean adds = call->option[1] == 'a';
  g_auto (GStrv) names =
      call->args[0] || adds ? helm_split_list (call->args[0] ? call->args[0] : "template") : NULL;
  g_autoptr (GPtrArray) quotas = fetch_quotas (names);
  g_autofree char *text = NULL;

  for (char **name = names; name && *name; name++)
    {
      HelmObject *template;

      if ((find_quota (quotas, *name) != NULL) == adds)
        return helm_qconf_complain (adds ? TITLE " \"%s\" already exists" : TITLE " \"%s\" does not exist",
                                    *name);
      if (!adds)
        continue;
      template = helm_object_new (HELM_NOUN_QUOTA, *name);
      helm_object_set (template, "enabled", "false", NULL);
      helm_object_set (template, "limit", "slots=0", NULL);
      g_ptr_array_add (quotas, template);
    }
  text = format_quotas (quotas);
  return helm_qconf_run_editor (text, load_file, &(Load){ adds, names });
}

gboolean
helm_qconf_delete_quotas (const HelmQconfCall *call)
{
  g_auto (GStrv) names = helm_split_list (call->args[0]);
  gboolean ok = TRUE;

  for (char **name = names; *name; name++)
    ok &= change ("object-remove", *name, NULL, "removed", "from");
  return ok;
}
