/* One file on its way into a folder. It is written under a hidden name beside its own, and gets that only
 * when it is whole. No link below the folder is followed, so nothing is ever written outside it. */
#pragma once

#include "common/staging/manifest.h"

typedef struct
{
  const HelmStagedFile *file;
  int parent_fd;
  char *hidden_name;
  int fd;         /* to write the content to; -1 for a folder */
  gint64 n_added; /* of a stream, by an earlier try */
} HelmLanding;

/* Makes the folders that lead to @file, which must outlive the result, or @file itself if it is a folder. A
 * later try with the same @tag replaces what a killed one left. */
HelmLanding *helm_landing_new (int folder_fd, const HelmStagedFile *file, const char *tag, GError **error);
/* Where a whole stream begins in the file of its name, or will. If an earlier try gave @mark (else -1), and
 * all or the start of the stream is there, that part is not added again. */
gint64 helm_landing_place (HelmLanding *self, gint64 mark);
/* Gives the file its permissions, its time and its name. A stream is added to the end of a file that has that
 * name. With @durable, the content is on the disk first. */
gboolean helm_landing_finish (HelmLanding *self, gboolean durable, GError **error);
/* Removes the file unless it was finished. */
void helm_landing_free (HelmLanding *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmLanding, helm_landing_free)
