/* The two programs that hosts are sent, from beside the master. They are opened and hashed once in its life,
 * so that a rebuild or an upgrade, which puts new files in their place, changes nothing. */
#pragma once

#include <gio/gio.h>

typedef struct HelmProgram HelmProgram;

gsize helm_program_get_size (const HelmProgram *self);
/* Fills @buffer with @length bytes from @offset on, which must lie within the size. */
gboolean helm_program_read (const HelmProgram *self, gsize offset, char *buffer, gsize length,
                            GError **error);

typedef struct
{
  HelmProgram *agent;
  HelmProgram *ctl;
  char *hash;     /* of both */
  char *platform; /* where they run, as "uname -sm" prints it */
} HelmPrograms;

void helm_programs_load_async (GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data);
/* The result lasts as long as the process. */
const HelmPrograms *helm_programs_load_finish (GAsyncResult *result, GError **error);
