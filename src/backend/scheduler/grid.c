/* Turns the catalog into the scheduler's own hosts, queues and parallel environments. */
#include "config.h"

#include "backend/scheduler/admission.h"
#include "backend/scheduler/formula.h"
#include "backend/scheduler/grid.h"
#include "backend/scheduler/lending.h"
#include "backend/scheduler/pattern.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static void
clear_value (gpointer value)
{
  g_free (((SchedValue *) value)->text);
}

void
sched_values_set (GArray **values, const SchedResource *resource, double number, const char *text)
{
  SchedValue *old = (SchedValue *) sched_values_find (*values, resource);
  SchedValue value = { resource, number, sched_resource_is_text (resource) ? g_strdup (text) : NULL };

  if (old)
    {
      clear_value (old);
      *old = value;
      return;
    }
  if (!*values)
    {
      *values = g_array_new (FALSE, FALSE, sizeof (SchedValue));
      g_array_set_clear_func (*values, clear_value);
    }
  g_array_append_val (*values, value);
}

typedef enum
{
  READ_VALUES,
  READ_THRESHOLDS,
  READ_FACTORS, /* plain numbers, whatever the resource's type */
} ReadMode;

static GArray *
read_pairs (SchedGrid *self, const HelmObject *object, const char *key, ReadMode mode)
{
  const char *list = helm_object_get (object, key);
  g_auto (GStrv) pairs = *list ? helm_split_list (list) : NULL;
  GArray *values = NULL;

  for (char **pair = pairs; pair && *pair; pair++)
    {
      g_autofree char *name = NULL;
      const char *text = helm_or_empty (helm_pair_split (*pair, &name));
      SchedResource *resource = sched_resources_ensure (self->resources, name);
      double number;

      resource->scored |= mode == READ_THRESHOLDS;
      if ((mode == READ_FACTORS && helm_parse_number (text, &number)) ||
          sched_resource_parse (resource, text, &number, NULL))
        sched_values_set (&values, resource, number, text);
    }
  return values;
}

static void
reset_pools (const SchedGrid *self, SchedPool *pools, const GArray *settings)
{
  for (guint i = 0; i < self->resources->consumables->len; i++)
    {
      const SchedValue *value = sched_values_find (settings, self->resources->consumables->pdata[i]);

      pools[i] = (SchedPool){ value ? value->number : NAN, NAN };
    }
}

static void
clear_level (SchedLevel *level)
{
  g_clear_pointer (&level->settings, g_array_unref);
  g_clear_pointer (&level->readings, g_array_unref);
  g_clear_pointer (&level->pools, g_free);
}

static void
configure_level (SchedGrid *self, SchedLevel *level, const HelmObject *object)
{
  clear_level (level);
  level->settings = object ? read_pairs (self, object, "complex_values", READ_VALUES) : NULL;
  level->pools = g_new (SchedPool, self->resources->consumables->len);
  reset_pools (self, level->pools, level->settings);
}

/* Hosts */

static void
free_host (gpointer data)
{
  SchedHost *host = data;

  clear_level (&host->level);
  g_clear_pointer (&host->facts, helm_host_facts_free);
  g_clear_pointer (&host->sample, helm_sample_free);
  g_clear_pointer (&host->scaling, g_array_unref);
  g_ptr_array_unref (host->instances);
  g_strfreev (host->set_gpus);
  g_strfreev (host->gpus);
  g_free (host->sensor_problem);
  g_free (host->trouble);
  g_free (host->name);
  g_free (host);
}

SchedHost *
sched_grid_ensure_host (SchedGrid *self, const char *name)
{
  SchedHost *host = g_hash_table_lookup (self->hosts_by_name, name);

  if (host)
    return host;
  host = g_new0 (SchedHost, 1);
  host->name = g_strdup (name);
  host->trouble = g_strdup (_ ("is unreachable"));
  host->instances = g_ptr_array_new ();
  host->set_slots = host->set_speed = NAN;
  host->gain_link.data = host;
  g_queue_push_tail_link (&self->gainers, &host->gain_link);
  configure_level (self, &host->level, NULL);
  g_hash_table_insert (self->hosts_by_name, host->name, host);
  sched_host_measure (self, host);
  return host;
}

