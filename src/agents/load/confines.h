/* How much of the machine the agent may use: its CPU affinity, and the limits of its cgroups, v1 or v2. */
#pragma once

#include <glib.h>
#include <sched.h>

typedef struct
{
  cpu_set_t cpus;
  double quota_cores;  /* 0 without a quota */
  char *cpu_group;     /* the folder of the group that has the quota */
  gint64 memory_bytes; /* 0 without a limit below the machine's memory */
  char *memory_group;
} HelmConfines;

void helm_confines_read (HelmConfines *self, const char *proc_root, const char *sys_root);
void helm_confines_clear (HelmConfines *self);

/* The CPU time that the group with the quota has used, or -1 if that is not known. */
double helm_confines_get_cpu_s (const HelmConfines *self);
/* What the group with the memory limit uses, less cache that it can drop. */
gint64 helm_confines_get_memory_used (const HelmConfines *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmConfines, helm_confines_clear)
