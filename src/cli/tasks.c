#include "config.h"

#include "cli/cli.h"
#include "cli/tasks.h"
#include "common/ranges.h"

/* What a master lists may begin with task 0, and what is @typed may not. */
static gboolean
next_range (HelmTaskIter *iter, gboolean typed)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *range = NULL;

  if (helm_is_empty (iter->rest))
    return FALSE;
  range = g_strndup (iter->rest, strcspn (iter->rest, ","));
  iter->rest += strlen (range);
  iter->rest += *iter->rest == ',';
  if ((typed || !helm_parse_any_task_range (range, &iter->task, &iter->last, &iter->step)) &&
      !helm_parse_task_range (range, &iter->task, &iter->last, &iter->step, &error))
    helm_cli_fail (error);
  return TRUE;
}

gboolean
helm_task_iter_next (HelmTaskIter *iter)
{
  if (iter->task >= iter->last)
    return next_range (iter, FALSE);
  iter->task += iter->step;
  return TRUE;
}

gboolean
helm_tasks_is_one (const char *list)
{
  return *list && !strpbrk (list, "-,");
}

gboolean
helm_tasks_contain (const char *list, gint64 task)
{
  for (HelmTaskIter iter = { list }; next_range (&iter, FALSE);)
    if (task >= iter.task && task <= iter.last && (task - iter.task) % iter.step == 0)
      return TRUE;
  return FALSE;
}

void
helm_tasks_check (const char *list)
{
  for (HelmTaskIter iter = { list }; next_range (&iter, TRUE);)
    ;
}
