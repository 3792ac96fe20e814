/* docs/diagnosis.md gives each rule with its thresholds. */
#include "config.h"

#include "backend/diagnosis/causes.h"
#include "backend/diagnosis/timesheet.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define SHORTEST_WATCH_S 0.8
#define NOTABLE_LOSS 0.2
#define COLLECTOR_WORK 0.1 /* of a worker's */
#define CROWDED_CORES 1.4
#define RIVAL_CPU 0.25 /* of the job's own */
/* Every host has programs that use less. */
#define LEAST_RIVAL_CORES 0.02
#define LEAST_RIVAL_CPU_S 0.1
#define SLOWER_THAN_PEERS 0.8
#define SLOWER_THAN_USUAL 0.6
#define STORAGE_SHARE 0.3
#define LEAST_BLOCKED_LOOKS 3
#define PAGING_FAULTS_PER_S 20
#define THRASHING_FAULTS_PER_S 1000
#define PAGING_SHARE 0.15
#define PAGE_BYTES 4096
#define WAITING_SHARE 0.35
#define BACKLOG_SHARE 0.2
#define START_UP_SHARE 0.5
#define MANY_LAUNCHES 3

typedef struct
{
  const HelmCase *facts;
  HelmDiagnosis *result;
  GArray *sheets;               /* HelmTimesheet of everything that ran, by rank */
  guint first_rank;             /* the index of the first that is an MPI rank */
  const char *unexplained_host; /* where it lacked processors most, with no rival in sight; or NULL */
  double unexplained_loss;
  HelmClue clue;
} Inquiry;

/* What a job's processes on one host add up to. Rates are in cores. */
typedef struct
{
  double span_s;
  double wanted;
  double got;
  double cores; /* that it may use */
  guint n_ranks;
} Appetite;

static const HelmTimesheet *
get_sheet (const Inquiry *self, guint index)
{
  return &g_array_index (self->sheets, HelmTimesheet, index);
}

static int
percent (double share)
{
  return (int) lround (100 * CLAMP (share, 0, 1));
}

static HelmFinding *
find_finding (const Inquiry *self, const char *cause)
{
  for (guint i = 0; i < self->result->findings->len; i++)
    if (g_str_equal (((const HelmFinding *) self->result->findings->pdata[i])->cause, cause))
      return self->result->findings->pdata[i];
  return NULL;
}

/* Takes @summary and @evidence. Of one cause on several hosts, the worst is told and the others are listed.
 */
static void
report (Inquiry *self, const char *cause, const char *hosts, double share, char *summary, char *evidence,
        const char *advice)
{
  HelmFinding *known = find_finding (self, cause);
  HelmFinding *finding = helm_finding_new ();
  HelmFinding *lesser;
  char *all;

  *finding = (HelmFinding){ g_strdup (cause),  summary,          evidence,
                            g_strdup (advice), g_strdup (hosts), CLAMP (share, 0, 1) };
  g_ptr_array_add (self->result->findings, finding);
  if (!known)
    return;
  lesser = known->share < finding->share ? known : finding;
  finding = lesser == known ? finding : known;
  all = g_strjoin (",", finding->hosts, lesser->hosts, NULL);
  g_free (finding->hosts);
  finding->hosts = all;
  g_ptr_array_remove (self->result->findings, lesser);
}

/* Processors */

static Appetite
measure_appetite (const Inquiry *self, const HelmHostEvidence *host)
{
  Appetite sum = { .cores = (double) host->n_cpus };

  for (guint i = 0; i < self->sheets->len; i++)
    if (get_sheet (self, i)->host == host)
      {
        const HelmRankEvidence *seen = get_sheet (self, i)->seen;

        sum.span_s = MAX (sum.span_s, seen->alive_s - seen->dozing_s);
        sum.wanted += seen->cpu_s + seen->queued_s;
        sum.got += seen->cpu_s;
        sum.n_ranks += seen->rank != HELM_NO_RANK;
      }
  sum.wanted /= MAX (sum.span_s, SHORTEST_WATCH_S);
  sum.got /= MAX (sum.span_s, SHORTEST_WATCH_S);
  if (host->quota_cores > 0)
    sum.cores = MIN (sum.cores, host->quota_cores);
  return sum;
}

