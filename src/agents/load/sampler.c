#include "config.h"

#include "agents/files.h"
#include "agents/load/sampler.h"
#include "common/text.h"

#include <unistd.h>

#define SECTOR_BYTES 512

/* Columns of /proc/stat, /proc/diskstats after the name, and /proc/net/dev. */
enum
{
  CPU_IDLE = 3,
  CPU_IO_WAIT = 4,
  N_CPU_COLUMNS = 8,
  DISK_READ = 2,
  DISK_WRITTEN = 6,
  DISK_BUSY_MS = 9,
  NET_IN = 0,
  NET_OUT = 8,
  N_COLUMNS = 10,
};

typedef struct
{
  gboolean counts; /* it does not repeat another's traffic */
  gboolean seen;
  double last[N_COLUMNS];
} Device;

struct HelmSampler
{
  char *proc_root;
  char *sys_root;
  GHashTable *disks; /* Device by name */
  GHashTable *interfaces;
  gint64 last_us;
  double cpu_busy;
  double cpu_total;
  double group_cpu_s;
  double stalled_us;
};

HelmSampler *
helm_sampler_new (const char *proc_root, const char *sys_root)
{
  HelmSampler *self = g_new0 (HelmSampler, 1);

  self->proc_root = g_strdup (proc_root);
  self->sys_root = g_strdup (sys_root);
  self->disks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->interfaces = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
helm_sampler_free (HelmSampler *self)
{
  g_hash_table_unref (self->disks);
  g_hash_table_unref (self->interfaces);
  g_free (self->proc_root);
  g_free (self->sys_root);
  g_free (self);
}

/* How much a counter has grown. One that is new, or has gone back, has not. */
static double
advance (double *last, double now)
{
  double growth = *last > 0 && now > *last ? now - *last : 0;

  *last = now;
  return growth;
}

static double
percent (double part, double whole)
{
  return whole > 0 ? CLAMP (100 * part / whole, 0, 100) : 0;
}

static void
read_columns (char *text, double *columns, int n)
{
  for (int i = 0; i < n; i++)
    columns[i] = (double) g_ascii_strtoull (text, &text, 10);
}

static void
take_cpu (HelmSampler *self, const HelmConfines *confines, double elapsed_s, HelmSample *sample)
{
  g_autofree char *text = helm_read_in (self->proc_root, "stat");
  double group_cpu_s = helm_confines_get_cpu_s (confines);
  double group_growth_s = advance (&self->group_cpu_s, group_cpu_s);
  double total = 0, idle = 0;

  for (char *rest = text, *line; (line = strsep (&rest, "\n")) && g_str_has_prefix (line, "cpu");)
    if (g_ascii_isdigit (line[3]))
      {
        guint64 cpu = g_ascii_strtoull (line + 3, &line, 10);
        double columns[N_CPU_COLUMNS];

        if (!CPU_ISSET (cpu, &confines->cpus))
          continue;
        read_columns (line, columns, N_CPU_COLUMNS);
        for (int i = 0; i < N_CPU_COLUMNS; i++)
          total += columns[i];
        idle += columns[CPU_IDLE] + columns[CPU_IO_WAIT];
      }
  sample->cpu = percent (advance (&self->cpu_busy, total - idle), advance (&self->cpu_total, total));
  if (group_cpu_s >= 0)
    sample->cpu = percent (group_growth_s, elapsed_s * confines->quota_cores);
}

static void
take_memory (const HelmSampler *self, const HelmConfines *confines, HelmSample *sample)
{
  g_autofree char *text = helm_read_in (self->proc_root, "meminfo");
  double total = (double) helm_find_number (text, "MemTotal:") * 1024;
  double swap_total = (double) helm_find_number (text, "SwapTotal:") * 1024;
  double available = (double) helm_find_number (text, "MemAvailable:") * 1024;

  if (confines->memory_bytes)
    {
      total = (double) confines->memory_bytes;
      available = MIN (available, total - (double) helm_confines_get_memory_used (confines));
    }
  sample->mem_used = total - available;
  sample->mem = percent (sample->mem_used, total);
  sample->swap_used = swap_total - (double) helm_find_number (text, "SwapFree:") * 1024;
  sample->swap = percent (sample->swap_used, swap_total);
}

static void
take_load (const HelmSampler *self, HelmSample *sample)
{
  g_autofree char *text = helm_read_in (self->proc_root, "loadavg");
  char *at = text;

  if (!text)
    return;
  sample->load_short = g_ascii_strtod (at, &at);
  sample->load_avg = g_ascii_strtod (at, &at);
  sample->load_long = g_ascii_strtod (at, &at);
}

static gboolean
has_sys_file (const HelmSampler *self, const char *kind, const char *name, const char *file)
{
  g_autofree char *path = g_build_filename (self->sys_root, kind, name, file, NULL);

  return access (path, F_OK) == 0;
}

/* Partitions, loop devices and the device mapper have no hardware of their own. */
static gboolean
disk_counts (const HelmSampler *self, const char *name)
{
  return has_sys_file (self, "block", name, "device");
}

/* A bond or a bridge carries its members' traffic, and a container's link is part of a bridge. */
static gboolean
interface_counts (const HelmSampler *self, const char *name)
{
  return !g_str_equal (name, "lo") && !has_sys_file (self, "class/net", name, "master");
}

/* Sets @growth from the numbers in @text, or returns FALSE for a device that is to be left out. */
static gboolean
advance_device (const HelmSampler *self, GHashTable *devices, const char *name, char *text,
                gboolean (*counts) (const HelmSampler *, const char *), double growth[N_COLUMNS])
{
  Device *device = g_hash_table_lookup (devices, name);
  gboolean known = device != NULL;
  double now[N_COLUMNS];

  if (!device)
    {
      device = g_new0 (Device, 1);
      device->counts = counts (self, name);
      g_hash_table_insert (devices, g_strdup (name), device);
    }
  device->seen = TRUE;
  if (!device->counts)
    return FALSE;
  read_columns (text, now, N_COLUMNS);
  for (int i = 0; i < N_COLUMNS; i++)
    {
      growth[i] = MAX (now[i] - device->last[i], 0);
      device->last[i] = now[i];
    }
  return known;
}

static gboolean
has_gone (gpointer name, gpointer value, gpointer data)
{
  Device *device = value;
  gboolean gone = !device->seen;

  device->seen = FALSE;
  return gone;
}

static void
take_disks (HelmSampler *self, double elapsed_s, HelmSample *sample)
{
  g_autofree char *text = helm_read_in (self->proc_root, "diskstats");

  for (char *rest = text, *line; (line = strsep (&rest, "\n"));)
    {
      double growth[N_COLUMNS];
      const char *name;

      line += strspn (line, " " G_CSET_DIGITS);
      name = strsep (&line, " ");
      if (!line || !advance_device (self, self->disks, name, line, disk_counts, growth))
        continue;
      sample->io_read += growth[DISK_READ] * SECTOR_BYTES / elapsed_s;
      sample->io_write += growth[DISK_WRITTEN] * SECTOR_BYTES / elapsed_s;
      sample->io_busy = MAX (sample->io_busy, percent (growth[DISK_BUSY_MS], elapsed_s * 1000));
    }
  g_hash_table_foreach_remove (self->disks, has_gone, NULL);
}

static void
take_pressure (HelmSampler *self, double elapsed_s, HelmSample *sample)
{
  g_autofree char *text = helm_read_in (self->proc_root, "pressure/io");
  const char *total = strstr (helm_or_empty (text), "total=");

  if (total)
    sample->io_pressure =
        percent (advance (&self->stalled_us, g_ascii_strtod (total + strlen ("total="), NULL)),
                 elapsed_s * G_USEC_PER_SEC);
}

static void
take_network (HelmSampler *self, double elapsed_s, HelmSample *sample)
{
  g_autofree char *text = helm_read_in (self->proc_root, "net/dev");

  for (char *rest = text, *line; (line = strsep (&rest, "\n"));)
    {
      const char *name = g_strchug (strsep (&line, ":"));
      double growth[N_COLUMNS];

      if (!line || !advance_device (self, self->interfaces, name, line, interface_counts, growth))
        continue;
      sample->net_in += growth[NET_IN] / elapsed_s;
      sample->net_out += growth[NET_OUT] / elapsed_s;
    }
  g_hash_table_foreach_remove (self->interfaces, has_gone, NULL);
}

void
helm_sampler_take (HelmSampler *self, const HelmConfines *confines, gint64 now_us, HelmSample *sample)
{
  double elapsed_s = (double) MAX (now_us - self->last_us, 1) / G_USEC_PER_SEC;

  self->last_us = now_us;
  take_cpu (self, confines, elapsed_s, sample);
  take_memory (self, confines, sample);
  take_load (self, sample);
  take_disks (self, elapsed_s, sample);
  take_pressure (self, elapsed_s, sample);
  take_network (self, elapsed_s, sample);
  sample->io = MAX (sample->io_busy, sample->io_pressure);
}
