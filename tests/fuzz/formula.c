#include "backend/scheduler/formula.h"
#include "fuzz.h"

#include <math.h>

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) terms = sched_formula_parse (text, &error);

  g_assert_true (!terms != !error);
  for (guint i = 0; terms && i < terms->len; i++)
    {
      const SchedTerm *term = &g_array_index (terms, SchedTerm, i);

      g_assert_true (isfinite (term->weight));
      g_assert_true (!term->name || (term->position >= 1 && (size_t) term->position <= size));
    }
  return 0;
}
