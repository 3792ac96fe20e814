/* gridhelm-agent. The master runs the bridge; the other roles are the program's own children. */
#include "config.h"

#include "agents/agent.h"
#include "agents/bridge.h"
#include "agents/child.h"
#include "agents/shared/warden.h"
#include "agents/shepherd/shepherd.h"
#include "agents/site.h"
#include "agents/staging/courier.h"
#include "agents/staging/stager.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <stdlib.h>

static int
print_protocol (char **arguments)
{
  printf ("%d\n", HELM_PROTOCOL_VERSION);
  return EXIT_SUCCESS;
}

static int
print_version (char **arguments)
{
  puts ("gridhelm-agent " HELM_VERSION);
  return EXIT_SUCCESS;
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *name;
    int n_arguments;
    int (*run) (char **arguments);
  } roles[] = {
    { "bridge", 1, helm_bridge_main },
    { "serve", 1, helm_agent_main },
    { "shepherd", 2, helm_shepherd_main },
    { "run", 2, helm_run_main },
    { "check", 2, helm_check_main },
    { "survey", 1, helm_survey_main },
    { "stage", 0, helm_stager_main },
    { "deliver", 2, helm_courier_main },
    { "shared", 0, helm_warden_main },
    { "door", 0, helm_door_main },
    { "master", 0, helm_foreground_main },
    { "host-bridge", 1, helm_host_bridge_main },
    { "user-bridge", 1, helm_user_bridge_main },
    { "--protocol", 0, print_protocol },
    { "--version", 0, print_version },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (roles); i++)
    if (argc >= 2 + roles[i].n_arguments && g_str_equal (argv[1], roles[i].name))
      return roles[i].run (argv + 2);
  (void) fputs (_ ("Usage: gridhelm-agent bridge FOLDER | --protocol | --version\n"
                   "Gridhelm’s master starts this program on each host.\n"),
                stderr);
  return 2;
}
