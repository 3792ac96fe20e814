#include "common/submit/slots.h"

char *
helm_spec_format_slots (const HelmJobSpec *spec)
{
  if (spec->slots_max <= spec->slots_min)
    return g_strdup_printf ("%d", (int) spec->slots_min);
  return g_strdup_printf ("%d-%d", (int) spec->slots_min, (int) spec->slots_max);
}
