/* The lines of a task tree's table, and the two cells that are its own. */
#pragma once

#include "common/task-tree.h"
#include "ui/widgets/item-view.h"

/* The action that folds or unfolds the task whose id it gets. */
#define HELM_TREE_FOLD_ACTION "tree.fold"

/* The time of a task that still runs ends at the moment of the listing. */
#define HELM_TREE_LINE_FIELDS(FIELD)                                          \
  HELM_TREE_ROW_FIELDS (FIELD)                                                \
  FIELD (TEXT, path) /* sorts a task after its parent, and before the next */ \
  FIELD (INT, n_children)                                                     \
  FIELD (BOOL, folded)                                                        \
  FIELD (BOOL, chosen) /* it is the job whose details these are */            \
  FIELD (INT, colour)  /* the same for one host */                            \
  FIELD (DOUBLE, from) /* these two are parts of the whole tree's time */     \
  FIELD (DOUBLE, until)
HELM_DECLARE_RECORD (HelmTreeLine, helm_tree_line, HELM_TREE_LINE_FIELDS)

/* A table of HelmTreeLine for @tasks, without what is under the ids in the set @folded. */
HelmTable *helm_tree_lay_out (const HelmTable *tasks, gint64 now_ms, gint64 chosen, GHashTable *folded);

#define HELM_TYPE_TASK_NAME_CELL (helm_task_name_cell_get_type ())
G_DECLARE_FINAL_TYPE (HelmTaskNameCell, helm_task_name_cell, HELM, TASK_NAME_CELL, HelmItemView)

#define HELM_TYPE_TASK_BAR_CELL (helm_task_bar_cell_get_type ())
G_DECLARE_FINAL_TYPE (HelmTaskBarCell, helm_task_bar_cell, HELM, TASK_BAR_CELL, HelmItemView)
