/* The parts of the Grid Engine module, which gridengine.c joins. */
#pragma once

#include "backend/engines/cluster/dialect.h"

#define HELM_GRIDENGINE_TOKEN_NAME "gridhelm"

/* survey.c */
void helm_gridengine_ask (const HelmInquiry *inquiry, GPtrArray *commands);
gboolean helm_gridengine_read (const HelmInquiry *inquiry, const HelmOutput *outputs, HelmSurvey *survey,
                               GError **error);

/* accounting.c */
char *helm_gridengine_ask_records (const HelmInquiry *inquiry);
void helm_gridengine_read_records (const HelmInquiry *inquiry, const HelmOutput *output, HelmSurvey *survey);
/* Grid Engine counts in seconds, and Open Cluster Scheduler 9 in microseconds. */
gint64 helm_gridengine_stamp_to_ms (gint64 stamp);

/* reasons.c: a sentence for one of the scheduler's messages, or NULL if it adds nothing to the job's state.
 */
char *helm_gridengine_explain (const char *message);

/* submit.c */
char *helm_gridengine_dup_name (const char *name);
gboolean helm_gridengine_write_submit (const HelmOrder *order, GString *command, GError **error);
gboolean helm_gridengine_write_alter (const HelmOrder *order, gint64 id, GVariant *changes, GString *command,
                                      GError **error);
