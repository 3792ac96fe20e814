#include "config.h"

#include "common/error.h"
#include "common/quantity.h"
#include "common/r-script.h"
#include "common/text.h"
#include "ui/grids/site-note.h"
#include "ui/insight/estimate-row.h"
#include "ui/staging/sending.h"
#include "ui/staging/staging-form.h"
#include "ui/submit/draft.h"
#include "ui/submit/options-form.h"
#include "ui/submit/script-editor.h"
#include "ui/submit/submit-dialog.h"
#include "ui/submit/templates.h"
#include "ui/widgets/path-row.h"
#include "ui/widgets/verdict-row.h"

#include <glib/gi18n-lib.h>

#define TYPING_PAUSE_MS 300

struct _HelmSubmitDialog
{
  AdwWindow parent_instance;
  GtkButton *submit_button;
  GtkStack *tabs;
  GtkBox *simple;
  HelmOptionsForm *advanced;
  HelmStagingForm *staging;
  GtkProgressBar *progress;
  HelmScriptEditor *editor;
  GtkLabel *line;
  GtkWidget *line_box;
  HelmPathRow *program;
  GtkEditable *arguments;
  GtkSpinButton *ranks;
  AdwActionRow *ranks_row;
  HelmEstimateRow *estimate;
  AdwComboRow *queue;
  GtkStringList *queue_names; /* the first stands for any queue */
  HelmPathRow *folder;
  GtkLabel *error;
  GtkLabel *outlook;
  GtkListView *list;

  HelmGridModel *grid;
  HelmSite *site;
  HelmItemList *verdicts;
  GCancellable *busy; /* set while the form is being checked or submitted */
  guint pause_id;
  gboolean submitting;
  gboolean submitted; /* the fields were chosen for a job that is now in the queue */
  gboolean refused;   /* the master's answer stays until the next edit */
  gboolean filling;   /* the fields are being set from the script, not by the user */
  gboolean ranks_chosen;
  gboolean queue_chosen;
  gboolean folder_chosen;
};

G_DEFINE_FINAL_TYPE (HelmSubmitDialog, helm_submit_dialog, ADW_TYPE_WINDOW)

/* Adds the name if the list lacks it. */
static guint
find_queue (HelmSubmitDialog *self, const char *name)
{
  const char *listed;
  guint i;

  for (i = 1; (listed = gtk_string_list_get_string (self->queue_names, i)); i++)
    if (g_str_equal (listed, name))
      return i;
  gtk_string_list_append (self->queue_names, name);
  return i;
}

static HelmDraft *
read_form (HelmSubmitDialog *self)
{
  HelmDraft *draft = helm_draft_new ();
  guint queue = adw_combo_row_get_selected (self->queue);

  draft->folder = self->folder_chosen ? helm_path_row_dup_path (self->folder, NULL) : NULL;
  draft->path = helm_path_row_dup_path (self->program, draft->folder);
  draft->options =
      helm_staging_form_add_changes (self->staging, helm_options_form_dup_changes (self->advanced));
  draft->arguments = g_strdup (gtk_editable_get_text (self->arguments));
  /* The button's value lags behind what is being typed. */
  if (self->ranks_chosen &&
      !helm_parse_int (gtk_editable_get_text (GTK_EDITABLE (self->ranks)), 1, HELM_MAX_SLOTS, &draft->ranks))
    draft->ranks = gtk_spin_button_get_value_as_int (self->ranks);
  if (self->queue_chosen)
    draft->queue = g_strdup (queue == 0 ? "*" : gtk_string_list_get_string (self->queue_names, queue));
  return draft;
}

/* Fields that the user has left alone show what the script asks for. */
static void
fill_form (HelmSubmitDialog *self, const HelmJobSpec *spec)
{
  g_auto (GStrv) options = helm_options_form_dup_changes (self->advanced);
  gboolean has_pe = !helm_is_empty (helm_pairs_get (options, "-pe"));
  g_autofree char *queues = spec->queues ? g_strjoinv (",", spec->queues) : NULL;
  const char *hint =
      !spec->script                         ? _ ("The program is started by mpirun")
      : helm_is_r_file_name (spec->command) ? _ ("One for the script, and the rest for its workers")
      : spec->slots_max > spec->slots_min   ? _ ("At least; the script takes more if they are free")
                                            : _ ("Slots for the script’s mpirun");

  self->filling = TRUE;
  helm_options_form_show_job (self->advanced, spec);
  helm_staging_form_show_job (self->staging, spec);
  gtk_widget_set_sensitive (GTK_WIDGET (self->ranks), !has_pe);
  adw_action_row_set_subtitle (self->ranks_row, has_pe ? _ ("Set under Advanced") : hint);
  if (!self->ranks_chosen || has_pe)
    gtk_spin_button_set_value (self->ranks, (double) MAX (spec->slots_min, 1));
  if (!self->queue_chosen)
    adw_combo_row_set_selected (self->queue, helm_is_empty (queues) ? 0 : find_queue (self, queues));
  if (!self->folder_chosen)
    helm_path_row_set_path (self->folder, spec->cwd);
  self->filling = FALSE;
}

