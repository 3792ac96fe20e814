#include "config.h"

#include "common/error.h"
#include "common/quantity.h"
#include "common/staging/content.h"
#include "common/staging/delivery.h"
#include "common/staging/landing.h"
#include "common/staging/upload.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

HELM_DEFINE_RECORD (HelmParcel, helm_parcel, HELM_PARCEL_FIELDS)
HELM_DEFINE_RECORD (HelmTransfer, helm_transfer, HELM_TRANSFER_FIELDS)

typedef struct
{
  HelmCarrier *carrier;
  const char *name;
  HelmParcel *parcel;
  HelmJobSpec *spec;
  gboolean elsewhere; /* in a folder that the owner chose for it */
  int folder_fd;
  GError *mishap; /* the first file that could not be written */
} Delivery;

static void
delivery_clear (Delivery *self)
{
  g_clear_pointer (&self->parcel, helm_parcel_free);
  g_clear_pointer (&self->spec, helm_job_spec_free);
  g_clear_error (&self->mishap);
  helm_fd_clear (&self->folder_fd);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Delivery, delivery_clear)

static gboolean
ask_for_parcel (Delivery *self, GError **error)
{
  g_autoptr (GVariant) reply = helm_carrier_call (
      self->carrier, "stage-parcel", helm_dict_new ("name", helm_variant_new_text (self->name), NULL), error);

  g_clear_pointer (&self->parcel, helm_parcel_free);
  g_clear_pointer (&self->spec, helm_job_spec_free);
  return reply && (self->parcel = helm_dict_dup_record (reply, "parcel", helm_parcel_type (), error)) &&
         (self->spec = helm_dict_dup_record (reply, "spec", helm_job_spec_type (), error));
}

static gboolean
check_content (const HelmPiece *piece, GError **error)
{
  g_autofree char *id = helm_content_identify (piece->fd, -1);

  return g_strcmp0 (id, piece->id) == 0 ||
         helm_fail (error, HELM_ERROR_PROTOCOL, _ ("The master’s copy of a file is damaged"));
}

static HelmManifest *
fetch_manifest (const Delivery *self, GError **error)
{
  g_auto (HelmFd) fd = memfd_create ("manifest", MFD_CLOEXEC);
  HelmPiece piece = { self->parcel->manifest, fd };

  return helm_carrier_get (self->carrier, &piece, 1, error) && check_content (&piece, error)
             ? helm_manifest_load (fd, HELM_ANY_TASK, error)
             : NULL;
}

/* Whoever owns the host that ran the job must not get to choose which files are written here. */
static HelmManifest *
get_manifest (const Delivery *self, GError **error)
{
  g_autoptr (HelmManifest) manifest = fetch_manifest (self, error);

  if (!manifest)
    return NULL;
  for (guint i = 0; i < manifest->files->len; i++)
    {
      const HelmStagedFile *file = manifest->files->pdata[i];

      if (!self->elsewhere &&
          !helm_staging_expects (self->spec, self->parcel->id, self->parcel->task, file->path, file->stream))
        {
          helm_fail (error, HELM_ERROR_DENIED, _ ("%s sent “%s”, which the job did not ask for"),
                     helm_or_empty (self->parcel->host), file->path);
          return NULL;
        }
    }
  return g_steal_pointer (&manifest);
}

static GError **
get_mishap_slot (Delivery *self)
{
  return self->mishap ? NULL : &self->mishap;
}

/* The master learns where the streams go before they are added, so that a later try adds nothing twice. */
static gboolean
place_streams (Delivery *self, const GPtrArray *landings, GError **error)
{
  g_auto (GStrv) earlier = helm_split_list (self->parcel->marks);
  g_autoptr (GString) marks = g_string_new (NULL);
  g_autoptr (GVariant) reply = NULL;
  gboolean empty = TRUE;

  for (guint i = 0; i < landings->len; i++)
    {
      HelmLanding *landing = landings->pdata[i];
      gint64 mark;

      if (i >= g_strv_length (earlier) || !helm_parse_int (earlier[i], 0, G_MAXINT64, &mark))
        mark = -1;
      g_string_append_printf (marks, "%s%" G_GINT64_FORMAT, i > 0 ? "," : "",
                              helm_landing_place (landing, mark));
      empty &= helm_content_get_size (landing->file->id) == 0;
    }
  if (!empty)
    reply = helm_carrier_call (self->carrier, "stage-parcel",
                               helm_dict_new ("name", helm_variant_new_text (self->name), "marks",
                                              g_variant_new_string (marks->str), NULL),
                               error);
  return empty || reply;
}

