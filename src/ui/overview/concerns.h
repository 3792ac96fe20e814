/* What in a grid needs somebody's attention, each with what can be done about it. */
#pragma once

#include "ui/model/grid-model.h"

#define HELM_MAX_REMEDIES 3

typedef struct
{
  const char *verb;
  const char *action;
  GVariant *target; /* may be NULL */
} HelmRemedy;

typedef struct
{
  char *key; /* the same for as long as the concern lasts */
  const char *icon;
  char *title;
  char *detail;
  HelmRemedy remedies[HELM_MAX_REMEDIES];
  guint n_remedies;
} HelmConcern;

/* An array of HelmConcern that stays short: where there are many of a kind, the last stands for the rest.
 * Besides the window's actions, remedies use "attention.delete" (job ids as "as"). */
GArray *helm_concerns_find (HelmGridModel *grid);
