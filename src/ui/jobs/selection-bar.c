#include "config.h"

#include "common/text.h"
#include "ui/grid-actions.h"
#include "ui/jobs/edit-dialog.h"
#include "ui/jobs/selection-bar.h"
#include "ui/roles/rights.h"
#include "ui/staging/sending.h"
#include "ui/submit/submit-dialog.h"

#include <glib/gi18n-lib.h>

#define STATE(name) (1u << HELM_JOB_##name)
#define PENDING (STATE (WAITING) | STATE (HELD) | STATE (ERROR))
#define UNFINISHED (PENDING | STATE (RUNNING) | STATE (SUSPENDED) | STATE (LOST))

typedef struct Verb Verb;

struct Verb
{
  const char *label;
  void (*run) (HelmSelectionBar *self, const Verb *verb);
  const char *action; /* of job-control */
  guint states;
  gboolean whole_jobs; /* it cannot apply to single tasks */
  gboolean one_job;
};

static void control (HelmSelectionBar *self, const Verb *verb);
static void confirm_control (HelmSelectionBar *self, const Verb *verb);
static void ask_priority (HelmSelectionBar *self, const Verb *verb);
static void edit (HelmSelectionBar *self, const Verb *verb);
static void submit_again (HelmSelectionBar *self, const Verb *verb);

static const Verb verbs[] = {
  { N_ ("Try Again"), control, "clear-error", STATE (ERROR) },
  { N_ ("Hold"), control, "hold", STATE (WAITING) },
  { N_ ("Release"), control, "release", STATE (HELD) },
  { N_ ("Suspend"), control, "suspend", STATE (RUNNING) },
  { N_ ("Resume"), control, "resume", STATE (SUSPENDED) },
  { N_ ("Requeue…"), confirm_control, "requeue", STATE (RUNNING) | STATE (SUSPENDED) | STATE (LOST) },
  { N_ ("Priority…"), ask_priority, NULL, PENDING, TRUE },
  { N_ ("Edit…"), edit, NULL, PENDING, TRUE, TRUE },
  { N_ ("Submit Again"), submit_again, NULL, G_MAXUINT, TRUE, TRUE },
  { N_ ("Delete…"), confirm_control, "delete", UNFINISHED },
};

#define DELETE_VERB (&verbs[G_N_ELEMENTS (verbs) - 1])

struct _HelmSelectionBar
{
  AdwBin parent_instance;
  GtkLabel *count;
  GtkBox *box;
  GtkWidget *buttons[G_N_ELEMENTS (verbs)];
  HelmGridModel *grid;
  HelmJobList *list;
  GtkSelectionModel *selection;
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (HelmSelectionBar, helm_selection_bar, ADW_TYPE_BIN)

/* An array that runs may have waiting tasks too. */
static gboolean
applies (const Verb *verb, const HelmJobRow *job)
{
  guint states = 1u << (job->state & 31);

  if (job->state == HELM_JOB_RUNNING && job->n_tasks > job->n_running + job->n_done + job->n_failed)
    states |= job->holds & HELM_HOLD_USER ? STATE (HELD) : STATE (WAITING);
  return (verb->states & states) && !(verb->whole_jobs && helm_job_is_task (job));
}

/* Only its owner may have a job run again. */
static gboolean
is_allowed (HelmSelectionBar *self, const Verb *verb, const HelmJobRow *job)
{
  return verb->run == submit_again ? helm_grid_owns_job (self->grid, job)
                                   : helm_grid_may_handle_job (self->grid, job);
}

/* The selected rows that @verb applies to, borrowed; at most @limit. */
static GPtrArray *
list_selected (HelmSelectionBar *self, const Verb *verb, guint limit)
{
  g_autoptr (GtkBitset) selected = gtk_selection_model_get_selection (self->selection);
  GPtrArray *jobs = g_ptr_array_new ();
  GtkBitsetIter iter;
  guint position;

  for (gboolean more = gtk_bitset_iter_init_first (&iter, selected, &position); more && jobs->len < limit;
       more = gtk_bitset_iter_next (&iter, &position))
    {
      const HelmJobRow *job = helm_job_list_get_row (self->list, position);

      if (job && applies (verb, job) && is_allowed (self, verb, job))
        g_ptr_array_add (jobs, (gpointer) job);
    }
  return jobs;
}

static void
refresh (HelmSelectionBar *self)
{
  g_autoptr (GtkBitset) selected = gtk_selection_model_get_selection (self->selection);
  guint n = gtk_bitset_get_size (selected);
  g_autofree char *count = n > 1 ? g_strdup_printf (ngettext ("%u selected", "%u selected", n), n) : NULL;
  gboolean any = n > 1;

  helm_label_show (self->count, count);
  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    {
      g_autoptr (GPtrArray) jobs = list_selected (self, &verbs[i], 1);

      gtk_widget_set_visible (self->buttons[i], jobs->len > 0 && (n == 1 || !verbs[i].one_job));
      any |= jobs->len > 0;
    }
  gtk_widget_set_visible (GTK_WIDGET (self), any);
}

static GVariant *
pack_control (const Verb *verb, GPtrArray *jobs)
{
  GVariantBuilder targets;

  g_variant_builder_init (&targets, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; i < jobs->len; i++)
    {
      const HelmJobRow *job = jobs->pdata[i];
      g_auto (GStrv) ranges = g_strsplit (helm_job_is_task (job) ? job->tasks : "", ",", -1);

      if (!*ranges)
        g_variant_builder_add_value (&targets, g_variant_new_printf ("%" G_GINT64_FORMAT, job->id));
      for (char **range = ranges; *range; range++)
        g_variant_builder_add_value (&targets,
                                     g_variant_new_printf ("%" G_GINT64_FORMAT ".%s", job->id, *range));
    }
  return helm_dict_new ("action", g_variant_new_string (verb->action), "targets",
                        g_variant_builder_end (&targets), "holds", g_variant_new_int64 (HELM_HOLD_USER),
                        NULL);
}

static void
request (HelmSelectionBar *self, const char *kind, GVariant *body, HelmReplyFunc on_reply)
{
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), kind, body, self->cancellable, on_reply, self);
}

