#include "config.h"

#include "backend/trees/family.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>

HELM_DEFINE_RECORD (HelmChild, helm_child, HELM_CHILD_FIELDS)

struct HelmFamily
{
  GPtrArray *children;
  GHashTable *by_id;
  gint64 last_turn;
};

HelmFamily *
helm_family_new (void)
{
  HelmFamily *self = g_new0 (HelmFamily, 1);

  self->children = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_child_free);
  self->by_id = g_hash_table_new (g_int64_hash, g_int64_equal);
  return self;
}

void
helm_family_free (HelmFamily *self)
{
  g_hash_table_unref (self->by_id);
  g_ptr_array_unref (self->children);
  g_free (self);
}

void
helm_family_add (HelmFamily *self, HelmChild *child)
{
  g_ptr_array_add (self->children, child);
  g_hash_table_insert (self->by_id, &child->id, child);
  self->last_turn = MAX (self->last_turn, child->asked_turn);
  self->last_turn = MAX (self->last_turn, child->ended_turn);
}

HelmChild *
helm_family_find (const HelmFamily *self, gint64 id)
{
  return g_hash_table_lookup (self->by_id, &id);
}

const GPtrArray *
helm_family_get_children (const HelmFamily *self)
{
  return self->children;
}

guint
helm_family_count_asked (const HelmFamily *self, gint64 run)
{
  guint count = 0;

  for (guint i = 0; i < self->children->len; i++)
    count += ((const HelmChild *) self->children->pdata[i])->asked_by == run;
  return count;
}

HelmChild *
helm_family_recall (const HelmFamily *self, gint64 run, const char *token, const char *fingerprint)
{
  HelmChild *best = NULL;

  for (guint i = 0; i < self->children->len; i++)
    {
      HelmChild *child = self->children->pdata[i];
      gboolean failed = child->ended_turn && child->state != HELM_JOB_DONE;

      if (g_strcmp0 (child->fingerprint, fingerprint) != 0)
        continue;
      if (child->asked_by == run && g_strcmp0 (child->asked_with, token) == 0)
        return child;
      if (child->asked_by != run && !failed && (!best || (child->ended_turn && !best->ended_turn)))
        best = child;
    }
  return best;
}

void
helm_family_claim (HelmFamily *self, HelmChild *child, gint64 run, const char *token)
{
  if (child->asked_by == run)
    return;
  child->n_reused += child->asked_by != 0;
  child->asked_by = run;
  child->asked_turn = ++self->last_turn;
  g_free (child->asked_with);
  child->asked_with = g_strdup (token);
  g_clear_pointer (&child->delivered_to, g_free);
}

void
helm_family_note_end (HelmFamily *self, HelmChild *child, const HelmJobRow *row)
{
  child->ended_turn = ++self->last_turn;
  child->state = row->state;
  child->exit_status = row->exit_status;
  child->reason = g_strdup (row->reason);
  child->hosts = g_strdup (row->hosts);
  child->started_ms = row->started_ms;
  child->ended_ms = row->ended_ms;
}

static gboolean
is_taken_by_another (const HelmChild *child, const HelmWish *wish)
{
  return child->delivered_to && !g_str_equal (child->delivered_to, wish->token);
}

static gboolean
add_named (const HelmFamily *self, const HelmWish *wish, GPtrArray *wanted, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (gsize i = 0; i < wish->n_ids; i++)
    {
      HelmChild *child = helm_family_find (self, wish->ids[i]);

      if (!child || child->asked_by != wish->run)
        return helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("Job %ld was not spawned by this run of this job"),
                          (long) wish->ids[i]);
      if (!g_hash_table_add (seen, child))
        return helm_fail (error, HELM_ERROR_INVALID, _ ("Task %ld is named twice"), (long) child->id);
      if (!is_taken_by_another (child, wish))
        g_ptr_array_add (wanted, child);
      else if (!wish->any)
        return helm_fail (error, HELM_ERROR_INVALID, _ ("The result of task %ld has already been delivered"),
                          (long) child->id);
    }
  return TRUE;
}

/* A wish that was answered before must not grow by the children that were spawned since. */
static void
add_undelivered (const HelmFamily *self, const HelmWish *wish, GPtrArray *wanted)
{
  gboolean answered = FALSE;

  for (guint i = 0; i < self->children->len; i++)
    {
      HelmChild *child = self->children->pdata[i];

      if (child->asked_by != wish->run || is_taken_by_another (child, wish))
        continue;
      if (child->delivered_to && !answered)
        g_ptr_array_set_size (wanted, 0);
      answered = answered || child->delivered_to;
      if (child->delivered_to || !answered)
        g_ptr_array_add (wanted, child);
    }
}

static int
compare_asked (gconstpointer a, gconstpointer b)
{
  const HelmChild *left = *(HelmChild *const *) a;
  const HelmChild *right = *(HelmChild *const *) b;

  return (left->asked_turn > right->asked_turn) - (left->asked_turn < right->asked_turn);
}

static HelmChild *
find_first_ended (const GPtrArray *children)
{
  HelmChild *first = NULL;

  for (guint i = 0; i < children->len; i++)
    {
      HelmChild *child = children->pdata[i];

      if (child->ended_turn && (!first || child->ended_turn < first->ended_turn))
        first = child;
    }
  return first;
}

static GPtrArray *
find_answer (const HelmFamily *self, const HelmWish *wish, GError **error)
{
  g_autoptr (GPtrArray) wanted = g_ptr_array_new ();

  if (wish->n_ids == 0)
    add_undelivered (self, wish, wanted);
  else if (!add_named (self, wish, wanted, error))
    return NULL;

  if (wish->any && wanted->len > 0)
    {
      wanted->pdata[0] = find_first_ended (wanted);
      g_ptr_array_set_size (wanted, 1);
    }
  for (guint i = 0; i < wanted->len; i++)
    if (!wanted->pdata[i] || !((const HelmChild *) wanted->pdata[i])->ended_turn)
      return NULL;
  return g_steal_pointer (&wanted);
}

gboolean
helm_family_can_answer (const HelmFamily *self, const HelmWish *wish, GError **error)
{
  g_autoptr (GPtrArray) wanted = find_answer (self, wish, error);

  return wanted != NULL;
}

GPtrArray *
helm_family_collect (HelmFamily *self, const HelmWish *wish, GError **error)
{
  g_autoptr (GPtrArray) wanted = find_answer (self, wish, error);

  if (!wanted)
    return NULL;
  if (wish->n_ids == 0)
    g_ptr_array_sort (wanted, compare_asked);
  for (guint i = 0; i < wanted->len; i++)
    {
      HelmChild *child = wanted->pdata[i];

      if (!child->delivered_to)
        child->delivered_to = g_strdup (wish->token);
    }
  return g_steal_pointer (&wanted);
}
