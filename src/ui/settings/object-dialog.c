#include "config.h"

#include "ui/roles/rights.h"
#include "ui/settings/object-dialog.h"

#include <glib/gi18n-lib.h>

#define HELM_TYPE_OBJECT_DIALOG (helm_object_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmObjectDialog, helm_object_dialog, HELM, OBJECT_DIALOG, AdwWindow)

struct _HelmObjectDialog
{
  AdwWindow parent_instance;
  GtkButton *save;
  GtkLabel *problem;
  GtkBox *content;
  GtkWidget *name_group;
  GtkEditable *name;

  HelmObjectForm *form;
  HelmNoun noun;
};

G_DEFINE_FINAL_TYPE (HelmObjectDialog, helm_object_dialog, ADW_TYPE_WINDOW)

const char *
helm_noun_get_add_title (HelmNoun noun)
{
  static const char *const titles[HELM_N_NOUNS] = {
    [HELM_NOUN_HOSTGROUP] = N_ ("New Host Group"),    [HELM_NOUN_QUEUE] = N_ ("New Queue"),
    [HELM_NOUN_PE] = N_ ("New Parallel Environment"), [HELM_NOUN_RESOURCE] = N_ ("New Resource"),
    [HELM_NOUN_CALENDAR] = N_ ("New Calendar"),       [HELM_NOUN_PROJECT] = N_ ("New Project"),
    [HELM_NOUN_USER] = N_ ("New User Entry"),         [HELM_NOUN_QUOTA] = N_ ("New Quota"),
    [HELM_NOUN_USERSET] = N_ ("New Access List"),
  };

  return titles[noun] ? _ (titles[noun]) : helm_noun_name (noun);
}

static void
on_refused (HelmObjectDialog *self, const char *problem)
{
  helm_label_show (self->problem, problem);
}

static void
on_save (HelmObjectDialog *self)
{
  g_autofree char *typed = g_strstrip (g_strdup (gtk_editable_get_text (self->name)));
  g_autofree char *name =
      g_strconcat (self->noun == HELM_NOUN_HOSTGROUP && typed[0] != '@' ? "@" : "", typed, NULL);
  gboolean adding = gtk_widget_get_visible (self->name_group);

  helm_label_show (self->problem, NULL);
  if (adding && !*typed)
    {
      helm_label_show (self->problem, _ ("Give it a name."));
      gtk_widget_grab_focus (GTK_WIDGET (self->name));
    }
  else
    helm_object_form_save (self->form, adding ? name : NULL);
}

static void
present (gpointer widget, HelmGridModel *grid, HelmNoun noun, const char *name, const char *title,
         gboolean adding)
{
  HelmObjectDialog *self = g_object_new (HELM_TYPE_OBJECT_DIALOG, "title", title, "transient-for",
                                         gtk_widget_get_root (widget), NULL);

  self->noun = noun;
  self->form = helm_object_form_new (grid, noun, name, FALSE);
  gtk_box_append (self->content, GTK_WIDGET (self->form));
  gtk_widget_set_visible (self->name_group, adding);
  gtk_button_set_label (self->save, adding ? _ ("_Add") : _ ("_Save"));
  helm_widget_require (self->save, grid, adding ? "object-add" : "object-set");
  helm_label_show (self->problem, helm_grid_get_refusal (grid, adding ? "object-add" : "object-set"));
  g_signal_connect_swapped (self->form, "saved", G_CALLBACK (gtk_window_destroy), self);
  g_signal_connect_swapped (self->form, "refused", G_CALLBACK (on_refused), self);
  gtk_widget_child_focus (GTK_WIDGET (self->content), GTK_DIR_TAB_FORWARD);
  gtk_window_present (GTK_WINDOW (self));
}

void
helm_object_dialog_add (gpointer widget, HelmGridModel *grid, HelmNoun noun, const char *original)
{
  present (widget, grid, noun, original, helm_noun_get_add_title (noun), TRUE);
}

void
helm_object_dialog_edit (gpointer widget, HelmGridModel *grid, HelmNoun noun, const char *name)
{
  g_autofree char *title = g_strdup_printf (_ ("Edit %s"), name);

  present (widget, grid, noun, name, title, FALSE);
}

static void
helm_object_dialog_class_init (HelmObjectDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/object-dialog"));
  gtk_widget_class_bind_template_child (widget_class, HelmObjectDialog, save);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectDialog, problem);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectDialog, content);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectDialog, name_group);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectDialog, name);
  gtk_widget_class_bind_template_callback (widget_class, on_save);
}

static void
helm_object_dialog_init (HelmObjectDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
