/* Turns the catalog's quotas into meters, and keeps count on them. */
#include "config.h"

#include "backend/scheduler/formula.h"
#include "backend/scheduler/pattern.h"
#include "backend/scheduler/private.h"
#include "common/text.h"

#define MAX_KEPT_ZONINGS 64

/* One quota. Of its rules, only the first that matches a slot counts. */
typedef struct
{
  char *name;
  GPtrArray *rules;
  GArray *first_limits; /* for each rule and one more, an index in the quotas' limits */
  gboolean placed;      /* some rule names queues or hosts */
} RuleSet;

static void
free_set (gpointer data)
{
  RuleSet *set = data;

  g_ptr_array_unref (set->rules);
  g_array_unref (set->first_limits);
  g_free (set->name);
  g_free (set);
}

static void
free_meter (gpointer data)
{
  SchedMeter *meter = data;

  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    g_free (meter->values[filter]);
  g_free (meter);
}

static void
free_limit (gpointer data)
{
  SchedLimit *limit = data;

  g_clear_pointer (&limit->formula, g_array_unref);
  g_hash_table_unref (limit->meters);
  g_free (limit->asked_name);
  g_free (limit->rule_name);
  g_free (limit);
}

static void
free_tenant (gpointer data)
{
  SchedTenant *tenant = data;

  for (gsize i = 0; i < G_N_ELEMENTS (tenant->values); i++)
    g_free (tenant->values[i]);
  for (guint i = 0; i < tenant->n_instances; i++)
    g_clear_pointer (&tenant->by_instance[i], g_ptr_array_unref);
  g_ptr_array_unref (tenant->everywhere);
  g_ptr_array_unref (tenant->placed);
  g_hash_table_unref (tenant->zones);
  g_strfreev (tenant->groups);
  g_free (tenant->by_instance);
  g_free (tenant);
}

static guint
hash_tenant (gconstpointer data)
{
  const SchedTenant *tenant = data;
  guint hash = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (tenant->values); i++)
    hash = hash * 31 + g_str_hash (tenant->values[i]);
  return hash;
}

static gboolean
is_same_tenant (gconstpointer a, gconstpointer b)
{
  const SchedTenant *x = a, *y = b;

  for (gsize i = 0; i < G_N_ELEMENTS (x->values); i++)
    if (!g_str_equal (x->values[i], y->values[i]))
      return FALSE;
  return TRUE;
}

/* Reading the catalog */

const SchedResource *
sched_quotas_get_counted (const SchedGrid *grid, const SchedResource *resource)
{
  if (resource && resource->pool < 0 && resource->traits & SCHED_IS_MEMORY)
    return sched_grid_get_builtin (grid, SCHED_MEM_FREE);
  return resource && resource->pool >= 0 ? resource : NULL;
}

static void
add_limit (SchedGrid *grid, const RuleSet *set, guint index, const char *pair)
{
  const HelmQuotaRule *rule = set->rules->pdata[index];
  const char *text;
  const SchedResource *asked = sched_split_request (grid, pair, &text);
  SchedLimit limit = { set->name, .rule = rule, .resource = sched_quotas_get_counted (grid, asked) };

  if (!limit.resource)
    return;
  if (!sched_resource_parse (asked, text, &limit.amount, NULL) &&
      !(limit.formula = sched_formula_parse (text, NULL)))
    return;
  limit.asked_name = g_strdup (asked->name);
  limit.rule_name = rule->name ? g_strdup (rule->name) : g_strdup_printf ("%u", index + 1);
  limit.meters = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_meter);
  g_ptr_array_add (grid->quotas->limits, g_memdup2 (&limit, sizeof limit));
}

