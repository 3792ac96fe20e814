/* gridhelmctl and the q commands are one program, which goes by the name that it was called under. */
#include "config.h"

#include "cli/cli.h"
#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>

#pragma weak helm_ctl_main

static const HelmCommand *
find_command (const char *name)
{
  for (const HelmCommand *command = helm_q_commands (); name && command->name; command++)
    if (g_str_equal (command->name, name))
      return command;
  return NULL;
}

int
main (int argc, char **argv)
{
  static const HelmCommand ctl = { "gridhelmctl", helm_ctl_main };
  const HelmCommand *command = find_command (basename (argv[0]));
  int status;

  if (!command && (command = find_command (argv[1])))
    {
      argc--;
      argv++;
    }
  if (!command)
    command = &ctl;
  g_set_prgname (command->name);
  if (!command->main)
    helm_cli_die ("this command is not part of this build");

  status = command->main (argc, argv);
  helm_cli_disconnect ();
  /* A list that was cut short by a full disk must not pass for a whole one. */
  if (fflush (stdout) != 0 || ferror (stdout))
    helm_cli_die ("cannot write the output: %s", g_strerror (errno));
  return status;
}
