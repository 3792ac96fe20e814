/* Hosts' load values, and the scores, alarms and order that follow from them. */
#include "config.h"

#include "backend/scheduler/grid.h"
#include "backend/scheduler/lending.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* Two measured speeds within this ratio count as the same. */
#define SPEED_NOISE 1.15
/* Charges fade in steps, so that passes in quick succession need not rank the hosts again. */
#define FADE_STEP_MS 100
#define MAX_COUNTED_GPUS 1024

static gboolean
is_same_number (double a, double b)
{
  return a == b || (isnan (a) && isnan (b));
}

static gboolean
is_same_value (const SchedValue *a, const SchedValue *b)
{
  return b && g_strcmp0 (a->text, b->text) == 0 && is_same_number (a->number, b->number);
}

/* Keeps the values that some setting or request could use. */
static GArray *
parse_readings (const SchedGrid *grid, SchedHost *host, char *const *pairs)
{
  GArray *readings = NULL;

  for (; pairs && *pairs; pairs++)
    {
      g_autofree char *name = NULL;
      const char *text = helm_or_empty (helm_pair_split (*pairs, &name));
      const SchedResource *resource = sched_resources_find (grid->resources, name);
      g_autoptr (GError) error = NULL;
      double number;

      if (resource && sched_resource_parse (resource, text, &number, &error))
        sched_values_set (&readings, resource, number, text);
      else if (error && !host->sensor_problem)
        host->sensor_problem =
            g_strdup_printf (_ ("The load sensor reports an unusable value: %s."), error->message);
    }
  return readings;
}

/* Returns whether the change could let a job start. */
static gboolean
note_changed_reading (SchedGrid *grid, const SchedResource *resource)
{
  if (resource->n_watchers > 0 && sched_resource_is_text (resource))
    {
      grid->scope_epoch++;
      grid->epoch++;
    }
  return resource->use || resource->n_watchers > 0;
}

static void
take_global_reading (SchedGrid *grid, const SchedValue *reading)
{
  const SchedResource *resource = reading->resource;

  if (is_same_value (reading, sched_values_find (grid->level.readings, resource)))
    return;
  sched_values_set (&grid->level.readings, resource, reading->number, reading->text);
  grid->ranking_due |= resource->scored;
  if (resource->use)
    grid->level.pools[resource->pool].reported = reading->number;
  if (note_changed_reading (grid, resource))
    for (guint i = 0; i < grid->hosts->len; i++)
      sched_grid_note_improvement (grid, grid->hosts->pdata[i]);
}

/* Notes each of @these that @others does not have. */
static void
note_differences (SchedGrid *grid, SchedHost *host, const GArray *these, const GArray *others)
{
  for (guint i = 0; these && i < these->len; i++)
    {
      const SchedValue *value = &g_array_index (these, SchedValue, i);

      if (!is_same_value (value, sched_values_find (others, value->resource)) &&
          note_changed_reading (grid, value->resource))
        sched_grid_note_improvement (grid, host);
    }
}

static void
read_sensor (SchedGrid *grid, SchedHost *host)
{
  g_autoptr (GArray) old = g_steal_pointer (&host->level.readings);
  g_autoptr (GArray) global = NULL;

  g_clear_pointer (&host->sensor_problem, g_free);
  if (!host->sample)
    return;
  host->level.readings = parse_readings (grid, host, host->sample->sensor);
  note_differences (grid, host, old, host->level.readings);
  note_differences (grid, host, host->level.readings, old);
  global = parse_readings (grid, host, host->sample->sensor_global);
  for (guint i = 0; global && i < global->len; i++)
    take_global_reading (grid, &g_array_index (global, SchedValue, i));
}

static const SchedValue *
find_on_level (const SchedLevel *level, const SchedResource *resource)
{
  const SchedValue *reading = sched_values_find (level->readings, resource);

  /* A consumable's setting is its capacity, not its value. */
  return reading || resource->use ? reading : sched_values_find (level->settings, resource);
}

