/* The standard streams of a child in a task tree. They touch no disk: the input came with the launch, and the
 * output leaves with the report. */
#pragma once

#include "agents/shepherd/share.h"

/* Sets the share's capture, if it is the lead of a child. */
gboolean helm_capture_open (HelmShare *share, GError **error);
/* The rest do nothing for NULL. This one replaces the files of @plan, but for one that -e names. */
void helm_capture_plan (const HelmCapture *self, HelmPlan *plan);
/* Completes the share's report, once its processes are gone. */
void helm_capture_finish (HelmCapture *self);
void helm_capture_free (HelmCapture *self);
