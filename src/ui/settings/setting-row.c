#include "config.h"

#include "common/text.h"
#include "ui/settings/captions.h"
#include "ui/settings/setting-row.h"

#include <glib/gi18n-lib.h>

#define NARROW_CHARS 10
#define WIDE_CHARS 22

struct _HelmSettingRow
{
  AdwPreferencesRow parent_instance;
  GtkLabel *title;
  GtkLabel *key;
  GtkLabel *help;
  GtkLabel *problem;
  GtkBox *controls;
  GtkWidget *apply;

  const HelmSetting *setting;
  GtkWidget *control;
  GStrv choices;
  char *stored;
  gboolean instant;
  gboolean reverting;
};

G_DEFINE_FINAL_TYPE (HelmSettingRow, helm_setting_row, ADW_TYPE_PREFERENCES_ROW)

static guint commit_signal;

const HelmSetting *
helm_setting_row_get_setting (HelmSettingRow *self)
{
  return self->setting;
}

GtkEditable *
helm_setting_row_get_entry (HelmSettingRow *self)
{
  return GTK_EDITABLE (self->control);
}

const char *
helm_setting_row_get_text (HelmSettingRow *self)
{
  if (GTK_IS_SWITCH (self->control))
    return gtk_switch_get_active (GTK_SWITCH (self->control)) ? "true" : "false";
  if (GTK_IS_DROP_DOWN (self->control))
    return self->choices[gtk_drop_down_get_selected (GTK_DROP_DOWN (self->control))];
  return gtk_editable_get_text (GTK_EDITABLE (self->control));
}

gboolean
helm_setting_row_is_edited (HelmSettingRow *self)
{
  return !g_str_equal (helm_setting_row_get_text (self), self->stored);
}

void
helm_setting_row_show_problem (HelmSettingRow *self, const char *problem)
{
  helm_label_show (self->problem, problem);
  helm_widget_set_style (self->control, "error", problem != NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->control), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  problem ? problem : _ (self->setting->help), -1);
}

static void
on_commit (HelmSettingRow *self)
{
  g_signal_emit (self, commit_signal, 0);
}

static void
on_edited (HelmSettingRow *self)
{
  gboolean typed = GTK_IS_ENTRY (self->control);

  helm_setting_row_show_problem (self, NULL);
  gtk_widget_set_visible (self->apply, self->instant && typed && helm_setting_row_is_edited (self));
  if (self->instant && !typed && !self->reverting)
    on_commit (self);
}

void
helm_setting_row_revert (HelmSettingRow *self)
{
  self->reverting = TRUE;
  if (GTK_IS_SWITCH (self->control))
    gtk_switch_set_active (GTK_SWITCH (self->control), g_str_equal (self->stored, "true"));
  else if (GTK_IS_ENTRY (self->control) && helm_setting_row_is_edited (self))
    gtk_editable_set_text (GTK_EDITABLE (self->control), self->stored);
  for (guint i = 0; self->choices && self->choices[i]; i++)
    if (g_str_equal (self->choices[i], self->stored))
      gtk_drop_down_set_selected (GTK_DROP_DOWN (self->control), i);
  on_edited (self);
  self->reverting = FALSE;
}

void
helm_setting_row_set_stored (HelmSettingRow *self, const char *value)
{
  gboolean edited = self->stored && helm_setting_row_is_edited (self);

  g_free (self->stored);
  /* An empty entry means the default, which is not always the empty list. */
  self->stored = g_strdup (*value || !*self->setting->fallback ? value : "NONE");
  if (!edited || !helm_setting_row_is_edited (self))
    helm_setting_row_revert (self);
}

