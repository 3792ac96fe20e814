/* The list of a job's inputs or results. It travels and is cached as content itself. */
#pragma once

#include "common/record.h"
#include "common/staging/carrier.h"

#define HELM_MAX_STAGED_FILES 100000
#define HELM_MAX_MANIFEST_BYTES (64 << 20)
#define HELM_ANY_TASK (-1)

#define HELM_STAGED_FILE_FIELDS(FIELD)                                              \
  FIELD (STRING, path) /* relative, with no empty part, "." or ".." */              \
  FIELD (TEXT, id)     /* of its content; empty for a folder */                     \
  FIELD (INT, mode)                                                                 \
  FIELD (INT, changed_ns)                                                           \
  FIELD (INT, task)      /* the one task of an array that gets it, or 0 */          \
  FIELD (BOOL, stream)   /* an output or error file, which is added to any other */ \
  FIELD (STRING, source) /* where it was found; never sent */
HELM_DECLARE_RECORD (HelmStagedFile, helm_staged_file, HELM_STAGED_FILE_FIELDS)

typedef struct
{
  GPtrArray *files;    /* HelmStagedFile; a folder comes before what it holds */
  GHashTable *by_name; /* only while collecting */
  gint64 n_bytes;
} HelmManifest;

HelmManifest *helm_manifest_new (void);
void helm_manifest_free (HelmManifest *self);

/* Adds the files and whole folders that @pattern names, seen from @base; links are followed. What lies in
 * @base keeps its path, and anything else gets its last name. Fails with HELM_ERROR_NOT_FOUND if nothing
 * matches. What cannot be copied, such as a pipe, is an error unless @lenient. */
gboolean helm_manifest_collect (HelmManifest *self, const char *base, const char *pattern, gint64 task,
                                gboolean lenient, GError **error);
/* Adds a folder without what it holds. */
void helm_manifest_add_folder (HelmManifest *self, const char *path);
/* Of those that were collected; NULL if there is none. */
HelmStagedFile *helm_manifest_find (const HelmManifest *self, const char *path, gint64 task);
/* Reads a file that was collected, and sets its id. @carrier, which may be NULL, counts the bytes. */
gboolean helm_staged_file_identify (HelmStagedFile *self, HelmCarrier *carrier, GError **error);

/* A file in memory, or -1. */
int helm_manifest_save (const HelmManifest *self, GError **error);
/* The files that are for @task, or for any with HELM_ANY_TASK. Trusts nothing in the file. */
HelmManifest *helm_manifest_load (int fd, gint64 task, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmManifest, helm_manifest_free)
