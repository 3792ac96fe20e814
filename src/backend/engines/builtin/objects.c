/* Requests that list, add, change and remove the catalog's objects. */
#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/hosts/removal.h"
#include "backend/hosts/status.h"
#include "backend/jobs/queue.h"
#include "backend/log.h"
#include "backend/scheduler/report.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_NAME_BYTES 255

static gboolean
read_noun (const HelmRequest *request, HelmNoun *noun, GError **error)
{
  const char *name = helm_or_empty (helm_dict_get_text (request->body, "noun"));

  return helm_noun_parse (name, noun) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("A grid has no “%s”"), name);
}

static const HelmObject *
find_named (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  const char *name = helm_or_empty (helm_dict_get_text (request->body, "name"));
  HelmNoun noun;

  if (!read_noun (request, &noun, error))
    return NULL;
  return helm_grid_find_object (grid, noun, noun == HELM_NOUN_CONFIG ? HELM_CONFIG_NAME : name, error);
}

static GVariant *
pack_members (HelmGrid *grid, const HelmObject *object)
{
  g_autoptr (GHashTable) set = helm_object_resolve_hosts (grid, object, "hostlist");
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (set), (GCompareFunc) helm_compare_names);
  GVariantBuilder members;

  g_variant_builder_init (&members, G_VARIANT_TYPE_STRING_ARRAY);
  for (GList *link = names; link; link = link->next)
    g_variant_builder_add (&members, "s", link->data);
  return g_variant_builder_end (&members);
}

static void
add_host_parts (const HelmHost *host, GHashTable *shut_out, GVariantDict *dict)
{
  g_autoptr (HelmHostRow) row = helm_host_describe (host, shut_out);
  HelmLoadRow load = { 0 };

  helm_scheduler_describe_load (host->grid->scheduler, host->name, helm_steady_ms (), &load);
  g_variant_dict_insert_value (dict, "row", helm_host_row_pack (row));
  g_variant_dict_insert_value (dict, "facts", helm_host_facts_pack (host->facts));
  g_variant_dict_insert (dict, "score", "d", load.score);
}

static GVariant *
pack_object (HelmGrid *grid, const HelmObject *object, GHashTable *shut_out, GStrv only_values)
{
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (NULL);
  const char *host = object->noun == HELM_NOUN_HOST ? object->name : NULL;

  g_variant_dict_insert_value (&dict, "name", helm_variant_new_text (object->name));
  if (!only_values)
    g_variant_dict_insert_value (&dict, "settings", helm_object_pack (object));
  if (host)
    add_host_parts (g_hash_table_lookup (grid->hosts, host), shut_out, &dict);
  if (host && only_values)
    g_variant_dict_insert_value (
        &dict, "values", helm_scheduler_pack_some_values (grid->scheduler, host, helm_strv (only_values)));
  else if (host || object->noun == HELM_NOUN_CONFIG)
    {
      g_variant_dict_insert_value (&dict, "values",
                                   helm_scheduler_pack_values (grid->scheduler, host, FALSE));
      g_variant_dict_insert_value (&dict, "left", helm_scheduler_pack_values (grid->scheduler, host, TRUE));
    }
  if (object->noun == HELM_NOUN_QUEUE || object->noun == HELM_NOUN_HOSTGROUP)
    g_variant_dict_insert_value (&dict, "hosts", pack_members (grid, object));
  if (object->noun == HELM_NOUN_RESOURCE)
    g_variant_dict_insert (&dict, "builtin", "b",
                           helm_catalog_find (grid->defaults, object->noun, object->name) != NULL);
  return g_variant_dict_end (&dict);
}

