#include "config.h"

#include "ui/grid-actions.h"
#include "ui/submit/example.h"
#include "ui/submit/submit-dialog.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

/* All borrowed from the window, which owns the group. */
typedef struct
{
  GtkWindow *window;
  HelmGridModel *grid;
  GCancellable *cancellable;

} Actions;

static void
on_reply (GVariant *body, const GError *error, gpointer data)
{
  Actions *self = data;

  if (!error)
    return;

  helm_toast (self->window, "%s", error->message);
  /* Switches that were moved ahead of the answer go back. */
  g_signal_emit_by_name (self->grid, "hosts-changed");
}

static void
request (Actions *self, const char *kind, GVariant *body)
{
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), kind, body, self->cancellable, on_reply, self);
}

static void
on_send (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autoptr (GVariant) body = NULL;
  const char *kind;

  g_variant_get (parameter, "(&s@a{sv})", &kind, &body);
  request (data, kind, body);
}

/* A request as the parameter of "grid.send", which is how a dialog or a toast holds one for later. */
static GVariant *
pack_request (const char *kind, GVariant *body)
{
  return g_variant_new ("(s@a{sv})", kind, body);
}

static void
on_confirmed (GtkWindow *dialog, const char *response, GVariant *packed)
{
  gtk_widget_activate_action_variant (GTK_WIDGET (gtk_window_get_transient_for (dialog)), "grid.send",
                                      packed);
}

static void
release_request (gpointer packed, GClosure *closure)
{
  g_variant_unref (packed);
}

void
helm_confirm_request (gpointer widget, const char *heading, const char *body, const char *verb,
                      const char *kind, GVariant *request_body)
{
  GVariant *packed = pack_request (kind, request_body);
  GtkWidget *dialog = helm_question_new (widget, heading, body, verb, ADW_RESPONSE_DESTRUCTIVE);

  g_signal_connect_data (dialog, "response::confirm", G_CALLBACK (on_confirmed), g_variant_ref_sink (packed),
                         release_request, 0);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
on_delete_job (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Actions *self = data;
  const HelmJobRow *job = helm_grid_model_find_job (self->grid, g_variant_get_int64 (parameter));
  g_autofree char *heading = NULL;
  g_autofree char *body = NULL;
  g_autofree char *id = NULL;

  if (!job || helm_job_state_is_final (job->state))
    return;
  id = g_strdup_printf ("%" G_GINT64_FORMAT, job->id);
  heading = g_strdup_printf (_ ("Delete Job %s?"), id);
  body = g_strdup_printf (
      _ ("“%s” leaves the queue, and its processes are ended on every host. Its output files stay."),
      job->name);
  /* One that outlives its deletion hangs. */
  helm_confirm_request (self->window, heading, body, job->deleting ? _ ("_Delete by Force") : _ ("_Delete"),
                        "job-control",
                        helm_dict_new ("action", g_variant_new_string ("delete"), "targets",
                                       g_variant_new_strv ((const char *const *) &id, 1), "force",
                                       g_variant_new_boolean (job->deleting), NULL));
}

static void
on_remove_host (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autofree char *heading = g_strdup_printf (_ ("Remove %s?"), g_variant_get_string (parameter, NULL));

  helm_confirm_request (
      ((Actions *) data)->window, heading,
      _ ("Jobs that run on this host are deleted, and its agent is removed. To let them finish, switch the host off under Queues instead."),
      _ ("_Remove"), "object-remove",
      helm_dict_new ("noun", g_variant_new_string ("host"), "name", parameter, NULL));
}

static GVariant *
pack_host_switch (const char *host, gboolean on)
{
  return pack_request ("host-enable", helm_dict_new ("names", g_variant_new_strv (&host, 1), "enabled",
                                                     g_variant_new_boolean (on), NULL));
}

static GVariant *
pack_instance_switch (const char *instance, gboolean on)
{
  return pack_request ("queue-control",
                       helm_dict_new ("action", g_variant_new_string (on ? "enable" : "disable"), "targets",
                                      g_variant_new_strv (&instance, 1), NULL));
}

static void
send_packed (Actions *self, GVariant *packed)
{
  gtk_widget_activate_action_variant (GTK_WIDGET (self->window), "grid.send", packed);
}

/* Off disables the whole host. On also lifts what "qmod -d" did to it in this queue. */
static void
on_use_host (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Actions *self = data;
  g_autofree char *instance = NULL;
  const HelmHostRow *host;
  const char *queue, *name;
  AdwToast *toast;
  gboolean on;

  g_variant_get (parameter, "(&s&sb)", &queue, &name, &on);
  host = helm_grid_model_find_host (self->grid, name);
  instance = g_strdup_printf ("%s@%s", queue, name);

  toast = on ? helm_toast (self->window, _ ("%s takes jobs again"), name)
             : helm_toast (self->window, _ ("%s takes no new jobs"), name);
  adw_toast_set_action_target_value (toast, on && *queue && host && host->enabled
                                                ? pack_instance_switch (instance, FALSE)
                                                : pack_host_switch (name, !on));
  adw_toast_set_action_name (toast, "grid.send");
  adw_toast_set_button_label (toast, _ ("_Undo"));
  adw_toast_set_timeout (toast, 0); /* until the next toast or another page */

  send_packed (self, pack_host_switch (name, on));
  if (on && *queue)
    send_packed (self, pack_instance_switch (instance, TRUE));
}

static void
on_example_submitted (GVariant *body, const GError *error, gpointer data)
{
  Actions *self = data;

  on_reply (body, error, self);
  if (body)
    helm_announce_submission (self->window, body);
}

static void
on_example_prepared (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmJobSpec) spec = helm_example_prepare_finish (result, &error);
  Actions *self = data;

  if (spec)
    helm_uplink_call (helm_grid_model_get_uplink (self->grid), "job-submit",
                      helm_dict_new ("spec", helm_job_spec_pack (spec), NULL), self->cancellable,
                      on_example_submitted, self);
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    on_reply (NULL, error, self);
}

static void
on_run_example (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Actions *self = data;

  helm_example_prepare_async (helm_uplink_get_site (helm_grid_model_get_uplink (self->grid)),
                              self->cancellable, on_example_prepared, self);
}

static void
on_start_master (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  Actions *self = data;

  helm_uplink_start (helm_grid_model_get_uplink (self->grid));
}

void
helm_grid_actions_install (GtkWindow *window, HelmGridModel *grid, GCancellable *cancellable)
{
  static const GActionEntry entries[] = {
    { "send", on_send, "(sa{sv})" },        { "delete-job", on_delete_job, "x" },
    { "remove-host", on_remove_host, "s" }, { "use-host", on_use_host, "(ssb)" },
    { "run-example", on_run_example },      { "start-master", on_start_master },
  };
  g_autoptr (GSimpleActionGroup) group = g_simple_action_group_new ();
  Actions *self = g_new (Actions, 1);

  *self = (Actions){ window, grid, cancellable };
  g_object_set_data_full (G_OBJECT (group), "actions", self, g_free);
  g_action_map_add_action_entries (G_ACTION_MAP (group), entries, G_N_ELEMENTS (entries), self);
  gtk_widget_insert_action_group (GTK_WIDGET (window), "grid", G_ACTION_GROUP (group));
}
