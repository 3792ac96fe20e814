#include "common/submit/slots.h"
#include "common/quantity.h"
#include "common/text.h"

static gboolean
add_range (const char *text, HelmRanges *counts)
{
  g_auto (GStrv) ends = g_strsplit (text, "-", 2);
  gint64 first = 1;
  gint64 last = HELM_MAX_SLOTS;

  if (g_str_equal (text, "-") || (*ends[0] && !helm_parse_int (ends[0], 1, HELM_MAX_SLOTS, &first)) ||
      (!helm_is_empty (ends[1]) && !helm_parse_int (ends[1], first, HELM_MAX_SLOTS, &last)))
    return FALSE;
  helm_ranges_add (counts, first, ends[1] ? last : first);
  return TRUE;
}

gboolean
helm_parse_slots (const char *text, HelmRanges *counts)
{
  g_auto (GStrv) items = g_strsplit (text, ",", HELM_MAX_SLOT_RANGES);

  for (char **item = items; *item; item++)
    if (*g_strstrip (*item) && !add_range (*item, counts))
      return FALSE;
  return counts->n_runs > 0;
}

static void
append_range (GString *text, gint64 first, gint64 last)
{
  g_string_append_printf (text, "%s%d", text->len > 0 ? "," : "", (int) first);
  if (last > first)
    g_string_append_printf (text, "-%d", (int) last);
}

gboolean
helm_spec_set_slots (HelmJobSpec *spec, const char *text)
{
  g_auto (HelmRanges) counts = { 0 };
  GString *list;

  if (!helm_parse_slots (text, &counts))
    return FALSE;
  list = g_string_new (NULL);
  for (guint i = 0; i < counts.n_runs; i++)
    append_range (list, counts.runs[i].first, counts.runs[i].last);
  spec->slots_min = counts.runs[0].first;
  spec->slots_max = counts.runs[counts.n_runs - 1].last;
  g_free (spec->slot_list);
  spec->slot_list = g_string_free (list, counts.n_runs == 1);
  return TRUE;
}

const char *
helm_spec_get_slot_list (const HelmJobSpec *spec)
{
  return spec->slots_max > spec->slots_min ? spec->slot_list : NULL;
}

char *
helm_spec_format_slots (const HelmJobSpec *spec)
{
  GString *text = g_string_new (helm_spec_get_slot_list (spec));

  if (text->len == 0)
    append_range (text, spec->slots_min, spec->slots_max);
  return g_string_free (text, FALSE);
}
