#include "config.h"

#include "ui/clusters/abilities.h"
#include "ui/clusters/stale-banner.h"
#include "ui/fairness/fairness-page.h"
#include "ui/grid-actions.h"
#include "ui/grids/switcher.h"
#include "ui/history/history-page.h"
#include "ui/hosts/add-hosts-dialog.h"
#include "ui/hosts/hosts-page.h"
#include "ui/jobs/jobs-page.h"
#include "ui/model/status.h"
#include "ui/notifier.h"
#include "ui/overview/overview-page.h"
#include "ui/preferences-dialog.h"
#include "ui/preferences.h"
#include "ui/queues/queues-page.h"
#include "ui/roles/rights.h"
#include "ui/settings/settings-page.h"
#include "ui/submit/submit-dialog.h"
#include "ui/window.h"

#include <glib/gi18n-lib.h>

typedef enum
{
  PAGE_OVERVIEW,
  PAGE_HOSTS,
  PAGE_JOBS,
  PAGE_QUEUES,
  PAGE_HISTORY,
  PAGE_FAIRNESS,
  PAGE_SETTINGS,
  N_PAGES,
} Page;

static const struct
{
  const char *name;
  const char *title;
  const char *icon;
  GtkWidget *(*create) (HelmGridModel *grid);
} pages[N_PAGES] = {
  { "overview", N_ ("Overview"), "helm-overview-symbolic", helm_overview_page_new },
  { "hosts", N_ ("Hosts"), "helm-hosts-symbolic", helm_hosts_page_new },
  { "jobs", N_ ("Jobs"), "helm-jobs-symbolic", helm_jobs_page_new },
  { "queues", N_ ("Queues"), "helm-queues-symbolic", helm_queues_page_new },
  { "history", N_ ("History"), "helm-history-symbolic", helm_history_page_new },
  { "fairness", N_ ("Fairness"), "helm-fairness-symbolic", helm_fairness_page_new },
  { "settings", N_ ("Settings"), "emblem-system-symbolic", helm_settings_page_new },
};

struct _HelmWindow
{
  AdwApplicationWindow parent_instance;
  AdwFlap *flap;
  AdwBin *grid_title;
  GtkListBox *sidebar;
  GtkLabel *usage;
  GtkProgressBar *usage_bar;
  AdwWindowTitle *page_title;
  GtkWidget *banner;
  GtkLabel *banner_text;
  GtkButton *banner_button;
  AdwToastOverlay *toasts;
  GtkStack *content;
  GtkStack *stack;
  GtkWidget *pages[N_PAGES];
  GtkLabel *counts[N_PAGES];
  Page page;
  AdwToast *toast;

  HelmGridModel *grid;
  HelmNotifier *notifier;
  GCancellable *cancellable;
  GtkWindow *add_hosts_dialog;
  GtkWindow *submit_dialog;
};

G_DEFINE_FINAL_TYPE (HelmWindow, helm_window, ADW_TYPE_APPLICATION_WINDOW)

static void
dismiss_toast (HelmWindow *self)
{
  if (self->toast)
    adw_toast_dismiss (self->toast);
}

static void
on_toast_dismissed (HelmWindow *self, AdwToast *toast)
{
  if (self->toast == toast)
    g_clear_object (&self->toast);
}

/* A toast answers what the user has just done, so it replaces the last one. */
void
helm_window_add_toast (HelmWindow *self, AdwToast *toast)
{
  dismiss_toast (self);
  g_set_object (&self->toast, toast);
  g_signal_connect_object (toast, "dismissed", G_CALLBACK (on_toast_dismissed), self, G_CONNECT_SWAPPED);
  adw_toast_overlay_add_toast (self->toasts, toast);
}

/* A page is made when it is first shown, which keeps the launch short. */
static void
on_page_selected (HelmWindow *self, GtkListBoxRow *row)
{
  if (!row || !self->grid)
    return;
  dismiss_toast (self);
  self->page = gtk_list_box_row_get_index (row);
  if (!self->pages[self->page])
    {
      self->pages[self->page] = pages[self->page].create (self->grid);
      gtk_stack_add_child (self->stack, self->pages[self->page]);
    }
  gtk_stack_set_visible_child (self->stack, self->pages[self->page]);
  adw_window_title_set_title (self->page_title, _ (pages[self->page].title));
}

