/* The options that show an object or a list of names. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/qconf/qconf.h"
#include "common/host.h"

#include <fnmatch.h>

static void
print_entries (const HelmForm *form, char *const *entries)
{
  g_autofree char *text = helm_form_format (form, entries);

  fputs (text, stdout);
}

static void
print_object (const HelmForm *form, GVariant *object)
{
  g_auto (GStrv) entries = helm_form_describe (form, object);

  if (form->kind == HELM_FORM_CONFIG || form->kind == HELM_FORM_HOST_CONFIG)
    printf ("#%s:\n", helm_dict_get_text (object, "name"));
  print_entries (form, entries);
}

static gboolean
has_own_config (GVariant *host)
{
  return *helm_objects_get_setting (host, "load_sensor") != '\0';
}

gboolean
helm_qconf_show (const HelmQconfCall *call)
{
  g_auto (GStrv) names = g_strsplit (call->args[0] ? call->args[0] : HELM_CONFIG_NAME, ",", -1);
  gboolean ok = TRUE;

  for (char **name = names; *name; name++)
    {
      const HelmForm *form = helm_form_for (call->form, *name);
      g_autoptr (GVariant) object = helm_form_find (form, *name);

      if (!object)
        ok = helm_qconf_complain_unknown (form, *name);
      else if (form->kind == HELM_FORM_HOST_CONFIG && !has_own_config (object))
        ok = helm_qconf_complain ("configuration %s not defined", *name);
      else
        print_object (form, object);
    }
  return ok;
}

static void
replace_entry (char **entries, const char *prefix, char *replacement)
{
  while (!g_str_has_prefix (*entries, prefix))
    entries++;
  g_free (*entries);
  *entries = replacement;
}

static gboolean
show_instances (const HelmForm *form, const char *pattern)
{
  g_autoptr (HelmTable) instances = helm_qconf_list_instances (pattern);

  for (gsize i = 0; i < instances->n_rows; i++)
    {
      const HelmQueueRow *instance = helm_table_row (instances, HelmQueueRow, i);
      g_autoptr (GVariant) queue = helm_form_find (form, instance->queue);
      g_auto (GStrv) entries = queue ? helm_form_describe (form, queue) : NULL;

      if (!entries)
        continue;
      replace_entry (entries, "hostlist=", g_strconcat ("hostname=", instance->host, NULL));
      replace_entry (entries, "slots=", g_strdup_printf ("slots=%d", (int) instance->slots));
      print_entries (form, entries);
    }
  return instances->n_rows > 0;
}

static gboolean
show_queues (const HelmForm *form, const char *pattern)
{
  g_autoptr (GPtrArray) queues = helm_objects_list (HELM_NOUN_QUEUE, NULL);
  gboolean found = FALSE;

  for (guint i = 0; i < queues->len; i++)
    if (fnmatch (pattern, helm_dict_get_text (queues->pdata[i], "name"), 0) == 0)
      {
        print_object (form, queues->pdata[i]);
        found = TRUE;
      }
  return found;
}

gboolean
helm_qconf_show_queues (const HelmQconfCall *call)
{
  g_auto (GStrv) patterns = helm_split_list (call->args[0]);
  gboolean ok = TRUE;

  if (!call->args[0])
    {
      g_autoptr (GVariant) template = helm_form_template (call->form, "template");

      print_object (call->form, template);
    }
  for (char **pattern = patterns; *pattern; pattern++)
    if (!(strchr (*pattern, '@') ? show_instances : show_queues) (call->form, *pattern))
      ok = helm_qconf_complain ("No cluster queue or queue instance matches the phrase \"%s\"", *pattern);
  return ok;
}

static gboolean
show_configured_hosts (void)
{
  g_autoptr (GPtrArray) hosts = helm_objects_list (HELM_NOUN_HOST, NULL);
  gboolean found = FALSE;

  for (guint i = 0; i < hosts->len; i++)
    if (has_own_config (hosts->pdata[i]))
      {
        puts (helm_dict_get_text (hosts->pdata[i], "name"));
        found = TRUE;
      }
  return found || helm_qconf_complain ("no config defined");
}

gboolean
helm_qconf_show_names (const HelmQconfCall *call)
{
  static const char *const lists[HELM_N_NOUNS] = {
    [HELM_NOUN_HOST] = "execution host", [HELM_NOUN_QUEUE] = "cqueue list",
    [HELM_NOUN_CALENDAR] = "calendar",   [HELM_NOUN_PE] = "parallel environment",
    [HELM_NOUN_USER] = "user list",      [HELM_NOUN_PROJECT] = "project list",
    [HELM_NOUN_USERSET] = "userset list"
  };
  g_auto (GStrv) names = NULL;

  if (call->form->kind == HELM_FORM_CONFIG)
    return show_configured_hosts ();
  names = helm_qconf_list_names (call->form->noun);
  for (char **name = names; *name; name++)
    puts (*name);
  return names[0] || helm_qconf_complain ("no %s defined", lists[call->form->noun]);
}

/* NOLINTBEGIN(misc-no-recursion): @open holds the groups above, so that none is entered twice */
static void
print_tree (const HelmForm *form, const char *name, GHashTable *open)
{
  g_autoptr (GVariant) group = *name == '@' ? helm_form_find (form, name) : NULL;
  g_auto (GStrv) entries = group ? helm_form_describe (form, group) : NULL;
  g_auto (GStrv) members = helm_split_list (helm_pairs_get (entries, "hostlist"));

  printf ("%*s%s\n", 3 * (int) g_hash_table_size (open), "", name);
  if (!group || g_hash_table_contains (open, name))
    return;
  g_hash_table_add (open, (char *) name);
  for (char **member = members; *member; member++)
    print_tree (form, *member, open);
  g_hash_table_remove (open, name);
}
/* NOLINTEND(misc-no-recursion) */

