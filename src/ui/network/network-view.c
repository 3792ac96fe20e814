#include "config.h"

#include "common/text.h"
#include "ui/charts/refresher.h"
#include "ui/charts/units.h"
#include "ui/clusters/abilities.h"
#include "ui/language/sentences.h"
#include "ui/network/link-lists.h"
#include "ui/network/link-matrix.h"
#include "ui/network/log-chart.h"
#include "ui/network/network-view.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define DELAY_MS 250
#define PROGRESS_MS 1000
#define N_LINE_STEPS 48

struct _HelmNetworkView
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkSpinner *spinner;
  GtkLabel *status;
  GtkWidget *first_button;
  GtkWidget *probe_button;
  GtkWidget *link_button;
  GtkWidget *job_button;
  GtkListBox *problems;
  GtkWidget *figures;
  HelmLinkMatrix *matrix;
  GtkLabel *pair_title;
  GtkLabel *pair_text;
  HelmLogChart *pair_chart;
  GtkListBox *groups;
  GtkListBox *sharing;
  GtkWidget *broadcast_section;
  GtkLabel *broadcast_text;
  HelmLogChart *broadcast_chart;

  HelmGridModel *grid;
  HelmRefresher *refresher;
  GCancellable *cancellable; /* of the whole view */
  GVariant *map;
  HelmProbe *probe;
  GStrv asked_for; /* the hosts of the probe that was started here, until their pair is shown */
  gboolean stale;  /* else only the probe's state is asked for */
};

G_DEFINE_FINAL_TYPE (HelmNetworkView, helm_network_view, ADW_TYPE_BIN)

/* The chosen pair */

static GArray *
trace_line (const HelmPair *pair, const GArray *points)
{
  GArray *line = g_array_new (FALSE, FALSE, sizeof (HelmPoint));
  double least = g_array_index (points, HelmPoint, 0).x;
  double most = g_array_index (points, HelmPoint, points->len - 1).x;

  for (int step = 0; step <= N_LINE_STEPS; step++)
    {
      double bytes = MIN (least * pow (most / least, (double) step / N_LINE_STEPS), most);
      HelmPoint point = { bytes, bytes / pair->bandwidth_bytes_per_s + pair->latency_us * 1e-6 };

      g_array_append_val (line, point);
    }
  return line;
}

static char *
describe_pair (const HelmPair *pair)
{
  g_autofree char *bandwidth = helm_format_bandwidth (pair->bandwidth_bytes_per_s);
  g_autofree char *latency = helm_format_delay (pair->latency_us * 1e-6);

  if (pair->state == HELM_LINK_FAILED)
    return g_strdup (pair->reason);
  return g_strdup_printf (pair->state == HELM_LINK_SLOW ? _ ("Slow: bandwidth %s, latency %s")
                                                        : _ ("Bandwidth %s, latency %s"),
                          bandwidth, latency);
}

static void
show_pair (HelmNetworkView *self, const HelmPair *pair)
{
  g_autoptr (GArray) points = helm_points_parse (pair->points, "point");
  g_autoptr (GArray) line =
      points->len > 0 && pair->state != HELM_LINK_FAILED ? trace_line (pair, points) : NULL;
  g_autofree char *title = g_str_equal (pair->from, pair->to) ? g_strdup_printf (_ ("Within %s"), pair->from)
                                                              : g_strjoin (" ↔ ", pair->from, pair->to, NULL);
  g_autofree char *text = describe_pair (pair);
  g_autofree char *both = g_strjoin (": ", title, text, NULL);
  g_autofree char *hosts = g_strjoin (",", pair->from, pair->to, NULL);

  helm_label_show (self->pair_title, title);
  helm_label_show (self->pair_text, text);
  helm_widget_set_style (self->pair_text, "error", pair->state == HELM_LINK_FAILED);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->matrix), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, both,
                                  -1);
  helm_button_aim (self->link_button, "network.probe", hosts);
  helm_log_chart_clear (self->pair_chart);
  helm_log_chart_add (self->pair_chart, _ ("Measured"), points, TRUE);
  if (line)
    helm_log_chart_add (self->pair_chart, _ ("Size / bandwidth + latency"), line, FALSE);
  gtk_widget_set_visible (GTK_WIDGET (self->pair_chart), points->len > 0);
}

static void
on_chosen (HelmNetworkView *self)
{
  const HelmPair *pair = helm_link_matrix_get_pair (self->matrix);

  gtk_widget_set_visible (self->figures, pair != NULL);
  if (pair)
    show_pair (self, pair);
}

static void
on_choose (GtkWidget *widget, const char *action, GVariant *hosts)
{
  const char *a, *b;

  g_variant_get (hosts, "(&s&s)", &a, &b);
  helm_link_matrix_choose (HELM_NETWORK_VIEW (widget)->matrix, a, b);
}

static void
on_measure_chosen (HelmNetworkView *self, GParamSpec *pspec, GtkDropDown *measure)
{
  helm_link_matrix_show_latency (self->matrix, gtk_drop_down_get_selected (measure) == 1);
}

