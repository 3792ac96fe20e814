#include "backend/history.h"
#include "backend/hosts/quarantine.h"
#include "backend/lending/lending.h"
#include "backend/store/records.h"
#include "common/quantity.h"
#include "common/text.h"

#define MINUTE_MS 60000
#define TICKS_PER_PRUNING 5

HelmCensus
helm_grid_take_census (HelmGrid *grid)
{
  HelmCensus census = { 0 };
  GHashTableIter iter;
  const HelmHost *host;
  const HelmAttempt *attempt;

  g_hash_table_iter_init (&iter, grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    {
      gboolean takes_jobs = host->up && !helm_quarantine_get_reason (host) &&
                            helm_object_get_bool (helm_host_get_object (host), "enabled") &&
                            helm_lending_get_seconds_left (grid, host->name, NULL) > 0;
      HelmHostRow row = { 0 };

      helm_scheduler_describe_host (grid->scheduler, host->name, &row);
      census.hosts_up += host->up;
      census.slots += takes_jobs ? row.slots : row.slots_used;
      census.slots_used += row.slots_used;
    }
  g_hash_table_iter_init (&iter, grid->attempts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &attempt))
    census.running += !attempt->flags.concluded;
  return census;
}

static void
for_each_series (HelmGrid *grid, gboolean save, gint64 now_ms)
{
  GHashTableIter iter;
  HelmSeries *series = grid->series;
  HelmHost *host;

  g_hash_table_iter_init (&iter, grid->hosts);
  while (series)
    {
      if (save)
        helm_series_save (series);
      helm_series_turn (series, now_ms);
      series = g_hash_table_iter_next (&iter, NULL, (gpointer *) &host) ? host->series : NULL;
    }
}

void
helm_history_save (HelmGrid *grid)
{
  gboolean has_room = helm_store_has_room (grid->store, 0);
  gint64 now_ms = helm_now_ms ();

  for_each_series (grid, has_room, now_ms);
  if (has_room)
    helm_series_prune (grid->store, now_ms);
}

void
helm_history_add_census (HelmSeries *series, gint64 now_ms, const HelmCensus *census, gint64 waiting,
                         gint64 finished)
{
  helm_series_begin_point (series, now_ms);
  helm_series_set (series, "slots", (double) census->slots);
  helm_series_set (series, "slots_used", (double) census->slots_used);
  helm_series_set (series, "running", (double) census->running);
  helm_series_set (series, "waiting", (double) waiting);
  helm_series_set (series, "finished", (double) finished);
}

void
helm_history_tick (HelmGrid *grid)
{
  HelmCensus census = helm_grid_take_census (grid);
  gint64 *a_minute_ago = &grid->n_ended_by_tick[grid->n_ticks % G_N_ELEMENTS (grid->n_ended_by_tick)];
  gint64 now_ms = helm_now_ms ();

  if (grid->history_minute && grid->history_minute != now_ms / MINUTE_MS)
    helm_history_save (grid);
  grid->history_minute = now_ms / MINUTE_MS;
  if (++grid->n_ticks % TICKS_PER_PRUNING == 0 && helm_store_has_room (grid->store, 0))
    helm_store_prune (grid->store, (gint64) helm_grid_get_number (grid, "max_finished_jobs"),
                      &grid->n_pruned);

  helm_history_add_census (grid->series, now_ms, &census, grid->n_waiting_tasks,
                           grid->n_ended - *a_minute_ago);
  *a_minute_ago = grid->n_ended;
}

void
helm_history_add_sample (HelmHost *host, const HelmSample *sample, const HelmLoadRow *load)
{
  HelmSeries *series = host->series;

  /* The first value of a name stands, so a sensor's goes before the one that it overrides. */
  helm_series_begin_point (series, load->time_ms);
  helm_series_set (series, "cpu", load->cpu);
  helm_series_set (series, "io", load->io);
  helm_series_set (series, "mem", load->mem);
  helm_series_set (series, "score", load->score);
  for (const char *const *pair = helm_strv (sample->sensor); *pair; pair++)
    {
      g_autofree char *name = NULL;
      const char *text = helm_pair_split (*pair, &name);
      double value;

      if (text && (helm_parse_number (text, &value) || helm_parse_memory (text, &value)))
        helm_series_set (series, name, value);
    }
  helm_series_set (series, "net_in", sample->net_in);
  helm_series_set (series, "net_out", sample->net_out);
  helm_series_set (series, "io_read", sample->io_read);
  helm_series_set (series, "io_write", sample->io_write);
  helm_series_set (series, "swap", sample->swap);
  helm_series_set (series, "load_avg", sample->load_avg);
}