static double
measure_builtin (const SchedHost *host, const SchedBuiltin *builtin)
{
  const double *values = host->values;

  switch (builtin->source)
    {
    case SCHED_FROM_SAMPLE:
      return host->sample ? G_STRUCT_MEMBER (double, host->sample, builtin->a) : NAN;
    case SCHED_FROM_FACTS:
      return host->facts ? (double) G_STRUCT_MEMBER (gint64, host->facts, builtin->a) : NAN;
    case SCHED_FROM_COPY:
      return values[builtin->a];
    case SCHED_FROM_SUM:
      return values[builtin->a] + values[builtin->b];
    case SCHED_FROM_DIFFERENCE:
      return values[builtin->a] - values[builtin->b];
    case SCHED_FROM_RATIO:
      return values[builtin->a] / MAX (values[builtin->b], 1);
    default:
      return NAN;
    }
}

/* NAN if the admin gave one. */
static double
get_measured_speed (const SchedHost *host)
{
  return isnan (host->set_speed) && host->facts && host->facts->speed > 0 ? host->facts->speed : NAN;
}

static double
scale (const SchedHost *host, const SchedResource *resource, double number)
{
  const SchedValue *factor = sched_values_find (host->scaling, resource);

  return factor ? number * factor->number : number;
}

static double
get_speed (const SchedGrid *grid, const SchedHost *host)
{
  return scale (host, sched_grid_get_builtin (grid, SCHED_SPEED), host->values[SCHED_SPEED]);
}

static double
get_slowness (const SchedGrid *grid, const SchedHost *host)
{
  const SchedValue *given = find_on_level (&host->level, sched_grid_get_builtin (grid, SCHED_SLOWNESS));
  double speed = get_speed (grid, host);
  gboolean measured = grid->top_speed_measured && speed == get_measured_speed (host);

  if (given)
    return given->number;
  if (!(speed > 0) || grid->top_speed <= speed * (measured ? SPEED_NOISE : 1))
    return 0;
  return 100 * log2 (grid->top_speed / speed);
}

static double
get_setting (const SchedGrid *grid, const SchedHost *host, SchedBuiltinId id)
{
  const SchedValue *value = sched_values_find (host->level.settings, sched_grid_get_builtin (grid, id));

  return value ? value->number : NAN;
}

/* A bare count in complex_values stands for the devices from 0 on. */
static void
list_gpus (SchedHost *host, double count)
{
  char **known = host->set_gpus || !host->facts ? host->set_gpus : host->facts->gpus;

  g_strfreev (host->gpus);
  host->gpus = known && *known ? g_strdupv (known) : NULL;
  if (host->gpus || !(count >= 1))
    return;
  count = MIN (count, MAX_COUNTED_GPUS);
  host->gpus = g_new0 (char *, (gsize) count + 1);
  for (int i = 0; i < (int) count; i++)
    host->gpus[i] = g_strdup_printf ("%d", i);
}

static void
set_capacity (SchedGrid *grid, SchedHost *host, int pool, double capacity)
{
  if (is_same_number (host->level.pools[pool].capacity, capacity))
    return;
  host->level.pools[pool].capacity = capacity;
  sched_grid_note_improvement (grid, host);
}

static void
measure_pools (SchedGrid *grid, SchedHost *host)
{
  double slots = sched_least (host->set_slots, get_setting (grid, host, SCHED_SLOTS));
  double memory = get_setting (grid, host, SCHED_MEM_FREE);
  double gpus = get_setting (grid, host, SCHED_GPU);

  list_gpus (host, gpus);
  set_capacity (grid, host, SCHED_POOL_SLOTS, isnan (slots) ? fmax (host->values[SCHED_NUM_PROC], 0) : slots);
  set_capacity (grid, host, SCHED_POOL_MEMORY, isnan (memory) ? host->values[SCHED_MEM_TOTAL] : memory);
  set_capacity (grid, host, SCHED_POOL_GPUS,
                host->gpus ? sched_least (g_strv_length (host->gpus), gpus) : gpus);
  for (guint i = 0; i < grid->resources->consumables->len; i++)
    {
      const SchedValue *reading =
          sched_values_find (host->level.readings, grid->resources->consumables->pdata[i]);

      host->level.pools[i].reported = reading ? reading->number : NAN;
    }
}

