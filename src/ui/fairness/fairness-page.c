#include "config.h"

#include "ui/clusters/abilities.h"
#include "ui/fairness/fairness-page.h"
#include "ui/fairness/tables.h"
#include "ui/grid-actions.h"
#include "ui/settings/object-list.h"
#include "ui/settings/settings-page.h"

#include <glib/gi18n-lib.h>

static const struct
{
  HelmNoun noun;
  const char *title;
  const char *description;
} lists[] = {
  { HELM_NOUN_QUOTA, N_ ("Quotas"),
    N_ ("Caps on what running jobs hold at once. A job that would pass one waits.") },
  { HELM_NOUN_PROJECT, N_ ("Projects"),
    N_ ("Jobs name a project with “-P NAME”. One that has shares is served as a whole, and its users divide its part.") },
  { HELM_NOUN_USER, N_ ("Users"),
    N_ ("Only those who are to have other shares than the default, or a default project, need an entry.") },
};

struct _HelmFairnessPage
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkBox *shares;
  GtkSwitch *toggle;
  GtkLabel *policy;
  GtkWidget *clear;

  HelmGridModel *grid;
  HelmObjectFeed *feed;
  GCancellable *cancellable;
  gboolean enabled; /* as the master has it, or has been asked to */
};

G_DEFINE_FINAL_TYPE (HelmFairnessPage, helm_fairness_page, ADW_TYPE_BIN)

static void
show_enabled (HelmFairnessPage *self, gboolean enabled)
{
  self->enabled = enabled;
  gtk_switch_set_active (self->toggle, enabled);
}

static void
on_config (gpointer widget, GVariant *objects, const GError *error)
{
  HelmFairnessPage *self = widget;
  g_autoptr (GVariant) config =
      objects && g_variant_n_children (objects) > 0 ? g_variant_get_child_value (objects, 0) : NULL;
  g_autofree char *text = NULL;
  const char *hours;

  if (!config)
    return;
  hours = helm_listed_object_get (config, "halftime");
  show_enabled (self, g_str_equal (helm_listed_object_get (config, "fair_share"), "true"));
  if (!self->enabled)
    text = g_strdup (_ ("Fair share is off, so users take turns. Use is counted all the same."));
  else if (g_ascii_strtod (hours, NULL) > 0)
    text = g_strdup_printf (
        _ ("Whoever has used least for each share goes first. Use counts half after %s hours."), hours);
  else
    text = g_strdup (_ ("Whoever has used least for each share goes first. Use never fades."));
  gtk_label_set_text (self->policy, text);
}

static void
on_switched (GVariant *body, const GError *error, gpointer data)
{
  HelmFairnessPage *self = data;

  if (error)
    show_enabled (self, !self->enabled);
  helm_toast_failure (body, error, self);
}

static void
on_toggled (HelmFairnessPage *self)
{
  if (self->enabled == gtk_switch_get_active (self->toggle))
    return;
  self->enabled = !self->enabled;
  helm_uplink_call (
      helm_grid_model_get_uplink (self->grid), "object-set",
      helm_object_request_new (HELM_NOUN_CONFIG, HELM_CONFIG_NAME,
                               g_variant_new_parsed ("{'fair_share': %s}", self->enabled ? "true" : "false")),
      helm_cancel_and_renew (&self->cancellable), on_switched, self);
}

static void
on_clear (HelmFairnessPage *self)
{
  helm_confirm_request (self, _ ("Forget Everybody’s Past Use?"),
                        _ ("Fair share starts afresh. The accounts and the history stay as they are."),
                        _ ("_Forget"), "share-clear", helm_dict_new (NULL, NULL));
}

GtkWidget *
helm_fairness_page_new (HelmGridModel *grid)
{
  HelmFairnessPage *self = g_object_new (HELM_TYPE_FAIRNESS_PAGE, NULL);

  self->grid = g_object_ref (grid);
  self->feed = helm_object_feed_new (grid, self, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, on_config);
  helm_widget_require (self->toggle, grid, "object-set");
  helm_widget_require (self->clear, grid, "share-clear");
  gtk_box_append (self->shares, helm_live_table_new (grid, &helm_share_table));
  gtk_stack_add_titled (self->stack, helm_live_table_new (grid, &helm_quota_table), NULL, _ ("Quota Use"));
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    helm_stack_add_scrolling (
        self->stack, helm_object_list_new (grid, lists[i].noun, _ (lists[i].title), _ (lists[i].description)),
        _ (lists[i].title));
  return GTK_WIDGET (self);
}

static void
helm_fairness_page_dispose (GObject *object)
{
  HelmFairnessPage *self = HELM_FAIRNESS_PAGE (object);

  helm_cancel (&self->cancellable);
  g_clear_pointer (&self->feed, helm_object_feed_free);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_fairness_page_parent_class)->dispose (object);
}

static void
helm_fairness_page_class_init (HelmFairnessPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_fairness_page_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("fairness/fairness-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmFairnessPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmFairnessPage, shares);
  gtk_widget_class_bind_template_child (widget_class, HelmFairnessPage, toggle);
  gtk_widget_class_bind_template_child (widget_class, HelmFairnessPage, policy);
  gtk_widget_class_bind_template_child (widget_class, HelmFairnessPage, clear);
  gtk_widget_class_bind_template_callback (widget_class, on_toggled);
  gtk_widget_class_bind_template_callback (widget_class, on_clear);
}

static void
helm_fairness_page_init (HelmFairnessPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
