#include "config.h"

#include "ui/charts/refresher.h"
#include "ui/settings/object-feed.h"

struct HelmObjectFeed
{
  HelmUplink *uplink;
  gpointer widget;
  HelmNoun noun;
  char *name;
  HelmObjectsFunc on_objects;
  HelmRefresher *refresher;
  GCancellable *cancellable;
};

static void
on_listed (GVariant *body, const GError *error, gpointer data)
{
  HelmObjectFeed *self = data;
  g_autoptr (GVariant) objects =
      body ? g_variant_lookup_value (body, "objects", G_VARIANT_TYPE ("aa{sv}")) : NULL;

  if (objects || error)
    self->on_objects (self->widget, objects, error);
}

static void
fetch (gpointer data)
{
  HelmObjectFeed *self = data;

  helm_uplink_call (
      self->uplink, "object-list",
      helm_dict_new ("noun", g_variant_new_string (helm_noun_name (self->noun)), "names",
                     self->name ? g_variant_new_strv ((const char *const *) &self->name, 1) : NULL, NULL),
      helm_cancel_and_renew (&self->cancellable), on_listed, self);
}

static void
on_snapshot (HelmObjectFeed *self)
{
  helm_refresher_request (self->refresher, 0);
}

static void
on_changes (HelmObjectFeed *self, GVariant *body)
{
  if (helm_dict_get_bool (body, "settings"))
    helm_refresher_request (self->refresher, 0);
}

HelmObjectFeed *
helm_object_feed_new (HelmGridModel *grid, gpointer widget, HelmNoun noun, const char *name,
                      HelmObjectsFunc on_objects)
{
  HelmObjectFeed *self = g_new (HelmObjectFeed, 1);

  *self = (HelmObjectFeed){
    g_object_ref (helm_grid_model_get_uplink (grid)), widget, noun, g_strdup (name), on_objects,
    helm_refresher_new (widget, fetch, self)
  };
  g_signal_connect_swapped (self->uplink, "event::snapshot", G_CALLBACK (on_snapshot), self);
  g_signal_connect_swapped (self->uplink, "event::changes", G_CALLBACK (on_changes), self);
  helm_refresher_request (self->refresher, 0);
  return self;
}

void
helm_object_feed_free (HelmObjectFeed *self)
{
  g_signal_handlers_disconnect_by_data (self->uplink, self);
  helm_cancel (&self->cancellable);
  helm_refresher_free (self->refresher);
  g_object_unref (self->uplink);
  g_free (self->name);
  g_free (self);
}

const char *
helm_listed_object_get (GVariant *object, const char *key)
{
  g_autoptr (GVariant) settings = g_variant_lookup_value (object, "settings", G_VARIANT_TYPE ("a{ss}"));
  const char *value;

  return settings && g_variant_lookup (settings, key, "&s", &value) ? value : "";
}

GVariant *
helm_object_request_new (HelmNoun noun, const char *name, GVariant *settings)
{
  return helm_dict_new ("noun", g_variant_new_string (helm_noun_name (noun)), "name",
                        helm_variant_new_text (name), "settings", settings, NULL);
}
