/* host add: shows the master's progress and puts its questions to the terminal. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/shared/setup.h"
#include "common/machine-file.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <unistd.h>

#define REQUEST_SERIAL 1

typedef struct
{
  const HelmCtlLine *line;
  guint n_hosts;
  guint n_settled;
  gboolean shows_progress;
  gboolean lacked_consent;
} Adding;

static void
erase_progress (const Adding *adding)
{
  if (adding->shows_progress)
    fputs ("\r\033[K", stderr);
}

static void
show_progress (Adding *adding, GVariant *progress)
{
  const char *name = helm_or_empty (helm_dict_get_text (progress, "name"));
  const char *stage = helm_or_empty (helm_dict_get_text (progress, "stage"));
  g_autofree char *text = NULL;

  if (g_str_equal (stage, "up") || g_str_equal (stage, "failed"))
    adding->n_settled++;
  if (!adding->shows_progress)
    return;
  text = helm_printable (name);
  erase_progress (adding);
  fprintf (stderr, "[%u/%u] %.50s: %.12s", adding->n_settled, adding->n_hosts, text, stage);
}

static gboolean
confirm (const char *prompt)
{
  g_autofree char *reply = NULL;
  gboolean yes = FALSE;
  size_t size = 0;

  fputs (prompt, stderr);
  return getline (&reply, &size, stdin) > 0 && helm_parse_bool (g_strstrip (reply), &yes) && yes;
}

static char *
format_prompt (GVariant *question)
{
  const char *kind = helm_or_empty (helm_dict_get_text (question, "kind"));
  g_autofree char *name = helm_printable (helm_dict_get_text (question, "name"));
  g_autofree char *subject = helm_printable (helm_dict_get_text (question, "subject"));

  if (g_str_equal (kind, "host-key"))
    return g_strdup_printf (_ ("The host key of %s is not known yet. Its fingerprint is\n  %s\n"), name,
                            subject);
  if (g_str_equal (kind, "passphrase"))
    return g_strdup_printf (_ ("Passphrase for %s: "), subject);
  return g_strdup_printf (_ ("Password for %s: "), *subject ? subject : name);
}

static void
answer (Adding *adding, HelmChannel *channel, GVariant *question)
{
  g_autofree char *prompt = format_prompt (question);
  gboolean can_ask = isatty (STDIN_FILENO);
  char *secret = NULL;
  gboolean accept;

  erase_progress (adding);
  if (g_strcmp0 (helm_dict_get_text (question, "kind"), "host-key") == 0)
    {
      fputs (prompt, stderr);
      accept = adding->line->options[HELM_CTL_ACCEPT_NEW] || (can_ask && confirm (_ ("Trust it? (yes/no) ")));
      adding->lacked_consent |= !accept && !can_ask;
    }
  else
    {
      secret = can_ask ? getpass (prompt) : NULL;
      accept = !helm_is_empty (secret);
    }
  helm_channel_send (channel, "answer", 0,
                     helm_dict_new ("id", g_variant_new_int64 (helm_dict_get_int (question, "id")), "accept",
                                    g_variant_new_boolean (accept), "secret", helm_variant_new_text (secret),
                                    NULL));
  if (secret)
    explicit_bzero (secret, strlen (secret));
}

static GVariant *
await_outcome (Adding *adding, HelmChannel *channel, GError **error)
{
  g_auto (HelmMessage) message = { 0 };

  while (helm_channel_receive_sync (channel, &message, -1, error))
    if (g_str_equal (message.kind, "host-progress"))
      show_progress (adding, message.body);
    else if (g_str_equal (message.kind, "question"))
      answer (adding, channel, message.body);
    else if (g_str_equal (message.kind, "error"))
      {
        g_propagate_error (error, helm_error_unpack (message.body));
        break;
      }
    else if (message.serial == REQUEST_SERIAL)
      return g_steal_pointer (&message.body);
  return NULL;
}

static void
hint_at_consent (const Adding *adding)
{
  if (adding->lacked_consent)
    helm_cli_warn (_ ("To trust a new host key, run this on a terminal or add --accept-new"));
}

GVariant *
helm_ctl_converse (const HelmCtlLine *line, const char *kind, GVariant *body, GError **error)
{
  HelmChannel *channel = helm_cli_connect (HELM_CONNECT_START);
  Adding adding = { line };
  GVariant *reply;

  helm_channel_send (channel, kind, REQUEST_SERIAL, body);
  reply = await_outcome (&adding, channel, error);
  hint_at_consent (&adding);
  return reply;
}

/* Says the sentence for each host under @key, and returns them as an object. */
static json_t *
report_failures (GVariant *outcome, const char *key)
{
  g_autoptr (GVariantIter) failed = NULL;
  json_t *failures = json_object ();
  const char *name, *why;

  if (g_variant_lookup (outcome, key, "a{ss}", &failed))
    while (g_variant_iter_next (failed, "{&s&s}", &name, &why))
      {
        helm_cli_warn ("%s: %s", name, why);
        json_object_set_new (failures, name, json_string (why));
      }
  return failures;
}

