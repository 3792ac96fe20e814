/* A cluster's hosts, queues and parallel environments as objects. Their settings are the engine's business.
 */
#include "config.h"

#include "backend/engines/cluster/nodes.h"
#include "backend/scheduler/pattern.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static gboolean
matches_host (const char *pattern, const char *host)
{
  g_autofree char *short_name = g_strndup (host, strcspn (host, "."));

  return sched_pattern_match (pattern, host, TRUE) || sched_pattern_match (pattern, short_name, TRUE);
}

gboolean
helm_queues_match (char *const *patterns, const char *queue, const char *host)
{
  for (; *patterns; patterns++)
    {
      const char *at = strchr (*patterns, '@');
      g_autofree char *name = g_strndup (*patterns, strcspn (*patterns, "@"));

      if ((!*name || sched_pattern_match (name, queue, FALSE)) &&
          (!at || !host || matches_host (at + 1, host)))
        return TRUE;
    }
  return FALSE;
}

HelmJobSpec *
helm_cluster_dup_filter (HelmCluster *self, const HelmRequest *request, GError **error)
{
  g_autoptr (GVariant) dict = g_variant_lookup_value (request->body, "filter", G_VARIANT_TYPE_VARDICT);
  g_autoptr (HelmJobSpec) filter =
      dict && g_variant_n_children (dict) > 0 ? helm_job_spec_unpack (dict, error) : NULL;

  if (!filter || !filter->resources)
    return g_steal_pointer (&filter);
  helm_fail (error, HELM_ERROR_INVALID, _ ("The queues of an attached cluster cannot be chosen by “%s”"),
             "-l");
  return NULL;
}

GVariant *
helm_cluster_queue_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  g_autoptr (HelmJobSpec) filter = helm_cluster_dup_filter (self, request, error);

  if (filter && filter->pe)
    helm_fail (error, HELM_ERROR_INVALID, _ ("The queues of an attached cluster cannot be chosen by “%s”"),
               "-pe");
  if (*error || !helm_cluster_is_ready (self, HELM_NEED_FRESH, request, helm_cluster_queue_list, error))
    return NULL;
  return helm_cluster_mark_reply (
      self,
      helm_dict_new ("queues", helm_nodes_pack_queues (self->nodes, filter ? filter->queues : NULL), NULL));
}

static GVariant *
pack_settings (const char *key, const char *value)
{
  GVariantBuilder settings;

  g_variant_builder_init (&settings, G_VARIANT_TYPE ("a{ss}"));
  if (key)
    g_variant_builder_add (&settings, "{ss}", key, value);
  return g_variant_builder_end (&settings);
}

static GVariant *
pack_host (const HelmNode *node)
{
  const HelmHostRow *row = node->row;
  HelmHostFacts facts = {
    .hostname = row->name, .arch = row->arch, .num_proc = row->num_proc, .mem_total = row->mem_total
  };

  return helm_dict_new ("name", helm_variant_new_text (row->name), "settings",
                        pack_settings ("enabled", row->enabled ? "true" : "false"), "row",
                        helm_host_row_pack (row), "facts", helm_host_facts_pack (&facts), "values",
                        helm_node_pack_values (node), NULL);
}

/* NULL if there is no such queue. */
static GVariant *
pack_queue (HelmCluster *self, const char *name)
{
  const GPtrArray *queues = helm_nodes_list_queues (self->nodes);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) hosts = NULL;
  g_autofree char *list = NULL;

  for (guint i = 0; i < queues->len; i++)
    if (g_str_equal (((const HelmQueueRow *) queues->pdata[i])->queue, name))
      g_strv_builder_add (builder, ((const HelmQueueRow *) queues->pdata[i])->host);
  hosts = g_strv_builder_end (builder);
  list = g_strjoinv (" ", hosts);
  return *hosts ? helm_dict_new ("name", helm_variant_new_text (name), "settings",
                                 pack_settings ("hostlist", list), "hosts",
                                 helm_variant_new_texts (helm_strv (hosts)), NULL)
                : NULL;
}

static GStrv
list_names (HelmCluster *self, HelmNoun noun)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  const GPtrArray *nodes = helm_nodes_list (self->nodes);
  const GPtrArray *queues = helm_nodes_list_queues (self->nodes);
  const char *last = "";

  for (guint i = 0; noun == HELM_NOUN_HOST && i < nodes->len; i++)
    g_strv_builder_add (names, ((const HelmNode *) nodes->pdata[i])->row->name);
  for (guint i = 0; noun == HELM_NOUN_QUEUE && i < queues->len; i++)
    if (!g_str_equal (last, ((const HelmQueueRow *) queues->pdata[i])->queue))
      g_strv_builder_add (names, last = ((const HelmQueueRow *) queues->pdata[i])->queue);
  if (noun == HELM_NOUN_PE)
    g_strv_builder_addv (names, (const char **) helm_strv (self->facts->pes));
  if (noun == HELM_NOUN_CONFIG)
    g_strv_builder_add (names, HELM_CONFIG_NAME);
  return g_strv_builder_end (names);
}

static GVariant *
pack_object (HelmCluster *self, HelmNoun noun, const char *name, GStrv known)
{
  const HelmNode *node = noun == HELM_NOUN_HOST ? helm_nodes_find (self->nodes, name, NULL) : NULL;

  if (node)
    return pack_host (node);
  if (noun == HELM_NOUN_QUEUE)
    return pack_queue (self, name);
  if (!g_strv_contains (helm_strv (known), name))
    return NULL;
  return helm_dict_new ("name", helm_variant_new_text (name), "settings", pack_settings (NULL, NULL), NULL);
}

GVariant *
helm_cluster_object_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  const char *word = helm_or_empty (helm_dict_get_text (request->body, "noun"));
  g_autoptr (GVariantBuilder) objects = g_variant_builder_new (G_VARIANT_TYPE ("aa{sv}"));
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, "names");
  g_auto (GStrv) known = NULL;
  HelmNoun noun;

  if (!helm_noun_parse (word, &noun))
    helm_fail (error, HELM_ERROR_INVALID, _ ("A grid has no “%s”"), word);
  if (*error || !helm_cluster_is_ready (self, HELM_NEED_FRESH, request, helm_cluster_object_list, error))
    return NULL;
  known = list_names (self, noun);
  for (const char *const *name = helm_strv (names ? names : known); *name; name++)
    {
      GVariant *object = pack_object (self, noun, *name, known);

      if (!object)
        {
          helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The cluster has no %s “%s”"), word, *name);
          return NULL;
        }
      g_variant_builder_add_value (objects, object);
    }
  return helm_cluster_mark_reply (self, helm_dict_new ("objects", g_variant_builder_end (objects), NULL));
}
