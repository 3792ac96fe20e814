/* Reads what seldom changes about a host. */
#pragma once

#include "agents/load/confines.h"
#include "common/host.h"

/* The kernel's boot id with the start time of process 1, which a container has of its own. */
char *helm_read_boot (const char *proc_root);

/* Sets cpu_model, the counts of CPUs, the sizes of memory and gpus. @visible_gpus is the login's
 * CUDA_VISIBLE_DEVICES, or NULL. */
void helm_facts_read_hardware (HelmHostFacts *facts, const char *proc_root, const char *sys_root,
                               const HelmConfines *confines, const char *visible_gpus);
