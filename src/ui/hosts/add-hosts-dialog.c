#include "config.h"

#include "common/host-names.h"
#include "common/text.h"
#include "ui/hosts/add-hosts-dialog.h"
#include "ui/hosts/hosts-form.h"
#include "ui/hosts/joining-row.h"
#include "ui/hosts/key-offer.h"

#include <glib/gi18n-lib.h>

struct _HelmAddHostsDialog
{
  AdwWindow parent_instance;
  HelmHostsForm *form;
  GtkWidget *add_button;
  GtkWidget *results;
  GtkLabel *summary;
  GtkWidget *retry_button;
  GtkListView *list;
  HelmUplink *uplink;
  HelmItemList *hosts;  /* of HelmJoining */
  GCancellable *adding; /* set while a request runs */
};

G_DEFINE_FINAL_TYPE (HelmAddHostsDialog, helm_add_hosts_dialog, ADW_TYPE_WINDOW)

static int
compare_hosts (gconstpointer a, gconstpointer b)
{
  const HelmJoining *first = a, *second = b;
  g_autofree char *first_name = g_ascii_strdown (first->name, -1);
  g_autofree char *second_name = g_ascii_strdown (second->name, -1);

  return helm_compare_names (first_name, second_name);
}

static const HelmJoining *
find_host (HelmAddHostsDialog *self, const char *name)
{
  HelmItem *item = helm_item_list_find (self->hosts, &(HelmJoining){ .name = (char *) helm_or_empty (name) });

  return item ? helm_item_get_row (item) : NULL;
}

static void
set_stage (HelmAddHostsDialog *self, const HelmJoining *host, const char *stage, double fraction,
           const char *message)
{
  helm_item_list_put (
      self->hosts, &(HelmJoining){ host->name, host->address, (char *) stage, fraction, (char *) message });
}

static GStrv
list_addresses_at (HelmAddHostsDialog *self, const char *stage)
{
  g_autoptr (GStrvBuilder) addresses = g_strv_builder_new ();
  const HelmJoining *host;

  for (guint i = 0; (host = helm_item_list_get_row (self->hosts, i)); i++)
    if (g_str_equal (host->stage, stage))
      g_strv_builder_add (addresses, host->address);
  return g_strv_builder_end (addresses);
}

static void
show_state (HelmAddHostsDialog *self)
{
  g_auto (GStrv) failed = list_addresses_at (self, "failed");
  guint n_failed = g_strv_length (failed);
  guint n_hosts = g_list_model_get_n_items (G_LIST_MODEL (self->hosts));
  g_autofree char *summary =
      self->adding ? g_strdup_printf (ngettext ("Adding %u host…", "Adding %u hosts…", n_hosts), n_hosts)
                   : g_strdup_printf (ngettext ("%u host was not added", "%u hosts were not added", n_failed),
                                      n_failed);

  helm_label_show (self->summary, summary);
  gtk_widget_set_visible (GTK_WIDGET (self->form), !self->adding);
  gtk_widget_set_visible (self->results, n_hosts > 0);
  gtk_widget_set_visible (self->retry_button, !self->adding && n_failed > 0);
  gtk_widget_set_sensitive (self->add_button, !self->adding && !helm_hosts_form_is_empty (self->form));
}

/* In a long list a question could wait out of sight. */
static void
scroll_to_question (HelmAddHostsDialog *self)
{
  const HelmJoining *host;

  for (guint i = 0; (host = helm_item_list_get_row (self->hosts, i)); i++)
    if (*host->question)
      {
        gtk_widget_activate_action (GTK_WIDGET (self->list), "list.scroll-to-item", "u", i);
        return;
      }
}

static void
send_answer (HelmAddHostsDialog *self, const HelmJoining *host, gboolean accept, const char *secret)
{
  GVariant *body =
      helm_dict_new ("id", g_variant_new_int64 (host->question_id), "accept", g_variant_new_boolean (accept),
                     "secret", helm_variant_new_text (secret), NULL);

  helm_uplink_call (self->uplink, "answer", body, NULL, NULL, NULL);
  set_stage (self, host, host->stage, host->fraction, NULL);
}