/* A sample covers the time since the last, so it may show the jobs that ran at either. */
static void
note_sampled_slots (SchedHost *host)
{
  double used = host->level.pools[SCHED_POOL_SLOTS].used;

  host->shown_slots = MAX (host->sampled_slots, used);
  host->sampled_slots = used;
  if (host->shown_slots > 0)
    return;
  memmove (host->idle_cpus + 1, host->idle_cpus, sizeof host->idle_cpus - sizeof *host->idle_cpus);
  host->idle_cpus[0] = fmax (host->values[SCHED_CPU], 0);
}

void
sched_host_measure (SchedGrid *grid, SchedHost *host)
{
  gboolean gained = FALSE;

  read_sensor (grid, host);
  for (int i = 0; i < SCHED_N_BUILTINS; i++)
    {
      const SchedResource *resource = sched_grid_get_builtin (grid, i);
      const SchedValue *given = find_on_level (&host->level, resource);
      double old = host->values[i];

      if (i == SCHED_SLOWNESS)
        continue;
      if (given)
        host->values[i] = given->number;
      else if (i == SCHED_SPEED)
        host->values[i] = sched_least (host->set_speed, get_measured_speed (host));
      else
        host->values[i] = measure_builtin (host, &sched_builtins[i]);
      if (is_same_number (old, host->values[i]))
        continue;
      gained |= resource->n_watchers > 0;
      grid->survey_due |= i == SCHED_SPEED;
    }
  host->open_mpi = host->facts && host->facts->open_mpi ? g_quark_from_string (host->facts->open_mpi) : 0;
  measure_pools (grid, host);
  note_sampled_slots (host);
  if (gained)
    sched_grid_note_improvement (grid, host);
}

double
sched_host_get_number (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource)
{
  double number = host && resource->builtin >= 0 ? host->values[resource->builtin] : NAN;
  const SchedValue *value = NULL;

  if (resource->use)
    {
      if (host)
        number = sched_least (number, sched_pool_get_left (&host->level.pools[resource->pool]));
      return sched_least (number, sched_pool_get_left (&grid->level.pools[resource->pool]));
    }
  if (!isnan (number))
    return number;
  if (host)
    value = find_on_level (&host->level, resource);
  if (!value)
    value = find_on_level (&grid->level, resource);
  return value ? value->number : NAN;
}

const char *
sched_host_get_text (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource)
{
  const SchedValue *value = host ? find_on_level (&host->level, resource) : NULL;

  if (host && resource->builtin == SCHED_HOSTNAME)
    return host->name;
  if (!value && host && host->facts && resource->builtin == SCHED_ARCH)
    return host->facts->arch;
  if (!value)
    value = find_on_level (&grid->level, resource);
  return value ? value->text : NULL;
}

double
sched_instance_get_number (const SchedGrid *grid, const SchedInstance *instance,
                           const SchedResource *resource)
{
  const SchedValue *value = sched_values_find (instance->queue->settings, resource);
  double number = sched_host_get_number (grid, instance->host, resource);

  if (resource->use)
    return sched_least (number, sched_pool_get_left (&instance->pools[resource->pool]));
  if (resource->builtin == SCHED_SEQ_NO)
    return instance->queue->seq_no;
  if (resource->traits & SCHED_IS_LIMIT)
    return sched_least (instance->queue->limits[resource->builtin], value ? value->number : number);
  return value ? value->number : scale (instance->host, resource, number);
}

const char *
sched_instance_get_text (const SchedGrid *grid, const SchedInstance *instance, const SchedResource *resource)
{
  const SchedValue *value = sched_values_find (instance->queue->settings, resource);

  if (resource->builtin == SCHED_QNAME)
    return instance->queue->name;
  if (resource->builtin == SCHED_CALENDAR)
    return sched_instance_get_calendar (instance);
  return value ? value->text : sched_host_get_text (grid, instance->host, resource);
}

