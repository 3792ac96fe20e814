#include "config.h"

#include "common/error.h"
#include "common/text.h"
#include "ui/charts/ledger.h"
#include "ui/charts/range-picker.h"
#include "ui/charts/refresher.h"
#include "ui/charts/series-source.h"

#define MAX_DELAY_MS 60000
#define N_STEPS_A_SPAN 300
#define MAX_SINGLE_MARKS 2000

typedef struct
{
  HelmTimeChart *chart;
  guint series;
  char *key;
} Line;

typedef struct
{
  HelmSeriesSource *source;
  char *host;
  GArray *lines;
  GVariant *reply;
  GCancellable *cancellable; /* while a request is out */
} Feed;

struct _HelmSeriesSource
{
  GObject parent_instance;
  HelmGridModel *grid;
  GtkDropDown *picker;
  HelmRefresher *refresher;
  GPtrArray *feeds; /* one for each host */
  GPtrArray *charts;
  HelmLedger *ledger;
  char *marked_host;
};

G_DEFINE_FINAL_TYPE (HelmSeriesSource, helm_series_source, G_TYPE_OBJECT)

static guint fetched_signal;

static void
line_clear (gpointer line)
{
  g_free (((Line *) line)->key);
}

static void
feed_free (gpointer data)
{
  g_autofree Feed *feed = data;

  helm_cancel (&feed->cancellable);
  g_clear_pointer (&feed->reply, g_variant_unref);
  g_array_unref (feed->lines);
  g_free (feed->host);
}

static Feed *
find_feed (HelmSeriesSource *self, const char *host)
{
  for (guint i = 0; i < self->feeds->len; i++)
    if (g_str_equal (((const Feed *) self->feeds->pdata[i])->host, helm_or_empty (host)))
      return self->feeds->pdata[i];
  return NULL;
}

static GVariant *
dup_columns (const Feed *feed)
{
  return feed && feed->reply ? g_variant_lookup_value (feed->reply, "values", G_VARIANT_TYPE ("a{sad}"))
                             : NULL;
}

static void
show_line (const Feed *feed, const Line *line)
{
  g_autoptr (GVariant) columns = dup_columns (feed);
  g_autoptr (GVariant) column = columns ? g_variant_lookup_value (columns, line->key, NULL) : NULL;
  g_autoptr (GVariant) times =
      column ? g_variant_lookup_value (feed->reply, "times", G_VARIANT_TYPE ("ax")) : NULL;
  gsize n_times = 0, n_values = 0;
  const gint64 *times_ms = times ? g_variant_get_fixed_array (times, &n_times, sizeof *times_ms) : NULL;
  const double *values = times ? g_variant_get_fixed_array (column, &n_values, sizeof *values) : NULL;
  gint64 now_ms = feed->reply ? helm_dict_get_int (feed->reply, "now_ms") : 0;

  if (!now_ms)
    now_ms = g_get_real_time () / 1000;
  helm_time_chart_set_range (line->chart, now_ms - helm_range_picker_get_span_ms (feed->source->picker),
                             now_ms);
  helm_time_chart_set_points (line->chart, line->series, times_ms, values, MIN (n_times, n_values));
}

static void
on_series (GVariant *body, const GError *error, gpointer data)
{
  Feed *feed = data;

  g_clear_object (&feed->cancellable);
  if (error && error->code == HELM_ERROR_UNREACHABLE)
    return;
  g_clear_pointer (&feed->reply, g_variant_unref);
  feed->reply = body ? g_variant_ref (body) : NULL;
  for (guint i = 0; i < feed->lines->len; i++)
    show_line (feed, &g_array_index (feed->lines, Line, i));
  if (body)
    g_signal_emit (feed->source, fetched_signal, 0);
}

static void
fetch (gpointer data)
{
  HelmSeriesSource *self = data;
  gint64 span_ms = helm_range_picker_get_span_ms (self->picker);

  for (guint i = 0; i < self->feeds->len; i++)
    {
      Feed *feed = self->feeds->pdata[i];

      if (!feed->cancellable)
        helm_uplink_call (helm_grid_model_get_uplink (self->grid), "series",
                          helm_dict_new ("host", g_variant_new_string (feed->host), "span_ms",
                                         g_variant_new_int64 (span_ms), NULL),
                          helm_cancel_and_renew (&feed->cancellable), on_series, feed);
    }
  helm_refresher_request (self->refresher, CLAMP (span_ms / N_STEPS_A_SPAN, 1000, MAX_DELAY_MS));
}

static void
fetch_anew (HelmSeriesSource *self)
{
  for (guint i = 0; i < self->feeds->len; i++)
    helm_cancel (&((Feed *) self->feeds->pdata[i])->cancellable);
  helm_refresher_request (self->refresher, 0);
}

static void
on_range_changed (HelmSeriesSource *self)
{
  if (self->ledger)
    helm_ledger_set_span (self->ledger, helm_range_picker_get_span_ms (self->picker));
  fetch_anew (self);
}

