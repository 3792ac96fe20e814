/* From what the Submit dialog holds to a job description, by way of the words of a qsub line. */
#pragma once

#include "ui/grids/site.h"

#include <gio/gio.h>

/* A field that is 0 or NULL is left to the script's own directives. */
#define HELM_DRAFT_FIELDS(FIELD)                                                       \
  FIELD (STRING, path)    /* absolute */                                               \
  FIELD (TEXT, arguments) /* quoted as for a shell */                                  \
  FIELD (INT, ranks)                                                                   \
  FIELD (TEXT, queue)    /* as for -q */                                               \
  FIELD (STRING, folder) /* else the script's own folder if it is writable, or home */ \
  FIELD (TEXTS, options) /* as in job-options.h; these win */
HELM_DECLARE_RECORD (HelmDraft, helm_draft, HELM_DRAFT_FIELDS)

typedef struct
{
  HelmJobSpec *spec;
  gboolean strict; /* -w e */
  char *line;      /* the equal qsub command */
} HelmBuiltJob;

void helm_built_job_free (HelmBuiltJob *self);

/* Blocks on the files of @site. */
HelmBuiltJob *helm_draft_build (const HelmDraft *self, HelmSite *site, GError **error);

/* The same in a thread. Takes @self. */
void helm_draft_build_async (HelmDraft *self, HelmSite *site, GCancellable *cancellable,
                             GAsyncReadyCallback callback, gpointer user_data);
HelmBuiltJob *helm_draft_build_finish (GAsyncResult *result, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmBuiltJob, helm_built_job_free)