/* Scaled, and if @charged with the additions for the slots just given out. */
static double
get_load (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource, gboolean charged)
{
  double number = scale (host, resource, sched_host_get_number (grid, host, resource));
  const SchedValue *adjustment = charged ? sched_values_find (grid->adjustments, resource) : NULL;

  if (!adjustment || host->charged_slots == 0)
    return number;
  /* A job lowers what more is better of, such as scratch_free. */
  return number + (sched_resource_compare (resource, 0, 1) ? -1 : 1) * adjustment->number *
                      host->charged_slots / fmax (host->values[SCHED_NUM_PROC], 1);
}

static const SchedValue *
find_alarm (const SchedGrid *grid, const SchedHost *host, const GArray *thresholds, gboolean charged)
{
  for (guint i = 0; thresholds && i < thresholds->len; i++)
    {
      const SchedValue *threshold = &g_array_index (thresholds, SchedValue, i);
      const SchedResource *resource = threshold->resource;

      if (sched_resource_compare (resource, get_load (grid, host, resource, charged), threshold->number))
        return threshold;
    }
  return NULL;
}

const SchedValue *
sched_instance_find_suspend_alarm (const SchedGrid *grid, const SchedInstance *instance)
{
  return find_alarm (grid, instance->host, instance->queue->suspend_thresholds, FALSE);
}

char *
sched_instance_describe_alarm (const SchedGrid *grid, const SchedInstance *instance,
                               const SchedValue *threshold)
{
  const SchedResource *resource = threshold->resource;
  double load = get_load (grid, instance->host, resource, threshold == instance->alarm);
  g_autofree char *value = sched_resource_format (resource, load);
  g_autofree char *limit = sched_resource_format (resource, threshold->number);

  return g_strdup_printf (_ ("%s is %s, and the threshold is %s"), resource->name, value, limit);
}

static void
charge (SchedGrid *grid, SchedHost *host)
{
  gint64 now_ms = grid->now_ms - grid->now_ms % FADE_STEP_MS;

  host->charged_slots = 0;
  for (const GList *link = host->holds.head; link; link = link->next)
    {
      const SchedHold *hold = link->data;
      double age_ms = (double) MAX (now_ms - hold->started_ms, 0);

      if (age_ms >= grid->decay_ms)
        break;
      host->charged_slots += (double) hold->share->slots * (1 - age_ms / grid->decay_ms);
    }
  if (host->charged_slots > 0)
    g_hash_table_add (grid->charged, host);
  else
    g_hash_table_remove (grid->charged, host);
}

/* What other programs use. A host may get no idle sample for days, so a moment's load, such as that of the
 * agent's start, must not pass for it. */
static double
get_lasting_cpu (const SchedHost *host)
{
  double least = INFINITY;

  for (gsize i = 0; i < G_N_ELEMENTS (host->idle_cpus); i++)
    least = MIN (least, host->idle_cpus[i]);
  return least;
}

/* What jobs that have ended still add to the sample. Without this, each job of a chain would shun the hosts
 * that the last one has just left. A sensor's value may have nothing to do with jobs. */
static double
get_ended_load (const SchedHost *host, const SchedResource *resource)
{
  double ended_slots = host->shown_slots - host->level.pools[SCHED_POOL_SLOTS].used;

  if (resource->builtin != SCHED_CPU || ended_slots <= 0 || find_on_level (&host->level, resource))
    return 0;
  return scale (host, resource,
                fmax (host->values[SCHED_CPU] - get_lasting_cpu (host), 0) * ended_slots / host->shown_slots);
}

