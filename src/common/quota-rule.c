#include "config.h"

#include "common/error.h"
#include "common/quota-rule.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define BLANKS " \t"

static const char *const filter_names[HELM_N_FILTERS] = { "users", "groups", "projects",
                                                          "pes",   "queues", "hosts" };

const char *
helm_filter_name (HelmFilter filter)
{
  return filter_names[filter];
}

/* By its name, with or without the final "s". HELM_N_FILTERS if there is none. */
static HelmFilter
find_filter (const char *word)
{
  g_autofree char *plural = g_strconcat (word, "s", NULL);
  HelmFilter filter = 0;

  while (filter < HELM_N_FILTERS && g_ascii_strcasecmp (word, filter_names[filter]) != 0 &&
         g_ascii_strcasecmp (plural, filter_names[filter]) != 0)
    filter++;
  return filter;
}

void
helm_quota_rule_free (HelmQuotaRule *self)
{
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    g_strfreev (self->filters[filter]);
  g_strfreev (self->limits);
  g_free (self->name);
  g_free (self);
}

/* Blanks end a word, except beside a comma or within braces. */
static char *
take_word (const char **text)
{
  GString *word = g_string_new (NULL);
  const char *at = *text + strspn (*text, BLANKS);

  while (*at)
    {
      gsize length = strcspn (at, BLANKS);

      g_string_append_len (word, at, (gssize) length);
      at += length + strspn (at + length, BLANKS);
      if (*at == ',' || word->str[word->len - 1] == ',')
        continue;
      if (word->str[0] != '{' || word->str[word->len - 1] == '}')
        break;
      g_string_append_c (word, ',');
    }
  *text = at;
  return g_string_free (word, FALSE);
}

static gboolean
set_filter (HelmQuotaRule *self, HelmFilter filter, const char *list, GError **error)
{
  self->filters[filter] = helm_split_list (list);
  for (char **item = self->filters[filter]; *item; item++)
    if (strpbrk (*item, "{};=") || g_str_equal (*item, "!"))
      return helm_fail (error, HELM_ERROR_INVALID, _ ("%s must be %s, not “%s”"), filter_names[filter],
                        _ ("a list of names"), list);
  if (self->filters[filter][0])
    return TRUE;
  g_clear_pointer (&self->filters[filter], g_strfreev);
  if (self->each[filter])
    self->filters[filter] = helm_split_list ("*");
  return TRUE;
}

static gboolean
parse_clause (HelmQuotaRule *self, const char *keyword, char *value, GError **error)
{
  HelmFilter filter = find_filter (keyword);
  gboolean is_name = g_ascii_strcasecmp (keyword, "name") == 0;

  if (!is_name && filter == HELM_N_FILTERS)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("A rule has name, users, groups, projects, pes, queues, hosts and to, but no “%s”"),
                      keyword);
  if (!*value || (is_name ? self->name != NULL : self->filters[filter] != NULL))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A rule may have “%s” once, with a value"), keyword);
  if (is_name)
    {
      self->name = g_strdup (value);
      return TRUE;
    }
  self->each[filter] = *value == '{' && g_str_has_suffix (value, "}");
  if (self->each[filter])
    value[strlen (value) - 1] = '\0';
  return set_filter (self, filter, value + self->each[filter], error);
}

HelmQuotaRule *
helm_quota_rule_parse (const char *text, GError **error)
{
  g_autoptr (HelmQuotaRule) self = g_new0 (HelmQuotaRule, 1);
  g_autofree char *limits = NULL;
  const char *at = text;

  while (at[strspn (at, BLANKS)])
    {
      g_autofree char *keyword = take_word (&at);
      g_autofree char *value = NULL;

      if (g_ascii_strcasecmp (keyword, "to") == 0)
        break;
      value = take_word (&at);
      if (!parse_clause (self, keyword, value, error))
        return NULL;
    }
  limits = helm_setting_parse (helm_setting_find (HELM_NOUN_QUOTA, "limit", NULL), at, NULL);
  if (helm_is_empty (limits) || strchr (text, ';'))
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("The rule “%s” must end in “to RESOURCE=AMOUNT”"), text);
      return NULL;
    }
  self->limits = helm_split_list (limits);
  return g_steal_pointer (&self);
}

char *
helm_quota_rule_format_filters (const HelmQuotaRule *self, char *const *values)
{
  GString *text = g_string_new (NULL);

  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    if (self->filters[filter])
      {
        g_autofree char *list = g_strjoinv (",", self->filters[filter]);

        g_string_append_printf (text, "%s%s ", text->len > 0 ? " " : "", filter_names[filter]);
        if (self->each[filter] && !values)
          g_string_append_printf (text, "{%s}", list);
        else
          g_string_append (text, self->each[filter] ? values[filter] : list);
      }
  return g_string_free (text, FALSE);
}

