/* Checks the settings that refer to other objects or to resources. What an object had already is let through,
 * so that a host that was removed, or a sensor that fell silent, does not block other changes. */
#include "config.h"

#include "backend/scheduler/formula.h"
#include "backend/scheduler/lending.h"
#include "backend/scheduler/private.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

typedef enum
{
  NAMES_HOSTS,
  NAMES_HOST_SLOTS,
  NAMES_PES,
  NAMES_ACCESS_LISTS,
  NAMES_VALUES, /* from here on, resources */
  NAMES_THRESHOLDS,
  NAMES_FACTORS,
  NAMES_FORMULA,
} Naming;

typedef struct
{
  const char *key;
  HelmNoun noun;
  Naming naming;
} Reference;

static const Reference references[] = {
  { "load_formula", HELM_NOUN_CONFIG, NAMES_FORMULA },
  { "job_load_adjustments", HELM_NOUN_CONFIG, NAMES_FACTORS },
  { "complex_values", HELM_NOUN_CONFIG, NAMES_VALUES },
  { "load_scaling", HELM_NOUN_HOST, NAMES_FACTORS },
  { "complex_values", HELM_NOUN_HOST, NAMES_VALUES },
  { "hostlist", HELM_NOUN_HOSTGROUP, NAMES_HOSTS },
  { "hostlist", HELM_NOUN_QUEUE, NAMES_HOSTS },
  { "disabled_on", HELM_NOUN_QUEUE, NAMES_HOSTS },
  { "suspended_on", HELM_NOUN_QUEUE, NAMES_HOSTS },
  { "slots", HELM_NOUN_QUEUE, NAMES_HOST_SLOTS },
  { "pe_list", HELM_NOUN_QUEUE, NAMES_PES },
  { "user_lists", HELM_NOUN_QUEUE, NAMES_ACCESS_LISTS },
  { "xuser_lists", HELM_NOUN_QUEUE, NAMES_ACCESS_LISTS },
  { "acl", HELM_NOUN_PROJECT, NAMES_ACCESS_LISTS },
  { "xacl", HELM_NOUN_PROJECT, NAMES_ACCESS_LISTS },
  { "load_thresholds", HELM_NOUN_QUEUE, NAMES_THRESHOLDS },
  { "suspend_thresholds", HELM_NOUN_QUEUE, NAMES_THRESHOLDS },
  { "complex_values", HELM_NOUN_QUEUE, NAMES_VALUES },
};

/* What one item of a setting names; NULL for a queue's plain number of slots. */
static char *
dup_name (const char *item, Naming naming)
{
  if (naming == NAMES_HOST_SLOTS && *item++ != '[')
    return NULL;
  return g_strndup (item, strcspn (item, "="));
}

static gboolean
is_reported (char *const *pairs, const char *name)
{
  gsize length = strlen (name);

  for (; pairs && *pairs; pairs++)
    if (g_ascii_strncasecmp (*pairs, name, length) == 0 && (*pairs)[length] == '=')
      return TRUE;
  return FALSE;
}

/* Whether a load sensor reports @name, or has yet to say what it reports. */
static gboolean
may_be_sensed (const SchedGrid *grid, const HelmObject *object, const char *name)
{
  const HelmObject *old = helm_catalog_find (grid->catalog, object->noun, object->name);

  if (object->noun == HELM_NOUN_HOST &&
      !g_str_equal (helm_object_get (object, "load_sensor"), old ? helm_object_get (old, "load_sensor") : ""))
    return TRUE;
  for (guint i = 0; i < grid->hosts->len; i++)
    {
      const SchedHost *host = grid->hosts->pdata[i];
      const HelmSample *sample = host->sample;

      if (host->has_sensor && (!sample || (!sample->sensor && !sample->sensor_global)))
        return TRUE;
      if (sample && (is_reported (sample->sensor, name) || is_reported (sample->sensor_global, name)))
        return TRUE;
    }
  return FALSE;
}

static gboolean
check_load_name (const SchedGrid *grid, const HelmObject *object, const char *name, GError **error)
{
  const SchedResource *resource = sched_resources_find_declared (grid->resources, name);

  if (resource && sched_resource_is_text (resource))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is text, not a number"), name);
  if (!resource && !may_be_sensed (grid, object, name))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is no resource, and no load sensor reports it"),
                      name);
  return TRUE;
}

