#include "config.h"

#include "agents/checkup.h"
#include "agents/lookups.h"
#include "agents/offload.h"
#include "common/error.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_THREADS 128
#define MAX_READ_BYTES (1 << 20)
#define HANG_S 10
#define WAIT_US (30L * G_USEC_PER_SEC)
#define WAIT_POLL_MS 200

typedef struct
{
  HelmRequest request;
  GVariant *body;
  HelmOffloadFunc work;
  char *scratch;
  gint64 wait_until_us;
  guint hang_id; /* 0 once the request has been given up */

  GVariant *reply; /* the thread sets these three */
  GError *error;
  gboolean nothing_new;
} Lookup;

static guint n_threads;

static void
check_paths (gpointer data)
{
  Lookup *self = data;
  g_autofree const char **paths = NULL;
  GVariantBuilder missing;

  g_variant_builder_init (&missing, G_VARIANT_TYPE_BYTESTRING_ARRAY);
  g_variant_lookup (self->body, "paths", "^a&ay", &paths);
  for (const char **path = paths; path && *path; path++)
    if (access (*path, F_OK) < 0)
      g_variant_builder_add_value (&missing, g_variant_new_bytestring (*path));
  self->reply = g_variant_ref_sink (helm_dict_new ("missing", g_variant_builder_end (&missing), NULL));
}

static void
read_part (Lookup *self, int fd, const char *path, gint64 size)
{
  gint64 offset = helm_dict_get_int (self->body, "offset");
  gint64 length = helm_dict_get_int (self->body, "length");
  g_autofree char *bytes = NULL;
  ssize_t n = 0;

  if (offset < 0)
    offset = MAX (size + offset, 0);
  if (length <= 0 || length > MAX_READ_BYTES)
    length = MAX_READ_BYTES;
  if (offset < size)
    {
      length = MIN (length, size - offset);
      bytes = g_malloc (length);
      n = pread (fd, bytes, length, offset);
    }
  if (n < 0)
    {
      helm_fail_errno (&self->error, _ ("Cannot read %s"), path);
      return;
    }
  self->nothing_new = offset == size;
  self->reply = g_variant_ref_sink (
      helm_dict_new ("data", g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, bytes, n, 1), "offset",
                     g_variant_new_int64 (offset), "size", g_variant_new_int64 (size), "path",
                     g_variant_new_bytestring (path), NULL));
}

/* Opening anew each time is what makes an NFS client look at the server. */
static void
read_file (gpointer data)
{
  Lookup *self = data;
  const char *path = helm_or_empty (helm_dict_get_string (self->body, "path"));
  struct stat file;
  int fd = -1;

  /* Merely opening a pipe or a device can disturb the job that writes to it, so these read as empty. */
  if (stat (path, &file) < 0 ||
      (S_ISREG (file.st_mode) && ((fd = open (path, O_RDONLY | O_CLOEXEC)) < 0 || fstat (fd, &file) < 0)))
    helm_fail (&self->error, errno == ENOENT ? HELM_ERROR_NOT_FOUND : HELM_ERROR_FAILED,
               _ ("Cannot read %s: %s"), path, g_strerror (errno));
  else
    read_part (self, fd, path, fd >= 0 ? file.st_size : 0);
  if (fd >= 0)
    close (fd);
}

static void
probe (gpointer data)
{
  Lookup *self = data;

  helm_probe_sync (self->request.agent->folder, self->scratch, self->body, &self->error);
}

static void
inspect (gpointer data)
{
  Lookup *self = data;

  self->reply = g_variant_ref_sink (helm_inspect_sync (self->body));
}

static void
lookup_free (Lookup *self)
{
  g_free (self->scratch);
  g_variant_unref (self->body);
  g_clear_pointer (&self->reply, g_variant_unref);
  g_clear_error (&self->error);
  g_free (self);
}

/* To the scheduler, a folder that hangs is one that the host cannot see. */
static gboolean
give_up (gpointer data)
{
  Lookup *self = data;
  g_autoptr (GVariant) paths = g_variant_lookup_value (self->body, "paths", G_VARIANT_TYPE_BYTESTRING_ARRAY);
  g_autoptr (GError) error = NULL;

  self->hang_id = 0;
  if (self->work != check_paths)
    helm_fail (&error, HELM_ERROR_FAILED, _ ("The host’s file system does not answer"));
  helm_request_answer (&self->request, helm_dict_new ("missing", paths, NULL), error);
  return G_SOURCE_REMOVE;
}

static gboolean begin (gpointer data);

static void
on_done (gpointer data)
{
  Lookup *self = data;
  gboolean wanted = self->hang_id != 0;

  n_threads--;
  g_clear_handle_id (&self->hang_id, g_source_remove);
  if (wanted && self->reply && self->nothing_new && g_get_monotonic_time () < self->wait_until_us)
    {
      g_clear_pointer (&self->reply, g_variant_unref);
      g_timeout_add (WAIT_POLL_MS, begin, self);
      return;
    }
  if (wanted)
    helm_request_answer (&self->request, self->reply, self->error);
  lookup_free (self);
}

/* A burst waits its turn. */
static gboolean
begin (gpointer data)
{
  Lookup *self = data;

  if (n_threads >= MAX_THREADS)
    g_timeout_add (WAIT_POLL_MS, begin, self);
  else
    {
      n_threads++;
      self->hang_id = g_timeout_add_seconds (HANG_S, give_up, self);
      helm_offload (self->work, on_done, self);
    }
  return G_SOURCE_REMOVE;
}

static HelmOffloadFunc
find_work (const char *kind)
{
  static const struct
  {
    const char *kind;
    HelmOffloadFunc work;
  } kinds[] = {
    { "check-paths", check_paths }, { "read-file", read_file }, { "probe", probe }, { "inspect", inspect }
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (g_str_equal (kind, kinds[i].kind))
      return kinds[i].work;
  return NULL;
}

gboolean
helm_lookups_handle (HelmAgent *agent, const HelmMessage *message)
{
  HelmOffloadFunc work = find_work (message->kind);
  Lookup *self;

  if (!work)
    return FALSE;
  self = g_new0 (Lookup, 1);
  self->request = helm_agent_defer (agent, message);
  self->body = g_variant_ref (message->body);
  self->work = work;
  self->scratch = g_strdup (helm_site_get_scratch (helm_login_get_site (agent->login)));
  if (helm_dict_get_bool (message->body, "wait"))
    self->wait_until_us = g_get_monotonic_time () + WAIT_US;
  /* People check a host after mending their PATH, and the master then judges by the facts. */
  if (work == inspect)
    helm_login_refresh_then (agent->login, begin, self);
  else
    begin (self);
  return TRUE;
}
