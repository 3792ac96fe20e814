#include "config.h"

#include "ui/charts/refresher.h"
#include "ui/roles/rights.h"
#include "ui/settings/formula-editor.h"
#include "ui/settings/object-feed.h"
#include "ui/settings/ranking.h"
#include "ui/settings/weights.h"

#include <glib/gi18n-lib.h>

#define KEY "load_formula"
#define EDIT_DELAY_MS 30
#define LIVE_DELAY_MS 2000

struct _HelmFormulaEditor
{
  AdwBin parent_instance;
  GtkEditable *text;
  GtkWidget *revert;
  GtkWidget *apply;
  GtkLabel *problem;
  HelmWeights *weights;
  GtkListView *list;
  GtkWidget *no_hosts;

  HelmGridModel *grid;
  HelmObjectFeed *feed;
  HelmRefresher *refresher;
  HelmItemList *ranking;
  GCancellable *previewing;
  GCancellable *saving;
  char *stored;
  GVariant *stored_preview;
  gboolean sliding;
  gboolean sliders_match; /* whether they show the text's weights */
};

G_DEFINE_FINAL_TYPE (HelmFormulaEditor, helm_formula_editor, ADW_TYPE_BIN)

static gboolean
is_edited (HelmFormulaEditor *self)
{
  return self->stored && !g_str_equal (self->stored, gtk_editable_get_text (self->text));
}

static void
show_state (HelmFormulaEditor *self, const char *problem)
{
  helm_label_show (self->problem, problem);
  helm_widget_set_style (self->text, "error", problem != NULL);
  gtk_widget_set_sensitive (self->revert, is_edited (self));
  gtk_widget_set_sensitive (self->apply, is_edited (self) && !problem);
}

static void
on_preview (GVariant *body, const GError *error, gpointer data)
{
  HelmFormulaEditor *self = data;
  g_autoptr (GVariant) terms = body ? g_variant_lookup_value (body, "terms", G_VARIANT_TYPE ("a(sd)")) : NULL;

  g_clear_object (&self->previewing);
  show_state (self, error ? error->message : NULL);
  if (!body)
    return;
  helm_ranking_update (self->ranking, body, is_edited (self) ? self->stored_preview : NULL);
  gtk_widget_set_visible (self->no_hosts, !helm_item_list_get_row (self->ranking, 0));
  if (terms && !self->sliders_match)
    helm_weights_set_terms (self->weights, terms);
  self->sliders_match = TRUE;
}

static void
on_stored_preview (GVariant *body, const GError *error, gpointer data)
{
  HelmFormulaEditor *self = data;

  g_clear_pointer (&self->stored_preview, g_variant_unref);
  self->stored_preview = body ? g_variant_ref (body) : NULL;
}

static void
ask_for_preview (HelmFormulaEditor *self, const char *formula, HelmReplyFunc on_reply)
{
  /* As in every setting, nothing means the default. */
  if (!*formula)
    formula = helm_setting_find (HELM_NOUN_CONFIG, KEY, NULL)->fallback;
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "formula-preview",
                    helm_dict_new ("formula", g_variant_new_string (formula), NULL), self->previewing,
                    on_reply, self);
}

static void
preview (gpointer data)
{
  HelmFormulaEditor *self = data;

  /* Over a slow link, answers to a moving slider are shown rather than dropped. */
  helm_refresher_request (self->refresher, self->previewing ? EDIT_DELAY_MS : LIVE_DELAY_MS);
  if (self->previewing)
    return;
  self->previewing = g_cancellable_new ();
  if (is_edited (self))
    ask_for_preview (self, self->stored, on_stored_preview);
  ask_for_preview (self, gtk_editable_get_text (self->text), on_preview);
}

static void
on_text_changed (HelmFormulaEditor *self)
{
  self->sliders_match = self->sliding;
  if (!self->sliding)
    helm_cancel (&self->previewing);
  helm_refresher_request (self->refresher, EDIT_DELAY_MS);
}

