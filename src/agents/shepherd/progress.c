#include "config.h"

#include "agents/files.h"
#include "agents/shepherd/progress.h"
#include "agents/tree.h"
#include "common/table.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define NO_RANK (-1)
#define IDLE_CPU_S 0.015 /* one tick of the clock can fall on any process that wakes */
#define BUSY_CORES 0.1   /* far below 1, since ranks may share cores or have a quota */
#define MAX_COMMAND_BYTES 200
#define MAX_NAMED_SURVIVORS 5

/* One rank of one run of mpirun, with whatever it has started. */
typedef struct
{
  gint64 id; /* the launcher's pid and the number */
  pid_t launcher;
  int number;
  pid_t pid;
  char name[HELM_MEMBER_NAME_BYTES];
  gboolean alive;
  gboolean stopped;
  gboolean busy[HELM_PURSUIT_WAITING + 1]; /* some process of it is, by pursuit */
} Rank;

/* A process as last seen. */
typedef struct
{
  gint64 start_ticks;
  char name[HELM_MEMBER_NAME_BYTES];
  gint64 rank_id; /* 0 for none */
  int rank;
  double cpu_s;
  gint64 io_bytes;
  double cores;
} Sighting;

struct HelmProgress
{
  GHashTable *sightings; /* by pid */
  GHashTable *ranks;     /* by id */
  gint64 looked_us;
  double quiet_s;
};

typedef struct
{
  HelmProgress *progress;
  GHashTable *sightings;
  double elapsed_s;
  HelmPursuitFunc get_pursuit;
  gpointer user_data;
  gboolean advanced;
} Look;

typedef struct
{
  const HelmProgress *progress;
  const char *host;
  HelmTableBuilder *rows;
} Listing;

HelmProgress *
helm_progress_new (void)
{
  HelmProgress *self = g_new0 (HelmProgress, 1);

  self->sightings = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->ranks = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, g_free);
  self->looked_us = g_get_monotonic_time ();
  return self;
}

void
helm_progress_free (HelmProgress *self)
{
  g_hash_table_unref (self->sightings);
  g_hash_table_unref (self->ranks);
  g_free (self);
}

gboolean
helm_member_follow_name (const HelmMember *process, char name[HELM_MEMBER_NAME_BYTES])
{
  g_autofree char *variables =
      g_str_equal (name, process->name) ? NULL : helm_read_at (process->fd, "environ", NULL);

  if (helm_is_empty (variables))
    return FALSE;
  g_strlcpy (name, process->name, HELM_MEMBER_NAME_BYTES);
  return TRUE;
}

int
helm_member_read_rank (const HelmMember *process)
{
  g_autofree char *rank = helm_member_get_variable (process->fd, "OMPI_COMM_WORLD_RANK");

  if (!rank)
    rank = helm_member_get_variable (process->fd, "PMI_RANK");
  return rank ? (int) g_ascii_strtoll (rank, NULL, 10) : NO_RANK;
}

gboolean
helm_is_launcher (const char *name)
{
  static const char *const names[] = { "mpirun", "mpiexec", "orterun",         "orted", "prterun",
                                       "prte",   "prted",   "hydra_pmi_proxy", "qrsh" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_has_prefix (name, names[i]))
      return TRUE;
  return FALSE;
}

static const Sighting *
find_sighting (const HelmProgress *self, const HelmMember *process)
{
  const Sighting *sighting = g_hash_table_lookup (self->sightings, GINT_TO_POINTER (process->pid));

  return sighting && sighting->start_ticks == process->start_ticks ? sighting : NULL;
}

static void
assign_rank (const Look *look, Sighting *now, const HelmMember *process)
{
  const Sighting *parent = g_hash_table_lookup (look->sightings, GINT_TO_POINTER (process->parent));
  Rank *rank;

  now->rank = helm_member_read_rank (process);
  if (now->rank == NO_RANK || !parent)
    return;
  if (parent->rank == now->rank)
    {
      now->rank_id = parent->rank_id;
      return;
    }
  now->rank_id = (gint64) process->parent << 32 | (guint32) now->rank;
  rank = g_new (Rank, 1);
  *rank = (Rank){ .id = now->rank_id, .launcher = process->parent, .number = now->rank, .pid = process->pid };
  g_strlcpy (rank->name, process->name, sizeof rank->name);
  g_hash_table_replace (look->progress->ranks, &rank->id, rank);
}

