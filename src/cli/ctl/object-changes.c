/* NOUN add, set and remove, and the switches of hosts and queues. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/requests.h"
#include "common/host-names.h"
#include "common/job.h"

#include <glib/gi18n-lib.h>

static GStrv
expand_hosts (char **patterns)
{
  g_autofree char *text = g_strjoinv ("\n", patterns);
  g_autoptr (GError) error = NULL;
  GStrv hosts = helm_expand_hosts (text, &error);

  if (!hosts)
    helm_cli_fail (error);
  return hosts;
}

GStrv
helm_ctl_dup_names (const HelmCtlLine *line)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) names = NULL;

  if (line->noun == HELM_NOUN_CONFIG)
    g_strv_builder_add (builder, HELM_CONFIG_NAME);
  for (const char *const *arg = line->args; *arg; arg++)
    if (!strchr (*arg, '='))
      {
        gboolean lacks_at = line->noun == HELM_NOUN_HOSTGROUP && **arg != '@';
        g_autofree char *name = g_strconcat (lacks_at ? "@" : "", *arg, NULL);

        if (line->noun == HELM_NOUN_CONFIG)
          helm_cli_die (_ ("“%s” is not of the form KEY=VALUE; quote a value that has blanks"), name);
        g_strv_builder_add (builder, name);
      }
  names = g_strv_builder_end (builder);
  if (!names[0])
    helm_cli_die (_ ("The name of the %s is missing"), helm_noun_name (line->noun));
  return line->noun == HELM_NOUN_HOST ? expand_hosts (names) : g_steal_pointer (&names);
}

static void
add_setting (GVariantBuilder *settings, HelmNoun noun, const char *key, const char *value)
{
  g_autoptr (GError) error = NULL;
  const HelmSetting *setting = helm_setting_find (noun, key, &error);
  g_autofree char *parsed = NULL;

  if (!setting)
    helm_cli_die (_ ("%s; “gridhelmctl settings %s” lists them"), error->message, helm_noun_name (noun));
  if (!g_utf8_validate (value, -1, NULL))
    helm_cli_die (_ ("The value of %s is not valid UTF-8"), setting->name);
  parsed = helm_setting_parse (setting, value, &error);
  if (!parsed)
    helm_cli_fail (error);
  g_variant_builder_add (settings, "{ss}", setting->name, value);
}

GVariant *
helm_ctl_dup_settings (const HelmCtlLine *line)
{
  GVariantBuilder settings;
  gboolean begun = FALSE;

  g_variant_builder_init (&settings, G_VARIANT_TYPE ("a{ss}"));
  if (line->options[HELM_CTL_SLOTS])
    add_setting (&settings, line->noun, "slots", line->options[HELM_CTL_SLOTS]);
  for (const char *const *arg = line->args; *arg; arg++)
    {
      g_autofree char *key = NULL;
      const char *value = helm_pair_split (*arg, &key);

      /* In "hostlist=a b", the b must not be taken for a second name. */
      if (begun && !value)
        helm_cli_die (_ ("“%s” is not of the form KEY=VALUE; quote a value that has blanks"), *arg);
      if (value)
        add_setting (&settings, line->noun, key, value);
      begun = value != NULL;
    }
  return g_variant_ref_sink (g_variant_builder_end (&settings));
}

/* The names as the master has them. A misspelt one stops the command before anything has changed. */
static GStrv
dup_known_names (const HelmCtlLine *line)
{
  g_auto (GStrv) names = helm_ctl_dup_names (line);

  g_ptr_array_unref (helm_objects_list (line->noun, helm_strv (names)));
  return g_steal_pointer (&names);
}

static void
refuse_settings (const HelmCtlLine *line)
{
  for (const char *const *arg = line->args; *arg; arg++)
    if (strchr (*arg, '='))
      helm_cli_die (_ ("“%s” is not a name"), *arg);
}

static int
change_each (const char *request, HelmNoun noun, char **names, GVariant *settings)
{
  int status = EXIT_SUCCESS;

  for (char **name = names; *name; name++)
    {
      g_autoptr (GError) error = NULL;

      if (helm_objects_change (request, noun, *name, settings, &error))
        continue;
      if (names[1])
        g_prefix_error (&error, "%s: ", *name);
      helm_cli_warn ("%s", error->message);
      status = EXIT_FAILURE;
    }
  return status;
}

int
helm_ctl_object_add (const HelmCtlLine *line)
{
  g_autoptr (GVariant) settings = helm_ctl_dup_settings (line);
  g_auto (GStrv) names = helm_ctl_dup_names (line);

  return change_each ("object-add", line->noun, names, settings);
}

int
helm_ctl_object_set (const HelmCtlLine *line)
{
  g_autoptr (GVariant) settings = helm_ctl_dup_settings (line);
  g_auto (GStrv) names = NULL;

  if (g_variant_n_children (settings) == 0)
    helm_cli_die (_ ("No setting is given; write KEY=VALUE"));
  names = dup_known_names (line);
  return change_each ("object-set", line->noun, names, settings);
}

int
helm_ctl_object_remove (const HelmCtlLine *line)
{
  g_auto (GStrv) names = NULL;

  refuse_settings (line);
  names = dup_known_names (line);
  return change_each ("object-remove", line->noun, names, NULL);
}

int
helm_ctl_host_switch (const HelmCtlLine *line)
{
  g_auto (GStrv) names = expand_hosts ((char **) line->args);

  g_variant_unref (helm_cli_call (
      "host-enable", helm_dict_new ("names", helm_variant_new_texts (helm_strv (names)), "enabled",
                                    g_variant_new_boolean (g_str_equal (line->verb, "enable")), "note",
                                    helm_variant_new_text (line->options[HELM_CTL_REASON]), NULL)));
  return EXIT_SUCCESS;
}

int
helm_ctl_queue_control (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("queue-control", helm_dict_new ("action", helm_variant_new_text (line->verb), "targets",
                                                     helm_variant_new_texts (line->args), NULL));
  g_autoptr (HelmTable) changes = helm_cli_table (reply, "changes", helm_change_type ());
  int status = EXIT_SUCCESS;

  for (gsize i = 0; i < changes->n_rows; i++)
    {
      const HelmChange *change = helm_table_row (changes, HelmChange, i);

      if (change->effect != HELM_EFFECT_NOT_FOUND)
        continue;
      helm_cli_warn (_ ("No queue on any host matches “%s”"), change->target);
      status = EXIT_FAILURE;
    }
  return status;
}
