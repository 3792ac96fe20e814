#include "common/error.h"

#include <errno.h>

G_DEFINE_QUARK (gridhelm_error, helm_error)

gboolean
helm_fail (GError **error, HelmErrorCode code, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  if (error)
    g_propagate_error (error, g_error_new_valist (HELM_ERROR, code, format, args));
  va_end (args);
  return FALSE;
}

gboolean
helm_fail_errno (GError **error, const char *format, ...)
{
  int cause = errno;
  g_autofree char *what = NULL;
  va_list args;

  va_start (args, format);
  what = g_strdup_vprintf (format, args);
  va_end (args);
  return helm_fail (error, HELM_ERROR_FAILED, "%s: %s", what, g_strerror (cause));
}