static void
look_at (const HelmMember *process, gpointer data)
{
  static const Sighting unseen = { .rank = NO_RANK };
  Look *look = data;
  const Sighting *before = find_sighting (look->progress, process);
  g_autofree char *io = helm_read_at (process->fd, "io", NULL);
  Sighting *now;
  Rank *rank;

  before = before ? before : &unseen;
  now = g_memdup2 (before, sizeof *before);
  now->start_ticks = process->start_ticks;
  now->cpu_s = process->user_s + process->system_s;
  now->io_bytes = helm_find_number (io, "rchar:") + helm_find_number (io, "wchar:");
  now->cores = MAX (now->cpu_s - before->cpu_s, 0) / look->elapsed_s;
  /* A rank gets its variables when it executes its program. */
  if (!now->rank_id && helm_member_follow_name (process, now->name))
    assign_rank (look, now, process);
  g_hash_table_insert (look->sightings, GINT_TO_POINTER (process->pid), now);

  if (!helm_is_launcher (process->name) &&
      (now->cpu_s > before->cpu_s + IDLE_CPU_S || now->io_bytes > before->io_bytes))
    look->advanced = TRUE;
  rank = g_hash_table_lookup (look->progress->ranks, &now->rank_id);
  if (rank && process->state != 'Z')
    {
      HelmPursuit pursuit = look->get_pursuit (process, look->user_data);

      rank->alive = TRUE;
      rank->stopped |= g_ascii_toupper (process->state) == 'T';
      rank->busy[pursuit] |=
          process->state == 'R' && (pursuit != HELM_PURSUIT_UNKNOWN || now->cores >= BUSY_CORES);
    }
}

static void
reset_rank (gpointer id, gpointer value, gpointer data)
{
  Rank *rank = value;

  rank->alive = rank->stopped = FALSE;
  memset (rank->busy, 0, sizeof rank->busy);
}

/* The ranks of a run that is over are not dead, only done. */
static gboolean
is_of_ended_run (gpointer id, gpointer value, gpointer sightings)
{
  const Rank *rank = value;

  return !rank->alive && !g_hash_table_contains (sightings, GINT_TO_POINTER (rank->launcher));
}

static void
count_rank (gpointer id, gpointer value, gpointer data)
{
  const Rank *rank = value;
  HelmReport *report = data;

  report->n_dead += rank->alive ? 0 : 1;
  report->n_stopped += rank->stopped ? 1 : 0;
  report->n_spinning += rank->busy[HELM_PURSUIT_WAITING] ? 1 : 0;
  report->n_computing += rank->busy[HELM_PURSUIT_COMPUTING] ? 1 : 0;
  report->n_unsampled += rank->busy[HELM_PURSUIT_UNKNOWN] ? 1 : 0;
}

void
helm_progress_update (HelmProgress *self, HelmReport *report, gboolean halted, HelmPursuitFunc get_pursuit,
                      gpointer user_data)
{
  gint64 now_us = g_get_monotonic_time ();
  Look look = { .progress = self,
                .sightings = g_hash_table_new_full (NULL, NULL, NULL, g_free),
                .elapsed_s = (double) MAX (now_us - self->looked_us, 1) / G_USEC_PER_SEC,
                .get_pursuit = get_pursuit,
                .user_data = user_data };

  g_hash_table_foreach (self->ranks, reset_rank, NULL);
  helm_tree_walk (look_at, &look);
  g_hash_table_unref (self->sightings);
  self->sightings = look.sightings;
  self->looked_us = now_us;
  g_hash_table_foreach_remove (self->ranks, is_of_ended_run, self->sightings);

  if (look.advanced)
    self->quiet_s = 0;
  else if (!halted)
    self->quiet_s += look.elapsed_s;
  report->quiet_s = self->quiet_s;
  report->n_dead = report->n_stopped = report->n_spinning = report->n_computing = report->n_unsampled = 0;
  if (!halted)
    g_hash_table_foreach (self->ranks, count_rank, report);
}

