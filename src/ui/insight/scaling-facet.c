#include "config.h"

#include "common/scaling.h"
#include "common/table.h"
#include "common/text.h"
#include "ui/insight/parts.h"
#include "ui/insight/scaling-chart.h"
#include "ui/insight/scaling-facet.h"

#include <glib/gi18n-lib.h>

#define TICKS_PER_FETCH 5

struct _HelmScalingFacet
{
  HelmJobFacet parent_instance;
  GtkLabel *message;
  GtkEditable *counts;
  GtkWidget *start;
  GtkLabel *progress;
  HelmScalingChart *charts[HELM_N_SCALING_MEASURES];
  GtkLabel *key;
  GtkLabel *model;
  GCancellable *starting; /* set while a study is being asked for */
  gint64 shown_id;
  gboolean studying;
  guint n_ticks;
};

G_DEFINE_FINAL_TYPE (HelmScalingFacet, helm_scaling_facet, HELM_TYPE_JOB_FACET)

static void
on_started (GVariant *body, const GError *error, gpointer data)
{
  HelmScalingFacet *self = data;

  g_clear_object (&self->starting);
  if (error)
    helm_toast_failure (body, error, self);
  self->studying = !error;
  helm_item_view_refresh (HELM_ITEM_VIEW (self));
}

static void
on_start (HelmScalingFacet *self)
{
  const HelmJobRow *job = helm_item_view_get_row (self);

  if (!job || self->starting || self->studying)
    return;
  helm_uplink_call (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), "scaling-run",
                    helm_dict_new ("id", g_variant_new_int64 (job->id), "ranks",
                                   helm_variant_new_text (gtk_editable_get_text (self->counts)), NULL),
                    helm_cancel_and_renew (&self->starting), on_started, self);
}

static GtkWidget *
build_heading (HelmScalingFacet *self)
{
  GtkBox *row = g_object_new (GTK_TYPE_BOX, "spacing", 12, NULL);
  GtkBox *controls = g_object_new (GTK_TYPE_BOX, "valign", GTK_ALIGN_CENTER, "css-classes",
                                   (const char *[]){ "linked", NULL }, NULL);

  self->message = helm_paragraph_new (NULL);
  self->counts = g_object_new (GTK_TYPE_ENTRY, "width-chars", 9, "max-width-chars", 12, "tooltip-text",
                               _ ("Counts of ranks, such as 2-5, 1,2,4 or 4-32:4"), NULL);
  self->start =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Run Study"), "tooltip-text",
                    _ ("Run this job again with each of these counts of ranks, one after another, in its "
                       "own folder"),
                    NULL);
  helm_widget_set_accessible_name (self->counts, _ ("Counts of ranks"));
  helm_widget_require (controls, helm_item_view_get_grid (self), "scaling-run");
  g_signal_connect_swapped (self->counts, "activate", G_CALLBACK (on_start), self);
  g_signal_connect_swapped (self->start, "clicked", G_CALLBACK (on_start), self);
  gtk_box_append (controls, GTK_WIDGET (self->counts));
  gtk_box_append (controls, self->start);
  gtk_box_append (row, GTK_WIDGET (self->message));
  gtk_box_append (row, GTK_WIDGET (controls));
  return GTK_WIDGET (row);
}

static GtkWidget *
build (HelmJobFacet *facet)
{
  HelmScalingFacet *self = HELM_SCALING_FACET (facet);
  GtkBox *charts = g_object_new (GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 12, "vexpand", TRUE, NULL);
  GtkBox *column;
  GtkWidget *content = helm_facet_column_new (&column);

  for (HelmScalingMeasure measure = 0; measure < HELM_N_SCALING_MEASURES; measure++)
    gtk_box_append (charts, GTK_WIDGET (self->charts[measure] = helm_scaling_chart_new (measure)));
  gtk_box_append (column, build_heading (self));
  gtk_box_append (column, GTK_WIDGET (self->progress = helm_paragraph_new ("accent")));
  gtk_box_append (column, GTK_WIDGET (charts));
  gtk_box_append (column, GTK_WIDGET (self->key = helm_paragraph_new ("caption")));
  gtk_box_append (column, GTK_WIDGET (self->model = helm_paragraph_new ("caption")));
  gtk_widget_add_css_class (GTK_WIDGET (self->key), "dim-label");
  return content;
}

