/* A key is a row of NUL-terminated items, each led by a letter that says what it is. It is all that is kept
 * of a job's description, and enough to compile the request again when the settings change. */
#include "config.h"

#include "backend/scheduler/pattern.h"
#include "backend/scheduler/request.h"
#include "common/submit/slots.h"
#include "common/text.h"

enum
{
  ITEM_QUEUE = 'q',
  ITEM_SOFT_QUEUE = 'Q',
  ITEM_LEAD_QUEUE = 'm',
  ITEM_RESOURCE = 'l',
  ITEM_SOFT_RESOURCE = 'L',
  ITEM_PE = 'p',
  ITEM_SLOTS_MIN = 'n',
  ITEM_SLOTS_MAX = 'x',
  ITEM_SLOT_LIST = 's',
  ITEM_BARRED = 'b',
  ITEM_MPIRUN = 'o',
  ITEM_EACH_HOST = 'e',
  ITEM_RESERVE = 'r',
  ITEM_USER = 'u',
  ITEM_GROUP = 'g',
  ITEM_PROJECT = 'P',
  ITEM_PRIORITY = 'y',
};

static void
add_item (GString *key, char tag, const char *text)
{
  g_string_append_c (key, tag);
  g_string_append_len (key, text, (gssize) strlen (text) + 1);
}

static void
add_items (GString *key, char tag, const char *const *texts)
{
  for (; texts && *texts; texts++)
    add_item (key, tag, *texts);
}

static void
add_count (GString *key, char tag, gint64 count)
{
  char text[16];

  g_snprintf (text, sizeof text, "%d", (int) CLAMP (count, 1, HELM_MAX_SLOTS));
  add_item (key, tag, text);
}

/* The text of the first item with @tag after @previous, which may be NULL. */
static const char *
next_item (GBytes *key, char tag, const char *previous)
{
  gsize size;
  const char *data = g_bytes_get_data (key, &size);

  for (gsize at = previous ? previous - data + strlen (previous) + 1 : 0; at < size;
       at += strlen (data + at) + 1)
    if (data[at] == tag)
      return data + at + 1;
  return NULL;
}

SchedResource *
sched_split_request (const SchedGrid *grid, const char *item, const char **text)
{
  g_autofree char *name = NULL;
  SchedResource *resource;

  *text = helm_pair_split (item, &name);
  resource = sched_resources_find_declared (grid->resources, g_strstrip (name));
  if (!*text && resource && resource->type == SCHED_TYPE_BOOL)
    *text = "true";
  else if (!*text)
    *text = resource && resource->use && resource->type == SCHED_TYPE_INT ? "1" : "";
  return resource;
}

/* Scopes */

static gboolean
is_host_match (const SchedHost *host, const char *pattern)
{
  return sched_pattern_match (pattern, host->name, TRUE) ||
         (host->local && g_ascii_strcasecmp (pattern, "localhost") == 0);
}

gboolean
sched_text_matches (const SchedGrid *grid, const SchedInstance *instance, const SchedResource *resource,
                    const char *pattern)
{
  const char *text = sched_instance_get_text (grid, instance, resource);
  gboolean any_case = resource->type == SCHED_TYPE_CSTRING || resource->type == SCHED_TYPE_HOST;
  gboolean matches;

  if (!text)
    return FALSE;
  matches = resource->builtin == SCHED_HOSTNAME ? is_host_match (instance->host, pattern)
                                                : sched_pattern_match (pattern, text, any_case);
  return sched_resource_compare (resource, TRUE, matches);
}