static void
set_submitting (HelmSubmitDialog *self, gboolean submitting)
{
  self->submitting = submitting;
  gtk_widget_set_sensitive (GTK_WIDGET (self->submit_button),
                            !submitting && *gtk_editable_get_text (GTK_EDITABLE (self->program)));
}

/* Ends a check or a submission that found no place for the job; @error may be NULL. */
static void
show_no_outlook (HelmSubmitDialog *self, const GError *error)
{
  g_autofree char *message = error ? g_utf8_make_valid (error->message, -1) : NULL;

  g_clear_object (&self->busy);
  set_submitting (self, FALSE);
  helm_label_show (self->error, message);
  gtk_widget_set_visible (self->line_box, FALSE);
  helm_label_show (self->outlook, _ ("The hosts that the job would get are shown here."));
  helm_widget_set_style (self->outlook, "dim-label", TRUE);
  helm_item_list_clear (self->verdicts);
  helm_estimate_row_show (self->estimate, NULL, self->ranks);
}

static void
on_previewed (GVariant *body, const GError *error, gpointer data)
{
  HelmSubmitDialog *self = data;
  g_autofree char *outlook = NULL;

  if (error)
    {
      show_no_outlook (self, error);
      return;
    }
  if (helm_dict_get_text (body, "message"))
    outlook = g_strdup (helm_dict_get_text (body, "message"));
  else if (helm_dict_get_bool (body, "starts"))
    outlook = g_strdup (_ ("Would start now."));
  else if (!helm_is_empty (helm_dict_get_text (body, "never")))
    outlook = g_strdup (helm_dict_get_text (body, "never"));
  else
    /* Translators: %s is a sentence that gives the reason. */
    outlook = g_strdup_printf (_ ("Would wait. %s"), helm_or_empty (helm_dict_get_text (body, "reason")));
  g_clear_object (&self->busy);
  helm_label_show (self->error, NULL);
  helm_label_show (self->outlook, outlook);
  helm_widget_set_style (self->outlook, "dim-label", FALSE);
  gtk_widget_set_visible (self->line_box, TRUE);
  helm_verdict_list_update (self->verdicts, body);
  helm_staging_form_show_preview (self->staging, body);
  helm_estimate_row_show (self->estimate, body, self->ranks);
}

static void
on_submitted (GVariant *body, const GError *error, gpointer data)
{
  HelmSubmitDialog *self = data;

  /* A mistake in the job is found again by each preview, until it is mended. */
  self->refused = error && error->code != HELM_ERROR_INVALID && error->code != HELM_ERROR_NOT_FOUND;
  show_no_outlook (self, error);
  if (error)
    {
      gtk_window_present (GTK_WINDOW (self));
      return;
    }
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
  self->submitted = TRUE;
  helm_announce_submission (gtk_window_get_transient_for (GTK_WINDOW (self)), body);
}

static void
on_built (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmBuiltJob) job = helm_draft_build_finish (result, &error);
  g_autofree char *line = job ? g_utf8_make_valid (job->line, -1) : NULL;
  HelmSubmitDialog *self = data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  if (!job)
    {
      show_no_outlook (self, error);
      return;
    }
  fill_form (self, job->spec);
  helm_label_show (self->line, line);
  if (self->submitting)
    helm_send_job (self->grid, job->spec, job->strict, self->progress, self->busy, on_submitted, self);
  else
    helm_uplink_call (helm_grid_model_get_uplink (self->grid), "job-preview",
                      helm_dict_new ("spec", helm_job_spec_pack (job->spec), NULL), self->busy, on_previewed,
                      self);
}

static void
build_job (HelmSubmitDialog *self)
{
  g_autoptr (HelmDraft) draft = read_form (self);

  g_clear_handle_id (&self->pause_id, g_source_remove);
  helm_cancel_and_renew (&self->busy);
  helm_script_editor_set_file (self->editor, self->site, draft->path);
  if (draft->path)
    helm_draft_build_async (g_steal_pointer (&draft), self->site, self->busy, on_built, self);
  else
    show_no_outlook (self, NULL);
}

/* The preview follows the grid's load, and the script as it is saved. */
static void
on_tick (HelmSubmitDialog *self)
{
  if (gtk_widget_get_visible (GTK_WIDGET (self)) && !self->busy && !self->pause_id && !self->refused)
    build_job (self);
}

