#include "config.h"

#include "ui/lending/week-editor.h"
#include "ui/lending/week-grid.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

#define NIGHTS_AND_WEEKENDS "mon-fri=8-18=suspended"

#define HELM_TYPE_WEEK_EDITOR (helm_week_editor_get_type ())
G_DECLARE_FINAL_TYPE (HelmWeekEditor, helm_week_editor, HELM, WEEK_EDITOR, AdwBin)

struct _HelmWeekEditor
{
  AdwBin parent_instance;
  HelmWeekGrid *grid;
  GtkToggleButton *on;
  GtkToggleButton *off;
  GtkToggleButton *suspended;
  GtkEditable *entry; /* in the same form */
};

G_DEFINE_FINAL_TYPE (HelmWeekEditor, helm_week_editor, ADW_TYPE_BIN)

/* While the text is half typed, the grid keeps its last picture and cannot overwrite the text. */
static void
on_typed (HelmWeekEditor *self)
{
  g_autoptr (HelmCalendar) calendar = helm_calendar_parse ("", gtk_editable_get_text (self->entry), NULL);

  gtk_widget_set_sensitive (GTK_WIDGET (self->grid), calendar != NULL);
  gtk_widget_set_opacity (GTK_WIDGET (self->grid), calendar ? 1 : 0.4);
  if (calendar)
    helm_week_grid_show (self->grid, calendar);
}

static void
on_painted (HelmWeekEditor *self)
{
  g_autofree char *text = helm_week_grid_dup_text (self->grid);

  gtk_editable_set_text (self->entry, text);
}

static void
on_brush (HelmWeekEditor *self)
{
  HelmCalendarState closed =
      gtk_toggle_button_get_active (self->off) ? HELM_CALENDAR_OFF : HELM_CALENDAR_SUSPENDED;

  helm_week_grid_set_brush (self->grid, gtk_toggle_button_get_active (self->on) ? HELM_CALENDAR_ON : closed);
}

static void
on_preset (HelmWeekEditor *self)
{
  gtk_editable_set_text (self->entry, NIGHTS_AND_WEEKENDS);
}

GtkWidget *
helm_week_editor_new (GtkEditable *entry)
{
  HelmWeekEditor *self = g_object_new (HELM_TYPE_WEEK_EDITOR, NULL);

  self->entry = entry;
  g_signal_connect_object (entry, "changed", G_CALLBACK (on_typed), self, G_CONNECT_SWAPPED);
  on_typed (self);
  return GTK_WIDGET (self);
}

static void
helm_week_editor_class_init (HelmWeekEditorClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (HELM_TYPE_WEEK_GRID);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("lending/week-editor"));
  gtk_widget_class_bind_template_child (widget_class, HelmWeekEditor, grid);
  gtk_widget_class_bind_template_child (widget_class, HelmWeekEditor, on);
  gtk_widget_class_bind_template_child (widget_class, HelmWeekEditor, off);
  gtk_widget_class_bind_template_child (widget_class, HelmWeekEditor, suspended);
  gtk_widget_class_bind_template_callback (widget_class, on_painted);
  gtk_widget_class_bind_template_callback (widget_class, on_brush);
  gtk_widget_class_bind_template_callback (widget_class, on_preset);
}

/* The brushes are the grid's legend too. */
static void
label_brush (GtkToggleButton *button, HelmCalendarState state, const char *style)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *swatch =
      g_object_new (GTK_TYPE_LABEL, "label", helm_calendar_state_get_sign (state), "valign", GTK_ALIGN_CENTER,
                    "css-classes", (const char *[]){ "calendar-swatch", style, NULL }, NULL);

  gtk_box_append (GTK_BOX (box), swatch);
  gtk_box_append (GTK_BOX (box), gtk_label_new (helm_calendar_state_get_title (state)));
  gtk_button_set_child (GTK_BUTTON (button), box);
  helm_widget_set_accessible_name (button, "%s", helm_calendar_state_get_title (state));
}

static void
helm_week_editor_init (HelmWeekEditor *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  label_brush (self->on, HELM_CALENDAR_ON, "on");
  label_brush (self->off, HELM_CALENDAR_OFF, "off");
  label_brush (self->suspended, HELM_CALENDAR_SUSPENDED, "suspended");
  gtk_toggle_button_set_active (self->off, TRUE);
}
