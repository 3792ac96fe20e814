/* Checks what quotas and users name. A misspelt name would leave a quota without effect, and nobody would
 * see. */
#include "config.h"

#include "backend/scheduler/fair/quotas.h"
#include "backend/scheduler/formula.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* What @item of a filter names in the catalog; HELM_N_NOUNS for an account, a Unix group or a pattern. */
static HelmNoun
get_noun (HelmFilter filter, const char *item)
{
  static const HelmNoun nouns[HELM_N_FILTERS] = { HELM_N_NOUNS, HELM_N_NOUNS,    HELM_NOUN_PROJECT,
                                                  HELM_NOUN_PE, HELM_NOUN_QUEUE, HELM_NOUN_HOST };

  if (filter == HELM_FILTER_USERS && *item == '@')
    return HELM_NOUN_USERSET;
  if (strpbrk (item, "*?[") || g_str_equal (item, HELM_ALL_HOSTS))
    return HELM_N_NOUNS;
  return filter == HELM_FILTER_HOSTS && *item == '@' ? HELM_NOUN_HOSTGROUP : nouns[filter];
}

/* What the rules name, each as "NOUN NAME". */
static GHashTable *
list_named (const SchedGrid *grid, const GPtrArray *rules)
{
  GHashTable *named = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; rules && i < rules->len; i++)
    {
      const HelmQuotaRule *rule = rules->pdata[i];

      for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
        for (const char *const *item = helm_strv (rule->filters[filter]); *item; item++)
          {
            const char *name = *item + (**item == '!');
            HelmNoun noun = get_noun (filter, name);

            if (noun != HELM_N_NOUNS)
              g_hash_table_add (
                  named, g_strconcat (helm_noun_name (noun), " ", name + (noun == HELM_NOUN_USERSET), NULL));
          }
      for (char **pair = rule->limits; *pair; pair++)
        {
          const char *text;
          const SchedResource *resource = sched_split_request (grid, *pair, &text);

          if (resource)
            g_hash_table_add (named,
                              g_strconcat (helm_noun_name (HELM_NOUN_RESOURCE), " ", resource->name, NULL));
        }
    }
  return named;
}

static GHashTable *
list_named_by (const SchedGrid *grid, const HelmObject *quota)
{
  g_autoptr (GPtrArray) rules = quota ? helm_quota_list_rules (quota, NULL) : NULL;

  return list_named (grid, rules);
}

/* What the quota named before is let through, so that a host that was removed does not block other changes.
 */
static gboolean
check_names (const SchedGrid *grid, const HelmObject *quota, const GPtrArray *rules, GError **error)
{
  g_autoptr (GHashTable) old =
      list_named_by (grid, helm_catalog_find (grid->catalog, quota->noun, quota->name));
  g_autoptr (GHashTable) named = list_named (grid, rules);
  GHashTableIter iter;
  const char *text;

  g_hash_table_iter_init (&iter, named);
  while (g_hash_table_iter_next (&iter, (gpointer *) &text, NULL))
    {
      g_auto (GStrv) words = g_strsplit (text, " ", 2);
      HelmNoun noun;

      if (helm_noun_parse (words[0], &noun) && !g_hash_table_contains (old, text) &&
          !helm_catalog_find (grid->catalog, noun, words[1]))
        return helm_fail (error, HELM_ERROR_INVALID, _ ("There is no %s named “%s”"), words[0], words[1]);
    }
  return TRUE;
}

static gboolean
check_formula (const SchedGrid *grid, const HelmQuotaRule *rule, const char *text, GError **error)
{
  g_autoptr (GArray) terms = sched_formula_parse (text, NULL);

  if (!rule->each[HELM_FILTER_HOSTS])
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” differs by host, so the rule must count each host"),
                      text);
  if (!terms)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not a sum such as $num_proc*2+1"), text);
  for (guint i = 0; i < terms->len; i++)
    {
      const char *name = g_array_index (terms, SchedTerm, i).name;
      const SchedResource *resource = name ? sched_resources_find_declared (grid->resources, name) : NULL;

      if (name && (!resource || resource->use || resource->traits & SCHED_IS_LOAD ||
                   sched_resource_is_text (resource)))
        return helm_fail (error, HELM_ERROR_INVALID,
                          _ ("“%s” is not a fixed number of a host, such as num_proc"), name);
    }
  return TRUE;
}

