#include "config.h"

#include "common/scaling.h"
#include "ui/insight/estimate-row.h"

#include <glib/gi18n-lib.h>

struct _HelmEstimateRow
{
  AdwActionRow parent_instance;
  GtkButton *use;
  GtkSpinButton *ranks; /* a sibling's, which lives as long */
  gint64 best_ranks;
};

G_DEFINE_FINAL_TYPE (HelmEstimateRow, helm_estimate_row, ADW_TYPE_ACTION_ROW)

static HelmPrediction *
dup_prediction (GVariant *estimate, const char *key)
{
  g_autoptr (GVariant) fields = g_variant_lookup_value (estimate, key, G_VARIANT_TYPE_VARDICT);

  return fields ? helm_prediction_unpack (fields, NULL) : NULL;
}

static void
show_time (HelmEstimateRow *self, const HelmPrediction *expected, const HelmPrediction *better)
{
  g_autofree char *time = helm_format_run_time (expected->seconds);
  g_autofree char *low = helm_format_run_time (expected->low_seconds);
  g_autofree char *high = helm_format_run_time (expected->high_seconds);
  g_autofree char *best = better ? helm_format_run_time (better->seconds) : NULL;
  g_autofree char *title =
      g_strdup_printf (ngettext ("About %s with %d rank", "About %s with %d ranks", expected->ranks), time,
                       (int) expected->ranks);
  g_autofree char *subtitle =
      better ? g_strdup_printf (_ ("%s to %s, by past runs. The best count, %d, takes about %s."), low, high,
                                (int) better->ranks, best)
             : g_strdup_printf (_ ("%s to %s, by past runs."), low, high);

  g_object_set (self, "title", title, "subtitle", subtitle, NULL);
}

void
helm_estimate_row_show (HelmEstimateRow *self, GVariant *preview, GtkSpinButton *ranks)
{
  g_autoptr (GVariant) estimate =
      preview ? g_variant_lookup_value (preview, "estimate", G_VARIANT_TYPE_VARDICT) : NULL;
  g_autoptr (HelmPrediction) expected = estimate ? dup_prediction (estimate, "expected") : NULL;
  g_autoptr (HelmPrediction) best = estimate ? dup_prediction (estimate, "best") : NULL;
  gboolean is_better = best && (!expected || best->ranks != expected->ranks);
  g_autofree char *label = best ? g_strdup_printf (_ ("Use %d"), (int) best->ranks) : NULL;

  self->ranks = ranks;
  self->best_ranks = best ? best->ranks : 0;
  gtk_widget_set_visible (GTK_WIDGET (self), estimate != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->use), is_better && gtk_widget_get_sensitive (GTK_WIDGET (ranks)));
  if (label)
    gtk_button_set_label (self->use, label);
  if (expected)
    show_time (self, expected, is_better ? best : NULL);
  else
    g_object_set (
        self, "title", _ ("No expected time"), "subtitle",
        best ? _ ("The grid has no room for this count.")
             : _ ("Past runs are too few or too unlike. A finished job’s Scaling tab can run a study."),
        NULL);
}

static void
on_use (HelmEstimateRow *self)
{
  gtk_spin_button_set_value (self->ranks, (double) self->best_ranks);
}

static void
helm_estimate_row_class_init (HelmEstimateRowClass *klass)
{
}

static void
helm_estimate_row_init (HelmEstimateRow *self)
{
  self->use = g_object_new (GTK_TYPE_BUTTON, "valign", GTK_ALIGN_CENTER, NULL);
  g_signal_connect_swapped (self->use, "clicked", G_CALLBACK (on_use), self);
  adw_action_row_add_suffix (ADW_ACTION_ROW (self), GTK_WIDGET (self->use));
  g_object_set (self, "use-markup", FALSE, "visible", FALSE, NULL);
}