void
sched_grid_note_gain (SchedGrid *self, SchedHost *host)
{
  host->gained_at = ++self->clock;
  g_queue_unlink (&self->gainers, &host->gain_link);
  g_queue_push_head_link (&self->gainers, &host->gain_link);
  self->signals |= SCHED_HOST_SIGNAL (host->index);
  self->version++;
}

void
sched_grid_note_improvement (SchedGrid *self, SchedHost *host)
{
  sched_grid_note_gain (self, host);
  self->hopes |= SCHED_HOST_SIGNAL (host->index);
}

static void
configure_host (SchedGrid *self, const HelmObject *object)
{
  SchedHost *host = sched_grid_ensure_host (self, object->name);

  host->index = self->hosts->len;
  g_ptr_array_add (self->hosts, host);

  host->local = !*helm_object_get (object, "address");
  host->has_sensor = *helm_object_get (object, "load_sensor") != '\0';
  host->set_slots = helm_object_get_bool (object, "execution") ? helm_object_get_number (object, "slots") : 0;
  host->set_speed = helm_object_get_number (object, "speed");
  host->set_gpus = *helm_object_get (object, "gpus") ? helm_object_dup_list (object, "gpus") : NULL;
  host->scaling = read_pairs (self, object, "load_scaling", READ_FACTORS);
  configure_level (self, &host->level, object);
}

/* Returns whether the host is no longer needed. */
static gboolean
reset_host (gpointer name, gpointer value, gpointer data)
{
  SchedGrid *self = data;
  SchedHost *host = value;

  g_ptr_array_set_size (host->instances, 0);
  host->window = NULL;
  g_clear_pointer (&host->set_gpus, g_strfreev);
  g_clear_pointer (&host->scaling, g_array_unref);
  configure_level (self, &host->level, NULL);
  if (host->holds.length > 0 || helm_catalog_find (self->catalog, HELM_NOUN_HOST, name))
    return FALSE;
  g_queue_unlink (&self->gainers, &host->gain_link);
  return TRUE;
}

/* Parallel environments */

static void
free_pe (gpointer data)
{
  g_free (((SchedPe *) data)->name);
  g_free (data);
}

static void
configure_pe (SchedGrid *self, const HelmObject *object)
{
  SchedPe *pe = g_new0 (SchedPe, 1);
  const char *rule = helm_object_get (object, "allocation_rule");
  const char *closeness = helm_object_get (object, "close_hosts");
  gint64 host_slots;

  pe->name = g_strdup (object->name);
  pe->index = self->pes->len;
  pe->match_mpi = helm_object_get_bool (object, "match_mpi");
  if (!g_str_equal (closeness, "prefer"))
    pe->closeness = g_str_equal (closeness, "require") ? SCHED_CLOSENESS_REQUIRE : SCHED_CLOSENESS_IGNORE;
  pe->pool = (SchedPool){ helm_object_get_number (object, "slots"), NAN };
  pe->host_slots = 1;
  if (g_str_equal (rule, "$round_robin"))
    pe->rule = SCHED_RULE_ROUND_ROBIN;
  else if (g_str_equal (rule, "$pe_slots"))
    pe->rule = SCHED_RULE_ONE_HOST;
  else if (helm_parse_int (rule, 1, HELM_MAX_SLOTS, &host_slots))
    {
      pe->rule = SCHED_RULE_FIXED;
      pe->host_slots = (int) host_slots;
    }
  g_ptr_array_add (self->pes, pe);
}

SchedPe *
sched_grid_find_pe (const SchedGrid *self, const char *name)
{
  for (guint i = 0; name && i < self->pes->len; i++)
    if (g_str_equal (((SchedPe *) self->pes->pdata[i])->name, name))
      return self->pes->pdata[i];
  return NULL;
}

/* Queues */

static void
free_instance (gpointer data)
{
  g_clear_pointer (&((SchedInstance *) data)->forced, g_ptr_array_unref);
  g_free (data);
}

static void
free_queue (gpointer data)
{
  SchedQueue *queue = data;

  g_clear_pointer (&queue->settings, g_array_unref);
  g_clear_pointer (&queue->load_thresholds, g_array_unref);
  g_clear_pointer (&queue->suspend_thresholds, g_array_unref);
  g_ptr_array_unref (queue->instances);
  g_clear_pointer (&queue->admitted, g_hash_table_unref);
  g_free (queue->offers_pe);
  g_free (queue->name);
  g_free (queue);
}

