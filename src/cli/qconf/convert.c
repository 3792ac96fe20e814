/* From Grid Engine's attributes to settings, keeping note of all that has no place here. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/qconf/qconf.h"
#include "common/host.h"
#include "common/quantity.h"

typedef struct
{
  const HelmForm *form;
  GVariantBuilder settings;
  GPtrArray *losses;
  GHashTable *known[HELM_N_NOUNS]; /* sets of names, fetched when first needed */
} Conversion;

static void
lose (Conversion *self, const char *name, const char *value, const char *why)
{
  g_ptr_array_add (self->losses, g_strdup_printf ("%s %s (%s)", name, value, why));
}

static char *
fold (HelmNoun noun, const char *name)
{
  return noun == HELM_NOUN_HOST ? g_ascii_strdown (name, -1) : g_strdup (name);
}

/* Load sensors report values that no resource declares. */
static void
learn_load_values (GHashTable *known)
{
  g_autoptr (GPtrArray) hosts = helm_objects_list (HELM_NOUN_HOST, NULL);

  for (guint i = 0; i < hosts->len; i++)
    {
      g_autoptr (GVariantIter) values = NULL;
      char *name;

      if (g_variant_lookup (hosts->pdata[i], "values", "a{sv}", &values))
        while (g_variant_iter_next (values, "{sv}", &name, NULL))
          g_hash_table_add (known, name);
    }
}

static GHashTable *
learn_names (HelmNoun noun)
{
  GHashTable *known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) objects = helm_objects_list (noun, NULL);

  for (guint i = 0; i < objects->len; i++)
    {
      g_hash_table_add (known, fold (noun, helm_dict_get_text (objects->pdata[i], "name")));
      if (noun == HELM_NOUN_RESOURCE)
        g_hash_table_add (known, g_strdup (helm_objects_get_setting (objects->pdata[i], "shortcut")));
    }
  if (noun == HELM_NOUN_RESOURCE)
    learn_load_values (known);
  if (noun == HELM_NOUN_HOST || noun == HELM_NOUN_HOSTGROUP)
    g_hash_table_add (known, g_strdup (noun == HELM_NOUN_HOST ? "localhost" : HELM_ALL_HOSTS));
  return known;
}

static gboolean
is_known (Conversion *self, HelmNoun noun, const char *name)
{
  g_autofree char *folded = fold (noun, name);

  if (!self->known[noun])
    self->known[noun] = learn_names (noun);
  return g_hash_table_contains (self->known[noun], folded);
}

/* The name that a host or group has here, or NULL. A site writes hosts with their domain. */
static char *
find_host (Conversion *self, const char *name)
{
  g_autofree char *short_name = g_strndup (name, strcspn (name, "."));

  if (strpbrk (name, "*?[") || is_known (self, *name == '@' ? HELM_NOUN_HOSTGROUP : HELM_NOUN_HOST, name))
    return g_strdup (name);
  return is_known (self, HELM_NOUN_HOST, short_name) ? g_steal_pointer (&short_name) : NULL;
}

static char *
convert_override (Conversion *self, const HelmSetting *setting, const char *item)
{
  g_autofree char *host = NULL;
  const char *rest = helm_pair_split (item + 1, &host);
  g_autofree char *found = find_host (self, g_strstrip (host));

  if (setting->type != HELM_SETTING_SLOTS)
    lose (self, setting->name, item, "only slots may differ by host; make a second queue");
  else if (!found)
    lose (self, setting->name, item, "no such host or group");
  else
    return g_strdup_printf ("[%s=%s", found, helm_or_empty (rest));
  return NULL;
}

/* NULL drops the item. */
static char *
convert_item (Conversion *self, const HelmSetting *setting, const char *item)
{
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (item, &name);
  char *host;

  if (*item == '[' && value)
    return convert_override (self, setting, item);
  if (g_ascii_strcasecmp (item, "NONE") == 0)
    return NULL;
  if (g_str_equal (setting->name, "hostlist"))
    {
      if (!(host = find_host (self, item)))
        lose (self, setting->name, item, "no such host or group");
      return host;
    }
  if (g_str_equal (setting->name, "pe_list") && !strpbrk (item, "*?[") &&
      !is_known (self, HELM_NOUN_PE, item))
    lose (self, setting->name, item, "no such parallel environment");
  else if ((g_str_has_suffix (setting->name, "user_lists") || g_str_has_suffix (setting->name, "acl")) &&
           !is_known (self, HELM_NOUN_USERSET, item))
    lose (self, setting->name, item, "no such access list");
  else if (setting->type == HELM_SETTING_PAIRS && value && !is_known (self, HELM_NOUN_RESOURCE, name))
    lose (self, setting->name, item, "no such complex");
  else
    return g_strdup (item);
  return NULL;
}