gboolean
sched_select_instances (const SchedGrid *grid, const char *target, guint8 *bits)
{
  const char *at = strchr (target, '@');
  const char *hosts = at ? at + 1 : "";
  g_autofree char *queues = at ? g_strndup (target, at - target) : g_strdup (target);
  g_autoptr (GHashTable) members =
      *hosts == '@' ? helm_catalog_resolve_hosts (grid->catalog, (const char *[]){ hosts, NULL }) : NULL;
  gboolean exists = FALSE;

  for (guint i = 0; i < grid->queues->len; i++)
    {
      const SchedQueue *queue = grid->queues->pdata[i];

      if (*queues && !sched_pattern_match (queues, queue->name, FALSE))
        continue;
      exists |= !at;
      for (guint j = 0; (bits || !exists) && j < queue->instances->len; j++)
        {
          const SchedInstance *instance = queue->instances->pdata[j];

          if (at && !(members ? g_hash_table_contains (members, instance->host->name)
                              : is_host_match (instance->host, hosts)))
            continue;
          exists = TRUE;
          if (bits)
            bits[instance->index / 8] |= 1 << (instance->index % 8);
        }
    }
  return exists;
}

static void
exclude (SchedScope *self, const SchedInstance *instance)
{
  self->suits[instance->index / 8] &= ~(1 << (instance->index % 8));
}

static void
select_instances (SchedScope *self, const SchedGrid *grid)
{
  gsize size = grid->instances->len / 8 + 1;
  const char *item = NULL;

  self->suits =
      memset (g_realloc (self->suits, size), next_item (self->key, ITEM_QUEUE, NULL) ? 0 : 0xff, size);
  while ((item = next_item (self->key, ITEM_QUEUE, item)))
    sched_select_instances (grid, item, self->suits);
  while ((item = next_item (self->key, ITEM_RESOURCE, item)))
    {
      const char *pattern;
      const SchedResource *resource = sched_split_request (grid, item, &pattern);

      for (guint i = 0; i < grid->instances->len; i++)
        if (!sched_text_matches (grid, grid->instances->pdata[i], resource, pattern))
          exclude (self, grid->instances->pdata[i]);
    }
  while ((item = next_item (self->key, ITEM_BARRED, item)))
    {
      g_autofree char *name = g_strndup (item, strcspn (item, "="));
      const SchedHost *host = g_hash_table_lookup (grid->hosts_by_name, name);

      for (guint i = 0; host && i < host->instances->len; i++)
        exclude (self, host->instances->pdata[i]);
    }
}

static void
prepare_scope (SchedScope *self, const SchedGrid *grid)
{
  const char *pe;

  if (!self || self->epoch == grid->scope_epoch)
    return;
  self->epoch = grid->scope_epoch;
  select_instances (self, grid);
  self->signals = 0;
  for (guint i = 0; i < grid->instances->len; i++)
    if (sched_scope_has (self, grid->instances->pdata[i]))
      self->signals |= SCHED_HOST_SIGNAL (((SchedInstance *) grid->instances->pdata[i])->host->index);

  pe = next_item (self->key, ITEM_PE, NULL);
  g_ptr_array_set_size (self->pes, 0);
  if (!pe)
    g_ptr_array_add (self->pes, NULL);
  for (guint i = 0; pe && i < grid->pes->len; i++)
    if (sched_pattern_match (pe, ((SchedPe *) grid->pes->pdata[i])->name, FALSE))
      g_ptr_array_add (self->pes, grid->pes->pdata[i]);
}

void
sched_request_prepare (SchedRequest *self, const SchedGrid *grid)
{
  prepare_scope (self->scope, grid);
  prepare_scope (self->lead_scope, grid);
  prepare_scope (self->wished_scope, grid);
}

/* The scope of @request with the queues under @tag. */
static SchedScope *
take_scope (SchedRequests *self, const SchedRequest *request, char tag)
{
  GString *text = g_string_new (NULL);
  g_autoptr (GBytes) key = NULL;
  const char *item = NULL;
  SchedScope *scope;

  while ((item = next_item (request->key, tag, item)))
    add_item (text, ITEM_QUEUE, item);
  while ((item = next_item (request->key, ITEM_BARRED, item)))
    add_item (text, ITEM_BARRED, item);
  if (request->pe)
    add_item (text, ITEM_PE, request->pe);
  for (guint i = 0; i < request->n_demands; i++)
    if (request->demands[i].kind == SCHED_DEMAND_TEXT)
      g_string_append_printf (text, "%c%s=%s%c", ITEM_RESOURCE, request->demands[i].resource->name,
                              request->demands[i].text, '\0');
  key = g_string_free_to_bytes (text);
  if (!(scope = g_hash_table_lookup (self->scopes, key)))
    {
      scope = g_new0 (SchedScope, 1);
      scope->key = g_steal_pointer (&key);
      scope->pes = g_ptr_array_new ();
      g_hash_table_insert (self->scopes, scope->key, scope);
    }
  scope->n_users++;
  return scope;
}