gboolean
helm_qconf_show_group (const HelmQconfCall *call)
{
  g_autoptr (GVariant) group = helm_form_find (call->form, call->args[0]);
  g_autoptr (GHashTable) open = g_hash_table_new (g_str_hash, g_str_equal);
  g_auto (GStrv) hosts = group ? helm_dict_dup_texts (group, "hosts") : NULL;
  g_autofree char *line = g_strjoinv (" ", (char **) helm_strv (hosts));

  if (!group)
    return helm_qconf_complain_unknown (call->form, call->args[0]);
  if (g_str_equal (call->option, "-shgrp_tree"))
    print_tree (call->form, call->args[0], open);
  else
    puts (line);
  return TRUE;
}

static gboolean
has_match (const char *value, const char *pattern)
{
  g_auto (GStrv) items = helm_split_list (value);

  for (char **item = items; *item; item++)
    if (fnmatch (pattern, *item, 0) == 0)
      return TRUE;
  return fnmatch (pattern, value, 0) == 0;
}

gboolean
helm_qconf_show_matches (const HelmQconfCall *call)
{
  const HelmForm *form = helm_form (g_str_equal (call->args[0], "queue") ? HELM_FORM_QUEUE : HELM_FORM_HOST);
  g_autoptr (GPtrArray) objects = NULL;

  if (form->kind == HELM_FORM_HOST && !g_str_equal (call->args[0], "exechost"))
    return helm_qconf_complain ("error: -sobjl takes \"queue\" or \"exechost\", not \"%s\"", call->args[0]);
  objects = helm_objects_list (form->noun, NULL);
  for (guint i = 0; i < objects->len; i++)
    {
      g_auto (GStrv) entries = helm_form_describe (form, objects->pdata[i]);
      const char *value = helm_pairs_get (entries, call->args[1]);

      if (!value)
        return helm_qconf_complain ("error: \"%s\" is not an attribute of %s", call->args[1], call->args[0]);
      if (has_match (value, call->args[2]))
        puts (helm_dict_get_text (objects->pdata[i], "name"));
    }
  return TRUE;
}

gboolean
helm_qconf_show_master (const HelmQconfCall *call)
{
  g_autoptr (GVariant) status = helm_cli_call ("status", NULL);
  const char *host = helm_or_empty (helm_dict_get_text (status, "host"));

  if (g_str_equal (call->option, "-sm"))
    puts (helm_or_empty (helm_dict_get_text (status, "user")));
  else if (g_str_equal (call->option, "-sss"))
    puts (host);
  else if (g_str_equal (call->option, "-secl"))
    printf ("      ID NAME            HOST                     \n"
            "--------------------------------------------------\n"
            "       1 scheduler       %-25s\n",
            host);
  return TRUE;
}
