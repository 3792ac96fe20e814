#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/log.h"
#include "backend/staging/couriers.h"
#include "backend/staging/parcels.h"
#include "backend/store/parcels.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_COURIERS_OF_USER 4
#define MAX_SENTENCE_BYTES 2048

struct HelmParcels
{
  HelmGrid *grid;
  HelmDepot *depot;
  GHashTable *entries;  /* by name: those that are due, and those whose attempt is still there */
  GHashTable *couriers; /* interned owner → how many are out */
  GCancellable *cancellable;
  guint review_id;
};

typedef struct
{
  HelmParcel *parcel;
  char *key;
  HelmRequest *waiter;
  GHashTable *askers; /* for inputs: part → HelmRequest */
  gboolean hurried;   /* the job failed, so hosts that are out of reach are not waited for */
  gboolean out;       /* with a courier */
  gboolean paused;    /* until the next tick */
  gboolean gathering;
} Entry;

static void
entry_free (gpointer data)
{
  Entry *entry = data;

  g_clear_pointer (&entry->waiter, helm_request_drop);
  g_clear_pointer (&entry->askers, g_hash_table_unref);
  helm_parcel_free (entry->parcel);
  g_free (entry->key);
  g_free (entry);
}

static Entry *
add_entry (HelmParcels *self, HelmParcel *parcel)
{
  Entry *entry = g_new0 (Entry, 1);

  entry->parcel = parcel;
  entry->key = g_strndup (parcel->name, strcspn (parcel->name, "@"));
  if (parcel->inputs)
    entry->askers = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) helm_request_drop);
  g_hash_table_insert (self->entries, parcel->name, entry);
  return entry;
}

static char *
make_name (const HelmAttempt *attempt, guint part)
{
  return g_strconcat (attempt->key, "@", helm_attempt_get_share (attempt, part)->host, NULL);
}

static Entry *
find_entry (const HelmParcels *self, const HelmAttempt *attempt, guint part)
{
  g_autofree char *name = make_name (attempt, part);

  return g_hash_table_lookup (self->entries, name);
}

static gboolean
is_awaited (const HelmParcels *self, const HelmAttempt *attempt, guint part, const Entry *lead)
{
  const Entry *entry = find_entry (self, attempt, part);
  const HelmHost *host = helm_hosts_find_for_part (self->grid, attempt, part);

  if (entry)
    return entry->parcel->state == HELM_PARCEL_DUE;
  return !helm_attempt_is_ending (attempt) && !attempt->flags.deleting &&
         attempt->parts[part].state != HELM_PART_GONE && host &&
         (host->up || host->connecting || !lead->hurried);
}

/* NULL unless @entry is the lead's. */
static const HelmAttempt *
find_led (const HelmParcels *self, const Entry *entry)
{
  const HelmAttempt *attempt = g_hash_table_lookup (self->grid->attempts, entry->key);

  return attempt && helm_attempt_find_part (attempt, helm_or_empty (entry->parcel->host)) == 0 ? attempt
                                                                                               : NULL;
}

/* Returns whether it still waits for other hosts. They are asked again each second, in case a link broke. */
static gboolean
gather (HelmParcels *self, Entry *entry)
{
  const HelmAttempt *attempt = find_led (self, entry);
  gboolean waits = FALSE;

  for (guint i = 1; attempt && i < helm_attempt_count_parts (attempt); i++)
    {
      if (!is_awaited (self, attempt, i, entry))
        continue;
      waits = TRUE;
      if (!entry->gathering && !find_entry (self, attempt, i))
        helm_host_send (helm_hosts_find_for_part (self->grid, attempt, i), "stage-gather",
                        helm_dict_new ("key", g_variant_new_string (attempt->key), NULL));
    }
  entry->gathering = TRUE;
  return waits;
}

static void
answer (const HelmParcels *self, Entry *entry)
{
  const HelmAttempt *attempt = find_led (self, entry);
  g_autofree char *found = g_strdup (helm_or_empty (entry->parcel->found));
  const char *problem = entry->parcel->problem;

  for (guint i = 1; attempt && i < helm_attempt_count_parts (attempt); i++)
    {
      const Entry *other = find_entry (self, attempt, i);
      const char *more = helm_or_empty (other ? other->parcel->found : NULL);

      for (gsize j = 0; found[j] && more[j]; j++)
        found[j] = MAX (found[j], more[j]);
      if (!problem && other)
        problem = other->parcel->problem;
    }
  helm_request_finish (g_steal_pointer (&entry->waiter),
                       helm_dict_new ("found", helm_variant_new_text (found), "problem",
                                      helm_variant_new_text (problem), NULL),
                       NULL);
}