static void
on_controlled (GVariant *body, const GError *error, gpointer self)
{
  g_autoptr (HelmTable) changes = body ? helm_table_new (body, "changes", helm_change_type (), NULL) : NULL;

  helm_toast_failure (body, error, self);
  for (gsize i = 0; changes && i < changes->n_rows; i++)
    if (helm_table_row (changes, HelmChange, i)->effect <= HELM_EFFECT_CHANGED_RUNNING)
      return;
  if (changes)
    helm_toast (self, _ ("Nothing changed: something else keeps the job as it is"));
}

static void
control (HelmSelectionBar *self, const Verb *verb)
{
  g_autoptr (GPtrArray) jobs = list_selected (self, verb, G_MAXUINT);

  if (jobs->len > 0)
    request (self, "job-control", pack_control (verb, jobs), on_controlled);
}

static void
confirm_control (HelmSelectionBar *self, const Verb *verb)
{
  g_autoptr (GPtrArray) jobs = list_selected (self, verb, G_MAXUINT);
  const HelmJobRow *first = jobs->len > 0 ? jobs->pdata[0] : NULL;
  g_autofree char *heading = NULL;

  if (!first)
    return;
  if (verb != DELETE_VERB)
    helm_confirm_request (self, _ ("Requeue the Selection?"),
                          _ ("What runs is ended, and starts again from the beginning."), _ ("_Requeue"),
                          "job-control", pack_control (verb, jobs));
  else if (jobs->len == 1 && !helm_job_is_task (first))
    gtk_widget_activate_action (GTK_WIDGET (self), "grid.delete-job", "x", first->id);
  else
    {
      heading = g_strdup_printf (ngettext ("Delete %u Selected Row?", "Delete %u Selected Rows?", jobs->len),
                                 jobs->len);
      helm_confirm_request (
          self, heading,
          _ ("These jobs and tasks leave the queue, and their processes are ended on every host. Their output files stay."),
          _ ("_Delete"), "job-control", pack_control (verb, jobs));
    }
}

/* One failure stands for all, since they share their cause. */
static void
on_altered (GVariant *body, const GError *error, gpointer data)
{
  HelmSelectionBar *self = data;

  helm_toast_failure (body, error, self);
  if (error)
    helm_cancel_and_renew (&self->cancellable);
}

static void
on_priority (HelmSelectionBar *self, const char *response, AdwMessageDialog *dialog)
{
  GtkSpinButton *spin = GTK_SPIN_BUTTON (adw_message_dialog_get_extra_child (dialog));
  GArray *ids = g_object_get_data (G_OBJECT (dialog), "ids");

  gtk_spin_button_update (spin);
  for (guint i = 0; i < ids->len; i++)
    request (
        self, "job-alter",
        helm_dict_new (
            "id", g_variant_new_int64 (g_array_index (ids, gint64, i)), "changes",
            helm_dict_new ("priority", g_variant_new_int64 (gtk_spin_button_get_value_as_int (spin)), NULL),
            NULL),
        on_altered);
}

