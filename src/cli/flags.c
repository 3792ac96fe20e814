#include "config.h"

#include "cli/cli.h"
#include "cli/flags.h"
#include "common/submit/options.h"

#include <stdio.h>

G_NORETURN static void
show_help (const HelmFlag *flags, const char *operands)
{
  GString *help = g_string_new (NULL);

  helm_help_begin (help, g_get_prgname (), operands);
  for (const HelmFlag *flag = flags; flag->name; flag++)
    helm_help_add (help, flag->name, flag->argument, flag->help);
  helm_help_add (help, "-help", NULL, "print this help");
  fputs (help->str, stdout);
  g_string_free (help, TRUE);
  helm_cli_exit (EXIT_SUCCESS);
}

static const HelmFlag *
find_flag (const HelmFlag *flags, const char *word, const char *operands)
{
  if (g_str_equal (word, "-help") || g_str_equal (word, "--help"))
    show_help (flags, operands);
  for (const HelmFlag *flag = flags; flag->name; flag++)
    if (g_str_equal (flag->name, word) || g_strcmp0 (flag->alias, word) == 0)
      return flag;
  if (word[0] == '-' || !operands)
    helm_cli_die ("invalid option argument \"%s\"; -help lists the options", word);
  return NULL;
}

GStrv
helm_parse_flags (char *const *words, const HelmFlag *flags, const char *operands)
{
  g_autoptr (GStrvBuilder) rest = g_strv_builder_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (; *words; words++)
    {
      const HelmFlag *flag = find_flag (flags, *words, operands);
      const char *argument = "";
      g_autofree char *joined = NULL;

      if (flag && flag->argument && words[1] && (words[1][0] != '-' || !words[1][1]))
        argument = *++words;
      if (flag && flag->argument && flag->argument[0] != '[' && !*argument)
        helm_cli_die ("%s option must have argument: %s", flag->name, flag->argument);

      if (!flag || !flag->value)
        {
          g_strv_builder_add (rest, flag ? flag->name : *words);
          if (*argument)
            g_strv_builder_add (rest, argument);
          continue;
        }
      if (!g_hash_table_add (seen, flag->value) && **flag->value)
        joined = g_strconcat (*flag->value, ",", argument, NULL);
      *flag->value = g_intern_string (joined ? joined : argument);
    }
  return g_strv_builder_end (rest);
}

GStrv
helm_split_targets (const char *const *words)
{
  g_autoptr (GStrvBuilder) targets = g_strv_builder_new ();

  for (; *words; words++)
    {
      /* "$(qstat | awk ...)" in quotes gives ids with white space between. */
      gboolean only_ids = !(*words)[strspn (*words, G_CSET_DIGITS ", \t\r\n")];
      g_auto (GStrv) items = g_strsplit_set (*words, only_ids ? ", \t\r\n" : ",", -1);

      for (char **item = items; *item; item++)
        if (**item)
          g_strv_builder_add (targets, *item);
    }
  return g_strv_builder_end (targets);
}

GVariant *
helm_pack_list (const char *list)
{
  g_auto (GStrv) items = list ? helm_split_list (list) : NULL;

  return items ? helm_variant_new_texts (helm_strv (items)) : NULL;
}

gboolean
helm_is_job_id (const char *text)
{
  return *text && !text[strspn (text, G_CSET_DIGITS)];
}
