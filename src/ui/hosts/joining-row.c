#include "config.h"

#include "ui/hosts/joining-row.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>

struct _HelmJoiningRow
{
  HelmItemView parent_instance;
  GtkLabel *name;
  HelmStatusLabel *status;
  GtkProgressBar *progress;
  GtkLabel *message;
  GtkLabel *fingerprint;
  GtkWidget *answers;
  GtkEditable *secret;
  GtkButton *accept_button;
};

G_DEFINE_FINAL_TYPE (HelmJoiningRow, helm_joining_row, HELM_TYPE_ITEM_VIEW)

HELM_DEFINE_RECORD (HelmJoining, helm_joining, HELM_JOINING_FIELDS)

static HelmStatus
status_of (const HelmJoining *host)
{
  static const struct
  {
    const char *stage;
    HelmStatus status;
  } stages[] = {
    { "connecting", { N_ ("Connecting"), "helm-waiting-symbolic", "accent" } },
    { "login", { N_ ("Logging in"), "helm-waiting-symbolic", "accent" } },
    { "upload", { N_ ("Copying the agent"), "helm-waiting-symbolic", "accent" } },
    { "starting", { N_ ("Starting the agent"), "helm-waiting-symbolic", "accent" } },
    { "key", { N_ ("Installing the key"), "helm-waiting-symbolic", "accent" } },
    { "up", { N_ ("Added"), "object-select-symbolic", "success" } },
    { "failed", { N_ ("Failed"), "dialog-error-symbolic", "error" } },
  };

  if (*host->question)
    return (HelmStatus){ _ ("Needs an answer"), "dialog-question-symbolic", "warning" };
  for (gsize i = 0; i < G_N_ELEMENTS (stages); i++)
    if (g_str_equal (stages[i].stage, host->stage))
      return (HelmStatus){ _ (stages[i].status.text), stages[i].status.icon, stages[i].status.style };
  return (HelmStatus){ _ ("Waiting"), "helm-waiting-symbolic", "dim-label" };
}

static char *
describe (const HelmJoining *host)
{
  if (g_str_equal (host->question, "host-key"))
    return g_strdup (_ ("This host is new to you. Trust it only if its key has this fingerprint:"));
  if (g_str_equal (host->question, "passphrase"))
    return g_strdup_printf (_ ("Passphrase for the key %s"), host->subject);
  if (*host->question)
    return g_strdup_printf (_ ("Password for %s"), host->subject);
  return g_str_equal (host->stage, "failed") ? g_strdup (host->message) : NULL;
}

static void
helm_joining_row_refresh (HelmItemView *view, gconstpointer row)
{
  HelmJoiningRow *self = HELM_JOINING_ROW (view);
  const HelmJoining *host = row;
  HelmStatus status = status_of (host);
  g_autofree char *message = describe (host);
  gboolean asks = *host->question != '\0';
  gboolean asks_key = g_str_equal (host->question, "host-key");
  gboolean settled = g_str_equal (host->stage, "up") || g_str_equal (host->stage, "failed");

  helm_label_show (self->name, host->name);
  helm_status_label_set (self->status, status);
  helm_widget_set_accessible_name (self, "%s: %s", host->name, status.text);
  gtk_progress_bar_set_fraction (self->progress, host->fraction);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), !settled && !asks);
  helm_label_show (self->message, message);
  helm_label_show (self->fingerprint, asks_key ? host->subject : NULL);
  gtk_widget_set_visible (self->answers, asks);
  gtk_widget_set_visible (GTK_WIDGET (self->secret), asks && !asks_key);
  if (!asks)
    return;
  helm_widget_set_accessible_name (self->secret, "%s", message);
  gtk_button_set_label (self->accept_button, asks_key ? _ ("Trust") : _ ("Log In"));
}

static void
answer (HelmJoiningRow *self, gboolean accept)
{
  const HelmJoining *host = helm_item_view_get_row (self);

  if (host)
    gtk_widget_activate_action (GTK_WIDGET (self), "joining.answer", "(sbs)", host->name, accept,
                                accept ? gtk_editable_get_text (self->secret) : "");
  gtk_editable_set_text (self->secret, "");
}

static void
on_accept (HelmJoiningRow *self)
{
  answer (self, TRUE);
}

static void
on_decline (HelmJoiningRow *self)
{
  answer (self, FALSE);
}

/* What was typed for one host must not go to the next that this row shows. */
static void
helm_joining_row_bind (HelmItemView *view, gconstpointer row)
{
  gtk_editable_set_text (HELM_JOINING_ROW (view)->secret, "");
}

static void
helm_joining_row_class_init (HelmJoiningRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_joining_row_bind;
  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_joining_row_refresh;
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("joining-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, name);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, status);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, progress);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, message);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, fingerprint);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, answers);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, secret);
  gtk_widget_class_bind_template_child (widget_class, HelmJoiningRow, accept_button);
  gtk_widget_class_bind_template_callback (widget_class, on_accept);
  gtk_widget_class_bind_template_callback (widget_class, on_decline);
}

static void
helm_joining_row_init (HelmJoiningRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
