/* What decides where and when a job runs, in a form that is quick in a long list. */
#pragma once

#include "common/job.h"
#include "common/table.h"

/* The fields are HelmJobSpec's, with each list as lines. */
#define HELM_DEMANDS_FIELDS(FIELD)                                                             \
  FIELD (INT, id)                                                                              \
  FIELD (TEXT, queues)                                                                         \
  FIELD (TEXT, soft_queues)                                                                    \
  FIELD (TEXT, master_queues)                                                                  \
  FIELD (TEXT, resources)                                                                      \
  FIELD (TEXT, soft_resources)                                                                 \
  FIELD (TEXT, pe)                                                                             \
  FIELD (TEXT, slots) /* "4", "2-4" or "1-4,8" */                                              \
  FIELD (TEXT, binding)                                                                        \
  FIELD (INT, start_after_ms)                                                                  \
  FIELD (TEXT, after)                                                                          \
  FIELD (TEXT, after_tasks)                                                                    \
  FIELD (BOOL, after_success) /* whether there are any */                                      \
  FIELD (TEXT, waits_for)     /* these two have the ids of the jobs that it still waits for */ \
  FIELD (TEXT, waits_for_tasks)
HELM_DECLARE_RECORD (HelmDemands, helm_demands, HELM_DEMANDS_FIELDS)

/* @waits_for and @waits_for_tasks are floating arrays of ids, or NULL. */
void helm_demands_add (HelmTableBuilder *rows, gint64 id, const HelmJobSpec *spec, GVariant *waits_for,
                       GVariant *waits_for_tasks);
