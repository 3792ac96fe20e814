#include "config.h"

#include "agents/cpus.h"
#include "agents/files.h"
#include "agents/load/confines.h"
#include "common/text.h"

/* Returns the group's limit, or 0. */
typedef double (*LimitFunc) (const char *group);

/* "max" and a missing file read as 0. */
static gint64
read_number (const char *group, const char *name)
{
  g_autofree char *text = helm_read_in (group, name);

  return g_ascii_strtoll (helm_or_empty (text), NULL, 10);
}

static double
read_quota (const char *group)
{
  g_autofree char *text = helm_read_in (group, "cpu.max");
  char *rest = NULL;
  gint64 quota_us = text ? g_ascii_strtoll (text, &rest, 10) : read_number (group, "cpu.cfs_quota_us");
  gint64 period_us;

  if (quota_us <= 0)
    return 0;
  period_us = rest ? g_ascii_strtoll (rest, NULL, 10) : read_number (group, "cpu.cfs_period_us");
  return period_us > 0 ? (double) quota_us / (double) period_us : 0;
}

static double
read_memory_limit (const char *group)
{
  gint64 bytes = read_number (group, "memory.max");

  return (double) (bytes ? bytes : read_number (group, "memory.limit_in_bytes"));
}

/* The folder of the agent's group for @controller, from the lines "N:CONTROLLERS:PATH". */
static char *
find_group (const char *membership, const char *sys_root, const char *controller, gsize *mount_length)
{
  g_auto (GStrv) lines = g_strsplit (helm_or_empty (membership), "\n", -1);
  g_autofree char *mount = g_build_filename (sys_root, "fs", "cgroup", NULL);
  g_autofree char *path = NULL;

  for (char **line = lines; *line; line++)
    {
      g_auto (GStrv) fields = g_strsplit (*line, ":", 3);
      g_auto (GStrv) controllers = g_strv_length (fields) == 3 ? g_strsplit (fields[1], ",", -1) : NULL;

      if (controllers && g_strv_contains (helm_strv (controllers), controller))
        {
          *mount_length = strlen (mount) + 1 + strlen (controller);
          return g_build_filename (mount, controller, fields[2], NULL);
        }
      if (controllers && !controllers[0] && !path)
        path = g_strdup (fields[2]);
    }
  *mount_length = strlen (mount);
  return g_build_filename (mount, path, NULL);
}

/* Any group up to the mount may hold the limit. In a container the lower ones may not be visible at all. */
static char *
find_tightest (const char *membership, const char *sys_root, const char *controller, LimitFunc read_limit,
               double *lowest)
{
  gsize mount_length;
  g_autofree char *group = find_group (membership, sys_root, controller, &mount_length);
  char *tightest = NULL;

  for (; strlen (group) >= mount_length; *strrchr (group, '/') = '\0')
    {
      double limit = read_limit (group);

      if (limit > 0 && limit < *lowest)
        {
          *lowest = limit;
          g_free (tightest);
          tightest = g_strdup (group);
        }
    }
  return tightest;
}

void
helm_confines_read (HelmConfines *self, const char *proc_root, const char *sys_root)
{
  static const char allowed_key[] = "Cpus_allowed_list:\t";
  g_autofree char *membership = helm_read_in (proc_root, "self/cgroup");
  g_autofree char *status = helm_read_in (proc_root, "self/status");
  g_autofree char *meminfo = helm_read_in (proc_root, "meminfo");
  const char *allowed = strstr (helm_or_empty (status), allowed_key);
  double memory = (double) helm_find_number (meminfo, "MemTotal:") * 1024;
  double cores;

  helm_cpus_parse (&self->cpus, allowed ? allowed + strlen (allowed_key) : "0");
  cores = CPU_COUNT (&self->cpus);
  self->cpu_group = find_tightest (membership, sys_root, "cpu", read_quota, &cores);
  self->quota_cores = self->cpu_group ? cores : 0;
  self->memory_group = find_tightest (membership, sys_root, "memory", read_memory_limit, &memory);
  self->memory_bytes = self->memory_group ? (gint64) memory : 0;
}

void
helm_confines_clear (HelmConfines *self)
{
  g_clear_pointer (&self->cpu_group, g_free);
  g_clear_pointer (&self->memory_group, g_free);
}

double
helm_confines_get_cpu_s (const HelmConfines *self)
{
  g_autofree char *statistics = self->cpu_group ? helm_read_in (self->cpu_group, "cpu.stat") : NULL;
  gint64 used_ns = helm_find_number (statistics, "usage_usec ") * 1000;

  if (used_ns == 0 && self->cpu_group)
    used_ns = read_number (self->cpu_group, "cpuacct.usage");
  return used_ns > 0 ? (double) used_ns / 1e9 : -1;
}

gint64
helm_confines_get_memory_used (const HelmConfines *self)
{
  g_autofree char *statistics = helm_read_in (self->memory_group, "memory.stat");
  gint64 used = read_number (self->memory_group, "memory.current");

  if (used > 0)
    used -= helm_find_number (statistics, "inactive_file ") + helm_find_number (statistics, "active_file ");
  else
    used = read_number (self->memory_group, "memory.usage_in_bytes") -
           helm_find_number (statistics, "total_inactive_file ") -
           helm_find_number (statistics, "total_active_file ");
  return CLAMP (used, 0, self->memory_bytes);
}
