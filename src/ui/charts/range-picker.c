#include "config.h"

#include "ui/charts/range-picker.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

static const struct
{
  const char *title;
  gint64 span_ms;
} ranges[] = {
  { N_ ("Last Minute"), HELM_MINUTE_MS },    { N_ ("Last 5 Minutes"), 5 * HELM_MINUTE_MS },
  { N_ ("Last Hour"), HELM_HOUR_MS },        { N_ ("Last 6 Hours"), 6 * HELM_HOUR_MS },
  { N_ ("Last 24 Hours"), HELM_DAY_MS },     { N_ ("Last 7 Days"), 7 * HELM_DAY_MS },
  { N_ ("Last 30 Days"), 30 * HELM_DAY_MS },
};

void
helm_range_picker_set_up (GtkDropDown *picker, gint64 span_ms)
{
  g_autoptr (GtkStringList) titles = gtk_string_list_new (NULL);
  guint selected = 0;

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++)
    {
      gtk_string_list_append (titles, _ (ranges[i].title));
      selected += ranges[i].span_ms < span_ms;
    }
  g_object_set (picker, "model", titles, "selected", selected, "tooltip-text", _ ("Time Range"), NULL);
  helm_widget_set_accessible_name (picker, "%s", _ ("Time Range"));
}

gint64
helm_range_picker_get_span_ms (GtkDropDown *picker)
{
  return ranges[MIN (gtk_drop_down_get_selected (picker), G_N_ELEMENTS (ranges) - 1)].span_ms;
}