static void
on_slider_moved (HelmFormulaEditor *self)
{
  g_autofree char *formula = helm_weights_dup_formula (self->weights);

  self->sliding = TRUE;
  gtk_editable_set_text (self->text, formula);
  self->sliding = FALSE;
}

static void
on_revert (HelmFormulaEditor *self)
{
  gtk_editable_set_text (self->text, self->stored);
}

static void
on_config (gpointer widget, GVariant *objects, const GError *error)
{
  HelmFormulaEditor *self = widget;
  g_autoptr (GVariant) config =
      objects && g_variant_n_children (objects) > 0 ? g_variant_get_child_value (objects, 0) : NULL;
  gboolean was_edited = is_edited (self);

  if (!config)
    return;
  g_free (self->stored);
  self->stored = g_strdup (helm_listed_object_get (config, KEY));
  if (!was_edited && is_edited (self))
    on_revert (self);
  helm_refresher_request (self->refresher, 0);
}

static void
on_applied (GVariant *body, const GError *error, gpointer data)
{
  HelmFormulaEditor *self = data;

  helm_toast (self, "%s", error ? error->message : _ ("New jobs are placed by this formula"));
}

static void
on_apply (HelmFormulaEditor *self)
{
  g_autofree char *formula = helm_setting_parse (helm_setting_find (HELM_NOUN_CONFIG, KEY, NULL),
                                                 gtk_editable_get_text (self->text), NULL);

  if (!formula || !is_edited (self))
    return;
  if (!g_str_equal (formula, gtk_editable_get_text (self->text)))
    gtk_editable_set_text (self->text, formula);
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "object-set",
                    helm_object_request_new (HELM_NOUN_CONFIG, HELM_CONFIG_NAME,
                                             g_variant_new_parsed ("{%s: %s}", KEY, formula)),
                    helm_cancel_and_renew (&self->saving), on_applied, self);
}

GtkWidget *
helm_formula_editor_new (HelmGridModel *grid)
{
  HelmFormulaEditor *self = g_object_new (HELM_TYPE_FORMULA_EDITOR, NULL);

  self->grid = g_object_ref (grid);
  helm_widget_require (self->apply, grid, "object-set");
  self->feed = helm_object_feed_new (grid, self, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, on_config);
  return GTK_WIDGET (self);
}

static void
helm_formula_editor_dispose (GObject *object)
{
  HelmFormulaEditor *self = HELM_FORMULA_EDITOR (object);

  G_OBJECT_CLASS (helm_formula_editor_parent_class)->dispose (object);
  helm_cancel (&self->previewing);
  helm_cancel (&self->saving);
  g_clear_pointer (&self->feed, helm_object_feed_free);
  g_clear_pointer (&self->refresher, helm_refresher_free);
  g_clear_pointer (&self->stored_preview, g_variant_unref);
  g_clear_pointer (&self->stored, g_free);
  g_clear_object (&self->ranking);
  g_clear_object (&self->grid);
}

static void
helm_formula_editor_class_init (HelmFormulaEditorClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_formula_editor_dispose;
  g_type_ensure (HELM_TYPE_WEIGHTS);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/formula-editor"));
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, text);
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, revert);
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, apply);
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, problem);
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, weights);
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, list);
  gtk_widget_class_bind_template_child (widget_class, HelmFormulaEditor, no_hosts);
  gtk_widget_class_bind_template_callback (widget_class, on_text_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_slider_moved);
  gtk_widget_class_bind_template_callback (widget_class, on_revert);
  gtk_widget_class_bind_template_callback (widget_class, on_apply);
}

static void
helm_formula_editor_init (HelmFormulaEditor *self)
{
  self->refresher = helm_refresher_new (self, preview, self);
  gtk_widget_init_template (GTK_WIDGET (self));
  self->ranking = helm_ranking_attach (self->list);
}
