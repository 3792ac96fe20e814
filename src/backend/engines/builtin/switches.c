/* Disabling and suspending hosts and queue instances.
 *
 * A host has one switch, and each of its queues another. They are kept so that either kind can undo the
 * other: enabling a host opens a host on which every queue was disabled, and enabling one queue on a disabled
 * host opens that queue alone. */
#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/hosts/quarantine.h"
#include "backend/hosts/status.h"
#include "backend/log.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* Edits to one list of hosts in any number of queues, stored together. */
typedef struct
{
  HelmGrid *grid;
  const char *key;
  GHashTable *sets; /* queue → set of hosts */
} Edits;

static Edits
edits_begin (HelmGrid *grid, const char *key)
{
  return (Edits){
    grid, key, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_hash_table_unref)
  };
}

/* Returns whether that changed anything. */
static gboolean
edits_set (Edits *self, const char *queue, const char *host, gboolean listed)
{
  GHashTable *set = g_hash_table_lookup (self->sets, queue);

  if (!set)
    {
      g_autoptr (GHashTable) now = helm_object_resolve_hosts (
          self->grid, helm_catalog_find (self->grid->catalog, HELM_NOUN_QUEUE, queue), self->key);
      g_autoptr (GList) names = g_hash_table_get_keys (now);

      /* Copies, because the hosts' objects may be replaced meanwhile. */
      set = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
      for (GList *link = names; link; link = link->next)
        g_hash_table_add (set, g_strdup (link->data));
      g_hash_table_insert (self->sets, g_strdup (queue), set);
    }
  return listed ? g_hash_table_add (set, g_strdup (host)) : g_hash_table_remove (set, host);
}

static void
edits_finish (Edits *self)
{
  GHashTableIter iter;
  const char *queue;
  GHashTable *set;

  g_hash_table_iter_init (&iter, self->sets);
  while (g_hash_table_iter_next (&iter, (gpointer *) &queue, (gpointer *) &set))
    {
      HelmObject *object = helm_object_copy (helm_catalog_find (self->grid->catalog, HELM_NOUN_QUEUE, queue));
      g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (set), (GCompareFunc) helm_compare_names);
      g_autoptr (GString) list = g_string_new (NULL);

      for (GList *link = names; link; link = link->next)
        g_string_append_printf (list, " %s", (const char *) link->data);
      helm_object_set (object, self->key, list->str, NULL);
      helm_grid_put_object (self->grid, object);
    }
  g_hash_table_unref (self->sets);
}

static void
set_host_switch (HelmHost *host, gboolean enabled, const char *note)
{
  HelmObject *object = helm_object_copy (helm_host_get_object (host));

  helm_object_set (object, "enabled", enabled ? "true" : "false", NULL);
  helm_object_set (object, "note", helm_or_empty (note), NULL);
  helm_grid_put_object (host->grid, object);
}

static void
note_switch (HelmHost *host, const HelmRequest *request, gboolean enabled, const char *note)
{
  HelmLogEntry about = { .host = host->name, .user = (char *) helm_session_get_user (request->session) };

  if (enabled)
    {
      helm_log (host->grid, about, _ ("%s was enabled."), host->name);
      return;
    }
  g_free (host->disabled_by);
  host->disabled_by = g_strdup (about.user);
  host->disabled_ms = helm_now_ms ();
  helm_store_put_disabler (host->grid->store, host->name, host->disabled_by, host->disabled_ms);
  if (helm_is_empty (note))
    helm_log (host->grid, about, _ ("%s was disabled."), host->name);
  else
    helm_log (host->grid, about, _ ("%s was disabled: %s"), host->name, note);
}

static void
set_all_queues (Edits *edits, const HelmTable *instances, const char *host, gboolean disabled)
{
  for (gsize i = 0; i < instances->n_rows; i++)
    if (g_str_equal (helm_table_row (instances, HelmQueueRow, i)->host, host))
      edits_set (edits, helm_table_row (instances, HelmQueueRow, i)->queue, host, disabled);
}

