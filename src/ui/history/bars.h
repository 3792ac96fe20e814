/* One host's stays as bars in a row of the timeline. Stays that overlap lie in lanes, and neighbours too thin
 * to tell apart become one bar, so the number of bars is bounded by the pixels. */
#pragma once

#include "ui/charts/ledger.h"

typedef enum
{
  HELM_BAR_RUNNING,
  HELM_BAR_DONE,
  HELM_BAR_FAILED,
  HELM_BAR_CUT_SHORT, /* deleted or requeued */
  HELM_N_BAR_KINDS,
} HelmBarKind;

typedef struct
{
  graphene_rect_t box;
  HelmBarKind kind;
  guint first; /* the indexes of the stays at its two ends */
  guint last;
  guint lane;
} HelmBar;

/* An array of HelmBar within @row, which shows @span. */
GArray *helm_bars_lay_out (const HelmStay *stays, guint n_stays, HelmSpan span, graphene_rect_t row);
HelmBarKind helm_stay_get_kind (const HelmStay *stay);
const char *helm_bar_kind_get_title (HelmBarKind kind);
/* @stay names the bar, and may be NULL. */
void helm_bar_draw (HelmPainter *painter, graphene_rect_t box, HelmBarKind kind, const HelmStay *stay);
