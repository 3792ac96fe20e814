#include "config.h"

#include "ui/roles/access-page.h"
#include "ui/settings/formula-editor.h"
#include "ui/settings/object-list.h"
#include "ui/settings/settings-page.h"

#include <glib/gi18n-lib.h>

#define MAX_WIDTH 720

static const struct
{
  HelmNoun noun;
  const char *tab;
  const char *title;
  const char *description;
} lists[] = {
  { HELM_NOUN_PE, N_ ("Parallel"), N_ ("Parallel Environments"),
    N_ ("How the slots of a parallel job are spread over hosts. Jobs choose one with “-pe NAME SLOTS”.") },
  { HELM_NOUN_RESOURCE, N_ ("Resources"), N_ ("Resources"),
    N_ ("What jobs ask for with “-l NAME=VALUE”. Give the amounts in the settings of the grid, a host or a queue.") },
  { HELM_NOUN_HOSTGROUP, N_ ("Groups"), N_ ("Host Groups"),
    N_ ("Names for sets of hosts, for use in queues. @allhosts always holds every host.") },
  { HELM_NOUN_CALENDAR, N_ ("Calendars"), N_ ("Calendars"),
    N_ ("When hosts and queues take jobs, such as at night. Name one in the settings of a host or a queue.") },
};

struct _HelmSettingsPage
{
  AdwBin parent_instance;
  GtkStack *stack;
};

G_DEFINE_FINAL_TYPE (HelmSettingsPage, helm_settings_page, ADW_TYPE_BIN)

void
helm_stack_add_scrolling (GtkStack *stack, GtkWidget *content, const char *tab)
{
  GtkWidget *clamp = g_object_new (ADW_TYPE_CLAMP, "maximum-size", MAX_WIDTH, "tightening-threshold",
                                   MAX_WIDTH, "child", content, NULL);
  GtkWidget *viewport = g_object_new (GTK_TYPE_VIEWPORT, "scroll-to-focus", TRUE, "child", clamp, NULL);

  gtk_widget_add_css_class (content, "page-margins");
  gtk_stack_add_titled (
      stack,
      g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child", viewport, NULL),
      NULL, tab);
}

GtkWidget *
helm_settings_page_new (HelmGridModel *grid)
{
  HelmSettingsPage *self = g_object_new (HELM_TYPE_SETTINGS_PAGE, NULL);

  gtk_stack_add_titled (self->stack, helm_formula_editor_new (grid), NULL, _ ("Formula"));
  helm_stack_add_scrolling (
      self->stack, GTK_WIDGET (helm_object_form_new (grid, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, TRUE)),
      _ ("Grid"));
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    helm_stack_add_scrolling (
        self->stack, helm_object_list_new (grid, lists[i].noun, _ (lists[i].title), _ (lists[i].description)),
        _ (lists[i].tab));
  helm_access_page_add_to (self->stack, grid);
  return GTK_WIDGET (self);
}

static void
helm_settings_page_class_init (HelmSettingsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/settings-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmSettingsPage, stack);
}

static void
helm_settings_page_init (HelmSettingsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
