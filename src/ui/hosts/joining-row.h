/* A host on its way into the grid: its progress, its question or why it failed.
 * A question is met by the action "joining.answer" (host, accept, secret). */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_JOINING_FIELDS(FIELD)                             \
  FIELD (TEXT, name)                                           \
  FIELD (TEXT, address)                                        \
  FIELD (TEXT, stage) /* as in host-progress */                \
  FIELD (DOUBLE, fraction)                                     \
  FIELD (TEXT, message)                                        \
  FIELD (INT, question_id)                                     \
  FIELD (TEXT, question) /* its kind; empty if none is open */ \
  FIELD (TEXT, subject)
HELM_DECLARE_RECORD (HelmJoining, helm_joining, HELM_JOINING_FIELDS)

#define HELM_TYPE_JOINING_ROW (helm_joining_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmJoiningRow, helm_joining_row, HELM, JOINING_ROW, HelmItemView)
