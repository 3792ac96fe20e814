#include "config.h"

#include "backend/scheduler/resources.h"
#include "common/error.h"
#include "common/host.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define SAMPLE(field) SCHED_IS_LOAD, SCHED_FROM_SAMPLE, offsetof (HelmSample, field)
#define FACT(field) 0, SCHED_FROM_FACTS, offsetof (HelmHostFacts, field)
#define PER_PROCESSOR(id) SCHED_IS_LOAD, SCHED_FROM_RATIO, id, SCHED_NUM_PROC
#define SLOT_LIMIT (SCHED_IS_LIMIT | SCHED_IS_PER_SLOT)
#define FREE_MEMORY (SCHED_IS_LOAD | SCHED_IS_MEMORY)

enum
{
  ORDER_LESS = 1 << 0,
  ORDER_EQUAL = 1 << 1,
  ORDER_GREATER = 1 << 2,
};

const SchedBuiltin sched_builtins[] = {
  [SCHED_SLOTS] = { "slots", "s", "INT", "<=", .consumable = "YES" },
  [SCHED_GPU] = { "gpu", NULL, "INT", "<=", .consumable = "HOST" },
  [SCHED_ARCH] = { "arch", "a", "STRING", "==" },
  [SCHED_HOSTNAME] = { "hostname", "h", "HOST", "==" },
  [SCHED_QNAME] = { "qname", "q", "STRING", "==" },
  [SCHED_CALENDAR] = { "calendar", "c", "STRING", "==" },
  [SCHED_ALLOW_JOINED] = { "allow_joined", NULL, "BOOL", "==" },
  [SCHED_SEQ_NO] = { "seq_no", "seq", "INT", "==" },
  [SCHED_H_RT] = { "h_rt", NULL, "TIME", "<=", SCHED_IS_LIMIT },
  [SCHED_SPEED] = { "speed", NULL, "DOUBLE", "<=" },
  [SCHED_SLOWNESS] = { "slowness", NULL, "DOUBLE", ">=" },
  [SCHED_CPU] = { "cpu", NULL, "DOUBLE", ">=", SAMPLE (cpu) },
  [SCHED_IO] = { "io", NULL, "DOUBLE", ">=", SAMPLE (io) },
  [SCHED_MEM] = { "mem", NULL, "DOUBLE", ">=", SAMPLE (mem) },
  [SCHED_NUM_PROC] = { "num_proc", "p", "INT", "==", FACT (num_proc) },
  [SCHED_LOAD_SHORT] = { "load_short", "ls", "DOUBLE", ">=", SAMPLE (load_short) },
  [SCHED_LOAD_AVG] = { "load_avg", "la", "DOUBLE", ">=", SAMPLE (load_avg) },
  [SCHED_LOAD_LONG] = { "load_long", "ll", "DOUBLE", ">=", SAMPLE (load_long) },
  [SCHED_MEM_TOTAL] = { "mem_total", "mt", "MEMORY", "<=", FACT (mem_total) },
  [SCHED_MEM_USED] = { "mem_used", "mu", "MEMORY", ">=", SAMPLE (mem_used) },
  [SCHED_MEM_FREE] = { "mem_free", "mf", "MEMORY", "<=", FREE_MEMORY, SCHED_FROM_DIFFERENCE, SCHED_MEM_TOTAL,
                       SCHED_MEM_USED, "YES" },
  [SCHED_SWAP_TOTAL] = { "swap_total", "st", "MEMORY", "<=", FACT (swap_total) },
  [SCHED_SWAP_USED] = { "swap_used", "su", "MEMORY", ">=", SAMPLE (swap_used) },
  [SCHED_SWAP_FREE] = { "swap_free", "sf", "MEMORY", "<=", SCHED_IS_LOAD, SCHED_FROM_DIFFERENCE,
                        SCHED_SWAP_TOTAL, SCHED_SWAP_USED },
  { "virtual_total", "vt", "MEMORY", "<=", 0, SCHED_FROM_SUM, SCHED_MEM_TOTAL, SCHED_SWAP_TOTAL },
  { "virtual_used", "vu", "MEMORY", ">=", SCHED_IS_LOAD, SCHED_FROM_SUM, SCHED_MEM_USED, SCHED_SWAP_USED },
  { "virtual_free", "vf", "MEMORY", "<=", FREE_MEMORY, SCHED_FROM_SUM, SCHED_MEM_FREE, SCHED_SWAP_FREE },
  { "m_mem_total", "mtotal", "MEMORY", "<=", 0, SCHED_FROM_COPY, SCHED_MEM_TOTAL },
  { "m_mem_free", "mfree", "MEMORY", "<=", FREE_MEMORY, SCHED_FROM_COPY, SCHED_MEM_FREE },
  { "ram_free", NULL, "MEMORY", "<=", FREE_MEMORY, SCHED_FROM_COPY, SCHED_MEM_FREE },
  { "load_medium", "lm", "DOUBLE", ">=", SCHED_IS_LOAD, SCHED_FROM_COPY, SCHED_LOAD_AVG },
  { "np_load_short", "nls", "DOUBLE", ">=", PER_PROCESSOR (SCHED_LOAD_SHORT) },
  { "np_load_avg", "nla", "DOUBLE", ">=", PER_PROCESSOR (SCHED_LOAD_AVG) },
  { "np_load_medium", "nlm", "DOUBLE", ">=", PER_PROCESSOR (SCHED_LOAD_AVG) },
  { "np_load_long", "nll", "DOUBLE", ">=", PER_PROCESSOR (SCHED_LOAD_LONG) },
  { "m_socket", "socket", "INT", "<=", FACT (sockets) },
  { "m_core", "core", "INT", "<=", FACT (cores) },
  { "m_thread", "thread", "INT", "<=", FACT (threads) },
  { "swap", NULL, "DOUBLE", ">=", SAMPLE (swap) },
  { "io_busy", NULL, "DOUBLE", ">=", SAMPLE (io_busy) },
  { "io_pressure", NULL, "DOUBLE", ">=", SAMPLE (io_pressure) },
  { "io_read", NULL, "MEMORY", ">=", SAMPLE (io_read) },
  { "io_write", NULL, "MEMORY", ">=", SAMPLE (io_write) },
  { "net_in", NULL, "MEMORY", ">=", SAMPLE (net_in) },
  { "net_out", NULL, "MEMORY", ">=", SAMPLE (net_out) },
  { "scratch_free", NULL, "MEMORY", "<=", SAMPLE (scratch_free) },
  { "s_rt", NULL, "TIME", "<=", SCHED_IS_LIMIT },
  { "s_cpu", NULL, "TIME", "<=", SLOT_LIMIT },
  { "h_cpu", NULL, "TIME", "<=", SLOT_LIMIT },
  { "s_rss", NULL, "MEMORY", "<=", SLOT_LIMIT | SCHED_IS_MEMORY },
  { "h_rss", NULL, "MEMORY", "<=", SLOT_LIMIT | SCHED_IS_MEMORY },
  { "s_vmem", NULL, "MEMORY", "<=", SLOT_LIMIT | SCHED_IS_MEMORY },
  { "h_vmem", NULL, "MEMORY", "<=", SLOT_LIMIT | SCHED_IS_MEMORY },
  { "s_data", NULL, "MEMORY", "<=", SLOT_LIMIT },
  { "h_data", NULL, "MEMORY", "<=", SLOT_LIMIT },
  { "s_fsize", NULL, "MEMORY", "<=", SCHED_IS_LIMIT },
  { "h_fsize", NULL, "MEMORY", "<=", SCHED_IS_LIMIT },
  { "s_stack", NULL, "MEMORY", "<=", SCHED_IS_LIMIT },
  { "h_stack", NULL, "MEMORY", "<=", SCHED_IS_LIMIT },
  { "s_core", NULL, "MEMORY", "<=", SCHED_IS_LIMIT | SCHED_ZERO_COUNTS },
  { "h_core", NULL, "MEMORY", "<=", SCHED_IS_LIMIT | SCHED_ZERO_COUNTS },
};

