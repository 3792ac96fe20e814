#include "config.h"

#include "common/text.h"
#include "ui/clusters/login.h"
#include "ui/grids/grids.h"
#include "ui/grids/question-dialog.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

#define QUESTION_KEY "helm-cluster-question"

static void
send_answer (HelmUplink *uplink, const char *answer)
{
  gint64 id = GPOINTER_TO_INT (g_object_get_data (G_OBJECT (uplink), QUESTION_KEY));

  helm_uplink_call (uplink, "answer",
                    helm_dict_new ("id", g_variant_new_int64 (id), "accept",
                                   g_variant_new_boolean (answer != NULL), "secret",
                                   helm_variant_new_text (answer), NULL),
                    NULL, NULL, NULL);
}

/* Those of adding hosts come to the same uplink, but never on a cluster. */
static void
on_question (GtkWindow *window, GVariant *body, HelmUplink *uplink)
{
  const char *kind = helm_or_empty (helm_dict_get_text (body, "kind"));
  HelmSshQuestion question = g_str_equal (kind, "host-key")     ? HELM_SSH_ASK_HOST_KEY
                             : g_str_equal (kind, "passphrase") ? HELM_SSH_ASK_PASSPHRASE
                                                                : HELM_SSH_ASK_PASSWORD;

  g_object_set_data (G_OBJECT (uplink), QUESTION_KEY, GINT_TO_POINTER (helm_dict_get_int (body, "id")));
  helm_question_dialog_ask (window, helm_or_empty (helm_dict_get_text (body, "name")), question,
                            helm_or_empty (helm_dict_get_text (body, "subject")), uplink, send_answer);
}

void
helm_cluster_log_in (GtkWindow *window, HelmUplink *uplink, GCancellable *cancellable, HelmReplyFunc on_reply,
                     gpointer user_data)
{
  const char *ssh_agent = helm_uplink_get_place (uplink)->address ? NULL : g_getenv ("SSH_AUTH_SOCK");

  g_signal_handlers_disconnect_by_func (uplink, on_question, window);
  g_signal_connect_object (uplink, "event::question", G_CALLBACK (on_question), window, G_CONNECT_SWAPPED);
  helm_uplink_call (uplink, "cluster-login",
                    helm_dict_new ("ssh_auth_sock", helm_variant_new_string (ssh_agent), NULL), cancellable,
                    on_reply, user_data);
}

static void
on_detached (GVariant *body, const GError *error, gpointer data)
{
  g_autoptr (GtkWindow) window = data;
  g_autoptr (HelmPlace) usual = helm_place_new_local ("default", NULL);

  if (!gtk_window_get_application (window))
    return;
  helm_toast_failure (body, error, window);
  if (!error)
    helm_grids_switch (window, usual);
}

static void
on_confirmed (GtkWindow *dialog, const char *response, HelmUplink *uplink)
{
  helm_uplink_call (uplink, "stop", helm_dict_new ("detach", g_variant_new_boolean (TRUE), NULL), NULL,
                    on_detached, g_object_ref (gtk_window_get_transient_for (dialog)));
}

void
helm_cluster_detach (GtkWindow *window, HelmUplink *uplink)
{
  GtkWidget *dialog =
      helm_question_new (window, _ ("Detach This Cluster?"),
                         _ ("Its jobs run on. The history that Gridhelm has kept of it is lost."),
                         _ ("_Detach"), ADW_RESPONSE_DESTRUCTIVE);

  g_signal_connect_object (dialog, "response::confirm", G_CALLBACK (on_confirmed), uplink, 0);
  gtk_window_present (GTK_WINDOW (dialog));
}
