#include "config.h"

#include "cli/commands.h"
#include "cli/control.h"

int
helm_qrls_main (int argc, char **argv)
{
  return helm_run_hold_command (argv, "release");
}