static HelmObject *
new_builtin_object (const SchedBuiltin *builtin)
{
  HelmObject *object = helm_object_new (HELM_NOUN_RESOURCE, builtin->name);

  helm_object_set (object, "shortcut", builtin->shortcut ? builtin->shortcut : builtin->name, NULL);
  helm_object_set (object, "type", builtin->type, NULL);
  helm_object_set (object, "relop", builtin->relop, NULL);
  helm_object_set (object, "consumable", helm_or_empty (builtin->consumable), NULL);
  if (builtin == &sched_builtins[SCHED_SLOTS])
    helm_object_set (object, "default", "1", NULL);
  return object;
}

void
sched_resources_fill_catalog (HelmCatalog *catalog)
{
  for (int i = 0; i < SCHED_N_BUILTINS; i++)
    helm_catalog_put (catalog, new_builtin_object (&sched_builtins[i]));
}

/* The enumerations follow the order of the settings table's choices. */
static int
get_choice (const HelmObject *object, const char *key)
{
  g_auto (GStrv) choices = helm_split_list (helm_setting_find (object->noun, key, NULL)->choices);
  int index = 0;

  while (choices[index + 1] && !g_str_equal (choices[index], helm_object_get (object, key)))
    index++;
  return index;
}

static guint
parse_relop (const char *relop, SchedType type)
{
  if (*relop == '!')
    return ORDER_LESS | ORDER_GREATER;
  if (type >= SCHED_TYPE_BOOL)
    return ORDER_EQUAL;
  return (*relop == '<' ? ORDER_LESS : 0) | (*relop == '>' ? ORDER_GREATER : 0) |
         (relop[1] ? ORDER_EQUAL : 0);
}

