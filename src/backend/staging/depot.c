#include "config.h"

#include "backend/jobs/job.h"
#include "backend/staging/depot.h"
#include "backend/staging/vault.h"
#include "backend/store/parcels.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/staging/content.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define FOLDER_NAME "staged"
#define SECRET_NAME "secret"
/* For a client to connect again, or to submit on another connection. */
#define HOLD_AFTER_CLOSE_MS 30000
/* These two are for all of one user's connections together. */
#define MAX_HELD_IDS (3 * HELM_MAX_STAGED_FILES)
#define MAX_QUEUED_BYTES (128 << 20)
/* What a hold counts as besides its ids, and a chore besides its content. Both bound their number. */
#define HOLD_IDS 64
#define CHORE_BYTES 1024
#define OFFER_BYTES (128 << 10)
#define NO_LIMIT_BYTES 1e18
#define FIRST_SWEEP_TICKS 60
#define SWEEP_TICKS 3600
#define UNUSED_S ((gint64) 24 * 3600)

struct HelmDepot
{
  HelmGrid *grid;
  char *folder;
  char *secret;      /* NULL until it is needed */
  GHashTable *desks; /* by interned owner */
  GPtrArray *holds;
  GAsyncQueue *done;
  guint ticks_to_sweep;
};

/* Each user has their own, so that nobody waits behind another's files. */
typedef struct
{
  HelmVault *vault;
  GThreadPool *writer; /* one thread each, so that answers keep their order */
  GThreadPool *reader;
  gint64 queued_bytes;
  gint64 n_held;
  GQueue cramped; /* offers that wait to have room made; the first is with the writer */
} Desk;

/* What a client has offered stays until a job or a parcel names it. */
typedef struct
{
  const HelmSession *session; /* NULL once closed */
  gint64 closed_ms;
  const char *owner;
  Desk *desk;
  GHashTable *ids;
} Hold;

typedef struct Chore Chore;
typedef void (*ChoreFunc) (Chore *chore);

struct Chore
{
  ChoreFunc run;
  const char *owner;
  Desk *desk;
  HelmRequest *request; /* NULL for a sweep; only the main thread touches it */
  gint64 weight;
  GStrv ids;
  gint64 offset;
  gint64 length;
  gint64 max_bytes;
  GBytes *data;
  HelmRoots *roots;
  GVariant *reply;
  GError *error;
};

static void
hold_free (gpointer data)
{
  Hold *hold = data;

  hold->desk->n_held -= HOLD_IDS + g_hash_table_size (hold->ids);
  g_hash_table_unref (hold->ids);
  g_free (hold);
}

static void
chore_free (gpointer data)
{
  Chore *chore = data;

  g_clear_pointer (&chore->request, helm_request_drop);
  g_strfreev (chore->ids);
  g_clear_pointer (&chore->data, g_bytes_unref);
  g_clear_pointer (&chore->roots, helm_roots_free);
  g_clear_pointer (&chore->reply, g_variant_unref);
  g_clear_error (&chore->error);
  g_free (chore);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Chore, chore_free)

static void
desk_free (gpointer data)
{
  Desk *desk = data;

  g_thread_pool_free (desk->writer, TRUE, TRUE);
  g_thread_pool_free (desk->reader, TRUE, TRUE);
  g_queue_pop_head (&desk->cramped);
  g_queue_clear_full (&desk->cramped, chore_free);
  helm_vault_free (desk->vault);
  g_free (desk);
}

static void work (gpointer data, gpointer depot);

static Desk *
get_desk (HelmDepot *self, const char *owner)
{
  if (!g_hash_table_contains (self->desks, owner))
    {
      g_autofree char *name = g_uri_escape_string (owner, NULL, FALSE);
      g_autofree char *folder = g_strconcat (self->folder, "/~", name, NULL);
      Desk desk = { helm_vault_new (folder), g_thread_pool_new_full (work, self, chore_free, 1, FALSE, NULL),
                    g_thread_pool_new_full (work, self, chore_free, 1, FALSE, NULL) };

      g_hash_table_insert (self->desks, (gpointer) owner, g_memdup2 (&desk, sizeof desk));
    }
  return g_hash_table_lookup (self->desks, owner);
}

static void
add_manifest (HelmRoots *roots, const char *id)
{
  if (helm_content_get_size (id) >= 0)
    g_hash_table_add (roots->manifests, g_strdup (id));
}

