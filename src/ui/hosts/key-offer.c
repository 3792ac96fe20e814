#include "config.h"

#include "common/text.h"
#include "ui/hosts/key-offer.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

static const char *
find_failure (GVariant *reply, const char *key)
{
  g_autoptr (GVariant) failures = g_variant_lookup_value (reply, key, G_VARIANT_TYPE ("a{ss}"));
  const char *sentence = NULL;

  if (failures && g_variant_n_children (failures) > 0)
    g_variant_get_child (failures, 0, "{&s&s}", NULL, &sentence);
  return sentence;
}

static void
on_installed (GVariant *body, const GError *error, gpointer parent)
{
  const char *failure = error ? error->message : find_failure (body, "key_failed");

  if (!failure)
    failure = find_failure (body, "failed");
  helm_toast (parent, "%s", failure ? failure : _ ("The key is installed"));
}

static void
on_confirmed (GtkWindow *dialog, const char *response, HelmUplink *uplink)
{
  GtkWindow *parent = gtk_window_get_transient_for (dialog);
  GCancellable *cancellable = g_cancellable_new ();

  g_signal_connect_data (parent, "destroy", G_CALLBACK (g_cancellable_cancel), cancellable,
                         (GClosureNotify) (GCallback) g_object_unref, G_CONNECT_SWAPPED);
  helm_uplink_call (uplink, "host-add",
                    helm_dict_new ("addresses",
                                   helm_variant_new_text (g_object_get_data (G_OBJECT (dialog), "hosts")),
                                   "install_key", g_variant_new_boolean (TRUE), NULL),
                    cancellable, on_installed, parent);
}

void
helm_offer_key (GtkWindow *parent, HelmUplink *uplink, GVariant *reply)
{
  g_auto (GStrv) hosts = helm_dict_dup_texts (reply, "attended");
  guint n = hosts ? g_strv_length (hosts) : 0;
  g_autofree char *body = NULL;
  GtkWidget *dialog;

  if (n == 0)
    return;
  body = g_strdup_printf (
      ngettext (
          "No password or passphrase is stored, so the master cannot reconnect to %u host by itself. It can if its own key is added to your authorized keys there.",
          "No password or passphrase is stored, so the master cannot reconnect to %u hosts by itself. It can if its own key is added to your authorized keys there.",
          n),
      n);
  dialog = helm_question_new (parent, _ ("Install a Key?"), body, _ ("_Install Key"), ADW_RESPONSE_SUGGESTED);
  g_object_set_data_full (G_OBJECT (dialog), "hosts", g_strjoinv (" ", hosts), g_free);
  g_signal_connect_object (dialog, "response::confirm", G_CALLBACK (on_confirmed), uplink, 0);
  gtk_window_present (GTK_WINDOW (dialog));
}