static void
on_page_activated (HelmWindow *self)
{
  if (adw_flap_get_folded (self->flap))
    adw_flap_set_reveal_flap (self->flap, FALSE);
}

static void
show_page (HelmWindow *self, int page)
{
  gtk_list_box_select_row (self->sidebar, gtk_list_box_get_row_at_index (self->sidebar, page));
}

static void
add_page (HelmWindow *self, Page page)
{
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "spacing", 12, NULL);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);

  self->counts[page] = g_object_new (GTK_TYPE_LABEL, "visible", FALSE, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (self->counts[page]), "dim-label");
  gtk_box_append (box, g_object_new (GTK_TYPE_IMAGE, "icon-name", pages[page].icon, "accessible-role",
                                     GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL));
  gtk_box_append (box, g_object_new (GTK_TYPE_LABEL, "label", _ (pages[page].title), "xalign", 0.0, "hexpand",
                                     TRUE, NULL));
  gtk_box_append (box, GTK_WIDGET (self->counts[page]));
  helm_widget_set_accessible_name (row, "%s", _ (pages[page].title));

  gtk_list_box_append (self->sidebar, row);
  if (page == PAGE_FAIRNESS)
    helm_widget_show_if_grid_has (row, self->grid, "share-list");
  if (page == PAGE_SETTINGS)
    helm_widget_require (row, self->grid, "object-list/settings");
}

/* The page that was open last, on another grid, may have nothing true to say about this one. */
static void
leave_refused_page (HelmWindow *self)
{
  GtkWidget *row = GTK_WIDGET (gtk_list_box_get_row_at_index (self->sidebar, self->page));

  if (!gtk_widget_get_visible (row) || !gtk_widget_get_sensitive (row))
    show_page (self, PAGE_OVERVIEW);
}

static void
show_count (HelmWindow *self, Page page, guint count)
{
  g_autofree char *text = count > 0 ? g_strdup_printf ("%u", count) : NULL;

  helm_label_show (self->counts[page], text);
}

static void
on_jobs_changed (HelmWindow *self)
{
  show_count (self, PAGE_JOBS, helm_grid_model_count_unfinished_jobs (self->grid));
}

static void
on_hosts_changed (HelmWindow *self)
{
  g_autofree char *usage = NULL;
  const HelmHostRow *host;
  gint64 used = 0, slots = 0;
  guint n_hosts;

  for (n_hosts = 0; (host = helm_item_list_get_row (helm_grid_model_get_hosts (self->grid), n_hosts));
       n_hosts++)
    {
      used += host->slots_used;
      slots +=
          host->state == HELM_HOST_UP && !host->closed && !host->reclaimed ? host->slots : host->slots_used;
    }
  usage = helm_describe_slots (used, slots);
  helm_label_show (self->usage, usage);
  gtk_progress_bar_set_fraction (self->usage_bar, slots > 0 ? (double) used / (double) slots : 0);
  show_count (self, PAGE_HOSTS, n_hosts);
}

static void
on_state_changed (HelmWindow *self, HelmUplink *uplink)
{
  HelmUplinkState state = helm_uplink_get_state (uplink);
  const char *problem = helm_uplink_get_problem (uplink);
  gboolean up = state == HELM_UPLINK_UP;
  gboolean stopped = state == HELM_UPLINK_STOPPED;
  g_autofree char *text = NULL;

  if (stopped)
    text = g_strdup (_ ("The master was stopped. No jobs start until it is back."));
  else if (problem)
    text = g_utf8_make_valid (problem, -1);
  else
    text = g_strdup (state == HELM_UPLINK_LOST ? _ ("The master is lost. Reconnecting…")
                                               : _ ("Connecting to the master…"));
  helm_label_show (self->banner_text, text);
  gtk_button_set_label (self->banner_button, stopped ? _ ("Start Master") : _ ("Try Again"));
  gtk_widget_set_visible (GTK_WIDGET (self->banner_button), stopped || problem);
  gtk_widget_set_visible (self->banner, !up);

  /* What was last known stays in sight, dimmed. */
  helm_widget_set_style (self->stack, "dim-label", !up);
  if (up)
    gtk_stack_set_visible_child (self->content, GTK_WIDGET (self->stack));
}