void
helm_series_source_feed (HelmSeriesSource *self, HelmTimeChart *chart, const char *host, const char *key,
                         const char *label)
{
  Line line = { chart, helm_time_chart_add_series (chart, label), g_strdup (key) };
  Feed *feed = find_feed (self, host);

  if (!feed)
    {
      feed = g_new (Feed, 1);
      *feed = (Feed){ self, g_strdup (helm_or_empty (host)), g_array_new (FALSE, FALSE, sizeof line) };
      g_array_set_clear_func (feed->lines, line_clear);
      g_ptr_array_add (self->feeds, feed);
      helm_refresher_request (self->refresher, 0);
    }
  if (!g_ptr_array_find (self->charts, chart, NULL))
    g_ptr_array_add (self->charts, g_object_ref (chart));
  g_array_append_val (feed->lines, line);
  show_line (feed, &line);
}

static void
mark_clear (gpointer mark)
{
  g_free ((char *) ((HelmChartMark *) mark)->label);
}

static void
on_ledger_changed (HelmSeriesSource *self)
{
  g_autoptr (GArray) marks = g_array_new (FALSE, FALSE, sizeof (HelmChartMark));
  HelmSpan span = helm_ledger_get_span (self->ledger);
  guint n_stays;
  const HelmStay *stays = helm_ledger_get_stays (self->ledger, self->marked_host, &n_stays);
  gint64 grain_ms = n_stays > MAX_SINGLE_MARKS ? (span.until_ms - span.since_ms) / MAX_SINGLE_MARKS : 0;

  g_array_set_clear_func (marks, mark_clear);
  for (guint i = n_stays; i-- > 0;)
    {
      const HelmChartMark *last = marks->len ? &g_array_index (marks, HelmChartMark, marks->len - 1) : NULL;
      HelmChartMark mark = { stays[i].started_ms,
                             stays[i].state == HELM_JOB_RUNNING ? G_MAXINT64 / 2 : stays[i].ended_ms };

      /* Of a crowd of jobs, those that would add no pixel are left out. */
      if (grain_ms && last && mark.since_ms > last->since_ms - grain_ms)
        continue;
      mark.label = helm_stay_describe_job (&stays[i]);
      g_array_append_val (marks, mark);
    }
  for (guint i = 0; i < self->charts->len; i++)
    helm_time_chart_set_marks (self->charts->pdata[i], (const HelmChartMark *) marks->data, marks->len);
}

void
helm_series_source_mark_jobs (HelmSeriesSource *self, const char *host)
{
  g_clear_object (&self->ledger);
  g_free (self->marked_host);
  self->marked_host = g_strdup (host);
  self->ledger =
      helm_ledger_new (self->grid, self->picker, host, helm_range_picker_get_span_ms (self->picker));
  g_signal_connect_swapped (self->ledger, "changed", G_CALLBACK (on_ledger_changed), self);
}

void
helm_series_source_clear (HelmSeriesSource *self)
{
  for (guint i = 0; i < self->charts->len; i++)
    helm_time_chart_clear (self->charts->pdata[i]);
  g_ptr_array_set_size (self->feeds, 0);
  g_ptr_array_set_size (self->charts, 0);
  g_clear_object (&self->ledger);
}

GStrv
helm_series_source_dup_keys (HelmSeriesSource *self, const char *host)
{
  g_autoptr (GVariant) columns = dup_columns (find_feed (self, host));
  gsize n_keys = columns ? g_variant_n_children (columns) : 0;
  GStrv keys = g_new0 (char *, n_keys + 1);

  for (gsize i = 0; i < n_keys; i++)
    g_variant_get_child (columns, i, "{s*}", &keys[i], NULL);
  qsort (keys, n_keys, sizeof *keys, helm_compare_name_pointers);
  return keys;
}

HelmSeriesSource *
helm_series_source_new (HelmGridModel *grid, GtkDropDown *range_picker)
{
  HelmSeriesSource *self = g_object_new (HELM_TYPE_SERIES_SOURCE, NULL);

  self->grid = g_object_ref (grid);
  self->picker = g_object_ref (range_picker);
  self->refresher = helm_refresher_new (range_picker, fetch, self);
  g_signal_connect_object (range_picker, "notify::selected", G_CALLBACK (on_range_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (helm_grid_model_get_uplink (grid), "event::snapshot", G_CALLBACK (fetch_anew),
                           self, G_CONNECT_SWAPPED);
  return self;
}

static void
helm_series_source_finalize (GObject *object)
{
  HelmSeriesSource *self = HELM_SERIES_SOURCE (object);

  helm_refresher_free (self->refresher);
  g_ptr_array_unref (self->feeds);
  g_ptr_array_unref (self->charts);
  g_clear_object (&self->ledger);
  g_object_unref (self->picker);
  g_object_unref (self->grid);
  g_free (self->marked_host);
  G_OBJECT_CLASS (helm_series_source_parent_class)->finalize (object);
}

static void
helm_series_source_class_init (HelmSeriesSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_series_source_finalize;
  fetched_signal = g_signal_new ("fetched", HELM_TYPE_SERIES_SOURCE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
helm_series_source_init (HelmSeriesSource *self)
{
  self->feeds = g_ptr_array_new_with_free_func (feed_free);
  self->charts = g_ptr_array_new_with_free_func (g_object_unref);
}