SchedInstance *
sched_host_find_instance (const SchedHost *self, const char *queue)
{
  for (guint i = 0; i < self->instances->len; i++)
    if (g_strcmp0 (((SchedInstance *) self->instances->pdata[i])->queue->name, queue) == 0)
      return self->instances->pdata[i];
  return NULL;
}

static GHashTable *
resolve_hosts (const SchedGrid *self, const HelmObject *object, const char *key)
{
  g_auto (GStrv) list = helm_object_dup_list (object, key);

  return helm_catalog_resolve_hosts (self->catalog, helm_strv (list));
}

static void
add_forced (SchedInstance *instance, const GArray *settings)
{
  for (guint i = 0; settings && i < settings->len; i++)
    {
      const SchedResource *resource = g_array_index (settings, SchedValue, i).resource;

      if (!resource->forced)
        continue;
      if (!instance->forced)
        instance->forced = g_ptr_array_new ();
      g_ptr_array_add (instance->forced, (gpointer) resource);
    }
}

static SchedInstance *
add_instance (SchedGrid *self, SchedQueue *queue, SchedHost *host)
{
  SchedInstance *instance =
      g_malloc0 (sizeof *instance + self->resources->consumables->len * sizeof (SchedPool));

  instance->queue = queue;
  instance->host = host;
  instance->index = self->instances->len;
  reset_pools (self, instance->pools, queue->settings);
  add_forced (instance, queue->settings);
  add_forced (instance, host->level.settings);
  add_forced (instance, self->level.settings);
  g_ptr_array_add (self->instances, instance);
  g_ptr_array_add (queue->instances, instance);
  g_ptr_array_add (host->instances, instance);
  return instance;
}

static void
set_slots_on (SchedGrid *self, const SchedQueue *queue, const char *hosts, double slots)
{
  g_autoptr (GHashTable) names = helm_catalog_resolve_hosts (self->catalog, (const char *[]){ hosts, NULL });
  GHashTableIter iter;
  gpointer name;

  g_hash_table_iter_init (&iter, names);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    {
      SchedInstance *instance = sched_host_find_instance (sched_grid_ensure_host (self, name), queue->name);

      if (instance)
        instance->pools[SCHED_POOL_SLOTS].capacity = slots;
    }
}

/* A host's own entry wins over its group's, wherever it stands. */
static void
configure_queue_slots (SchedGrid *self, const SchedQueue *queue, const HelmObject *object)
{
  g_auto (GStrv) items = helm_object_dup_list (object, "slots");

  for (int groups = TRUE; groups >= FALSE; groups--)
    for (char **item = items; *item; item++)
      {
        g_autofree char *name = NULL;
        const char *count = helm_pair_split (*item, &name);
        const char *hosts = count ? name + 1 : HELM_ALL_HOSTS;

        if ((*hosts == '@') == groups)
          set_slots_on (self, queue, hosts, g_ascii_strtod (count ? count : name, NULL));
      }
}

static void
configure_instances (SchedGrid *self, SchedQueue *queue, const HelmObject *object)
{
  g_autoptr (GHashTable) members = resolve_hosts (self, object, "hostlist");

  queue->instances = g_ptr_array_new_with_free_func (free_instance);
  for (guint i = 0; i < self->hosts->len; i++)
    {
      SchedHost *host = self->hosts->pdata[i];

      if (g_hash_table_contains (members, host->name) &&
          helm_object_get_bool (helm_catalog_find (self->catalog, HELM_NOUN_HOST, host->name), "execution"))
        add_instance (self, queue, host);
    }
  configure_queue_slots (self, queue, object);
}

