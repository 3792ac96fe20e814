/* join and leave. */
#include "config.h"

#include "cli/ctl/output.h"
#include "cli/lending/joiner.h"
#include "cli/lending/lending.h"
#include "common/host-names.h"

#include <glib/gi18n-lib.h>

static json_t *
describe_in_json (const HelmMembership *membership)
{
  return json_pack ("{so so so so so}", "master", helm_json_text (membership->master), "grid",
                    helm_json_text (helm_or_empty (membership->grid)), "name",
                    helm_json_text (helm_or_empty (membership->name)), "state",
                    helm_json_text (membership->state), "reason",
                    helm_json_text (helm_or_empty (membership->reason)));
}

static int
list_memberships (const HelmCtlLine *line)
{
  g_autoptr (GPtrArray) all = helm_memberships_list ();
  json_t *array = line->options[HELM_CTL_JSON] ? json_array () : NULL;
  HelmSheet *sheet =
      array ? NULL
            : helm_sheet_new_titled (_ ("MASTER"), _ ("GRID"), _ ("NAME"), _ ("STATE"), _ ("REASON"), NULL);

  for (guint i = 0; i < all->len; i++)
    {
      const HelmMembership *membership = all->pdata[i];
      const char *cells[] = { membership->master, membership->grid, membership->name, membership->state,
                              membership->reason };

      if (array)
        json_array_append_new (array, describe_in_json (membership));
      for (gsize j = 0; sheet && j < G_N_ELEMENTS (cells); j++)
        helm_sheet_add (sheet, helm_or_empty (cells[j]));
    }
  if (array)
    helm_json_print (array);
  else
    helm_sheet_finish (sheet);
  return EXIT_SUCCESS;
}

static HelmMembership *
open_membership (const char *master)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) addresses = helm_expand_hosts (master, &error);
  HelmMembership *membership = NULL;

  if (addresses && (!g_str_equal (addresses[0], master) || *master == '.'))
    helm_fail (&error, HELM_ERROR_INVALID, _ ("“%s” is not one address"), master);
  if (error || !(membership = helm_membership_open (master, &error)))
    helm_cli_die ("%s", error->message);
  return membership;
}

/* Some of these words come from the master. */
static void
tell_outcome (const HelmMembership *membership)
{
  g_autofree char *name = helm_printable (helm_or_empty (membership->name));

  if (g_str_equal (membership->state, "pending"))
    printf (_ ("%s has asked to join. A manager lets it in with “gridhelmctl host approve %s”, or in the "
               "console.\n"),
            name, name);
  else if (g_str_equal (membership->state, "joined"))
    printf (_ ("%s has joined the grid on %s.\n"), name, helm_address_get_host (membership->master));
  else
    helm_cli_warn (_ ("Not connected yet, and trying on: %s"), helm_or_empty (membership->reason));
}

int
helm_ctl_join (const HelmCtlLine *line)
{
  g_autofree char *ssh_config = helm_ctl_dup_readable_path (line->options[HELM_CTL_SSH_CONFIG]);
  HelmDialOptions options = { ssh_config, line->options[HELM_CTL_ACCEPT_NEW] != NULL };
  HelmCtlLine rest = *line;
  g_autoptr (HelmMembership) membership = NULL;
  g_autoptr (GVariant) settings = NULL;
  g_autoptr (GError) error = NULL;
  const char *name;

  if (!line->args[0])
    return list_memberships (line);
  if (helm_ctl_is_inside_job ())
    helm_cli_die (_ ("A job cannot make its host join a grid"));
  name = line->args[1] && !strchr (line->args[1], '=') ? line->args[1] : NULL;
  rest.noun = HELM_NOUN_HOST;
  rest.args = line->args + (name ? 2 : 1);
  if (rest.args[0] && !strchr (rest.args[0], '='))
    helm_cli_die (_ ("“%s” is not of the form KEY=VALUE; quote a value that has blanks"), rest.args[0]);
  settings = helm_ctl_dup_settings (&rest);
  membership = open_membership (line->args[0]);
  if (name || !membership->name)
    {
      g_free (membership->name);
      membership->name = g_strdup (name ? name : g_get_host_name ());
    }
  if (!helm_joiner_start (membership, &options, settings, &error))
    helm_cli_die ("%s", error->message);

  helm_membership_free (membership);
  membership = open_membership (line->args[0]);
  if (!membership->state || g_str_equal (membership->state, "left"))
    {
      helm_membership_discard (membership);
      helm_cli_die (_ ("Cannot join %s: %s"), membership->master,
                    membership->reason ? membership->reason : _ ("The connection was closed"));
    }
  if (line->options[HELM_CTL_JSON])
    helm_json_print (describe_in_json (membership));
  else
    tell_outcome (membership);
  return EXIT_SUCCESS;
}

int
helm_ctl_leave (const HelmCtlLine *line)
{
  g_autoptr (GPtrArray) all = helm_memberships_list ();
  const char *master = line->args[0];
  guint n_found = 0;

  for (guint i = 0; i < all->len; i++)
    {
      const HelmMembership *membership = all->pdata[i];
      g_autoptr (GError) error = NULL;

      if (master && !g_str_equal (master, membership->master) &&
          !g_str_equal (master, helm_address_get_host (membership->master)))
        continue;
      n_found++;
      if (helm_membership_hang_up (membership) && !line->options[HELM_CTL_ALL] &&
          !line->options[HELM_CTL_JSON])
        printf (_ ("Left %s. Jobs that run here go on, and report when this machine joins again.\n"),
                membership->master);
      if (line->options[HELM_CTL_ALL] && !helm_membership_end_agent (membership, &error))
        helm_cli_die ("%s", error->message);
    }
  if (n_found == 0 && master)
    helm_cli_die (_ ("This machine has not joined %s"), master);
  if (n_found == 0)
    helm_cli_die (_ ("This machine has joined no grid"));
  return EXIT_SUCCESS;
}
