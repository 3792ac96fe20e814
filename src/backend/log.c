#include "backend/log.h"
#include "backend/engines/builtin/events.h"
#include "backend/store/records.h"
#include "common/text.h"

void
helm_log (HelmGrid *grid, HelmLogEntry about, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);

  about.time_ms = helm_now_ms ();
  about.message = helm_printable (message);
  g_message ("%s", about.message);
  if (helm_store_has_room (grid->store, 0))
    helm_store_put_log_entry (grid->store, &about);
  helm_events_add_log_entry (grid->events, &about);
  g_free (about.message);
}
