/* Goes by processes, because the machine's totals cannot tell the system time of jobs from that of others. */
#include "config.h"

#include "agents/files.h"
#include "agents/lending/foreign-load.h"
#include "agents/tree.h"

#include <dirent.h>

typedef struct
{
  HelmMember member;
  gboolean is_ours;
  gboolean carries_ours; /* such as the sshd of a bridge, which works for the grid */
} Process;

static gboolean
has_our_name (const HelmMember *member)
{
  static const char *const names[] = { "gridhelmd", "gridhelm-agent", "gridhelm-job", "gridhelm-join", NULL };

  return g_strv_contains (names, member->name);
}

static GHashTable *
read_processes (const char *proc_root)
{
  GHashTable *processes = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  DIR *folder = opendir (proc_root);

  if (!folder)
    return processes;
  for (const struct dirent *entry; (entry = readdir (folder));)
    {
      pid_t pid = (pid_t) g_ascii_strtoll (entry->d_name, NULL, 10);
      g_autofree char *path = pid > 0 ? g_strconcat (entry->d_name, "/stat", NULL) : NULL;
      g_autofree char *stat = path ? helm_read_at (dirfd (folder), path, NULL) : NULL;
      Process process = { 0 };

      /* A kernel thread has no memory. A zombie has none either, but its time has yet to reach its parent. */
      if (!helm_member_parse (&process.member, stat) ||
          (process.member.resident_bytes == 0 && process.member.state != 'Z'))
        continue;
      process.is_ours = has_our_name (&process.member);
      g_hash_table_insert (processes, GINT_TO_POINTER (pid), g_memdup2 (&process, sizeof process));
    }
  closedir (folder);
  return processes;
}

static Process *
find_parent (GHashTable *processes, const Process *process)
{
  return g_hash_table_lookup (processes, GINT_TO_POINTER (process->member.parent));
}

/* The list was not read at one moment, so a reused number could close a circle. */
static gboolean
descends_from_ours (GHashTable *processes, const Process *process)
{
  for (guint n_left = g_hash_table_size (processes); process && n_left > 0; n_left--)
    {
      if (process->is_ours)
        return TRUE;
      process = find_parent (processes, process);
    }
  return FALSE;
}

double
helm_sum_foreign_cpu_s (const char *proc_root)
{
  g_autoptr (GHashTable) processes = read_processes (proc_root);
  double sum_s = 0;
  GHashTableIter iter;
  Process *process, *parent;

  g_hash_table_iter_init (&iter, processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process->is_ours && (parent = find_parent (processes, process)) &&
        g_str_has_prefix (parent->member.name, "sshd"))
      parent->carries_ours = TRUE;
  g_hash_table_iter_init (&iter, processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (!process->carries_ours && !descends_from_ours (processes, process))
      sum_s += process->member.user_s + process->member.system_s;
  return sum_s;
}
