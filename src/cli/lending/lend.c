/* lend on, off and status. */
#include "config.h"

#include "cli/ctl/output.h"
#include "cli/lending/lending.h"
#include "common/unlent.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

int
helm_ctl_lend (const HelmCtlLine *line)
{
  g_autoptr (GError) error = NULL;
  gboolean by_self, by_root;

  if (!g_str_equal (line->verb, "status") && !helm_set_unlent (g_str_equal (line->verb, "off"), &error))
    helm_cli_die ("%s", error->message);
  by_self = helm_is_unlent_by (geteuid ());
  by_root = helm_is_unlent_by (0);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_pack ("{sb}", "lent", !by_self && !by_root));
  else if (by_self)
    puts (_ ("You do not lend this machine. Grids that have you as its owner pause their jobs here."));
  else if (by_root)
    puts (_ ("This machine is not lent, because root has said “gridhelmctl lend off”."));
  else
    puts (_ ("You lend this machine."));
  return EXIT_SUCCESS;
}