static void
on_answer (GtkWidget *widget, const char *action, GVariant *parameter)
{
  HelmAddHostsDialog *self = HELM_ADD_HOSTS_DIALOG (widget);
  const HelmJoining *host;
  const char *name, *secret;
  gboolean accept;

  g_variant_get (parameter, "(&sb&s)", &name, &accept, &secret);
  host = find_host (self, name);
  if (host && *host->question)
    send_answer (self, host, accept, secret);
  scroll_to_question (self);
}

static void
decline_questions (HelmAddHostsDialog *self)
{
  const HelmJoining *host;

  for (guint i = 0; self->hosts && (host = helm_item_list_get_row (self->hosts, i)); i++)
    if (*host->question)
      send_answer (self, host, FALSE, NULL);
}

static void
on_question (HelmAddHostsDialog *self, GVariant *body)
{
  const HelmJoining *host = find_host (self, helm_dict_get_text (body, "name"));
  HelmJoining asking;

  if (!host)
    return;
  asking = *host;
  asking.question_id = helm_dict_get_int (body, "id");
  asking.question = (char *) helm_dict_get_text (body, "kind");
  asking.subject = (char *) helm_dict_get_text (body, "subject");
  if (gtk_widget_get_visible (GTK_WIDGET (self)))
    helm_item_list_put (self->hosts, &asking);
  else
    send_answer (self, &asking, FALSE, NULL);
  scroll_to_question (self);
}

static void
on_progress (HelmAddHostsDialog *self, GVariant *body)
{
  const HelmJoining *host = find_host (self, helm_dict_get_text (body, "name"));
  double fraction = 0;

  g_variant_lookup (body, "fraction", "d", &fraction);
  if (host)
    set_stage (self, host, helm_dict_get_text (body, "stage"), fraction,
               helm_dict_get_text (body, "message"));
}

static void
on_added (GVariant *body, const GError *error, gpointer data)
{
  HelmAddHostsDialog *self = data;
  g_autoptr (GVariant) failures =
      body ? g_variant_lookup_value (body, "failed", G_VARIANT_TYPE ("a{ss}")) : NULL;
  const HelmJoining *host;
  guint n_hosts, n_failed = 0;

  g_clear_object (&self->adding);
  for (n_hosts = 0; (host = helm_item_list_get_row (self->hosts, n_hosts)); n_hosts++)
    {
      const char *why = error && !g_str_equal (host->stage, "up") ? error->message : NULL;

      if (!why && !g_str_equal (host->stage, "failed") &&
          !(failures && g_variant_lookup (failures, host->name, "&s", &why)))
        continue;
      set_stage (self, host, "failed", 0, why ? why : host->message);
      n_failed++;
    }

  if (n_failed == 0)
    {
      helm_toast (self, ngettext ("%u host added", "%u hosts added", n_hosts), n_hosts);
      gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
      helm_hosts_form_set_hosts (self->form, "", FALSE);
      helm_item_list_clear (self->hosts);
    }
  show_state (self);
  gtk_widget_child_focus (GTK_WIDGET (self->form), GTK_DIR_TAB_FORWARD);
  if (body)
    helm_offer_key (gtk_widget_get_visible (GTK_WIDGET (self))
                        ? GTK_WINDOW (self)
                        : gtk_window_get_transient_for (GTK_WINDOW (self)),
                    self->uplink, body);
  if (n_failed > 0 && !gtk_widget_get_visible (GTK_WIDGET (self)))
    g_object_set (helm_toast (self, "%s", gtk_label_get_text (self->summary)), "button-label", _ ("_Details"),
                  "action-name", "win.add-hosts", NULL);
}

