/* Shares as Grid Engine's share tree. The root holds "default", the users and the projects that have shares.
 * A user has one number of shares, which also counts within each project. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/fairness/commands.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "common/quantity.h"

#define DEFAULT_NODE "default"
#define MAX_NODES 100000

typedef struct
{
  char *name;
  HelmNoun noun;  /* the config's for "default" */
  gint64 shares;  /* 0 for none */
  GStrv children; /* ids, in a file */
  gboolean reached;
} Node;

static void
free_node (gpointer data)
{
  Node *node = data;

  g_strfreev (node->children);
  g_free (node->name);
  g_free (node);
}

static Node *
new_node (const char *name, HelmNoun noun, gint64 shares)
{
  return g_memdup2 (&(Node){ g_strdup (name), noun, shares }, sizeof (Node));
}

static gboolean
change (HelmNoun noun, const char *name, const char *key, const char *value)
{
  g_autoptr (GVariant) old = helm_objects_find (noun, name);
  g_autoptr (GError) error = NULL;

  if (g_str_equal (old ? helm_objects_get_setting (old, key) : "", value))
    return TRUE;
  return helm_objects_change (old || noun != HELM_NOUN_USER ? "object-set" : "object-add", noun, name,
                              g_variant_new_parsed ("{%s: %s}", key, value), &error) ||
         helm_qconf_complain ("error: %s", error->message);
}

static gboolean
set_shares (const Node *node, gint64 shares)
{
  g_autofree char *value = shares > 0 ? g_strdup_printf ("%" G_GINT64_FORMAT, shares) : g_strdup ("");

  if (node->noun == HELM_NOUN_CONFIG)
    return change (HELM_NOUN_CONFIG, HELM_CONFIG_NAME, "default_shares", value);
  return change (node->noun, node->name, "shares", value);
}

static gboolean
switch_fair_share (gboolean on)
{
  return change (HELM_NOUN_CONFIG, HELM_CONFIG_NAME, "fair_share", on ? "true" : "false");
}

/* The root's children. */
static GPtrArray *
fetch_leaves (gboolean *enabled)
{
  static const HelmNoun nouns[] = { HELM_NOUN_CONFIG, HELM_NOUN_USER, HELM_NOUN_PROJECT };
  GPtrArray *leaves = g_ptr_array_new_with_free_func (free_node);

  *enabled = FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (nouns); i++)
    {
      g_autoptr (GPtrArray) objects = helm_objects_list (nouns[i], NULL);
      gboolean is_config = nouns[i] == HELM_NOUN_CONFIG;

      for (guint j = 0; j < objects->len; j++)
        {
          GVariant *object = objects->pdata[j];
          gint64 shares;

          *enabled |= is_config && g_str_equal (helm_objects_get_setting (object, "fair_share"), "true");
          if (helm_parse_int (helm_objects_get_setting (object, is_config ? "default_shares" : "shares"), 1,
                              G_MAXINT32, &shares))
            g_ptr_array_add (leaves, new_node (is_config ? DEFAULT_NODE : helm_dict_get_text (object, "name"),
                                               nouns[i], shares));
        }
    }
  return leaves;
}

static char *
format_tree (const GPtrArray *leaves)
{
  GString *text = g_string_new ("id=0\nname=Root\ntype=0\nshares=1\nchildnodes=");

  for (guint i = 0; i < leaves->len; i++)
    g_string_append_printf (text, "%s%u", i > 0 ? "," : "", i + 1);
  g_string_append_c (text, '\n');
  for (guint i = 0; i < leaves->len; i++)
    {
      const Node *leaf = leaves->pdata[i];

      g_string_append_printf (text, "id=%u\nname=%s\ntype=%d\nshares=%d\nchildnodes=NONE\n", i + 1,
                              leaf->name, leaf->noun == HELM_NOUN_PROJECT, (int) leaf->shares);
    }
  return g_string_free (text, FALSE);
}

gboolean
helm_qconf_show_share_tree (const HelmQconfCall *call)
{
  gboolean enabled;
  g_autoptr (GPtrArray) leaves = fetch_leaves (&enabled);
  g_autofree char *text = format_tree (leaves);

  if (!enabled)
    return helm_qconf_complain ("no sharetree element");
  if (g_str_equal (call->option, "-sstree"))
    return fputs (text, stdout) >= 0;
  puts ("Root=1");
  for (guint i = 0; i < leaves->len; i++)
    helm_print_line ("   %s=%d", ((const Node *) leaves->pdata[i])->name,
                     (int) ((const Node *) leaves->pdata[i])->shares);
  return TRUE;
}

/* Reading a file */

