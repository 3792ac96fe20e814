#include "config.h"

#include "cli/qconf/qconf.h"

gboolean
helm_qconf_complain (const char *format, ...)
{
  g_autofree char *text = NULL;
  g_autofree char *safe = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  safe = helm_printable (text);
  fflush (stdout);
  fprintf (stderr, "%s\n", safe);
  return FALSE;
}

gboolean
helm_qconf_complain_unknown (const HelmForm *form, const char *name)
{
  if (form->kind == HELM_FORM_HOSTGROUP)
    return helm_qconf_complain ("Host group \"%s\" does not exist", name);
  if (form->kind == HELM_FORM_QUEUE)
    return helm_qconf_complain ("Cluster queue entry \"%s\" does not exist", name);
  return helm_qconf_complain ("%s %s", name, form->unknown);
}

gboolean
helm_qconf_deny_unknown (const HelmForm *form, const char *name)
{
  if (form->noun == HELM_NOUN_HOST)
    return helm_qconf_complain (
        "denied: exechost \"%s\" does not exist; add it with \"gridhelmctl host add\"", name);
  return helm_qconf_complain ("denied: %s \"%s\" does not exist", form->title, name);
}

void
helm_qconf_announce (FILE *stream, const char *verb, const char *name, const char *preposition,
                     const char *title)
{
  g_autoptr (GVariant) status = helm_cli_call ("status", NULL);
  g_autofree char *safe = helm_printable (name);

  fprintf (stream, "%s@%s %s \"%s\" %s %s list\n", helm_or_empty (helm_dict_get_text (status, "user")),
           helm_or_empty (helm_dict_get_text (status, "host")), verb, safe, preposition, title);
}

void
helm_qconf_print_losses (const GPtrArray *losses)
{
  if (losses->len > 0)
    helm_qconf_complain ("not carried over:");
  for (guint i = 0; i < losses->len; i++)
    helm_qconf_complain ("   %s", (const char *) losses->pdata[i]);
}
