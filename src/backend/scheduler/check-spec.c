/* Checks a job's requests at submission, and writes them in one way. */
#include "config.h"

#include "backend/scheduler/pattern.h"
#include "backend/scheduler/private.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_ITEMS 1000
#define MAX_ITEM_BYTES 16384

static gboolean
check_size (char *const *items, GError **error)
{
  for (int i = 0; items && items[i]; i++)
    if (i >= MAX_ITEMS || strlen (items[i]) > MAX_ITEM_BYTES)
      return helm_fail (error, HELM_ERROR_INVALID,
                        _ ("A list of queues or resources may have %d items of %d bytes at most"), MAX_ITEMS,
                        MAX_ITEM_BYTES);
  return TRUE;
}

static gboolean
check_queues (const SchedGrid *grid, char *const *targets, GError **error)
{
  if (!check_size (targets, error))
    return FALSE;
  for (; targets && *targets; targets++)
    if (!sched_select_instances (grid, *targets, NULL))
      return helm_fail (error, HELM_ERROR_INVALID, _ ("The job asks for the unknown queue “%s”"), *targets);
  return TRUE;
}

static gboolean
has_matching_host (const SchedGrid *grid, const char *pattern)
{
  return strpbrk (pattern, "|&!(*?[") || helm_catalog_find (grid->catalog, HELM_NOUN_HOST, pattern);
}

static gboolean
check_text (const SchedGrid *grid, const SchedResource *resource, const char *pattern, GError **error)
{
  if (!sched_pattern_is_valid (pattern))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("%s must be text, or wildcards joined by |, & and !, not “%s”"), resource->name,
                      pattern);
  if (resource->builtin == SCHED_HOSTNAME && *pattern == '@')
    return helm_fail (error, HELM_ERROR_INVALID, _ ("Ask for a host group with -q '*@%s'"), pattern);
  if (resource->builtin == SCHED_HOSTNAME && !has_matching_host (grid, pattern))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The job asks for the unknown host “%s”"), pattern);
  return resource->builtin != SCHED_QNAME || check_queues (grid, (char *[]){ (char *) pattern, NULL }, error);
}

/* Returns the item as it is stored, and sets *@resource. */
static char *
rewrite_item (const SchedGrid *grid, const char *item, const SchedResource **resource, GError **error)
{
  const char *given;
  g_autofree char *text = NULL;
  double number;

  if (!(*resource = sched_split_request (grid, item, &given)))
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("The job asks for the unknown resource “%.*s”"),
                 (int) strcspn (item, "="), item);
      return NULL;
    }
  if (!(*resource)->requestable)
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("Jobs may not ask for the resource “%s”"), (*resource)->name);
      return NULL;
    }
  text = g_strstrip (g_strdup (given));
  if (!sched_resource_parse (*resource, text, &number, error) ||
      (sched_resource_is_text (*resource) && !check_text (grid, *resource, text, error)))
    return NULL;
  if ((*resource)->type == SCHED_TYPE_TIME)
    return sched_resource_format_pair (*resource, number);
  return g_strconcat ((*resource)->name, "=", text, NULL);
}

/* Sets *@slots to the value of a request for slots, which is left out. */
static GStrv
rewrite_resources (const SchedGrid *grid, char *const *items, double *slots, GError **error)
{
  g_autoptr (GPtrArray) resources = g_ptr_array_new ();
  g_autoptr (GPtrArray) rewritten = g_ptr_array_new_with_free_func (g_free);

  if (!check_size (items, error))
    return NULL;
  for (; items && *items; items++)
    {
      const SchedResource *resource;
      g_autofree char *item = rewrite_item (grid, *items, &resource, error);
      guint index;

      if (!item)
        return NULL;
      if (g_ptr_array_find (resources, resource, &index))
        {
          g_ptr_array_remove_index (resources, index);
          g_ptr_array_remove_index (rewritten, index);
        }
      if (resource->builtin == SCHED_SLOTS)
        helm_parse_number (strchr (item, '=') + 1, slots);
      else
        {
          g_ptr_array_add (resources, (gpointer) resource);
          g_ptr_array_add (rewritten, g_steal_pointer (&item));
        }
    }
  g_ptr_array_add (rewritten, NULL);
  return (GStrv) g_ptr_array_steal (rewritten, NULL);
}

static gboolean
check_pe (const SchedGrid *grid, const HelmJobSpec *spec, GError **error)
{
  if (spec->slots_min > HELM_MAX_SLOTS || spec->slots_max > HELM_MAX_SLOTS || spec->slots_min < 0 ||
      (spec->slots_max != 0 && spec->slots_max < spec->slots_min))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("Slots must be a number or a rising range from 1 to %d"),
                      HELM_MAX_SLOTS);
  for (guint i = 0; i < grid->pes->len; i++)
    if (sched_pattern_match (spec->pe, ((const SchedPe *) grid->pes->pdata[i])->name, FALSE))
      return TRUE;
  return helm_fail (error, HELM_ERROR_INVALID, _ ("The job asks for the unknown parallel environment “%s”"),
                    spec->pe);
}

/* Workflow tools write "-l slots=N" for N processors on one host. */
static gboolean
turn_slots_into_pe (const SchedGrid *grid, HelmJobSpec *spec, double slots, GError **error)
{
  const SchedPe *pe = sched_grid_find_pe (grid, "smp");

  for (guint i = 0; (!pe || !sched_is_one_host (pe)) && i < grid->pes->len; i++)
    pe = grid->pes->pdata[i];
  if (!pe || !sched_is_one_host (pe))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("Asking for slots needs a parallel environment whose allocation_rule is $pe_slots"));
  g_free (spec->pe);
  spec->pe = g_strdup (pe->name);
  spec->slots_min = spec->slots_max = (gint64) MIN (slots, HELM_MAX_SLOTS + 1);
  return TRUE;
}

static void
replace_list (GStrv *list, GStrv *replacement)
{
  g_strfreev (*list);
  *list = **replacement ? g_steal_pointer (replacement) : NULL;
}

gboolean
helm_scheduler_check_spec (HelmScheduler *self, HelmJobSpec *spec, GError **error)
{
  const SchedGrid *grid = &self->grid;
  g_auto (GStrv) hard = NULL;
  g_auto (GStrv) soft = NULL;
  double slots = 1, soft_slots;

  sched_update (self, 0);
  if (!check_queues (grid, spec->queues, error) || !check_queues (grid, spec->soft_queues, error) ||
      !check_queues (grid, spec->master_queues, error))
    return FALSE;
  hard = rewrite_resources (grid, spec->resources, &slots, error);
  soft = hard ? rewrite_resources (grid, spec->soft_resources, &soft_slots, error) : NULL;
  if (!soft || (helm_is_empty (spec->pe) && slots > 1 && !turn_slots_into_pe (grid, spec, slots, error)))
    return FALSE;
  if (!helm_is_empty (spec->pe) && !check_pe (grid, spec, error))
    return FALSE;
  replace_list (&spec->resources, &hard);
  replace_list (&spec->soft_resources, &soft);
  return TRUE;
}
