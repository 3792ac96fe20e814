#include "config.h"

#include "agents/files.h"
#include "agents/shepherd/usage.h"
#include "agents/tree.h"

#define BLOCK_BYTES 512

void
helm_usage_add (HelmReport *total, const struct rusage *usage)
{
  total->user_s += (double) usage->ru_utime.tv_sec + (double) usage->ru_utime.tv_usec / G_USEC_PER_SEC;
  total->system_s += (double) usage->ru_stime.tv_sec + (double) usage->ru_stime.tv_usec / G_USEC_PER_SEC;
  total->peak_bytes = MAX (total->peak_bytes, usage->ru_maxrss * 1024);
  total->read_bytes += usage->ru_inblock * BLOCK_BYTES;
  total->written_bytes += usage->ru_oublock * BLOCK_BYTES;
  total->minor_faults += usage->ru_minflt;
  total->major_faults += usage->ru_majflt;
  total->voluntary_switches += usage->ru_nvcsw;
  total->involuntary_switches += usage->ru_nivcsw;
}

static void
add_process (const HelmMember *process, gpointer data)
{
  HelmReport *total = data;
  g_autofree char *io = helm_read_at (process->fd, "io", NULL);

  total->user_s += process->user_s;
  total->system_s += process->system_s;
  total->memory_bytes += process->resident_bytes;
  total->read_bytes += helm_find_number (io, "read_bytes:");
  total->written_bytes += helm_find_number (io, "write_bytes:");
  total->minor_faults += process->minor_faults;
  total->major_faults += process->major_faults;
}

static void
add_proportional_size (const HelmMember *process, gpointer data)
{
  g_autofree char *sizes = helm_read_at (process->fd, "smaps_rollup", NULL);

  *(gint64 *) data += sizes ? helm_find_number (sizes, "Pss:") * 1024 : process->resident_bytes;
}

static gint64
measure_memory (void)
{
  gint64 bytes = 0;

  helm_tree_walk (add_proportional_size, &bytes);
  return bytes;
}

static void
raise_to (HelmReport *report, const HelmReport *total)
{
  report->user_s = MAX (report->user_s, total->user_s);
  report->system_s = MAX (report->system_s, total->system_s);
  report->peak_bytes = MAX (report->peak_bytes, MAX (total->peak_bytes, report->memory_bytes));
  report->read_bytes = MAX (report->read_bytes, total->read_bytes);
  report->written_bytes = MAX (report->written_bytes, total->written_bytes);
  report->minor_faults = MAX (report->minor_faults, total->minor_faults);
  report->major_faults = MAX (report->major_faults, total->major_faults);
  report->voluntary_switches = total->voluntary_switches;
  report->involuntary_switches = total->involuntary_switches;
}

void
helm_usage_measure (HelmReport *report, const HelmReport *reaped, double ignorable_bytes)
{
  HelmReport total = *reaped;

  helm_tree_walk (add_process, &total);
  if ((double) total.memory_bytes > ignorable_bytes)
    {
      report->memory_bytes = measure_memory ();
      /* A fork during the walk can count pages twice, so a new peak has to be seen again. */
      if (report->memory_bytes > report->peak_bytes)
        {
          gint64 again = measure_memory ();

          report->memory_bytes = MIN (report->memory_bytes, again);
        }
    }
  raise_to (report, &total);
}

void
helm_usage_settle (HelmReport *report, const HelmReport *reaped)
{
  report->memory_bytes = 0;
  raise_to (report, reaped);
}
