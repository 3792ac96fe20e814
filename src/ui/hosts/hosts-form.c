#include "config.h"

#include "common/machine-file.h"
#include "common/ssh-config.h"
#include "common/text.h"
#include "ui/grids/site-note.h"
#include "ui/hosts/hosts-form.h"
#include "ui/widgets/path-row.h"

#include <glib/gi18n-lib.h>

#define MAX_OFFERS 12

struct _HelmHostsForm
{
  GtkBox parent_instance;
  GtkEditable *addresses;
  HelmPathRow *ssh_config;
  GtkEditable *slots;
  GtkLabel *file_note;
  GtkLabel *error;
  GtkWidget *offers_box;
  GtkFlowBox *offers;
  HelmGridModel *grid;
  HelmSite *site;
  GVariant *file_slots; /* of the machine file that was opened or pasted */
  GStrv known;          /* to the SSH configuration */
  GCancellable *listing;
  GCancellable *opening;
};

G_DEFINE_FINAL_TYPE (HelmHostsForm, helm_hosts_form, GTK_TYPE_BOX)

static guint changed_signal;
static guint activated_signal;

gboolean
helm_hosts_form_is_empty (HelmHostsForm *self)
{
  return !*gtk_editable_get_text (self->addresses);
}

static void
show_error (HelmHostsForm *self, const GError *error)
{
  g_autofree char *message = error ? g_utf8_make_valid (error->message, -1) : NULL;

  helm_label_show (self->error, message);
}

static HelmMachines *
parse (HelmHostsForm *self)
{
  g_autoptr (GError) error = NULL;
  HelmMachines *machines = helm_machines_parse (gtk_editable_get_text (self->addresses), -1, &error);

  show_error (self, error);
  return machines;
}

GStrv
helm_hosts_form_dup_addresses (HelmHostsForm *self)
{
  g_autoptr (HelmMachines) machines = parse (self);

  return machines ? g_strdupv (machines->addresses) : NULL;
}

static void
add_slots (GVariantBuilder *builder, GVariant *slots, GVariant *unless)
{
  for (gsize i = 0; slots && i < g_variant_n_children (slots); i++)
    {
      const char *name;
      gint64 count;

      g_variant_get_child (slots, i, "{&sx}", &name, &count);
      if (!unless || !g_variant_lookup (unless, name, "x", NULL))
        g_variant_builder_add (builder, "{sx}", name, count);
    }
}

GVariant *
helm_hosts_form_pack (HelmHostsForm *self, const char *addresses)
{
  g_autoptr (HelmMachines) typed = parse (self);
  g_autofree char *ssh_config = helm_path_row_dup_path (self->ssh_config, NULL);
  g_autofree char *count = g_strdup (gtk_editable_get_text (self->slots));
  GVariantBuilder settings, slots;

  g_variant_builder_init (&settings, G_VARIANT_TYPE ("a{ss}"));
  if (*g_strstrip (count))
    g_variant_builder_add (&settings, "{ss}", "slots", count);
  g_variant_builder_init (&slots, G_VARIANT_TYPE ("a{sx}"));
  add_slots (&slots, typed ? typed->slots : NULL, NULL);
  add_slots (&slots, self->file_slots, typed ? typed->slots : NULL);
  return helm_dict_new (
      "addresses", helm_variant_new_text (addresses), "ssh_config", helm_variant_new_string (ssh_config),
      "ssh_auth_sock",
      helm_variant_new_string (helm_site_get_name (self->site) ? NULL : g_getenv ("SSH_AUTH_SOCK")), "slots",
      g_variant_builder_end (&slots), "settings", g_variant_builder_end (&settings), NULL);
}

void
helm_hosts_form_set_hosts (HelmHostsForm *self, const char *text, gboolean alone)
{
  gtk_editable_set_text (self->addresses, text);
  gtk_widget_grab_focus (GTK_WIDGET (self->addresses));
  gtk_editable_set_position (self->addresses, -1);
  if (!alone)
    return;
  gtk_editable_set_text (GTK_EDITABLE (self->ssh_config), "");
  gtk_editable_set_text (self->slots, "");
}