GVariant *
helm_op_object_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, "names");
  g_auto (GStrv) only_values = helm_dict_dup_texts (request->body, "values");
  g_autoptr (HelmObject) all_hosts = helm_object_new (HELM_NOUN_HOSTGROUP, HELM_ALL_HOSTS);
  g_autoptr (GPtrArray) objects = NULL;
  g_autoptr (GHashTable) shut_out = NULL;
  GVariantBuilder packed;
  HelmNoun noun;

  if (!read_noun (request, &noun, error))
    return NULL;
  helm_object_set (all_hosts, "hostlist", "*", NULL);
  objects = names ? g_ptr_array_new () : helm_catalog_list (grid->catalog, noun);
  for (const char *const *name = helm_strv (names); *name; name++)
    {
      const HelmObject *object = noun == HELM_NOUN_HOSTGROUP && g_str_equal (*name, HELM_ALL_HOSTS)
                                     ? all_hosts
                                     : helm_grid_find_object (grid, noun, *name, error);

      if (!object)
        return NULL;
      g_ptr_array_add (objects, (gpointer) object);
    }
  shut_out = noun == HELM_NOUN_HOST ? helm_hosts_find_shut_out (grid) : NULL;
  g_variant_builder_init (&packed, G_VARIANT_TYPE ("aa{sv}"));
  for (guint i = 0; i < objects->len; i++)
    {
      GVariant *object = pack_object (grid, objects->pdata[i], shut_out, only_values);

      g_variant_get_data (object); /* flattened, so that the next one reuses the memory of its many parts */
      g_variant_builder_add_value (&packed, object);
    }
  return helm_dict_new ("objects", g_variant_builder_end (&packed), NULL);
}

/* The address decides which machine a host is, and so is only set where that is checked. */
static gboolean
check_address (HelmGrid *grid, const HelmObject *object, GError **error)
{
  const HelmObject *before = helm_catalog_find (grid->catalog, object->noun, object->name);
  const char *address = helm_object_get (object, "address");
  g_auto (GStrv) addresses = NULL;

  if (g_str_equal (address, helm_object_get (before, "address")))
    return TRUE;
  if (!*address || !*helm_object_get (before, "address"))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("Only the master’s own host has no address"));
  addresses = helm_expand_hosts (address, error);
  return addresses && (g_str_equal (addresses[0], address) ||
                       helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not one address"), address));
}

static HelmLogEntry
describe_change (const HelmRequest *request, const HelmObject *object)
{
  return (HelmLogEntry){ .host = object->noun == HELM_NOUN_HOST ? object->name : NULL,
                         .user = (char *) helm_session_get_user (request->session) };
}

static void
log_update (HelmGrid *grid, const HelmRequest *request, const HelmObject *object)
{
  const HelmObject *before = helm_catalog_find (grid->catalog, object->noun, object->name);
  g_autoptr (GString) changes = g_string_new (NULL);

  for (const HelmSetting *setting = helm_settings (); before && setting->name; setting++)
    if (setting->noun == object->noun &&
        !g_str_equal (helm_object_get (before, setting->name), helm_object_get (object, setting->name)))
      g_string_append_printf (changes, "%s%s=%.200s", changes->len ? ", " : "", setting->name,
                              helm_object_get (object, setting->name));
  if (!before)
    helm_log (grid, describe_change (request, object), _ ("The %s %s was added."),
              helm_noun_name (object->noun), object->name);
  else if (changes->len > 0 && object->noun == HELM_NOUN_CONFIG)
    helm_log (grid, describe_change (request, object), _ ("The grid’s settings were changed: %s"),
              changes->str);
  else if (changes->len > 0)
    helm_log (grid, describe_change (request, object), _ ("The %s %s was changed: %s"),
              helm_noun_name (object->noun), object->name, changes->str);
}

static GVariant *
update (HelmGrid *grid, const HelmRequest *request, HelmObject *taken, GError **error)
{
  g_autoptr (HelmObject) object = taken;
  g_autoptr (GVariant) settings =
      g_variant_lookup_value (request->body, "settings", G_VARIANT_TYPE ("a{ss}"));

  if ((!settings || helm_object_update (object, settings, error)) &&
      (object->noun != HELM_NOUN_HOST || check_address (grid, object, error)) &&
      helm_scheduler_check_object (grid->scheduler, object, error))
    {
      log_update (grid, request, object);
      helm_grid_put_object (grid, g_steal_pointer (&object));
    }
  return NULL;
}

