/* What a job's description says about staging. docs/staging.md has the rules.
 *
 * A staged job runs in a private folder on each of its hosts. Its cwd is the folder on the submitting machine
 * that this stands for: inputs are named from there, and results go back there. */
#pragma once

#include "common/job.h"

/* The name of a private folder, before the attempt's key. */
#define HELM_STAGE_PREFIX "/gridhelm-stage-"

static inline gboolean
helm_spec_is_staged (const HelmJobSpec *spec)
{
  return spec->stage == HELM_CHOICE_YES;
}

/* In place of a manifest's id: each attempt has the inputs read from the job's folder when it starts. */
#define HELM_STAGE_AT_START "start"

static inline gboolean
helm_is_read_at_start (const char *manifest)
{
  return g_strcmp0 (manifest, HELM_STAGE_AT_START) == 0;
}

static inline gboolean
helm_spec_follows_others (const HelmJobSpec *spec)
{
  return spec->after || spec->after_tasks || spec->after_success;
}

/* Adds the comma-separated paths of @text to *@list. Returns whether there were any. */
gboolean helm_staging_add_paths (GStrv *list, const char *text);

/* Once all options are applied, as if in @folder: decides whether the job is staged, and makes its paths ones
 * that hold in the private folder. */
gboolean helm_staging_complete (HelmJobSpec *spec, const char *folder, GError **error);

/* Gives a task that names no files of its own the inputs of the job that spawned it, which @manifest lists.
 */
void helm_staging_inherit (HelmJobSpec *child, const HelmJobSpec *parent, const char *manifest);

/* @path as seen from the absolute @folder, or NULL if it lies outside. The folder itself is ".". */
char *helm_path_within (const char *folder, const char *path);

/* Whether @before is in a private folder, and @after is where that file has been brought back to. */
gboolean helm_staging_has_moved (const char *before, const char *after);

/* Fills in $TASK_ID and $SGE_TASK_ID, and $JOB_ID unless @id is 0. */
char *helm_staging_expand (const char *pattern, gint64 id, gint64 task);

/* Whether the job asked for a result at the relative @path: as its output or error file if @stream. */
gboolean helm_staging_expects (const HelmJobSpec *spec, gint64 id, gint64 task, const char *path,
                               gboolean stream);
