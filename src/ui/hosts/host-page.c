#include "config.h"

#include "common/text.h"
#include "ui/charts/range-picker.h"
#include "ui/charts/series-source.h"
#include "ui/clusters/monitor-row.h"
#include "ui/hosts/host-page.h"
#include "ui/hosts/metrics.h"
#include "ui/roles/rights.h"
#include "ui/settings/object-dialog.h"
#include "ui/widgets/note-list.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>

#define MAX_ROWS 12

struct _HelmHostPage
{
  HelmItemView parent_instance;
  GtkLabel *name;
  HelmStatusLabel *status;
  GtkSwitch *toggle;
  GtkLabel *facts;
  GtkLabel *reason;
  GtkLabel *disabled;
  GtkWidget *reconnect_button;
  GtkWidget *edit_button;
  GtkWidget *remove_button;
  GtkWidget *check_button;
  GtkDropDown *range;
  GtkBox *charts;
  HelmNoteList *jobs;
  GtkLabel *n_failures;
  HelmNoteList *failures;
  HelmNoteList *checks;
  HelmSeriesSource *source;
  GHashTable *sensors; /* the values that have a chart */
  GCancellable *cancellable;
  gboolean refreshing;
  gboolean jobs_stale;
};

G_DEFINE_FINAL_TYPE (HelmHostPage, helm_host_page, HELM_TYPE_ITEM_VIEW)

static const char *
get_name (HelmHostPage *self)
{
  return ((const HelmHostRow *) helm_item_view_get_row (self))->name;
}

static void
request (HelmHostPage *self, const char *kind, GVariant *body, HelmReplyFunc on_reply)
{
  helm_uplink_call (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), kind, body,
                    self->cancellable, on_reply, self);
}

static HelmTimeChart *
add_chart (HelmHostPage *self, const char *title, HelmUnit unit)
{
  HelmTimeChart *chart = helm_time_chart_new (title, unit, 0);

  gtk_widget_add_css_class (GTK_WIDGET (chart), "card");
  gtk_box_append (self->charts, GTK_WIDGET (chart));
  return chart;
}

static void
add_sensor_charts (HelmHostPage *self)
{
  g_auto (GStrv) keys =
      helm_item_view_get_row (self) ? helm_series_source_dup_keys (self->source, get_name (self)) : NULL;

  for (const char *const *key = helm_strv (keys); *key; key++)
    if (helm_is_sensor_value (*key) && g_hash_table_add (self->sensors, g_strdup (*key)))
      helm_series_source_feed (self->source, add_chart (self, *key, HELM_UNIT_NUMBER), get_name (self), *key,
                               "");
}

static void
build_charts (HelmHostPage *self)
{
  HelmTimeChart *chart = NULL;
  GtkWidget *old;

  self->source = helm_series_source_new (helm_item_view_get_grid (self), self->range);
  g_signal_connect_object (self->source, "fetched", G_CALLBACK (add_sensor_charts), self, G_CONNECT_SWAPPED);
  g_hash_table_remove_all (self->sensors);
  while ((old = gtk_widget_get_first_child (GTK_WIDGET (self->charts))))
    gtk_box_remove (self->charts, old);
  for (const HelmHostMetric *metric = helm_host_metrics (); metric->key; metric++)
    {
      if (metric->chart)
        chart = add_chart (self, _ (metric->chart), metric->unit);
      helm_series_source_feed (self->source, chart, get_name (self), metric->key, _ (metric->title));
    }
  helm_series_source_mark_jobs (self->source, get_name (self));
}

static gboolean
runs_on (const HelmJobRow *job, const char *host)
{
  g_auto (GStrv) hosts = strstr (job->hosts, host) ? g_strsplit (job->hosts, ",", -1) : NULL;

  return g_strv_contains (helm_strv (hosts), host);
}