static void
present_dialog (HelmWindow *self, GtkWindow **dialog, GtkWindow *(*create) (HelmGridModel *grid))
{
  if (!*dialog)
    *dialog = create (self->grid);
  gtk_window_set_transient_for (*dialog, GTK_WINDOW (self));
  gtk_window_present (*dialog);
}

static void
on_add_hosts (GtkWidget *widget, const char *action, GVariant *host)
{
  HelmWindow *self = HELM_WINDOW (widget);

  if (helm_action_is_refused (self, self->grid, action))
    return;
  show_page (self, PAGE_HOSTS);
  present_dialog (self, &self->add_hosts_dialog, helm_add_hosts_dialog_new);
  if (host)
    helm_add_hosts_dialog_reconnect (HELM_ADD_HOSTS_DIALOG (self->add_hosts_dialog),
                                     g_variant_get_string (host, NULL));
}

static void
on_submit (GtkWidget *widget, const char *action, GVariant *path)
{
  HelmWindow *self = HELM_WINDOW (widget);

  if (helm_action_is_refused (self, self->grid, action))
    return;
  present_dialog (self, &self->submit_dialog, helm_submit_dialog_new);
  if (path)
    helm_submit_dialog_set_path (HELM_SUBMIT_DIALOG (self->submit_dialog), g_variant_get_bytestring (path));
}

static void
on_show_page (GtkWidget *widget, const char *action, GVariant *page)
{
  show_page (HELM_WINDOW (widget), g_variant_get_int32 (page));
  leave_refused_page (HELM_WINDOW (widget));
}

static void
on_show_job (GtkWidget *widget, const char *action, GVariant *id)
{
  HelmWindow *self = HELM_WINDOW (widget);

  show_page (self, PAGE_JOBS);
  helm_jobs_page_show_job (HELM_JOBS_PAGE (self->pages[PAGE_JOBS]), g_variant_get_int64 (id));
}

static void
on_show_host (GtkWidget *widget, const char *action, GVariant *name)
{
  HelmWindow *self = HELM_WINDOW (widget);

  show_page (self, PAGE_HOSTS);
  helm_hosts_page_show_host (HELM_HOSTS_PAGE (self->pages[PAGE_HOSTS]), g_variant_get_string (name, NULL));
}

static void
on_probe_link (GtkWidget *widget, const char *action, GVariant *hosts)
{
  HelmWindow *self = HELM_WINDOW (widget);

  show_page (self, PAGE_HOSTS);
  helm_hosts_page_probe_link (HELM_HOSTS_PAGE (self->pages[PAGE_HOSTS]), g_variant_get_string (hosts, NULL));
}

static void
on_search (GtkWidget *widget, const char *action, GVariant *parameter)
{
  HelmWindow *self = HELM_WINDOW (widget);

  show_page (self, PAGE_JOBS);
  helm_jobs_page_search (HELM_JOBS_PAGE (self->pages[PAGE_JOBS]));
}

static void
on_preferences (GtkWidget *widget, const char *action, GVariant *parameter)
{
  helm_preferences_dialog_present (GTK_WINDOW (widget), HELM_WINDOW (widget)->grid);
}

static void
save_state (HelmWindow *self)
{
  g_autofree char *state = NULL;
  int width, height;

  gtk_window_get_default_size (GTK_WINDOW (self), &width, &height);
  state = g_strdup_printf ("(%d, %d, %s, '%s')", width, height,
                           gtk_window_is_maximized (GTK_WINDOW (self)) ? "true" : "false",
                           pages[self->page].name);
  helm_preference_set ("window", "state", state);
}

static void
restore_state (HelmWindow *self)
{
  g_autofree char *text = helm_preference_dup ("window", "state", "");
  g_autoptr (GVariant) state = g_variant_parse (G_VARIANT_TYPE ("(iibs)"), text, NULL, NULL, NULL);
  const char *name = NULL;
  gboolean maximized;
  int width, height;
  int page = N_PAGES - 1;

  if (state)
    {
      g_variant_get (state, "(iib&s)", &width, &height, &maximized, &name);
      g_object_set (self, "default-width", CLAMP (width, 0, G_MAXINT16), "default-height",
                    CLAMP (height, 0, G_MAXINT16), "maximized", maximized, NULL);
    }
  while (page > 0 && g_strcmp0 (pages[page].name, name) != 0)
    page--;
  show_page (self, page);
  g_signal_connect (self, "unmap", G_CALLBACK (save_state), NULL);
}

