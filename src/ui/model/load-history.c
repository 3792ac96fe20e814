#include "config.h"

#include "ui/model/load-history.h"

struct _HelmLoadHistory
{
  GObject parent_instance;
  GArray *points;
};

G_DEFINE_FINAL_TYPE (HelmLoadHistory, helm_load_history, G_TYPE_OBJECT)

static guint changed_signal;

static gint64
time_at (HelmLoadHistory *self, guint index)
{
  return g_array_index (self->points, HelmLoadPoint, index).time_ms;
}

static void
insert (HelmLoadHistory *self, guint index, const HelmLoadRow *row)
{
  HelmLoadPoint point = { row->time_ms, { row->cpu, row->io, row->mem } };

  g_array_insert_val (self->points, index, point);
}

/* One point from before the span stays, so that a line reaches the graph's edge. */
static void
trim_and_tell (HelmLoadHistory *self)
{
  guint n_old = 0;

  while (n_old + 1 < self->points->len &&
         time_at (self, n_old + 1) <= time_at (self, self->points->len - 1) - HELM_LOAD_SPAN_MS)
    n_old++;
  g_array_remove_range (self->points, 0, n_old);
  g_signal_emit (self, changed_signal, 0);
}

void
helm_load_history_append (HelmLoadHistory *self, const HelmLoadRow *row)
{
  while (self->points->len > 0 && time_at (self, self->points->len - 1) >= row->time_ms)
    g_array_set_size (self->points, self->points->len - 1);
  insert (self, self->points->len, row);
  trim_and_tell (self);
}

void
helm_load_history_fill (HelmLoadHistory *self, const HelmLoadRow *rows, gsize n_rows)
{
  gint64 known_ms = self->points->len > 0 ? time_at (self, 0) : G_MAXINT64;

  for (guint i = 0; i < n_rows && rows[i].time_ms < known_ms; i++)
    insert (self, i, &rows[i]);
  trim_and_tell (self);
}

const HelmLoadPoint *
helm_load_history_get_points (HelmLoadHistory *self, guint *n_points)
{
  *n_points = self->points->len;
  return (gconstpointer) self->points->data;
}

HelmLoadHistory *
helm_load_history_new (void)
{
  return g_object_new (HELM_TYPE_LOAD_HISTORY, NULL);
}

static void
helm_load_history_finalize (GObject *object)
{
  g_array_unref (HELM_LOAD_HISTORY (object)->points);
  G_OBJECT_CLASS (helm_load_history_parent_class)->finalize (object);
}

static void
helm_load_history_class_init (HelmLoadHistoryClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_load_history_finalize;
  changed_signal = g_signal_new ("changed", HELM_TYPE_LOAD_HISTORY, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
helm_load_history_init (HelmLoadHistory *self)
{
  self->points = g_array_new (FALSE, FALSE, sizeof (HelmLoadPoint));
}
