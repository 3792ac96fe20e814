#include "config.h"

#include "backend/access/people.h"
#include "backend/fairness/past-use.h"
#include "backend/fairness/requests.h"
#include "backend/log.h"
#include "backend/scheduler/fair/fairness.h"
#include "common/access-lists.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_NAMES 1000

static gboolean
is_listed (const char *list, const char *user, gpointer grid)
{
  return helm_access_lists_hold (((HelmGrid *) grid)->catalog, list, user, helm_people_get_groups (user));
}

void
helm_fairness_attach (HelmGrid *grid)
{
  helm_scheduler_set_listed_func (grid->scheduler, is_listed, grid);
}

gboolean
helm_fairness_admit (HelmGrid *grid, const char *user, HelmJobSpec *spec, GError **error)
{
  const HelmObject *entry = spec->project ? NULL : helm_catalog_find (grid->catalog, HELM_NOUN_USER, user);
  const HelmObject *project;

  if (entry && *helm_object_get (entry, "default_project"))
    spec->project = g_strdup (helm_object_get (entry, "default_project"));
  project = spec->project ? helm_catalog_find (grid->catalog, HELM_NOUN_PROJECT, spec->project) : NULL;
  if (!project && helm_object_get_bool (helm_catalog_get_config (grid->catalog), "enforce_project"))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("Every job must belong to one of the grid’s projects; name it with -P"));
  return !project ||
         helm_object_admits (grid->catalog, project, "acl", "xacl", user, helm_people_get_groups (user)) ||
         helm_fail (error, HELM_ERROR_DENIED, _ ("%s may not submit jobs to the project “%s”"), user,
                    project->name);
}

static GStrv
dup_names (const HelmRequest *request, const char *key, GError **error)
{
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, key);

  if (!names || g_strv_length (names) <= MAX_NAMES)
    return g_steal_pointer (&names);
  helm_fail (error, HELM_ERROR_INVALID, _ ("At most %d names may be given"), MAX_NAMES);
  return NULL;
}

GVariant *
helm_op_quota_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  GStrv wanted[HELM_N_FILTERS] = { 0 };
  HelmTableBuilder *rows = NULL;

  for (HelmFilter filter = 0; filter < HELM_N_FILTERS && !*error; filter++)
    wanted[filter] = dup_names (request, helm_filter_name (filter), error);
  for (char **user = wanted[HELM_FILTER_USERS]; user && *user; user++)
    if (g_str_equal (*user, "$user"))
      {
        g_free (*user);
        *user = g_strdup (helm_session_get_user (request->session));
      }
  if (!*error)
    {
      rows = helm_table_builder_new (helm_quota_row_type ());
      helm_scheduler_list_quotas (HELM_GRID (engine)->scheduler, wanted, rows);
    }
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    g_strfreev (wanted[filter]);
  return rows ? helm_dict_new ("quotas", helm_table_builder_end (rows), NULL) : NULL;
}

GVariant *
helm_op_share_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmTableBuilder *rows = helm_table_builder_new (helm_share_row_type ());
  gboolean enabled = helm_object_get_bool (helm_catalog_get_config (grid->catalog), "fair_share");

  helm_scheduler_list_shares (grid->scheduler, helm_steady_ms (), rows);
  return helm_dict_new ("shares", helm_table_builder_end (rows), "enabled", g_variant_new_boolean (enabled),
                        NULL);
}

static gboolean
check_users (HelmGrid *grid, const char *const *users, GError **error)
{
  for (; *users; users++)
    if (!helm_scheduler_knows_user (grid->scheduler, *users) && helm_people_get_uid (*users) < 0 &&
        !helm_grid_find_object (grid, HELM_NOUN_USER, *users, error))
      return FALSE;
  return TRUE;
}

GVariant *
helm_op_share_clear (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_auto (GStrv) users = dup_names (request, "users", error);
  g_autofree char *names = users ? g_strjoinv (", ", users) : NULL;
  HelmLogEntry entry = { .user = (char *) helm_session_get_user (request->session) };

  if (*error || !check_users (grid, helm_strv (users), error))
    return NULL;
  helm_scheduler_clear_use (grid->scheduler, (const char *const *) users, helm_steady_ms ());
  helm_past_use_save (grid);
  if (names)
    helm_log (grid, entry, _ ("The past use of %.200s was cleared."), names);
  else
    helm_log (grid, entry, _ ("Everybody’s past use was cleared."));
  helm_grid_request_pass (grid);
  return NULL;
}