SchedResource *
sched_resource_new (const HelmObject *object)
{
  SchedResource *self = g_new0 (SchedResource, 1);
  const char *requestable = helm_object_get (object, "requestable");

  self->name = g_strdup (object->name);
  self->shortcut = g_strdup (helm_object_get (object, "shortcut"));
  self->builtin = self->pool = -1;
  self->type = get_choice (object, "type");
  self->use = sched_resource_is_text (self) ? SCHED_USE_NONE : get_choice (object, "consumable");
  self->orders = parse_relop (helm_object_get (object, "relop"), self->type);
  self->declared = TRUE;
  self->requestable = !g_str_equal (requestable, "NO");
  self->forced = g_str_equal (requestable, "FORCED");
  if (!self->use ||
      !sched_resource_parse (self, helm_object_get (object, "default"), &self->fallback, NULL) ||
      isinf (self->fallback))
    self->fallback = 0;
  return self;
}

void
sched_resource_free (SchedResource *self)
{
  g_free (self->name);
  g_free (self->shortcut);
  g_free (self);
}

static void
add_name (SchedResources *self, const char *name, SchedResource *resource)
{
  char *folded = g_ascii_strdown (name, -1);
  gpointer other;
  gboolean taken = g_hash_table_lookup_extended (self->by_folded_name, folded, NULL, &other);

  g_hash_table_insert (self->by_folded_name, folded, taken && other != resource ? NULL : resource);
  g_hash_table_insert (self->by_name, (gpointer) name, resource);
}

static SchedResource *
add_resource (SchedResources *self, const HelmObject *object)
{
  SchedResource *resource = sched_resource_new (object);

  g_ptr_array_add (self->all, resource);
  add_name (self, resource->name, resource);
  if (resource->use)
    {
      resource->pool = (int) self->consumables->len;
      g_ptr_array_add (self->consumables, resource);
    }
  return resource;
}

static void
add_builtin (SchedResources *self, const HelmCatalog *catalog, int index)
{
  const SchedBuiltin *builtin = &sched_builtins[index];
  const HelmObject *object = helm_catalog_find (catalog, HELM_NOUN_RESOURCE, builtin->name);
  g_autoptr (HelmObject) stock = object ? NULL : new_builtin_object (builtin);
  SchedResource *resource = add_resource (self, object ? object : stock);

  resource->builtin = index;
  resource->traits = builtin->traits;
}

SchedResources *
sched_resources_new (const HelmCatalog *catalog)
{
  SchedResources *self = g_new0 (SchedResources, 1);
  g_autoptr (GPtrArray) objects = helm_catalog_list (catalog, HELM_NOUN_RESOURCE);

  self->all = g_ptr_array_new_with_free_func ((GDestroyNotify) sched_resource_free);
  self->consumables = g_ptr_array_new ();
  self->by_name = g_hash_table_new (g_str_hash, g_str_equal);
  self->by_folded_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (int i = 0; i < SCHED_N_BUILTINS; i++)
    add_builtin (self, catalog, i);
  for (guint i = 0; i < objects->len; i++)
    if (!g_hash_table_contains (self->by_name, ((HelmObject *) objects->pdata[i])->name))
      add_resource (self, objects->pdata[i]);
  for (guint i = 0; i < self->all->len; i++)
    {
      SchedResource *resource = self->all->pdata[i];

      if (*resource->shortcut && !g_hash_table_contains (self->by_name, resource->shortcut))
        add_name (self, resource->shortcut, resource);
    }
  return self;
}