GVariant *
helm_op_host_enable (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, "names");
  gboolean enabled = helm_dict_get_bool (request->body, "enabled");
  const char *note = helm_dict_get_text (request->body, "note");
  g_autoptr (HelmTable) instances = helm_queues_list (grid, NULL);
  g_autoptr (GHashTable) shut_out = helm_hosts_find_shut_out (grid);
  g_autoptr (GPtrArray) hosts = g_ptr_array_new ();
  Edits edits;

  for (const char *const *name = helm_strv (names); *name; name++)
    {
      HelmHost *host = helm_hosts_find (grid, *name, error);

      if (!host)
        return NULL;
      g_ptr_array_add (hosts, host);
    }
  edits = edits_begin (grid, "disabled_on");
  for (guint i = 0; enabled && i < hosts->len; i++)
    if (g_hash_table_contains (shut_out, ((const HelmHost *) hosts->pdata[i])->name))
      set_all_queues (&edits, instances, ((const HelmHost *) hosts->pdata[i])->name, FALSE);
  edits_finish (&edits);
  for (guint i = 0; i < hosts->len; i++)
    {
      set_host_switch (hosts->pdata[i], enabled, enabled ? NULL : note);
      note_switch (hosts->pdata[i], request, enabled, note);
      if (enabled)
        helm_quarantine_lift (hosts->pdata[i]);
    }
  return NULL;
}

static HelmEffect
switch_instance (Edits *edits, const HelmTable *instances, const HelmQueueRow *row, gboolean listed)
{
  HelmHost *host = helm_hosts_find (edits->grid, row->host, NULL);
  gboolean by_host = g_str_equal (edits->key, "disabled_on") &&
                     !helm_object_get_bool (helm_host_get_object (host), "enabled");

  if (by_host && listed)
    return HELM_EFFECT_ALREADY;
  if (by_host)
    {
      set_host_switch (host, TRUE, NULL);
      set_all_queues (edits, instances, host->name, TRUE);
    }
  return edits_set (edits, row->queue, row->host, listed) ? HELM_EFFECT_CHANGED : HELM_EFFECT_ALREADY;
}

static void
switch_target (Edits *edits, const HelmTable *instances, char *target, gboolean listed,
               HelmTableBuilder *changes)
{
  g_autoptr (HelmTable) matches =
      helm_queues_list (edits->grid, &(HelmJobSpec){ .queues = (char *[]){ target, NULL } });
  gsize n_before = helm_table_builder_get_n_rows (changes);

  for (gsize i = 0; i < matches->n_rows; i++)
    {
      const HelmQueueRow *row = helm_table_row (matches, HelmQueueRow, i);
      g_autofree char *name = g_strconcat (row->queue, "@", row->host, NULL);

      if (*row->host)
        helm_table_builder_add (
            changes, &(HelmChange){ name, .effect = switch_instance (edits, instances, row, listed) });
    }
  if (helm_table_builder_get_n_rows (changes) == n_before)
    helm_table_builder_add (changes, &(HelmChange){ target, .effect = HELM_EFFECT_NOT_FOUND });
}

GVariant *
helm_op_queue_control (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *action = helm_or_empty (helm_dict_get_text (request->body, "action"));
  g_auto (GStrv) targets = helm_dict_dup_texts (request->body, "targets");
  gboolean about_starts = g_str_equal (action, "disable") || g_str_equal (action, "enable");
  gboolean listed = g_str_equal (action, "disable") || g_str_equal (action, "suspend");
  g_autoptr (HelmTable) instances = helm_queues_list (HELM_GRID (engine), NULL);
  HelmTableBuilder *changes;
  Edits edits;

  if (!about_starts && !listed && !g_str_equal (action, "resume"))
    {
      helm_fail (error, HELM_ERROR_PROTOCOL, _ ("This grid cannot do “%s”"), action);
      return NULL;
    }
  changes = helm_table_builder_new (helm_change_type ());
  edits = edits_begin (HELM_GRID (engine), about_starts ? "disabled_on" : "suspended_on");
  for (char **target = targets; target && *target; target++)
    {
      switch_target (&edits, instances, *target, listed, changes);
      helm_log (HELM_GRID (engine),
                (HelmLogEntry){ .user = (char *) helm_session_get_user (request->session) },
                _ ("Queue %s: %s."), *target, action);
    }
  edits_finish (&edits);
  return helm_dict_new ("changes", helm_table_builder_end (changes), NULL);
}
