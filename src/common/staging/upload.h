/* Hands files to the master, which takes only the content that it lacks. All calls block. */
#pragma once

#include "common/job.h"
#include "common/staging/carrier.h"
#include "common/staging/manifest.h"

/* Refuses at once what could never fit, and then reads every file for its id. */
gboolean helm_upload_prepare (HelmCarrier *carrier, HelmManifest *manifest, GError **error);
/* Returns the manifest's id once it and all its content are on the master's disk. */
char *helm_upload (HelmCarrier *carrier, const HelmManifest *manifest, GError **error);

/* What a staged job takes along: the files of --stage-in, its program, its standard input and the folders
 * for its output. */
HelmManifest *helm_collect_inputs (const HelmJobSpec *spec, GError **error);
/* All of the above. Sets the stage_manifest of @spec, which is then ready to submit. Nothing is sent for a
 * job that waits for others, since they may make or change its inputs. */
gboolean helm_upload_inputs (HelmCarrier *carrier, HelmJobSpec *spec, GError **error);
/* Sends the inputs of such a job as they are now, and returns the manifest's id. Large files that are
 * untouched since the manifest @earlier, which may be NULL, are not read again. */
char *helm_upload_at_start (HelmCarrier *carrier, const HelmJobSpec *spec, const HelmManifest *earlier,
                            GError **error);