static gboolean
check_limit (const SchedGrid *grid, const HelmQuotaRule *rule, const char *pair, GError **error)
{
  const char *text;
  const SchedResource *resource = sched_split_request (grid, pair, &text);
  g_autofree char *name = g_strndup (pair, strcspn (pair, "="));
  double amount;

  if (!resource)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("there is no resource “%s”; add it first"), name);
  if (!sched_quotas_get_counted (grid, resource))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("a quota counts slots, memory and other consumables, and “%s” is none"), name);
  if (strchr (text, '$'))
    return check_formula (grid, rule, text, error);
  return sched_resource_parse (resource, text, &amount, error) &&
         (amount >= 0 ||
          helm_fail (error, HELM_ERROR_INVALID, _ ("%s must be %s, not “%s”"), name, _ ("0 or more"), text));
}

static gboolean
check_quota (const SchedGrid *grid, const HelmObject *quota, GError **error)
{
  g_autoptr (GPtrArray) rules = helm_quota_list_rules (quota, error);

  for (guint i = 0; rules && i < rules->len; i++)
    for (char **pair = ((HelmQuotaRule *) rules->pdata[i])->limits; *pair; pair++)
      if (!check_limit (grid, rules->pdata[i], *pair, error))
        {
          g_prefix_error (error, i + 1 == rules->len && *helm_object_get (quota, "limit") ? "limit: "
                                                                                          : "exceptions: ");
          return FALSE;
        }
  return rules && check_names (grid, quota, rules, error);
}

/* A quota on what is no longer used up would count nothing. */
static gboolean
check_resource (const SchedGrid *grid, const HelmObject *object, GError **error)
{
  const SchedResource *old = sched_resources_find_declared (grid->resources, object->name);

  return !old || old->traits & SCHED_IS_MEMORY ||
         !g_str_equal (helm_object_get (object, "consumable"), "NO") ||
         sched_quotas_check_removal (grid, object, error);
}

gboolean
sched_quotas_check_object (const SchedGrid *grid, const HelmObject *object, GError **error)
{
  const char *project = object->noun == HELM_NOUN_USER ? helm_object_get (object, "default_project") : "";

  if (*project && !helm_catalog_find (grid->catalog, HELM_NOUN_PROJECT, project))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("default_project: there is no project “%s”"), project);
  if (object->noun == HELM_NOUN_RESOURCE)
    return check_resource (grid, object, error);
  return object->noun != HELM_NOUN_QUOTA || check_quota (grid, object, error);
}

gboolean
sched_quotas_check_removal (const SchedGrid *grid, const HelmObject *object, GError **error)
{
  g_autoptr (GPtrArray) quotas = helm_catalog_list (grid->catalog, HELM_NOUN_QUOTA);
  g_autoptr (GPtrArray) users = helm_catalog_list (grid->catalog, HELM_NOUN_USER);
  g_autofree char *text = g_strconcat (helm_noun_name (object->noun), " ", object->name, NULL);

  for (guint i = 0; i < quotas->len; i++)
    {
      const HelmObject *quota = quotas->pdata[i];
      g_autoptr (GHashTable) named = list_named_by (grid, quota);

      if (g_hash_table_contains (named, text))
        return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is still named by the quota “%s”"),
                          object->name, quota->name);
    }
  for (guint i = 0; object->noun == HELM_NOUN_PROJECT && i < users->len; i++)
    if (g_str_equal (helm_object_get (users->pdata[i], "default_project"), object->name))
      return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is still the default project of %s"),
                        object->name, ((const HelmObject *) users->pdata[i])->name);
  return TRUE;
}