/* The names that are neither in the grid nor typed yet, and that start like the word being typed. */
static void
show_offers (HelmHostsForm *self)
{
  g_auto (GStrv) typed = helm_split_list (gtk_editable_get_text (self->addresses));
  const char *space = strrchr (gtk_editable_get_text (self->addresses), ' ');
  const char *start = space ? space + 1 : gtk_editable_get_text (self->addresses);
  GtkWidget *child;
  guint n_offers = 0;

  while ((child = gtk_widget_get_first_child (GTK_WIDGET (self->offers))))
    gtk_flow_box_remove (self->offers, child);
  for (const char *const *name = helm_strv (self->known); *name && n_offers < MAX_OFFERS; name++)
    if (g_str_has_prefix (*name, start) && !g_strv_contains (helm_strv (typed), *name) &&
        !helm_grid_model_find_host (self->grid, *name))
      {
        child = gtk_button_new_with_label (*name);
        helm_button_aim (child, "form.take", *name);
        gtk_flow_box_append (
            self->offers, g_object_new (GTK_TYPE_FLOW_BOX_CHILD, "child", child, "focusable", FALSE, NULL));
        n_offers++;
      }
  gtk_widget_set_visible (self->offers_box, n_offers > 0);
}

static void
on_take (GtkWidget *widget, const char *action, GVariant *name)
{
  HelmHostsForm *self = HELM_HOSTS_FORM (widget);
  const char *typed = gtk_editable_get_text (self->addresses);
  const char *space = strrchr (typed, ' ');
  g_autofree char *word = g_strconcat (g_variant_get_string (name, NULL), " ", NULL);
  int position = space ? (int) g_utf8_pointer_to_offset (typed, space + 1) : 0;

  gtk_editable_delete_text (self->addresses, position, -1);
  gtk_editable_insert_text (self->addresses, word, -1, &position);
  gtk_widget_grab_focus (GTK_WIDGET (self->addresses));
  gtk_editable_set_position (self->addresses, -1);
}

static void
list_in_thread (GTask *task, gpointer source, gpointer path, GCancellable *cancellable)
{
  g_task_return_pointer (task, helm_ssh_config_list_hosts (path), (GDestroyNotify) g_strfreev);
}

static void
on_listed (GObject *source, GAsyncResult *result, gpointer data)
{
  GStrv names = g_task_propagate_pointer (G_TASK (result), NULL);
  HelmHostsForm *self = data;

  if (!names)
    return;
  g_strfreev (self->known);
  self->known = names;
  show_offers (self);
}

static void
list_known_hosts (HelmHostsForm *self)
{
  g_autoptr (GTask) task = NULL;
  char *path;

  if (helm_site_get_name (self->site))
    return;
  path = helm_path_row_dup_path (self->ssh_config, NULL);
  task = g_task_new (NULL, helm_cancel_and_renew (&self->listing), on_listed, self);
  g_task_set_task_data (task, path, g_free);
  g_task_run_in_thread (task, list_in_thread);
}

/* @slots may be NULL. */
static void
set_file_slots (HelmHostsForm *self, GVariant *slots)
{
  guint n = slots ? g_variant_n_children (slots) : 0;
  g_autofree char *note = g_strdup_printf (ngettext ("The machine file gives the slots of %u host.",
                                                     "The machine file gives the slots of %u hosts.", n),
                                           n);

  g_clear_pointer (&self->file_slots, g_variant_unref);
  self->file_slots = slots ? g_variant_ref (slots) : NULL;
  helm_label_show (self->file_note, n > 0 ? note : NULL);
}

static void
read_in_thread (GTask *task, gpointer source, gpointer path, GCancellable *cancellable)
{
  GError *error = NULL;
  HelmMachines *machines = helm_machines_load (path, &error);

  if (machines)
    g_task_return_pointer (task, machines, (GDestroyNotify) helm_machines_free);
  else
    g_task_return_error (task, error);
}

