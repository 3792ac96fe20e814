#include "config.h"

#include "ui/grids/question-dialog.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

static void
on_response (AdwMessageDialog *dialog, const char *response, HelmUplink *uplink)
{
  GtkWidget *field = adw_message_dialog_get_extra_child (dialog);
  const char *answer = GTK_IS_EDITABLE (field) ? gtk_editable_get_text (GTK_EDITABLE (field)) : "";

  /* Closing the dialog responds once more. */
  g_signal_handlers_disconnect_by_func (dialog, on_response, uplink);
  ((HelmAnswerFunc) g_object_get_data (G_OBJECT (dialog), "answer")) (
      uplink, g_str_equal (response, "accept") ? answer : NULL);
}

/* GTK 4.8 would take the focus from the password entry only after freeing it. */
static void
drop_focus (GtkWindow *dialog)
{
  gtk_window_set_focus (dialog, NULL);
}

static GtkWidget *
create_field (HelmSshQuestion question, const char *subject, const char *prompt)
{
  GtkWidget *field;

  if (question == HELM_SSH_ASK_HOST_KEY)
    {
      field =
          g_object_new (GTK_TYPE_LABEL, "label", subject, "wrap", TRUE, "wrap-mode", PANGO_WRAP_CHAR, NULL);
      gtk_widget_add_css_class (field, "monospace");
      return field;
    }
  field = g_object_new (GTK_TYPE_PASSWORD_ENTRY, "activates-default", TRUE, "show-peek-icon", TRUE, NULL);
  helm_widget_set_accessible_name (field, "%s", prompt);
  return field;
}

void
helm_question_dialog_show (GtkWindow *window, HelmSshQuestion question, const char *subject,
                           HelmUplink *uplink)
{
  helm_question_dialog_ask (window, helm_site_get_name (helm_uplink_get_site (uplink)), question, subject,
                            uplink, helm_uplink_answer);
}

void
helm_question_dialog_ask (GtkWindow *window, const char *host, HelmSshQuestion question, const char *subject,
                          HelmUplink *uplink, HelmAnswerFunc answer)
{
  gboolean about_key = question == HELM_SSH_ASK_HOST_KEY;
  g_autofree char *heading = g_strdup_printf (about_key ? _ ("Trust %s?") : _ ("Log In to %s"), host);
  g_autofree char *prompt =
      about_key ? g_strdup (_ ("This host is new to you. Trust it only if its key has this fingerprint:"))
      : question == HELM_SSH_ASK_PASSPHRASE ? g_strdup_printf (_ ("Passphrase for the key %s"), subject)
                                            : g_strdup_printf (_ ("Password for %s"), subject);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (window, heading, prompt));
  GtkWidget *field = create_field (question, subject, prompt);

  g_object_set_data (G_OBJECT (dialog), "answer", (gpointer) answer);
  adw_message_dialog_set_extra_child (dialog, field);
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "accept",
                                    about_key ? _ ("_Trust") : _ ("_Log In"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "accept", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, about_key ? "cancel" : "accept");
  adw_message_dialog_set_close_response (dialog, "cancel");
  helm_widget_set_accessible_name (dialog, "%s", heading);
  g_signal_connect_object (dialog, "response", G_CALLBACK (on_response), uplink, 0);
  /* The login that asked is over by then, and the answer must not go to another. */
  g_signal_connect_object (uplink, "state-changed", G_CALLBACK (gtk_window_destroy), dialog,
                           G_CONNECT_SWAPPED);
  g_signal_connect (dialog, "unmap", G_CALLBACK (drop_focus), NULL);
  if (!about_key)
    gtk_window_set_focus (GTK_WINDOW (dialog), field);
  gtk_window_present (GTK_WINDOW (dialog));
}