static void
add_content (gpointer id, gpointer value, gpointer roots)
{
  g_hash_table_add (((HelmRoots *) roots)->contents, g_strdup (id));
}

/* What is offered later is queued behind the chore that gets these, so it is safe as well. */
static HelmRoots *
find_roots (const HelmDepot *self, const char *owner)
{
  g_autoptr (GPtrArray) parcels = helm_store_load_parcels (self->grid->store, owner);
  HelmRoots *roots = helm_roots_new ();

  for (GTreeNode *node = g_tree_node_first (self->grid->jobs); node; node = g_tree_node_next (node))
    {
      const HelmJob *job = g_tree_node_value (node);

      if (job->owner == owner && !helm_job_is_finished (job))
        add_manifest (roots, job->spec->stage_manifest);
    }
  for (guint i = 0; i < parcels->len; i++)
    if (((const HelmParcel *) parcels->pdata[i])->state != HELM_PARCEL_DELIVERED)
      add_manifest (roots, ((const HelmParcel *) parcels->pdata[i])->manifest);
  for (guint i = 0; i < self->holds->len; i++)
    if (((const Hold *) self->holds->pdata[i])->owner == owner)
      g_hash_table_foreach (((const Hold *) self->holds->pdata[i])->ids, add_content, roots);
  return roots;
}

static Hold *
find_hold (const HelmDepot *self, const HelmSession *session)
{
  for (guint i = 0; i < self->holds->len; i++)
    if (((const Hold *) self->holds->pdata[i])->session == session)
      return self->holds->pdata[i];
  return NULL;
}

static void
run_offer (Chore *chore)
{
  GVariant *held = helm_vault_offer (chore->desk->vault, helm_strv (chore->ids), chore->max_bytes,
                                     chore->roots, &chore->error);

  if (held)
    chore->reply = g_variant_ref_sink (helm_dict_new ("held", held, NULL));
}

static void
run_write (Chore *chore)
{
  helm_vault_write (chore->desk->vault, chore->ids[0], chore->offset, chore->data, &chore->error);
}

static void
run_keep (Chore *chore)
{
  helm_vault_keep (chore->desk->vault, helm_strv (chore->ids), &chore->error);
}

static void
run_read (Chore *chore)
{
  g_autoptr (GBytes) data =
      helm_vault_read (chore->desk->vault, chore->ids[0], chore->offset, chore->length, &chore->error);

  if (data)
    chore->reply = g_variant_ref_sink (
        helm_dict_new ("data", g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, data, TRUE), NULL));
}

static void
run_sweep (Chore *chore)
{
  helm_vault_trim (chore->desk->vault, chore->max_bytes, g_get_real_time () / G_USEC_PER_SEC - UNUSED_S,
                   chore->roots);
}

/* Roots can be large, so only one of a user's offers has them at a time. */
static void
make_room_for_next (HelmDepot *self, Desk *desk)
{
  Chore *chore = g_queue_peek_head (&desk->cramped);

  if (!chore)
    return;
  chore->roots = find_roots (self, chore->owner);
  g_thread_pool_push (desk->writer, chore, NULL);
}

static gboolean
on_done (gpointer data)
{
  HelmDepot *self = data;
  Chore *chore = g_async_queue_pop (self->done);
  gboolean full = g_error_matches (chore->error, HELM_ERROR, HELM_ERROR_LIMIT);

  /* Finding the roots takes a walk through the queue, so it waits until room is short. */
  if (full && chore->run == run_offer && !chore->roots)
    {
      g_clear_error (&chore->error);
      g_queue_push_tail (&chore->desk->cramped, chore);
      if (chore->desk->cramped.length == 1)
        make_room_for_next (self, chore->desk);
      return G_SOURCE_REMOVE;
    }
  /* Uploads that each held half of their room would wait for each other for ever. */
  if (full)
    g_ptr_array_remove_fast (self->holds, find_hold (self, chore->request->session));
  if (g_queue_remove (&chore->desk->cramped, chore))
    make_room_for_next (self, chore->desk);
  chore->desk->queued_bytes -= chore->weight;
  if (chore->request)
    helm_request_finish (g_steal_pointer (&chore->request), chore->reply, chore->error);
  chore_free (chore);
  return G_SOURCE_REMOVE;
}

