/* The parts of the Slurm module, which slurm.c joins. */
#pragma once

#include "backend/engines/cluster/dialect.h"

#define HELM_SLURM_TOKEN_PREFIX "gridhelm:"

/* survey.c */
void helm_slurm_ask (const HelmInquiry *inquiry, GPtrArray *commands);
gboolean helm_slurm_read (const HelmInquiry *inquiry, const HelmOutput *outputs, HelmSurvey *survey,
                          GError **error);

/* reasons.c: a sentence for one of squeue's reason codes. */
char *helm_slurm_explain (const char *code);

/* submit.c */
char *helm_slurm_dup_tasks (const HelmJobSpec *spec);
gboolean helm_slurm_write_prologue (const HelmOrder *order, GString *script, GError **error);
gboolean helm_slurm_write_submit (const HelmOrder *order, GString *command, GError **error);
gboolean helm_slurm_write_alter (const HelmOrder *order, gint64 id, GVariant *changes, GString *command,
                                 GError **error);