static void
check_threads (Inquiry *self, const HelmHostEvidence *host, const Appetite *appetite)
{
  double cores = ceil (appetite->cores);

  if (cores == 0 || appetite->wanted < CROWDED_CORES * cores)
    return;
  report (
      self, "oversubscription", host->host, 1 - cores / appetite->wanted,
      g_strdup_printf (_ ("It runs more threads than it has cores on %s."), host->host),
      g_strdup_printf (ngettext ("On average %.1f threads were ready to run, on %d core.",
                                 "On average %.1f threads were ready to run, on %d cores.", (gulong) cores),
                       appetite->wanted, (int) cores),
      appetite->n_ranks > cores
          ? _ ("Start fewer ranks on each host, or give the host no more slots than it has cores.")
          : _ ("Limit the threads, as with OMP_NUM_THREADS, or bind the job to more cores."));
}

static void
check_rivals (Inquiry *self, const HelmHostEvidence *host, const Appetite *appetite)
{
  double due = MIN (appetite->wanted, appetite->cores);
  double loss = due > 0 ? (1 - appetite->got / due) * MIN (appetite->wanted, 1) : 0;
  double rivals = host->contested_s > 0 ? host->rivals_cpu_s / host->contested_s : 0;

  if (loss < NOTABLE_LOSS)
    return;
  if (host->rival && rivals >= MAX (RIVAL_CPU * appetite->got, LEAST_RIVAL_CORES) &&
      host->rivals_cpu_s >= LEAST_RIVAL_CPU_S && host->contested_s >= NOTABLE_LOSS * appetite->span_s)
    report (self, "other-load", host->host, loss,
            g_strdup_printf (_ ("Other programs take its processors on %s."), host->host),
            g_strdup_printf (
                _ ("It got %.2f of the %.2f cores that it could have used. Other programs used %.2f, "
                   "“%s” the most."),
                appetite->got, due, rivals, host->rival),
            _ ("End those programs, or keep jobs off busy hosts with a queue’s load_thresholds."));
  else if (loss > self->unexplained_loss)
    {
      self->unexplained_loss = loss;
      self->unexplained_host = host->host;
    }
}

/* Memory and storage. Time without a processor is left out, so that other load hides neither. */

static double
get_unhindered_s (const HelmTimesheet *sheet)
{
  return MAX (helm_timesheet_get_busy_s (sheet) - sheet->queued_s + sheet->spinning_s, SHORTEST_WATCH_S);
}

/* Reading a mapped file once also makes major faults, but no more than there are pages in memory. */
static gboolean
is_paging (const HelmTimesheet *sheet)
{
  const HelmRankEvidence *seen = sheet->seen;
  double faults_per_s = (double) seen->major_faults / get_unhindered_s (sheet);

  return (seen->swapped_bytes > 0 || seen->major_faults * PAGE_BYTES > seen->resident_bytes) &&
         (faults_per_s >= THRASHING_FAULTS_PER_S ||
          (faults_per_s >= PAGING_FAULTS_PER_S &&
           sheet->blocked_s >= PAGING_SHARE * get_unhindered_s (sheet)));
}

static void
check_storage (Inquiry *self, const HelmHostEvidence *host)
{
  const HelmTimesheet *worst = NULL;
  double share = 0;

  for (guint i = 0; i < self->sheets->len; i++)
    {
      const HelmTimesheet *sheet = get_sheet (self, i);
      double own = sheet->blocked_s / get_unhindered_s (sheet);

      if (sheet->host == host && own >= share &&
          (is_paging (sheet) || (own >= STORAGE_SHARE && sheet->seen->n_blocked >= LEAST_BLOCKED_LOOKS)))
        {
          worst = sheet;
          share = own;
        }
    }
  if (worst && is_paging (worst))
    {
      g_autofree char *resident = helm_format_memory ((double) worst->seen->resident_bytes);
      g_autofree char *swapped = helm_format_memory ((double) worst->seen->swapped_bytes);

      report (
          self, "swapping", host->host, share,
          g_strdup_printf (_ ("It is swapping on %s: its memory is fetched from disk again and again."),
                           host->host),
          g_strdup_printf (_ ("It fetched pages %d times a second, and waited for them %d%% of the time. It "
                              "had up to %s in memory and %s in swap."),
                           (int) ((double) worst->seen->major_faults / get_unhindered_s (worst)),
                           percent (share), resident, swapped),
          _ ("Ask for the memory that it needs with -l mem_free, or spread it over more hosts."));
    }
  else if (worst)
    report (
        self, "storage", host->host, share, g_strdup_printf (_ ("It waits for storage on %s."), host->host),
        g_strdup_printf (_ ("It was blocked on a disk or a file server %d%% of the time."), percent (share)),
        _ ("Keep working files in $TMPDIR, write in larger pieces, and sync less often."));
}

