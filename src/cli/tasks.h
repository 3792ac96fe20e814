/* Walking through the master's lists of tasks, such as "3-10:2,14". */
#pragma once

#include <glib.h>

/* Start with { list }. */
typedef struct
{
  const char *rest;
  gint64 task; /* the current one */
  gint64 last;
  gint64 step;
} HelmTaskIter;

gboolean helm_task_iter_next (HelmTaskIter *iter);
/* Whether the list is a single number. */
gboolean helm_tasks_is_one (const char *list);
gboolean helm_tasks_contain (const char *list, gint64 task);
/* Dies unless @list, which a user typed, is well formed. */
void helm_tasks_check (const char *list);
