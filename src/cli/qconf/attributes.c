/* -aattr, -mattr, -rattr, -dattr, their forms for files, and -purge. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/qconf/qconf.h"

static const HelmForm *
form_of_type (const char *type)
{
  static const struct
  {
    const char *type;
    HelmFormKind kind;
  } types[] = { { "queue", HELM_FORM_QUEUE },
                { "exechost", HELM_FORM_HOST },
                { "pe", HELM_FORM_PE },
                { "userset", HELM_FORM_USERSET },
                { "hostgroup", HELM_FORM_HOSTGROUP } };

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (g_str_equal (type, types[i].type))
      return helm_form (types[i].kind);
  helm_qconf_complain ("Modification of object \"%s\" not supported", type);
  return NULL;
}

/* What tells the items of a list apart. The default among a queue's slots has the empty key. */
static char *
key_of (const HelmSetting *setting, const char *item)
{
  if (setting->type == HELM_SETTING_SLOTS && *item != '[')
    return g_strdup ("");
  return g_strndup (item, strcspn (item, "="));
}

static gboolean
find_item (const HelmSetting *setting, const GPtrArray *items, const char *key, guint *index)
{
  for (*index = 0; *index < items->len; (*index)++)
    {
      g_autofree char *other = key_of (setting, items->pdata[*index]);

      if (g_str_equal (key, other))
        return TRUE;
    }
  return FALSE;
}

/* @action is the letter of the option: 'a'dd, 'm'odify or 'd'elete. */
static void
change_item (const HelmSetting *setting, GPtrArray *items, char action, const char *item, const char *owner)
{
  g_autofree char *key = key_of (setting, item);
  g_autofree char *label = helm_printable (key);
  guint index;
  gboolean found = find_item (setting, items, key, &index);

  if (found && action == 'd')
    g_ptr_array_remove_index (items, index);
  else if (action == 'd')
    printf ("\"%s\" does not exist in \"%s\" of \"%s\"\n", label, setting->name, owner);
  else if (found && action == 'a' && *key)
    printf ("No modification because \"%s\" already exists in \"%s\" of \"%s\"\n", label, setting->name,
            owner);
  else if (found)
    items->pdata[index] = (char *) item;
  else
    g_ptr_array_insert (items, *key ? -1 : 0, (char *) item);
}

static gboolean
is_list (const HelmSetting *setting)
{
  return setting && (setting->type == HELM_SETTING_LIST || setting->type == HELM_SETTING_PAIRS ||
                     setting->type == HELM_SETTING_SLOTS);
}

static char *
change_list (const HelmSetting *setting, GVariant *object, const char *shown, char action, const char *value)
{
  /* The slots that are shown for a queue without a number of its own are its hosts'. */
  gboolean use_stored = !shown || setting->type == HELM_SETTING_SLOTS;
  g_auto (GStrv) old =
      helm_split_list (use_stored ? helm_objects_get_setting (object, setting->name) : shown);
  g_auto (GStrv) given = helm_split_list (value);
  g_autoptr (GPtrArray) items = g_ptr_array_new_null_terminated (1, NULL, TRUE);

  for (char **item = old; *item; item++)
    g_ptr_array_add (items, *item);
  for (char **item = given; *item; item++)
    change_item (setting, items, action, *item, helm_dict_get_text (object, "name"));
  return items->len > 0 ? g_strjoinv (",", (char **) items->pdata) : g_strdup ("NONE");
}

/* The entry that results, or NULL after a complaint. @host is that of a queue instance. */
static char *
change_entry (const HelmForm *form, GVariant *object, char *const *shown, char action, const char *entry,
              const char *host)
{
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (entry, &name);
  const HelmSetting *setting = helm_setting_find (form->noun, name, NULL);
  g_autofree char *override = host ? g_strdup_printf ("[%s=%s]", host, value) : NULL;
  g_autofree char *result = NULL;

  if (!setting && !helm_pairs_get (shown, name))
    helm_qconf_complain ("The attribute name (\"%s\") and/or value (\"%s\") is invalid", name, value);
  else if (host && !(setting && setting->type == HELM_SETTING_SLOTS))
    helm_qconf_complain ("denied: only slots may differ by host; make a second queue for another %s", name);
  else if (is_list (setting) && (action != 'r' || host))
    result = change_list (setting, object, helm_pairs_get (shown, name), action == 'r' ? 'm' : action,
                          host ? override : value);
  else if (action == 'd')
    helm_qconf_complain ("denied: \"%s\" is not a list; use -mattr", name);
  else
    result = g_strdup (value);
  return result ? g_strconcat (name, "=", result, NULL) : NULL;
}

static gboolean
change_object (const HelmForm *type, const char *target, char action, char *const *entries)
{
  g_auto (GStrv) parts = g_strsplit (target, "@", type->kind == HELM_FORM_QUEUE ? 2 : 1);
  const HelmForm *form = helm_form_for (type, target);
  g_autoptr (GVariant) object = parts[0] ? helm_form_find (form, parts[0]) : NULL;
  g_autoptr (GPtrArray) changed = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_auto (GStrv) shown = NULL;

  if (!object)
    return helm_qconf_deny_unknown (form, helm_or_empty (parts[0]));
  shown = helm_form_describe (form, object);
  for (; *entries; entries++)
    {
      char *entry = change_entry (form, object, shown, action, *entries, parts[1]);

      if (!entry)
        return FALSE;
      g_ptr_array_add (changed, entry);
    }
  /* A number of slots is meant as given, even if the hosts happen to have just as many. */
  for (char **entry = shown; *entry; entry++)
    if (g_str_has_prefix (*entry, "slots="))
      (*entry)[strlen ("slots")] = '\0';
  if (!helm_qconf_modify (form, object, (char **) changed->pdata, shown, TRUE))
    return FALSE;
  helm_qconf_announce (stdout, "modified", helm_dict_get_text (object, "name"), "in", form->title);
  return TRUE;
}

gboolean
helm_qconf_change_attribute (const HelmQconfCall *call)
{
  gboolean from_file = g_ascii_isupper (call->option[1]);
  const HelmForm *form = form_of_type (call->args[0]);
  g_auto (GStrv) entries = NULL;
  gboolean ok = TRUE;

  if (!form || (from_file && !(entries = helm_qconf_read_entries (call->args[1]))))
    return FALSE;
  if (!from_file)
    {
      entries = g_new0 (char *, 2);
      entries[0] = g_strconcat (call->args[1], "=", call->args[2], NULL);
      if (!g_utf8_validate (entries[0], -1, NULL))
        return helm_qconf_complain ("error: the value of %s is not text in UTF-8", call->args[1]);
    }
  for (const char *const *arg = call->args + (from_file ? 2 : 3); *arg; arg++)
    {
      g_auto (GStrv) targets = helm_split_list (*arg);

      for (char **target = targets; *target; target++)
        ok &= change_object (form, *target, g_ascii_tolower (call->option[1]), entries);
    }
  return ok;
}

gboolean
helm_qconf_purge (const HelmQconfCall *call)
{
  const char *slots[] = { "slots=0", NULL };

  if (!g_str_equal (call->args[0], "queue") || !strchr (call->args[2], '@'))
    return helm_qconf_complain ("error: -purge takes \"queue\", an attribute and QUEUE@HOST");
  if (!g_str_equal (call->args[1], "slots") && !g_str_equal (call->args[1], "*"))
    return helm_qconf_complain ("denied: only slots may differ by host, so %s has nothing to purge",
                                call->args[1]);
  return change_object (helm_form (HELM_FORM_QUEUE), call->args[2], 'd', (char **) slots);
}