static void
add_set (SchedGrid *grid, const char *name, GPtrArray *rules)
{
  RuleSet *set = g_new (RuleSet, 1);
  const GPtrArray *limits = grid->quotas->limits;

  *set = (RuleSet){ g_strdup (name), rules, g_array_new (FALSE, FALSE, sizeof (guint)) };
  for (guint i = 0; i < rules->len; i++)
    {
      const HelmQuotaRule *rule = rules->pdata[i];

      set->placed |= rule->filters[HELM_FILTER_QUEUES] || rule->filters[HELM_FILTER_HOSTS];
      g_array_append_val (set->first_limits, limits->len);
      for (char **pair = rule->limits; *pair; pair++)
        add_limit (grid, set, i, *pair);
    }
  g_array_append_val (set->first_limits, limits->len);
  g_ptr_array_add (grid->quotas->sets, set);
}

static SchedQuotas *
new_quotas (const HelmScheduler *scheduler)
{
  SchedQuotas *self = g_new (SchedQuotas, 1);

  *self = (SchedQuotas){ g_ptr_array_new_with_free_func (free_set),
                         g_ptr_array_new_with_free_func (free_limit),
                         g_hash_table_new_full (hash_tenant, is_same_tenant, free_tenant, NULL),
                         g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                (GDestroyNotify) g_hash_table_unref),
                         g_ptr_array_new (),
                         scheduler->is_listed,
                         scheduler->listed_data };
  return self;
}

void
sched_quotas_configure (HelmScheduler *scheduler)
{
  SchedGrid *grid = &scheduler->grid;
  g_autoptr (GPtrArray) objects = helm_catalog_list (grid->catalog, HELM_NOUN_QUOTA);

  for (guint i = 0; i < objects->len; i++)
    {
      const HelmObject *object = objects->pdata[i];
      GPtrArray *rules =
          helm_object_get_bool (object, "enabled") ? helm_quota_list_rules (object, NULL) : NULL;

      if (rules && !grid->quotas)
        grid->quotas = new_quotas (scheduler);
      if (rules)
        add_set (grid, object->name, rules);
    }
}

gboolean
sched_quotas_clear (HelmScheduler *scheduler)
{
  SchedQuotas *self = scheduler->grid.quotas;

  if (!self)
    return FALSE;
  sched_quotas_forget_waits (scheduler);
  g_hash_table_unref (self->tenants);
  g_hash_table_unref (self->host_groups);
  g_ptr_array_unref (self->claimed);
  g_ptr_array_unref (self->limits);
  g_ptr_array_unref (self->sets);
  g_clear_pointer (&scheduler->grid.quotas, g_free);
  return TRUE;
}

void
helm_scheduler_set_listed_func (HelmScheduler *self, HelmListedFunc func, gpointer user_data)
{
  self->is_listed = func;
  self->listed_data = user_data;
}

/* Finding a job's meters */

static gboolean
is_name_match (const char *item, const char *value, gconstpointer grid)
{
  return sched_pattern_match (item, value, FALSE);
}

static gboolean
is_user_match (const char *item, const char *user, gconstpointer grid)
{
  const SchedQuotas *self = ((const SchedGrid *) grid)->quotas;

  if (*item != '@')
    return is_name_match (item, user, grid);
  return self->is_listed && self->is_listed (item + 1, user, self->listed_data);
}

static gboolean
is_host_match (const char *item, const char *host, gconstpointer data)
{
  const SchedGrid *grid = data;
  GHashTable *members = g_hash_table_lookup (grid->quotas->host_groups, item);

  if (!members)
    {
      g_autoptr (GHashTable) borrowed =
          helm_catalog_resolve_hosts (grid->catalog, (const char *[]){ item, NULL });
      GHashTableIter iter;
      gpointer name;

      /* Switching a host off replaces its object, and with it the name. */
      members = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
      g_hash_table_iter_init (&iter, borrowed);
      while (g_hash_table_iter_next (&iter, &name, NULL))
        g_hash_table_add (members, g_strdup (name));
      g_hash_table_insert (grid->quotas->host_groups, g_strdup (item), members);
    }
  return g_hash_table_contains (members, host);
}

