/* What one short task leaves for the next. Making and removing a file or folder can take longer than all the
 * rest of such a task, so an unused TMPDIR and the script are renamed instead. */
#pragma once

#include <glib.h>

/* Paths, or NULL. */
typedef struct
{
  char *folder;
  char *script;
} HelmSpares;

/* Removes them. */
void helm_spares_clear (HelmSpares *self);

/* As mkdtemp (). */
gboolean helm_spares_make_folder (HelmSpares *self, char *template);
/* Takes @tmpdir away if it is as it was made. */
void helm_spares_keep_folder (HelmSpares *self, const char *tmpdir);

/* Returns whether the kept script has @text, and is now at @path. */
gboolean helm_spares_take_script (HelmSpares *self, const char *path, GBytes *text);
void helm_spares_keep_script (HelmSpares *self, const char *path);
