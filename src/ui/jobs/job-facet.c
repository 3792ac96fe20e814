#include "config.h"

#include "common/error.h"
#include "ui/jobs/job-facet.h"

#define TICKS_PER_FETCH 2

typedef struct
{
  GtkStack *stack;
  GtkLabel *notice;
  GtkWidget *content;
  GCancellable *fetching; /* set while a request runs */
  gboolean stale;
  gboolean fetched;
  guint n_ticks;
} HelmJobFacetPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (HelmJobFacet, helm_job_facet, HELM_TYPE_ITEM_VIEW)

static HelmJobFacetPrivate *
private_of (gpointer self)
{
  return helm_job_facet_get_instance_private (HELM_JOB_FACET (self));
}

static void
show_notice (HelmJobFacetPrivate *priv, const char *notice)
{
  if (notice)
    gtk_label_set_text (priv->notice, notice);
  gtk_stack_set_visible_child (priv->stack, notice ? GTK_WIDGET (priv->notice) : priv->content);
}

static void
on_reply (GVariant *body, const GError *error, gpointer self)
{
  HelmJobFacetClass *klass = HELM_JOB_FACET_GET_CLASS (self);
  HelmJobFacetPrivate *priv = private_of (self);

  g_clear_object (&priv->fetching);
  priv->fetched = body != NULL;
  priv->stale |= g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE);
  if (body && !priv->content)
    {
      priv->content = klass->build (self);
      gtk_stack_add_child (priv->stack, priv->content);
    }
  show_notice (priv, body ? klass->show (self, helm_item_view_get_row (self), body) : error->message);
}

static void
fetch (HelmJobFacet *self)
{
  HelmJobFacetClass *klass = HELM_JOB_FACET_GET_CLASS (self);
  HelmJobFacetPrivate *priv = private_of (self);
  const HelmJobRow *job = helm_item_view_get_row (self);

  if (!job || !priv->stale || priv->fetching || (klass->payload && priv->fetched) ||
      !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  priv->stale = FALSE;
  helm_uplink_call (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), klass->request,
                    helm_dict_new ("id", g_variant_new_int64 (job->id), "task",
                                   g_variant_new_int64 (helm_job_get_task (job)), "payload",
                                   g_variant_new_boolean (klass->payload), NULL),
                    helm_cancel_and_renew (&priv->fetching), on_reply, self);
}

static void
on_tick (HelmJobFacet *self)
{
  const HelmJobRow *job = helm_item_view_get_row (self);

  private_of (self)->stale |=
      !helm_job_state_is_final (job->state) && ++private_of (self)->n_ticks % TICKS_PER_FETCH == 0;
  fetch (self);
}

static void
helm_job_facet_refresh (HelmItemView *self, gconstpointer row)
{
  private_of (self)->stale = TRUE;
  fetch (HELM_JOB_FACET (self));
}

static void
helm_job_facet_bind (HelmItemView *self, gconstpointer row)
{
  private_of (self)->fetched = FALSE;
  show_notice (private_of (self), "");
  g_signal_connect_swapped (helm_item_view_get_grid (self), "tick", G_CALLBACK (on_tick), self);
}

static void
helm_job_facet_unbind (HelmItemView *self, gconstpointer row)
{
  helm_cancel (&private_of (self)->fetching);
  g_signal_handlers_disconnect_by_data (helm_item_view_get_grid (self), self);
}

static void
helm_job_facet_class_init (HelmJobFacetClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_job_facet_bind;
  HELM_ITEM_VIEW_CLASS (klass)->unbind = helm_job_facet_unbind;
  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_job_facet_refresh;
}

static void
helm_job_facet_init (HelmJobFacet *self)
{
  HelmJobFacetPrivate *priv = private_of (self);

  priv->stack = g_object_new (GTK_TYPE_STACK, NULL);
  priv->notice = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "justify", GTK_JUSTIFY_CENTER, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (priv->notice), "dim-label");
  gtk_stack_add_child (priv->stack, GTK_WIDGET (priv->notice));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (priv->stack));
  g_signal_connect (self, "map", G_CALLBACK (fetch), NULL);
}