static gboolean
check_new_name (HelmGrid *grid, HelmNoun noun, const char *name, GError **error)
{
  gboolean is_group = noun == HELM_NOUN_HOSTGROUP;
  const char *word = name + (is_group && name[0] == '@');

  if (noun == HELM_NOUN_HOST || noun == HELM_NOUN_CONFIG)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A %s cannot be added this way"), helm_noun_name (noun));
  if (is_group && name[0] != '@')
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A host group’s name starts with “@”, as in @%s"), name);
  if (!*word || *word == '-' || *word == '.' || strlen (name) > MAX_NAME_BYTES ||
      g_ascii_strcasecmp (word, "NONE") == 0 ||
      word[strspn (word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-")])
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“%s” will not do as a name: use letters, digits, “.”, “_” and “-”"), name);
  if (helm_catalog_find (grid->catalog, noun, name) || (is_group && g_str_equal (name, HELM_ALL_HOSTS)))
    return helm_fail (error, HELM_ERROR_EXISTS, _ ("There is already a %s named “%s”"), helm_noun_name (noun),
                      name);
  return TRUE;
}

GVariant *
helm_op_object_add (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *name = helm_or_empty (helm_dict_get_text (request->body, "name"));
  HelmNoun noun;

  if (!read_noun (request, &noun, error) || !check_new_name (HELM_GRID (engine), noun, name, error))
    return NULL;
  return update (HELM_GRID (engine), request, helm_object_new (noun, name), error);
}

GVariant *
helm_op_object_set (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const HelmObject *object = find_named (HELM_GRID (engine), request, error);

  return object ? update (HELM_GRID (engine), request, helm_object_copy (object), error) : NULL;
}

static gboolean
names_queue (GStrv queues, const char *name)
{
  gsize length = strlen (name);

  for (const char *const *queue = helm_strv (queues); *queue; queue++)
    if (strncmp (*queue, name, length) == 0 && (!(*queue)[length] || (*queue)[length] == '@'))
      return TRUE;
  return FALSE;
}

static gboolean
is_used_by (const HelmObject *object, const HelmJob *job)
{
  const HelmJobSpec *spec = job->spec;

  for (GList *link = object->noun == HELM_NOUN_QUEUE ? job->attempts.head : NULL; link; link = link->next)
    for (guint i = 0; i < helm_attempt_count_parts (link->data); i++)
      if (g_str_equal (helm_attempt_get_share (link->data, i)->queue, object->name))
        return TRUE;
  switch (object->noun)
    {
    case HELM_NOUN_QUEUE:
      return names_queue (spec->queues, object->name) || names_queue (spec->master_queues, object->name);
    case HELM_NOUN_PE:
      return g_strcmp0 (spec->pe, object->name) == 0;
    case HELM_NOUN_PROJECT:
      return g_strcmp0 (spec->project, object->name) == 0;
    case HELM_NOUN_RESOURCE:
      return helm_pairs_get (spec->resources, object->name) != NULL;
    default:
      return FALSE;
    }
}

static gboolean
check_unused (HelmGrid *grid, const HelmObject *object, GError **error)
{
  g_autoptr (GPtrArray) jobs = helm_queue_list_all (grid);

  for (guint i = 0; i < jobs->len; i++)
    if (is_used_by (object, jobs->pdata[i]))
      return helm_fail (error, HELM_ERROR_DENIED, _ ("Job %ld still uses the %s “%s”"),
                        (long) ((const HelmJob *) jobs->pdata[i])->id, helm_noun_name (object->noun),
                        object->name);
  return TRUE;
}

GVariant *
helm_op_object_remove (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  const HelmObject *object = find_named (grid, request, error);
  HelmHost *host =
      object && object->noun == HELM_NOUN_HOST ? g_hash_table_lookup (grid->hosts, object->name) : NULL;

  if (!object)
    return NULL;
  if (object->noun == HELM_NOUN_CONFIG)
    helm_fail (error, HELM_ERROR_INVALID, _ ("The grid’s own settings cannot be removed"));
  else if (host && host->leaving)
    helm_fail (error, HELM_ERROR_FAILED, _ ("%s is being removed."), host->name);
  else if (host)
    helm_host_remove (host, helm_request_defer (request));
  else if (helm_scheduler_check_removal (grid->scheduler, object, error) &&
           check_unused (grid, object, error))
    {
      helm_log (grid, describe_change (request, object), _ ("The %s %s was removed."),
                helm_noun_name (object->noun), object->name);
      helm_grid_remove_object (grid, object);
    }
  return NULL;
}
