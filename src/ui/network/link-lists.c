#include "config.h"

#include "common/network.h"
#include "common/text.h"
#include "ui/clusters/abilities.h"
#include "ui/network/link-lists.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

#define MAX_ROWS 12

static void
empty_list (GtkListBox *list)
{
  for (GtkListBoxRow *row; (row = gtk_list_box_get_row_at_index (list, 0));)
    gtk_list_box_remove (list, GTK_WIDGET (row));
}

static AdwActionRow *
add_row (GtkListBox *list, const char *title, const char *subtitle)
{
  g_autofree char *title_markup = g_markup_escape_text (title, -1);
  g_autofree char *subtitle_markup = g_markup_escape_text (subtitle, -1);
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title_markup, "subtitle", subtitle_markup,
                                    "title-lines", 3, "subtitle-lines", 5, NULL);

  gtk_list_box_append (list, GTK_WIDGET (row));
  return row;
}

static void
add_rest (GtkListBox *list, gsize n_all, const char *verb)
{
  g_autofree char *title = NULL;
  g_autofree char *subtitle = NULL;

  if (n_all <= MAX_ROWS)
    return;
  title = g_strdup_printf (_ ("And %u more"), (guint) (n_all - MAX_ROWS));
  subtitle = g_strdup_printf (_ ("“gridhelmctl network %s” lists them all."), verb);
  add_row (list, title, subtitle);
}

static void
add_icon (AdwActionRow *row, const char *name, const char *style)
{
  GtkWidget *icon = g_object_new (GTK_TYPE_IMAGE, "icon-name", name, "accessible-role",
                                  GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);

  gtk_widget_add_css_class (icon, style);
  adw_action_row_add_prefix (row, icon);
}

/* Problems */

static void
update_switch (GtkButton *button, HelmGridModel *grid)
{
  const char *name = g_object_get_data (G_OBJECT (button), "host");
  const HelmHostRow *host = helm_grid_model_find_host (grid, name);
  gboolean enabled = !host || host->enabled;
  g_autofree char *label = g_strdup_printf (enabled ? _ ("Disable %s") : _ ("Enable %s"), name);

  if (g_strcmp0 (label, gtk_button_get_label (button)) == 0)
    return;
  gtk_button_set_label (button, label);
  g_object_set (gtk_button_get_child (button), "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 22, NULL);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "(ssb)", "", name, !enabled);
}

static GtkWidget *
new_switch (const char *host, HelmGridModel *grid)
{
  GtkWidget *button = gtk_button_new ();

  g_object_set_data_full (G_OBJECT (button), "host", g_strdup (host), g_free);
  g_signal_connect_object (grid, "hosts-changed", G_CALLBACK (update_switch), button, G_CONNECT_SWAPPED);
  update_switch (GTK_BUTTON (button), grid);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "grid.use-host");
  helm_widget_require (button, grid, "host-enable");
  return button;
}

static void
add_problem (GtkListBox *list, const HelmLinkProblem *problem, HelmGridModel *grid)
{
  AdwActionRow *row = add_row (list, problem->summary, problem->evidence);
  GtkBox *buttons = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 6,
                                  "valign", GTK_ALIGN_CENTER, "margin-top", 8, "margin-bottom", 8, NULL);
  g_auto (GStrv) hosts = helm_split_list (problem->hosts);
  gboolean failed = problem->state == HELM_LINK_FAILED;

  add_icon (row, failed ? "dialog-error-symbolic" : "dialog-warning-symbolic", failed ? "error" : "warning");
  for (const char *const *host = helm_strv (hosts); *host; host++)
    gtk_box_append (buttons, new_switch (*host, grid));
  adw_action_row_add_suffix (row, GTK_WIDGET (buttons));
  if (!*problem->from)
    return;
  gtk_list_box_row_set_activatable (GTK_LIST_BOX_ROW (row), TRUE);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "(ss)", problem->from, problem->to);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "network.choose");
}

void
helm_list_link_problems (GtkListBox *list, const HelmTable *problems, HelmGridModel *grid)
{
  empty_list (list);
  for (gsize i = 0; i < MIN (problems->n_rows, MAX_ROWS); i++)
    add_problem (list, helm_table_row (problems, HelmLinkProblem, i), grid);
  add_rest (list, problems->n_rows, "problems");
}

/* Groups */

static void
append_item (GString *text, const char *item)
{
  g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", item);
}

static void
add_group (GtkListBox *list, const HelmTable *members, gint64 group)
{
  g_autoptr (GString) hosts = g_string_new (NULL);
  g_autofree char *title = g_strdup_printf (_ ("Group %d"), (int) group);

  for (gsize i = 0; i < members->n_rows; i++)
    if (helm_table_row (members, HelmMember, i)->group == group)
      append_item (hosts, helm_table_row (members, HelmMember, i)->host);
  add_row (list, title, hosts->str);
}

void
helm_list_close_groups (GtkListBox *list, const HelmTable *members, HelmGridModel *grid)
{
  gint64 n_groups = 0;
  gsize n_left_out = 0;

  empty_list (list);
  for (gsize i = 0; i < members->n_rows; i++)
    n_groups = MAX (n_groups, helm_table_row (members, HelmMember, i)->group);
  for (gint64 group = 1; group <= MIN (n_groups, MAX_ROWS); group++)
    add_group (list, members, group);
  add_rest (list, n_groups, "groups");
  for (gsize i = 0; i < members->n_rows; i++)
    {
      const HelmMember *member = helm_table_row (members, HelmMember, i);

      if (*member->reason && n_left_out++ < MAX_ROWS)
        add_icon (add_row (list, member->host, member->reason), "dialog-information-symbolic", "dim-label");
    }
  add_rest (list, n_left_out, "groups");
}

/* Shared links */

/* Returns the index of the next trial's first row. */
static gsize
add_trial (GtkListBox *list, const HelmTable *sharing, gsize first)
{
  g_autoptr (GString) pairs = g_string_new (NULL);
  g_autofree char *alone = NULL;
  g_autofree char *together = NULL;
  g_autofree char *rates = NULL;
  HelmPoint sum = { 0 };
  guint n = 0;
  gsize i;

  for (i = first; i < sharing->n_rows; i++)
    {
      const HelmSharing *row = helm_table_row (sharing, HelmSharing, i);
      g_autofree char *pair = g_strjoin (" ↔ ", row->from, row->to, NULL);

      if (row->trial != helm_table_row (sharing, HelmSharing, first)->trial)
        break;
      if (!row->shared)
        continue;
      append_item (pairs, pair);
      sum = (HelmPoint){ sum.x + row->alone_bytes_per_s, sum.y + row->together_bytes_per_s };
      n++;
    }
  if (n == 0)
    return i;
  alone = helm_format_bandwidth (sum.x / n);
  together = helm_format_bandwidth (sum.y / n);
  rates = g_strdup_printf (_ ("A pair gets %s alone, and %s while others send too."), alone, together);
  add_icon (add_row (list, pairs->str, rates), "dialog-warning-symbolic", "warning");
  return i;
}

void
helm_list_shared_links (GtkListBox *list, const HelmTable *sharing, HelmGridModel *grid)
{
  empty_list (list);
  for (gsize i = 0; i < sharing->n_rows;)
    i = add_trial (list, sharing, i);
  if (sharing->n_rows > 0 && !gtk_list_box_get_row_at_index (list, 0))
    add_row (list, _ ("None found"), _ ("Pairs of hosts kept their speed when they sent at once."));
}