static void
ask_priority (HelmSelectionBar *self, const Verb *verb)
{
  g_autoptr (GPtrArray) jobs = list_selected (self, verb, G_MAXUINT);
  GtkWidget *dialog, *spin;
  GArray *ids;

  if (jobs->len == 0)
    return;
  ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (guint i = 0; i < jobs->len; i++)
    g_array_append_vals (ids, &((const HelmJobRow *) jobs->pdata[i])->id, 1);
  spin = gtk_spin_button_new_with_range (HELM_MIN_PRIORITY,
                                         helm_grid_get_role (self->grid) >= HELM_ROLE_OPERATOR
                                             ? HELM_MAX_PRIORITY
                                             : (double) ((const HelmJobRow *) jobs->pdata[0])->priority,
                                         1);
  gtk_spin_button_set_value (GTK_SPIN_BUTTON (spin),
                             (double) ((const HelmJobRow *) jobs->pdata[0])->priority);
  helm_widget_set_accessible_name (spin, _ ("Priority"));
  dialog = helm_question_new (self, _ ("Set Priority"), _ ("Jobs of higher priority start first."),
                              _ ("_Set"), ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_extra_child (ADW_MESSAGE_DIALOG (dialog), spin);
  g_object_set_data_full (G_OBJECT (dialog), "ids", ids, (GDestroyNotify) g_array_unref);
  g_signal_connect_object (dialog, "response::confirm", G_CALLBACK (on_priority), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
fetch_selected (HelmSelectionBar *self, const Verb *verb, HelmReplyFunc on_reply)
{
  g_autoptr (GPtrArray) jobs = list_selected (self, verb, 1);

  if (jobs->len > 0)
    request (self, "job-show",
             helm_dict_new ("id", g_variant_new_int64 (((const HelmJobRow *) jobs->pdata[0])->id), "payload",
                            g_variant_new_boolean (TRUE), NULL),
             on_reply);
}

static void
on_fetched_to_edit (GVariant *body, const GError *error, gpointer data)
{
  HelmSelectionBar *self = data;

  helm_toast_failure (body, error, self);
  if (body)
    helm_edit_dialog_present (GTK_WINDOW (gtk_widget_get_root (data)), self->grid, body);
}

static void
edit (HelmSelectionBar *self, const Verb *verb)
{
  fetch_selected (self, verb, on_fetched_to_edit);
}

static void
on_submitted (GVariant *body, const GError *error, gpointer self)
{
  helm_toast_failure (body, error, self);
  if (body)
    helm_announce_submission (GTK_WINDOW (gtk_widget_get_root (self)), body);
}

static void
on_fetched_to_submit (GVariant *body, const GError *error, gpointer data)
{
  HelmSelectionBar *self = data;
  g_autoptr (HelmJobSpec) spec =
      body ? helm_dict_dup_record (body, "spec", helm_job_spec_type (), NULL) : NULL;

  helm_toast_failure (body, error, self);
  if (spec && spec->interactive)
    helm_toast (self, _ ("Only qrsh can run an interactive job again"));
  else if (spec)
    {
      spec->holds = 0;
      spec->now = FALSE;
      helm_send_job (self->grid, spec, FALSE, NULL, self->cancellable, on_submitted, self);
    }
}

static void
submit_again (HelmSelectionBar *self, const Verb *verb)
{
  fetch_selected (self, verb, on_fetched_to_submit);
}

static void
on_clicked (HelmSelectionBar *self, GtkWidget *button)
{
  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    if (self->buttons[i] == button)
      verbs[i].run (self, &verbs[i]);
}

void
helm_selection_bar_delete (HelmSelectionBar *self)
{
  confirm_control (self, DELETE_VERB);
}

void
helm_selection_bar_attach (HelmSelectionBar *self, HelmGridModel *grid, HelmJobList *list,
                           GtkSelectionModel *selection)
{
  self->grid = g_object_ref (grid);
  self->list = list;
  self->selection = g_object_ref (selection);
  g_signal_connect_object (selection, "selection-changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (list, "arranged", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    {
      g_autofree char *control_request = g_strconcat ("job-control/", verbs[i].action, NULL);

      helm_widget_require (self->buttons[i], grid,
                           verbs[i].action                ? control_request
                           : verbs[i].run == submit_again ? "job-submit"
                                                          : "job-alter");
    }
  refresh (self);
}

static void
helm_selection_bar_dispose (GObject *object)
{
  HelmSelectionBar *self = HELM_SELECTION_BAR (object);

  helm_cancel (&self->cancellable);
  g_clear_object (&self->grid);
  g_clear_object (&self->selection);
  G_OBJECT_CLASS (helm_selection_bar_parent_class)->dispose (object);
}

static void
helm_selection_bar_class_init (HelmSelectionBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_selection_bar_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("selection-bar"));
  gtk_widget_class_bind_template_child (widget_class, HelmSelectionBar, count);
  gtk_widget_class_bind_template_child (widget_class, HelmSelectionBar, box);
}

static void
helm_selection_bar_init (HelmSelectionBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->cancellable = g_cancellable_new ();
  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    {
      self->buttons[i] = gtk_button_new_with_label (_ (verbs[i].label));
      helm_widget_set_style (self->buttons[i], "destructive-action", &verbs[i] == DELETE_VERB);
      g_signal_connect_swapped (self->buttons[i], "clicked", G_CALLBACK (on_clicked), self);
      gtk_box_append (self->box, self->buttons[i]);
    }
}