static void
add_hosts (HelmAddHostsDialog *self, char *const *addresses)
{
  g_autofree char *text = g_strjoinv (" ", (char **) addresses);

  for (char *const *address = addresses; *address; address++)
    helm_item_list_put (self->hosts, &(HelmJoining){ (char *) helm_address_get_host (*address), *address });
  self->adding = g_cancellable_new ();
  show_state (self);
  helm_uplink_call (self->uplink, "host-add", helm_hosts_form_pack (self->form, text), self->adding, on_added,
                    self);
}

static void
on_add (HelmAddHostsDialog *self)
{
  g_auto (GStrv) addresses = self->adding ? NULL : helm_hosts_form_dup_addresses (self->form);

  if (!addresses || !*addresses)
    return;
  helm_item_list_clear (self->hosts);
  add_hosts (self, addresses);
}

static void
on_retry (HelmAddHostsDialog *self)
{
  g_auto (GStrv) failed = list_addresses_at (self, "failed");

  if (!self->adding && *failed)
    add_hosts (self, failed);
}

void
helm_add_hosts_dialog_reconnect (HelmAddHostsDialog *self, const char *name)
{
  if (self->adding)
    return;
  helm_hosts_form_set_hosts (self->form, name, TRUE);
  on_add (self);
}

GtkWindow *
helm_add_hosts_dialog_new (HelmGridModel *grid)
{
  HelmAddHostsDialog *self = g_object_new (HELM_TYPE_ADD_HOSTS_DIALOG, NULL);

  helm_hosts_form_set_grid (self->form, grid);
  gtk_widget_child_focus (GTK_WIDGET (self->form), GTK_DIR_TAB_FORWARD);
  self->uplink = g_object_ref (helm_grid_model_get_uplink (grid));
  g_signal_connect_object (self->uplink, "event::host-progress", G_CALLBACK (on_progress), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->uplink, "event::question", G_CALLBACK (on_question), self,
                           G_CONNECT_SWAPPED);
  return GTK_WINDOW (self);
}

static void
helm_add_hosts_dialog_dispose (GObject *object)
{
  HelmAddHostsDialog *self = HELM_ADD_HOSTS_DIALOG (object);

  if (self->uplink)
    g_signal_handlers_disconnect_by_data (self->uplink, self);
  helm_cancel (&self->adding);
  g_clear_object (&self->hosts);
  g_clear_object (&self->uplink);
  G_OBJECT_CLASS (helm_add_hosts_dialog_parent_class)->dispose (object);
}

static void
helm_add_hosts_dialog_class_init (HelmAddHostsDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_add_hosts_dialog_dispose;
  gtk_widget_class_install_action (widget_class, "joining.answer", "(sbs)", on_answer);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (HELM_TYPE_HOSTS_FORM);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("add-hosts-dialog"));
  gtk_widget_class_bind_template_callback (widget_class, show_state);
  gtk_widget_class_bind_template_child (widget_class, HelmAddHostsDialog, add_button);
  gtk_widget_class_bind_template_child (widget_class, HelmAddHostsDialog, results);
  gtk_widget_class_bind_template_child (widget_class, HelmAddHostsDialog, form);
  gtk_widget_class_bind_template_child (widget_class, HelmAddHostsDialog, summary);
  gtk_widget_class_bind_template_child (widget_class, HelmAddHostsDialog, retry_button);
  gtk_widget_class_bind_template_child (widget_class, HelmAddHostsDialog, list);
  gtk_widget_class_bind_template_callback (widget_class, on_add);
  gtk_widget_class_bind_template_callback (widget_class, on_retry);
  gtk_widget_class_bind_template_callback (widget_class, decline_questions);
}

static void
helm_add_hosts_dialog_init (HelmAddHostsDialog *self)
{
  self->hosts = helm_item_list_new (helm_joining_type (), compare_hosts);
  gtk_widget_init_template (GTK_WIDGET (self));
  helm_item_view_fill_list (self->list, self->hosts, HELM_TYPE_JOINING_ROW, NULL);
}