/* Broadcasts */

static void
show_broadcasts (HelmNetworkView *self, const HelmTable *rows)
{
  static const struct
  {
    const char *name;
    const char *label;
    gsize offset;
  } series[] = {
    { "", N_ ("Measured"), G_STRUCT_OFFSET (HelmBroadcast, seconds) },
    { "flat-tree", N_ ("Flat tree"), G_STRUCT_OFFSET (HelmBroadcast, flat_tree_s) },
    { "binomial-tree", N_ ("Binomial tree"), G_STRUCT_OFFSET (HelmBroadcast, binomial_tree_s) },
    { "scatter-allgather", N_ ("Scatter-allgather"), G_STRUCT_OFFSET (HelmBroadcast, scatter_allgather_s) },
  };
  const HelmBroadcast *last =
      rows->n_rows > 0 ? helm_table_row (rows, HelmBroadcast, rows->n_rows - 1) : NULL;

  gtk_widget_set_visible (self->broadcast_section, last != NULL);
  helm_log_chart_clear (self->broadcast_chart);
  for (gsize i = 0; last && i < G_N_ELEMENTS (series); i++)
    {
      g_autoptr (GArray) points = g_array_new (FALSE, FALSE, sizeof (HelmPoint));
      g_autofree char *text =
          g_strdup_printf (_ ("MPI_Bcast on %d hosts. Nearest model for large messages: %s"),
                           (int) last->ranks, _ (series[i].label));

      for (gsize j = 0; j < rows->n_rows; j++)
        {
          const HelmBroadcast *row = helm_table_row (rows, HelmBroadcast, j);
          HelmPoint point = { (double) row->bytes, G_STRUCT_MEMBER (double, row, series[i].offset) };

          g_array_append_val (points, point);
        }
      helm_log_chart_add (self->broadcast_chart, _ (series[i].label), points, i == 0);
      if (g_str_equal (last->nearest, series[i].name))
        helm_label_show (self->broadcast_text, text);
    }
}

/* The map */

/* NULL if it is as before, so that rows keep the focus. */
static HelmTable *
read_news (HelmNetworkView *self, GVariant *map, const char *key, const HelmRecordType *type)
{
  g_autoptr (GVariant) old = self->map ? g_variant_lookup_value (self->map, key, NULL) : NULL;
  g_autoptr (GVariant) new = g_variant_lookup_value (map, key, NULL);

  return old && new &&g_variant_equal (old, new) ? NULL : helm_table_new (map, key, type, NULL);
}

static void
show_map (HelmNetworkView *self, GVariant *map)
{
  const struct
  {
    const char *key;
    const HelmRecordType *type;
    GtkListBox *list; /* in a box of its own */
    void (*fill) (GtkListBox *list, const HelmTable *rows, HelmGridModel *grid);
  } lists[] = {
    { "problems", helm_link_problem_type (), self->problems, helm_list_link_problems },
    { "members", helm_member_type (), self->groups, helm_list_close_groups },
    { "sharing", helm_sharing_type (), self->sharing, helm_list_shared_links },
  };
  g_autoptr (HelmTable) broadcasts = read_news (self, map, "broadcasts", helm_broadcast_type ());

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      g_autoptr (HelmTable) rows = read_news (self, map, lists[i].key, lists[i].type);

      if (rows)
        lists[i].fill (lists[i].list, rows, self->grid);
      gtk_widget_set_visible (gtk_widget_get_parent (GTK_WIDGET (lists[i].list)),
                              gtk_list_box_get_row_at_index (lists[i].list, 0) != NULL);
    }
  if (broadcasts)
    show_broadcasts (self, broadcasts);
  helm_link_matrix_set_map (self->matrix, map);
  if (self->asked_for && helm_link_matrix_choose (self->matrix, self->asked_for[0], self->asked_for[1]))
    g_clear_pointer (&self->asked_for, g_strfreev);
  g_clear_pointer (&self->map, g_variant_unref);
  self->map = g_variant_ref (map);
}

static void
show_probe (HelmNetworkView *self)
{
  const HelmProbe *probe = self->probe;
  g_autofree char *moment = helm_format_moment (probe->ended_ms);
  g_autofree char *status = probe->progress ? helm_translate_sentence (probe->progress)
                                            : g_strdup_printf (_ ("Last probed %s"), moment);
  gboolean blank = !probe->progress && !helm_link_matrix_get_pair (self->matrix);

  helm_label_show (self->status, status);
  gtk_spinner_set_spinning (self->spinner, probe->active);
  gtk_widget_set_visible (GTK_WIDGET (self->spinner), probe->active);
  gtk_widget_set_visible (self->job_button, probe->progress != NULL);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (self->job_button), "x", probe->job);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "network.probe",
                                 !probe->active && !helm_grid_get_refusal (self->grid, "network-probe"));
  gtk_stack_set_visible_child_name (self->stack, blank ? "blank" : "map");
}

static void
request_map (HelmNetworkView *self, guint delay_ms)
{
  self->stale = TRUE;
  helm_refresher_request (self->refresher, delay_ms);
}