static int
report (const Adding *adding, GVariant *outcome)
{
  g_auto (GStrv) added = helm_dict_dup_texts (outcome, "added");
  g_auto (GStrv) attended = helm_dict_dup_texts (outcome, "attended");
  json_t *failed = report_failures (outcome, "failed");
  json_t *key_failed = report_failures (outcome, "key_failed");
  int status = json_object_size (failed) + json_object_size (key_failed) > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
  json_t *json =
      json_pack ("{s:o,s:o,s:o,s:o}", "added", helm_json_texts (helm_strv (added)), "failed", failed,
                 "attended", helm_json_texts (helm_strv (attended)), "key_failed", key_failed);

  if (adding->line->options[HELM_CTL_JSON])
    helm_json_print (json_incref (json));
  else
    for (const char *const *name = helm_strv (added); *name; name++)
      helm_print_line (_ ("%s is up"), *name);
  json_decref (json);

  for (const char *const *name = helm_strv (attended); !adding->line->options[HELM_CTL_INSTALL_KEY] && *name;
       name++)
    helm_cli_warn (_ ("The master cannot reconnect to %s without you; add it again with --install-key"),
                   *name);
  hint_at_consent (adding);
  return status;
}

/* Those of the machine file, or else those on the command line. */
static HelmMachines *
read_machines (const HelmCtlLine *line)
{
  const char *path = line->options[HELM_CTL_MACHINE_FILE];
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) names = path ? NULL : helm_ctl_dup_names (line);
  g_autofree char *text = path ? NULL : g_strjoinv ("\n", names);
  HelmMachines *machines;

  if (path && line->args[0] && !strchr (line->args[0], '='))
    helm_cli_die (_ ("Give either names or a machine file, not both"));
  machines = path ? helm_machines_load (path, &error) : helm_machines_parse (text, -1, &error);
  if (!machines)
    helm_cli_fail (error);
  return machines;
}

int
helm_ctl_host_add (const HelmCtlLine *line)
{
  g_autoptr (GVariant) settings = helm_ctl_dup_settings (line);
  g_autoptr (HelmMachines) machines = read_machines (line);
  g_autofree char *addresses = g_strjoinv (" ", machines->addresses);
  g_autofree char *ssh_config = helm_ctl_dup_readable_path (line->options[HELM_CTL_SSH_CONFIG]);
  g_autofree char *ssh_agent = helm_ctl_make_absolute (g_getenv ("SSH_AUTH_SOCK"));
  Adding adding = { line, g_strv_length (machines->addresses), .shows_progress = isatty (STDERR_FILENO) };
  g_autoptr (GVariant) outcome = NULL;
  g_autoptr (GError) error = NULL;
  HelmChannel *channel;

  channel = helm_cli_connect (HELM_CONNECT_START);
  if (helm_ctl_is_shared ())
    helm_shared_install_on_hosts (line, machines->addresses);
  helm_channel_send (channel, "host-add", REQUEST_SERIAL,
                     helm_dict_new ("addresses", helm_variant_new_text (addresses), "ssh_config",
                                    helm_variant_new_string (ssh_config), "ssh_auth_sock",
                                    helm_variant_new_string (ssh_agent), "settings", settings, "slots",
                                    machines->slots, "install_key",
                                    g_variant_new_boolean (line->options[HELM_CTL_INSTALL_KEY] != NULL),
                                    NULL));
  outcome = await_outcome (&adding, channel, &error);
  erase_progress (&adding);
  if (!outcome)
    helm_cli_fail (error);
  return report (&adding, outcome);
}