static gboolean
answer_asker (gpointer part, gpointer request, gpointer data)
{
  const HelmParcel *parcel = data;
  g_autoptr (GError) error = NULL;

  if (parcel->problem)
    helm_fail (&error, HELM_ERROR_FAILED, "%s", parcel->problem);
  helm_request_finish (
      request, error ? NULL : helm_dict_new ("manifest", helm_variant_new_text (parcel->manifest), NULL),
      error);
  return TRUE;
}

static guint
count_couriers (HelmParcels *self, const HelmParcel *parcel, int change)
{
  gpointer owner = (gpointer) g_intern_string (parcel->owner);
  int count = GPOINTER_TO_INT (g_hash_table_lookup (self->couriers, owner)) + change;

  g_hash_table_insert (self->couriers, owner, GINT_TO_POINTER (count));
  return count;
}

static void review_soon (HelmParcels *self);

static void
on_courier_ended (const char *name, const GError *error, gpointer data)
{
  HelmParcels *self = data;
  Entry *entry = g_hash_table_lookup (self->entries, name);

  entry->out = FALSE;
  entry->paused = TRUE;
  count_couriers (self, entry->parcel, -1);
  if (entry->parcel->state == HELM_PARCEL_DUE && !g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    helm_parcels_settle (self, name, NULL,
                         g_error_matches (error, HELM_ERROR, HELM_ERROR_NOT_FOUND)
                             ? _ ("The machine that the job came from is not a host of the grid")
                         : error ? error->message
                                 : _ ("The copying was interrupted"));
  review_soon (self);
}

static void
review (gpointer name, gpointer value, gpointer data)
{
  HelmParcels *self = data;
  Entry *entry = value;
  gboolean due = entry->parcel->state == HELM_PARCEL_DUE;

  if (entry->askers && !due)
    g_hash_table_foreach_steal (entry->askers, answer_asker, entry->parcel);
  if ((!due && !entry->waiter) || gather (self, entry))
    return;
  if (!due)
    answer (self, entry);
  else if (!entry->out && !entry->paused && count_couriers (self, entry->parcel, 0) < MAX_COURIERS_OF_USER)
    {
      entry->out = TRUE;
      count_couriers (self, entry->parcel, 1);
      helm_courier_send (self->grid, entry->parcel, self->cancellable, on_courier_ended, self);
    }
}

static gboolean
on_review (gpointer data)
{
  HelmParcels *self = data;

  self->review_id = 0;
  g_hash_table_foreach (self->entries, review, self);
  return G_SOURCE_REMOVE;
}

static void
review_soon (HelmParcels *self)
{
  if (!self->review_id && self->grid->open)
    self->review_id = g_idle_add_full (G_PRIORITY_DEFAULT, on_review, self, NULL);
}

static gboolean
wake_or_forget (gpointer name, gpointer value, gpointer data)
{
  HelmParcels *self = data;
  Entry *entry = value;

  entry->paused = entry->gathering = FALSE;
  if ((entry->parcel->state == HELM_PARCEL_DUE && !entry->parcel->inputs) || entry->out || entry->waiter ||
      g_hash_table_contains (self->grid->attempts, entry->key))
    return FALSE;
  if (entry->parcel->state == HELM_PARCEL_DELIVERED || entry->parcel->inputs)
    helm_store_remove_parcel (self->grid->store, name);
  return TRUE;
}

void
helm_parcels_tick (HelmParcels *self)
{
  g_hash_table_foreach_remove (self->entries, wake_or_forget, self);
  if (g_hash_table_size (self->entries) > 0)
    review_soon (self);
}

HelmParcels *
helm_parcels_new (HelmGrid *grid, HelmDepot *depot)
{
  g_autoptr (GPtrArray) stored = helm_store_load_parcels (grid->store, NULL);
  HelmParcels *self = g_new0 (HelmParcels, 1);

  self->grid = grid;
  self->depot = depot;
  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, entry_free);
  self->couriers = g_hash_table_new (NULL, NULL);
  self->cancellable = g_cancellable_new ();
  for (guint i = 0; i < stored->len; i++)
    add_entry (self, helm_parcel_copy (stored->pdata[i]));
  return self;
}