GtkWindow *
helm_window_new (GtkApplication *application, HelmGridModel *grid)
{
  HelmWindow *self = g_object_new (HELM_TYPE_WINDOW, "application", application, NULL);

  self->grid = g_object_ref (grid);
  helm_accept_dropped_files (self, grid, "win.submit-file");
  self->notifier = helm_notifier_new (GTK_WINDOW (self), grid);
  helm_grid_actions_install (GTK_WINDOW (self), grid, self->cancellable);
  helm_stale_banner_insert (self->banner, grid, GTK_WIDGET (self->content));
  adw_bin_set_child (self->grid_title, helm_grid_switcher_new (grid));
  for (Page page = 0; page < N_PAGES; page++)
    add_page (self, page);
  restore_state (self);
  helm_widget_require_actions (self, grid);
  g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (leave_refused_page), self,
                           G_CONNECT_SWAPPED);

  g_signal_connect_swapped (grid, "jobs-changed", G_CALLBACK (on_jobs_changed), self);
  g_signal_connect_swapped (grid, "hosts-changed", G_CALLBACK (on_hosts_changed), self);
  g_signal_connect_swapped (helm_grid_model_get_uplink (grid), "state-changed", G_CALLBACK (on_state_changed),
                            self);
  return GTK_WINDOW (self);
}

static void
helm_window_dispose (GObject *object)
{
  HelmWindow *self = HELM_WINDOW (object);

  if (self->grid)
    {
      g_signal_handlers_disconnect_by_data (self->grid, self);
      g_signal_handlers_disconnect_by_data (helm_grid_model_get_uplink (self->grid), self);
    }
  helm_cancel (&self->cancellable);
  g_clear_pointer (&self->add_hosts_dialog, gtk_window_destroy);
  g_clear_pointer (&self->submit_dialog, gtk_window_destroy);
  g_clear_object (&self->toast);
  g_clear_object (&self->notifier);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_window_parent_class)->dispose (object);
}

static void
helm_window_class_init (HelmWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_window_dispose;
  gtk_widget_class_install_action (widget_class, "win.add-hosts", NULL, on_add_hosts);
  gtk_widget_class_install_action (widget_class, "win.reconnect-host", "s", on_add_hosts);
  gtk_widget_class_install_action (widget_class, "win.submit", NULL, on_submit);
  gtk_widget_class_install_action (widget_class, "win.submit-file", "ay", on_submit);
  gtk_widget_class_install_action (widget_class, "win.show-page", "i", on_show_page);
  gtk_widget_class_install_action (widget_class, "win.show-job", "x", on_show_job);
  gtk_widget_class_install_action (widget_class, "win.show-host", "s", on_show_host);
  gtk_widget_class_install_action (widget_class, "win.probe-link", "s", on_probe_link);
  gtk_widget_class_install_action (widget_class, "win.search", NULL, on_search);
  gtk_widget_class_install_action (widget_class, "win.preferences", NULL, on_preferences);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_comma, GDK_CONTROL_MASK, "win.preferences",
                                       NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_f, GDK_CONTROL_MASK, "win.search", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_n, GDK_CONTROL_MASK, "win.submit", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_h, GDK_CONTROL_MASK, "win.add-hosts", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_w, GDK_CONTROL_MASK, "window.close", NULL);
  for (int page = 0; page < N_PAGES; page++)
    gtk_widget_class_add_binding_action (widget_class, GDK_KEY_1 + page, GDK_ALT_MASK, "win.show-page", "i",
                                         page);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("window"));
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, flap);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, grid_title);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, sidebar);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, usage);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, usage_bar);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, page_title);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, banner);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, banner_text);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, banner_button);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, content);
  gtk_widget_class_bind_template_child (widget_class, HelmWindow, stack);
  gtk_widget_class_bind_template_callback (widget_class, on_page_selected);
  gtk_widget_class_bind_template_callback (widget_class, on_page_activated);
}

static void
helm_window_init (HelmWindow *self)
{
  g_autoptr (GPropertyAction) show_sidebar = NULL;

  self->cancellable = g_cancellable_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  show_sidebar = g_property_action_new ("show-sidebar", self->flap, "reveal-flap");
  g_action_map_add_action (G_ACTION_MAP (self), G_ACTION (show_sidebar));
}