/* Ranks */

/* A quota makes a host slower, but not the CPU time that it gives. */
static double
get_core_speed (const HelmHostEvidence *host)
{
  return host->speed / (host->quota_cores > 0 ? MIN (host->quota_cores, 1) : 1);
}

static gboolean
are_speeds_known (const Inquiry *self)
{
  for (guint i = 0; i < self->facts->n_parts; i++)
    if (self->facts->parts[i].host->speed <= 0)
      return FALSE;
  return TRUE;
}

/* Sleep counts as work only where that is what ranks are waited for, as when they wait for a device. A rank 0
 * that sleeps between its workers' requests holds nobody up. */
static gboolean
does_sleep_count (const Inquiry *self)
{
  const HelmTimesheet *first = get_sheet (self, self->first_rank);
  double idle_s = 0, busy_s = 0, n = self->sheets->len - self->first_rank - 1;

  for (guint i = self->first_rank + 1; i < self->sheets->len; i++)
    {
      idle_s += get_sheet (self, i)->idle_s;
      busy_s += helm_timesheet_get_busy_s (get_sheet (self, i));
    }
  return idle_s > busy_s / 2 || first->idle_s > 2 * busy_s / n;
}

typedef struct
{
  const HelmTimesheet *laggard; /* the one that the others wait for */
  const HelmTimesheet *lightest;
  double span_s;
  double laggard_busy_s;
  double lightest_busy_s;
  double mean_busy_s;
  double laggard_work; /* these two are in seconds times speed */
  double mean_work;
  const HelmHostEvidence *fastest;
} Balance;

/* Hosts report at different moments. A rank whose host is behind is taken to have gone on as it was. */
static void
catch_up (const Inquiry *self, double *busy_s, double *work)
{
  double watched_s = 0, alive_s = 0;

  for (guint i = self->first_rank; i < self->sheets->len; i++)
    {
      watched_s = MAX (watched_s, get_sheet (self, i)->host->watched_s);
      alive_s = MAX (alive_s, get_sheet (self, i)->seen->alive_s);
    }
  for (guint i = self->first_rank; i < self->sheets->len; i++)
    {
      const HelmTimesheet *sheet = get_sheet (self, i);
      double awake_s = sheet->seen->alive_s - sheet->seen->dozing_s;
      double unseen_s = MIN (watched_s - sheet->host->watched_s, alive_s - sheet->seen->alive_s);

      busy_s[i] += awake_s > 0 ? busy_s[i] * unseen_s / awake_s : unseen_s;
      work[i] += awake_s > 0 ? work[i] * unseen_s / awake_s : 0;
    }
}

static Balance
weigh_ranks (const Inquiry *self)
{
  guint first = self->first_rank, n = self->sheets->len;
  g_autofree double *busy_s = g_new0 (double, n);
  g_autofree double *work = g_new0 (double, n);
  gboolean with_sleep = does_sleep_count (self), with_speed = are_speeds_known (self);
  Balance sum = { 0 };
  double workers_work = 0;
  guint laggard, lightest;

  for (guint i = first; i < n; i++)
    {
      const HelmTimesheet *sheet = get_sheet (self, i);

      busy_s[i] = helm_timesheet_get_busy_s (sheet);
      work[i] = (sheet->work_cpu_s + (with_sleep ? sheet->idle_s : 0)) *
                (with_speed ? get_core_speed (sheet->host) : 1);
    }
  catch_up (self, busy_s, work);
  for (guint i = first + 1; i < n; i++)
    workers_work += work[i];
  if (get_sheet (self, first)->seen->rank == 0 &&
      work[first] < COLLECTOR_WORK * workers_work / (n - first - 1))
    first++;
  laggard = lightest = first;
  sum.fastest = get_sheet (self, first)->host;
  for (guint i = first; i < n; i++)
    {
      const HelmTimesheet *sheet = get_sheet (self, i);

      laggard = busy_s[i] >= busy_s[laggard] ? i : laggard;
      lightest = busy_s[i] < busy_s[lightest] ? i : lightest;
      if (sheet->host->speed > sum.fastest->speed)
        sum.fastest = sheet->host;
      sum.span_s = MAX (sum.span_s, sheet->seen->alive_s - sheet->seen->dozing_s);
      sum.mean_busy_s += busy_s[i] / (n - first);
      sum.mean_work += work[i] / (n - first);
    }
  sum.laggard = get_sheet (self, laggard);
  sum.laggard_busy_s = busy_s[laggard];
  sum.laggard_work = work[laggard];
  sum.lightest = get_sheet (self, lightest);
  sum.lightest_busy_s = busy_s[lightest];
  return sum;
}

