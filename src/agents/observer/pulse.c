#include "config.h"

#include "agents/files.h"
#include "agents/observer/pulse.h"

#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/uio.h>

#define LIBRARY "/libopen-pal"
#define MAX_SEGMENTS 16
#define MAX_STATIC_BYTES (256 << 10) /* ten times what versions 4 and 5 have */
/* Longer than a turn of the loop, even where that polls sockets. */
#define WINDOW_US 10
#define STAT_PROCESSOR 39 /* as numbered in proc(5) */

/* Of the main thread. */
typedef struct
{
  gboolean ready;
  gint64 cpu_ns;
  gint64 n_arrivals; /* on a processor */
  gint64 lead;       /* of those over its departures */
} Standing;

struct HelmPulse
{
  pid_t pid;
  guint64 address; /* of the library's zero-initialised variables */
  gsize length;
  gint64 running_lead; /* see is_on_processor () */
  Standing last;
  HelmPeeks peeks;
};

static gboolean
read_memory (pid_t pid, guint64 address, gpointer buffer, gsize length)
{
  struct iovec here = { buffer, length }, there = { GSIZE_TO_POINTER (address), length };

  return process_vm_readv (pid, &here, 1, &there, 1, 0) == (gssize) length;
}

/* The lowest address of the library, or 0. */
static guint64
find_library (const HelmMember *process)
{
  g_autofree char *maps = helm_read_at (process->fd, "maps", NULL);
  const char *line = maps ? strstr (maps, LIBRARY) : NULL;

  while (line && line > maps && line[-1] != '\n')
    line--;
  return line ? g_ascii_strtoull (line, NULL, 16) : 0;
}

HelmPulse *
helm_pulse_new (const HelmMember *process)
{
  guint64 base = find_library (process);
  ElfW (Phdr) segments[MAX_SEGMENTS];
  ElfW (Ehdr) header;

  if (!base || !read_memory (process->pid, base, &header, sizeof header) ||
      memcmp (header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *segments ||
      !read_memory (process->pid, base + header.e_phoff, segments, sizeof segments))
    return NULL;
  for (guint i = 0; i < MIN (header.e_phnum, MAX_SEGMENTS); i++)
    {
      gsize length = segments[i].p_memsz - segments[i].p_filesz;
      HelmPulse pulse = { process->pid, base + segments[i].p_vaddr + segments[i].p_filesz, length, 1 };

      if (segments[i].p_type == PT_LOAD && length > 0 && length <= MAX_STATIC_BYTES)
        return g_memdup2 (&pulse, sizeof pulse);
    }
  return NULL;
}

void
helm_pulse_free (HelmPulse *self)
{
  g_free (self);
}

/* A change in both of two windows means a wait at the instant between them, however short the waits are.
 * Returns FALSE if the variables could not be read. */
static gboolean
watch_variables (const HelmPulse *self, gboolean *polling)
{
  g_autofree char *copies = g_malloc (2 * self->length);

  *polling = TRUE;
  for (gsize i = 0; i < 3 && *polling; i++)
    {
      for (gint64 until_us = g_get_monotonic_time () + WINDOW_US;
           i > 0 && g_get_monotonic_time () < until_us;)
        ;
      if (!read_memory (self->pid, self->address, copies + i % 2 * self->length, self->length))
        return FALSE;
      *polling = i == 0 || memcmp (copies, copies + self->length, self->length) != 0;
    }
  return TRUE;
}

static char *
read_of_process (const HelmPulse *self, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", self->pid, name);

  return helm_read_at (AT_FDCWD, path, NULL);
}

static Standing
read_standing (const HelmPulse *self)
{
  g_autofree char *times = read_of_process (self, "schedstat");
  g_autofree char *status = read_of_process (self, "status");
  const char *last_number = times ? strrchr (times, ' ') : NULL;
  Standing now = { 0 };

  if (!last_number || !status)
    return now;
  now.ready = strstr (status, "\nState:\tR") != NULL;
  now.cpu_ns = g_ascii_strtoll (times, NULL, 10);
  now.n_arrivals = g_ascii_strtoll (last_number, NULL, 10);
  now.lead = now.n_arrivals - helm_find_number (status, "voluntary_ctxt_switches:") -
             helm_find_number (status, "nonvoluntary_ctxt_switches:");
  return now;
}

/* /proc does not say so, but a thread that is on a processor has arrived on one once more than it has left.
 * The kernel misses an arrival now and then, so that lead is learnt anew: a thread that has used CPU time
 * without arriving again was on one the last time. */
static gboolean
is_on_processor (HelmPulse *self, Standing now)
{
  if (now.n_arrivals == self->last.n_arrivals && now.cpu_ns > self->last.cpu_ns)
    self->running_lead = self->last.lead;
  if (now.lead != self->running_lead - 1)
    self->running_lead = now.lead;
  self->last = now;
  return now.lead == self->running_lead;
}

static int
read_processor (const HelmPulse *self)
{
  g_autofree char *stat = read_of_process (self, "stat");
  const char *field = stat ? strrchr (stat, ')') : NULL;

  for (int number = 2; field && number < STAT_PROCESSOR; number++)
    field = strchr (field + 1, ' ');
  return field ? (int) g_ascii_strtoll (field, NULL, 10) : -1;
}

HelmPeekOutcome
helm_pulse_peek (HelmPulse *self)
{
  gboolean polling;
  Standing now;

  /* This comes first: the caller may have displaced another rank, for which this one will soon be waiting. */
  if (!watch_variables (self, &polling))
    return HELM_PEEK_DONE;
  now = read_standing (self);
  if (!now.ready)
    return HELM_PEEK_DONE;
  if (!is_on_processor (self, now))
    return read_processor (self) == sched_getcpu () ? HELM_PEEK_IN_THE_WAY : HELM_PEEK_MISSED;
  self->peeks.n_peeks++;
  self->peeks.n_polling += polling;
  return HELM_PEEK_DONE;
}

HelmPeeks
helm_pulse_collect (HelmPulse *self)
{
  HelmPeeks peeks = self->peeks;

  self->peeks = (HelmPeeks){ 0 };
  return peeks;
}

void
helm_pulse_step_aside (void)
{
  int cpu = sched_getcpu ();
  cpu_set_t allowed, next;

  if (cpu < 0 || sched_getaffinity (0, sizeof allowed, &allowed) < 0)
    return;
  do
    cpu = (cpu + 1) % CPU_SETSIZE;
  while (!CPU_ISSET (cpu, &allowed));
  CPU_ZERO (&next);
  CPU_SET (cpu, &next);
  sched_setaffinity (0, sizeof next, &next);
  sched_setaffinity (0, sizeof allowed, &allowed);
}