gboolean
sched_quotas_filter (const SchedGrid *grid, const HelmQuotaRule *rule, HelmFilter filter, const char *value)
{
  HelmFilterFunc matches = filter == HELM_FILTER_USERS   ? is_user_match
                           : filter == HELM_FILTER_HOSTS ? is_host_match
                                                         : is_name_match;

  return helm_filter_passes (rule->filters[filter], value, matches, grid);
}

static gboolean
is_left_out (const SchedGrid *grid, char *const *items, const char *group)
{
  for (; items && *items; items++)
    if (**items == '!' && *group && is_name_match (*items + 1, group, grid))
      return TRUE;
  return FALSE;
}

const char *
sched_quotas_find_group (const SchedGrid *grid, const HelmQuotaRule *rule, const char *own,
                         const char *const *groups)
{
  const char *found = NULL;

  for (const char *group = own; group; group = groups ? *groups++ : NULL)
    if (is_left_out (grid, rule->filters[HELM_FILTER_GROUPS], group))
      return NULL;
    else if (!found && sched_quotas_filter (grid, rule, HELM_FILTER_GROUPS, group))
      found = group;
  return found;
}

/* The index of the first rule that @tenant passes with the first @n_values, or the number of rules. Sets the
 * group among @values to the one that the rule counts it under. */
static guint
find_rule (const SchedGrid *grid, const RuleSet *set, const SchedTenant *tenant, char **values,
           HelmFilter n_values)
{
  memcpy (values, tenant->values, sizeof tenant->values);
  for (guint i = 0; i < set->rules->len; i++)
    {
      const HelmQuotaRule *rule = set->rules->pdata[i];
      HelmFilter filter = 0;

      values[HELM_FILTER_GROUPS] = (char *) sched_quotas_find_group (
          grid, rule, tenant->values[HELM_FILTER_GROUPS], helm_strv (tenant->groups));
      while (values[HELM_FILTER_GROUPS] && filter < n_values &&
             sched_quotas_filter (grid, rule, filter, helm_or_empty (values[filter])))
        filter++;
      if (filter == n_values)
        return i;
    }
  return set->rules->len;
}

static SchedMeter *
ensure_meter (const SchedLimit *limit, char *const *values, const SchedHost *host)
{
  g_autoptr (GString) key = g_string_new (NULL);
  SchedMeter *meter;

  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    if (limit->rule->each[filter])
      g_string_append_printf (key, "%s\n", values[filter]);
  if ((meter = g_hash_table_lookup (limit->meters, key->str)))
    return meter;
  meter = g_new0 (SchedMeter, 1);
  meter->limit = limit;
  meter->host = limit->rule->each[HELM_FILTER_HOSTS] ? host : NULL;
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    meter->values[filter] = limit->rule->each[filter] ? g_strdup (values[filter]) : NULL;
  g_hash_table_insert (limit->meters, g_strdup (key->str), meter);
  return meter;
}

static void
add_meters (const SchedGrid *grid, const RuleSet *set, const SchedTenant *tenant,
            const SchedInstance *instance, GPtrArray *meters)
{
  char *values[HELM_N_FILTERS] = { [HELM_FILTER_QUEUES] = instance ? instance->queue->name : NULL,
                                   [HELM_FILTER_HOSTS] = instance ? instance->host->name : NULL };
  const guint *first = &g_array_index (set->first_limits, guint, 0);
  guint rule = find_rule (grid, set, tenant, values, HELM_N_FILTERS);

  for (guint i = first[rule]; rule < set->rules->len && i < first[rule + 1]; i++)
    g_ptr_array_add (meters,
                     ensure_meter (grid->quotas->limits->pdata[i], values, instance ? instance->host : NULL));
}

