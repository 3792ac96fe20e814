#include "config.h"

#include "common/submit/staging.h"
#include "common/text.h"
#include "ui/staging/staging-form.h"
#include "ui/submit/job-options.h"

#include <glib/gi18n-lib.h>

#define MAX_HOSTS_NAMED 3

enum
{
  FIELD_STAGE,
  FIELD_INPUTS,
  FIELD_RESULTS,
  N_FIELDS,
};

static const char *const keys[N_FIELDS] = { "--stage", "--stage-in", "--stage-out" };

struct _HelmStagingForm
{
  AdwBin parent_instance;
  AdwActionRow *row;
  GtkWidget *warning;
  GtkWidget *inputs[N_FIELDS]; /* a switch and two entry rows */
  gboolean changed[N_FIELDS];
  gboolean filling;
};

G_DEFINE_FINAL_TYPE (HelmStagingForm, helm_staging_form, ADW_TYPE_BIN)

static guint changed_signal;

static gboolean
is_on (HelmStagingForm *self)
{
  return gtk_switch_get_active (GTK_SWITCH (self->inputs[FIELD_STAGE]));
}

static void
on_changed (GtkWidget *input, GParamSpec *pspec, HelmStagingForm *self)
{
  if (self->filling)
    return;
  for (int i = 0; i < N_FIELDS; i++)
    self->changed[i] |= self->inputs[i] == input;
  g_signal_emit (self, changed_signal, 0);
}

static void
fill (HelmStagingForm *self, char *const *values)
{
  self->filling = TRUE;
  for (int i = 0; i < N_FIELDS; i++)
    {
      g_autofree char *text = g_utf8_make_valid (helm_or_empty (helm_pairs_get (values, keys[i])), -1);

      if (self->changed[i])
        continue;
      if (i == FIELD_STAGE)
        gtk_switch_set_active (GTK_SWITCH (self->inputs[i]), g_str_equal (text, "y"));
      else if (!g_str_equal (gtk_editable_get_text (GTK_EDITABLE (self->inputs[i])), text))
        gtk_editable_set_text (GTK_EDITABLE (self->inputs[i]), text);
    }
  self->filling = FALSE;
  if (is_on (self))
    gtk_widget_show (GTK_WIDGET (self));
}

void
helm_staging_form_show_job (HelmStagingForm *self, const HelmJobSpec *spec)
{
  g_auto (GStrv) values = helm_job_options_read (spec);

  fill (self, values);
}

void
helm_staging_form_set_changes (HelmStagingForm *self, char *const *changes)
{
  memset (self->changed, 0, sizeof self->changed);
  fill (self, changes);
  for (int i = 0; i < N_FIELDS; i++)
    self->changed[i] = helm_pairs_get (changes, keys[i]) != NULL;
}

GStrv
helm_staging_form_add_changes (HelmStagingForm *self, GStrv others)
{
  guint length = g_strv_length (others);
  GStrv changes = g_renew (char *, others, length + N_FIELDS + 1);

  if (self->changed[FIELD_STAGE])
    changes[length++] = g_strconcat (keys[FIELD_STAGE], is_on (self) ? "=y" : "=n", NULL);
  for (int i = FIELD_INPUTS; i < N_FIELDS && is_on (self); i++)
    if (self->changed[i])
      changes[length++] = g_strchomp (
          g_strconcat (keys[i], "=", gtk_editable_get_text (GTK_EDITABLE (self->inputs[i])), NULL));
  changes[length] = NULL;
  return changes;
}

static char *
describe_blind (GStrv hosts)
{
  guint n_hosts = g_strv_length (hosts);
  g_autofree char *names = g_strjoinv (", ", hosts);

  if (n_hosts > MAX_HOSTS_NAMED)
    return g_strdup_printf (ngettext ("The job’s files cannot be seen on %u host",
                                      "The job’s files cannot be seen on %u hosts", n_hosts),
                            n_hosts);
  return g_strdup_printf (_ ("The job’s files cannot be seen on %s"), names);
}

void
helm_staging_form_show_preview (HelmStagingForm *self, GVariant *preview)
{
  g_auto (GStrv) blind = helm_dict_dup_texts (preview, "blind");
  gboolean offered = *helm_strv (blind) != NULL;
  g_autofree char *subtitle = offered ? describe_blind (blind) : NULL;

  adw_action_row_set_subtitle (self->row,
                               offered ? subtitle : _ ("The program goes along, and its output comes back"));
  gtk_widget_set_visible (self->warning, offered);
  gtk_widget_set_visible (GTK_WIDGET (self), offered || is_on (self) || self->changed[FIELD_STAGE]);
}

static void
helm_staging_form_class_init (HelmStagingFormClass *klass)
{
  changed_signal = g_signal_new ("changed", HELM_TYPE_STAGING_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
helm_staging_form_init (HelmStagingForm *self)
{
  const char *titles[N_FIELDS] = { _ ("Copy Files to the Hosts"), _ ("Inputs, Such as data,params.txt"),
                                   _ ("Results, Such as out,*.png") };
  GtkListBox *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);

  self->row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "title", titles[FIELD_STAGE], NULL);
  self->warning =
      g_object_new (GTK_TYPE_IMAGE, "icon-name", "dialog-warning-symbolic", "visible", FALSE, NULL);
  gtk_widget_add_css_class (self->warning, "warning");
  adw_action_row_add_suffix (self->row, self->warning);
  self->inputs[FIELD_STAGE] = helm_action_row_add_switch (self->row);
  g_signal_connect (self->inputs[FIELD_STAGE], "notify::active", G_CALLBACK (on_changed), self);
  gtk_list_box_append (list, GTK_WIDGET (self->row));
  for (int i = FIELD_INPUTS; i < N_FIELDS; i++)
    {
      self->inputs[i] = g_object_new (ADW_TYPE_ENTRY_ROW, "title", titles[i], NULL);
      g_object_bind_property (self->inputs[FIELD_STAGE], "active", self->inputs[i], "visible",
                              G_BINDING_SYNC_CREATE);
      g_signal_connect (self->inputs[i], "notify::text", G_CALLBACK (on_changed), self);
      gtk_list_box_append (list, self->inputs[i]);
    }
  gtk_widget_add_css_class (GTK_WIDGET (list), "boxed-list");
  g_object_set (self, "child", list, "visible", FALSE, NULL);
}