static gboolean
read_field (Node *node, const char *key, const char *value)
{
  gint64 type;

  if (g_ascii_strcasecmp (key, "shares") == 0)
    return helm_parse_int (value, 0, G_MAXINT32, &node->shares);
  if (g_ascii_strcasecmp (key, "name") == 0 && !node->name)
    return *(node->name = g_strdup (value)) != '\0';
  if (g_ascii_strcasecmp (key, "childnodes") == 0 && !node->children)
    return (node->children = helm_split_list (value)) != NULL;
  if (g_ascii_strcasecmp (key, "type") != 0 || !helm_parse_int (value, 0, 1, &type))
    return FALSE;
  node->noun = type ? HELM_NOUN_PROJECT : HELM_NOUN_USER;
  return TRUE;
}

/* Fills @nodes, by id, and returns the first. NULL after a complaint. */
static Node *
read_nodes (const char *path, GHashTable *nodes)
{
  g_auto (GStrv) lines = helm_qconf_read_lines (path);
  Node *root = NULL, *node = NULL;

  for (char **line = lines; line && *line; line++)
    {
      g_autofree char *key = NULL;
      g_autofree char *value = g_strdup (helm_or_empty (helm_pair_split (*line, &key)));

      g_strstrip (value);
      if (g_ascii_strcasecmp (g_strstrip (key), "id") == 0 && !g_hash_table_contains (nodes, value) &&
          g_hash_table_size (nodes) < MAX_NODES)
        g_hash_table_insert (nodes, g_steal_pointer (&value), node = new_node (NULL, HELM_NOUN_USER, 0));
      else if (!node || !read_field (node, key, value))
        {
          helm_qconf_complain (
              "error: \"%s\" in \"%s\" is out of place: each node is a new id, and then name, type (0 or 1), shares and childnodes",
              *line, path);
          return NULL;
        }
      root = root ? root : node;
    }
  if (lines && !root)
    helm_qconf_complain ("error: \"%s\" has no nodes", path);
  return root;
}

typedef struct
{
  GHashTable *nodes;
  GHashTable *leaves; /* "NOUN NAME" → Node */
  GPtrArray *losses;
} Reading;

static char *
make_key (const Node *node)
{
  return g_strconcat (helm_noun_name (node->noun), " ", node->name, NULL);
}

/* Returns whether the node's children may have a place too. */
static gboolean
take_node (Reading *self, Node *node, gboolean in_project)
{
  g_autoptr (GVariant) project =
      node->noun == HELM_NOUN_PROJECT ? helm_objects_find (HELM_NOUN_PROJECT, node->name) : NULL;
  g_autofree char *key = NULL;
  const char *why = NULL;
  const Node *earlier;

  if (node->noun == HELM_NOUN_USER && g_str_equal (node->name, DEFAULT_NODE))
    node->noun = HELM_NOUN_CONFIG;
  key = make_key (node);
  earlier = g_hash_table_lookup (self->leaves, key);
  if (node->noun == HELM_NOUN_PROJECT ? in_project : node->children && node->children[0])
    why = "with all below it: the tree has only projects and their users";
  else if (node->noun == HELM_NOUN_PROJECT && !project)
    why = "no such project";
  else if (node->shares == 0)
    why = "shares must be 1 or more";
  else if (earlier && earlier->shares != node->shares)
    why = "it has one number of shares everywhere";
  if (why)
    g_ptr_array_add (self->losses, g_strdup_printf ("%s=%d (%s)", node->name, (int) node->shares, why));
  else
    g_hash_table_insert (self->leaves, g_steal_pointer (&key), node);
  return !why;
}

/* Takes the children of @parent, and adds the projects among them to @projects, which is NULL within one. */
static gboolean
take_children (Reading *self, const Node *parent, GPtrArray *projects)
{
  for (char **id = parent->children; id && *id; id++)
    {
      Node *node = g_hash_table_lookup (self->nodes, *id);

      if (!node || !node->name || node->reached)
        return helm_qconf_complain ("error: node %s is missing, has no name or is the child of two", *id);
      node->reached = TRUE;
      if (take_node (self, node, !projects) && projects && node->noun == HELM_NOUN_PROJECT)
        g_ptr_array_add (projects, node);
    }
  return TRUE;
}

static gboolean
replace_leaves (GHashTable *leaves)
{
  gboolean enabled, ok = TRUE;
  g_autoptr (GPtrArray) old = fetch_leaves (&enabled);
  GHashTableIter iter;
  const Node *node;

  g_hash_table_iter_init (&iter, leaves);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &node))
    ok &= set_shares (node, node->shares);
  for (guint i = 0; ok && i < old->len; i++)
    {
      g_autofree char *key = make_key (old->pdata[i]);

      ok = g_hash_table_contains (leaves, key) || set_shares (old->pdata[i], 0);
    }
  return ok;
}

