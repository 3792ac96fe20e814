#include "config.h"

#include "backend/hosts/quarantine.h"
#include "backend/hosts/status.h"
#include "backend/jobs/progress.h"
#include "backend/lending/lending.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

GHashTable *
helm_object_resolve_hosts (HelmGrid *grid, const HelmObject *object, const char *key)
{
  g_auto (GStrv) list = helm_object_dup_list (object, key);

  return helm_catalog_resolve_hosts (grid->catalog, helm_strv (list));
}

static void
add_to (gpointer key, gpointer value, gpointer set)
{
  g_hash_table_add (set, key);
}

GHashTable *
helm_hosts_find_shut_out (HelmGrid *grid)
{
  g_autoptr (GPtrArray) queues = helm_catalog_list (grid->catalog, HELM_NOUN_QUEUE);
  g_autoptr (GHashTable) open = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTable *shut = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < queues->len; i++)
    {
      g_autoptr (GHashTable) members = helm_object_resolve_hosts (grid, queues->pdata[i], "hostlist");
      g_autoptr (GHashTable) disabled = helm_object_resolve_hosts (grid, queues->pdata[i], "disabled_on");

      g_hash_table_foreach (members, add_to, shut);
      g_hash_table_foreach_remove (members, helm_key_is_in, disabled);
      g_hash_table_foreach (members, add_to, open);
    }
  g_hash_table_foreach_remove (shut, helm_key_is_in, open);
  return shut;
}

static const char *
find_stuck (const HelmHost *host)
{
  GHashTableIter iter;
  const HelmAttempt *attempt;

  g_hash_table_iter_init (&iter, host->attempts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &attempt, NULL))
    if (helm_attempt_get_stuck (attempt, host->name))
      return helm_attempt_get_stuck (attempt, host->name);
  return NULL;
}

static char *
explain_disabled (const HelmHost *host, const HelmObject *object)
{
  const char *note = helm_object_get (object, "note");

  if (helm_object_get_bool (object, "enabled"))
    return g_strdup (_ ("Each of its queues is disabled there."));
  if (*note)
    return g_strdup_printf (_ ("Disabled: %s"), note);
  return host->disabled_by ? g_strdup_printf (_ ("Disabled by %s."), host->disabled_by)
                           : g_strdup (_ ("Disabled by an administrator."));
}

static void
describe_state (const HelmHost *host, const HelmObject *object, HelmHostRow *row)
{
  g_autofree char *explanation = NULL;
  const char *reason = find_stuck (host) ? find_stuck (host) : host->sensor_problem;

  if (!host->up)
    {
      row->state = HELM_HOST_UNREACHABLE;
      reason = host->connecting ? _ ("Connecting…") : host->trouble;
    }
  else if (!row->enabled)
    {
      row->state = HELM_HOST_DISABLED;
      explanation = explain_disabled (host, object);
      reason = explanation;
    }
  else if (helm_quarantine_get_reason (host))
    {
      row->state = HELM_HOST_QUARANTINED;
      reason = helm_quarantine_get_reason (host);
    }
  row->reason = g_strdup (reason);
}

HelmHostRow *
helm_host_describe (const HelmHost *host, GHashTable *shut_out)
{
  const HelmObject *object = helm_host_get_object (host);
  HelmHostRow *row = helm_host_row_new ();

  row->name = g_strdup (host->name);
  row->local = helm_host_is_local (host);
  row->enabled = helm_object_get_bool (object, "enabled") && !g_hash_table_contains (shut_out, host->name);
  row->no_execution = !helm_object_get_bool (object, "execution");
  row->submit = !host->grid->shared || helm_object_get_bool (object, "submit");
  row->admin = !host->grid->shared || row->local || helm_object_get_bool (object, "admin");
  row->connecting = host->connecting;
  row->n_failures = helm_host_count_failures (host);
  row->disabled_by = row->enabled ? NULL : g_strdup (host->disabled_by);
  row->disabled_ms = row->enabled ? 0 : host->disabled_ms;
  describe_state (host, object, row);
  helm_lending_describe_host (host, row);
  helm_scheduler_describe_host (host->grid->scheduler, host->name, row);
  if (host->facts)
    {
      row->arch = g_strdup (host->facts->arch);
      row->system = g_strdup (host->facts->system);
      row->open_mpi = g_strdup (host->facts->open_mpi);
      row->num_proc = host->facts->num_proc;
      row->mem_total = host->facts->mem_total;
    }
  return row;
}

GVariant *
helm_queues_pack (HelmGrid *grid, const HelmJobSpec *filter)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_queue_row_type ());

  helm_scheduler_list_queues (grid->scheduler, filter, rows);
  return helm_table_builder_end (rows);
}

HelmTable *
helm_queues_list (HelmGrid *grid, const HelmJobSpec *filter)
{
  g_autoptr (GVariant) dict =
      g_variant_ref_sink (helm_dict_new ("queues", helm_queues_pack (grid, filter), NULL));

  return helm_table_new (dict, "queues", helm_queue_row_type (), NULL);
}