static void
check_balance (Inquiry *self)
{
  Balance ranks = weigh_ranks (self);
  const HelmHostEvidence *host = ranks.laggard->host;
  double busy_s = ranks.laggard_busy_s;
  double loss = (busy_s - ranks.mean_busy_s) / MAX (ranks.span_s, SHORTEST_WATCH_S);
  int rank = (int) ranks.laggard->seen->rank;

  if (loss < NOTABLE_LOSS)
    return;
  if (host->speed > 0 && host->speed <= SLOWER_THAN_PEERS * ranks.fastest->speed)
    report (self, "slow-host", host->host, loss,
            g_strdup_printf (_ ("%s is slow, and the other ranks wait for it."), host->host),
            g_strdup_printf (
                _ ("Its speed is %.0f, against %.0f on %s. Rank %d there was busy for %.1f s, and the "
                   "average rank for %.1f s."),
                host->speed, ranks.fastest->speed, ranks.fastest->host, rank, busy_s, ranks.mean_busy_s),
            _ ("Leave the host out, as with -l speed, or have the program hand out its work on request."));
  if (ranks.mean_work > 0 && ranks.mean_work <= (1 - NOTABLE_LOSS) * ranks.laggard_work)
    report (self, "imbalance", host->host, loss,
            g_strdup_printf (_ ("The ranks are out of balance: the others wait for rank %d on %s."), rank,
                             host->host),
            g_strdup_printf (
                _ ("It did %.1f times the average work. It was busy for %.1f s, and rank %d for only "
                   "%.1f s of %.1f s, although a waiting rank may show full CPU use."),
                ranks.laggard_work / ranks.mean_work, busy_s, (int) ranks.lightest->seen->rank,
                ranks.lightest_busy_s, ranks.span_s),
            rank == 0 ? _ ("Share out what rank 0 does alone, or use fewer ranks.")
                      : _ ("Divide the work more evenly, or hand it out in small pieces on request."));
}

/* Where all of a job's hosts are slow, no rank waits for another. */
static void
check_speed (Inquiry *self)
{
  const HelmHostEvidence *fastest = self->facts->parts[0].host;
  double usual = self->facts->usual_speed, ready_s = 0, span_s = SHORTEST_WATCH_S;

  for (guint i = 0; i < self->sheets->len; i++)
    {
      const HelmTimesheet *sheet = get_sheet (self, i);

      fastest = sheet->host->speed > fastest->speed ? sheet->host : fastest;
      ready_s = MAX (ready_s, sheet->computing_s + sheet->queued_s);
      span_s = MAX (span_s, sheet->seen->alive_s);
    }
  if (find_finding (self, "slow-host") || !are_speeds_known (self) ||
      fastest->speed > SLOWER_THAN_USUAL * usual || ready_s < span_s / 2)
    return;
  report (
      self, "slow-host", fastest->host, (1 - fastest->speed / usual) * ready_s / span_s,
      g_strdup_printf (_ ("%s is slower than most of the grid’s hosts."), fastest->host),
      g_strdup_printf (_ ("Its speed is %.0f, against a usual %.0f, and the job computes %d%% of the time."),
                       fastest->speed, usual, percent (ready_s / span_s)),
      _ ("Ask for faster hosts with -l speed."));
}

/* The network */