static gboolean
check_formula (const SchedGrid *grid, const HelmObject *config, GError **error)
{
  g_autoptr (GArray) terms = sched_formula_parse (helm_object_get (config, "load_formula"), error);

  for (guint i = 0; terms && i < terms->len; i++)
    {
      const SchedTerm *term = &g_array_index (terms, SchedTerm, i);
      g_autoptr (GError) cause = NULL;

      if (term->name && !check_load_name (grid, config, term->name, &cause))
        return helm_fail (error, HELM_ERROR_INVALID, _ ("load_formula has a mistake at position %d: %s"),
                          term->position, cause->message);
    }
  return terms != NULL;
}

static gboolean
check_exists (const SchedGrid *grid, HelmNoun noun, const char *name, GError **error)
{
  if (noun == HELM_NOUN_HOST && *name == '@')
    noun = HELM_NOUN_HOSTGROUP;
  if (strpbrk (name, "*?[") || g_str_equal (name, HELM_ALL_HOSTS) ||
      helm_catalog_find (grid->catalog, noun, name))
    return TRUE;
  return helm_fail (error, HELM_ERROR_INVALID, _ ("there is no %s “%s”"), helm_noun_name (noun), name);
}

static gboolean
check_item (const SchedGrid *grid, const HelmObject *object, Naming naming, const char *item, GError **error)
{
  g_autofree char *name = dup_name (item, naming);
  const char *text = naming >= NAMES_VALUES ? strchr (item, '=') + 1 : NULL;
  const SchedResource *resource = text ? sched_resources_find_declared (grid->resources, name) : NULL;
  double number;

  if (naming == NAMES_ACCESS_LISTS)
    return helm_catalog_find (grid->catalog, HELM_NOUN_USERSET, name) ||
           helm_fail (error, HELM_ERROR_INVALID, _ ("there is no %s “%s”"),
                      helm_noun_name (HELM_NOUN_USERSET), name);
  if (!text)
    return !name || check_exists (grid, naming == NAMES_PES ? HELM_NOUN_PE : HELM_NOUN_HOST, name, error);
  if (naming == NAMES_VALUES && !resource)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("there is no resource “%s”; add it first"), name);
  if (naming != NAMES_VALUES && !check_load_name (grid, object, name, error))
    return FALSE;
  if (helm_parse_number (text, &number) && (naming == NAMES_FACTORS || !resource))
    return TRUE;
  if (resource && naming != NAMES_FACTORS)
    return sched_resource_parse (resource, text, &number, error);
  return (naming == NAMES_THRESHOLDS && helm_parse_memory (text, &number)) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("%s must be %s, not “%s”"), name, _ ("a number"), text);
}

static gboolean
check_reference (const SchedGrid *grid, const HelmObject *object, const Reference *reference, GError **error)
{
  const HelmObject *old = helm_catalog_find (grid->catalog, object->noun, object->name);
  g_auto (GStrv) items = helm_object_dup_list (object, reference->key);
  g_auto (GStrv) old_items = old ? helm_object_dup_list (old, reference->key) : NULL;

  if (old && g_str_equal (helm_object_get (old, reference->key), helm_object_get (object, reference->key)))
    return TRUE;
  if (reference->naming == NAMES_FORMULA)
    return check_formula (grid, object, error);
  for (char **item = items; *item; item++)
    if (!check_item (grid, object, reference->naming, *item, NULL) &&
        !g_strv_contains (helm_strv (old_items), *item))
      {
        check_item (grid, object, reference->naming, *item, error);
        g_prefix_error (error, "%s: ", reference->key);
        return FALSE;
      }
  return TRUE;
}

static gboolean
check_gpus (const HelmObject *host, GError **error)
{
  g_auto (GStrv) gpus = helm_object_dup_list (host, "gpus");
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (char **gpu = gpus; *gpu; gpu++)
    if (!g_hash_table_add (seen, *gpu))
      return helm_fail (error, HELM_ERROR_INVALID, _ ("gpus names “%s” twice"), *gpu);
  return TRUE;
}

static gboolean
check_builtin (const SchedResource *old, const SchedResource *new, GError **error)
{
  gboolean fixed_use = old->builtin == SCHED_SLOTS || old->builtin == SCHED_MEM_FREE;

  if (new->type != old->type && !(sched_resource_is_text (old) && sched_resource_is_text (new)))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The type of the built-in resource “%s” cannot change"),
                      old->name);
  if ((fixed_use && new->use != old->use) || (old->builtin == SCHED_GPU && !new->use))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("The built-in resource “%s” must stay consumable as it is"), old->name);
  return TRUE;
}