static void
configure_queue (SchedGrid *self, const HelmObject *object)
{
  SchedQueue *queue = g_new0 (SchedQueue, 1);
  g_auto (GStrv) pe_list = helm_object_dup_list (object, "pe_list");

  queue->name = g_strdup (object->name);
  queue->seq_no = (int) helm_object_get_number (object, "seq_no");
  queue->settings = read_pairs (self, object, "complex_values", READ_VALUES);
  queue->load_thresholds = read_pairs (self, object, "load_thresholds", READ_THRESHOLDS);
  queue->suspend_thresholds = read_pairs (self, object, "suspend_thresholds", READ_THRESHOLDS);
  sched_queue_configure_admission (queue, object);
  queue->offers_pe = g_new0 (gboolean, self->pes->len);
  for (guint i = 0; i < self->pes->len; i++)
    for (char **pattern = pe_list; *pattern; pattern++)
      queue->offers_pe[i] |= sched_pattern_match (*pattern, ((SchedPe *) self->pes->pdata[i])->name, FALSE);
  for (int i = 0; i < SCHED_N_BUILTINS; i++)
    {
      SchedTraits traits = sched_builtins[i].traits;
      double limit = traits & SCHED_IS_LIMIT ? helm_object_get_number (object, sched_builtins[i].name) : NAN;

      queue->limits[i] = limit > 0 || (limit == 0 && traits & SCHED_ZERO_COUNTS) ? limit : INFINITY;
    }
  self->has_thresholds |= queue->load_thresholds != NULL;
  configure_instances (self, queue, object);
  g_ptr_array_add (self->queues, queue);
}

/* The whole */

void
sched_grid_set_formula (SchedGrid *self, const char *formula)
{
  g_autoptr (GArray) terms = sched_formula_parse (formula, NULL);

  g_clear_pointer (&self->formula, g_array_unref);
  self->formula_constant = 0;
  self->ranking_due = TRUE;
  for (guint i = 0; terms && i < terms->len; i++)
    {
      const SchedTerm *term = &g_array_index (terms, SchedTerm, i);
      SchedResource *resource = term->name ? sched_resources_ensure (self->resources, term->name) : NULL;
      const SchedValue *earlier = sched_values_find (self->formula, resource);

      if (resource)
        {
          resource->scored = TRUE;
          sched_values_set (&self->formula, resource, term->weight + (earlier ? earlier->number : 0), NULL);
        }
      else
        self->formula_constant += term->weight;
    }
}

static void
configure_each (SchedGrid *self, HelmNoun noun, void (*configure) (SchedGrid *, const HelmObject *))
{
  g_autoptr (GPtrArray) objects = helm_catalog_list (self->catalog, noun);

  for (guint i = 0; i < objects->len; i++)
    configure (self, objects->pdata[i]);
}

static gboolean
is_switch (const char *key)
{
  return g_strv_contains ((const char *[]){ "enabled", "note", "disabled_on", "suspended_on", NULL }, key);
}

/* Returns whether the objects of the nouns in @mask, but for their switches, differ from *@print, which it
 * renews. */
static gboolean
renew_print (const HelmCatalog *catalog, guint mask, char **print)
{
  GString *text = g_string_new (NULL);
  g_autofree char *old = *print;

  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    {
      g_autoptr (GPtrArray) objects = mask & 1U << noun ? helm_catalog_list (catalog, noun) : NULL;

      for (guint i = 0; objects && i < objects->len; i++)
        {
          const HelmObject *object = objects->pdata[i];
          g_autoptr (GList) keys =
              g_list_sort (g_hash_table_get_keys (object->values), (GCompareFunc) strcmp);

          g_string_append_printf (text, "\n%d %s", noun, object->name);
          for (const GList *key = keys; key; key = key->next)
            if (noun == HELM_NOUN_QUOTA || !is_switch (key->data))
              g_string_append_printf (text, "\t%s=%s", (char *) key->data,
                                      helm_object_get (object, key->data));
        }
    }
  *print = g_string_free (text, FALSE);
  return g_strcmp0 (old, *print) != 0;
}

static SchedResources *
renew_resources (SchedGrid *self)
{
  SchedResources *old = self->resources;

  if (!renew_print (self->catalog, 1U << HELM_NOUN_RESOURCE | 1U << HELM_NOUN_PE, &self->rules))
    return NULL;
  self->resources = sched_resources_new (self->catalog);
  return old;
}

static void
set_switch (SchedGrid *self, SchedHost *host, gboolean *state, gboolean wanted)
{
  if (*state == wanted)
    return;
  *state = wanted;
  sched_host_rank (self, host);
  sched_grid_note_improvement (self, host);
}

