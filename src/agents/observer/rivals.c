#include "config.h"

#include "agents/files.h"
#include "agents/observer/rivals.h"
#include "agents/tree.h"
#include "common/text.h"

#define MAX_NAMES 256

typedef struct
{
  gint64 start_ticks;
  pid_t parent;
  double cpu_s; /* with the children that it has waited for, so that short-lived ones count */
  double used_s;
  char name[HELM_MEMBER_NAME_BYTES];
} Rival;

struct HelmRivals
{
  char *proc_root;
  GHashTable *seen;   /* Rival by pid; NULL before a first look */
  GHashTable *totals; /* seconds by name */
  double most_s;
};

HelmRivals *
helm_rivals_new (const char *proc_root)
{
  HelmRivals *self = g_new0 (HelmRivals, 1);

  self->proc_root = g_strdup (proc_root);
  self->totals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
helm_rivals_pause (HelmRivals *self)
{
  g_clear_pointer (&self->seen, g_hash_table_unref);
}

void
helm_rivals_free (HelmRivals *self)
{
  helm_rivals_pause (self);
  g_hash_table_unref (self->totals);
  g_free (self->proc_root);
  g_free (self);
}

static GHashTable *
list_rivals (const HelmRivals *self, GHashTable *own)
{
  /* These have the time of the jobs that they have waited for. */
  static const char *const keepers[] = { "gridhelm-agent", "gridhelm-job", "gridhelm-guard", NULL };
  GHashTable *rivals = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GDir) processes = g_dir_open (self->proc_root, 0, NULL);

  for (const char *name; processes && (name = g_dir_read_name (processes));)
    {
      int pid = (int) g_ascii_strtoll (name, NULL, 10);
      g_autofree char *path = g_strconcat (name, "/stat", NULL);
      g_autofree char *stat = pid > 0 && !g_hash_table_contains (own, GINT_TO_POINTER (pid))
                                  ? helm_read_in (self->proc_root, path)
                                  : NULL;
      HelmMember process;
      Rival rival;

      if (!helm_member_parse (&process, stat) || g_strv_contains (keepers, process.name))
        continue;
      rival = (Rival){ process.start_ticks, process.parent, process.user_s + process.system_s };
      rival.used_s = rival.cpu_s;
      g_strlcpy (rival.name, process.name, sizeof rival.name);
      g_hash_table_insert (rivals, GINT_TO_POINTER (pid), g_memdup2 (&rival, sizeof rival));
    }
  return rivals;
}

/* What was seen of a process is not new in it; nor, once it has ended, in the ancestor that inherits it. */
static void
discount (const HelmRivals *self, GHashTable *rivals, gpointer pid, const Rival *before)
{
  const Rival *line = before;

  for (guint n = g_hash_table_size (self->seen); line && n > 0; n--)
    {
      Rival *heir = g_hash_table_lookup (rivals, pid);

      if (heir && heir->start_ticks == line->start_ticks)
        {
          heir->used_s -= before->cpu_s;
          return;
        }
      pid = GINT_TO_POINTER (line->parent);
      line = g_hash_table_lookup (self->seen, pid);
    }
}

static void
charge (HelmRivals *self, const Rival *rival, HelmHostEvidence *evidence)
{
  double *total_s = g_hash_table_lookup (self->totals, rival->name);

  evidence->rivals_cpu_s += rival->used_s;
  if (!total_s && g_hash_table_size (self->totals) >= MAX_NAMES)
    return;
  if (!total_s)
    g_hash_table_insert (self->totals, g_strdup (rival->name), total_s = g_new0 (double, 1));
  *total_s += rival->used_s;
  if (*total_s <= self->most_s)
    return;
  self->most_s = *total_s;
  g_free (evidence->rival);
  evidence->rival = helm_printable (rival->name);
}

void
helm_rivals_look (HelmRivals *self, GHashTable *own, double elapsed_s, HelmHostEvidence *evidence)
{
  GHashTable *rivals = list_rivals (self, own);
  GHashTableIter iter;
  gpointer pid;
  Rival *rival;

  if (self->seen)
    {
      evidence->contested_s += elapsed_s;
      g_hash_table_iter_init (&iter, self->seen);
      while (g_hash_table_iter_next (&iter, &pid, (gpointer *) &rival))
        discount (self, rivals, pid, rival);
      g_hash_table_iter_init (&iter, rivals);
      while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &rival))
        if (rival->used_s > 1e-6)
          charge (self, rival, evidence);
    }
  helm_rivals_pause (self);
  self->seen = rivals;
}