void
helm_parcels_free (HelmParcels *self)
{
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_clear_handle_id (&self->review_id, g_source_remove);
  g_hash_table_unref (self->entries);
  g_hash_table_unref (self->couriers);
  g_free (self);
}

char *
helm_staging_dup_sentence (GVariant *body, const char *key)
{
  g_autofree char *start = g_strndup (helm_dict_get_text (body, key), MAX_SENTENCE_BYTES);

  return start ? helm_printable (start) : NULL;
}

/* It borrows its strings. */
static HelmParcel
address_parcel (const HelmAttempt *attempt, char *name)
{
  const HelmJob *job = attempt->job;

  return (HelmParcel){ .name = name,
                       .id = job->id,
                       .task = helm_job_get_task (job, attempt->index),
                       .owner = (char *) job->owner,
                       .uid = job->uid,
                       .home = job->spec->stage_host,
                       .folder = job->spec->cwd };
}

static Entry *
store_parcel (HelmParcels *self, const HelmParcel *parcel, const HelmJobSpec *wishes)
{
  helm_store_add_parcel (self->grid->store, parcel, wishes);
  helm_events_job_changed (self->grid->events, parcel->id);
  return add_entry (self, helm_parcel_copy (parcel));
}

static Entry *
take_parcel (HelmParcels *self, const HelmAttempt *attempt, guint part, GVariant *body, GError **error)
{
  const HelmJob *job = attempt->job;
  g_autofree char *name = make_name (attempt, part);
  g_autofree char *problem = helm_staging_dup_sentence (body, "problem");
  g_autofree char *found = g_strndup (helm_dict_get_text (body, "found"),
                                      g_strv_length ((GStrv) helm_strv (job->spec->stage_out)));
  gboolean only_streams = helm_dict_get_bool (body, "only_streams");
  HelmJobSpec wishes = { .stage_out = only_streams ? NULL : job->spec->stage_out,
                         .stdout_path = job->spec->stdout_path,
                         .stderr_path = job->spec->stderr_path };
  HelmParcel parcel = address_parcel (attempt, name);

  parcel.host = helm_attempt_get_share (attempt, part)->host;
  parcel.manifest = (char *) helm_dict_get_text (body, "manifest");
  parcel.n_bytes = helm_dict_get_int (body, "bytes");
  parcel.found = found;
  parcel.problem = problem;
  /* The task may be running again elsewhere, and an earlier try must not overwrite what that brings. */
  if (attempt->flags.concluded && !only_streams)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The job has ended"));
  else if (!parcel.manifest || helm_depot_claim (self->depot, job->owner, parcel.manifest, error))
    {
      parcel.state = parcel.manifest ? HELM_PARCEL_DUE : HELM_PARCEL_DELIVERED;
      return store_parcel (self, &parcel, &wishes);
    }
  return NULL;
}

void
helm_parcels_receive (HelmParcels *self, const HelmAttempt *attempt, guint part, HelmRequest *request,
                      GError **error)
{
  Entry *entry = find_entry (self, attempt, part);

  if (!entry && !(entry = take_parcel (self, attempt, part, request->body, error)))
    return;
  g_clear_pointer (&entry->waiter, helm_request_drop);
  entry->waiter = helm_request_defer (request);
  entry->hurried = helm_dict_get_bool (request->body, "failed");
  review_soon (self);
}

static gboolean
has_inputs_of (gpointer name, gpointer entry, gpointer job)
{
  const HelmParcel *parcel = ((const Entry *) entry)->parcel;

  return parcel->inputs && parcel->id == ((const HelmJob *) job)->id && parcel->manifest;
}

static Entry *
order_inputs (HelmParcels *self, const HelmAttempt *attempt)
{
  const HelmJobSpec *spec = attempt->job->spec;
  const Entry *earlier = g_hash_table_find (self->entries, has_inputs_of, attempt->job);
  HelmParcel parcel = address_parcel (attempt, attempt->key);

  parcel.inputs = TRUE;
  parcel.manifest = earlier ? earlier->parcel->manifest : NULL;
  return store_parcel (self, &parcel,
                       &(HelmJobSpec){ .command = spec->command,
                                       .binary = spec->binary,
                                       .no_shell = spec->no_shell,
                                       .cwd = spec->cwd,
                                       .stdin_path = spec->stdin_path,
                                       .stdout_path = spec->stdout_path,
                                       .stderr_path = spec->stderr_path,
                                       .stage_in = spec->stage_in,
                                       .task_first = parcel.task });
}

