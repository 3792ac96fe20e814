#include "config.h"

#include "common/text.h"
#include "ui/clusters/abilities.h"
#include "ui/submit/options-form.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  const HelmJobOption *option;
  GtkWidget *input; /* an editable or a switch */
  gboolean changed;
} Field;

struct _HelmOptionsForm
{
  GtkBox parent_instance;
  GArray *fields;
  gboolean filling;
};

G_DEFINE_FINAL_TYPE (HelmOptionsForm, helm_options_form, GTK_TYPE_BOX)

static guint changed_signal;

static Field *
field_at (HelmOptionsForm *self, guint index)
{
  return &g_array_index (self->fields, Field, index);
}

static void
on_changed (GtkWidget *input, GParamSpec *pspec, HelmOptionsForm *self)
{
  if (self->filling)
    return;
  for (guint i = 0; i < self->fields->len; i++)
    field_at (self, i)->changed |= field_at (self, i)->input == input;
  g_signal_emit (self, changed_signal, 0);
}

static void
fill (HelmOptionsForm *self, Field *field, const char *value)
{
  g_autofree char *text = g_utf8_make_valid (helm_or_empty (value), -1);

  self->filling = TRUE;
  if (GTK_IS_SWITCH (field->input))
    gtk_switch_set_active (GTK_SWITCH (field->input), g_str_equal (text, "y"));
  else if (!g_str_equal (gtk_editable_get_text (GTK_EDITABLE (field->input)), text))
    gtk_editable_set_text (GTK_EDITABLE (field->input), text);
  self->filling = FALSE;
}

void
helm_options_form_show_job (HelmOptionsForm *self, const HelmJobSpec *spec)
{
  g_auto (GStrv) values = helm_job_options_read (spec);

  for (guint i = 0; i < self->fields->len; i++)
    if (!field_at (self, i)->changed)
      fill (self, field_at (self, i), helm_pairs_get (values, field_at (self, i)->option->key));
}

void
helm_options_form_set_changes (HelmOptionsForm *self, char *const *changes)
{
  for (guint i = 0; i < self->fields->len; i++)
    {
      const char *value = helm_pairs_get (changes, field_at (self, i)->option->key);

      field_at (self, i)->changed = value != NULL;
      fill (self, field_at (self, i), value);
    }
}

static const char *
get_value (const Field *field)
{
  if (!GTK_IS_SWITCH (field->input))
    return gtk_editable_get_text (GTK_EDITABLE (field->input));
  if (gtk_switch_get_active (GTK_SWITCH (field->input)))
    return "y";
  return field->option->kind == HELM_VALUE_CHOICE ? "n" : "";
}

GStrv
helm_options_form_dup_changes (HelmOptionsForm *self)
{
  GStrv changes = g_new0 (char *, self->fields->len + 1);

  for (guint i = 0, n = 0; i < self->fields->len; i++)
    if (field_at (self, i)->changed)
      {
        g_autofree char *value = g_strdup (get_value (field_at (self, i)));

        changes[n++] = g_strconcat (field_at (self, i)->option->key, "=", g_strstrip (value), NULL);
      }
  return changes;
}

static GtkWidget *
add_row (HelmOptionsForm *self, const HelmJobOption *option)
{
  g_autofree char *title = option->kind == HELM_VALUE_WORDS
                               ? g_strdup (_ (option->title))
                               : g_strdup_printf ("%s (%s)", _ (option->title), option->key);
  gboolean is_switch = option->kind >= HELM_VALUE_YES;
  GtkWidget *row = g_object_new (is_switch ? ADW_TYPE_ACTION_ROW : ADW_TYPE_ENTRY_ROW, "use-markup", FALSE,
                                 "title", title, NULL);
  Field field = { option, is_switch ? helm_action_row_add_switch (ADW_ACTION_ROW (row)) : row };

  g_signal_connect (field.input, is_switch ? "notify::active" : "notify::text", G_CALLBACK (on_changed),
                    self);
  g_array_append_val (self->fields, field);
  return row;
}

void
helm_options_form_build (HelmOptionsForm *self, HelmForm form)
{
  AdwPreferencesGroup *group = NULL;

  for (const HelmJobOption *option = helm_job_options (); option->key; option++)
    {
      if (option->heading)
        {
          group = g_object_new (ADW_TYPE_PREFERENCES_GROUP, "title", _ (option->heading), NULL);
          gtk_box_append (GTK_BOX (self), GTK_WIDGET (group));
        }
      if (option->forms & form)
        adw_preferences_group_add (group, add_row (self, option));
    }
}

void
helm_options_form_require (HelmOptionsForm *self, HelmGridModel *grid, const char *request)
{
  for (guint i = 0; i < self->fields->len; i++)
    {
      g_autofree char *variety = g_strconcat (request, "/", field_at (self, i)->option->key, NULL);

      helm_widget_require (gtk_widget_get_ancestor (field_at (self, i)->input, GTK_TYPE_LIST_BOX_ROW), grid,
                           variety);
    }
}

static void
helm_options_form_finalize (GObject *object)
{
  g_array_unref (HELM_OPTIONS_FORM (object)->fields);
  G_OBJECT_CLASS (helm_options_form_parent_class)->finalize (object);
}

static void
helm_options_form_class_init (HelmOptionsFormClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_options_form_finalize;
  changed_signal = g_signal_new ("changed", HELM_TYPE_OPTIONS_FORM, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
helm_options_form_init (HelmOptionsForm *self)
{
  self->fields = g_array_new (FALSE, FALSE, sizeof (Field));
  g_object_set (self, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 18, NULL);
}
