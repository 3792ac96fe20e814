/* Where quotas and fair share stand, as clients see it. */
#pragma once

#include "common/record.h"

/* One limit of a quota, for one of those whom it counts separately. */
#define HELM_QUOTA_ROW_FIELDS(FIELD)                        \
  FIELD (TEXT, quota)                                       \
  FIELD (TEXT, rule)   /* its name, or its number from 1 */ \
  FIELD (TEXT, filter) /* "users ana queues long.q" */      \
  FIELD (TEXT, resource)                                    \
  FIELD (DOUBLE, used)                                      \
  FIELD (DOUBLE, limit)                                     \
  FIELD (TEXT, usage) /* "1.5G/4G" */
HELM_DECLARE_RECORD (HelmQuotaRow, helm_quota_row, HELM_QUOTA_ROW_FIELDS)

/* A user, a project that has shares or, with both names, a user within such a project. */
#define HELM_SHARE_ROW_FIELDS(FIELD)                                                   \
  FIELD (TEXT, user)                                                                   \
  FIELD (TEXT, project)                                                                \
  FIELD (INT, shares)                                                                  \
  FIELD (DOUBLE, share_percent) /* these two are of the grid, or within the project */ \
  FIELD (DOUBLE, use_percent)                                                          \
  FIELD (DOUBLE, use_s) /* slot-seconds, decayed */                                    \
  FIELD (INT, slots)    /* held now */
HELM_DECLARE_RECORD (HelmShareRow, helm_share_row, HELM_SHARE_ROW_FIELDS)
