#include "config.h"

#include "backend/scheduler/lineup.h"

static int
compare_keys (const SchedKey *a, const SchedKey *b)
{
  if (a->rank != b->rank)
    return a->rank < b->rank ? -1 : 1;
  if (a->turn != b->turn)
    return a->turn < b->turn ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

/* Scrambles the id, which balances the tree as a random number would. */
static guint64
get_weight (const SchedNode *node)
{
  guint64 bits = (guint64) node->key.id * 0x9e3779b97f4a7c15U;

  return (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
}

void
sched_summary_absorb (SchedSummary *self, const SchedNode *root)
{
  if (!root)
    return;
  self->signals |= root->subtree.signals;
  for (int i = 0; i < SCHED_N_NEEDS; i++)
    self->needs[i] = MIN (self->needs[i], root->subtree.needs[i]);
}

static SchedNode *
summarize (SchedNode *node)
{
  node->subtree = node->own;
  sched_summary_absorb (&node->subtree, node->left);
  sched_summary_absorb (&node->subtree, node->right);
  return node;
}

static gboolean
passes (const SchedSummary *summary, const SchedSummary *sieve)
{
  if (!(summary->signals & sieve->signals))
    return FALSE;
  for (int i = 0; i < SCHED_N_NEEDS; i++)
    if (summary->needs[i] > sieve->needs[i])
      return FALSE;
  return TRUE;
}

static gboolean
passes_any (const SchedSummary *summary, const SchedSummary *sieves, guint n_sieves)
{
  for (guint i = 0; i < n_sieves; i++)
    if (passes (summary, &sieves[i]))
      return TRUE;
  return FALSE;
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the tree, which is logarithmic */
static void
split (SchedNode *tree, const SchedKey *key, SchedNode **before, SchedNode **after)
{
  if (!tree)
    *before = *after = NULL;
  else if (compare_keys (&tree->key, key) < 0)
    {
      split (tree->right, key, &tree->right, after);
      *before = summarize (tree);
    }
  else
    {
      split (tree->left, key, before, &tree->left);
      *after = summarize (tree);
    }
}

static SchedNode *
join (SchedNode *before, SchedNode *after)
{
  if (!before || !after)
    return before ? before : after;
  if (get_weight (before) > get_weight (after))
    {
      before->right = join (before->right, after);
      return summarize (before);
    }
  after->left = join (before, after->left);
  return summarize (after);
}

/* For a node that is in the tree already, this only renews the summaries above it. */
static SchedNode *
insert (SchedNode *tree, SchedNode *node)
{
  if (tree == node)
    return summarize (node);
  if (!tree || (!node->linked && get_weight (node) > get_weight (tree)))
    {
      split (tree, &node->key, &node->left, &node->right);
      return summarize (node);
    }
  if (compare_keys (&node->key, &tree->key) < 0)
    tree->left = insert (tree->left, node);
  else
    tree->right = insert (tree->right, node);
  return summarize (tree);
}

static SchedNode *
extract (SchedNode *tree, SchedNode *node)
{
  if (tree == node)
    return join (node->left, node->right);
  if (compare_keys (&node->key, &tree->key) < 0)
    tree->left = extract (tree->left, node);
  else
    tree->right = extract (tree->right, node);
  return summarize (tree);
}

SchedNode *
sched_lineup_find (SchedNode *root, const SchedKey *after, const SchedSummary *sieves, guint n_sieves)
{
  for (SchedNode *node = root; node && passes_any (&node->subtree, sieves, n_sieves); node = node->right)
    if (compare_keys (&node->key, after) > 0)
      {
        SchedNode *found = sched_lineup_find (node->left, after, sieves, n_sieves);

        if (found)
          return found;
        if (passes_any (&node->own, sieves, n_sieves))
          return node;
      }
  return NULL;
}
/* NOLINTEND(misc-no-recursion) */

void
sched_lineup_put (SchedNode **root, SchedNode *node, SchedKey key)
{
  if (compare_keys (&node->key, &key) != 0)
    sched_lineup_remove (root, node);
  node->key = key;
  *root = insert (*root, node);
  node->linked = TRUE;
}

void
sched_lineup_remove (SchedNode **root, SchedNode *node)
{
  if (node->linked)
    *root = extract (*root, node);
  node->linked = FALSE;
}

SchedNode *
sched_lineup_first (SchedNode *root)
{
  while (root && root->left)
    root = root->left;
  return root;
}