static void
work (gpointer data, gpointer depot)
{
  Chore *chore = data;

  chore->run (chore);
  g_async_queue_push (((HelmDepot *) depot)->done, chore);
  g_idle_add_full (G_PRIORITY_DEFAULT, on_done, depot, NULL);
}

HelmDepot *
helm_depot_new (HelmGrid *grid)
{
  HelmDepot *self = g_new0 (HelmDepot, 1);

  self->grid = grid;
  self->folder = g_build_filename (grid->folder, FOLDER_NAME, NULL);
  self->desks = g_hash_table_new_full (NULL, NULL, NULL, desk_free);
  self->holds = g_ptr_array_new_with_free_func (hold_free);
  self->done = g_async_queue_new_full (chore_free);
  self->ticks_to_sweep = FIRST_SWEEP_TICKS;
  return self;
}

void
helm_depot_free (HelmDepot *self)
{
  g_ptr_array_unref (self->holds);
  g_hash_table_unref (self->desks);
  while (g_idle_remove_by_data (self))
    ;
  g_async_queue_unref (self->done);
  g_free (self->secret);
  g_free (self->folder);
  g_free (self);
}

gint64
helm_depot_get_limit (const HelmDepot *self, const char *setting)
{
  return (gint64) MIN (helm_grid_get_number (self->grid, setting), NO_LIMIT_BYTES);
}

char *
helm_depot_sign (HelmDepot *self, const char *text)
{
  g_autofree char *path = g_build_filename (self->folder, SECRET_NAME, NULL);

  if (!self->secret && !g_file_get_contents (path, &self->secret, NULL, NULL))
    {
      self->secret = g_uuid_string_random ();
      g_mkdir_with_parents (self->folder, 0700);
      g_file_set_contents (path, self->secret, -1, NULL);
    }
  return g_compute_hmac_for_string (G_CHECKSUM_SHA256, (guchar *) self->secret, strlen (self->secret), text,
                                    -1);
}

static Chore *
chore_new (HelmDepot *self, ChoreFunc run, const char *owner)
{
  Chore *chore = g_new0 (Chore, 1);

  chore->run = run;
  chore->owner = owner;
  chore->desk = get_desk (self, owner);
  chore->max_bytes = helm_depot_get_limit (self, "stage_space");
  return chore;
}

static void
sweep (HelmDepot *self)
{
  g_autoptr (GDir) entries = g_dir_open (self->folder, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    {
      g_autofree char *owner = *name == '~' ? g_uri_unescape_string (name + 1, NULL) : NULL;
      Chore *chore = owner ? chore_new (self, run_sweep, g_intern_string (owner)) : NULL;

      if (!chore)
        continue;
      chore->roots = find_roots (self, chore->owner);
      g_thread_pool_push (chore->desk->writer, chore, NULL);
    }
}

void
helm_depot_tick (HelmDepot *self)
{
  for (guint i = self->holds->len; i-- > 0;)
    {
      const Hold *hold = self->holds->pdata[i];

      if (!hold->session && helm_steady_ms () - hold->closed_ms > HOLD_AFTER_CLOSE_MS)
        g_ptr_array_remove_index_fast (self->holds, i);
    }
  if (--self->ticks_to_sweep > 0)
    return;
  self->ticks_to_sweep = SWEEP_TICKS;
  sweep (self);
}

void
helm_depot_session_closed (HelmDepot *self, HelmSession *session)
{
  Hold *hold = find_hold (self, session);

  if (!hold)
    return;
  hold->session = NULL;
  hold->closed_ms = helm_steady_ms ();
}

gboolean
helm_depot_claim (HelmDepot *self, const char *owner, const char *id, GError **error)
{
  if (!helm_vault_has (get_desk (self, owner)->vault, id))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("The master no longer has the job’s files: submit it again"));
  for (guint i = 0; i < self->holds->len; i++)
    {
      const Hold *hold = self->holds->pdata[i];

      if (hold->owner == owner && g_hash_table_contains (hold->ids, id))
        {
          g_ptr_array_remove_index_fast (self->holds, i);
          break;
        }
    }
  return TRUE;
}