static gboolean
check_resource_name (const SchedGrid *grid, const char *name, const SchedResource *old, GError **error)
{
  const SchedResource *other = g_hash_table_lookup (grid->resources->by_name, name);

  if (strpbrk (name, "=, \t[]"))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” cannot be the name of a resource"), name);
  if (other && other->declared && other != old)
    return helm_fail (error, HELM_ERROR_EXISTS, _ ("“%s” already stands for the resource “%s”"), name,
                      other->name);
  return TRUE;
}

static gboolean
check_resource (const SchedGrid *grid, const HelmObject *object, GError **error)
{
  g_autoptr (SchedResource) resource = sched_resource_new (object);
  const SchedResource *old = g_hash_table_lookup (grid->resources->by_name, object->name);
  const char *fallback = helm_object_get (object, "default");
  double number;

  if (old && !g_str_equal (old->name, object->name))
    old = NULL;
  if (!check_resource_name (grid, resource->name, old, error) ||
      !check_resource_name (grid, resource->shortcut, old, error))
    return FALSE;
  if (sched_resource_is_text (resource) && !g_str_equal (helm_object_get (object, "consumable"), "NO"))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is text, so it cannot be consumable"),
                      object->name);
  if (*fallback && !sched_resource_parse (resource, fallback, &number, error))
    {
      g_prefix_error (error, "default: ");
      return FALSE;
    }
  return !old || old->builtin < 0 || check_builtin (old, resource, error);
}

gboolean
helm_scheduler_check_object (HelmScheduler *self, const HelmObject *object, GError **error)
{
  sched_update (self, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (references); i++)
    if (references[i].noun == object->noun && !check_reference (&self->grid, object, &references[i], error))
      return FALSE;
  if (!sched_quotas_check_object (&self->grid, object, error))
    return FALSE;
  if (!sched_lending_check_object (&self->grid, object, error))
    return FALSE;
  if (object->noun == HELM_NOUN_HOST)
    return check_gpus (object, error);
  return object->noun != HELM_NOUN_RESOURCE || check_resource (&self->grid, object, error);
}

static gboolean
is_name_of (const SchedGrid *grid, const char *name, const HelmObject *object)
{
  const SchedResource *resource =
      name && object->noun == HELM_NOUN_RESOURCE ? sched_resources_find (grid->resources, name) : NULL;

  return g_strcmp0 (resource ? resource->name : name, object->name) == 0;
}

static gboolean
refers_to (const SchedGrid *grid, const HelmObject *user, const Reference *reference,
           const HelmObject *object)
{
  const char *text = helm_object_get (user, reference->key);
  g_autoptr (GArray) terms = reference->naming == NAMES_FORMULA ? sched_formula_parse (text, NULL) : NULL;
  g_auto (GStrv) items = helm_split_list (terms ? NULL : text);

  for (guint i = 0; terms && i < terms->len; i++)
    if (is_name_of (grid, g_array_index (terms, SchedTerm, i).name, object))
      return TRUE;
  for (char **item = items; *item; item++)
    {
      g_autofree char *name = dup_name (*item, reference->naming);

      if (is_name_of (grid, name, object))
        return TRUE;
    }
  return FALSE;
}

static HelmNoun
get_named_noun (Naming naming)
{
  if (naming >= NAMES_VALUES)
    return HELM_NOUN_RESOURCE;
  if (naming == NAMES_ACCESS_LISTS)
    return HELM_NOUN_USERSET;
  return naming == NAMES_PES ? HELM_NOUN_PE : HELM_NOUN_HOSTGROUP;
}

gboolean
helm_scheduler_check_removal (HelmScheduler *self, const HelmObject *object, GError **error)
{
  for (int i = 0; object->noun == HELM_NOUN_RESOURCE && i < SCHED_N_BUILTINS; i++)
    if (g_str_equal (object->name, sched_builtins[i].name))
      return helm_fail (error, HELM_ERROR_INVALID, _ ("The resource “%s” is built in"), object->name);
  sched_update (self, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (references); i++)
    {
      const Reference *reference = &references[i];
      g_autoptr (GPtrArray) users = helm_catalog_list (self->grid.catalog, reference->noun);

      for (guint j = 0; get_named_noun (reference->naming) == object->noun && j < users->len; j++)
        {
          const HelmObject *user = users->pdata[j];

          if (user != object && refers_to (&self->grid, user, reference, object))
            return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is still named by %s of %s “%s”"),
                              object->name, reference->key, helm_noun_name (user->noun), user->name);
        }
    }
  return sched_quotas_check_removal (&self->grid, object, error) &&
         sched_lending_check_removal (&self->grid, object, error);
}