static char *
convert_items (Conversion *self, const HelmSetting *setting, char **items)
{
  g_autoptr (GString) list = g_string_new (NULL);

  for (char **item = items; *item; item++)
    {
      g_autofree char *converted = convert_item (self, setting, *item);

      if (converted)
        g_string_append_printf (list, "%s%s", list->len > 0 ? "," : "", converted);
    }
  return g_strdup (list->len > 0 ? list->str : "NONE");
}

/* A host's "slots=N" is a setting of its own here. */
static void
take_out_slots (Conversion *self, char **items)
{
  g_variant_builder_add (&self->settings, "{ss}", "slots", helm_or_empty (helm_pairs_get (items, "slots")));
  for (char **item = items; *item; item++)
    if (g_str_has_prefix (*item, "slots="))
      strcpy (*item, "NONE"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy): it is shorter */
}

static gboolean
convert_setting (Conversion *self, const HelmSetting *setting, const char *value)
{
  gboolean is_plain = setting->type == HELM_SETTING_TEXT ||
                      (setting->type == HELM_SETTING_PATH && setting->noun != HELM_NOUN_QUEUE);
  g_auto (GStrv) items = helm_split_list (value);
  g_autofree char *converted = NULL;
  g_autofree char *parsed = NULL;
  g_autoptr (GError) error = NULL;
  gint64 number;

  if (setting->noun == HELM_NOUN_HOST && g_str_equal (setting->name, "complex_values"))
    take_out_slots (self, items);
  converted = is_plain || (setting->type == HELM_SETTING_PATH && !strchr (value, '['))
                  ? g_strdup (value)
                  : convert_items (self, setting, items);
  parsed = helm_setting_parse (setting, converted, &error);

  if (g_str_equal (setting->name, "priority") && helm_parse_int (converted, -20, -1, &number))
    lose (self, setting->name, converted, "jobs cannot run above the normal priority");
  else if (parsed)
    g_variant_builder_add (&self->settings, "{ss}", setting->name, converted);
  else
    return helm_qconf_complain ("error: %s", error->message);
  return TRUE;
}

/* Apart from separators, which continued lines add to. */
static gboolean
is_same (const char *a, const char *b)
{
  g_auto (GStrv) a_items = helm_split_list (a);
  g_auto (GStrv) b_items = helm_split_list (b);

  return b && g_strv_equal (helm_strv (a_items), helm_strv (b_items));
}

/* These only report, or make no difference here. */
static gboolean
is_informative (const HelmForm *form, const char *name)
{
  static const char *const names[] = { "load_values", "job_is_first_task", "accounting_summary",
                                       "delete_time", NULL };

  return g_strv_contains (names, name) || g_strcmp0 (name, form->name_key) == 0 ||
         (form->noun != HELM_NOUN_QUEUE && g_str_equal (name, "processors"));
}

static gboolean
convert_entry (Conversion *self, const char *entry, char *const *shown)
{
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (entry, &name);
  const HelmSetting *setting = helm_setting_find (self->form->noun, name, NULL);
  const char *old_value = helm_pairs_get (shown, name);

  /* What is shown may stand for more, as today's parallel environments do for "*". In a calendar, a comma is
   * not the same as a blank. */
  if ((self->form->noun != HELM_NOUN_CALENDAR && is_same (value, old_value)) ||
      is_informative (self->form, name))
    return TRUE;
  if (setting)
    return convert_setting (self, setting, value);
  if (g_str_equal (name, "fshare") && (setting = helm_setting_find (self->form->noun, "shares", NULL)))
    return convert_setting (self, setting, g_str_equal (value, "0") ? "NONE" : value);
  if (!old_value)
    lose (self, name, value, "unknown attribute");
  else if (g_ascii_strcasecmp (value, old_value) != 0)
    {
      g_autofree char *why = g_strconcat ("not supported; stays ", old_value, NULL);

      lose (self, name, value, why);
    }
  return TRUE;
}

GVariant *
helm_qconf_convert (const HelmForm *form, char *const *entries, char *const *shown, GPtrArray *losses)
{
  Conversion self = { .form = form, .losses = losses };
  g_autoptr (GVariant) settings = NULL;
  gboolean valid = TRUE;

  g_variant_builder_init (&self.settings, G_VARIANT_TYPE ("a{ss}"));
  for (; *entries; entries++)
    valid &= convert_entry (&self, *entries, shown);
  settings = g_variant_ref_sink (g_variant_builder_end (&self.settings));
  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    g_clear_pointer (&self.known[noun], g_hash_table_unref);
  return valid ? g_steal_pointer (&settings) : NULL;
}