static const HelmHostEvidence *
find_backlog (const Inquiry *self)
{
  const HelmHostEvidence *worst = NULL;

  for (guint i = 0; i < self->facts->n_parts; i++)
    {
      const HelmHostEvidence *host = self->facts->parts[i].host;

      if (host->backlog_peer && host->backlog_s >= BACKLOG_SHARE * MAX (host->working_s, SHORTEST_WATCH_S) &&
          (!worst || host->backlog_s > worst->backlog_s))
        worst = host;
    }
  return worst;
}

/* The host with most traffic that is not the job's, if that is the greater part and could fill a link. */
static const HelmHostEvidence *
find_crowd (const Inquiry *self)
{
  const HelmHostEvidence *worst = NULL;
  double most = self->facts->link.from ? self->facts->link.bytes_per_s / 4 : 1e5;

  for (guint i = 0; i < self->facts->n_parts; i++)
    {
      const HelmHostEvidence *host = self->facts->parts[i].host;
      double others = (host->host_traffic_bytes - 2 * host->own_traffic_bytes) / MAX (host->watched_s, 1e-3);

      if (others > most)
        {
          worst = host;
          most = others;
        }
    }
  return worst;
}

static char *
format_rate (double bytes, double seconds)
{
  return helm_format_memory (bytes / MAX (seconds, 1e-3));
}

static void
report_link (Inquiry *self, double waiting, const HelmHostEvidence *backlog)
{
  const HelmCaseLink *link = &self->facts->link;
  const HelmHostEvidence *crowd = find_crowd (self);
  const char *from = self->facts->parts[0].host->host, *to = self->facts->parts[1].host->host;
  const char *advice = _ ("Probe the link. Use hosts that are closer together, or fewer of them.");
  g_autofree char *first = NULL, *second = NULL, *hosts = NULL;
  char *summary, *evidence;

  if (backlog || link->from)
    {
      from = backlog && (crowd || !link->slow) ? backlog->host : link->from;
      to = backlog && (crowd || !link->slow) ? backlog->backlog_peer : link->to;
    }
  if (crowd)
    {
      to = g_str_equal (to, crowd->host) ? from : to;
      from = crowd->host;
      first = format_rate (crowd->host_traffic_bytes, crowd->watched_s);
      second = format_rate (crowd->own_traffic_bytes, crowd->watched_s);
      summary = g_strdup_printf (_ ("The link of %s is crowded with other programs’ traffic."), from);
      evidence = g_strdup_printf (_ ("The ranks waited for messages %d%% of the time. The link carried %s a "
                                     "second, of which the job’s part was %s at most."),
                                  percent (waiting), first, second);
      advice = _ ("End the other transfers, or use other hosts.");
    }
  else if (link->slow)
    {
      first = format_rate (link->bytes_per_s, 1);
      second = format_rate (link->usual_bytes_per_s, 1);
      summary = g_strdup_printf (_ ("The link between %s and %s is slow."), from, to);
      evidence =
          g_strdup_printf (_ ("The ranks waited for messages %d%% of the time. The network map gives the "
                              "link %s a second and a latency of %.0f µs, where %s and %.0f µs are usual."),
                           percent (waiting), first, link->latency_us, second, link->usual_latency_us);
    }
  else if (backlog)
    {
      first = format_rate (backlog->host_traffic_bytes, backlog->working_s);
      summary = g_strdup_printf (_ ("The link between %s and %s is too slow for its messages."), from, to);
      evidence =
          g_strdup_printf (_ ("The ranks waited for messages %d%% of the time. Data was queued for the link "
                              "%d%% of the time, while it carried %s a second."),
                           percent (waiting), percent (backlog->backlog_s / backlog->working_s), first);
    }
  else
    {
      summary = g_strdup (_ ("All ranks wait for messages, most likely for the network’s latency."));
      evidence = g_strdup_printf (
          _ ("The ranks waited %d%% of the time, although none lacked a processor and no data was queued."),
          percent (waiting));
      advice = _ ("Probe the link. Send fewer and larger messages, or keep the job on one host.");
    }
  hosts = g_strjoin (",", from, to, NULL);
  report (self, "link", hosts, waiting, summary, evidence, advice);
}