static Chore *
read_chore (HelmDepot *self, ChoreFunc run, const char *owner, const HelmRequest *request, GError **error)
{
  g_autoptr (Chore) chore = chore_new (self, run, owner);
  g_autoptr (GVariant) data = g_variant_lookup_value (request->body, "data", G_VARIANT_TYPE_BYTESTRING);
  const char *content = helm_or_empty (helm_dict_get_text (request->body, "content"));
  gboolean sound;

  chore->ids = run == run_read || run == run_write ? g_strdupv ((char *[]){ (char *) content, NULL })
                                                   : helm_dict_dup_texts (request->body, "contents");
  chore->offset = helm_dict_get_int (request->body, "offset");
  chore->length = helm_dict_get_int (request->body, "length");
  chore->data = data ? g_variant_get_data_as_bytes (data) : g_bytes_new (NULL, 0);
  sound = chore->offset >= 0 && chore->length >= 0 && chore->length <= HELM_MAX_CHUNK_BYTES &&
          (!chore->ids || g_strv_length (chore->ids) <= HELM_BATCH_FILES);
  for (const char *const *id = helm_strv (chore->ids); *id; id++)
    sound = sound && helm_content_get_size (*id) >= 0;
  if (!sound)
    helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message is malformed or too large"));
  else if (chore->desk->queued_bytes > MAX_QUEUED_BYTES)
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The master’s disk is too busy to take more files"));
  else
    return g_steal_pointer (&chore);
  return NULL;
}

static void
begin (HelmDepot *self, Chore *chore, HelmRequest *request)
{
  if (!chore)
    return;
  chore->request = helm_request_defer (request);
  chore->weight = (chore->run == run_offer ? OFFER_BYTES : CHORE_BYTES) +
                  (gint64) g_variant_get_size (request->body) + chore->length;
  chore->desk->queued_bytes += chore->weight;
  g_thread_pool_push (chore->run == run_read ? chore->desk->reader : chore->desk->writer, chore, NULL);
}

static void
drop_closed_holds (HelmDepot *self, const Desk *desk)
{
  for (guint i = self->holds->len; i-- > 0 && desk->n_held > MAX_HELD_IDS;)
    {
      const Hold *hold = self->holds->pdata[i];

      if (hold->desk == desk && !hold->session)
        g_ptr_array_remove_index_fast (self->holds, i);
    }
}

static gboolean
hold_ids (HelmDepot *self, const Chore *chore, const HelmSession *session, GError **error)
{
  Hold *hold = find_hold (self, session);

  if (!hold)
    {
      hold = g_new (Hold, 1);
      *hold = (Hold){ session, 0, chore->owner, chore->desk,
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
      hold->desk->n_held += HOLD_IDS;
      g_ptr_array_add (self->holds, hold);
    }
  for (char **id = chore->ids; *id; id++)
    hold->desk->n_held += g_hash_table_add (hold->ids, g_strdup (*id));
  drop_closed_holds (self, hold->desk);
  if (hold->desk->n_held <= MAX_HELD_IDS)
    return TRUE;
  /* It makes way, as it does when room is short. */
  g_ptr_array_remove_fast (self->holds, hold);
  return helm_fail (error, HELM_ERROR_LIMIT, _ ("More than %d of your files are on their way to the master"),
                    MAX_HELD_IDS);
}

void
helm_depot_offer (HelmDepot *self, const char *owner, HelmRequest *request, GError **error)
{
  g_autoptr (Chore) chore = read_chore (self, run_offer, owner, request, error);
  gint64 n_bytes = helm_dict_get_int (request->body, "bytes");

  if (chore && n_bytes > chore->max_bytes)
    {
      g_autofree char *size = helm_format_memory ((double) n_bytes);
      g_autofree char *limit = helm_format_memory ((double) chore->max_bytes);

      helm_fail (error, HELM_ERROR_LIMIT, _ ("The files take %s, and stage_space allows %s"), size, limit);
    }
  else if (chore && chore->ids && hold_ids (self, chore, request->session, error))
    begin (self, g_steal_pointer (&chore), request);
}

void
helm_depot_write (HelmDepot *self, const char *owner, HelmRequest *request, GError **error)
{
  begin (self, read_chore (self, run_write, owner, request, error), request);
}

void
helm_depot_keep (HelmDepot *self, const char *owner, HelmRequest *request, GError **error)
{
  begin (self, read_chore (self, run_keep, owner, request, error), request);
}

void
helm_depot_read (HelmDepot *self, const char *owner, HelmRequest *request, GError **error)
{
  begin (self, read_chore (self, run_read, owner, request, error), request);
}
