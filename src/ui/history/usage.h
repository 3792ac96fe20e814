/* What each user, project or host used of the time that a ledger spans, as a table with the largest first.
 * Of an attempt that began earlier, only the part within the span counts. */
#pragma once

#include "ui/charts/ledger.h"

#define HELM_TOTAL_FIELDS(FIELD) \
  FIELD (INT, rank)              \
  FIELD (TEXT, name)             \
  FIELD (INT, tasks)             \
  FIELD (INT, failed)            \
  FIELD (DOUBLE, slot_s)         \
  FIELD (DOUBLE, cpu_s)          \
  FIELD (DOUBLE, share) /* of all slot time */
HELM_DECLARE_RECORD (HelmTotal, helm_total, HELM_TOTAL_FIELDS)

typedef enum
{
  HELM_USAGE_BY_USER,
  HELM_USAGE_BY_PROJECT,
  HELM_USAGE_BY_HOST,
} HelmUsageKind;

void helm_usage_set_up (GtkColumnView *view);
/* Afterwards the view's model has an item with a HelmTotal for each user, project or host. */
void helm_usage_update (GtkColumnView *view, HelmUsageKind kind, HelmLedger *ledger);
