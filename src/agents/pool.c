#include "config.h"

#include "agents/child.h"
#include "agents/files.h"
#include "agents/folder.h"
#include "agents/pool.h"
#include "common/error.h"
#include "common/paths.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <malloc.h>
#include <sys/file.h>

#define IDLE_S 5
#define ADOPTION_US (3L * G_USEC_PER_SEC)

struct HelmPool
{
  HelmAgent *agent;
  GHashTable *workers; /* by name */
  GQueue idle;         /* the most recently used first */
  guint retire_id;
  HelmWorkerMessageFunc on_message;
  HelmWorkerLostFunc on_lost;
};

static void
worker_free (gpointer data)
{
  HelmWorker *worker = data;

  helm_channel_free (worker->channel);
  g_free (worker->name);
  g_free (worker);
}

/* An idle shepherd exits when its connection closes. */
static void
retire (HelmWorker *worker)
{
  g_queue_remove (&worker->pool->idle, worker);
  g_hash_table_remove (worker->pool->workers, worker->name);
}

static void
on_worker_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  HelmWorker *worker = data;

  if (worker->attempt)
    worker->pool->on_message (worker->attempt, message);
}

/* A shepherd and its guard hold the lock on their folder. With LOCK_NB in @lock, a folder in use is left. */
static void
remove_when_gone (const char *agent_folder, const char *name, int lock)
{
  g_autofree char *folder = g_build_filename (agent_folder, HELM_SHEPHERDS_FOLDER, name, NULL);
  int fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (fd < 0)
    return;
  if (flock (fd, lock) == 0)
    helm_remove_tree (folder);
  close (fd);
}

static void
on_worker_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  HelmWorker *worker = data;

  g_queue_remove (&worker->pool->idle, worker);
  if (worker->attempt)
    worker->pool->on_lost (worker->attempt);
  retire (worker);
}

static HelmWorker *
connect_worker (HelmPool *self, const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, HELM_SHEPHERD_SOCKET, NULL);
  int fd = helm_socket_connect (path, error);
  HelmWorker *worker;

  if (fd < 0)
    return NULL;
  worker = g_new0 (HelmWorker, 1);
  worker->pool = self;
  worker->name = g_path_get_basename (folder);
  worker->channel = helm_channel_new (fd);
  g_hash_table_insert (self->workers, worker->name, worker);
  return worker;
}

/* Once a shepherd has answered, the spool shows all that it will ever start for the last agent. */
static void
adopt (HelmPool *self, const char *folder, gint64 deadline_us)
{
  HelmWorker *worker = connect_worker (self, folder, NULL);
  int timeout_ms = (int) MAX ((deadline_us - g_get_monotonic_time ()) / 1000, 20);
  g_autoptr (GVariant) reply =
      worker ? helm_channel_call_sync (worker->channel, "adopt", NULL, timeout_ms, NULL) : NULL;

  if (!worker)
    {
      remove_when_gone (self->agent->folder, basename (folder), LOCK_EX | LOCK_NB);
      return;
    }
  worker->adopted = TRUE;
  if (!reply)
    g_message ("The shepherd %s has not answered yet", worker->name);
  helm_channel_attach (worker->channel, on_worker_message, on_worker_closed, worker);
}

HelmPool *
helm_pool_new (HelmAgent *agent, HelmWorkerMessageFunc on_message, HelmWorkerLostFunc on_lost)
{
  g_autofree char *path = g_build_filename (agent->folder, HELM_SHEPHERDS_FOLDER, NULL);
  g_autoptr (GDir) folders = g_dir_open (path, 0, NULL);
  gint64 deadline_us = g_get_monotonic_time () + ADOPTION_US;
  HelmPool *self = g_new0 (HelmPool, 1);

  *self = (HelmPool){ .agent = agent, .on_message = on_message, .on_lost = on_lost };
  self->workers = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, worker_free);
  for (const char *name; folders && (name = g_dir_read_name (folders));)
    {
      g_autofree char *folder = g_build_filename (path, name, NULL);

      adopt (self, folder, deadline_us);
    }
  return self;
}

HelmWorker *
helm_pool_find (HelmPool *self, const char *name)
{
  return name ? g_hash_table_lookup (self->workers, name) : NULL;
}

