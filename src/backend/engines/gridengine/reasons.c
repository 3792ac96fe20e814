/* The scheduler's messages, which are prose, in plainer words. One that is not known is passed on as it is.
 */
#include "config.h"

#include "backend/engines/gridengine/gridengine.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define DROPPED(cause) "queue instance \"([^\"]*)\" dropped because it is " cause

/* The first that matches counts. What its group has matched takes the place of %s. */
static const char *const reasons[][2] = {
  { "^(Job is in (?:error|hold)|job dropped because of (?:job dep|hold)|verification:|\\(Collecting|All queues)",
    NULL },
  { DROPPED ("temporarily not available"), N_ ("%s is disabled, down or in error.") },
  { DROPPED ("disabled"), N_ ("%s is disabled, down or in error.") },
  { DROPPED ("full"), N_ ("%s has no free slot.") },
  { DROPPED ("overloaded"), N_ ("%s is past its load threshold.") },
  { "cannot run in PE \"([^\"]*)\" because it only offers",
    N_ ("The parallel environment %s has too few free slots.") },
  { "^\\(-l ([^)]*)\\) cannot run .* because it offers only",
    N_ ("Not enough is free of what it asks for: %s.") },
  { "exceeds limit .* in rule \"([^\"]*)\"", N_ ("The quota %s keeps it back.") },
  { "^[\\d/]+ [\\d:.]+ \\[[\\d:]+\\]: (?:error: )?(.*[^.])", N_ ("It could not be started: %s.") },
};

char *
helm_gridengine_explain (const char *message)
{
  g_autofree char *words = g_strstrip (helm_printable (message));

  for (gsize i = 0; i < G_N_ELEMENTS (reasons); i++)
    {
      g_autofree char *subject = helm_dup_match (reasons[i][0], words);
      GString *sentence = subject && reasons[i][1] ? g_string_new (_ (reasons[i][1])) : NULL;

      if (sentence)
        g_string_replace (sentence, "%s", subject, 1);
      if (subject)
        return sentence ? g_string_free (sentence, FALSE) : NULL;
    }
  return *words ? g_strdup_printf (_ ("Grid Engine says: %s."), words) : NULL;
}
