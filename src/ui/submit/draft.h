/* From what the Submit dialog holds to a job description, by way of the words of a qsub line. */
#pragma once

#include "common/job.h"

#include <gio/gio.h>

/* A field that is 0 or NULL is left to the script's own directives. */
#define HELM_DRAFT_FIELDS(FIELD)                      \
  FIELD (STRING, path)    /* absolute */              \
  FIELD (TEXT, arguments) /* quoted as for a shell */ \
  FIELD (INT, ranks)                                  \
  FIELD (TEXT, queue)    /* as for -q */              \
  FIELD (STRING, folder) /* else the script's own folder if it is writable, or home */
HELM_DECLARE_RECORD (HelmDraft, helm_draft, HELM_DRAFT_FIELDS)

/* Blocks on files. */
HelmJobSpec *helm_draft_build (const HelmDraft *self, GError **error);

/* The same in a thread. Takes @self. */
void helm_draft_build_async (HelmDraft *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                             gpointer user_data);
HelmJobSpec *helm_draft_build_finish (GAsyncResult *result, GError **error);