static gboolean
load_file (const char *path, gconstpointer unused)
{
  g_autoptr (GHashTable) nodes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_node);
  g_autoptr (GHashTable) leaves = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) losses = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) projects = g_ptr_array_new ();
  Reading reading = { nodes, leaves, losses };
  Node *root = read_nodes (path, nodes);

  if (!root)
    return FALSE;
  root->reached = TRUE;
  if (!take_children (&reading, root, projects))
    return FALSE;
  for (guint i = 0; i < projects->len; i++)
    if (!take_children (&reading, projects->pdata[i], NULL))
      return FALSE;
  if (!replace_leaves (leaves) || !switch_fair_share (TRUE))
    return FALSE;
  helm_qconf_print_losses (losses);
  helm_qconf_complain ("changed sharetree");
  return TRUE;
}

gboolean
helm_qconf_load_share_tree (const HelmQconfCall *call)
{
  return load_file (call->args[0], NULL);
}

gboolean
helm_qconf_edit_share_tree (const HelmQconfCall *call)
{
  gboolean enabled;
  g_autoptr (GPtrArray) leaves = fetch_leaves (&enabled);
  g_autofree char *text = format_tree (leaves);

  return helm_qconf_run_editor (text, load_file, NULL);
}

gboolean
helm_qconf_delete_share_tree (const HelmQconfCall *call)
{
  g_autoptr (GHashTable) none = g_hash_table_new (g_str_hash, g_str_equal);

  if (!switch_fair_share (FALSE) || !replace_leaves (none))
    return FALSE;
  helm_qconf_complain ("removed sharetree");
  return TRUE;
}

/* Single nodes */

/* What "/NAME" or "/PROJECT/USER" means, with its shares now. NULL if it can mean nothing. */
static Node *
resolve_path (const char *path, const GPtrArray *leaves)
{
  g_auto (GStrv) names = g_strsplit (path + (*path == '/'), "/", -1);
  char **name = names + (names[0] && names[1] && g_str_equal (names[0], "Root"));
  g_autoptr (GVariant) project = *name ? helm_objects_find (HELM_NOUN_PROJECT, *name) : NULL;
  Node *node;

  if (!*name || (name[1] && (!project || name[2])))
    return NULL;
  if (name[1])
    node = new_node (name[1], HELM_NOUN_USER, 0);
  else
    node = new_node (name[0], project ? HELM_NOUN_PROJECT : HELM_NOUN_USER, 0);
  if (g_str_equal (node->name, DEFAULT_NODE))
    node->noun = HELM_NOUN_CONFIG;
  for (guint i = 0; i < leaves->len; i++)
    {
      const Node *leaf = leaves->pdata[i];

      if (leaf->noun == node->noun && g_str_equal (leaf->name, node->name))
        node->shares = leaf->shares;
    }
  return node;
}

/* @action is the option's first letter. */
static gboolean
handle_node (char action, const char *path, const Node *node, const char *value)
{
  gint64 shares = 0;

  if (!node || (action != 'a' && node->shares == 0))
    return helm_qconf_complain ("Unable to locate %s in sharetree", path);
  if (action == 's')
    {
      helm_print_line ("%s=%d", path, (int) node->shares);
      return TRUE;
    }
  if (action != 'd' && !helm_parse_int (helm_or_empty (value), 1, G_MAXINT32, &shares))
    return helm_qconf_complain ("error: write %s=SHARES, with 1 share or more", path);
  if (!set_shares (node, shares) || (action == 'a' && !switch_fair_share (TRUE)))
    return FALSE;
  helm_qconf_complain ("modified sharetree");
  return TRUE;
}

gboolean
helm_qconf_handle_share_nodes (const HelmQconfCall *call)
{
  g_auto (GStrv) items = helm_split_list (call->args[0]);
  gboolean enabled, ok = TRUE;
  g_autoptr (GPtrArray) leaves = fetch_leaves (&enabled);

  for (char **item = items; *item; item++)
    {
      g_autofree char *path = NULL;
      const char *value = helm_pair_split (*item, &path);
      Node *node = resolve_path (path, leaves);

      ok &= handle_node (call->option[1], path, node, value);
      g_clear_pointer (&node, free_node);
    }
  return ok;
}

gboolean
helm_qconf_clear_usage (const HelmQconfCall *call)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) users = helm_split_list (call->args[0]);
  g_autoptr (GVariant) reply = NULL;

  if (call->args[0] && !users[0])
    return helm_qconf_complain ("error: \"%s\" names no user", call->args[0]);
  reply = helm_cli_try ("share-clear", helm_dict_new ("users", helm_pack_list (call->args[0]), NULL), &error);
  return reply || helm_qconf_complain ("error: %s", error->message);
}
