/* What a program's past runs say about its run time on other hosts and with other counts of ranks. It does no
 * I/O. */
#pragma once

#include "backend/scheduler/sizing.h"
#include "common/scaling.h"

#define HELM_MODEL_LEAST_COUNTS 3

typedef struct
{
  gint64 job;
  double seconds;
  GArray *layout;
  double start_up_s; /* as the shepherds saw it; 0 if they did not */
} HelmPastRun;

void helm_past_run_clear (HelmPastRun *self);

typedef struct HelmModel HelmModel;

/* Takes @runs, which are HelmPastRuns, the newest first. Of each count only the newest few are kept. */
HelmModel *helm_model_new (GArray *runs);
void helm_model_free (HelmModel *self);

/* Those that were kept. */
const GArray *helm_model_get_runs (const HelmModel *self);
/* The different counts of ranks among them, as rising gint64. */
const GArray *helm_model_get_counts (const HelmModel *self);

/* NULL if there is no curve: the counts are too few, or no form comes near the runs. */
const HelmModelSummary *helm_model_get_summary (const HelmModel *self);

/* Sets the ranks, the time and its interval. Without a curve, that takes two runs with this very count. */
gboolean helm_model_predict (const HelmModel *self, const GArray *layout, HelmPrediction *prediction);
/* Sets the speed-up and the efficiency. Needs a curve. */
void helm_model_compare (const HelmModel *self, const HelmPrediction *base, HelmPrediction *prediction);

/* The first of @predictions that no other beats by enough to be worth more ranks. */
const HelmPrediction *helm_predictions_find_best (const HelmPrediction *predictions, guint n);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmModel, helm_model_free)
