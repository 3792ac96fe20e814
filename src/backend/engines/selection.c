#include "backend/engines/selection.h"
#include "common/ranges.h"

#include <fnmatch.h>

void
helm_target_read (HelmTarget *self, const char *text, HelmFindJobsFunc find_jobs, gpointer engine)
{
  const char *dot = strrchr (text, '.');
  gboolean starts_with_id = dot && dot > text && text + strspn (text, "0123456789") == dot;
  g_autofree char *job = NULL;
  HelmTarget tasks;

  *self = (HelmTarget){ g_ptr_array_new () };
  /* A name may itself end in what looks like tasks. */
  if (!starts_with_id || !g_ascii_isdigit (dot[1]))
    find_jobs (engine, text, self->jobs);
  if (self->jobs->len == 0 && dot &&
      helm_parse_task_range (dot + 1, &tasks.first, &tasks.last, &tasks.step, NULL))
    {
      *self = (HelmTarget){ self->jobs, tasks.first, tasks.last, tasks.step };
      job = g_strndup (text, dot - text);
      find_jobs (engine, job, self->jobs);
    }
}

void
helm_target_clear (HelmTarget *self)
{
  g_clear_pointer (&self->jobs, g_ptr_array_unref);
}

gboolean
helm_owner_matches (const char *owner, GStrv users, const HelmSession *session)
{
  for (char **user = users; user && *user; user++)
    if (g_str_equal (*user, "$user") ? g_strcmp0 (owner, helm_session_get_user (session)) == 0
                                     : fnmatch (*user, owner ? owner : "", 0) == 0)
      return TRUE;
  return users == NULL;
}
