/* Describes hosts and queue instances for clients. */
#include "config.h"

#include "backend/scheduler/lending.h"
#include "backend/scheduler/private.h"
#include "backend/scheduler/report.h"
#include "common/quantity.h"
#include "common/text.h"

static const SchedHost *
get_host (HelmScheduler *self, const char *name, gint64 now_ms)
{
  sched_update (self, now_ms);
  return sched_grid_ensure_host (&self->grid, name);
}

static double
or_zero (double number)
{
  return isfinite (number) ? number : 0;
}

void
helm_scheduler_describe_host (HelmScheduler *self, const char *host, HelmHostRow *row)
{
  const SchedHost *known = get_host (self, host, 0);

  row->slots = (gint64) or_zero (known->level.pools[SCHED_POOL_SLOTS].capacity);
  row->slots_used = (gint64) known->level.pools[SCHED_POOL_SLOTS].used;
  row->speed = or_zero (known->values[SCHED_SPEED]);
}

void
helm_scheduler_describe_load (HelmScheduler *self, const char *host, gint64 now_ms, HelmLoadRow *row)
{
  const SchedHost *known = get_host (self, host, now_ms);

  row->cpu = or_zero (known->values[SCHED_CPU]);
  row->io = or_zero (known->values[SCHED_IO]);
  row->mem = or_zero (known->values[SCHED_MEM]);
  row->score = known->score;
}

static int
compare_hosts (gconstpointer a, gconstpointer b)
{
  return sched_host_compare (*(const SchedHost *const *) a, *(const SchedHost *const *) b);
}

gboolean
helm_scheduler_rank (HelmScheduler *self, const char *formula, gint64 now_ms, HelmTableBuilder *verdicts,
                     GError **error)
{
  SchedGrid *grid = &self->grid;
  const HelmObject *config = helm_catalog_get_config (grid->catalog);
  g_autoptr (HelmObject) trial = helm_object_copy (config);
  g_autoptr (GPtrArray) hosts = NULL;

  if (!helm_object_set (trial, "load_formula", formula, error) ||
      !helm_scheduler_check_object (self, trial, error))
    return FALSE;
  sched_grid_set_formula (grid, helm_object_get (trial, "load_formula"));
  hosts = g_ptr_array_copy (grid->hosts, NULL, NULL);
  /* The formula may name sensor values that nothing has used so far. */
  for (guint i = 0; i < hosts->len; i++)
    sched_host_measure (grid, hosts->pdata[i]);
  sched_grid_settle (grid, now_ms);
  g_ptr_array_sort (hosts, compare_hosts);
  for (guint i = 0; i < hosts->len; i++)
    {
      const SchedHost *host = hosts->pdata[i];

      helm_table_builder_add (verdicts, &(HelmVerdict){ host->name, host->score });
    }
  sched_grid_set_formula (grid, helm_object_get (config, "load_formula"));
  return TRUE;
}

const char *
helm_scheduler_get_sensor_problem (HelmScheduler *self, const char *host)
{
  return get_host (self, host, 0)->sensor_problem;
}

/* Adds what a sensor reports under names that nothing else knows. */
static void
pack_other_readings (GVariantDict *dict, const SchedGrid *grid, char *const *pairs)
{
  for (; pairs && *pairs; pairs++)
    {
      g_autofree char *name = NULL;
      const char *text = helm_or_empty (helm_pair_split (*pairs, &name));
      double number;

      if (!sched_resources_find (grid->resources, name))
        g_variant_dict_insert_value (dict, name,
                                     helm_parse_number (text, &number) ? g_variant_new_double (number)
                                                                       : helm_variant_new_text (text));
    }
}

static GVariant *
pack_value (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource, gboolean left)
{
  const SchedLevel *level = host ? &host->level : &grid->level;
  gboolean own =
      sched_values_find (level->settings, resource) || sched_values_find (level->readings, resource);
  double number = host && resource->builtin >= 0 ? host->values[resource->builtin] : NAN;

  if (left)
    number = resource->use ? sched_pool_get_left (&level->pools[resource->pool]) : NAN;
  else if (sched_resource_is_text (resource))
    return own || resource->builtin >= 0 ? helm_variant_new_text (sched_host_get_text (grid, host, resource))
                                         : NULL;
  else if (isnan (number) && resource->use)
    number = fmax (level->pools[resource->pool].capacity, level->pools[resource->pool].reported);
  else if (isnan (number) && own)
    number = sched_host_get_number (grid, host, resource);
  return isnan (number) ? NULL : g_variant_new_double (number);
}

