/* The task-wait request, which is answered in the same commit as the end of the child that it waits for. */
#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/store/trees.h"
#include "backend/trees/private.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_WAITS 1000

/* Returns its size. */
static gsize
add_result (HelmStore *store, const HelmChild *child, GVariantBuilder *results)
{
  g_autoptr (GBytes) output = helm_store_load_task_stream (store, child->id, STDOUT_FILENO);
  g_autoptr (GBytes) errors = helm_store_load_task_stream (store, child->id, STDERR_FILENO);
  GVariant *packed = helm_task_result_pack (&(HelmTaskResult){ child->id, child->state, child->exit_status,
                                                               child->reason, child->hosts, output, errors });
  gsize size = g_variant_get_size (packed);

  g_variant_builder_add_value (results, packed);
  return size;
}

/* NULL without @error if it must wait. A @lender must have its slots back for the answer. */
static GVariant *
try_answer (HelmTrees *trees, HelmFamily *family, gint64 run, GVariant *body, HelmParent *lender,
            GError **error)
{
  g_autoptr (GVariant) ids = g_variant_lookup_value (body, "ids", G_VARIANT_TYPE ("ax"));
  HelmWish wish = { run, helm_or_empty (helm_dict_get_text (body, "token")),
                    .any = helm_dict_get_bool (body, "any") };
  gint64 next = MAX (helm_dict_get_int (body, "skip"), 0);
  g_autoptr (GPtrArray) children = NULL;
  GVariantBuilder results;

  wish.ids = ids ? g_variant_get_fixed_array (ids, &wish.n_ids, sizeof (gint64)) : NULL;
  if (!helm_family_can_answer (family, &wish, error))
    {
      if (lender)
        helm_parent_stop_asking (trees, lender);
      return NULL;
    }
  if (lender && !helm_parent_ask_back (trees, lender))
    return NULL;
  children = helm_family_collect (family, &wish, NULL);
  for (guint i = 0; next == 0 && i < children->len; i++)
    helm_store_put_child (trees->grid->store, children->pdata[i]);

  g_variant_builder_init (&results, G_VARIANT_TYPE ("aa{sv}"));
  for (gsize size = 0; next < children->len && size < HELM_MAX_TASK_BYTES / 2; next++)
    size += add_result (trees->grid->store, children->pdata[next], &results);
  return helm_dict_new ("results", g_variant_builder_end (&results), "more",
                        g_variant_new_boolean (next < children->len), NULL);
}

GVariant *
helm_op_task_wait (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmTrees *trees = HELM_GRID (engine)->trees;
  HelmAttempt *attempt = helm_trees_find_caller (trees, request, error);
  HelmParent *parent = attempt ? helm_trees_find_parent_of (trees, attempt) : NULL;
  g_autoptr (HelmFamily) nobody = parent ? NULL : helm_family_new ();
  GVariant *reply = attempt ? try_answer (trees, parent ? parent->family : nobody, attempt->number,
                                          request->body, NULL, error)
                            : NULL;

  if (reply || *error || !parent)
    return reply;
  if (g_slist_length (parent->waits) >= MAX_WAITS)
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("A task may wait %d times at once at most"), MAX_WAITS);
      return NULL;
    }
  parent->waits = g_slist_append (parent->waits, helm_request_defer (request));
  helm_parent_lend (trees, parent, attempt);
  /* An earlier wait that was held back is no longer the last. */
  if (parent->answerable_ms)
    helm_parent_serve (trees, parent);
  return NULL;
}

static void
finish (HelmTrees *trees, HelmParent *parent, GSList *link, GVariant *reply, const GError *error)
{
  helm_request_finish (link->data, reply, error);
  parent->waits = g_slist_delete_link (parent->waits, link);
  if (!parent->waits)
    helm_parent_take_back (trees, parent);
}

void
helm_parent_serve (HelmTrees *trees, HelmParent *self)
{
  for (GSList *link = self->waits, *next; link; link = next)
    {
      const HelmRequest *request = link->data;
      g_autoptr (GError) error = NULL;
      GVariant *reply = try_answer (trees, self->family, self->lender->number, request->body,
                                    self->waits->next ? NULL : self, &error);

      next = link->next;
      if (!reply && !error)
        continue;
      finish (trees, self, link, reply, error);
      /* What that one took may be what an earlier one was still counting on. */
      next = self->waits;
    }
}

gboolean
helm_parent_waits_for_any (const HelmParent *self)
{
  for (const GSList *link = self->waits; link; link = link->next)
    if (helm_dict_get_bool (((const HelmRequest *) link->data)->body, "any"))
      return TRUE;
  return FALSE;
}

void
helm_parent_dismiss (HelmTrees *trees, HelmParent *self)
{
  g_autoptr (GError) error = NULL;

  helm_fail (&error, HELM_ERROR_NOT_FOUND, _ ("This run of the job is over"));
  while (self->waits)
    finish (trees, self, self->waits, NULL, error);
}

void
helm_trees_session_closed (HelmTrees *self, const HelmSession *session)
{
  GHashTableIter iter;
  HelmParent *parent;

  g_hash_table_iter_init (&iter, self->parents);
  while (g_hash_table_iter_next (&iter, (gpointer *) &parent, NULL))
    for (GSList *link = parent->waits, *next; link; link = next)
      {
        next = link->next;
        if (((const HelmRequest *) link->data)->session == session)
          finish (self, parent, link, NULL, NULL);
      }
}
