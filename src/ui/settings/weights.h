/* A slider for each weight of a load formula. Emits "moved" when the user moves one. */
#pragma once

#include "ui/widgets/util.h"

#define HELM_TYPE_WEIGHTS (helm_weights_get_type ())
G_DECLARE_FINAL_TYPE (HelmWeights, helm_weights, HELM, WEIGHTS, AdwBin)

/* @terms is the a(sd) of "formula-preview". The usual values get sliders even if it lacks them. */
void helm_weights_set_terms (HelmWeights *self, GVariant *terms);
char *helm_weights_dup_formula (HelmWeights *self);
