#include "config.h"

#include "common/staging/delivery.h"
#include "common/text.h"
#include "ui/model/status.h"
#include "ui/staging/transfer-bar.h"

#include <glib/gi18n-lib.h>

struct _HelmTransferBar
{
  HelmItemView parent_instance;
  GtkProgressBar *bar;
  GCancellable *asking;
};

G_DEFINE_FINAL_TYPE (HelmTransferBar, helm_transfer_bar, HELM_TYPE_ITEM_VIEW)

static void
on_listed (GVariant *body, const GError *error, gpointer data)
{
  HelmTransferBar *self = data;
  const HelmJobRow *job = helm_item_view_get_row (self);
  g_autoptr (HelmTable) transfers =
      body ? helm_table_new (body, "transfers", helm_transfer_type (), NULL) : NULL;
  double done_bytes = 0, total_bytes = 0;

  for (gsize i = 0; transfers && i < transfers->n_rows; i++)
    {
      const HelmTransfer *transfer = helm_table_row (transfers, HelmTransfer, i);

      if (helm_job_is_task (job) && g_ascii_strtoll (job->tasks, NULL, 10) != transfer->task)
        continue;
      done_bytes += (double) transfer->done_bytes;
      total_bytes += (double) transfer->total_bytes;
    }
  gtk_progress_bar_set_fraction (self->bar, done_bytes / MAX (total_bytes, 1));
  gtk_widget_set_visible (GTK_WIDGET (self->bar), total_bytes > 0);
}

static void
helm_transfer_bar_unbind (HelmItemView *view, gconstpointer row)
{
  helm_cancel (&HELM_TRANSFER_BAR (view)->asking);
  gtk_widget_hide (GTK_WIDGET (HELM_TRANSFER_BAR (view)->bar));
}

/* A transfer changes its job's reason as it goes, so there is no need to ask at other times. */
static void
helm_transfer_bar_refresh (HelmItemView *view, gconstpointer row)
{
  HelmTransferBar *self = HELM_TRANSFER_BAR (view);
  const HelmJobRow *job = row;

  if (job->n_running == 0 || helm_is_empty (job->reason))
    helm_transfer_bar_unbind (view, row);
  else
    helm_uplink_call (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), "stage-list",
                      helm_dict_new ("id", g_variant_new_int64 (job->id), NULL),
                      helm_cancel_and_renew (&self->asking), on_listed, self);
}

static void
helm_transfer_bar_class_init (HelmTransferBarClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->unbind = helm_transfer_bar_unbind;
  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_transfer_bar_refresh;
}

static void
helm_transfer_bar_init (HelmTransferBar *self)
{
  self->bar = g_object_new (GTK_TYPE_PROGRESS_BAR, "visible", FALSE, "margin-start", 12, "margin-end", 12,
                            "margin-bottom", 6, NULL);
  helm_widget_set_accessible_name (self->bar, _ ("Copying files"));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->bar));
}
