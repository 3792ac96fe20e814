/* The commands of the one multi-call program. Each gets its own name in argv[0] and returns the exit status.
 */
#pragma once

#include <glib.h>

typedef struct
{
  const char *name;
  int (*main) (int argc, char **argv);
} HelmCommand;

/* Grid Engine's commands, ended by one without a name. */
const HelmCommand *helm_q_commands (void);

/* Everything of gridhelmctl that is no q command. Only this is translated, so it sets the locale itself. */
int helm_ctl_main (int argc, char **argv);

int helm_qacct_main (int argc, char **argv);
int helm_qalter_main (int argc, char **argv);
int helm_qconf_main (int argc, char **argv);
int helm_qdel_main (int argc, char **argv);
int helm_qhold_main (int argc, char **argv);
int helm_qhost_main (int argc, char **argv);
int helm_qmod_main (int argc, char **argv);
int helm_qquota_main (int argc, char **argv);
int helm_qresub_main (int argc, char **argv);
int helm_qrls_main (int argc, char **argv);
int helm_qrsh_main (int argc, char **argv);
int helm_qselect_main (int argc, char **argv);
int helm_qstat_main (int argc, char **argv);
int helm_qsub_main (int argc, char **argv);