static SchedTenant *
ensure_tenant (const SchedGrid *grid, const char *user, const char *group, const char *project,
               const char *pe)
{
  SchedQuotas *self = grid->quotas;
  SchedTenant wanted = { { (char *) helm_or_empty (user), (char *) helm_or_empty (group),
                           (char *) helm_or_empty (project), (char *) helm_or_empty (pe) } };
  SchedTenant *tenant = g_hash_table_lookup (self->tenants, &wanted);

  if (tenant)
    return tenant;
  tenant = g_new0 (SchedTenant, 1);
  for (gsize i = 0; i < G_N_ELEMENTS (wanted.values); i++)
    tenant->values[i] = g_strdup (wanted.values[i]);
  tenant->groups = grid->get_groups ? g_strdupv ((GStrv) grid->get_groups (helm_or_empty (user))) : NULL;
  tenant->everywhere = g_ptr_array_new ();
  tenant->placed = g_ptr_array_new ();
  tenant->zones = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref,
                                         (GDestroyNotify) g_array_unref);
  for (guint i = 0; i < self->sets->len; i++)
    {
      RuleSet *set = self->sets->pdata[i];
      char *values[G_N_ELEMENTS (tenant->values)];

      if (!set->placed)
        add_meters (grid, set, tenant, NULL, tenant->everywhere);
      else if (find_rule (grid, set, tenant, values, G_N_ELEMENTS (values)) < set->rules->len)
        g_ptr_array_add (tenant->placed, set);
    }
  tenant->n_instances = tenant->placed->len > 0 ? grid->instances->len : 0;
  tenant->by_instance = g_new0 (GPtrArray *, tenant->n_instances);
  g_hash_table_add (self->tenants, tenant);
  return tenant;
}

static gboolean
has_other_groups (gpointer key, gpointer value, gpointer grid)
{
  const SchedTenant *tenant = key;

  return !g_strv_equal (
      helm_strv (tenant->groups),
      helm_strv ((GStrv) ((const SchedGrid *) grid)->get_groups (tenant->values[HELM_FILTER_USERS])));
}

gboolean
sched_quotas_are_outdated (const SchedGrid *grid)
{
  return grid->quotas && grid->get_groups &&
         g_hash_table_find (grid->quotas->tenants, has_other_groups, (gpointer) grid);
}

SchedTenant *
sched_quotas_get_tenant (const SchedSearch *search, const SchedPe *pe)
{
  const SchedGrid *grid = search->grid;
  SchedRequest *request = search->request;
  const char *pe_name = pe ? pe->name : "";

  if (!grid->quotas || search->meters == SCHED_METERS_IGNORED)
    return NULL;
  if (request->tenant_epoch != grid->scope_epoch ||
      !g_str_equal (request->tenant->values[HELM_FILTER_PES], pe_name))
    {
      request->tenant = ensure_tenant (grid, request->user, request->group, request->project, pe_name);
      request->tenant_epoch = grid->scope_epoch;
    }
  return request->tenant->everywhere->len + request->tenant->placed->len > 0 ? request->tenant : NULL;
}

const GPtrArray *
sched_tenant_get_meters (SchedTenant *self, const SchedGrid *grid, const SchedInstance *instance)
{
  GPtrArray **meters =
      instance && self->n_instances > 0 ? &self->by_instance[instance->index] : &self->everywhere;

  if (*meters)
    return *meters;
  *meters = g_ptr_array_copy (self->everywhere, NULL, NULL);
  for (guint i = 0; i < self->placed->len; i++)
    add_meters (grid, self->placed->pdata[i], self, instance, *meters);
  return *meters;
}

static gboolean
is_same_zone (const SchedZone *a, const SchedZone *b)
{
  if (a->queue != b->queue || a->meters->len != b->meters->len)
    return FALSE;
  for (guint i = 0; i < a->meters->len; i++)
    {
      const SchedMeter *x = a->meters->pdata[i], *y = b->meters->pdata[i];

      if (x != y && !(x->host && y->host))
        return FALSE;
    }
  return TRUE;
}