static void
show_jobs (HelmHostPage *self)
{
  HelmItemList *jobs = helm_grid_model_get_jobs (helm_item_view_get_grid (self));
  const HelmJobRow *job;
  guint n_rows = 0;

  if (!self->jobs_stale || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  self->jobs_stale = FALSE;
  for (int finished = FALSE; finished <= TRUE; finished++)
    for (guint i = 0; n_rows < MAX_ROWS && (job = helm_item_list_get_row (jobs, i)); i++)
      if (helm_job_state_is_final (job->state) == finished && runs_on (job, get_name (self)))
        {
          g_autofree char *title = g_strdup_printf (_ ("Job %ld: %s"), (long) job->id, job->name);

          g_autofree char *started = helm_describe_moment (job->started_ms);
          g_autofree char *subtitle = g_strjoin (" · ", job->owner, started, NULL);

          helm_note_list_add (self->jobs, helm_job_status (job), title, subtitle, "win.show-job",
                              g_variant_new_int64 (job->id));
          n_rows++;
        }
  helm_note_list_end (self->jobs, _ ("No job has run here lately"));
}

static void
on_jobs_changed (HelmHostPage *self)
{
  self->jobs_stale = TRUE;
}

static void
on_log (GVariant *body, const GError *error, gpointer data)
{
  HelmHostPage *self = data;
  g_autoptr (HelmTable) entries =
      body ? helm_table_new (body, "entries", helm_log_entry_type (), NULL) : NULL;

  for (gsize i = entries ? entries->n_rows : 0; i-- > 0;)
    {
      const HelmLogEntry *entry = helm_table_row (entries, HelmLogEntry, i);
      g_autofree char *time = helm_describe_moment (entry->time_ms);
      g_autofree char *subtitle =
          g_strjoin (" · ", helm_or_empty (time), *entry->user ? entry->user : NULL, NULL);
      HelmStatus trouble = { _ ("Trouble"), "dialog-warning-symbolic", "error" };
      HelmStatus note = { _ ("Note"), "dialog-information-symbolic", "dim-label" };

      helm_note_list_add (self->failures, entry->trouble ? trouble : note, entry->message, subtitle, NULL,
                          NULL);
    }
  helm_note_list_end (self->failures, error ? error->message : _ ("Nothing has happened to this host"));
}

static void
fetch_log (HelmHostPage *self)
{
  request (self, "log-list",
           helm_dict_new ("host", helm_variant_new_text (get_name (self)), "limit",
                          g_variant_new_int64 (MAX_ROWS), NULL),
           on_log);
}

static void
on_changes (HelmHostPage *self, GVariant *body)
{
  g_autoptr (HelmTable) entries = helm_table_new (body, "log", helm_log_entry_type (), NULL);

  for (gsize i = 0; entries && i < entries->n_rows; i++)
    if (g_str_equal (helm_table_row (entries, HelmLogEntry, i)->host, get_name (self)))
      {
        fetch_log (self);
        return;
      }
}

static const char *
name_check (const char *check)
{
  static const char *const names[] = {
    "user",  N_ ("Account"), "home",    N_ ("Home folder"),   "open_mpi", N_ ("Open MPI version"),
    "clock", N_ ("Clock"),   "scratch", N_ ("Scratch space"), "mpi",      N_ ("MPI between hosts")
  };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i += 2)
    if (g_str_equal (names[i], check))
      return _ (names[i + 1]);
  return check;
}

static void
on_checked (GVariant *body, const GError *error, gpointer data)
{
  const HelmStatus results[] = {
    { _ ("Passed"), "object-select-symbolic", "success" },
    { _ ("Warning"), "dialog-warning-symbolic", "warning" },
    { _ ("Failed"), "dialog-error-symbolic", "error" },
    { _ ("Skipped"), "list-remove-symbolic", "dim-label" },
  };
  HelmHostPage *self = data;
  g_autoptr (HelmTable) checks = body ? helm_table_new (body, "checks", helm_check_type (), NULL) : NULL;

  for (gsize i = 0; checks && i < checks->n_rows; i++)
    {
      const HelmCheck *check = helm_table_row (checks, HelmCheck, i);

      if (g_str_equal (check->host, get_name (self)))
        helm_note_list_add (self->checks, results[CLAMP (check->result, 0, HELM_CHECK_SKIPPED)],
                            name_check (check->check), check->message, NULL, NULL);
    }
  helm_note_list_end (self->checks, error ? error->message : _ ("Not checked yet"));
  gtk_widget_set_sensitive (self->check_button, TRUE);
}

static void
fetch_checks (HelmHostPage *self, gboolean cached)
{
  const char *name = get_name (self);

  gtk_widget_set_sensitive (self->check_button, FALSE);
  helm_note_list_end (self->checks, _ ("Checking…"));
  request (
      self, "host-check",
      helm_dict_new ("names", g_variant_new_strv (&name, 1), "cached", g_variant_new_boolean (cached), NULL),
      on_checked);
}

static void
on_check (HelmHostPage *self)
{
  fetch_checks (self, FALSE);
}

static void
on_settings (HelmHostPage *self)
{
  helm_object_dialog_edit (self, helm_item_view_get_grid (self), HELM_NOUN_HOST, get_name (self));
}

static void
on_toggled (HelmHostPage *self)
{
  if (!self->refreshing)
    gtk_widget_activate_action (GTK_WIDGET (self), "grid.use-host", "(ssb)", "", get_name (self),
                                gtk_switch_get_active (self->toggle));
}

/* A disabled host's reason says who did it, unless something worse has taken its place. */
static char *
describe_disabling (const HelmHostRow *host)
{
  g_autofree char *since = host->enabled ? NULL : helm_describe_moment (host->disabled_ms);

  if (!since)
    return NULL;
  if (host->state == HELM_HOST_DISABLED)
    return g_strdup_printf (_ ("Since %s"), since);
  /* Translators: a user, then a date and time. */
  return g_strdup_printf (_ ("Disabled by %s on %s"), host->disabled_by, since);
}

