/* Turns the kernel's counters into a HelmSample. */
#pragma once

#include "agents/load/confines.h"
#include "common/host.h"

typedef struct HelmSampler HelmSampler;

HelmSampler *helm_sampler_new (const char *proc_root, const char *sys_root);
void helm_sampler_free (HelmSampler *self);

/* Fills in the numbers but scratch_free. Rates are over the time since the last call, and 0 in the first. */
void helm_sampler_take (HelmSampler *self, const HelmConfines *confines, gint64 now_us, HelmSample *sample);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSampler, helm_sampler_free)