static GArray *
find_zones (SchedTenant *self, const SchedGrid *grid, const SchedRequest *request)
{
  GArray *zones = g_array_new (FALSE, FALSE, sizeof (SchedZone));

  for (guint i = 0; i < grid->instances->len; i++)
    {
      const SchedInstance *instance = grid->instances->pdata[i];
      SchedZone zone = { instance->queue };
      guint index = 0;

      if (!sched_scope_has (request->scope, instance) &&
          !(request->lead_scope && sched_scope_has (request->lead_scope, instance)))
        continue;
      zone.meters = sched_tenant_get_meters (self, grid, instance);
      while (index < zones->len && !is_same_zone (&g_array_index (zones, SchedZone, index), &zone))
        index++;
      if (index == zones->len)
        g_array_append_val (zones, zone);
      g_array_index (zones, SchedZone, index).host_signals |= SCHED_HOST_SIGNAL (instance->host->index);
    }
  return zones;
}

const GArray *
sched_tenant_get_zones (SchedTenant *self, const SchedGrid *grid, const SchedRequest *request)
{
  GBytes *key = request->lead_scope ? request->key : request->scope->key;
  GArray *zones;

  if (self->zones_epoch != grid->scope_epoch || g_hash_table_size (self->zones) > MAX_KEPT_ZONINGS)
    g_hash_table_remove_all (self->zones);
  self->zones_epoch = grid->scope_epoch;
  if (!(zones = g_hash_table_lookup (self->zones, key)))
    g_hash_table_insert (self->zones, g_bytes_ref (key), zones = find_zones (self, grid, request));
  return zones;
}

/* Counting */

static void
add_amount (double *total, double amount)
{
  /* Sums of fractions need not come back to exactly nothing. */
  *total = *total + amount < 1e-7 ? 0 : *total + amount;
}

/* NULL while there are no quotas. */
static const GPtrArray *
find_meters (const SchedGrid *grid, const SchedHold *hold)
{
  const HelmPlacement *placement = hold->placement;

  if (!grid->quotas)
    return NULL;
  return sched_tenant_get_meters (
      ensure_tenant (grid, placement->owner, placement->group, placement->project, placement->pe), grid,
      hold->instance);
}

gboolean
sched_quotas_is_over (const SchedGrid *grid, const SchedHold *hold)
{
  const GPtrArray *meters = find_meters (grid, hold);

  for (guint i = 0; meters && i < meters->len; i++)
    for (guint j = 0; j < hold->n_claims; j++)
      {
        const SchedMeter *meter = meters->pdata[i];

        if (meter->limit->resource->pool == hold->claims[j].pool &&
            sched_count_portions (sched_meter_get_capacity (meter, grid), meter->used) == 0)
          return TRUE;
      }
  return FALSE;
}

void
sched_quotas_count (SchedGrid *grid, const SchedHold *hold, int used, int reserved)
{
  const GPtrArray *meters = find_meters (grid, hold);

  for (guint i = 0; meters && i < meters->len; i++)
    for (guint j = 0; j < hold->n_claims; j++)
      {
        SchedMeter *meter = meters->pdata[i];

        if (meter->limit->resource->pool != hold->claims[j].pool)
          continue;
        add_amount (&meter->used, used * hold->claims[j].amount);
        add_amount (&meter->reserved, reserved * hold->claims[j].amount);
      }
}

double
sched_meter_get_capacity (const SchedMeter *self, const SchedGrid *grid)
{
  const GArray *terms = self->limit->formula;
  double sum = 0;

  if (!terms)
    return self->limit->amount;
  for (guint i = 0; i < terms->len; i++)
    {
      const SchedTerm *term = &g_array_index (terms, SchedTerm, i);
      const SchedResource *resource = term->name ? sched_resources_find (grid->resources, term->name) : NULL;

      sum += term->weight * (resource ? sched_host_get_number (grid, self->host, resource) : 1);
    }
  return sum > 0 ? sum : 0;
}