static void
make_control (HelmSettingRow *self)
{
  HelmSettingType type = self->setting->type;
  gboolean numeric = type >= HELM_SETTING_INT && type <= HELM_SETTING_MEMORY;
  const char *edit_signal = "changed";

  if (type == HELM_SETTING_BOOL)
    {
      self->control = gtk_switch_new ();
      edit_signal = "notify::active";
    }
  else if (type == HELM_SETTING_CHOICE)
    {
      self->choices = helm_split_list (self->setting->choices);
      self->control = gtk_drop_down_new_from_strings (helm_strv (self->choices));
      edit_signal = "notify::selected";
    }
  else
    {
      self->control = g_object_new (GTK_TYPE_ENTRY, "width-chars", NARROW_CHARS, "max-width-chars",
                                    numeric ? NARROW_CHARS : WIDE_CHARS, "placeholder-text",
                                    self->setting->fallback, "truncate-multiline", TRUE, NULL);
      if (!numeric)
        gtk_editable_set_width_chars (GTK_EDITABLE (self->control), WIDE_CHARS - 4);
      g_signal_connect_swapped (self->control, "activate", G_CALLBACK (on_commit), self);
    }
  g_signal_connect_swapped (self->control, edit_signal, G_CALLBACK (on_edited), self);
  gtk_box_append (self->controls, self->control);
}

static char *
describe (const HelmSetting *setting)
{
  const char *help = _ (setting->help);

  if (setting->type == HELM_SETTING_TIME)
    return g_strdup_printf (_ ("%s (seconds or H:M:S)"), help);
  if (setting->type == HELM_SETTING_PAIRS)
    return g_strdup_printf (_ ("%s (NAME=VALUE,…)"), help);
  if (setting->type == HELM_SETTING_ALLOCATION)
    return g_strdup_printf ("%s (%s)", help, setting->choices);
  return g_strdup (help);
}

HelmSettingRow *
helm_setting_row_new (const HelmSetting *setting, gboolean instant)
{
  HelmSettingRow *self = g_object_new (HELM_TYPE_SETTING_ROW, NULL);
  const char *title = helm_setting_get_caption (setting).title;
  g_autofree char *help = describe (setting);

  self->setting = setting;
  self->instant = instant;
  make_control (self);
  helm_label_show (self->title, title);
  helm_label_show (self->key, setting->name);
  helm_label_show (self->help, help);
  helm_widget_set_accessible_name (self->control, "%s (%s)", title, setting->name);
  helm_widget_set_accessible_name (self->apply, _ ("Apply %s"), title);
  helm_setting_row_set_stored (self, setting->fallback);
  return self;
}

GtkWidget *
helm_setting_row_get_controls (HelmSettingRow *self)
{
  return GTK_WIDGET (self->controls);
}

static gboolean
helm_setting_row_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (HELM_SETTING_ROW (widget)->control);
}

/* The row itself is no stop for the Tab key. */
static gboolean
helm_setting_row_focus (GtkWidget *widget, GtkDirectionType direction)
{
  return gtk_widget_child_focus (gtk_list_box_row_get_child (GTK_LIST_BOX_ROW (widget)), direction);
}

static void
helm_setting_row_finalize (GObject *object)
{
  g_strfreev (HELM_SETTING_ROW (object)->choices);
  g_free (HELM_SETTING_ROW (object)->stored);
  G_OBJECT_CLASS (helm_setting_row_parent_class)->finalize (object);
}

static void
helm_setting_row_class_init (HelmSettingRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_setting_row_finalize;
  widget_class->grab_focus = helm_setting_row_grab_focus;
  widget_class->focus = helm_setting_row_focus;
  commit_signal =
      g_signal_new ("commit", HELM_TYPE_SETTING_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/setting-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmSettingRow, title);
  gtk_widget_class_bind_template_child (widget_class, HelmSettingRow, key);
  gtk_widget_class_bind_template_child (widget_class, HelmSettingRow, help);
  gtk_widget_class_bind_template_child (widget_class, HelmSettingRow, problem);
  gtk_widget_class_bind_template_child (widget_class, HelmSettingRow, controls);
  gtk_widget_class_bind_template_child (widget_class, HelmSettingRow, apply);
  gtk_widget_class_bind_template_callback (widget_class, on_commit);
}

static void
helm_setting_row_init (HelmSettingRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
