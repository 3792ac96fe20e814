/* Task trees: jobs that hand parts of their work to other jobs, their children. */
#pragma once

#include "common/job.h"

#define HELM_MAX_TREE_DEPTH 64
#define HELM_MAX_CHILDREN 10000     /* that one run of a task spawns */
#define HELM_MAX_TREE_TASKS 100000  /* unfinished, under one root */
#define HELM_MAX_TREE_ROWS 20000    /* in one listing */
#define HELM_TASK_STDERR_BYTES 8192 /* the end of it is kept */
/* Of a child's input, and of its result. Each is one message, and so holds up the others on its link. */
#define HELM_MAX_TASK_BYTES (4 << 20)

/* What a parent gets from a child that has ended. */
#define HELM_TASK_RESULT_FIELDS(FIELD) \
  FIELD (INT, id)                      \
  FIELD (INT, state) /* final */       \
  FIELD (INT, exit_status)             \
  FIELD (TEXT, reason)                 \
  FIELD (TEXT, hosts)                  \
  FIELD (BLOB, output)                 \
  FIELD (BLOB, errors)
HELM_DECLARE_RECORD (HelmTaskResult, helm_task_result, HELM_TASK_RESULT_FIELDS)

/* A job in a tree. A parent's id is below its children's. */
#define HELM_TREE_ROW_FIELDS(FIELD)                                    \
  FIELD (INT, id)                                                      \
  FIELD (INT, parent)      /* 0 for the root */                        \
  FIELD (INT, parent_task) /* which task of an array asked; or 0 */    \
  FIELD (INT, depth)                                                   \
  FIELD (TEXT, name)                                                   \
  FIELD (INT, state)    /* HelmJobState */                             \
  FIELD (BOOL, lending) /* it waits for its children */                \
  FIELD (TEXT, hosts)                                                  \
  FIELD (TEXT, reason)                                                 \
  FIELD (INT, started_ms)                                              \
  FIELD (INT, ended_ms)                                                \
  FIELD (INT, n_misses) /* runs that were given up for another host */ \
  FIELD (INT, n_reused) /* later runs of its parent that asked for it */
HELM_DECLARE_RECORD (HelmTreeRow, helm_tree_row, HELM_TREE_ROW_FIELDS)

/* Equal for two children that would do the same work: it covers the command or the script's text, the options
 * and @input, which may be NULL. It leaves out what differs between two runs of a parent, such as where the
 * script lies and the order of variables. */
char *helm_task_fingerprint (const HelmJobSpec *spec, GBytes *input);
