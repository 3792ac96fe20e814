/* Disabling and suspending a cluster's hosts and queues. */
#include "config.h"

#include "backend/engines/cluster/nodes.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static void
keep_note (HelmCluster *cluster, GVariant *body, gboolean done)
{
  g_auto (GStrv) names = helm_dict_dup_texts (body, "names");
  const char *note = helm_dict_get_text (body, "note");

  for (const char *const *name = helm_strv (names); done && *name; name++)
    {
      HelmNode *node = helm_nodes_find (cluster->nodes, *name, NULL);

      if (!node)
        continue;
      g_free (node->note);
      node->note = helm_is_empty (note) ? NULL : helm_printable (note);
    }
}

GVariant *
helm_cluster_host_enable (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, "names");
  gboolean enabled = helm_dict_get_bool (request->body, "enabled");
  g_autofree char *note = helm_printable (helm_dict_get_text (request->body, "note"));
  g_autoptr (GPtrArray) commands = g_ptr_array_new_with_free_func (g_free);

  if (!helm_cluster_is_ready (cluster, enabled ? HELM_NEED_NEW : HELM_NEED_ANY, request,
                              helm_cluster_host_enable, error))
    return NULL;
  for (const char *const *name = helm_strv (names); *name; name++)
    {
      const HelmNode *node = helm_nodes_find (cluster->nodes, *name, error);

      if (!node)
        return NULL;
      /* Slurm refuses to resume what is not drained, and other queues of the host may be closed on purpose.
       */
      if (!enabled || !node->row->enabled || cluster->problem)
        g_ptr_array_add (commands, cluster->dialect->dup_switch (enabled ? "enable" : "disable", NULL,
                                                                 node->row->name, note));
    }
  helm_cluster_act (cluster, request, g_steal_pointer (&commands), NULL, keep_note);
  return NULL;
}

typedef struct
{
  HelmCluster *cluster;
  const char *action;
  GHashTable *commands; /* a set */
  GHashTable *n_queues; /* host → how many it is in */
} Switching;

/* The widest thing that the target means as a whole, since Slurm has no switch for one partition on one node.
 */
static gboolean
add_command (Switching *self, const char *target, const HelmQueueRow *row, GError **error)
{
  const char *at = strchr (target, '@');
  gboolean all_hosts = !at || g_str_equal (at, "@*");
  gboolean all_queues = g_str_has_prefix (target, "*@") ||
                        GPOINTER_TO_UINT (g_hash_table_lookup (self->n_queues, row->host)) == 1;
  char *command = self->cluster->dialect->dup_switch (
      self->action, all_queues && !all_hosts ? NULL : row->queue, all_hosts ? NULL : row->host, NULL);

  if (!command)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("%s cannot do “%s” to “%s”"), self->cluster->title,
                      self->action, target);
  g_hash_table_add (self->commands, command);
  return TRUE;
}

static gboolean
switch_target (Switching *self, char *target, GPtrArray *changes, GError **error)
{
  const GPtrArray *queues = helm_nodes_list_queues (self->cluster->nodes);
  gboolean about_starts = g_str_has_suffix (self->action, "able");
  gboolean closing = g_str_equal (self->action, "disable") || g_str_equal (self->action, "suspend");
  guint n_before = changes->len;

  for (guint i = 0; i < queues->len; i++)
    {
      const HelmQueueRow *row = queues->pdata[i];
      gboolean already = (about_starts ? row->disabled : row->suspended) == closing;
      g_autofree char *name = NULL;

      if (!helm_queues_match ((char *[]){ target, NULL }, row->queue, row->host))
        continue;
      if (!already && !add_command (self, target, row, error))
        return FALSE;
      name = g_strconcat (row->queue, "@", row->host, NULL);
      g_ptr_array_add (changes, helm_change_copy (&(HelmChange){
                                    name, .effect = already ? HELM_EFFECT_ALREADY : HELM_EFFECT_CHANGED }));
    }
  if (changes->len == n_before)
    g_ptr_array_add (changes, helm_change_copy (&(HelmChange){ target, .effect = HELM_EFFECT_NOT_FOUND }));
  return TRUE;
}

static void
count_queues (Switching *self)
{
  const GPtrArray *queues = helm_nodes_list_queues (self->cluster->nodes);

  for (guint i = 0; i < queues->len; i++)
    {
      char *host = ((const HelmQueueRow *) queues->pdata[i])->host;

      g_hash_table_insert (
          self->n_queues, host,
          GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (self->n_queues, host)) + 1));
    }
}

GVariant *
helm_cluster_queue_control (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  g_auto (GStrv) targets = helm_dict_dup_texts (request->body, "targets");
  g_autoptr (GHashTable) set = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) n_queues = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_change_free);
  Switching switching = { cluster, helm_or_empty (helm_dict_get_text (request->body, "action")), set,
                          n_queues };
  g_autoptr (GList) lines = NULL;
  HelmTableBuilder *rows;
  GPtrArray *commands;

  if (!helm_cluster_is_ready (cluster, HELM_NEED_NEW, request, helm_cluster_queue_control, error))
    return NULL;
  count_queues (&switching);
  for (char **target = targets; target && *target; target++)
    if (!switch_target (&switching, *target, changes, error))
      return NULL;
  commands = g_ptr_array_new_with_free_func (g_free);
  lines = g_hash_table_get_keys (set);
  for (GList *link = lines; link; link = link->next)
    g_ptr_array_add (commands, g_strdup (link->data));
  rows = helm_table_builder_new (helm_change_type ());
  for (guint i = 0; i < changes->len; i++)
    helm_table_builder_add (rows, changes->pdata[i]);
  helm_cluster_act (cluster, request, commands,
                    helm_dict_new ("changes", helm_table_builder_end (rows), NULL), NULL);
  return NULL;
}