static void
on_pause (gpointer data)
{
  HelmSubmitDialog *self = data;

  self->pause_id = 0;
  build_job (self);
}

static void
on_edited (HelmSubmitDialog *self)
{
  if (self->submitting)
    return;
  self->refused = FALSE;
  set_submitting (self, FALSE);
  helm_cancel (&self->busy);
  g_clear_handle_id (&self->pause_id, g_source_remove);
  self->pause_id = g_timeout_add_once (TYPING_PAUSE_MS, on_pause, self);
}

/* What was chosen for the last job must not override the directives of another script. */
static void
on_program_changed (HelmSubmitDialog *self)
{
  if (self->submitted)
    {
      self->submitted = self->ranks_chosen = self->queue_chosen = self->folder_chosen = FALSE;
      gtk_editable_set_text (self->arguments, "");
      helm_options_form_set_changes (self->advanced, NULL);
      helm_staging_form_set_changes (self->staging, NULL);
    }
  on_edited (self);
}

static void
choose (HelmSubmitDialog *self, gboolean *chosen)
{
  if (self->filling || !self->grid)
    return;
  *chosen = TRUE;
  on_edited (self);
}

static void
on_ranks_changed (HelmSubmitDialog *self)
{
  choose (self, &self->ranks_chosen);
}

static void
on_queue_changed (HelmSubmitDialog *self)
{
  choose (self, &self->queue_chosen);
}

static void
on_folder_changed (HelmSubmitDialog *self)
{
  choose (self, &self->folder_chosen);
}

static void
on_submit (HelmSubmitDialog *self)
{
  if (self->submitting)
    return;
  gtk_spin_button_update (self->ranks);
  set_submitting (self, TRUE);
  if (!helm_script_editor_is_modified (self->editor))
    {
      build_job (self);
      return;
    }
  g_clear_handle_id (&self->pause_id, g_source_remove);
  helm_cancel_and_renew (&self->busy); /* keeps checks from starting meanwhile */
  helm_script_editor_save (self->editor);
}

static void
on_script_saved (HelmSubmitDialog *self, gboolean ok)
{
  if (ok)
    build_job (self);
  else
    {
      show_no_outlook (self, NULL);
      gtk_stack_set_visible_child (self->tabs, GTK_WIDGET (self->editor));
    }
}

static void
on_script_modified (HelmSubmitDialog *self)
{
  gtk_button_set_label (self->submit_button, helm_script_editor_is_modified (self->editor)
                                                 ? _ ("_Save and Submit")
                                                 : _ ("_Submit"));
}

static void
on_template_chosen (HelmSubmitDialog *self, const HelmDraft *draft)
{
  self->submitted = FALSE;
  helm_path_row_set_path (self->program, helm_or_empty (draft->path));
  helm_path_row_set_path (self->folder, helm_or_empty (draft->folder));
  gtk_editable_set_text (self->arguments, helm_or_empty (draft->arguments));
  gtk_spin_button_set_value (self->ranks, (double) draft->ranks);
  adw_combo_row_set_selected (
      self->queue, draft->queue && !g_str_equal (draft->queue, "*") ? find_queue (self, draft->queue) : 0);
  helm_options_form_set_changes (self->advanced, draft->options);
  helm_staging_form_set_changes (self->staging, draft->options);
  self->ranks_chosen = draft->ranks > 0;
  self->queue_chosen = draft->queue != NULL;
  self->folder_chosen = draft->folder != NULL;
  on_edited (self);
}

static void
on_copy (HelmSubmitDialog *self)
{
  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), gtk_label_get_text (self->line));
}

static void
on_show (HelmSubmitDialog *self)
{
  const HelmQueueRow *instance;

  self->filling = TRUE;
  for (guint i = 0; (instance = helm_item_list_get_row (helm_grid_model_get_queues (self->grid), i)); i++)
    find_queue (self, instance->queue);
  self->filling = FALSE;
  on_tick (self);
}

/* Cancel is meant for a job whose inputs are still being sent. */
static void
on_hide (HelmSubmitDialog *self)
{
  if (!self->grid || !gtk_widget_get_visible (GTK_WIDGET (self->progress)))
    return;
  helm_cancel (&self->busy);
  show_no_outlook (self, NULL);
}

void
helm_submit_dialog_set_path (HelmSubmitDialog *self, const char *path)
{
  helm_path_row_set_path (self->program, path);
}

static void
on_open (GtkWidget *widget, const char *action, GVariant *path)
{
  helm_submit_dialog_set_path (HELM_SUBMIT_DIALOG (widget), g_variant_get_bytestring (path));
}