/* Where there is no processor to spare, a peek holds one rank up, and closely coupled ones wait for it. */
static gboolean
may_peeks_mislead (const Inquiry *self)
{
  for (guint i = 0; self->clue == HELM_CLUE_PEEKS && i < self->facts->n_parts; i++)
    {
      const HelmHostEvidence *host = self->facts->parts[i].host;
      guint n_ranks = measure_appetite (self, host).n_ranks;

      if (host->unprofiled && n_ranks > 1 && n_ranks >= host->n_cpus)
        return TRUE;
    }
  return FALSE;
}

/* If some rank works while the others wait, it is that rank that they wait for. */
static void
check_messages (Inquiry *self)
{
  const HelmHostEvidence *backlog = find_backlog (self);
  double least = 1, mean = 0, queued = 0;
  gboolean proven;

  for (guint i = self->first_rank; i < self->sheets->len; i++)
    {
      const HelmRankEvidence *seen = get_sheet (self, i)->seen;
      double waiting =
          get_sheet (self, i)->spinning_s / MAX (seen->alive_s - seen->dozing_s, SHORTEST_WATCH_S);

      least = MIN (least, waiting);
      mean += waiting / (self->sheets->len - self->first_rank);
      queued = MAX (queued, seen->queued_s / MAX (seen->cpu_s + seen->queued_s, SHORTEST_WATCH_S));
    }
  if ((backlog && !find_finding (self, "imbalance") && !find_finding (self, "slow-host") ? mean : least) <
      WAITING_SHARE)
    return;
  proven = self->facts->n_parts > 1 && (backlog || self->facts->link.slow || find_crowd (self));
  /* Ranks that take turns on their processors wait for each other on any network. */
  if (!proven && queued >= NOTABLE_LOSS)
    return;
  if (!proven && may_peeks_mislead (self))
    {
      self->result->partial = TRUE;
      g_ptr_array_add (
          self->result->remarks,
          g_strdup (_ ("The ranks either wait much or exchange messages very often. To tell which, run "
                       "“sysctl kernel.perf_event_paranoid=2” on the hosts.")));
    }
  else if (self->facts->n_parts > 1)
    report_link (self, mean, backlog);
  else if (self->facts->n_hosts == 1)
    g_ptr_array_add (
        self->result->remarks,
        g_strdup_printf (_ ("The ranks spent %d%% of their time in MPI, though they share one host. "
                            "Fewer ranks may be as fast."),
                         percent (mean)));
}

/* Every job begins with start-up, so a running one is judged only once it has started mpirun several times.
 */
static void
check_start_up (Inquiry *self)
{
  const HelmHostEvidence *lead = self->facts->parts[0].host;
  double elapsed_s = self->facts->elapsed_s - lead->halted_s, working_s = 0, start_up_s;

  for (guint i = 0; i < self->facts->n_parts; i++)
    working_s = MAX (working_s, self->facts->parts[i].host->working_s);
  start_up_s = MIN (lead->launched_s - working_s, elapsed_s);
  if (start_up_s <= START_UP_SHARE * elapsed_s ||
      (!self->facts->succeeded && lead->n_launches < MANY_LAUNCHES))
    return;
  report (self, "start-up", NULL, start_up_s / elapsed_s,
          g_strdup (_ ("Starting MPI takes longer than the work.")),
          g_strdup_printf (_ ("Of %.2f s, about %.2f s went on starting and ending the ranks."), elapsed_s,
                           start_up_s),
          lead->n_launches >= MANY_LAUNCHES ? _ ("Do more work in each run of mpirun, and run it less often.")
                                            : _ ("Use fewer ranks, or give each run more work."));
  self->result->judged = TRUE;
}

/* The whole */

static int
compare_sheets (gconstpointer a, gconstpointer b)
{
  gint64 first = ((const HelmTimesheet *) a)->seen->rank, second = ((const HelmTimesheet *) b)->seen->rank;

  return (first > second) - (first < second);
}

/* Peeks are used for all ranks or for none, since one without them would seem to be the busiest. */
static HelmClue
choose_clue (const HelmCase *facts)
{
  for (guint i = 0; i < facts->n_parts; i++)
    for (gsize j = 0; j < facts->parts[i].ranks->n_rows; j++)
      if (helm_rank_is_opaque (facts->parts[i].host,
                               helm_table_row (facts->parts[i].ranks, HelmRankEvidence, j)))
        return facts->n_hosts > 1 ? HELM_CLUE_KERNEL_TIME : HELM_CLUE_NONE;
  return HELM_CLUE_PEEKS;
}