static void
drop_scope (SchedRequests *self, SchedScope *scope)
{
  if (!scope || --scope->n_users > 0)
    return;
  g_hash_table_remove (self->scopes, scope->key);
  g_bytes_unref (scope->key);
  g_ptr_array_unref (scope->pes);
  g_free (scope->suits);
  g_free (scope);
}

const char *
sched_request_get_bar (const SchedRequest *self, const SchedHost *host)
{
  gsize length = strlen (host->name);
  const char *item = NULL;

  while ((item = next_item (self->scope->key, ITEM_BARRED, item)))
    if (strncmp (item, host->name, length) == 0 && item[length] == '=')
      return item + length + 1;
  return NULL;
}

/* Requests */

const SchedDemand *
sched_request_find (const SchedRequest *self, const SchedResource *resource, SchedDemandKind kind)
{
  for (guint i = 0; i < self->n_demands; i++)
    if (self->demands[i].resource == resource && self->demands[i].kind == kind)
      return &self->demands[i];
  return NULL;
}

static gboolean
is_watching (const SchedDemand *demand)
{
  return demand->kind == SCHED_DEMAND_COMPARE || demand->kind == SCHED_DEMAND_TEXT;
}

static void
add_demand (SchedRequest *self, SchedDemand demand, SchedDemandKind kind)
{
  demand.kind = kind;
  demand.resource->n_watchers += is_watching (&demand);
  self->is_wide |= kind == SCHED_DEMAND_CONSUME && demand.number > 0;
  self->demands = g_renew (SchedDemand, self->demands, self->n_demands + 1);
  self->demands[self->n_demands++] = demand;
}

static gboolean
parse_demand (const SchedGrid *grid, const char *item, SchedDemand *demand)
{
  *demand = (SchedDemand){ 0 };
  demand->resource = sched_split_request (grid, item, &demand->text);
  return demand->resource && sched_resource_parse (demand->resource, demand->text, &demand->number, NULL);
}

static void
add_hard_demand (SchedRequest *self, SchedDemand demand)
{
  const SchedResource *resource = demand.resource;

  if (resource->builtin == SCHED_ALLOW_JOINED)
    {
      self->allows_joined = demand.number != 0;
      return;
    }
  demand.optional = (resource->traits & (SCHED_IS_LIMIT | SCHED_IS_MEMORY)) != 0 || demand.number == 0;
  if (resource->traits & SCHED_IS_LIMIT && (demand.number > 0 || resource->traits & SCHED_ZERO_COUNTS))
    add_demand (self, demand, SCHED_DEMAND_LIMIT);
  if (resource->pool > SCHED_POOL_SLOTS && resource->pool != SCHED_POOL_MEMORY && isfinite (demand.number))
    add_demand (self, demand, SCHED_DEMAND_CONSUME);
  if (!resource->use && !(resource->traits & (SCHED_IS_LIMIT | SCHED_IS_MEMORY)))
    add_demand (self, demand, sched_resource_is_text (resource) ? SCHED_DEMAND_TEXT : SCHED_DEMAND_COMPARE);
}

