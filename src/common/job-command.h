/* From a job's description to what is executed, and to the names of its files. No I/O but a look for bash. */
#pragma once

#include "common/attempt.h"

gboolean helm_is_c_shell (const char *path);

/* @script is where the job's script has been saved. */
GStrv helm_command_for_job (const HelmJobSpec *spec, const char *script);
/* @words joined by blanks and run by @shell, or by a Bourne shell if that is NULL. */
GStrv helm_command_for_shell (const char *shell, const char *const *words);
/* What the shell of a "-b y" job would do nothing with but execute; NULL if it has more to do. */
GStrv helm_command_without_shell (const HelmJobSpec *spec);

typedef struct
{
  const char *host; /* in the grid */
  const char *hostname;
  const char *home;
  const char *user;
  const char *cwd;
  const char *job_name;
  gint64 id;
  gint64 task;
} HelmPathContext;

/* The absolute path that "[[HOST]:]PATH,..." gives on this host, or NULL if it gives none. */
char *helm_resolve_path (const char *list, const HelmPathContext *context);
/* NAME.oID or NAME.eID.TASK in @folder, with @letter 'o' or 'e'. */
char *helm_default_output_path (const char *folder, char letter, const HelmPathContext *context);