GVariant *
helm_scheduler_pack_values (HelmScheduler *self, const char *host, gboolean left)
{
  const SchedGrid *grid = &self->grid;
  const SchedHost *known = host ? get_host (self, host, 0) : NULL;
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (NULL);

  sched_update (self, 0);
  for (guint i = 0; i < grid->resources->all->len; i++)
    {
      const SchedResource *resource = grid->resources->all->pdata[i];
      GVariant *value = pack_value (grid, known, resource, left);

      if (value)
        g_variant_dict_insert_value (&dict, resource->name, value);
    }
  if (!left && known && known->sample)
    pack_other_readings (&dict, grid, known->sample->sensor);
  for (guint i = 0; !left && !known && i < grid->hosts->len; i++)
    {
      const HelmSample *sample = ((const SchedHost *) grid->hosts->pdata[i])->sample;

      pack_other_readings (&dict, grid, sample ? sample->sensor_global : NULL);
    }
  return g_variant_dict_end (&dict);
}

GVariant *
helm_scheduler_pack_some_values (HelmScheduler *self, const char *host, const char *const *names)
{
  const SchedHost *known = get_host (self, host, 0);
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (NULL);

  for (; *names; names++)
    {
      const SchedResource *resource = sched_resources_find (self->grid.resources, *names);
      GVariant *value = resource ? pack_value (&self->grid, known, resource, FALSE) : NULL;

      if (value)
        g_variant_dict_insert_value (&dict, *names, value);
    }
  return g_variant_dict_end (&dict);
}

gboolean
helm_scheduler_has_suspend_alarm (HelmScheduler *self, const char *queue, const char *host)
{
  const SchedInstance *instance = sched_host_find_instance (get_host (self, host, 0), queue);

  return instance && sched_instance_find_suspend_alarm (&self->grid, instance);
}

/* Goes by what the instance has, not by its state or by what is free. */
static gboolean
passes_filter (const SchedGrid *grid, const SchedRequest *filter, SchedInstance *instance)
{
  gboolean offers_pe = !filter->pe;

  for (guint i = 0; !offers_pe && i < filter->scope->pes->len; i++)
    offers_pe = instance->queue->offers_pe[((const SchedPe *) filter->scope->pes->pdata[i])->index];
  for (guint i = 0; i < filter->n_demands; i++)
    {
      const SchedDemand *demand = &filter->demands[i];
      SchedSearch ideal = { .view = SCHED_VIEW_IDEAL };
      double number = sched_instance_get_number (grid, instance, demand->resource);

      if (demand->kind == SCHED_DEMAND_CONSUME)
        number = sched_least (sched_get_left (&ideal, instance, demand->resource->pool),
                              sched_get_shared_left (&ideal, &grid->level.pools[demand->resource->pool]));
      if (demand->kind > SCHED_DEMAND_COMPARE || (demand->kind == SCHED_DEMAND_CONSUME && demand->optional))
        continue;
      if (!sched_resource_compare (demand->resource, demand->number, number))
        return FALSE;
    }
  return offers_pe && !filter->problem && sched_scope_has (filter->scope, instance);
}

static void
add_instance_row (SchedGrid *grid, const SchedInstance *instance, HelmTableBuilder *rows)
{
  const SchedValue *suspend_alarm = sched_instance_find_suspend_alarm (grid, instance);
  const SchedValue *alarm = instance->alarm ? instance->alarm : suspend_alarm;
  g_autofree char *alarm_text = alarm ? sched_instance_describe_alarm (grid, instance, alarm) : NULL;
  HelmQueueRow row = {
    .queue = instance->queue->name,
    .host = instance->host->name,
    .seq_no = instance->queue->seq_no,
    .slots = (gint64) or_zero (
        sched_get_left (&(SchedSearch){ .view = SCHED_VIEW_DRAINED }, instance, SCHED_POOL_SLOTS)),
    .slots_used = (gint64) instance->pools[SCHED_POOL_SLOTS].used,
    .reserved = instance->pools[SCHED_POOL_SLOTS].reserved > 0,
    .disabled = instance->disabled || !instance->host->enabled,
    .suspended = instance->suspended,
    .unreachable = instance->host->trouble != NULL,
    .load_alarm = instance->alarm != NULL,
    .suspend_alarm = suspend_alarm != NULL,
    .alarm = alarm_text,
  };

  sched_lending_fill_row (instance, &row);
  helm_table_builder_add (rows, &row);
}

void
helm_scheduler_list_queues (HelmScheduler *self, const HelmJobSpec *filter, HelmTableBuilder *rows)
{
  SchedGrid *grid = &self->grid;
  const SchedRequest *request = NULL;

  sched_update (self, 0);
  if (filter && (filter->queues || filter->resources || filter->pe))
    request = sched_borrow_request (self, &(HelmCandidate){ .spec = filter });
  for (guint i = 0; i < grid->queues->len; i++)
    {
      const SchedQueue *queue = grid->queues->pdata[i];

      if (queue->instances->len == 0 && !request)
        helm_table_builder_add (rows, &(HelmQueueRow){ .queue = queue->name, .seq_no = queue->seq_no });
      for (guint j = 0; j < queue->instances->len; j++)
        if (!request || passes_filter (grid, request, queue->instances->pdata[j]))
          add_instance_row (grid, queue->instances->pdata[j], rows);
    }
}
