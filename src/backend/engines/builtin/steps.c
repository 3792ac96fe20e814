#include "config.h"

#include "backend/engines/builtin/steps.h"
#include "backend/hosts/host.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/store/jobs.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* Far enough below the size of a message that what the master adds cannot break a host's link. */
#define MAX_STEP_BYTES (HELM_MAX_MESSAGE_BYTES / 4)
#define CONGESTED_BYTES (16 << 20)

typedef struct
{
  HelmSession *session; /* a reference: nobody reports the sessions that close as the engine ends */
  char *host;
} Route;

struct HelmSteps
{
  HelmGrid *grid;
  GHashTable *routes; /* step → Route */
  GPtrArray *early;   /* requests for jobs that have not started */
};

static void
route_free (gpointer data)
{
  Route *route = data;

  helm_session_unref (route->session);
  g_free (route->host);
  g_free (route);
}

HelmSteps *
helm_steps_new (HelmGrid *grid)
{
  HelmSteps *self = g_new0 (HelmSteps, 1);

  self->grid = grid;
  self->routes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, route_free);
  self->early = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_request_drop);
  return self;
}

void
helm_steps_free (HelmSteps *self)
{
  g_hash_table_unref (self->routes);
  g_ptr_array_unref (self->early);
  g_free (self);
}

static HelmHost *
find_target (HelmSteps *self, const HelmAttempt *attempt, const char *name, GError **error)
{
  HelmHost *host = helm_is_empty (name) ? helm_hosts_find_for_part (self->grid, attempt, 0)
                                        : helm_hosts_find (self->grid, name, NULL);
  gsize length = strlen (helm_or_empty (name));

  /* Open MPI cuts the domain off the names in its host file. */
  for (guint i = 0;
       i < helm_attempt_count_parts (attempt) && (!host || helm_attempt_find_part (attempt, host->name) < 0);
       i++)
    {
      const char *full = helm_attempt_get_share (attempt, i)->host;

      host = length > 0 && g_ascii_strncasecmp (full, name, length) == 0 && full[length] == '.'
                 ? helm_hosts_find_for_part (self->grid, attempt, i)
                 : NULL;
    }
  if (!host)
    helm_fail (error, HELM_ERROR_DENIED, _ ("%s is not one of the hosts of job %ld"), helm_or_empty (name),
               (long) attempt->job->id);
  return host;
}

/* Steps share a host's link with everybody's starts and kills. One that is turned away attaches again. */
static gboolean
is_congested (const HelmHost *host)
{
  return helm_host_is_connected (host) && host->grid->shared &&
         helm_channel_get_backlog (helm_connection_get_channel (host->connection)) > CONGESTED_BYTES;
}

static void
forward_attach (HelmSteps *self, HelmRequest *request, const HelmAttempt *attempt)
{
  const char *step = helm_or_empty (helm_dict_get_text (request->body, "step"));
  g_autoptr (GError) error = NULL;
  HelmHost *host = find_target (self, attempt, helm_dict_get_text (request->body, "host"), &error);
  g_auto (GVariantDict) body = G_VARIANT_DICT_INIT (request->body);
  Route *route = g_hash_table_lookup (self->routes, step);

  if (host && route && route->session->uid != request->session->uid)
    helm_fail (&error, HELM_ERROR_DENIED, _ ("That step is another user’s"));
  else if (host && g_variant_get_size (request->body) > MAX_STEP_BYTES)
    helm_fail (&error, HELM_ERROR_PROTOCOL, _ ("A message is malformed or too large"));
  else if (is_congested (host))
    helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("%s is unreachable"), host->name);
  if (error)
    {
      helm_request_finish (request, NULL, error);
      return;
    }
  route = g_new (Route, 1);
  *route = (Route){ g_rc_box_acquire (request->session), g_strdup (host->name) };
  g_hash_table_insert (self->routes, g_strdup (step), route);
  g_variant_dict_insert (&body, "key", "s", attempt->key);
  helm_host_call (host, "step-attach", g_variant_dict_end (&body), helm_request_forward_reply, request);
}

