#include "config.h"

#include "common/text.h"
#include "ui/jobs/job-details.h"
#include "ui/jobs/output-view.h"
#include "ui/widgets/status-label.h"
#include "ui/widgets/verdict-row.h"

#include <glib/gi18n-lib.h>

struct _HelmJobDetails
{
  HelmItemView parent_instance;
  GtkLabel *title;
  HelmStatusLabel *status;

  GtkLabel *reason;
  HelmItemView *output;
  HelmItemView *errors;
  GtkWidget *hosts_page;
  GtkListView *list;
  GtkWidget *facts_page;
  GtkLabel *command;
  GtkLabel *folder;
  GtkLabel *owner;
  GtkLabel *hosts;
  GtkLabel *submitted;
  GtkLabel *started;
  GtkLabel *ended;
  GtkLabel *exit_status;
  HelmItemList *verdicts;
  GCancellable *fetching; /* set while a request runs */
  gboolean stale;         /* the job has changed since the last request */
};

G_DEFINE_FINAL_TYPE (HelmJobDetails, helm_job_details, HELM_TYPE_ITEM_VIEW)

static void
show_fact (GtkLabel *label, const char *bytes)
{
  g_autofree char *text = helm_printable (helm_is_empty (bytes) ? "—" : bytes);

  helm_label_show (label, text);
}

static void
show_time (GtkLabel *label, gint64 time_ms)
{
  g_autoptr (GDateTime) time = time_ms ? g_date_time_new_from_unix_local (time_ms / 1000) : NULL;
  g_autofree char *text = time ? g_date_time_format (time, "%x %X") : NULL;

  show_fact (label, text);
}

static void
on_shown (GVariant *body, const GError *error, gpointer data)
{
  HelmJobDetails *self = data;
  g_autoptr (HelmJobSpec) spec =
      body ? helm_dict_dup_record (body, "spec", helm_job_spec_type (), NULL) : NULL;
  g_autofree char *arguments = NULL;
  g_autofree char *command = NULL;

  g_clear_object (&self->fetching);
  if (!spec)
    {
      self->stale = TRUE;
      return;
    }
  arguments = spec->args ? g_strjoinv (" ", spec->args) : NULL;
  command = g_strjoin (" ", helm_or_empty (spec->command), arguments, NULL);
  show_fact (self->command, command);
  show_fact (self->folder, spec->cwd ? spec->cwd : _ ("The home folder"));
  helm_verdict_list_update (self->verdicts, body);
}

/* What hosts mean for a job changes with the grid until it starts; the rest changes only with the job. */
static void
fetch (HelmJobDetails *self)
{
  const HelmJobRow *job = helm_item_view_get_row (self);

  if (!job || self->fetching || !(self->stale || job->state == HELM_JOB_WAITING))
    return;
  if (!gtk_widget_get_mapped (self->hosts_page) && !gtk_widget_get_mapped (self->facts_page))
    return;
  self->stale = FALSE;
  helm_uplink_call (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), "job-show",
                    helm_dict_new ("id", g_variant_new_int64 (job->id), NULL),
                    helm_cancel_and_renew (&self->fetching), on_shown, self);
}

static void
helm_job_details_refresh (HelmItemView *view, gconstpointer row)
{
  HelmJobDetails *self = HELM_JOB_DETAILS (view);
  const HelmJobRow *job = row;

  /* Translators: a job's number and name. */
  g_autofree char *title = g_strdup_printf (_ ("Job %ld: %s"), (long) job->id, job->name);
  g_autofree char *hosts = helm_describe_job_hosts (job);
  g_autofree char *exit_status = helm_describe_exit_status (job);

  helm_label_show (self->title, title);
  helm_status_label_set (self->status, helm_job_status (job));
  helm_label_show (self->reason, job->reason);

  show_fact (self->owner, job->owner);
  show_fact (self->hosts, hosts);
  show_fact (self->exit_status, exit_status);
  show_time (self->submitted, job->submitted_ms);
  show_time (self->started, job->started_ms);
  show_time (self->ended, job->ended_ms);
  self->stale = TRUE;
  fetch (self);
}

static void
helm_job_details_bind (HelmItemView *view, gconstpointer row)
{
  HelmJobDetails *self = HELM_JOB_DETAILS (view);
  HelmGridModel *grid = helm_item_view_get_grid (self);
  HelmItem *item = helm_item_view_get_item (self);
  const HelmJobRow *job = row;

  helm_grid_model_watch_job (grid, job->id);
  g_signal_connect_swapped (grid, "tick", G_CALLBACK (fetch), self);
  helm_item_list_clear (self->verdicts);
  show_fact (self->command, NULL);
  show_fact (self->folder, NULL);
  helm_item_view_set_grid (self->output, grid);
  helm_item_view_set_item (self->output, item);
  helm_item_view_set_grid (self->errors, grid);
  helm_item_view_set_item (self->errors, item);
}

static void
helm_job_details_unbind (HelmItemView *view, gconstpointer row)
{
  HelmJobDetails *self = HELM_JOB_DETAILS (view);
  const HelmJobRow *job = row;

  helm_grid_model_unwatch_job (helm_item_view_get_grid (self), job->id);
  g_signal_handlers_disconnect_by_data (helm_item_view_get_grid (self), self);
  helm_cancel (&self->fetching);
}

static void
helm_job_details_finalize (GObject *object)
{
  g_object_unref (HELM_JOB_DETAILS (object)->verdicts);
  G_OBJECT_CLASS (helm_job_details_parent_class)->finalize (object);
}

static void
helm_job_details_class_init (HelmJobDetailsClass *klass)
{
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_job_details_finalize;
  view_class->bind = helm_job_details_bind;
  view_class->unbind = helm_job_details_unbind;
  view_class->refresh = helm_job_details_refresh;
  g_type_ensure (HELM_TYPE_OUTPUT_VIEW);
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("job-details"));
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, title);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, status);

  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, reason);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, output);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, errors);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, hosts_page);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, list);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, facts_page);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, command);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, folder);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, owner);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, hosts);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, submitted);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, started);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, ended);
  gtk_widget_class_bind_template_child (widget_class, HelmJobDetails, exit_status);
  gtk_widget_class_bind_template_callback (widget_class, fetch);
}

static void
helm_job_details_init (HelmJobDetails *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->verdicts = helm_verdict_list_attach (self->list);
}