static void
on_reply (GVariant *body, const GError *error, gpointer data)
{
  HelmNetworkView *self = data;
  g_autoptr (HelmProbe) probe = body ? helm_dict_dup_record (body, "probe", helm_probe_type (), NULL) : NULL;

  if (!probe)
    return;
  if (!g_variant_lookup (body, "pairs", "*", NULL))
    {
      if (!self->probe || probe->job != self->probe->job)
        request_map (self, 0);
      return;
    }
  g_clear_pointer (&self->probe, helm_probe_free);
  self->probe = g_steal_pointer (&probe);
  show_map (self, body);
  show_probe (self);
  if (self->probe->active)
    request_map (self, PROGRESS_MS);
}

static void
refresh (gpointer data)
{
  HelmNetworkView *self = data;
  gboolean brief = !self->stale;

  self->stale = FALSE;
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "network-show",
                    helm_dict_new ("brief", g_variant_new_boolean (brief), NULL), self->cancellable, on_reply,
                    self);
}

/* Whatever else changes the map is in the log. A new job may be somebody else's probe. */
static void
on_changes (HelmNetworkView *self, GVariant *body)
{
  g_autoptr (HelmTable) log = helm_table_new (body, "log", helm_log_entry_type (), NULL);

  if (log && log->n_rows > 0)
    request_map (self, DELAY_MS);
  else if (g_variant_lookup (body, "jobs", "*", NULL))
    helm_refresher_request (self->refresher, PROGRESS_MS);
}

static void
on_outdated (HelmNetworkView *self)
{
  request_map (self, 0);
}

static void
on_probe_submitted (GVariant *body, const GError *error, gpointer data)
{
  helm_toast_failure (body, error, data);
  request_map (data, 0);
}

void
helm_network_view_probe (HelmNetworkView *self, const char *hosts)
{
  g_auto (GStrv) names = helm_split_list (hosts);

  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "network-probe",
                    helm_dict_new ("hosts", helm_variant_new_texts (helm_strv (names)), NULL),
                    self->cancellable, on_probe_submitted, self);
  g_strfreev (self->asked_for);
  self->asked_for = names && g_strv_length (names) == 2 ? g_steal_pointer (&names) : NULL;
}

static void
on_probe (GtkWidget *widget, const char *action, GVariant *hosts)
{
  helm_network_view_probe (HELM_NETWORK_VIEW (widget), g_variant_get_string (hosts, NULL));
}

GtkWidget *
helm_network_view_new (HelmGridModel *grid)
{
  HelmNetworkView *self = g_object_new (HELM_TYPE_NETWORK_VIEW, NULL);
  HelmUplink *uplink = helm_grid_model_get_uplink (grid);

  self->grid = g_object_ref (grid);
  helm_widget_require (self->first_button, grid, "network-probe");
  helm_widget_require (self->probe_button, grid, "network-probe");
  helm_widget_require (self->link_button, grid, "network-probe");
  g_signal_connect_object (uplink, "event::changes", G_CALLBACK (on_changes), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (uplink, "state-changed", G_CALLBACK (on_outdated), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (on_outdated), self,
                           G_CONNECT_SWAPPED);
  request_map (self, 0);
  return GTK_WIDGET (self);
}

static void
helm_network_view_dispose (GObject *object)
{
  helm_cancel (&HELM_NETWORK_VIEW (object)->cancellable);
  G_OBJECT_CLASS (helm_network_view_parent_class)->dispose (object);
}

static void
helm_network_view_finalize (GObject *object)
{
  HelmNetworkView *self = HELM_NETWORK_VIEW (object);

  helm_refresher_free (self->refresher);
  g_clear_pointer (&self->map, g_variant_unref);
  g_clear_pointer (&self->probe, helm_probe_free);
  g_strfreev (self->asked_for);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_network_view_parent_class)->finalize (object);
}

static void
helm_network_view_class_init (HelmNetworkViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_network_view_dispose;
  G_OBJECT_CLASS (klass)->finalize = helm_network_view_finalize;
  g_type_ensure (HELM_TYPE_LINK_MATRIX);
  g_type_ensure (HELM_TYPE_LOG_CHART);
  gtk_widget_class_install_action (widget_class, "network.probe", "s", on_probe);
  gtk_widget_class_install_action (widget_class, "network.choose", "(ss)", on_choose);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("network/network-view"));
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, spinner);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, status);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, first_button);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, probe_button);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, link_button);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, job_button);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, problems);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, figures);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, matrix);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, pair_title);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, pair_text);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, pair_chart);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, groups);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, sharing);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, broadcast_section);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, broadcast_text);
  gtk_widget_class_bind_template_child (widget_class, HelmNetworkView, broadcast_chart);
  gtk_widget_class_bind_template_callback (widget_class, on_chosen);
  gtk_widget_class_bind_template_callback (widget_class, on_measure_chosen);
}

static void
helm_network_view_init (HelmNetworkView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->refresher = helm_refresher_new (self, refresh, self);
  self->cancellable = g_cancellable_new ();
}
