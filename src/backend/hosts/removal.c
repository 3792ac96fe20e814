#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/hosts/enrolment.h"
#include "backend/hosts/farewell.h"
#include "backend/hosts/removal.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/leases.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/sights.h"
#include "backend/log.h"
#include "backend/network/network.h"
#include "common/error.h"
#include "common/lending.h"

#include <glib/gi18n-lib.h>

/* Rerunnable jobs go elsewhere, but not before the host is known to have ended or paused them. */
static void
settle_jobs (HelmHost *host)
{
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);
  g_autofree char *requeued = g_strdup_printf (_ ("Requeued when its host %s was removed."), host->name);
  g_autofree char *deleted = g_strdup_printf (_ ("Deleted when its host %s was removed."), host->name);

  for (GList *link = attempts; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;

      if (attempt->flags.lease_s > 0 && !attempt->flags.concluded && !attempt->flags.deleting)
        helm_lifecycle_requeue_attempt (host->grid, attempt, requeued);
      else if (!attempt->flags.concluded)
        helm_lifecycle_delete_attempt (host->grid, attempt, TRUE, deleted);
    }
}

static void
wait_out_leases (HelmHost *host)
{
  GHashTableIter iter;
  const HelmAttempt *attempt;

  g_hash_table_iter_init (&iter, host->attempts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &attempt, NULL))
    if (attempt->flags.lease_s > 0)
      helm_lease_wait_out (attempt, host);
}

void
helm_host_remove (HelmHost *host, HelmRequest *request)
{
  host->removal = request;
  settle_jobs (host);
  if (helm_host_is_connected (host))
    helm_host_dismiss (host);
  else
    helm_host_finish_removal (host);
}

static gboolean
names_host (HelmGrid *grid, const char *item, const HelmObject *host)
{
  gboolean is_override = item[0] == '[';
  g_autofree char *name = g_strndup (item + is_override, strcspn (item + is_override, "="));

  return helm_catalog_find (grid->catalog, HELM_NOUN_HOST, name) == host;
}

static gboolean
strike_from_list (HelmGrid *grid, HelmObject *object, const char *key, const HelmObject *host)
{
  g_auto (GStrv) items = helm_object_dup_list (object, key);
  g_autoptr (GString) kept = g_string_new (NULL);
  gboolean struck = FALSE;

  for (char **item = items; *item; item++)
    if (names_host (grid, *item, host))
      struck = TRUE;
    else
      g_string_append_printf (kept, " %s", *item);
  /* An empty value would bring back the default, which for a queue is every host. */
  return struck && helm_object_set (object, key, kept->len > 0 ? kept->str : "NONE", NULL);
}

static void
strike_from (HelmGrid *grid, HelmNoun noun, const char *const *keys, const HelmObject *host)
{
  g_autoptr (GPtrArray) objects = helm_catalog_list (grid->catalog, noun);

  for (guint i = 0; i < objects->len; i++)
    {
      g_autoptr (HelmObject) copy = helm_object_copy (objects->pdata[i]);
      gboolean struck = FALSE;

      for (const char *const *key = keys; *key; key++)
        struck |= strike_from_list (grid, copy, *key, host);
      if (struck)
        helm_grid_put_object (grid, g_steal_pointer (&copy));
    }
}

void
helm_host_finish_removal (HelmHost *host)
{
  HelmGrid *grid = host->grid;
  const HelmObject *object = helm_host_get_object (host);

  g_autoptr (GError) removed = NULL;

  wait_out_leases (host);
  helm_dispatch_host_emptied (host);
  if (!host->dismissed && !helm_object_is_joined (object))
    helm_farewells_add (grid->farewells, object);
  helm_log (
      grid,
      (HelmLogEntry){ .host = host->name, .user = (char *) helm_session_get_user (host->removal->session) },
      _ ("%s was removed."), host->name);
  strike_from (grid, HELM_NOUN_HOSTGROUP, (const char *const[]){ "hostlist", NULL }, object);
  strike_from (grid, HELM_NOUN_QUEUE,
               (const char *const[]){ "hostlist", "slots", "disabled_on", "suspended_on", NULL }, object);
  helm_fail (&removed, HELM_ERROR_FAILED, _ ("%s was removed."), host->name);
  helm_enrolments_host_settled (grid, host->name, removed);
  helm_network_forget_host (grid, host->name);
  helm_events_host_changed (grid->events, host->name);
  helm_request_finish (g_steal_pointer (&host->removal), NULL, NULL);
  g_hash_table_remove (grid->hosts, object->name);
  helm_grid_remove_object (grid, object);
  helm_sights_hosts_changed (grid->sights);
}
