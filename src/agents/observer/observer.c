#include "config.h"

#include "agents/observer/activity.h"
#include "agents/observer/observer.h"
#include "agents/observer/rivals.h"
#include "agents/observer/traffic.h"
#include "common/boot-clock.h"
#include "common/table.h"

#include <math.h>

#define FIRST_LOOK_MS 60
#define SHORTEST_PAUSE_MS 80
#define LONGEST_PAUSE_MS 4000
#define LOOKS_PER_AGE 10
/* Looks may take this much CPU time, and a hundredth of the job's age. */
#define CPU_CREDIT_MS 20
#define AGE_PER_CPU 100
/* The same for peeks, of which it takes dozens to tell anything. */
#define SHORTEST_PEEK_PAUSE_MS 10
#define LONGEST_PEEK_PAUSE_MS 200
#define PEEKS_PER_AGE 200
#define PEEK_CREDIT_MS 100
#define CONTESTED_SHARE 0.1
#define CONTESTED_AGE_S 0.5
#define BUSY_SHARE 0.1
#define MAX_RANKS 1024

typedef struct
{
  HelmRankEvidence evidence;
  /* Of the look under way. */
  double step_s;
  guint n_running;
  guint n_blocked;
  gint64 resident_bytes;
  gint64 swapped_bytes;
  gboolean dozed;
} Rank;

struct HelmObserver
{
  HelmShare *share;
  HelmHostEvidence *evidence;
  GHashTable *activities; /* by pid */
  GHashTable *ranks;      /* by number */
  HelmConfines confines;
  HelmRivals *rivals;
  HelmTraffic *traffic; /* NULL for a job on one host */
  gint64 looked_ms;
  double spent_ms; /* of CPU time */
  pid_t launcher;  /* at the last look, or 0 */
  double ready_s;  /* of all its threads */
  double mean_cpus;
  gboolean working;
  gboolean waiting; /* some rank may have spent much of the last interval in MPI */
  guint look_id;
  GPtrArray *pulses; /* of the activities */
  guint peek_id;
  double peek_spent_ms;
};

typedef struct
{
  HelmObserver *observer;
  GHashTable *activities;
  double elapsed_s;
  double cpu_s;
  double queued_s;
  double working_s;
  gboolean waiting;
  pid_t launcher;
  cpu_set_t cpus;
} Look;

static Rank *
ensure_rank (HelmObserver *self, int number)
{
  Rank *rank = g_hash_table_lookup (self->ranks, GINT_TO_POINTER (number));

  if (rank || g_hash_table_size (self->ranks) >= MAX_RANKS)
    return rank;
  rank = g_new0 (Rank, 1);
  rank->evidence.rank = number;
  g_hash_table_insert (self->ranks, GINT_TO_POINTER (number), rank);
  return rank;
}

static void
add_to_rank (Rank *rank, const HelmActivity *activity, const HelmMember *process)
{
  HelmRankEvidence *sums = &rank->evidence;

  rank->step_s = MAX (rank->step_s, activity->step_s);
  rank->n_running += activity->n_running;
  rank->n_blocked += activity->n_blocked;
  rank->resident_bytes += process->resident_bytes;
  rank->swapped_bytes += activity->swapped_bytes;
  rank->dozed |= activity->dozed;
  sums->major_faults += activity->step.major_faults;
  if (activity->dozed)
    return;
  sums->cpu_s += activity->step.cpu_s;
  sums->queued_s += activity->step.queued_s;
  if (!activity->profile)
    return;
  sums->main_cpu_s += activity->step.main_cpu_s;
  sums->main_system_s += activity->step.main_system_s;
  sums->main_queued_s += activity->step.main_queued_s;
}

static void
add_to_look (Look *look, const HelmActivity *activity, const HelmMember *process)
{
  HelmObserver *self = look->observer;
  cpu_set_t cpus;

  look->cpu_s += activity->step.cpu_s;
  look->queued_s += activity->step.queued_s;
  /* A shell that only waits may be free to run where its programs may not. */
  if ((activity->n_running > 0 ||
       activity->step.cpu_s + activity->step.queued_s > BUSY_SHARE * look->elapsed_s) &&
      sched_getaffinity (process->pid, sizeof cpus, &cpus) == 0)
    CPU_OR (&look->cpus, &look->cpus, &cpus);
  if (activity->rank == HELM_NO_RANK)
    return;
  self->evidence->unprofiled |= activity->profile && helm_profile_is_refused (activity->profile);
  /* It takes some work to tell that a rank has begun to work. */
  if (activity->under_way)
    look->working_s = MAX (look->working_s, look->elapsed_s);
  if (activity->under_way && !self->working)
    look->working_s = MAX (look->working_s, helm_activity_guess_work_s (activity));
  if (!self->traffic)
    return;
  self->evidence->own_traffic_bytes += (double) activity->step.traffic_bytes;
  helm_traffic_visit (self->traffic, process);
}

