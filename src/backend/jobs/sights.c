#include "config.h"

#include "backend/access/gate.h"
#include "backend/hosts/host.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/sights.h"
#include "common/error.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_HOSTS_ASKED_AHEAD 64
#define FRESH_MS 1000
#define PATIENCE_MS 300
#define MAX_RECHECK_MS 30000

typedef struct
{
  HelmSights *sights; /* NULL once dropped, while answers are still due */
  const char *owner;  /* interned; NULL on a personal grid */
  GStrv paths;
  GHashTable *barred; /* host → the path that it lacks, or "" if it refuses the owner */
  GStrv clauses;      /* the same for the scheduler; NULL until needed */
  GHashTable *jobs;   /* ids */
  gint64 asked_ms;
  gint64 recheck_after_ms;
  guint n_pending;
} Sight;

typedef struct
{
  Sight *sight;
  char *host;
} Question;

struct HelmSights
{
  HelmGrid *grid;
  GHashTable *sights; /* the owner and the paths, joined → Sight */
};

GStrv
helm_spec_dup_paths (const HelmJobSpec *spec)
{
  gboolean program = spec->mpirun && spec->command && strchr (spec->command, '/') &&
                     (spec->cwd || g_path_is_absolute (spec->command));
  GStrv paths;

  if (helm_spec_is_staged (spec) || (!spec->cwd && !program))
    return NULL;
  paths = g_new0 (char *, 3);
  paths[0] = g_strdup (spec->cwd);
  if (program)
    paths[spec->cwd != NULL] = g_canonicalize_filename (spec->command, spec->cwd);
  return paths;
}

static void
sight_clear (gpointer data)
{
  Sight *sight = data;

  g_strfreev (sight->paths);
  g_strfreev (sight->clauses);
  g_hash_table_unref (sight->barred);
  g_hash_table_unref (sight->jobs);
}

static void
sight_drop (gpointer data)
{
  ((Sight *) data)->sights = NULL;
  g_rc_box_release_full (data, sight_clear);
}

HelmSights *
helm_sights_new (HelmGrid *grid)
{
  HelmSights *self = g_new0 (HelmSights, 1);

  self->grid = grid;
  self->sights = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, sight_drop);
  return self;
}

void
helm_sights_free (HelmSights *self)
{
  g_hash_table_unref (self->sights);
  g_free (self);
}

static Sight *
find_sight (HelmSights *self, const HelmJobSpec *spec, gboolean create)
{
  gboolean may_exist = create || g_hash_table_size (self->sights) > 0;
  g_auto (GStrv) paths = may_exist ? helm_spec_dup_paths (spec) : NULL;
  g_autofree char *joined = paths ? g_strjoinv ("\n", paths) : NULL;
  g_autofree char *key =
      may_exist && spec->runs_as ? g_strconcat (spec->runs_as, ":", joined, NULL) : g_steal_pointer (&joined);
  Sight *sight = key ? g_hash_table_lookup (self->sights, key) : NULL;

  if (sight || !key || !create)
    return sight;
  sight = g_rc_box_new0 (Sight);
  sight->sights = self;
  sight->owner = g_intern_string (spec->runs_as);
  sight->paths = paths ? g_steal_pointer (&paths) : g_new0 (char *, 1);
  sight->barred = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  sight->jobs = g_hash_table_new (NULL, NULL);
  sight->asked_ms = helm_steady_ms () - FRESH_MS;
  g_hash_table_insert (self->sights, g_steal_pointer (&key), sight);
  return sight;
}

/* A job signs up again with its next offer, so a burst of answers visits it once. */
static gboolean
offer_again (gpointer id, gpointer value, gpointer grid)
{
  HelmJob *job = helm_queue_find (grid, (gint64) GPOINTER_TO_SIZE (id));

  if (!job || !job->offered)
    return FALSE;
  job->offer_outdated = TRUE;
  helm_queue_review (grid, job);
  return TRUE;
}

static void
note_change (gpointer key, gpointer data, gpointer user_data)
{
  Sight *sight = data;

  g_clear_pointer (&sight->clauses, g_strfreev);
  g_hash_table_foreach_remove (sight->jobs, offer_again, sight->sights->grid);
}

void
helm_sights_hosts_changed (HelmSights *self)
{
  g_hash_table_foreach (self->sights, note_change, NULL);
}

static void
set_missing (Sight *sight, const char *host, const char *missing)
{
  if (g_strcmp0 (missing, g_hash_table_lookup (sight->barred, host)) == 0)
    return;
  if (missing)
    g_hash_table_insert (sight->barred, g_strdup (host), g_strdup (missing));
  else
    g_hash_table_remove (sight->barred, host);
  note_change (NULL, sight, NULL);
}

static void
on_answer (GVariant *body, const GError *error, gpointer data)
{
  g_autofree Question *question = data;
  g_autofree const char **missing = NULL;

  question->sight->n_pending--;
  if (body && question->sight->sights)
    {
      g_variant_lookup (body, "missing", "^a&ay", &missing);
      if (!missing || !*missing || g_strv_contains (helm_strv (question->sight->paths), *missing))
        set_missing (question->sight, question->host, missing ? missing[0] : NULL);
    }
  else if (question->sight->sights && g_error_matches (error, HELM_ERROR, HELM_ERROR_DENIED))
    set_missing (question->sight, question->host, "");
  g_rc_box_release_full (question->sight, sight_clear);
  g_free (question->host);
}

/* A host that speaks for one user is not told of the folders of others, unless it has had their job. */
static gboolean
is_of_interest (const Sight *sight, const HelmHost *host)
{
  const HelmObject *object = helm_host_get_object (host);
  const char *sole = helm_object_get (object, "agent_user");

  return helm_object_get_bool (object, "execution") &&
         (!sight->owner || !*sole || g_str_equal (sole, sight->owner));
}

