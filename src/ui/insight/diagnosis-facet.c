#include "config.h"

#include "common/diagnosis.h"
#include "common/text.h"
#include "ui/insight/diagnosis-facet.h"
#include "ui/insight/parts.h"
#include "ui/insight/rank-bars.h"
#include "ui/widgets/note-list.h"

#include <glib/gi18n-lib.h>

struct _HelmDiagnosisFacet
{
  HelmJobFacet parent_instance;
  HelmNoteList *findings;
  GtkWidget *probe;
  HelmRankBars *bars;
  GtkLabel *remarks;
};

G_DEFINE_FINAL_TYPE (HelmDiagnosisFacet, helm_diagnosis_facet, HELM_TYPE_JOB_FACET)

static GtkWidget *
build (HelmJobFacet *facet)
{
  HelmDiagnosisFacet *self = HELM_DIAGNOSIS_FACET (facet);
  GtkBox *column;
  GtkWidget *content = helm_facet_column_new (&column);

  self->findings = g_object_new (HELM_TYPE_NOTE_LIST, NULL);
  self->probe =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Probe This Link"), "halign", GTK_ALIGN_START, NULL);
  self->bars = g_object_new (HELM_TYPE_RANK_BARS, NULL);
  self->remarks = helm_paragraph_new ("dim-label");
  gtk_box_append (column, GTK_WIDGET (self->findings));
  gtk_box_append (column, self->probe);
  gtk_box_append (column, GTK_WIDGET (self->bars));
  gtk_box_append (column, GTK_WIDGET (self->remarks));
  return content;
}

static void
add_finding (HelmDiagnosisFacet *self, const HelmFinding *finding)
{
  g_autoptr (GString) details = g_string_new (finding->evidence);
  g_autofree char *cost = g_strdup_printf (_ ("%.0f%% of the time"), 100 * finding->share);
  g_auto (GStrv) hosts = helm_split_list (finding->hosts);
  g_autofree char *names = g_strjoinv (", ", hosts);

  if (g_strv_length (hosts) > 1 && !helm_finding_is_about_link (finding))
    {
      g_string_append_c (details, '\n');
      g_string_append_printf (details, _ ("Found on %s."), names);
    }
  if (*finding->advice)
    g_string_append_printf (details, "\n%s", finding->advice);
  helm_note_list_add (self->findings,
                      finding->share > 0 ? (HelmStatus){ cost, "dialog-warning-symbolic", "warning" }
                                         : (HelmStatus){ _ ("Found"), "dialog-error-symbolic", "error" },
                      finding->summary, details->str, NULL, NULL);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  HelmDiagnosisFacet *self = HELM_DIAGNOSIS_FACET (facet);
  g_autoptr (HelmTable) findings = helm_table_new (reply, "findings", helm_finding_type (), NULL);
  g_autoptr (HelmTable) remarks = helm_table_new (reply, "remarks", helm_remark_type (), NULL);
  g_autoptr (GString) lines = g_string_new (NULL);
  const char *link = NULL;

  for (gsize i = 0; findings && i < findings->n_rows; i++)
    {
      const HelmFinding *finding = helm_table_row (findings, HelmFinding, i);

      add_finding (self, finding);
      link = !link && helm_finding_is_about_link (finding) ? finding->hosts : link;
    }
  helm_note_list_end (self->findings, helm_or_empty (helm_dict_get_text (reply, "message")));
  gtk_widget_set_visible (self->probe, link != NULL);
  if (link)
    helm_button_aim (self->probe, "win.probe-link", link);
  for (gsize i = 0; remarks && i < remarks->n_rows; i++)
    g_string_append_printf (lines, "%s%s", i > 0 ? "\n" : "",
                            helm_table_row (remarks, HelmRemark, i)->message);
  helm_label_show (self->remarks, lines->str);
  helm_rank_bars_take (self->bars, helm_table_new (reply, "ranks", helm_rank_time_type (), NULL));
  return NULL;
}

static void
helm_diagnosis_facet_bind (HelmItemView *view, gconstpointer row)
{
  HELM_ITEM_VIEW_CLASS (helm_diagnosis_facet_parent_class)->bind (view, row);
  helm_facet_hide_if_unknown (view);
}

static void
helm_diagnosis_facet_class_init (HelmDiagnosisFacetClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_diagnosis_facet_bind;
  HELM_JOB_FACET_CLASS (klass)->request = "job-diagnose";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_diagnosis_facet_init (HelmDiagnosisFacet *self)
{
}