static void
helm_host_page_refresh (HelmItemView *view, gconstpointer row)
{
  HelmHostPage *self = HELM_HOST_PAGE (view);
  const HelmHostRow *host = row;
  g_autofree char *slots = helm_describe_slots (host->slots_used, host->slots);
  g_autofree char *machine = helm_describe_machine (host);
  g_autofree char *roles = helm_describe_host_roles (helm_item_view_get_grid (self), host);
  g_autofree char *duties = g_strjoin (" · ", slots, roles, NULL);
  g_autofree char *facts = g_strjoin (" · ", duties, machine, *host->system ? host->system : NULL, NULL);

  g_autofree char *disabled = describe_disabling (host);
  g_autofree char *failures = helm_describe_failures (host);

  helm_label_show (self->name, host->name);
  helm_status_label_set (self->status, helm_host_status (host));
  helm_label_show (self->facts, facts);
  helm_label_show (self->reason, host->reason);
  helm_widget_set_style (self->reason, "problem", host->state != HELM_HOST_DISABLED);
  helm_label_show (self->disabled, disabled);
  helm_label_show (self->n_failures, failures);
  gtk_widget_set_visible (self->reconnect_button,
                          host->state == HELM_HOST_UNREACHABLE && !host->connecting && !host->joined);
  self->refreshing = TRUE;
  gtk_switch_set_active (self->toggle, host->enabled);
  self->refreshing = FALSE;
}

static void
helm_host_page_bind (HelmItemView *view, gconstpointer row)
{
  HelmHostPage *self = HELM_HOST_PAGE (view);
  HelmGridModel *grid = helm_item_view_get_grid (self);

  self->cancellable = g_cancellable_new ();
  helm_button_aim (self->reconnect_button, "win.reconnect-host", get_name (self));
  helm_button_aim (self->remove_button, "grid.remove-host", get_name (self));
  helm_widget_set_accessible_name (self->toggle, _ ("Use %s"), get_name (self));
  helm_widget_require_actions (self, grid);
  helm_widget_require (self->edit_button, grid, "object-list/settings");
  helm_widget_require (self->toggle, grid, "host-enable");
  helm_widget_require (self->check_button, grid, "host-check/run");
  build_charts (self);
  helm_monitor_row_insert (GTK_WIDGET (self->disabled), grid, get_name (self));
  fetch_log (self);
  fetch_checks (self, TRUE);
  self->jobs_stale = TRUE;
  show_jobs (self);
  g_signal_connect_swapped (grid, "hosts-changed", G_CALLBACK (helm_item_view_refresh), self);
  g_signal_connect_swapped (grid, "jobs-changed", G_CALLBACK (on_jobs_changed), self);
  g_signal_connect_swapped (grid, "tick", G_CALLBACK (show_jobs), self);
  g_signal_connect_swapped (helm_grid_model_get_uplink (grid), "event::changes", G_CALLBACK (on_changes),
                            self);
}

static void
helm_host_page_unbind (HelmItemView *view, gconstpointer row)
{
  HelmHostPage *self = HELM_HOST_PAGE (view);

  self->jobs_stale = FALSE;
  helm_cancel (&self->cancellable);
  g_clear_object (&self->source);
  g_signal_handlers_disconnect_by_data (helm_item_view_get_grid (self), self);
  g_signal_handlers_disconnect_by_data (helm_grid_model_get_uplink (helm_item_view_get_grid (self)), self);
}

static void
helm_host_page_finalize (GObject *object)
{
  g_hash_table_unref (HELM_HOST_PAGE (object)->sensors);
  G_OBJECT_CLASS (helm_host_page_parent_class)->finalize (object);
}

static void
helm_host_page_class_init (HelmHostPageClass *klass)
{
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_host_page_finalize;
  view_class->bind = helm_host_page_bind;
  view_class->unbind = helm_host_page_unbind;
  view_class->refresh = helm_host_page_refresh;
  g_type_ensure (HELM_TYPE_NOTE_LIST);
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("host-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, name);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, status);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, toggle);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, facts);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, reason);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, disabled);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, reconnect_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, edit_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, remove_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, check_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, range);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, charts);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, jobs);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, n_failures);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, failures);
  gtk_widget_class_bind_template_child (widget_class, HelmHostPage, checks);
  gtk_widget_class_bind_template_callback (widget_class, on_check);
  gtk_widget_class_bind_template_callback (widget_class, on_settings);
  gtk_widget_class_bind_template_callback (widget_class, on_toggled);
  gtk_widget_class_bind_template_callback (widget_class, show_jobs);
}

static void
helm_host_page_init (HelmHostPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->sensors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  helm_range_picker_set_up (self->range, 5 * HELM_MINUTE_MS);
}
