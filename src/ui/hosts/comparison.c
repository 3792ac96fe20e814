#include "config.h"

#include "common/host-names.h"
#include "common/text.h"
#include "ui/charts/range-picker.h"
#include "ui/charts/series-source.h"
#include "ui/hosts/comparison.h"
#include "ui/hosts/metrics.h"

#include <glib/gi18n-lib.h>

struct _HelmComparison
{
  AdwBin parent_instance;
  GtkEditable *hosts;
  GtkDropDown *metric;
  GtkDropDown *range;
  GtkLabel *note;
  HelmTimeChart *chart;
  HelmGridModel *grid;
  HelmSeriesSource *source;
};

G_DEFINE_FINAL_TYPE (HelmComparison, helm_comparison, ADW_TYPE_BIN)

static void
refresh (HelmComparison *self)
{
  const HelmHostMetric *metric = &helm_host_metrics ()[gtk_drop_down_get_selected (self->metric)];
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) names = helm_expand_hosts (gtk_editable_get_text (self->hosts), &error);
  g_autofree char *note = error ? g_strdup (error->message) : NULL;
  guint n_shown = 0;

  if (!self->source)
    return;
  helm_series_source_clear (self->source);
  helm_time_chart_set_up (self->chart, _ (metric->title), metric->unit, 0);
  for (const char *const *name = helm_strv (names); *name; name++)
    {
      gboolean known = helm_grid_model_find_host (self->grid, *name) != NULL;

      if (known && n_shown++ < HELM_MAX_COMPARED_HOSTS)
        helm_series_source_feed (self->source, self->chart, *name, metric->key, *name);
      else if (!note)
        note = known ? g_strdup_printf (_ ("Only the first %d hosts are shown"), HELM_MAX_COMPARED_HOSTS)
                     : g_strdup_printf (_ ("There is no host “%s”"), *name);
    }
  helm_label_show (self->note, note);
}

void
helm_comparison_set_hosts (HelmComparison *self, const char *const *names)
{
  g_autofree char *text = g_strjoinv (" ", (char **) names);

  gtk_editable_set_text (self->hosts, text);
}

void
helm_comparison_set_grid (HelmComparison *self, HelmGridModel *grid)
{
  self->grid = g_object_ref (grid);
  self->source = helm_series_source_new (grid, self->range);
}

static void
helm_comparison_dispose (GObject *object)
{
  g_clear_object (&HELM_COMPARISON (object)->source);
  g_clear_object (&HELM_COMPARISON (object)->grid);
  G_OBJECT_CLASS (helm_comparison_parent_class)->dispose (object);
}

static void
helm_comparison_class_init (HelmComparisonClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_comparison_dispose;
  g_type_ensure (HELM_TYPE_TIME_CHART);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("comparison"));
  gtk_widget_class_bind_template_child (widget_class, HelmComparison, hosts);
  gtk_widget_class_bind_template_child (widget_class, HelmComparison, metric);
  gtk_widget_class_bind_template_child (widget_class, HelmComparison, range);
  gtk_widget_class_bind_template_child (widget_class, HelmComparison, note);
  gtk_widget_class_bind_template_child (widget_class, HelmComparison, chart);
  gtk_widget_class_bind_template_callback (widget_class, refresh);
}

static void
helm_comparison_init (HelmComparison *self)
{
  g_autoptr (GtkStringList) titles = gtk_string_list_new (NULL);

  gtk_widget_init_template (GTK_WIDGET (self));
  for (const HelmHostMetric *metric = helm_host_metrics (); metric->key; metric++)
    gtk_string_list_append (titles, _ (metric->title));
  gtk_drop_down_set_model (self->metric, G_LIST_MODEL (titles));
  g_signal_connect_object (self->metric, "notify::selected", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  helm_range_picker_set_up (self->range, 5 * HELM_MINUTE_MS);
}