/* A file that cannot be written does not hold up the others. Streams come in a batch of their own. */
static gboolean
land_batch (Delivery *self, HelmStagedFile *const *files, guint n_files, guint first_number, GError **error)
{
  g_autoptr (GPtrArray) landings = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_landing_free);
  HelmPiece pieces[HELM_BATCH_FILES];

  for (guint i = 0; i < n_files; i++)
    {
      g_autofree char *tag =
          g_strdup_printf ("%ld-%08x-%u", (long) self->parcel->id, g_str_hash (self->name), first_number + i);
      HelmLanding *landing = helm_landing_new (self->folder_fd, files[i], tag, get_mishap_slot (self));

      if (!landing)
        continue;
      pieces[landings->len] = (HelmPiece){ files[i]->id, landing->fd };
      g_ptr_array_add (landings, landing);
    }
  if (!helm_carrier_get (self->carrier, pieces, landings->len, error))
    return FALSE;
  /* All writes are begun before any is waited for, so that they share commits of the journal. */
  for (guint i = 0; i < landings->len; i++)
    sync_file_range (pieces[i].fd, 0, 0, SYNC_FILE_RANGE_WRITE);
  for (guint i = 0; i < landings->len; i++)
    if (pieces[i].id && !check_content (&pieces[i], error))
      return FALSE;
  if (files[0]->stream && self->mishap)
    return TRUE;
  if (files[0]->stream && !place_streams (self, landings, error))
    return FALSE;
  for (guint i = 0; i < landings->len; i++)
    helm_landing_finish (landings->pdata[i], TRUE, get_mishap_slot (self));
  for (guint i = 0; i < landings->len; i++)
    fsync (((const HelmLanding *) landings->pdata[i])->parent_fd);
  return TRUE;
}

static int
compare_streams_last (gconstpointer a, gconstpointer b)
{
  return !!(*(HelmStagedFile *const *) a)->stream - !!(*(HelmStagedFile *const *) b)->stream;
}

static gboolean
land_all (Delivery *self, GError **error)
{
  g_autoptr (HelmManifest) manifest = get_manifest (self, error);
  HelmStagedFile **files;
  guint n_plain = 0;

  if (!manifest)
    return FALSE;
  g_ptr_array_sort (manifest->files, compare_streams_last);
  files = (HelmStagedFile **) manifest->files->pdata;
  while (n_plain < manifest->files->len && !files[n_plain]->stream)
    n_plain++;
  if (manifest->files->len - n_plain > HELM_MAX_STREAMS)
    return helm_fail (error, HELM_ERROR_PROTOCOL,
                      _ ("The list of files is damaged, or names one outside its folder"));
  self->carrier->done_bytes = 0;
  self->carrier->total_bytes = manifest->n_bytes;
  for (guint i = 0, n; i < manifest->files->len; i += n)
    {
      n = i < n_plain ? MIN (HELM_BATCH_FILES, n_plain - i) : manifest->files->len - i;
      if (!land_batch (self, files + i, n, i, error))
        return FALSE;
    }
  if (!self->mishap)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&self->mishap));
  return FALSE;
}

/* A master that has restarted may send a second courier. The lock makes that one find the work done, and
 * keeps the tasks of an array from mixing their lines in one file. */
static gboolean
land (Delivery *self, const char *folder, GError **error)
{
  self->folder_fd = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (self->folder_fd < 0)
    return helm_fail_errno (error, _ ("Cannot open the folder %s"), folder);
  flock (self->folder_fd, LOCK_EX);
  return ask_for_parcel (self, error) &&
         (self->parcel->state == HELM_PARCEL_DELIVERED || land_all (self, error));
}

static char *
fill (const Delivery *self, GError **error)
{
  g_autoptr (HelmManifest) earlier = self->parcel->manifest ? fetch_manifest (self, NULL) : NULL;

  return helm_upload_at_start (self->carrier, self->spec, earlier, error);
}

gboolean
helm_deliver (HelmCarrier *carrier, const char *name, const char *folder, GError **error)
{
  g_auto (Delivery) self = { carrier, name, .elsewhere = folder != NULL, .folder_fd = -1 };
  g_autoptr (GError) failure = NULL;
  g_autoptr (GVariant) reply = NULL;
  g_autofree char *manifest = NULL;

  if (!ask_for_parcel (&self, error))
    return FALSE;
  if (self.parcel->inputs)
    manifest = fill (&self, &failure);
  else
    land (&self, folder ? folder : helm_or_empty (self.parcel->folder), &failure);
  if (!g_error_matches (failure, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    reply = helm_carrier_call (
        carrier, "stage-settle",
        helm_dict_new ("name", helm_variant_new_text (name), "manifest", helm_variant_new_text (manifest),
                       "problem", helm_variant_new_text (failure ? failure->message : NULL), NULL),
        failure ? NULL : error);
  if (!failure)
    return reply != NULL;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
helm_courier_check_status (int wait_status, GError **error)
{
  gboolean may_pass =
      WIFEXITED (wait_status) ? WEXITSTATUS (wait_status) == EX_TEMPFAIL : WTERMSIG (wait_status) == SIGTERM;

  return wait_status == 0 || helm_fail (error, may_pass ? HELM_ERROR_UNREACHABLE : HELM_ERROR_FAILED,
                                        _ ("The copying was interrupted"));
}
