#include "config.h"

#include "ui/charts/range-picker.h"
#include "ui/charts/series-source.h"
#include "ui/overview/attention.h"
#include "ui/overview/heat-map.h"
#include "ui/overview/overview-page.h"

#include <glib/gi18n-lib.h>

struct _HelmOverviewPage
{
  AdwBin parent_instance;
  HelmAttention *attention;
  GtkDropDown *range;
  HelmTimeChart *slots;
  HelmTimeChart *queue;
  HelmTimeChart *throughput;
  GtkDropDown *heat;
  HelmHeatMap *heat_map;
  GtkInscription *read_out;

  HelmSeriesSource *source;
};

G_DEFINE_FINAL_TYPE (HelmOverviewPage, helm_overview_page, ADW_TYPE_BIN)

static void
on_heat_chosen (HelmOverviewPage *self)
{
  helm_heat_map_set_heat (self->heat_map, gtk_drop_down_get_selected (self->heat));
}

static void
on_read_out (HelmOverviewPage *self, const char *text)
{
  gtk_inscription_set_text (
      self->read_out,
      text ? text : _ ("The stronger the colour, the busier the host. Point at one for its figures."));
}

GtkWidget *
helm_overview_page_new (HelmGridModel *grid)
{
  HelmOverviewPage *self = g_object_new (HELM_TYPE_OVERVIEW_PAGE, NULL);

  helm_attention_set_grid (self->attention, grid);
  helm_heat_map_set_grid (self->heat_map, grid);
  self->source = helm_series_source_new (grid, self->range);
  helm_series_source_feed (self->source, self->slots, NULL, "slots_used", _ ("In use"));
  helm_series_source_feed (self->source, self->slots, NULL, "slots", _ ("Total"));
  helm_series_source_feed (self->source, self->queue, NULL, "waiting", _ ("Waiting"));
  helm_series_source_feed (self->source, self->queue, NULL, "running", _ ("Running"));
  helm_series_source_feed (self->source, self->throughput, NULL, "finished", _ ("Tasks/min"));
  return GTK_WIDGET (self);
}

static void
helm_overview_page_dispose (GObject *object)
{
  g_clear_object (&HELM_OVERVIEW_PAGE (object)->source);
  G_OBJECT_CLASS (helm_overview_page_parent_class)->dispose (object);
}

static void
helm_overview_page_class_init (HelmOverviewPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_overview_page_dispose;
  g_type_ensure (HELM_TYPE_ATTENTION);
  g_type_ensure (HELM_TYPE_HEAT_MAP);
  g_type_ensure (HELM_TYPE_TIME_CHART);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/overview-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, attention);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, range);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, slots);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, queue);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, throughput);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, heat);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, heat_map);
  gtk_widget_class_bind_template_child (widget_class, HelmOverviewPage, read_out);
  gtk_widget_class_bind_template_callback (widget_class, on_heat_chosen);
  gtk_widget_class_bind_template_callback (widget_class, on_read_out);
}

static void
helm_overview_page_init (HelmOverviewPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  helm_range_picker_set_up (self->range, 5 * HELM_MINUTE_MS);
  helm_time_chart_set_up (self->slots, _ ("Slots"), HELM_UNIT_COUNT, 0);
  helm_time_chart_set_up (self->queue, _ ("Queue"), HELM_UNIT_COUNT, 1);
  helm_time_chart_set_up (self->throughput, _ ("Throughput"), HELM_UNIT_COUNT, 3);
  on_read_out (self, NULL);
}
