/* The site server's request "stage-inputs", by which a console has a job's inputs sent to the master from the
 * machine that they are on.
 *
 * The first request has `token s`, `spec` and `grid ay`, and starts the upload; later ones have only the
 * token. Each is answered within a moment, with `reading b`, `done_bytes x` and `total_bytes x`, and at last
 * with `finished b` and `manifest s`. An upload that is no longer asked about ends. */
#pragma once

#include <glib.h>

GVariant *helm_site_upload_answer (GVariant *body, GError **error);
