/* settings: the settings table explained, for the terminal, for programs and as the manual's page. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"

#include <glib/gi18n-lib.h>

static const char *const type_names[] = {
  [HELM_SETTING_TEXT] = "text",   [HELM_SETTING_PATH] = "path",     [HELM_SETTING_BOOL] = "boolean",
  [HELM_SETTING_INT] = "integer", [HELM_SETTING_NUMBER] = "number", [HELM_SETTING_TIME] = "time",
  [HELM_SETTING_MEMORY] = "size", [HELM_SETTING_CHOICE] = "choice", [HELM_SETTING_LIST] = "list",
  [HELM_SETTING_PAIRS] = "pairs", [HELM_SETTING_SLOTS] = "slots",   [HELM_SETTING_ALLOCATION] = "rule",
};

static const char page_head[] =
    "# Settings\n\n"
    "Change a setting with `gridhelmctl NOUN set NAME KEY=VALUE`, or `gridhelmctl config set KEY=VALUE` for the\n"
    "whole grid. It takes effect at once. `KEY=` restores the default, and `KEY=NONE` empties a list.\n\n"
    "| Kind | Written as | In JSON |\n"
    "| --- | --- | --- |\n"
    "| boolean | `true` or `false`; also `yes`, `no`, `1` and `0` | boolean |\n"
    "| time | Seconds, `H:M:S` or `INFINITY` | seconds, or null without a limit |\n"
    "| size | Bytes; `K`, `M`, `G` and `T` count in 1024s, `k`, `m`, `g` and `t` in thousands; `INFINITY` "
    "| bytes, or null without a limit |\n"
    "| path | An absolute path | string |\n"
    "| list | Names with commas or blanks between | array |\n"
    "| pairs | `NAME=VALUE,NAME=VALUE` | object |\n"
    "| slots | A number with exceptions for hosts and groups: `4,[node1=8],[@big=16]` "
    "| number, or string with exceptions |\n\n"
    "`gridhelmctl settings --markdown > docs/settings.md` writes this page.\n";

void
helm_ctl_print_settings (HelmNoun noun)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("SETTING"), _ ("KIND"), _ ("DEFAULT"), _ ("MEANING"), NULL);

  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == noun)
      {
        helm_sheet_add (sheet, setting->name);
        helm_sheet_add (sheet, type_names[setting->type]);
        helm_sheet_add (sheet, setting->fallback);
        helm_sheet_take (sheet, setting->choices
                                    ? g_strdup_printf ("%s (%s)", _ (setting->help), setting->choices)
                                    : g_strdup (_ (setting->help)));
      }
  helm_sheet_finish (sheet);
}

static void
print_markdown_row (const HelmSetting *setting)
{
  printf ("| `%s` | ", setting->name);
  if (setting->choices)
    printf ("one of `%s`", setting->choices);
  else
    fputs (type_names[setting->type], stdout);
  if (setting->max >= G_MAXINT32)
    printf (" from %.10g", setting->min);
  else if (setting->max > 0)
    printf (" from %.10g to %.10g", setting->min, setting->max);
  printf (*setting->fallback ? " | `%s` |" : " |%s |", setting->fallback);
  printf (" %s |\n", setting->help);
}

static void
print_markdown (HelmNoun noun)
{
  printf ("\n## %s\n\n| Setting | Kind | Default | Meaning |\n| --- | --- | --- | --- |\n",
          helm_noun_name (noun));
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun == noun)
      print_markdown_row (setting);
}

static json_t *
settings_to_json (HelmNoun first, HelmNoun last)
{
  json_t *array = json_array ();

  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    if (setting->noun >= first && setting->noun <= last)
      {
        g_auto (GStrv) choices = helm_split_list (setting->choices);

        json_array_append_new (
            array, json_pack ("{s:s,s:s,s:s,s:s,s:o,s:s}", "noun", helm_noun_name (setting->noun), "name",
                              setting->name, "kind", type_names[setting->type], "default", setting->fallback,
                              "choices", helm_json_texts (helm_strv (choices)), "help", _ (setting->help)));
      }
  return array;
}

int
helm_ctl_settings (const HelmCtlLine *line)
{
  HelmNoun first = 0;
  HelmNoun last = HELM_N_NOUNS - 1;

  if (line->args[0] && !helm_noun_parse (line->args[0], &first))
    helm_cli_die (_ ("“%s” has no settings; “gridhelmctl settings” lists all that do"), line->args[0]);
  if (line->args[0])
    last = first;

  if (line->options[HELM_CTL_JSON])
    {
      helm_json_print (settings_to_json (first, last));
      return EXIT_SUCCESS;
    }
  if (line->options[HELM_CTL_MARKDOWN])
    fputs (page_head, stdout);
  for (HelmNoun noun = first; noun <= last; noun++)
    if (line->options[HELM_CTL_MARKDOWN])
      print_markdown (noun);
    else
      {
        if (first != last)
          printf ("%s[%s]\n", noun > first ? "\n" : "", helm_noun_name (noun));
        helm_ctl_print_settings (noun);
      }
  return EXIT_SUCCESS;
}