static void
show_progress (HelmScalingFacet *self, GVariant *reply)
{
  g_autoptr (HelmTable) jobs = helm_table_new (reply, "jobs", helm_timing_type (), NULL);
  guint n_jobs = jobs ? jobs->n_rows : 0, n_ended = 0, n_done = 0;
  long study = (long) helm_dict_get_int (reply, "study");
  g_autofree char *text = NULL;

  for (guint i = 0; i < n_jobs; i++)
    {
      n_ended += helm_job_state_is_final (helm_table_row (jobs, HelmTiming, i)->state);
      n_done += helm_table_row (jobs, HelmTiming, i)->state == HELM_JOB_DONE;
    }
  self->studying = n_ended < n_jobs;
  if (self->studying)
    text =
        g_strdup_printf (_ ("Study %ld is under way: %u of its %u runs have ended."), study, n_ended, n_jobs);
  else if (n_done < n_jobs)
    text = g_strdup_printf (_ ("In study %ld, %u of the %u runs did not succeed."), study, n_jobs - n_done,
                            n_jobs);
  helm_label_show (self->progress, text);
  gtk_widget_set_sensitive (self->start, !self->studying);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  HelmScalingFacet *self = HELM_SCALING_FACET (facet);
  const char *objection = helm_dict_get_text (reply, "warning");
  g_autoptr (HelmModelSummary) model =
      helm_dict_get_int (reply, "best_ranks")
          ? helm_dict_dup_record (reply, "model", helm_model_summary_type (), NULL)
          : NULL;
  g_autofree char *lines = model ? helm_model_summary_describe (model) : NULL;

  if (objection && !model)
    return objection;
  if (job->id != self->shown_id)
    gtk_editable_set_text (self->counts, helm_or_empty (helm_dict_get_text (reply, "suggested")));
  self->shown_id = job->id;
  gtk_widget_set_visible (gtk_widget_get_parent (self->start), !objection);
  helm_label_show (self->message, helm_dict_get_text (reply, "message"));
  helm_label_show (self->key,
                   model ? _ ("Dots are runs, the curve and its band are the model, the upright line is "
                              "the best count, and the dashed one is perfect scaling.")
                         : NULL);
  helm_label_show (self->model, lines);
  show_progress (self, reply);
  for (HelmScalingMeasure measure = 0; measure < HELM_N_SCALING_MEASURES; measure++)
    helm_scaling_chart_show (self->charts[measure], reply);
  return NULL;
}

/* Other jobs change the model, long after this one has ended. */
static void
on_tick (HelmScalingFacet *self)
{
  if (self->studying || ++self->n_ticks % TICKS_PER_FETCH == 0)
    helm_item_view_refresh (HELM_ITEM_VIEW (self));
}

static void
helm_scaling_facet_bind (HelmItemView *view, gconstpointer row)
{
  HELM_ITEM_VIEW_CLASS (helm_scaling_facet_parent_class)->bind (view, row);
  helm_facet_hide_if_unknown (view);
  g_signal_connect_swapped (helm_item_view_get_grid (view), "tick", G_CALLBACK (on_tick), view);
}

static void
helm_scaling_facet_unbind (HelmItemView *view, gconstpointer row)
{
  helm_cancel (&HELM_SCALING_FACET (view)->starting);
  HELM_ITEM_VIEW_CLASS (helm_scaling_facet_parent_class)->unbind (view, row);
}

static void
helm_scaling_facet_class_init (HelmScalingFacetClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_scaling_facet_bind;
  HELM_ITEM_VIEW_CLASS (klass)->unbind = helm_scaling_facet_unbind;
  HELM_JOB_FACET_CLASS (klass)->request = "scaling-show";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_scaling_facet_init (HelmScalingFacet *self)
{
}
