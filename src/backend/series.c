#include "backend/series.h"
#include "backend/store/records.h"

#include <math.h>

#define N_POINTS 300
#define MAX_COLUMNS 40
#define SECOND_MS 1000
#define GAP_MS 3500
#define MINUTE_MS ((gint64) 60 * SECOND_MS)
#define DAY_MS (MINUTE_MS * 60 * 24)
#define N_TIERS 2

static const struct
{
  gint64 step_ms;
  gint64 span_ms;
} tiers[N_TIERS] = { { MINUTE_MS, DAY_MS }, { 30 * MINUTE_MS, 30 * DAY_MS } };

typedef struct
{
  char *name;
  float points[N_POINTS];
  double sums[N_TIERS];
  guint counts[N_TIERS];
} Column;

struct HelmSeries
{
  HelmStore *store;
  char *host;
  GPtrArray *columns;
  gint64 times_ms[N_POINTS]; /* a ring, as are the columns' points */
  guint64 n_points;
  gint64 step_began_ms[N_TIERS];
  gboolean unsaved;
};

static void
column_free (gpointer column)
{
  g_free (((Column *) column)->name);
  g_free (column);
}

HelmSeries *
helm_series_new (HelmStore *store, const char *host)
{
  HelmSeries *self = g_new0 (HelmSeries, 1);

  self->store = store;
  self->host = g_strdup (host);
  self->columns = g_ptr_array_new_with_free_func (column_free);
  helm_series_turn (self, g_get_real_time () / 1000);
  return self;
}

void
helm_series_free (HelmSeries *self)
{
  g_ptr_array_unref (self->columns);
  g_free (self->host);
  g_free (self);
}

static GVariant *
pack_means (const HelmSeries *self, guint tier)
{
  GVariantBuilder means;

  g_variant_builder_init (&means, G_VARIANT_TYPE_VARDICT);
  for (guint i = 0; i < self->columns->len; i++)
    {
      const Column *column = self->columns->pdata[i];

      if (column->counts[tier] > 0)
        g_variant_builder_add (&means, "{sv}", column->name,
                               g_variant_new_double (column->sums[tier] / column->counts[tier]));
    }
  return g_variant_builder_end (&means);
}

void
helm_series_save (HelmSeries *self)
{
  for (guint tier = 0; self->unsaved && tier < N_TIERS; tier++)
    helm_store_put_means (self->store, tiers[tier].step_ms, self->step_began_ms[tier], self->host,
                          pack_means (self, tier));
  self->unsaved = FALSE;
}

void
helm_series_prune (HelmStore *store, gint64 now_ms)
{
  for (guint tier = 0; tier < N_TIERS; tier++)
    helm_store_prune_means (store, tiers[tier].step_ms, now_ms - tiers[tier].span_ms - tiers[tier].step_ms,
                            now_ms + 366 * DAY_MS);
}

void
helm_series_begin_point (HelmSeries *self, gint64 time_ms)
{
  guint slot = self->n_points++ % N_POINTS;

  self->times_ms[slot] = time_ms;
  self->unsaved = TRUE;
  for (guint i = 0; i < self->columns->len; i++)
    ((Column *) self->columns->pdata[i])->points[slot] = NAN;
}

static Column *
find_column (const HelmSeries *self, const char *name)
{
  for (guint i = 0; i < self->columns->len; i++)
    if (g_str_equal (((const Column *) self->columns->pdata[i])->name, name))
      return self->columns->pdata[i];
  return NULL;
}

void
helm_series_set (HelmSeries *self, const char *name, double value)
{
  Column *column = find_column (self, name);
  guint slot = (self->n_points - 1) % N_POINTS;

  if (!column && self->columns->len < MAX_COLUMNS)
    {
      column = g_new0 (Column, 1);
      column->name = g_strdup (name);
      for (guint i = 0; i < N_POINTS; i++)
        column->points[i] = NAN;
      g_ptr_array_add (self->columns, column);
    }
  if (!column || !isnan (column->points[slot]) || !isfinite (value))
    return;
  column->points[slot] = (float) value;
  for (guint tier = 0; tier < N_TIERS; tier++)
    {
      column->sums[tier] += value;
      column->counts[tier]++;
    }
}

void
helm_series_turn (HelmSeries *self, gint64 now_ms)
{
  for (guint tier = 0; tier < N_TIERS; tier++)
    {
      gint64 began_ms = now_ms - now_ms % tiers[tier].step_ms;

      for (guint i = 0; began_ms != self->step_began_ms[tier] && i < self->columns->len; i++)
        {
          Column *column = self->columns->pdata[i];

          column->sums[tier] = 0;
          column->counts[tier] = 0;
        }
      self->step_began_ms[tier] = began_ms;
    }
}

static guint64
get_first_point (const HelmSeries *self)
{
  return self->n_points - MIN (self->n_points, N_POINTS);
}

static double
get_point (const Column *column, guint64 index)
{
  return column ? column->points[index % N_POINTS] : 0;
}

void
helm_series_add_load_rows (const HelmSeries *self, HelmTableBuilder *rows)
{
  const Column *cpu = find_column (self, "cpu");
  const Column *io = find_column (self, "io");
  const Column *mem = find_column (self, "mem");
  const Column *score = find_column (self, "score");

  for (guint64 i = get_first_point (self); i < self->n_points; i++)
    helm_table_builder_add (rows,
                            &(HelmLoadRow){ self->host, self->times_ms[i % N_POINTS], get_point (cpu, i),
                                            get_point (io, i), get_point (mem, i), get_point (score, i) });
}

