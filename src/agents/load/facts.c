#include "config.h"

#include "agents/cpus.h"
#include "agents/files.h"
#include "agents/load/facts.h"
#include "agents/tree.h"
#include "common/text.h"

#include <math.h>

char *
helm_read_boot (const char *proc_root)
{
  g_autofree char *id = helm_read_in (proc_root, "sys/kernel/random/boot_id");
  g_autofree char *stat = helm_read_in (proc_root, "1/stat");
  HelmMember first = { 0 };

  helm_member_parse (&first, stat);
  return g_strdup_printf ("%s/%" G_GINT64_FORMAT, id ? g_strstrip (id) : "", first.start_ticks);
}

static char *
read_cpu_model (const char *proc_root)
{
  g_autofree char *text = helm_read_in (proc_root, "cpuinfo");
  const char *line = strstr (helm_or_empty (text), "model name");
  const char *colon = line ? strchr (line, ':') : NULL;

  return colon ? g_strstrip (g_strndup (colon + 1, strcspn (colon + 1, "\n"))) : NULL;
}

static GStrv
list_gpus (const char *proc_root, const char *visible)
{
  g_autofree char *path = g_build_filename (proc_root, "driver", "nvidia", "gpus", NULL);
  g_autoptr (GDir) devices = g_dir_open (path, 0, NULL);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  if (!devices)
    return NULL;
  if (visible)
    return helm_split_list (g_str_equal (visible, "-1") ? NULL : visible);
  for (guint n = 0; g_dir_read_name (devices); n++)
    {
      g_autofree char *name = g_strdup_printf ("%u", n);

      g_strv_builder_add (names, name);
    }
  return g_strv_builder_end (names);
}

void
helm_facts_read_hardware (HelmHostFacts *facts, const char *proc_root, const char *sys_root,
                          const HelmConfines *confines, const char *visible_gpus)
{
  g_autofree char *meminfo = helm_read_in (proc_root, "meminfo");
  g_auto (HelmTopology) topology = { 0 };

  helm_topology_init (&topology, sys_root, &confines->cpus);
  facts->num_proc = confines->cpu_group ? (gint64) ceil (confines->quota_cores) : CPU_COUNT (&confines->cpus);
  facts->threads = facts->num_proc;
  facts->cores = MIN (topology.cores->len, facts->num_proc);
  facts->sockets = MIN (topology.n_sockets, facts->cores);
  facts->mem_total =
      confines->memory_group ? confines->memory_bytes : helm_find_number (meminfo, "MemTotal:") * 1024;
  facts->swap_total = helm_find_number (meminfo, "SwapTotal:") * 1024;
  g_free (facts->cpu_model);
  facts->cpu_model = read_cpu_model (proc_root);
  g_strfreev (facts->gpus);
  facts->gpus = list_gpus (proc_root, visible_gpus);
}