static void
ask (Sight *sight, gboolean only_barred)
{
  GHashTableIter iter;
  HelmHost *host;

  sight->asked_ms = helm_steady_ms ();
  g_hash_table_iter_init (&iter, sight->sights->grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    if (host->up &&
        (g_hash_table_contains (sight->barred, host->name) || (!only_barred && is_of_interest (sight, host))))
      {
        Question question = { g_rc_box_acquire (sight), g_strdup (host->name) };

        sight->n_pending++;
        helm_host_call (
            host, "check-paths",
            helm_address_to_user (
                host->grid,
                helm_dict_new ("paths", g_variant_new_bytestring_array (helm_strv (sight->paths), -1), NULL),
                sight->owner),
            on_answer, g_memdup2 (&question, sizeof question));
      }
}

void
helm_sights_survey (HelmSights *self, const HelmJobSpec *spec, gboolean always)
{
  guint n_hosts = g_hash_table_size (self->grid->hosts);
  gboolean may_name_paths = spec->cwd || spec->mpirun;
  Sight *sight =
      find_sight (self, spec, always || (may_name_paths && n_hosts > 1 && n_hosts <= MAX_HOSTS_ASKED_AHEAD));

  if (!sight || helm_steady_ms () - sight->asked_ms < FRESH_MS)
    return;
  sight->recheck_after_ms = FRESH_MS;
  ask (sight, FALSE);
}

gboolean
helm_sights_is_pending (HelmSights *self, const HelmJobSpec *spec)
{
  const Sight *sight = find_sight (self, spec, FALSE);

  return sight && sight->n_pending > 0 && helm_steady_ms () - sight->asked_ms < PATIENCE_MS;
}

static gboolean
is_seen_somewhere (const Sight *sight)
{
  GHashTableIter iter;
  const HelmHost *host;

  g_hash_table_iter_init (&iter, sight->sights->grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    if (!g_hash_table_contains (sight->barred, host->name) && is_of_interest (sight, host))
      return TRUE;
  return FALSE;
}

gboolean
helm_sights_bar (HelmSights *self, const HelmJobSpec *spec, const char *host)
{
  Sight *sight = find_sight (self, spec, TRUE);

  if (!sight)
    return FALSE;
  if (!g_hash_table_contains (sight->barred, host))
    set_missing (sight, host, *sight->paths ? sight->paths[g_strv_length (sight->paths) - 1] : "");
  helm_sights_survey (self, spec, TRUE);
  return is_seen_somewhere (sight);
}

GStrv
helm_sights_dup_barred (HelmSights *self, const HelmJobSpec *spec, gint64 job_id)
{
  Sight *sight = find_sight (self, spec, FALSE);
  g_autoptr (GList) hosts = NULL;
  GStrv barred;
  guint n_barred = 0;

  if (sight && job_id)
    g_hash_table_add (sight->jobs, GSIZE_TO_POINTER (job_id));
  /* What no host sees is tried all the same: it may have been made since, and if not, the start says so. */
  if (!sight || g_hash_table_size (sight->barred) == 0 || !is_seen_somewhere (sight))
    return NULL;

  if (sight->clauses)
    return g_strdupv (sight->clauses);
  hosts = g_list_sort (g_hash_table_get_keys (sight->barred), (GCompareFunc) strcmp);
  barred = g_new0 (char *, g_hash_table_size (sight->barred) + 1);
  for (GList *link = hosts; link; link = link->next)
    {
      g_autofree char *path = helm_printable (g_hash_table_lookup (sight->barred, link->data));
      /* Translators: these follow a host's name. */
      g_autofree char *clause =
          *path ? g_strdup_printf (_ ("cannot see %s"), path)
                : g_strdup_printf (_ ("refuses the account %s (its name and uid must be as on the master)"),
                                   sight->owner);

      barred[n_barred++] = g_strconcat (link->data, "=", clause, NULL);
    }
  sight->clauses = barred;
  return g_strdupv (barred);
}

GVariant *
helm_sights_pack_blind (HelmSights *self, const HelmJobSpec *spec)
{
  const Sight *sight = find_sight (self, spec, FALSE);
  g_autoptr (GList) hosts =
      sight ? g_list_sort (g_hash_table_get_keys (sight->barred), (GCompareFunc) helm_compare_names) : NULL;
  g_auto (GVariantBuilder) names = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_STRING_ARRAY);

  for (GList *link = hosts; link; link = link->next)
    g_variant_builder_add (&names, "s", link->data);
  return g_variant_builder_end (&names);
}

static gboolean
is_gone (gpointer id, gpointer value, gpointer grid)
{
  return !helm_queue_find (grid, (gint64) GPOINTER_TO_SIZE (id));
}

static gboolean
recheck_or_drop (gpointer key, gpointer data, gpointer grid)
{
  Sight *sight = data;

  if (helm_steady_ms () - sight->asked_ms < MAX (sight->recheck_after_ms, FRESH_MS))
    return FALSE;
  g_hash_table_foreach_remove (sight->jobs, is_gone, grid);
  if (g_hash_table_size (sight->barred) == 0 || g_hash_table_size (sight->jobs) == 0)
    return TRUE;
  sight->recheck_after_ms = MIN (sight->recheck_after_ms * 3 / 2, MAX_RECHECK_MS);
  ask (sight, TRUE);
  return FALSE;
}

void
helm_sights_tick (HelmSights *self)
{
  g_hash_table_foreach_remove (self->sights, recheck_or_drop, self->grid);
}