typedef struct
{
  GArray *times_ms;
  GHashTable *values; /* name → doubles, which may lag behind the times */
} Plot;

static void
pad (GArray *values, guint length)
{
  const double nothing = NAN;

  while (values->len < length)
    g_array_append_val (values, nothing);
}

/* Sets a value at the last time. */
static void
plot_set (Plot *plot, const char *name, double value)
{
  GArray *values = g_hash_table_lookup (plot->values, name);

  if (!values)
    {
      values = g_array_new (FALSE, FALSE, sizeof value);
      g_hash_table_insert (plot->values, g_strdup (name), values);
    }
  pad (values, plot->times_ms->len);
  g_array_index (values, double, values->len - 1) = value;
}

/* A point for each @step_ms, which may be finer than the tier's own. */
static void
plot_means (const HelmSeries *self, Plot *plot, guint tier, gint64 step_ms, gint64 since_ms, gint64 until_ms)
{
  g_autoptr (GVariant) means = NULL;
  gint64 loaded_ms = -1;

  for (gint64 time_ms = since_ms - since_ms % step_ms; time_ms <= until_ms; time_ms += step_ms)
    {
      gint64 began_ms = time_ms - time_ms % tiers[tier].step_ms;
      gboolean current =
          began_ms == self->step_began_ms[tier] && step_ms == tiers[tier].step_ms && self->unsaved;
      GVariantIter iter;
      const char *name;
      GVariant *value;

      g_array_append_val (plot->times_ms, time_ms);
      if (began_ms != loaded_ms)
        {
          g_clear_pointer (&means, g_variant_unref);
          means = current ? g_variant_ref_sink (pack_means (self, tier))
                          : helm_store_load_means (self->store, tiers[tier].step_ms, began_ms, self->host);
          loaded_ms = began_ms;
        }
      if (!means)
        continue;
      g_variant_iter_init (&iter, means);
      while (g_variant_iter_loop (&iter, "{&sv}", &name, &value))
        if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
          plot_set (plot, name, g_variant_get_double (value));
    }
}

static void
plot_seconds (const HelmSeries *self, Plot *plot, gint64 since_ms, gint64 until_ms)
{
  gint64 first_ms = self->n_points > 0 ? self->times_ms[get_first_point (self) % N_POINTS] : until_ms;
  gint64 previous_ms = first_ms;

  /* What came before this master's time is known only by the minute. */
  plot_means (self, plot, 0, SECOND_MS, since_ms,
              MIN (until_ms, first_ms - first_ms % (self->n_points < N_POINTS ? MINUTE_MS : 1)) - 1);
  if (plot->times_ms->len > 0)
    previous_ms = g_array_index (plot->times_ms, gint64, plot->times_ms->len - 1);
  for (guint64 i = get_first_point (self); i < self->n_points; i++)
    {
      gint64 time_ms = self->times_ms[i % N_POINTS];
      gint64 gap_ms = previous_ms + SECOND_MS;

      if (time_ms < since_ms || time_ms > until_ms || time_ms < previous_ms)
        continue;
      if (plot->times_ms->len > 0 && time_ms - previous_ms > GAP_MS)
        g_array_append_val (plot->times_ms, gap_ms);
      g_array_append_val (plot->times_ms, time_ms);
      for (guint j = 0; j < self->columns->len; j++)
        plot_set (plot, ((const Column *) self->columns->pdata[j])->name,
                  get_point (self->columns->pdata[j], i));
      previous_ms = time_ms;
    }
}

GVariant *
helm_series_pack (const HelmSeries *self, gint64 since_ms, gint64 until_ms, gint64 now_ms)
{
  g_autoptr (GArray) times_ms = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GHashTable) values =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  Plot plot = { times_ms, values };
  gint64 step_ms = SECOND_MS;
  GVariantBuilder packed;
  GHashTableIter iter;
  const char *name;
  GArray *column;

  since_ms = CLAMP (since_ms, now_ms - tiers[N_TIERS - 1].span_ms, now_ms);
  until_ms = until_ms > 0 ? MIN (until_ms, now_ms) : now_ms;
  if (now_ms - since_ms <= (gint64) N_POINTS * SECOND_MS + GAP_MS)
    plot_seconds (self, &plot, since_ms, until_ms);
  else
    {
      guint tier = now_ms - since_ms > tiers[0].span_ms + tiers[0].step_ms;

      step_ms = tiers[tier].step_ms;
      plot_means (self, &plot, tier, step_ms, since_ms, until_ms);
    }

  g_variant_builder_init (&packed, G_VARIANT_TYPE ("a{sad}"));
  g_hash_table_iter_init (&iter, values);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &column))
    {
      pad (column, times_ms->len);
      g_variant_builder_add (
          &packed, "{s@ad}", name,
          g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, column->data, column->len, sizeof (double)));
    }
  return helm_dict_new (
      "now_ms", g_variant_new_int64 (now_ms), "step_ms", g_variant_new_int64 (step_ms), "times",
      g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, times_ms->data, times_ms->len, sizeof (gint64)),
      "values", g_variant_builder_end (&packed), NULL);
}