static void
look_at (const HelmMember *process, gpointer data)
{
  Look *look = data;
  HelmObserver *self = look->observer;
  HelmActivity *activity = g_hash_table_lookup (self->activities, GINT_TO_POINTER (process->pid));
  Rank *rank;

  if (activity && activity->start_ticks == process->start_ticks)
    g_hash_table_steal (self->activities, GINT_TO_POINTER (process->pid));
  else
    activity = helm_activity_new (process);
  g_hash_table_insert (look->activities, GINT_TO_POINTER (process->pid), activity);
  if (helm_is_launcher (process->name))
    {
      if (!look->launcher && self->share->launch->lead && !g_str_equal (process->name, "qrsh"))
        look->launcher = process->pid;
      return;
    }
  if (process->state == 'Z')
    return;
  helm_activity_update (activity, process, look->elapsed_s);
  add_to_look (look, activity, process);
  if (!(rank = ensure_rank (self, activity->rank)))
    return;
  add_to_rank (rank, activity, process);
  look->waiting |= helm_activity_collect (activity, process, &rank->evidence);
  if (activity->pulse)
    g_ptr_array_add (self->pulses, activity->pulse);
}

static void
settle_rank (gpointer number, gpointer value, gpointer data)
{
  Rank *rank = value;
  HelmRankEvidence sums = rank->evidence;

  sums.alive_s += rank->step_s;
  sums.dozing_s += rank->dozed ? rank->step_s : 0;
  if (rank->n_blocked > 0)
    {
      sums.blocked_s += rank->step_s * rank->n_blocked / (rank->n_blocked + rank->n_running);
      sums.n_blocked++;
    }
  else if (rank->n_running == 0 && !rank->dozed)
    sums.resting_s += rank->step_s;
  sums.resident_bytes = MAX (sums.resident_bytes, rank->resident_bytes);
  sums.swapped_bytes = MAX (sums.swapped_bytes, rank->swapped_bytes);
  *rank = (Rank){ sums };
}

static GHashTable *
new_activities (void)
{
  return g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) helm_activity_free);
}

/* A mean over the time that it wanted a processor, since a job may bind itself only once it has started. */
static void
count_cpus (HelmObserver *self, const Look *look)
{
  double ready_s = look->cpu_s + look->queued_s;

  if (CPU_COUNT (&look->cpus) == 0 || ready_s <= 0)
    return;
  self->ready_s += ready_s;
  self->mean_cpus += (CPU_COUNT (&look->cpus) - self->mean_cpus) * ready_s / self->ready_s;
  self->evidence->n_cpus = lround (self->mean_cpus);
}

static void
take_look (HelmObserver *self, double elapsed_s)
{
  HelmHostEvidence *evidence = self->evidence;
  Look look = { self, new_activities (), elapsed_s };

  if (self->traffic)
    helm_traffic_begin (self->traffic, self->waiting);
  g_ptr_array_set_size (self->pulses, 0);
  helm_tree_walk (look_at, &look);
  if (self->traffic)
    helm_traffic_end (self->traffic, &self->confines, elapsed_s, evidence);
  g_hash_table_unref (self->activities);
  self->activities = look.activities;
  g_hash_table_foreach (self->ranks, settle_rank, NULL);

  evidence->watched_s += elapsed_s;
  count_cpus (self, &look);
  evidence->n_launches += look.launcher && look.launcher != self->launcher;
  evidence->launched_s += look.launcher ? elapsed_s : 0;
  evidence->working_s += look.working_s;
  self->launcher = look.launcher;
  self->working = look.working_s > 0;
  self->waiting = look.waiting;
  /* Reading all of /proc is dear, so it is done only where there is something to explain. */
  if (evidence->watched_s > CONTESTED_AGE_S &&
      look.queued_s > CONTESTED_SHARE * MAX (look.cpu_s + look.queued_s, elapsed_s))
    helm_rivals_look (self->rivals, self->activities, elapsed_s, evidence);
  else
    helm_rivals_pause (self->rivals);
}

static void
add_row (gpointer number, gpointer rank, gpointer rows)
{
  helm_table_builder_add (rows, &((const Rank *) rank)->evidence);
}

static void
publish (const HelmObserver *self)
{
  g_autoptr (GVariant) fields = g_variant_ref_sink (helm_host_evidence_pack (self->evidence));
  g_auto (GVariantDict) dict = G_VARIANT_DICT_INIT (fields);
  HelmTableBuilder *rows = helm_table_builder_new (helm_rank_evidence_type ());
  g_autoptr (GVariant) whole = NULL;

  g_hash_table_foreach (self->ranks, add_row, rows);
  g_variant_dict_insert_value (&dict, "ranks", helm_table_builder_end (rows));
  whole = g_variant_ref_sink (g_variant_dict_end (&dict));
  g_clear_pointer (&self->share->report->evidence, g_bytes_unref);
  self->share->report->evidence = g_variant_get_data_as_bytes (whole);
}

static double
take_elapsed_s (HelmObserver *self)
{
  gint64 before_ms = self->looked_ms;

  self->looked_ms = helm_boot_clock_ms ();
  return (double) (self->looked_ms - before_ms) / 1000;
}

static double
get_own_cpu_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static gint64
get_age_ms (const HelmObserver *self)
{
  return helm_boot_clock_ms () - self->share->started_ms;
}

