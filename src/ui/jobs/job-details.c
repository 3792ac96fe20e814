#include "config.h"

#include "ui/clusters/abilities.h"
#include "ui/insight/diagnosis-facet.h"
#include "ui/insight/scaling-facet.h"
#include "ui/jobs/facts-facet.h"
#include "ui/jobs/job-details.h"
#include "ui/jobs/output-view.h"
#include "ui/jobs/placement-facet.h"
#include "ui/jobs/processes-facet.h"
#include "ui/jobs/script-facet.h"
#include "ui/jobs/tree-facet.h"
#include "ui/jobs/usage-facet.h"
#include "ui/staging/transfer-bar.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>

struct _HelmJobDetails
{
  HelmItemView parent_instance;
  GtkLabel *title;
  HelmStatusLabel *status;
  GtkLabel *reason;
  HelmItemView *transfer;
  GtkNotebook *tabs; /* each a HelmItemView */
};

G_DEFINE_FINAL_TYPE (HelmJobDetails, helm_job_details, HELM_TYPE_ITEM_VIEW)

static void
helm_job_details_refresh (HelmItemView *view, gconstpointer row)
{
  HelmJobDetails *self = HELM_JOB_DETAILS (view);
  const HelmJobRow *job = row;
  /* Translators: a job's number, its tasks and its name. */
  g_autofree char *title =
      helm_job_is_task (job)
          ? g_strdup_printf (_ ("Job %ld, task %s: %s"), (long) job->id, job->tasks, job->name)
          : g_strdup_printf (_ ("Job %ld: %s"), (long) job->id, job->name);

  helm_label_show (self->title, title);
  helm_status_label_set (self->status, helm_job_status (job));
  helm_label_show (self->reason, job->reason);
}

static void
helm_job_details_bind (HelmItemView *view, gconstpointer row)
{
  HelmJobDetails *self = HELM_JOB_DETAILS (view);

  helm_grid_model_watch_job (helm_item_view_get_grid (self), ((const HelmJobRow *) row)->id);
  helm_item_view_set_grid (self->transfer, helm_item_view_get_grid (self));
  helm_item_view_set_item (self->transfer, helm_item_view_get_item (self));
  for (int i = 0; i < gtk_notebook_get_n_pages (self->tabs); i++)
    {
      HelmItemView *tab = HELM_ITEM_VIEW (gtk_notebook_get_nth_page (self->tabs, i));
      const char *request = HELM_IS_PROCESSES_FACET (tab) ? "job-processes"
                            : HELM_IS_USAGE_FACET (tab)   ? "job-usage"
                                                          : NULL;

      if (request)
        helm_widget_require (gtk_notebook_get_tab_label (self->tabs, GTK_WIDGET (tab)),
                             helm_item_view_get_grid (self), request);
      helm_item_view_set_grid (tab, helm_item_view_get_grid (self));
      helm_item_view_set_item (tab, helm_item_view_get_item (self));
    }
}

static void
helm_job_details_unbind (HelmItemView *view, gconstpointer row)
{
  helm_grid_model_unwatch_job (helm_item_view_get_grid (view), ((const HelmJobRow *) row)->id);
}

static void
helm_job_details_class_init (HelmJobDetailsClass *klass)
{
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  view_class->bind = helm_job_details_bind;
  view_class->unbind = helm_job_details_unbind;
  view_class->refresh = helm_job_details_refresh;
  g_type_ensure (HELM_TYPE_DIAGNOSIS_FACET);
  g_type_ensure (HELM_TYPE_FACTS_FACET);
  g_type_ensure (HELM_TYPE_OUTPUT_VIEW);
  g_type_ensure (HELM_TYPE_PLACEMENT_FACET);
  g_type_ensure (HELM_TYPE_PROCESSES_FACET);
  g_type_ensure (HELM_TYPE_SCALING_FACET);
  g_type_ensure (HELM_TYPE_SCRIPT_FACET);
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  g_type_ensure (HELM_TYPE_TREE_FACET);
  g_type_ensure (HELM_TYPE_TRANSFER_BAR);
  g_type_ensure (HELM_TYPE_USAGE_FACET);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("job-details"));
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, title);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, status);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, reason);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, transfer);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, tabs);
}

static void
helm_job_details_init (HelmJobDetails *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  /* This has no effect in the template. */
  for (int i = 0; i < gtk_notebook_get_n_pages (self->tabs); i++)
    g_object_set (gtk_notebook_get_page (self->tabs, gtk_notebook_get_nth_page (self->tabs, i)), "tab-expand",
                  TRUE, NULL);
}
