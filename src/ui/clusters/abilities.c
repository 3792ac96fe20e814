#include "config.h"

#include "common/text.h"
#include "ui/clusters/abilities.h"
#include "ui/language/sentences.h"

#include <glib/gi18n-lib.h>

#define REFUSAL_KEY "helm-refusal"

struct _HelmAbilities
{
  GObject parent_instance;
  GCancellable *cancellable;
  GVariant *status;
  GStrv requests;
  GHashTable *refusals; /* request → sentence; "*" is for those that the engine lacks */
};

G_DEFINE_FINAL_TYPE (HelmAbilities, helm_abilities, G_TYPE_OBJECT)

static guint changed_signal;

static void
on_status (GVariant *body, const GError *error, gpointer data)
{
  HelmAbilities *self = data;
  g_autoptr (GVariantIter) refusals = NULL;
  const char *request, *reason;

  if (!body)
    return;
  g_variant_unref (self->status);
  self->status = g_variant_ref (body);
  g_strfreev (self->requests);
  self->requests = helm_dict_dup_texts (body, "abilities");
  g_hash_table_remove_all (self->refusals);
  if (g_variant_lookup (body, "refusals", "a{ss}", &refusals))
    while (g_variant_iter_next (refusals, "{&s&s}", &request, &reason))
      g_hash_table_insert (self->refusals, g_strdup (request), helm_translate_sentence (reason));
  g_signal_emit (self, changed_signal, 0);
}

static void
on_snapshot (HelmAbilities *self, GVariant *body, HelmUplink *uplink)
{
  helm_uplink_call (uplink, "status", NULL, self->cancellable, on_status, self);
}

static void
on_changes (HelmAbilities *self, GVariant *body, HelmUplink *uplink)
{
  if (helm_dict_get_bool (body, "status") || helm_dict_get_bool (body, "settings"))
    on_snapshot (self, body, uplink);
}

HelmAbilities *
helm_abilities_get (HelmGridModel *grid)
{
  HelmAbilities *self = g_object_get_data (G_OBJECT (grid), "helm-abilities");
  HelmUplink *uplink = helm_grid_model_get_uplink (grid);

  if (self)
    return self;
  self = g_object_new (HELM_TYPE_ABILITIES, NULL);
  g_object_set_data_full (G_OBJECT (grid), "helm-abilities", self, g_object_unref);
  g_signal_connect_object (uplink, "event::snapshot", G_CALLBACK (on_snapshot), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (uplink, "event::changes", G_CALLBACK (on_changes), self, G_CONNECT_SWAPPED);
  on_snapshot (self, NULL, uplink);
  return self;
}

GVariant *
helm_abilities_get_status (HelmAbilities *self)
{
  return self->status;
}

gboolean
helm_grid_has (HelmGridModel *grid, const char *request)
{
  HelmAbilities *self = helm_abilities_get (grid);
  g_autofree char *kind = g_strndup (request, strcspn (request, "/"));

  return !self->requests || g_strv_contains (helm_strv (self->requests), kind);
}

const char *
helm_grid_get_refusal (HelmGridModel *grid, const char *request)
{
  GHashTable *refusals = helm_abilities_get (grid)->refusals;
  g_autofree char *kind = g_strndup (request, strcspn (request, "/"));
  const char *reason = g_hash_table_lookup (refusals, request);

  if (!reason)
    reason = g_hash_table_lookup (refusals, kind);
  if (reason || helm_grid_has (grid, request))
    return reason;
  reason = g_hash_table_lookup (refusals, "*");
  return reason ? reason : _ ("This grid cannot do that.");
}

/* An action, or the widget's owner, may turn it on again. */
static void
keep_greyed (GtkWidget *widget)
{
  gtk_widget_set_sensitive (widget, FALSE);
}

void
helm_widget_set_refusal (gpointer widget, const char *reason)
{
  const char *own_tooltip = g_object_get_data (widget, REFUSAL_KEY);

  if (!reason && !own_tooltip)
    return;
  if (!own_tooltip)
    {
      g_object_set_data_full (widget, REFUSAL_KEY,
                              g_strdup (helm_or_empty (gtk_widget_get_tooltip_text (widget))), g_free);
      g_signal_connect (widget, "notify::sensitive", G_CALLBACK (keep_greyed), NULL);
    }
  gtk_widget_set_tooltip_text (widget, reason ? reason : *own_tooltip ? own_tooltip : NULL);
  gtk_accessible_update_property (widget, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, helm_or_empty (reason), -1);
  if (!reason)
    {
      g_signal_handlers_disconnect_by_func (widget, keep_greyed, NULL);
      g_object_set_data (widget, REFUSAL_KEY, NULL);
    }
  gtk_widget_set_sensitive (widget, !reason);
}

static void
update_refusal (GObject *widget)
{
  helm_widget_set_refusal (widget, helm_grid_get_refusal (g_object_get_data (widget, "helm-grid"),
                                                          g_object_get_data (widget, "helm-required")));
}

static void
update_visibility (GObject *widget)
{
  gtk_widget_set_visible (GTK_WIDGET (widget), helm_grid_has (g_object_get_data (widget, "helm-grid"),
                                                              g_object_get_data (widget, "helm-shown-for")));
}

static void
follow (GObject *widget, HelmGridModel *grid, const char *key, const char *request,
        void (*update) (GObject *))
{
  if (!g_object_get_data (widget, key))
    g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (update), widget,
                             G_CONNECT_SWAPPED);
  g_object_set_data (widget, "helm-grid", grid);
  g_object_set_data (widget, key, (gpointer) g_intern_string (request));
  update (widget);
}

void
helm_widget_require (gpointer widget, HelmGridModel *grid, const char *request)
{
  follow (widget, grid, "helm-required", request, update_refusal);
}

void
helm_widget_show_if_grid_has (gpointer widget, HelmGridModel *grid, const char *request)
{
  follow (widget, grid, "helm-shown-for", request, update_visibility);
}

static void
helm_abilities_finalize (GObject *object)
{
  HelmAbilities *self = HELM_ABILITIES (object);

  helm_cancel (&self->cancellable);
  g_variant_unref (self->status);
  g_strfreev (self->requests);
  g_hash_table_unref (self->refusals);
  G_OBJECT_CLASS (helm_abilities_parent_class)->finalize (object);
}

static void
helm_abilities_class_init (HelmAbilitiesClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_abilities_finalize;
  changed_signal =
      g_signal_new ("changed", HELM_TYPE_ABILITIES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
helm_abilities_init (HelmAbilities *self)
{
  self->cancellable = g_cancellable_new ();
  self->status = g_variant_ref_sink (helm_dict_new (NULL, NULL));
  self->refusals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}