static gboolean
has_no_attempt (gpointer name, gpointer worker, gpointer data)
{
  return !((HelmWorker *) worker)->attempt;
}

void
helm_pool_retire_idle (HelmPool *self)
{
  g_queue_clear (&self->idle);
  g_hash_table_foreach_remove (self->workers, has_no_attempt, NULL);
}

static void
send_link (HelmWorker *worker, gboolean linked)
{
  helm_channel_send (worker->channel, "link", 0, helm_dict_new ("up", g_variant_new_boolean (linked), NULL));
}

void
helm_pool_set_linked (HelmPool *self, gboolean linked)
{
  GHashTableIter iter;
  gpointer worker;

  g_hash_table_iter_init (&iter, self->workers);
  while (g_hash_table_iter_next (&iter, NULL, &worker))
    send_link (worker, linked);
}

/* The socket listens before the shepherd exists, so no later agent can overlook one that is still starting.
 */
static HelmWorker *
spawn_worker (HelmPool *self, GError **error)
{
  g_autofree char *folder = g_build_filename (self->agent->folder, HELM_SHEPHERDS_FOLDER, "XXXXXX", NULL);
  g_autofree char *path = NULL;
  HelmWorker *worker = NULL;
  int listener;

  if (!mkdtemp (folder))
    {
      helm_fail_errno (error, _ ("Cannot make a folder in %s"), self->agent->folder);
      return NULL;
    }
  path = g_build_filename (folder, HELM_SHEPHERD_SOCKET, NULL);
  listener = helm_socket_listen (path, error);
  if (listener >= 0)
    {
      const char *arguments[] = { "shepherd", self->agent->folder, basename (folder), NULL };

      worker = connect_worker (self, folder, error);
      if (worker && !helm_child_start (arguments, listener, -1, NULL, NULL, error))
        g_clear_pointer (&worker, retire);
      close (listener);
    }
  if (!worker)
    {
      helm_remove_tree (folder);
      return NULL;
    }
  helm_channel_attach (worker->channel, on_worker_message, on_worker_closed, worker);
  send_link (worker, self->agent->greeted);
  return worker;
}

static void
update_site (HelmWorker *worker)
{
  const HelmAgent *agent = worker->pool->agent;
  guint generation = helm_login_get_generation (agent->login);
  HelmSite site = *helm_login_get_site (agent->login);

  if (worker->site_generation == generation && worker->site_connection == agent->connection)
    return;
  worker->site_generation = generation;
  worker->site_connection = agent->connection;
  site.host = agent->name;
  site.grid = agent->grid;
  site.boot = agent->boot;
  site.open_files = agent->open_files;
  helm_channel_send (worker->channel, "site", 0, helm_site_pack (&site));
}

HelmWorker *
helm_pool_take (HelmPool *self, gpointer attempt, GError **error)
{
  HelmWorker *worker = g_queue_pop_head (&self->idle);

  if (!worker && !(worker = spawn_worker (self, error)))
    return NULL;
  worker->attempt = attempt;
  update_site (worker);
  return worker;
}

static gboolean
on_retire (gpointer data)
{
  HelmPool *self = data;
  gint64 limit_us = g_get_monotonic_time () - (gint64) IDLE_S * G_USEC_PER_SEC;

  while (self->idle.tail && ((HelmWorker *) self->idle.tail->data)->idle_since_us < limit_us)
    retire (self->idle.tail->data);
  if (self->idle.tail)
    return G_SOURCE_CONTINUE;
  malloc_trim (0);
  self->retire_id = 0;
  return G_SOURCE_REMOVE;
}

void
helm_pool_give_back (HelmWorker *worker)
{
  HelmPool *self = worker->pool;

  worker->attempt = NULL;
  if (worker->adopted)
    {
      retire (worker);
      return;
    }
  worker->idle_since_us = g_get_monotonic_time ();
  g_queue_push_head (&self->idle, worker);
  if (!self->retire_id)
    self->retire_id = g_timeout_add (1000, on_retire, self);
}

void
helm_wait_for_shepherd_sync (const char *agent_folder, const char *name)
{
  remove_when_gone (agent_folder, name, LOCK_EX);
}