static void
compile_demands (SchedRequest *self, const SchedGrid *grid)
{
  SchedDemand memory = { sched_grid_get_builtin (grid, SCHED_MEM_FREE), .number = NAN };
  SchedDemand demand;
  const char *item = NULL;

  while ((item = next_item (self->key, ITEM_RESOURCE, item)))
    if (parse_demand (grid, item, &demand))
      {
        add_hard_demand (self, demand);
        if (demand.resource->traits & SCHED_IS_MEMORY && isfinite (demand.number))
          memory.number = fmax (memory.number, demand.number);
      }
    else
      self->problem = item;
  memory.optional = memory.number == 0;
  if (!isnan (memory.number))
    add_demand (self, memory, SCHED_DEMAND_CONSUME);
  for (guint i = SCHED_POOL_SLOTS + 1; i < grid->resources->consumables->len; i++)
    {
      SchedResource *resource = grid->resources->consumables->pdata[i];

      if (resource->fallback > 0 && !sched_request_find (self, resource, SCHED_DEMAND_CONSUME))
        add_demand (self, (SchedDemand){ resource, NULL, resource->fallback, .optional = TRUE },
                    SCHED_DEMAND_CONSUME);
    }
  while ((item = next_item (self->key, ITEM_SOFT_RESOURCE, item)))
    if (parse_demand (grid, item, &demand))
      add_demand (self, demand, SCHED_DEMAND_SOFT);
}

static int
get_count (GBytes *key, char tag)
{
  const char *text = next_item (key, tag, NULL);

  return text ? (int) g_ascii_strtoll (text, NULL, 10) : 1;
}

static void
compile (SchedRequests *self, SchedRequest *request)
{
  GBytes *key = request->key;
  const SchedDemand *h_rt;
  const char *priority = next_item (key, ITEM_PRIORITY, NULL);
  const char *slot_list = next_item (key, ITEM_SLOT_LIST, NULL);

  request->user = next_item (key, ITEM_USER, NULL);
  request->group = next_item (key, ITEM_GROUP, NULL);
  request->project = next_item (key, ITEM_PROJECT, NULL);
  request->priority = priority ? (int) g_ascii_strtoll (priority, NULL, 10) : 0;
  request->pe = next_item (key, ITEM_PE, NULL);
  request->slots_min = get_count (key, ITEM_SLOTS_MIN);
  request->slots_max = get_count (key, ITEM_SLOTS_MAX);
  if (slot_list)
    helm_parse_slots (slot_list, request->slot_counts = g_new0 (HelmRanges, 1));
  request->mpirun = next_item (key, ITEM_MPIRUN, NULL) != NULL;
  request->each_host = next_item (key, ITEM_EACH_HOST, NULL) != NULL;
  request->reserves_at_once = next_item (key, ITEM_RESERVE, NULL) != NULL;
  request->is_wide = request->slots_max > 1;
  compile_demands (request, self->grid);
  h_rt = sched_request_find (request, sched_grid_get_builtin (self->grid, SCHED_H_RT), SCHED_DEMAND_LIMIT);
  request->run_time_s = h_rt ? h_rt->number : INFINITY;
  request->scope = take_scope (self, request, ITEM_QUEUE);
  if (next_item (key, ITEM_LEAD_QUEUE, NULL))
    request->lead_scope = take_scope (self, request, ITEM_LEAD_QUEUE);
  if (next_item (key, ITEM_SOFT_QUEUE, NULL))
    request->wished_scope = take_scope (self, request, ITEM_SOFT_QUEUE);
  request->has_wishes = request->wished_scope || next_item (key, ITEM_SOFT_RESOURCE, NULL);
}

static void
uncompile (SchedRequests *self, SchedRequest *request)
{
  for (guint i = 0; i < request->n_demands; i++)
    request->demands[i].resource->n_watchers -= is_watching (&request->demands[i]);
  drop_scope (self, request->scope);
  drop_scope (self, request->lead_scope);
  drop_scope (self, request->wished_scope);
  g_free (request->demands);
  if (request->slot_counts)
    helm_ranges_clear (request->slot_counts);
  g_free (request->slot_counts);
  *request = (SchedRequest){ request->key, request->n_users };
}

