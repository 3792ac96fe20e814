/* MPI machine files: the lists of hosts, with their slots, that people already have.
 *
 *   node1 slots=4            Open MPI
 *   node1:4                  MPICH
 *   node1 4 all.q@node1 ...  Grid Engine's PE_HOSTFILE
 *   node1                    on several lines, one slot for each, as PBS writes it
 *
 * Whatever helm_expand_hosts () takes is understood too, so one parser serves for typed and pasted text. */
#pragma once

#include <glib.h>

#define HELM_MAX_MACHINE_FILE_BYTES (4 << 20)

typedef struct
{
  GStrv addresses; /* each host once; joined with blanks, they are host-add's "addresses" */
  GVariant *slots; /* host-add's "slots": an a{sx} by host name, of the hosts whose slots are given */
} HelmMachines;

/* @length is -1 for a string. An error names the line. */
HelmMachines *helm_machines_parse (const char *text, gssize length, GError **error);
HelmMachines *helm_machines_load (const char *path, GError **error);
void helm_machines_free (HelmMachines *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmMachines, helm_machines_free)