void
helm_parcels_ask_inputs (HelmParcels *self, const HelmAttempt *attempt, guint part, HelmRequest *request)
{
  Entry *entry = g_hash_table_lookup (self->entries, attempt->key);

  if (!entry)
    entry = order_inputs (self, attempt);
  g_hash_table_insert (entry->askers, GUINT_TO_POINTER (part), helm_request_defer (request));
  review_soon (self);
}

const char *
helm_parcels_get_inputs (const HelmParcels *self, const HelmAttempt *attempt)
{
  const Entry *entry = g_hash_table_lookup (self->entries, attempt->key);

  return entry && entry->parcel->state != HELM_PARCEL_DUE ? entry->parcel->manifest : NULL;
}

static HelmParcel *
recall_parcel (HelmParcels *self, const char *name)
{
  Entry *entry = g_hash_table_lookup (self->entries, name);
  HelmParcel *parcel = entry ? entry->parcel : helm_store_load_parcel (self->grid->store, name, NULL);

  if (parcel && !entry)
    add_entry (self, parcel);
  return parcel;
}

void
helm_parcels_mark (HelmParcels *self, const char *name, const char *marks)
{
  HelmParcel *parcel = recall_parcel (self, name);

  if (!parcel)
    return;
  g_free (parcel->marks);
  parcel->marks = g_strdup (marks);
  helm_store_update_parcel (self->grid->store, parcel);
}

static void
settle_inputs (HelmParcels *self, HelmParcel *parcel, const char *manifest, const char *cause)
{
  g_autoptr (GError) error = NULL;

  /* A master that has restarted may have sent a second courier. */
  if (parcel->state != HELM_PARCEL_DUE)
    return;
  g_clear_pointer (&parcel->manifest, g_free);
  if (!cause && helm_depot_claim (self->depot, g_intern_string (parcel->owner), manifest, &error))
    parcel->manifest = g_strdup (manifest);
  parcel->problem = g_strdup (error ? error->message : cause);
  parcel->state = HELM_PARCEL_KEPT;
  helm_store_update_parcel (self->grid->store, parcel);
  helm_events_job_changed (self->grid->events, parcel->id);
  review_soon (self);
}

void
helm_parcels_settle (HelmParcels *self, const char *name, const char *manifest, const char *problem)
{
  HelmParcel *parcel = recall_parcel (self, name);
  g_autofree char *start = g_strndup (problem, MAX_SENTENCE_BYTES);
  g_autofree char *cause = helm_printable (start);

  if (parcel && parcel->inputs)
    settle_inputs (self, parcel, manifest, problem ? cause : NULL);
  if (!parcel || parcel->inputs || parcel->state == HELM_PARCEL_DELIVERED)
    return;
  g_clear_pointer (&parcel->problem, g_free);
  if (problem)
    parcel->problem = g_strdup_printf (
        _ ("Its results could not be delivered. %s. The master keeps them for “gridhelmctl stage fetch %ld”."),
        cause, (long) parcel->id);
  if (problem && parcel->state == HELM_PARCEL_DUE)
    helm_log (self->grid, (HelmLogEntry){ .trouble = TRUE, .job = parcel->id }, _ ("Job %ld: %s"),
              (long) parcel->id, parcel->problem);
  parcel->state = problem ? HELM_PARCEL_KEPT : HELM_PARCEL_DELIVERED;
  helm_store_update_parcel (self->grid->store, parcel);
  review_soon (self);
}

char *
helm_parcels_explain (const HelmParcels *self, const HelmAttempt *attempt)
{
  const Entry *inputs = g_hash_table_lookup (self->entries, attempt->key);
  const Entry *entry =
      inputs && inputs->parcel->state == HELM_PARCEL_DUE ? inputs : find_entry (self, attempt, 0);
  const HelmHost *home = entry ? helm_courier_find_home (self->grid, entry->parcel->home) : NULL;
  gboolean cut_off = home && !home->up && !entry->out;

  if (!entry)
    return NULL;
  if (entry == inputs)
    return cut_off ? g_strdup_printf (_ ("Its inputs are on %s, which cannot be reached."), home->name)
                   : g_strdup (_ ("Reading its inputs from its folder."));
  if (cut_off)
    return g_strdup_printf (_ ("Its results are on the master until %s can be reached."), home->name);
  return g_strdup (_ ("Putting its results in place."));
}
