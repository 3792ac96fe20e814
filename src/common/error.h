/* The one error domain. Its codes cross the wire, so new ones go at the end. */
#pragma once

#include <glib.h>

#define HELM_ERROR (helm_error_quark ())

typedef enum
{
  HELM_ERROR_FAILED,
  HELM_ERROR_INVALID,   /* bad input */
  HELM_ERROR_NOT_FOUND, /* the master answered: there is no such thing */
  HELM_ERROR_EXISTS,
  HELM_ERROR_DENIED,
  HELM_ERROR_LIMIT,       /* a cap on jobs was reached; a later try may work */
  HELM_ERROR_UNREACHABLE, /* no answer, so nothing is known */
  HELM_ERROR_PROTOCOL,
  HELM_ERROR_CANNOT_RUN, /* -w e or -now y found no place for the job */
} HelmErrorCode;

GQuark helm_error_quark (void);

/* Both set @error and return FALSE. The second appends the text for errno. */
gboolean helm_fail (GError **error, HelmErrorCode code, const char *format, ...) G_GNUC_PRINTF (3, 4);
gboolean helm_fail_errno (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