static void
score (const SchedGrid *grid, SchedHost *host)
{
  const SchedPool *slots = &host->level.pools[SCHED_POOL_SLOTS];

  host->score = grid->formula_constant;
  host->n_missing = 0;
  host->fullness = slots->used / fmax (slots->capacity, 1);
  for (guint i = 0; grid->formula && i < grid->formula->len; i++)
    {
      const SchedValue *term = &g_array_index (grid->formula, SchedValue, i);
      double points = term->number *
                      (get_load (grid, host, term->resource, TRUE) - get_ended_load (host, term->resource));

      if (fabs (points) < 1e300)
        host->score += points;
      else
        host->n_missing++;
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

int
sched_host_compare (const SchedHost *a, const SchedHost *b)
{
  if (a->n_missing != b->n_missing)
    return COMPARE (a->n_missing, b->n_missing);
  if (a->score != b->score)
    return COMPARE (a->score, b->score);
  return a->fullness != b->fullness ? COMPARE (a->fullness, b->fullness) : COMPARE (a->index, b->index);
}

static int
compare_instances (gconstpointer a, gconstpointer b, gpointer grid)
{
  const SchedInstance *x = a, *y = b;
  int by_seq_no = COMPARE (x->queue->seq_no, y->queue->seq_no);

  if (by_seq_no != 0 && (((const SchedGrid *) grid)->by_seq_no || x->host == y->host))
    return by_seq_no;
  return x->host != y->host ? sched_host_compare (x->host, y->host) : COMPARE (x->index, y->index);
}

static void
check_alarm (SchedGrid *grid, SchedInstance *instance)
{
  const SchedValue *old = instance->alarm;

  instance->alarm = find_alarm (grid, instance->host, instance->queue->load_thresholds, TRUE);
  grid->version += old != instance->alarm;
  if (old && !instance->alarm)
    sched_grid_note_improvement (grid, instance->host);
}

void
sched_host_rank (SchedGrid *grid, SchedHost *host)
{
  double slowness = get_slowness (grid, host);
  double free_slots = sched_pool_get_left (&host->level.pools[SCHED_POOL_SLOTS]);

  for (guint i = 0; i < host->instances->len; i++)
    g_clear_pointer (&((SchedInstance *) host->instances->pdata[i])->place, g_sequence_remove);
  if (slowness != host->values[SCHED_SLOWNESS])
    sched_grid_note_improvement (grid, host);
  host->values[SCHED_SLOWNESS] = slowness;
  charge (grid, host);
  score (grid, host);
  for (guint i = 0; i < host->instances->len; i++)
    {
      SchedInstance *instance = host->instances->pdata[i];

      check_alarm (grid, instance);
      if (sched_instance_is_usable (instance) && !instance->alarm &&
          sched_least (free_slots, sched_pool_get_left (&instance->pools[SCHED_POOL_SLOTS])) >= 1)
        instance->place = g_sequence_insert_sorted (grid->open, instance, compare_instances, grid);
    }
}

static void
survey (SchedGrid *self)
{
  double old_speed = self->top_speed;
  gboolean was_measured = self->top_speed_measured;
  gboolean had_open_mpi = self->any_open_mpi;

  self->any_open_mpi = FALSE;
  self->local_open_mpi = 0;
  self->top_speed = 0;
  for (guint i = 0; i < self->hosts->len; i++)
    {
      const SchedHost *host = self->hosts->pdata[i];
      double speed = get_speed (self, host);

      self->any_open_mpi |= host->open_mpi != 0;
      if (host->local)
        self->local_open_mpi = host->open_mpi;
      /* A user's own machine could claim any speed, and so make all others count as slow. */
      if (speed > self->top_speed && !host->joined_by)
        {
          self->top_speed = speed;
          self->top_speed_measured = speed == get_measured_speed (host);
        }
    }
  for (guint i = 0; had_open_mpi && !self->any_open_mpi && i < self->hosts->len; i++)
    sched_grid_note_improvement (self, self->hosts->pdata[i]);
  self->ranking_due |= old_speed != self->top_speed || was_measured != self->top_speed_measured;
  self->survey_due = FALSE;
}

void
sched_grid_settle (SchedGrid *self, gint64 now_ms)
{
  gboolean faded = now_ms / FADE_STEP_MS > self->now_ms / FADE_STEP_MS;
  g_autoptr (GList) charged = faded ? g_hash_table_get_keys (self->charged) : NULL;

  self->now_ms = MAX (self->now_ms, now_ms);
  if (self->survey_due)
    survey (self);
  for (guint i = 0; self->ranking_due && i < self->hosts->len; i++)
    sched_host_rank (self, self->hosts->pdata[i]);
  self->ranking_due = FALSE;
  for (const GList *link = charged; link; link = link->next)
    sched_host_rank (self, link->data);
}
