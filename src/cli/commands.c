#include "config.h"

#include "cli/commands.h"

#pragma weak helm_qacct_main
#pragma weak helm_qalter_main
#pragma weak helm_qconf_main
#pragma weak helm_qdel_main
#pragma weak helm_qhold_main
#pragma weak helm_qhost_main
#pragma weak helm_qmod_main
#pragma weak helm_qresub_main
#pragma weak helm_qrls_main
#pragma weak helm_qrsh_main
#pragma weak helm_qselect_main
#pragma weak helm_qstat_main
#pragma weak helm_qsub_main

const HelmCommand *
helm_q_commands (void)
{
  static const HelmCommand commands[] = {
    { "qacct", helm_qacct_main },     { "qalter", helm_qalter_main },
    { "qconf", helm_qconf_main },     { "qdel", helm_qdel_main },
    { "qhold", helm_qhold_main },     { "qhost", helm_qhost_main },
    { "qmod", helm_qmod_main },       { "qresub", helm_qresub_main },
    { "qrls", helm_qrls_main },       { "qrsh", helm_qrsh_main },
    { "qselect", helm_qselect_main }, { "qstat", helm_qstat_main },
    { "qsub", helm_qsub_main },       { NULL, NULL },
  };

  return commands;
}
