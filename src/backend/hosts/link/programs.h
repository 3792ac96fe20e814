/* The two programs that hosts are sent, read from beside the master once in its life. */
#pragma once

#include <gio/gio.h>

typedef struct
{
  GBytes *agent;
  GBytes *ctl;
  char *hash;     /* of both */
  char *platform; /* where they run, as "uname -sm" prints it */
} HelmPrograms;

void helm_programs_load_async (GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data);
/* The result lasts as long as the process. */
const HelmPrograms *helm_programs_load_finish (GAsyncResult *result, GError **error);