static void
fill_sheets (Inquiry *self)
{
  self->clue = choose_clue (self->facts);
  for (guint i = 0; i < self->facts->n_parts; i++)
    {
      const HelmCasePart *part = &self->facts->parts[i];

      for (gsize j = 0; j < part->ranks->n_rows; j++)
        {
          const HelmRankEvidence *seen = helm_table_row (part->ranks, HelmRankEvidence, j);
          HelmTimesheet sheet = helm_timesheet_fill (part->host, seen, self->clue);

          if (!(seen->alive_s > 0))
            continue;
          g_array_append_val (self->sheets, sheet);
          self->first_rank += seen->rank < 0;
        }
    }
  g_array_sort (self->sheets, compare_sheets);
}

/* Beside ranks, the script that only waits for mpirun is of no interest. */
static void
list_times (Inquiry *self)
{
  for (guint i = self->first_rank < self->sheets->len ? self->first_rank : 0; i < self->sheets->len; i++)
    {
      const HelmTimesheet *sheet = get_sheet (self, i);
      double all_s = sheet->seen->alive_s;
      HelmRankTime time = { sheet->seen->rank,          sheet->host->host,
                            sheet->computing_s / all_s, (sheet->spinning_s + sheet->seen->dozing_s) / all_s,
                            sheet->queued_s / all_s,    sheet->blocked_s / all_s,
                            sheet->idle_s / all_s };

      g_array_append_val (self->result->times, time);
    }
}

static void
check_all (Inquiry *self)
{
  for (guint i = 0; i < self->facts->n_parts; i++)
    {
      const HelmHostEvidence *host = self->facts->parts[i].host;
      Appetite appetite = measure_appetite (self, host);

      check_threads (self, host, &appetite);
      check_rivals (self, host, &appetite);
      check_storage (self, host);
    }
  if (self->sheets->len >= self->first_rank + 2)
    {
      check_balance (self);
      check_messages (self);
      self->result->partial |= self->clue != HELM_CLUE_PEEKS;
    }
  check_speed (self);
  if (self->unexplained_host)
    g_ptr_array_add (
        self->result->remarks,
        g_strdup_printf (_ ("On %s it waited for a processor %d%% of the time, but no program that "
                            "can be seen there accounts for that."),
                         self->unexplained_host, percent (self->unexplained_loss)));
  if (self->result->partial && self->clue != HELM_CLUE_PEEKS)
    g_ptr_array_add (
        self->result->remarks,
        g_strdup (
            _ ("The ranks were sampled too little to tell those that wait from those that compute, so an "
               "imbalance or a slow link may go unseen. A longer run may help, and “sysctl "
               "kernel.perf_event_paranoid=2” on the hosts does.")));
}

static int
compare_costs (gconstpointer a, gconstpointer b)
{
  double first = (*(HelmFinding *const *) a)->share, second = (*(HelmFinding *const *) b)->share;

  return (first < second) - (first > second);
}

HelmDiagnosis *
helm_diagnose (const HelmCase *facts)
{
  HelmDiagnosis *result = g_new (HelmDiagnosis, 1);
  g_autoptr (GArray) sheets = g_array_new (FALSE, FALSE, sizeof (HelmTimesheet));
  Inquiry self = { facts, result, sheets };

  *result =
      (HelmDiagnosis){ FALSE, FALSE, g_ptr_array_new_with_free_func ((GDestroyNotify) helm_finding_free),
                       g_ptr_array_new_with_free_func (g_free),
                       g_array_new (FALSE, FALSE, sizeof (HelmRankTime)) };
  if (facts->n_parts == 0)
    return result;
  fill_sheets (&self);
  result->judged = facts->parts[0].host->watched_s >= SHORTEST_WATCH_S;
  if (result->judged)
    {
      check_all (&self);
      list_times (&self);
    }
  check_start_up (&self);
  g_ptr_array_sort (result->findings, compare_costs);
  return result;
}

void
helm_diagnosis_free (HelmDiagnosis *self)
{
  g_ptr_array_unref (self->findings);
  g_ptr_array_unref (self->remarks);
  g_array_unref (self->times);
  g_free (self);
}
