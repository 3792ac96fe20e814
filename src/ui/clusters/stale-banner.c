#include "config.h"

#include "ui/clusters/abilities.h"
#include "ui/clusters/login.h"
#include "ui/clusters/stale-banner.h"
#include "ui/language/sentences.h"
#include "ui/model/status.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

struct _HelmStaleBanner
{
  AdwBin parent_instance;
  GtkLabel *title;
  GtkLabel *cause;
  GtkButton *button;
  GtkWidget *content;
  HelmGridModel *grid;
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (HelmStaleBanner, helm_stale_banner, ADW_TYPE_BIN)

static void
refresh (HelmStaleBanner *self)
{
  GVariant *status = helm_abilities_get_status (helm_abilities_get (self->grid));
  gboolean up = helm_uplink_get_state (helm_grid_model_get_uplink (self->grid)) == HELM_UPLINK_UP;
  const char *stale = up ? helm_dict_get_text (status, "stale") : NULL;
  g_autofree char *cause = stale ? helm_translate_sentence (stale) : NULL;
  g_autofree char *since = helm_describe_moment (helm_dict_get_int (status, "surveyed_ms"));
  /* Translators: a date and time. */
  g_autofree char *title =
      since ? g_strdup_printf (_ ("The cluster does not answer. This is how it was at %s."), since)
            : g_strdup (_ ("The cluster does not answer."));

  gtk_widget_set_visible (GTK_WIDGET (self), stale != NULL);
  helm_widget_set_style (self->content, "dim-label", stale != NULL);
  helm_label_show (self->title, title);
  helm_label_show (self->cause, cause);
  gtk_button_set_label (self->button,
                        helm_dict_get_bool (status, "needs_login") ? _ ("Log In…") : _ ("Try Again"));
}

static void
on_logged_in (GVariant *body, const GError *error, gpointer data)
{
  gtk_widget_set_sensitive (GTK_WIDGET (HELM_STALE_BANNER (data)->button), TRUE);
  helm_toast_failure (body, error, data);
}

static void
on_clicked (HelmStaleBanner *self)
{
  gtk_widget_set_sensitive (GTK_WIDGET (self->button), FALSE);
  helm_cluster_log_in (GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))),
                       helm_grid_model_get_uplink (self->grid), helm_cancel_and_renew (&self->cancellable),
                       on_logged_in, self);
}

void
helm_stale_banner_insert (GtkWidget *sibling, HelmGridModel *grid, GtkWidget *content)
{
  HelmStaleBanner *self = g_object_new (HELM_TYPE_STALE_BANNER, NULL);

  self->grid = g_object_ref (grid);
  self->content = content;
  gtk_box_insert_child_after (GTK_BOX (gtk_widget_get_parent (sibling)), GTK_WIDGET (self), sibling);
  g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (helm_grid_model_get_uplink (grid), "state-changed", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
}

static void
helm_stale_banner_dispose (GObject *object)
{
  helm_cancel (&HELM_STALE_BANNER (object)->cancellable);
  g_clear_object (&HELM_STALE_BANNER (object)->grid);
  G_OBJECT_CLASS (helm_stale_banner_parent_class)->dispose (object);
}

static void
helm_stale_banner_class_init (HelmStaleBannerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_stale_banner_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("stale-banner"));
  gtk_widget_class_bind_template_child (widget_class, HelmStaleBanner, title);
  gtk_widget_class_bind_template_child (widget_class, HelmStaleBanner, cause);
  gtk_widget_class_bind_template_child (widget_class, HelmStaleBanner, button);
  gtk_widget_class_bind_template_callback (widget_class, on_clicked);
}

static void
helm_stale_banner_init (HelmStaleBanner *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