void
helm_steps_attach (HelmSteps *self, HelmRequest *request)
{
  gint64 id = helm_dict_get_int (request->body, "id");
  const HelmJob *job = helm_queue_find (self->grid, id);
  const HelmAttempt *attempt =
      job ? helm_job_find_attempt (job, helm_dict_get_int (request->body, "task")) : NULL;
  g_autoptr (HelmJobRow) outcome = NULL;
  g_autoptr (GError) error = NULL;

  if (attempt && (attempt->parts[0].state == HELM_PART_STARTED || attempt->restored))
    forward_attach (self, request, attempt);
  else if (attempt || (job && job->spec->interactive && job->waiting.n_runs > 0))
    g_ptr_array_add (self->early, request);
  else
    {
      outcome = helm_store_load_outcome (self->grid->store, id);
      helm_fail (&error, HELM_ERROR_NOT_FOUND, _ ("Job %ld is not running. %s"), (long) id,
                 outcome ? helm_or_empty (outcome->reason) : "");
      g_strchomp (error->message);
      helm_request_finish (request, NULL, error);
    }
}

void
helm_steps_job_changed (HelmSteps *self, gint64 id)
{
  for (guint i = self->early->len; i-- > 0;)
    if (helm_dict_get_int (((HelmRequest *) self->early->pdata[i])->body, "id") == id)
      helm_steps_attach (self, g_ptr_array_steal_index (self->early, i));
}

static const Route *
find_route (HelmSteps *self, GVariant *body)
{
  return g_hash_table_lookup (self->routes, helm_or_empty (helm_dict_get_text (body, "step")));
}

static GVariant *
pack_step (const char *step)
{
  return helm_dict_new ("step", g_variant_new_string (step), NULL);
}

void
helm_steps_from_client (HelmSteps *self, const HelmRequest *request)
{
  const Route *route = find_route (self, request->body);
  const char *step = helm_or_empty (helm_dict_get_text (request->body, "step"));
  HelmHost *host = route ? g_hash_table_lookup (self->grid->hosts, route->host) : NULL;

  if (!route || route->session != request->session)
    return;
  if (g_variant_get_size (request->body) <= MAX_STEP_BYTES && !is_congested (host))
    {
      helm_host_send (host, "step-io", request->body);
      return;
    }
  helm_host_send (host, "step-detach", pack_step (step));
  helm_session_send (request->session, "step-detach", 0, pack_step (step));
  g_hash_table_remove (self->routes, step);
}

void
helm_steps_from_agent (HelmSteps *self, const char *host, const HelmMessage *message)
{
  const Route *route = find_route (self, message->body);

  if (route && g_str_equal (route->host, host))
    helm_session_send (route->session, message->kind, 0, message->body);
}

static gboolean
detach_client (gpointer step, gpointer data, gpointer host)
{
  const Route *route = data;

  if (!g_str_equal (route->host, host))
    return FALSE;
  helm_session_send (route->session, "step-detach", 0, pack_step (step));
  return TRUE;
}

void
helm_steps_host_lost (HelmSteps *self, const char *host)
{
  g_hash_table_foreach_remove (self->routes, detach_client, (gpointer) host);
}

/* Nobody is left to talk to an interactive job whose client gave up waiting. */
static void
abandon (HelmSteps *self, HelmRequest *request)
{
  HelmJob *job = helm_queue_find (self->grid, helm_dict_get_int (request->body, "id"));

  helm_request_drop (request);
  if (job && job->spec->interactive)
    helm_lifecycle_delete_tasks (self->grid, job, &job->waiting, _ ("Deleted when its qrsh ended."));
}

void
helm_steps_session_closed (HelmSteps *self, const HelmSession *session)
{
  GHashTableIter iter;
  const char *step;
  const Route *route;

  g_hash_table_iter_init (&iter, self->routes);
  while (g_hash_table_iter_next (&iter, (gpointer *) &step, (gpointer *) &route))
    if (route->session == session)
      {
        helm_host_send (g_hash_table_lookup (self->grid->hosts, route->host), "step-detach",
                        pack_step (step));
        g_hash_table_iter_remove (&iter);
      }
  for (guint i = 0; i < self->early->len;)
    if (((HelmRequest *) self->early->pdata[i])->session == session)
      {
        abandon (self, g_ptr_array_steal_index (self->early, i));
        i = 0; /* deleting a job answers its other requests */
      }
    else
      i++;
}
