#include "config.h"

#include "agents/files.h"
#include "agents/observer/profile.h"
#include "common/text.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PERIOD_NS 9700000 /* out of step with the kernel's ticks and with programs' round numbers */
#define N_DATA_PAGES 2    /* five seconds' worth; what does not fit is lost, which changes no ratio */

struct HelmProfile
{
  struct perf_event_mmap_page *ring; /* NULL if it was refused */
};

static HelmCodeKind
classify (const char *path)
{
  static const struct
  {
    const char *prefix;
    HelmCodeKind kind;
  } libraries[] = {
    { "libmpi", HELM_CODE_MPI },    { "libopen-", HELM_CODE_MPI },    { "mca_", HELM_CODE_MPI },
    { "libmca_", HELM_CODE_MPI },   { "libevent", HELM_CODE_MPI },    { "libpmix", HELM_CODE_MPI },
    { "libucp", HELM_CODE_MPI },    { "libucs", HELM_CODE_MPI },      { "libuct", HELM_CODE_MPI },
    { "libfabric", HELM_CODE_MPI }, { "libibverbs", HELM_CODE_MPI },  { "libmlx", HELM_CODE_MPI },
    { "libpsm", HELM_CODE_MPI },    { "libc.", HELM_CODE_LIBC },      { "libc-", HELM_CODE_LIBC },
    { "ld-", HELM_CODE_LIBC },      { "libpthread", HELM_CODE_LIBC }, { "[vdso]", HELM_CODE_LIBC },
  };
  const char *name = basename (path);

  for (gsize i = 0; i < G_N_ELEMENTS (libraries); i++)
    if (g_str_has_prefix (name, libraries[i].prefix) && (*name == '[' || strstr (name, ".so")))
      return libraries[i].kind;
  return HELM_CODE_PROGRAM;
}

GArray *
helm_code_parse_maps (const char *maps)
{
  GArray *ranges = g_array_new (FALSE, FALSE, sizeof (HelmCodeRange));
  g_autofree char *copy = g_strdup (maps);

  for (char *rest = copy, *line; (line = strsep (&rest, "\n"));)
    {
      const char *path = strpbrk (line, "/[");
      HelmCodeRange range;

      if (!path || !strstr (line, " r-xp "))
        continue;
      range.kind = classify (path);
      range.start = g_ascii_strtoull (line, &line, 16);
      range.end = g_ascii_strtoull (line + 1, NULL, 16);
      if (range.kind != HELM_CODE_PROGRAM)
        g_array_append_val (ranges, range);
    }
  return ranges;
}

HelmCodeKind
helm_code_find (const GArray *ranges, guint64 address)
{
  for (guint i = 0; i < ranges->len; i++)
    {
      const HelmCodeRange *range = &g_array_index (ranges, HelmCodeRange, i);

      if (range->start <= address && address < range->end)
        return range->kind;
    }
  return HELM_CODE_PROGRAM;
}

static GArray *
read_ranges (const HelmMember *process)
{
  g_autofree char *maps = helm_read_at (process->fd, "maps", NULL);

  return helm_code_parse_maps (maps);
}

static gsize
get_ring_bytes (void)
{
  return (1 + N_DATA_PAGES) * (gsize) sysconf (_SC_PAGESIZE);
}

static struct perf_event_mmap_page *
open_ring (pid_t pid)
{
  struct perf_event_attr wish = { .type = PERF_TYPE_SOFTWARE,
                                  .size = sizeof wish,
                                  .config = PERF_COUNT_SW_TASK_CLOCK,
                                  .sample_period = PERIOD_NS,
                                  .sample_type = PERF_SAMPLE_IP,
                                  .exclude_kernel = TRUE,
                                  .exclude_hv = TRUE };
  int fd = (int) syscall (SYS_perf_event_open, &wish, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  gpointer ring;

  if (fd < 0)
    return NULL;
  ring = mmap (NULL, get_ring_bytes (), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close (fd); /* the mapping keeps the event */
  return ring == MAP_FAILED ? NULL : ring;
}

HelmProfile *
helm_profile_new (const HelmMember *process)
{
  g_autoptr (GArray) ranges = read_ranges (process);

  for (guint i = 0; i < ranges->len; i++)
    if (g_array_index (ranges, HelmCodeRange, i).kind == HELM_CODE_MPI)
      {
        HelmProfile profile = { open_ring (process->pid) };

        return g_memdup2 (&profile, sizeof profile);
      }
  return NULL;
}

void
helm_profile_free (HelmProfile *self)
{
  if (self->ring)
    munmap (self->ring, get_ring_bytes ());
  g_free (self);
}

gboolean
helm_profile_is_refused (const HelmProfile *self)
{
  return !self->ring;
}

/* Records are made of 8-byte words, and may wrap around between two of them. */
static gconstpointer
get_word (const struct perf_event_mmap_page *ring, guint64 position)
{
  return (const char *) ring + ring->data_offset + position % ring->data_size;
}

void
helm_profile_collect (HelmProfile *self, const HelmMember *process, HelmRankEvidence *rank)
{
  struct perf_event_mmap_page *ring = self->ring;
  guint64 head = ring ? __atomic_load_n (&ring->data_head, __ATOMIC_ACQUIRE) : 0;
  g_autoptr (GArray) ranges = NULL;

  if (!ring || head == ring->data_tail)
    return;
  /* Read anew, since libraries come and go. A process that has just ended has none. */
  ranges = rank ? read_ranges (process) : NULL;
  for (guint64 at = ring->data_tail; rank && ranges->len > 0 && at < head;)
    {
      const struct perf_event_header *header = get_word (ring, at);
      gint64 *counts[] = { [HELM_CODE_PROGRAM] = &rank->n_in_program,
                           [HELM_CODE_MPI] = &rank->n_in_mpi,
                           [HELM_CODE_LIBC] = &rank->n_in_libc };

      if (header->type == PERF_RECORD_SAMPLE)
        ++*counts[helm_code_find (ranges, *(const guint64 *) get_word (ring, at + sizeof *header))];
      at += MAX (header->size, sizeof *header);
    }
  __atomic_store_n (&ring->data_tail, head, __ATOMIC_RELEASE);
}
