#include "config.h"

#include "backend/hosts/host.h"
#include "backend/jobs/vacating.h"

struct HelmVacating
{
  HelmGrid *grid;
  GHashTable *keys; /* of the attempts that are waited for */
  guint timeout_id; /* one for all, so that jobs which keep ending cannot put a pass off for ever */
};

HelmVacating *
helm_vacating_new (HelmGrid *grid)
{
  HelmVacating *self = g_new (HelmVacating, 1);

  *self = (HelmVacating){ grid, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  return self;
}

void
helm_vacating_free (HelmVacating *self)
{
  g_clear_handle_id (&self->timeout_id, g_source_remove);
  g_hash_table_unref (self->keys);
  g_free (self);
}

static gboolean
on_waited_enough (gpointer data)
{
  HelmVacating *self = data;

  self->timeout_id = 0;
  g_hash_table_remove_all (self->keys);
  helm_grid_settle_soon (self->grid);
  return G_SOURCE_REMOVE;
}

void
helm_vacating_begin (HelmVacating *self, const HelmAttempt *attempt)
{
  guint wait_ms;

  if (helm_attempt_count_parts (attempt) == 1)
    return;
  wait_ms = (guint) (helm_grid_get_number (self->grid, "vacate_time") * 1000);
  if (wait_ms == 0)
    return;
  g_hash_table_add (self->keys, g_strdup (attempt->key));
  if (!self->timeout_id)
    self->timeout_id = g_timeout_add (wait_ms, on_waited_enough, self);
}

/* As far as hosts can still answer. */
static gboolean
has_vacated (gpointer key, gpointer value, gpointer data)
{
  HelmGrid *grid = data;
  const HelmAttempt *attempt = g_hash_table_lookup (grid->attempts, key);

  for (guint i = 0; attempt && i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host =
          attempt->parts[i].state == HELM_PART_GONE ? NULL : helm_hosts_find_for_part (grid, attempt, i);

      if (host && host->up)
        return FALSE;
    }
  return TRUE;
}

gboolean
helm_vacating_is_under_way (HelmVacating *self)
{
  if (!self->timeout_id)
    return FALSE;
  g_hash_table_foreach_remove (self->keys, has_vacated, self->grid);
  if (g_hash_table_size (self->keys) == 0)
    g_clear_handle_id (&self->timeout_id, g_source_remove);
  return self->timeout_id != 0;
}