char *
helm_quota_rule_format (const HelmQuotaRule *self)
{
  g_autofree char *filters = helm_quota_rule_format_filters (self, NULL);
  g_autofree char *limits = g_strjoinv (",", self->limits);
  g_autofree char *name = self->name ? g_strconcat ("name ", self->name, " ", NULL) : g_strdup ("");

  return g_strconcat (name, filters, *filters ? " to " : "to ", limits, NULL);
}

static HelmQuotaRule *
read_own_rule (const HelmObject *quota, GError **error)
{
  g_autoptr (HelmQuotaRule) self = g_new0 (HelmQuotaRule, 1);
  g_auto (GStrv) each = helm_object_dup_list (quota, "each");

  for (char **word = each; *word; word++)
    {
      HelmFilter filter = find_filter (*word);

      if (filter == HELM_N_FILTERS)
        {
          helm_fail (error, HELM_ERROR_INVALID,
                     _ ("each may name user, group, project, pe, queue and host, not “%s”"), *word);
          return NULL;
        }
      self->each[filter] = TRUE;
    }
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    if (!set_filter (self, filter, helm_object_get (quota, filter_names[filter]), error))
      return NULL;
  self->limits = helm_object_dup_list (quota, "limit");
  return g_steal_pointer (&self);
}

GPtrArray *
helm_quota_list_rules (const HelmObject *quota, GError **error)
{
  g_autoptr (GPtrArray) rules = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_quota_rule_free);
  g_auto (GStrv) texts = g_strsplit_set (helm_object_get (quota, "exceptions"), ";\r\n", -1);
  g_autoptr (HelmQuotaRule) own = read_own_rule (quota, error);

  if (!own)
    return NULL;
  for (char **text = texts; *text && rules->len <= HELM_MAX_QUOTA_RULES; text++)
    if (*g_strstrip (*text))
      {
        HelmQuotaRule *rule = helm_quota_rule_parse (*text, error);

        if (!rule)
          {
            g_prefix_error (error, "exceptions: ");
            return NULL;
          }
        g_ptr_array_add (rules, rule);
      }
  if (own->limits[0])
    g_ptr_array_add (rules, g_steal_pointer (&own));
  if (rules->len == 0)
    helm_fail (error, HELM_ERROR_INVALID, _ ("limit is missing: give one such as slots=16"));
  else if (rules->len > HELM_MAX_QUOTA_RULES)
    helm_fail (error, HELM_ERROR_INVALID, _ ("A quota may have %d rules at most"), HELM_MAX_QUOTA_RULES);
  else
    return g_steal_pointer (&rules);
  return NULL;
}

static gboolean
set_list (HelmObject *quota, const char *key, GStrv items, GError **error)
{
  g_autofree char *list = items ? g_strjoinv (",", items) : g_strdup ("");

  return helm_object_set (quota, key, list, error);
}

gboolean
helm_quota_set_rules (HelmObject *quota, const GPtrArray *rules, GError **error)
{
  const HelmQuotaRule *last = rules->len > 0 ? rules->pdata[rules->len - 1] : NULL;
  /* The settings have no place for a rule's name. */
  const HelmQuotaRule *own = last && !last->name ? last : &(HelmQuotaRule){ 0 };
  g_autoptr (GString) exceptions = g_string_new (NULL);
  g_autoptr (GString) each = g_string_new (NULL);

  for (guint i = 0; i < rules->len && rules->pdata[i] != own; i++)
    {
      g_autofree char *text = helm_quota_rule_format (rules->pdata[i]);

      g_string_append_printf (exceptions, "%s%s", i > 0 ? "; " : "", text);
    }
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    {
      GStrv items = own->filters[filter];
      gboolean implied = own->each[filter] && g_str_equal (items[0], "*") && !items[1];

      if (own->each[filter])
        g_string_append_printf (each, " %.*s", (int) strlen (filter_names[filter]) - 1, filter_names[filter]);
      if (!set_list (quota, filter_names[filter], implied ? NULL : items, error))
        return FALSE;
    }
  return set_list (quota, "limit", own->limits, error) && helm_object_set (quota, "each", each->str, error) &&
         helm_object_set (quota, "exceptions", exceptions->str, error);
}

gboolean
helm_filter_passes (char *const *items, const char *value, HelmFilterFunc matches, gconstpointer user_data)
{
  gboolean only_exclusions = TRUE;
  gboolean included = FALSE;

  for (; items && *items; items++)
    {
      gboolean excludes = **items == '!';
      gboolean match = *value && matches (*items + excludes, value, user_data);

      if (excludes && match)
        return FALSE;
      only_exclusions &= excludes;
      included |= match;
    }
  return included || only_exclusions;
}