static void
on_read (GObject *source, GAsyncResult *result, gpointer self)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmMachines) machines = g_task_propagate_pointer (G_TASK (result), &error);
  g_autofree char *line = machines ? g_strjoinv (" ", machines->addresses) : NULL;

  if (machines)
    {
      helm_hosts_form_set_hosts (self, line, FALSE);
      set_file_slots (self, machines->slots);
    }
  else if (!g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    show_error (self, error);
}

static void
open_machine_file (gpointer widget, const char *path)
{
  HelmHostsForm *self = widget;
  g_autoptr (GTask) task = g_task_new (NULL, helm_cancel_and_renew (&self->opening), on_read, self);

  g_task_set_task_data (task, g_strdup (path), g_free);
  g_task_run_in_thread (task, read_in_thread);
}

static void
on_open (HelmHostsForm *self)
{
  helm_choose_file (self, _ ("Open a Machine File"), GTK_FILE_CHOOSER_ACTION_OPEN, open_machine_file);
}

static void
on_edited (HelmHostsForm *self)
{
  if (helm_hosts_form_is_empty (self))
    set_file_slots (self, NULL);
  show_error (self, NULL);
  show_offers (self);
  g_signal_emit (self, changed_signal, 0);
}

/* A pasted machine file goes in as one line. */
static void
on_insert (GtkEditable *entry, const char *text, int length, int *position, gpointer self)
{
  g_autofree char *pasted = g_strndup (text, length < 0 ? strlen (text) : (gsize) length);
  g_autoptr (HelmMachines) machines =
      strpbrk (pasted, "\r\n") ? helm_machines_parse (pasted, -1, NULL) : NULL;
  g_autofree char *line = machines ? g_strjoinv (" ", machines->addresses) : NULL;

  if (!line)
    return;
  g_signal_stop_emission_by_name (entry, "insert-text");
  gtk_editable_insert_text (entry, line, -1, position);
  set_file_slots (self, machines->slots);
}

static void
on_enter (HelmHostsForm *self)
{
  g_signal_emit (self, activated_signal, 0);
}

void
helm_hosts_form_set_grid (HelmHostsForm *self, HelmGridModel *grid)
{
  self->grid = g_object_ref (grid);
  self->site = helm_uplink_get_site (helm_grid_model_get_uplink (grid));
  helm_path_row_set_site (self->ssh_config, self->site);
  gtk_box_prepend (GTK_BOX (self), helm_site_note_new (self->site, HELM_SITE_NOTE_HOSTS));
}

static void
helm_hosts_form_dispose (GObject *object)
{
  HelmHostsForm *self = HELM_HOSTS_FORM (object);

  helm_cancel (&self->listing);
  helm_cancel (&self->opening);
  g_clear_pointer (&self->known, g_strfreev);
  g_clear_pointer (&self->file_slots, g_variant_unref);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_hosts_form_parent_class)->dispose (object);
}

static void
helm_hosts_form_class_init (HelmHostsFormClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_hosts_form_dispose;
  changed_signal =
      g_signal_new ("changed", HELM_TYPE_HOSTS_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  activated_signal = g_signal_new ("activated", HELM_TYPE_HOSTS_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                   G_TYPE_NONE, 0);
  gtk_widget_class_install_action (widget_class, "form.take", "s", on_take);
  g_type_ensure (HELM_TYPE_PATH_ROW);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("hosts-form"));
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, addresses);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, ssh_config);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, slots);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, file_note);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, error);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, offers_box);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsForm, offers);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_enter);
  gtk_widget_class_bind_template_callback (widget_class, on_open);
  gtk_widget_class_bind_template_callback (widget_class, list_known_hosts);
}

static void
helm_hosts_form_init (HelmHostsForm *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect (gtk_editable_get_delegate (self->addresses), "insert-text", G_CALLBACK (on_insert), self);
}