/* Calls @func after @wanted_ms, or when the job is old enough to afford the @spent_ms of CPU time. */
static guint
schedule (HelmObserver *self, GSourceOnceFunc func, gint64 wanted_ms, double spent_ms)
{
  double cpu_share = self->confines.cpu_group ? MIN (self->confines.quota_cores, 1) : 1;
  gint64 pause_ms = MAX (wanted_ms, lround (spent_ms * AGE_PER_CPU / cpu_share) - get_age_ms (self));

  /* A steady beat could keep step with the program's own. */
  return g_timeout_add_once ((guint) ((double) pause_ms * g_random_double_range (0.8, 1.2)), func, self);
}

static void on_peek_due (gpointer data);

/* @pause_ms is between two peeks at the same rank. */
static void
schedule_peek (HelmObserver *self, gint64 pause_ms)
{
  if (self->pulses->len > 0 && !self->peek_id && !helm_share_is_halted (self->share))
    self->peek_id = schedule (self, on_peek_due, MAX (pause_ms / self->pulses->len, 2),
                              self->peek_spent_ms - PEEK_CREDIT_MS);
}

/* One rank at a time, because the others would soon be found waiting for one that this has displaced. */
static void
on_peek_due (gpointer data)
{
  HelmObserver *self = data;
  double before_ms = get_own_cpu_ms ();
  gint64 pause_ms = CLAMP (get_age_ms (self) / PEEKS_PER_AGE, SHORTEST_PEEK_PAUSE_MS, LONGEST_PEEK_PAUSE_MS);
  HelmPeekOutcome outcome;

  self->peek_id = 0;
  if (self->share->ending || self->pulses->len == 0)
    return;
  outcome = helm_pulse_peek (self->pulses->pdata[g_random_int_range (0, (gint32) self->pulses->len)]);
  if (outcome == HELM_PEEK_IN_THE_WAY)
    helm_pulse_step_aside ();
  self->peek_spent_ms += get_own_cpu_ms () - before_ms;
  /* Where ranks share processors, most peeks miss. */
  schedule_peek (self, outcome == HELM_PEEK_MISSED ? SHORTEST_PEEK_PAUSE_MS : pause_ms);
}

static void
on_look_due (gpointer data)
{
  HelmObserver *self = data;
  double before_ms = get_own_cpu_ms ();

  self->look_id = 0;
  if (self->share->ending)
    return;
  if (helm_share_is_halted (self->share))
    {
      self->evidence->halted_s += take_elapsed_s (self);
      helm_rivals_pause (self->rivals);
    }
  else
    take_look (self, take_elapsed_s (self));
  publish (self);
  self->spent_ms += get_own_cpu_ms () - before_ms;
  self->look_id = schedule (self, on_look_due,
                            CLAMP (get_age_ms (self) / LOOKS_PER_AGE, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS),
                            self->spent_ms - CPU_CREDIT_MS);
  schedule_peek (self, SHORTEST_PEEK_PAUSE_MS);
}

HelmPursuit
helm_observer_get_pursuit (const HelmMember *process, gpointer observer)
{
  const HelmObserver *self = observer;
  const HelmActivity *activity = g_hash_table_lookup (self->activities, GINT_TO_POINTER (process->pid));

  return activity && activity->start_ticks == process->start_ticks ? activity->pursuit : HELM_PURSUIT_UNKNOWN;
}

void
helm_observer_start (HelmShare *share)
{
  HelmObserver *self;

  if (share->observer)
    return;
  self = share->observer = g_new0 (HelmObserver, 1);
  self->share = share;
  self->evidence = helm_host_evidence_new ();
  self->activities = new_activities ();
  self->pulses = g_ptr_array_new ();
  self->ranks = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->rivals = helm_rivals_new ("/proc");
  self->traffic = share->n_hosts > 1 ? helm_traffic_new () : NULL;
  self->looked_ms = share->started_ms;
  helm_confines_read (&self->confines, "/proc", "/sys");
  self->evidence->quota_cores = self->confines.quota_cores;
  self->look_id = g_timeout_add_once (FIRST_LOOK_MS, on_look_due, self);
}

void
helm_observer_stop (HelmShare *share)
{
  g_autofree HelmObserver *self = g_steal_pointer (&share->observer);

  if (!self)
    return;
  /* The last phase went on until the end. The ranks' own sums cover only what was seen. */
  if (self->evidence->watched_s > 0)
    {
      double rest_s = take_elapsed_s (self);

      self->evidence->launched_s += self->launcher ? rest_s : 0;
      self->evidence->working_s += self->working ? rest_s : 0;
      publish (self);
    }
  g_clear_handle_id (&self->look_id, g_source_remove);
  g_clear_handle_id (&self->peek_id, g_source_remove);
  g_clear_pointer (&self->traffic, helm_traffic_free);
  helm_rivals_free (self->rivals);
  helm_confines_clear (&self->confines);
  g_hash_table_unref (self->activities);
  g_ptr_array_unref (self->pulses);
  g_hash_table_unref (self->ranks);
  helm_host_evidence_free (self->evidence);
}
