#include "config.h"

#include "ui/history/csv.h"
#include "ui/history/export.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

#define RECORDS_A_PAGE 4000

/* Only one thread has it at a time. */
typedef struct
{
  GtkWidget *widget; /* weak */
  const HelmRecordType *type;
  HelmUplink *uplink;
  gint64 since_ms;
  gint64 last_number;
  GFile *file;
  GOutputStream *stream;
  GVariant *page; /* shaped like a reply to "account-list" */
  gulong n_rows;
} Export;

static void fetch_page (Export *self);

static void
export_free (Export *self)
{
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();

  /* A cancelled close leaves the old file in place. */
  g_cancellable_cancel (cancelled);
  if (self->stream)
    g_output_stream_close (self->stream, cancelled, NULL);
  g_clear_object (&self->stream);
  g_clear_object (&self->file);
  g_clear_object (&self->uplink);
  g_clear_pointer (&self->page, g_variant_unref);
  g_clear_weak_pointer (&self->widget);
  g_free (self);
}

static void
finish (Export *self, const GError *error)
{
  g_autofree char *base_name = g_file_get_basename (self->file);
  g_autofree char *name = g_filename_display_name (base_name);
  gboolean shown = self->widget && gtk_widget_get_root (self->widget);

  if (shown && error)
    helm_toast (self->widget, _ ("The export failed: %s"), error->message);
  else if (shown)
    helm_toast (self->widget, ngettext ("Exported %lu row to %s", "Exported %lu rows to %s", self->n_rows),
                self->n_rows, name);
  export_free (self);
}

static gboolean
write_page (Export *self, GError **error)
{
  g_autoptr (HelmTable) table = helm_table_new (self->page, "accounts", self->type, error);
  g_autoptr (GString) csv = g_string_new (NULL);

  if (!table)
    return FALSE;
  if (!self->stream)
    {
      helm_csv_append_header (csv, self->type);
      self->stream =
          G_OUTPUT_STREAM (g_file_replace (self->file, NULL, FALSE, G_FILE_CREATE_NONE, NULL, error));
    }
  for (gsize i = 0; i < table->n_rows; i++)
    helm_csv_append_row (csv, self->type, (const char *) table->rows + i * self->type->size);
  if (self->uplink && table->n_rows > 0)
    self->last_number = helm_table_row (table, HelmAccount, table->n_rows - 1)->number;
  self->n_rows += table->n_rows;
  return self->stream && g_output_stream_write_all (self->stream, csv->str, csv->len, NULL, NULL, error) &&
         (helm_dict_get_bool (self->page, "more") || g_output_stream_close (self->stream, NULL, error));
}

static void
write_in_thread (GTask *task, gpointer source, gpointer self, GCancellable *cancellable)
{
  GError *error = NULL;

  if (write_page (self, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
on_written (GObject *source, GAsyncResult *result, gpointer data)
{
  Export *self = data;
  g_autoptr (GError) error = NULL;

  if (g_task_propagate_boolean (G_TASK (result), &error) && helm_dict_get_bool (self->page, "more"))
    fetch_page (self);
  else
    finish (self, error);
}

static void
start_writing (Export *self)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, on_written, self);

  g_task_set_task_data (task, self, NULL);
  g_task_run_in_thread (task, write_in_thread);
}

static void
on_page (GVariant *body, const GError *error, gpointer data)
{
  Export *self = data;

  if (error)
    {
      finish (self, error);
      return;
    }
  self->page = g_variant_ref (body);
  start_writing (self);
}

static void
fetch_page (Export *self)
{
  g_clear_pointer (&self->page, g_variant_unref);
  helm_uplink_call (self->uplink, "account-list",
                    helm_dict_new ("ended_since_ms", g_variant_new_int64 (self->since_ms), "after",
                                   g_variant_new_int64 (self->last_number), "limit",
                                   g_variant_new_int64 (RECORDS_A_PAGE), "running",
                                   g_variant_new_boolean (TRUE), NULL),
                    NULL, on_page, self);
}

static void
on_response (GtkFileChooser *chooser, int response, Export *self)
{
  self->file = response == GTK_RESPONSE_ACCEPT ? gtk_file_chooser_get_file (chooser) : NULL;
  g_object_unref (chooser);
  if (!self->file)
    export_free (self);
  else if (self->uplink)
    fetch_page (self);
  else
    start_writing (self);
}

static Export *
ask_for_file (gpointer widget, const char *file_name, const HelmRecordType *type)
{
  GtkFileChooserNative *chooser =
      gtk_file_chooser_native_new (_ ("Export as CSV"), GTK_WINDOW (gtk_widget_get_root (widget)),
                                   GTK_FILE_CHOOSER_ACTION_SAVE, _ ("_Export"), NULL);
  Export *self = g_new0 (Export, 1);

  self->type = type;
  g_set_weak_pointer (&self->widget, widget);
  gtk_file_chooser_set_current_name (GTK_FILE_CHOOSER (chooser), file_name);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  g_signal_connect (chooser, "response", G_CALLBACK (on_response), self);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
  return self;
}

void
helm_export_items (gpointer widget, const char *file_name, const HelmRecordType *type, GListModel *items)
{
  HelmTableBuilder *rows = helm_table_builder_new (type);

  for (guint i = 0; i < g_list_model_get_n_items (items); i++)
    {
      g_autoptr (HelmItem) item = g_list_model_get_item (items, i);

      helm_table_builder_add (rows, helm_item_get_row (item));
    }
  ask_for_file (widget, file_name, type)->page =
      g_variant_ref_sink (helm_dict_new ("accounts", helm_table_builder_end (rows), NULL));
}

void
helm_export_accounts (gpointer widget, const char *file_name, HelmGridModel *grid, gint64 since_ms)
{
  Export *self = ask_for_file (widget, file_name, helm_account_type ());

  self->uplink = g_object_ref (helm_grid_model_get_uplink (grid));
  self->since_ms = since_ms;
}