SchedRequest *
sched_requests_take (SchedRequests *self, const HelmCandidate *candidate)
{
  const HelmJobSpec *spec = candidate->spec;
  g_autoptr (GString) text = g_string_sized_new (100);
  g_autoptr (GBytes) key = NULL;
  SchedRequest *request;

  add_item (text, ITEM_USER, helm_or_empty (candidate->owner));
  add_item (text, ITEM_GROUP, helm_or_empty (candidate->group));
  add_item (text, ITEM_PROJECT, helm_or_empty (spec->project));
  if (spec->priority)
    g_string_append_printf (text, "%c%d%c", ITEM_PRIORITY, (int) spec->priority, '\0');
  add_items (text, ITEM_RESOURCE, helm_strv (spec->resources));
  add_items (text, ITEM_SOFT_RESOURCE, helm_strv (spec->soft_resources));
  add_items (text, ITEM_QUEUE, helm_strv (spec->queues));
  add_items (text, ITEM_SOFT_QUEUE, helm_strv (spec->soft_queues));
  add_items (text, ITEM_LEAD_QUEUE, helm_strv (spec->master_queues));
  if (!helm_is_empty (spec->pe))
    {
      add_item (text, ITEM_PE, spec->pe);
      add_count (text, ITEM_SLOTS_MIN, spec->slots_min);
      add_count (text, ITEM_SLOTS_MAX, MAX (spec->slots_min, spec->slots_max));
      if (helm_spec_get_slot_list (spec))
        add_item (text, ITEM_SLOT_LIST, spec->slot_list);
    }
  if (spec->mpirun)
    add_item (text, ITEM_MPIRUN, "");
  if (spec->each_host)
    add_item (text, ITEM_EACH_HOST, "");
  if (spec->reserve)
    add_item (text, ITEM_RESERVE, "");
  add_items (text, ITEM_BARRED, candidate->barred);

  key = g_bytes_new (text->str, text->len);
  if (!(request = g_hash_table_lookup (self->requests, key)))
    {
      request = g_new0 (SchedRequest, 1);
      request->key = g_steal_pointer (&key);
      compile (self, request);
      g_hash_table_insert (self->requests, request->key, request);
    }
  request->n_users++;
  return request;
}

void
sched_requests_drop (SchedRequests *self, SchedRequest *request)
{
  if (!request || --request->n_users > 0)
    return;
  uncompile (self, request);
  g_hash_table_remove (self->requests, request->key);
  g_bytes_unref (request->key);
  g_free (request);
}

static int
round_up (gint64 slots, int step)
{
  return (int) ((slots + step - 1) / step * step);
}

int
sched_request_get_least (const SchedRequest *self, int step)
{
  if (!self->slot_counts)
    return round_up (self->slots_min, step);
  for (guint i = 0; i < self->slot_counts->n_runs; i++)
    {
      const HelmRun *run = &self->slot_counts->runs[i];
      int least = round_up (MAX (run->first, self->slots_min), step);

      if (least <= run->last)
        return least;
    }
  return round_up (self->slots_max + 1, step);
}

int
sched_request_round_down (const SchedRequest *self, int slots, int step)
{
  if (!self->slot_counts)
    return slots / step * step;
  for (guint i = self->slot_counts->n_runs; i-- > 0;)
    {
      const HelmRun *run = &self->slot_counts->runs[i];
      int most = (int) MIN (run->last, slots) / step * step;

      if (most >= run->first)
        return most;
    }
  return 0;
}

static void
recompile (gpointer key, gpointer request, gpointer self)
{
  uncompile (self, request);
  compile (self, request);
}

void
sched_requests_recompile (SchedRequests *self)
{
  g_hash_table_foreach (self->requests, recompile, self);
}

void
sched_requests_init (SchedRequests *self, SchedGrid *grid)
{
  self->grid = grid;
  self->requests = g_hash_table_new (g_bytes_hash, g_bytes_equal);
  self->scopes = g_hash_table_new (g_bytes_hash, g_bytes_equal);
}

void
sched_requests_clear (SchedRequests *self)
{
  g_hash_table_unref (self->requests);
  g_hash_table_unref (self->scopes);
}