const char *
helm_describe_wait (const char *wchan)
{
  /* Parts of the kernel's names, which vary between versions. The first match counts. */
  static const char *const waits[][2] = {
    { "nfs", N_ ("a file server") },
    { "rpc_", N_ ("a file server") },
    { "request_wait_answer", N_ ("a file server") },
    { "fuse", N_ ("a file server") },
    { "do_wait", N_ ("a child process") },
    { "pipe_read", N_ ("input from a pipe") },
    { "pipe_write", N_ ("a reader of its output") },
    { "wait_for_partner", N_ ("the other end of a named pipe") },
    { "futex", N_ ("another thread") },
    { "nanosleep", N_ ("a timer") },
    { "lock_inode_wait", N_ ("a lock on a file") },
    { "setlk", N_ ("a lock on a file") },
    { "tty_read", N_ ("input from a terminal") },
    { "accept", N_ ("a connection") },
    { "sk_", N_ ("the network") },
    { "unix_stream", N_ ("a local socket") },
    { "wait_woken", N_ ("a terminal or the network") },
    { "poll", N_ ("input, a message or a timer") },
    { "select", N_ ("input, a message or a timer") },
    { "sigsuspend", N_ ("a signal") },
    { "sigtimedwait", N_ ("a signal") },
    { "pause", N_ ("a signal") },
    { "folio_wait", N_ ("a disk or a file server") },
    { "wait_on_page", N_ ("a disk or a file server") },
    { "io_schedule", N_ ("a disk") },
    { "jbd2", N_ ("a disk") },
  };

  for (gsize i = 0; wchan && i < G_N_ELEMENTS (waits); i++)
    if (strstr (wchan, waits[i][0]))
      return _ (waits[i][1]);
  return NULL;
}

static const char *
read_wait (const HelmMember *process)
{
  g_autofree char *wchan = strchr ("SD", process->state) ? helm_read_at (process->fd, "wchan", NULL) : NULL;

  return helm_describe_wait (wchan);
}

static const char *
name_state (char state)
{
  switch (g_ascii_toupper (state))
    {
    case 'R':
      return "running";
    case 'D':
      return "blocked";
    case 'T':
      return "stopped";
    case 'Z':
    case 'X':
      return "dead";
    default:
      return "sleeping";
    }
}

static char *
read_command (const HelmMember *process)
{
  gsize length = 0;
  g_autofree char *words = helm_read_at (process->fd, "cmdline", &length);

  if (length == 0)
    return helm_printable (process->name);
  length = MIN (length, MAX_COMMAND_BYTES);
  for (gsize i = 0; i < length; i++)
    if (!words[i])
      words[i] = ' ';
  words[length] = '\0';
  return helm_printable (g_strchomp (words));
}

static void
list_process (const HelmMember *process, gpointer data)
{
  const Listing *listing = data;
  const Sighting *sighting = find_sighting (listing->progress, process);
  g_autofree char *command = read_command (process);

  helm_table_builder_add (listing->rows, &(HelmProcess){ .host = (char *) listing->host,
                                                         .pid = process->pid,
                                                         .rank = helm_member_read_rank (process),
                                                         .command = command,
                                                         .state = (char *) name_state (process->state),
                                                         .waits_on = (char *) read_wait (process),
                                                         .cpu = sighting ? sighting->cores : 0,
                                                         .memory_bytes = process->resident_bytes });
}

static void
list_dead_rank (gpointer id, gpointer value, gpointer data)
{
  const Listing *listing = data;
  const Rank *rank = value;
  g_autofree char *command = helm_printable (rank->name);

  if (!rank->alive)
    helm_table_builder_add (listing->rows, &(HelmProcess){ .host = (char *) listing->host,
                                                           .pid = rank->pid,
                                                           .rank = rank->number,
                                                           .command = command,
                                                           .state = (char *) name_state ('X') });
}

GVariant *
helm_progress_list (const HelmProgress *self, const char *host)
{
  Listing listing = { self, host, helm_table_builder_new (helm_process_type ()) };

  helm_tree_walk (list_process, &listing);
  g_hash_table_foreach (self->ranks, list_dead_rank, &listing);
  return helm_table_builder_end (listing.rows);
}

static void
name_survivor (const HelmMember *process, gpointer names)
{
  g_autofree char *name = helm_printable (process->name);
  const char *wait = read_wait (process);

  g_ptr_array_add (names, wait ? g_strdup_printf (_ ("%s (%d, waiting for %s)"), name, process->pid, wait)
                               : g_strdup_printf ("%s (%d)", name, process->pid));
}

char *
helm_describe_survivors (void)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  g_autofree char *list = NULL;
  guint n;

  helm_tree_walk (name_survivor, names);
  n = names->len;
  if (n == 0)
    return NULL;
  g_ptr_array_set_size (names, (int) MIN (n, MAX_NAMED_SURVIVORS));
  list = g_strjoinv (", ", (char **) names->pdata);
  return g_strdup_printf (
      ngettext ("%u process cannot be killed: %s%s.", "%u processes cannot be killed: %s%s.", n), n, list,
      n > names->len ? ", …" : "");
}