static void
read_switches (SchedGrid *self)
{
  for (guint i = 0; i < self->hosts->len; i++)
    {
      SchedHost *host = self->hosts->pdata[i];
      const HelmObject *object = helm_catalog_find (self->catalog, HELM_NOUN_HOST, host->name);

      set_switch (self, host, &host->enabled, helm_object_get_bool (object, "enabled"));
    }
  for (guint i = 0; i < self->queues->len; i++)
    {
      const SchedQueue *queue = self->queues->pdata[i];
      const HelmObject *object = helm_catalog_find (self->catalog, HELM_NOUN_QUEUE, queue->name);
      g_autoptr (GHashTable) disabled = resolve_hosts (self, object, "disabled_on");
      g_autoptr (GHashTable) suspended = resolve_hosts (self, object, "suspended_on");

      for (guint j = 0; j < queue->instances->len; j++)
        {
          SchedInstance *instance = queue->instances->pdata[j];
          SchedHost *host = instance->host;

          set_switch (self, host, &instance->disabled, g_hash_table_contains (disabled, host->name));
          set_switch (self, host, &instance->suspended, g_hash_table_contains (suspended, host->name));
        }
    }
}

gboolean
sched_grid_switch (SchedGrid *self)
{
  if (renew_print (self->catalog, G_MAXUINT, &self->layout))
    return FALSE;
  read_switches (self);
  return TRUE;
}

SchedResources *
sched_grid_configure (SchedGrid *self)
{
  const HelmObject *config = helm_catalog_get_config (self->catalog);
  SchedResources *old = renew_resources (self);

  g_sequence_remove_range (g_sequence_get_begin_iter (self->open), g_sequence_get_end_iter (self->open));
  g_hash_table_remove_all (self->charged);
  g_hash_table_foreach_remove (self->hosts_by_name, reset_host, self);
  g_ptr_array_set_size (self->hosts, 0);
  g_ptr_array_set_size (self->instances, 0);
  g_ptr_array_set_size (self->queues, 0);
  g_ptr_array_set_size (self->pes, 0);
  g_clear_pointer (&self->adjustments, g_array_unref);

  self->adjustments = read_pairs (self, config, "job_load_adjustments", READ_FACTORS);
  self->decay_ms = helm_object_get_number (config, "load_adjustment_decay_time") * 1000;
  self->by_seq_no = g_str_equal (helm_object_get (config, "queue_sort_method"), "seqno");
  self->has_thresholds = FALSE;
  sched_grid_set_formula (self, helm_object_get (config, "load_formula"));
  configure_level (self, &self->level, config);
  configure_each (self, HELM_NOUN_HOST, configure_host);
  configure_each (self, HELM_NOUN_PE, configure_pe);
  configure_each (self, HELM_NOUN_QUEUE, configure_queue);
  sched_lending_configure (self);
  for (guint i = 0; i < self->hosts->len; i++)
    {
      sched_host_measure (self, self->hosts->pdata[i]);
      sched_grid_note_gain (self, self->hosts->pdata[i]);
    }
  read_switches (self);
  self->survey_due = self->ranking_due = TRUE;
  self->hopes = G_MAXUINT64;
  self->scope_epoch++;
  self->epoch++;
  self->version++;
  return old;
}

void
sched_grid_init (SchedGrid *self, const HelmCatalog *catalog)
{
  self->catalog = catalog;
  self->hosts_by_name = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_host);
  self->hosts = g_ptr_array_new ();
  self->queues = g_ptr_array_new_with_free_func (free_queue);
  self->pes = g_ptr_array_new_with_free_func (free_pe);
  self->instances = g_ptr_array_new ();
  self->charged = g_hash_table_new (NULL, NULL);
  self->open = g_sequence_new (NULL);
  sched_grid_configure (self);
}

void
sched_grid_clear (SchedGrid *self)
{
  sched_lending_clear (self);
  g_sequence_free (self->open);
  g_hash_table_unref (self->charged);
  g_clear_pointer (&self->topology, helm_topology_free);
  g_ptr_array_unref (self->instances);
  g_ptr_array_unref (self->pes);
  g_ptr_array_unref (self->queues);
  g_ptr_array_unref (self->hosts);
  g_hash_table_unref (self->hosts_by_name);
  g_clear_pointer (&self->formula, g_array_unref);
  g_clear_pointer (&self->adjustments, g_array_unref);
  clear_level (&self->level);
  sched_resources_free (self->resources);
  g_free (self->rules);
  g_free (self->layout);
}
