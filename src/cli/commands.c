#include "config.h"

#include "cli/commands.h"

#pragma weak helm_qconf_main
#pragma weak helm_qrsh_main

const HelmCommand *
helm_q_commands (void)
{
  static const HelmCommand commands[] = {
    { "qacct", helm_qacct_main }, { "qalter", helm_qalter_main }, { "qconf", helm_qconf_main },
    { "qdel", helm_qdel_main },   { "qhold", helm_qhold_main },   { "qhost", helm_qhost_main },
    { "qmod", helm_qmod_main },   { "qquota", helm_qquota_main }, { "qresub", helm_qresub_main },
    { "qrls", helm_qrls_main },   { "qrsh", helm_qrsh_main },     { "qselect", helm_qselect_main },
    { "qstat", helm_qstat_main }, { "qsub", helm_qsub_main },     { NULL, NULL },
  };

  return commands;
}