void
sched_resources_free (SchedResources *self)
{
  g_hash_table_unref (self->by_name);
  g_hash_table_unref (self->by_folded_name);
  g_ptr_array_unref (self->consumables);
  g_ptr_array_unref (self->all);
  g_free (self);
}

SchedResource *
sched_resources_find (const SchedResources *self, const char *name)
{
  SchedResource *resource = g_hash_table_lookup (self->by_name, name);
  g_autofree char *folded = resource ? NULL : g_ascii_strdown (name, -1);

  return resource ? resource : g_hash_table_lookup (self->by_folded_name, folded);
}

SchedResource *
sched_resources_find_declared (const SchedResources *self, const char *name)
{
  SchedResource *resource = sched_resources_find (self, name);

  return resource && resource->declared ? resource : NULL;
}

SchedResource *
sched_resources_ensure (SchedResources *self, const char *name)
{
  SchedResource *resource = sched_resources_find (self, name);
  g_autoptr (HelmObject) object = NULL;

  if (resource)
    return resource;
  object = helm_object_new (HELM_NOUN_RESOURCE, name);
  helm_object_set (object, "type", "DOUBLE", NULL);
  helm_object_set (object, "relop", ">=", NULL);
  resource = add_resource (self, object);
  resource->declared = FALSE;
  return resource;
}

/* Returns NULL, or what was expected. */
static const char *
parse_value (const SchedResource *self, const char *text, double *number)
{
  gboolean flag = FALSE;

  switch (self->type)
    {
    case SCHED_TYPE_INT:
      return helm_parse_number (text, number) && *number == floor (*number) ? NULL : _ ("a whole number");
    case SCHED_TYPE_DOUBLE:
      if (helm_parse_number (text, number))
        return NULL;
      return !self->declared && helm_parse_memory (text, number) && isfinite (*number) ? NULL
                                                                                       : _ ("a number");
    case SCHED_TYPE_MEMORY:
      return helm_parse_memory (text, number) ? NULL : _ ("a size such as 512M or 4G");
    case SCHED_TYPE_TIME:
      return helm_parse_time (text, number) ? NULL : _ ("a time in seconds or as H:M:S");
    case SCHED_TYPE_BOOL:
      if (!helm_parse_bool (text, &flag))
        return _ ("true or false");
      *number = flag;
      return NULL;
    default:
      *number = NAN;
      return NULL;
    }
}

gboolean
sched_resource_parse (const SchedResource *self, const char *text, double *number, GError **error)
{
  const char *expected = parse_value (self, text, number);

  if (!expected && self->use && *number < 0)
    expected = _ ("0 or more");
  if (expected)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("%s must be %s, not “%s”"), self->name, expected, text);
  if (self->type == SCHED_TYPE_MEMORY)
    *number = ceil (*number);
  return TRUE;
}

gboolean
sched_resource_compare (const SchedResource *self, double left, double right)
{
  return (self->orders & ((left < right ? ORDER_LESS : 0) | (left == right ? ORDER_EQUAL : 0) |
                          (left > right ? ORDER_GREATER : 0))) != 0;
}

char *
sched_resource_format (const SchedResource *self, double number)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (self->type == SCHED_TYPE_MEMORY)
    return helm_format_memory (number);
  if (self->type == SCHED_TYPE_TIME)
    return helm_format_time (number);
  if (self->type == SCHED_TYPE_BOOL && !self->use)
    return g_strdup (number != 0 ? "true" : "false");
  return g_strdup (g_ascii_formatd (text, sizeof text, "%.12g", round (number * 1000) / 1000));
}

char *
sched_resource_format_pair (const SchedResource *self, double number)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  g_ascii_formatd (text, sizeof text, number == floor (number) && number < 1e19 ? "%.0f" : "%.15g", number);
  return g_strconcat (self->name, "=", isinf (number) ? "INFINITY" : text, NULL);
}
