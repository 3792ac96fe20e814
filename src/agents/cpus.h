/* Sets of CPUs, and the cores that -binding asks for. */
#pragma once

#include <glib.h>
#include <sched.h>

/* Reads the kernel's "0-3,8" and SGE_BINDING's "0 1 2". NULL is the empty set. */
void helm_cpus_parse (cpu_set_t *set, const char *text);

/* The allowed CPUs, with those of one core together. */
typedef struct
{
  GArray *cores;        /* of cpu_set_t */
  GArray *core_sockets; /* of gint64 */
  guint n_sockets;
} HelmTopology;

void helm_topology_init (HelmTopology *self, const char *sys_root, const cpu_set_t *allowed);
void helm_topology_clear (HelmTopology *self);

/* As many whole cores as @binding asks for, none of them in @taken, in SGE_BINDING's form. The ones that it
 * names are preferred. Returns NULL if there are too few, or if it asks for none. */
char *helm_topology_bind (const HelmTopology *self, const char *binding, gint64 slots,
                          const cpu_set_t *taken);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmTopology, helm_topology_clear)
