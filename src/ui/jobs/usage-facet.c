#include "config.h"

#include "ui/charts/time-chart.h"
#include "ui/jobs/usage-facet.h"

#include <glib/gi18n-lib.h>

struct _HelmUsageFacet
{
  HelmJobFacet parent_instance;
  HelmTimeChart *cpu;
  HelmTimeChart *memory;
  GtkLabel *note;
};

G_DEFINE_FINAL_TYPE (HelmUsageFacet, helm_usage_facet, HELM_TYPE_JOB_FACET)

#define MAX_HOSTS 8

static GtkWidget *
build (HelmJobFacet *facet)
{
  HelmUsageFacet *self = HELM_USAGE_FACET (facet);
  GtkGrid *grid = g_object_new (GTK_TYPE_GRID, "column-homogeneous", TRUE, "column-spacing", 18, NULL);

  self->cpu = helm_time_chart_new (_ ("CPU, in Cores"), HELM_UNIT_NUMBER, 0);
  self->memory = helm_time_chart_new (_ ("Memory"), HELM_UNIT_BYTES, 0);
  self->note = g_object_new (GTK_TYPE_LABEL, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (grid), "list-line");
  gtk_widget_set_vexpand (GTK_WIDGET (self->cpu), TRUE);
  gtk_grid_attach (grid, GTK_WIDGET (self->cpu), 0, 0, 1, 1);
  gtk_grid_attach (grid, GTK_WIDGET (self->memory), 1, 0, 1, 1);
  gtk_grid_attach (grid, GTK_WIDGET (self->note), 0, 1, 2, 1);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", grid, NULL);
}

static void
add_host (HelmUsageFacet *self, const HelmTable *usage, const char *host)
{
  g_autofree gint64 *times_ms = g_new (gint64, usage->n_rows);
  g_autofree double *cpu = g_new (double, usage->n_rows);
  g_autofree double *memory = g_new (double, usage->n_rows);
  gsize n = 0;

  for (gsize i = 0; i < usage->n_rows; i++)
    {
      const HelmUsagePoint *point = helm_table_row (usage, HelmUsagePoint, i);

      if (!g_str_equal (point->host, host))
        continue;
      times_ms[n] = point->time_ms;
      cpu[n] = point->cpu;
      memory[n++] = (double) point->memory_bytes;
    }
  helm_time_chart_set_points (self->cpu, helm_time_chart_add_series (self->cpu, host), times_ms, cpu, n);
  helm_time_chart_set_points (self->memory, helm_time_chart_add_series (self->memory, host), times_ms, memory,
                              n);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  HelmUsageFacet *self = HELM_USAGE_FACET (facet);
  g_autoptr (HelmTable) usage = helm_table_new (reply, "usage", helm_usage_point_type (), NULL);
  g_autoptr (GHashTable) hosts = g_hash_table_new (g_str_hash, g_str_equal);
  g_autofree char *note = g_strdup_printf (_ ("Only the first %d hosts are shown"), MAX_HOSTS);
  gint64 since_ms = G_MAXINT64, until_ms = 0;

  if (!usage || usage->n_rows == 0)
    return _ ("Nothing has been measured: that takes a few seconds of running.");
  helm_time_chart_clear (self->cpu);
  helm_time_chart_clear (self->memory);
  for (gsize i = 0; i < usage->n_rows; i++)
    {
      const HelmUsagePoint *point = helm_table_row (usage, HelmUsagePoint, i);

      since_ms = MIN (since_ms, point->time_ms);
      until_ms = MAX (until_ms, point->time_ms);
      if (g_hash_table_add (hosts, point->host) && g_hash_table_size (hosts) <= MAX_HOSTS)
        add_host (self, usage, point->host);
    }
  helm_time_chart_set_range (self->cpu, since_ms, MAX (until_ms, since_ms + 10000));
  helm_time_chart_set_range (self->memory, since_ms, MAX (until_ms, since_ms + 10000));
  helm_label_show (self->note, g_hash_table_size (hosts) > MAX_HOSTS ? note : NULL);
  return NULL;
}

static void
helm_usage_facet_class_init (HelmUsageFacetClass *klass)
{
  HELM_JOB_FACET_CLASS (klass)->request = "job-usage";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_usage_facet_init (HelmUsageFacet *self)
{
}