static gboolean
on_drop (GtkEventController *target, const GValue *value, double x, double y, const char *action)
{
  const char *path = g_file_peek_path (g_value_get_object (value));

  return path && gtk_widget_activate_action (gtk_event_controller_get_widget (target), action, "^ay", path);
}

void
helm_accept_dropped_files (gpointer widget, HelmGridModel *grid, const char *action)
{
  GtkEventController *target;

  if (helm_site_get_name (helm_uplink_get_site (helm_grid_model_get_uplink (grid))))
    return;
  target = GTK_EVENT_CONTROLLER (gtk_drop_target_new (G_TYPE_FILE, GDK_ACTION_COPY));

  g_signal_connect (target, "drop", G_CALLBACK (on_drop), (gpointer) action);
  gtk_event_controller_set_propagation_phase (target, GTK_PHASE_CAPTURE); /* ahead of text entries */
  gtk_widget_add_controller (widget, target);
}

void
helm_announce_submission (GtkWindow *window, GVariant *reply)
{
  gint64 id = helm_dict_get_int (reply, "id");

  gtk_widget_activate_action (GTK_WIDGET (window), "win.show-job", "x", id);
  if (helm_is_empty (helm_dict_get_text (reply, "warning")))
    adw_toast_set_timeout (helm_toast (window, _ ("Job %ld submitted"), (long) id), 2);
  else
    helm_toast (window, _ ("Job %ld submitted, but it cannot start as things are"), (long) id);
}

GtkWindow *
helm_submit_dialog_new (HelmGridModel *grid)
{
  HelmSubmitDialog *self = g_object_new (HELM_TYPE_SUBMIT_DIALOG, NULL);

  self->grid = g_object_ref (grid);
  helm_options_form_require (self->advanced, grid, "job-submit");
  self->site = helm_uplink_get_site (helm_grid_model_get_uplink (grid));
  helm_path_row_set_site (self->program, self->site);
  helm_path_row_set_site (self->folder, self->site);
  gtk_box_prepend (self->simple, helm_site_note_new (self->site, HELM_SITE_NOTE_FILES));
  helm_accept_dropped_files (self, grid, "submit.open");
  g_signal_connect_object (grid, "tick", G_CALLBACK (on_tick), self, G_CONNECT_SWAPPED);
  return GTK_WINDOW (self);
}

static void
helm_submit_dialog_dispose (GObject *object)
{
  HelmSubmitDialog *self = HELM_SUBMIT_DIALOG (object);

  if (self->grid)
    g_signal_handlers_disconnect_by_data (self->grid, self);
  helm_cancel (&self->busy);
  g_clear_handle_id (&self->pause_id, g_source_remove);
  g_clear_object (&self->verdicts);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_submit_dialog_parent_class)->dispose (object);
}

static void
helm_submit_dialog_class_init (HelmSubmitDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_submit_dialog_dispose;
  gtk_widget_class_install_action (widget_class, "submit.open", "ay", on_open);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (HELM_TYPE_ESTIMATE_ROW);
  g_type_ensure (HELM_TYPE_OPTIONS_FORM);
  g_type_ensure (HELM_TYPE_PATH_ROW);
  g_type_ensure (HELM_TYPE_SCRIPT_EDITOR);
  g_type_ensure (HELM_TYPE_STAGING_FORM);
  g_type_ensure (HELM_TYPE_TEMPLATES);

  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("submit-dialog"));
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, tabs);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, simple);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, advanced);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, editor);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, line);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, line_box);
  gtk_widget_class_bind_template_callback (widget_class, on_script_saved);
  gtk_widget_class_bind_template_callback (widget_class, on_script_modified);
  gtk_widget_class_bind_template_callback (widget_class, on_template_chosen);
  gtk_widget_class_bind_template_callback (widget_class, read_form);
  gtk_widget_class_bind_template_callback (widget_class, on_copy);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, submit_button);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, program);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, arguments);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, ranks);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, ranks_row);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, estimate);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, queue);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, queue_names);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, folder);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, error);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, outlook);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, list);
  gtk_widget_class_bind_template_callback (widget_class, on_program_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
  gtk_widget_class_bind_template_callback (widget_class, on_ranks_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_queue_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_folder_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_submit);
  gtk_widget_class_bind_template_callback (widget_class, on_show);
  gtk_widget_class_bind_template_callback (widget_class, on_hide);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, staging);
  gtk_widget_class_bind_template_child (widget_class, HelmSubmitDialog, progress);
}

static void
helm_submit_dialog_init (HelmSubmitDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_adjustment_set_upper (gtk_spin_button_get_adjustment (self->ranks), HELM_MAX_SLOTS);
  self->verdicts = helm_verdict_list_attach (self->list);
  helm_options_form_build (self->advanced, HELM_FORM_SUBMIT);
}
