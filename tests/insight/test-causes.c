/* Each case is a healthy job of 100 s, with two ranks on each of two hosts, and then one thing changed. */
#include "backend/diagnosis/causes.h"

#define RUN_S 100.0
#define N_HOSTS 2
#define N_RANKS 4

typedef struct
{
  HelmHostEvidence hosts[N_HOSTS];
  HelmRankEvidence ranks[N_RANKS];
  HelmTable tables[N_HOSTS];
  HelmCasePart parts[N_HOSTS];
  HelmCase facts;
} Job;

/* It spins for the rest of the run, and gets @cpu_share of a processor throughout. */
static void
set_rank (Job *job, int rank, double busy_s, double cpu_share)
{
  job->ranks[rank] = (HelmRankEvidence){ .rank = rank,
                                         .alive_s = RUN_S,
                                         .cpu_s = RUN_S * cpu_share,
                                         .queued_s = RUN_S * (1 - cpu_share),
                                         .main_cpu_s = RUN_S * cpu_share,
                                         .main_queued_s = RUN_S * (1 - cpu_share),
                                         .n_in_program = (gint64) (100 * busy_s),
                                         .n_in_mpi = (gint64) (100 * (RUN_S - busy_s)),
                                         .resident_bytes = 1 << 30 };
}

static void
set_busy (Job *job, double first_s, double second_s, double third_s, double fourth_s)
{
  const double busy_s[] = { first_s, second_s, third_s, fourth_s };

  for (int rank = 0; rank < N_RANKS; rank++)
    set_rank (job, rank, busy_s[rank], 1);
}

static void
put_to_sleep (Job *job, int rank, double asleep_s, double blocked_s)
{
  job->ranks[rank].cpu_s = job->ranks[rank].main_cpu_s = RUN_S - asleep_s - blocked_s;
  job->ranks[rank].resting_s = asleep_s;
  job->ranks[rank].blocked_s = blocked_s;
  job->ranks[rank].n_blocked = (gint64) blocked_s;
}

static void
make_healthy (Job *job)
{
  *job = (Job){ .facts = { job->parts, N_HOSTS, N_HOSTS, RUN_S + 1, TRUE, 100 } };
  for (gsize i = 0; i < N_HOSTS; i++)
    {
      job->hosts[i] = (HelmHostEvidence){ .host = (char *) (i ? "b" : "a"),
                                          .slots = 2,
                                          .speed = 100,
                                          .n_cpus = 2,
                                          .watched_s = RUN_S,
                                          .working_s = RUN_S };
      job->tables[i] = (HelmTable){ 2, job->ranks + 2 * i };
      job->parts[i] = (HelmCasePart){ &job->hosts[i], &job->tables[i] };
    }
  job->hosts[0].n_launches = 1;
  job->hosts[0].launched_s = RUN_S + 1;
  set_busy (job, 95, 90, 98, 92);
}

/* @wanted is "CAUSE@HOSTS ...", the costliest first. The job is healthy again afterwards. */
static void
check (Job *job, const char *wanted, guint n_remarks)
{
  g_autoptr (HelmDiagnosis) diagnosis = helm_diagnose (&job->facts);
  g_autoptr (GString) found = g_string_new (NULL);

  for (guint i = 0; i < diagnosis->findings->len; i++)
    {
      const HelmFinding *finding = diagnosis->findings->pdata[i];

      g_string_append_printf (found, "%s%s@%s", i ? " " : "", finding->cause,
                              finding->hosts ? finding->hosts : "");
      g_assert_true (finding->summary && finding->evidence && finding->advice);
    }
  g_assert_cmpstr (found->str, ==, wanted);
  g_assert_cmpuint (diagnosis->remarks->len, ==, n_remarks);
  for (guint i = 0; i < diagnosis->times->len; i++)
    {
      const HelmRankTime *time = &g_array_index (diagnosis->times, HelmRankTime, i);

      g_assert_cmpfloat_with_epsilon (
          time->computing + time->waiting + time->queued + time->blocked + time->idle, 1, 1e-9);
    }
  make_healthy (job);
}

static void
test_healthy (Job *job, gconstpointer data)
{
  check (job, "", 0);
  /* Rank 0 only collects, spinning or asleep. */
  set_busy (job, 1, 98, 97, 99);
  check (job, "", 0);
  put_to_sleep (job, 0, 97, 0);
  check (job, "", 0);
  /* Work on request keeps unequal hosts equally busy. */
  job->hosts[1].speed = 40;
  check (job, "", 0);
  /* A slow link that it hardly uses; pages that were swapped out long ago; a mapped file that is read once.
   */
  job->facts.link = (HelmCaseLink){ "a", "b", TRUE };
  job->ranks[0].swapped_bytes = 1 << 20;
  job->ranks[1].major_faults = 200000;
  check (job, "", 0);
  for (int rank = 0; rank < N_RANKS; rank++)
    put_to_sleep (job, rank, 99, 0);
  job->facts.usual_speed = 500;
  check (job, "", 0);
}

static void
test_late_report (Job *job, gconstpointer data)
{
  for (int late = 0; late <= 1; late++)
    {
      /* Host b's ranks have lived a third as long: they have ended, or it has not told the rest yet. */
      for (int rank = 2; rank < N_RANKS; rank++)
        job->ranks[rank].alive_s = job->ranks[rank].cpu_s = job->ranks[rank].main_cpu_s = RUN_S / 3;
      job->hosts[1].watched_s = late ? RUN_S / 3 : RUN_S;
      check (job, late ? "" : "imbalance@a", 0);
    }
}

static void
test_imbalance (Job *job, gconstpointer data)
{
  set_busy (job, 50, 50, 50, 100);
  check (job, "imbalance@b", 0);
  set_busy (job, 100, 20, 20, 20);
  check (job, "imbalance@a", 0);
  set_busy (job, 1, 30, 100, 30);
  check (job, "imbalance@b", 0);
  /* The others wait in MPI_Finalize, without spinning. */
  for (int rank = 0; rank < 3; rank++)
    {
      put_to_sleep (job, rank, 70, 0);
      job->ranks[rank].dozing_s = 70;
    }
  check (job, "imbalance@b", 0);
  set_busy (job, 1, 1, 100, 1);
  put_to_sleep (job, 2, 99, 0);
  check (job, "imbalance@b", 0);
}

static void
test_without_samples (Job *job, gconstpointer data)
{
  for (guint n_hosts = 1; n_hosts <= N_HOSTS; n_hosts++)
    {
      for (int rank = 0; rank < N_RANKS; rank++)
        {
          job->ranks[rank].n_in_program = job->ranks[rank].n_in_mpi = 0;
          job->ranks[rank].main_system_s = rank == 1 ? 0 : 35;
        }
      job->hosts[0].unprofiled = job->hosts[1].unprofiled = TRUE;
      job->facts.n_hosts = job->facts.n_parts = n_hosts;
      check (job, n_hosts > 1 ? "imbalance@a" : "", 1);
    }
}

static void
test_peeks (Job *job, gconstpointer data)
{
  static const struct
  {
    double first_polling_s;
    double others_polling_s;
    gint64 first_n_peeks;
    const char *wanted;
    gboolean partial;
  } cases[] = {
    { 5, 5, 500, "", FALSE },
    { 0, 70, 500, "imbalance@a", FALSE },
    /* The peeks themselves may have made all ranks wait. */
    { 90, 90, 500, "", TRUE },
    /* A rank that was hardly seen must not pass for the one that works. */
    { 0, 70, 3, "", TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmDiagnosis) diagnosis = NULL;

      for (int rank = 0; rank < N_RANKS; rank++)
        {
          job->ranks[rank].n_in_program = job->ranks[rank].n_in_mpi = 0;
          job->ranks[rank].n_peeks = rank == 0 ? cases[i].first_n_peeks : 500;
          job->ranks[rank].peeked_cpu_s = RUN_S;
          job->ranks[rank].polling_cpu_s = rank == 0 ? cases[i].first_polling_s : cases[i].others_polling_s;
        }
      job->hosts[0].unprofiled = job->hosts[1].unprofiled = TRUE;
      diagnosis = helm_diagnose (&job->facts);
      g_assert_cmpint (diagnosis->partial, ==, cases[i].partial);
      check (job, cases[i].wanted, cases[i].partial);
    }
}

static void
test_slow_host (Job *job, gconstpointer data)
{
  set_busy (job, 40, 40, 100, 100);
  job->hosts[1].speed = 40;
  check (job, "slow-host@b", 0);
  /* By a quota, which is no other program's doing. */
  set_busy (job, 40, 40, 0, 0);
  set_rank (job, 2, 100, 0.4);
  job->tables[1].n_rows = 1;
  job->hosts[1].speed = 40;
  job->hosts[1].quota_cores = 0.4;
  check (job, "slow-host@b", 0);
  job->facts.usual_speed = 200;
  check (job, "slow-host@a", 0);
}

static void
test_threads (Job *job, gconstpointer data)
{
  job->ranks[2].queued_s = job->ranks[3].queued_s = 3 * RUN_S;
  check (job, "oversubscription@b", 0);
  for (int rank = 0; rank < N_RANKS; rank++)
    set_rank (job, rank, 95, 0.5);
  job->hosts[0].n_cpus = job->hosts[1].n_cpus = 1;
  check (job, "oversubscription@a,b", 0);
}

static void
test_other_load (Job *job, gconstpointer data)
{
  for (int seen = 0; seen <= 1; seen++)
    {
      set_busy (job, 50, 50, 0, 0);
      set_rank (job, 2, 100, 0.5);
      set_rank (job, 3, 100, 0.5);
      job->hosts[1].contested_s = RUN_S;
      job->hosts[1].rivals_cpu_s = seen ? RUN_S : 1;
      job->hosts[1].rival = (char *) "make";
      check (job, seen ? "other-load@b" : "", !seen);
    }
  /* A job that is starved by load out of sight gets less than even a daemon does. */
  for (int rank = 0; rank < N_RANKS; rank++)
    set_rank (job, rank, 95, 0.005);
  job->hosts[1].contested_s = RUN_S;
  job->hosts[1].rivals_cpu_s = 0.5;
  job->hosts[1].rival = (char *) "sshd";
  check (job, "", 1);
}

static void
test_storage (Job *job, gconstpointer data)
{
  put_to_sleep (job, 1, 0, 60);
  check (job, "storage@a", 0);
  put_to_sleep (job, 1, 0, 60);
  job->ranks[1].n_blocked = 1;
  check (job, "", 0);
  put_to_sleep (job, 3, 0, 60);
  job->ranks[3].major_faults = 10000;
  job->ranks[3].swapped_bytes = 1 << 30;
  check (job, "swapping@b", 0);
  /* Swap in compressed memory blocks on nothing. */
  job->ranks[3].major_faults = 5000000;
  job->ranks[3].swapped_bytes = 1 << 30;
  check (job, "swapping@b", 0);
}

static void
test_link (Job *job, gconstpointer data)
{
  set_busy (job, 20, 20, 20, 20);
  job->hosts[1].backlog_s = 70;
  job->hosts[1].backlog_peer = (char *) "a";
  check (job, "link@b,a", 0);
  set_busy (job, 20, 20, 20, 20);
  check (job, "link@a,b", 0);
  set_busy (job, 20, 20, 20, 20);
  job->facts.n_hosts = job->facts.n_parts = 1;
  check (job, "", 1);

  /* Ranks without processors wait for each other anyway, so it takes more to blame the link. */
  for (int proof = 0; proof < 3; proof++)
    {
      static const char *const findings[] = { "", "link@a,b", "link@b,a" };

      for (int rank = 0; rank < N_RANKS; rank++)
        set_rank (job, rank, 20, 0.5);
      job->facts.link = (HelmCaseLink){ "a", "b", proof == 1, .bytes_per_s = 1e8 };
      job->hosts[1].host_traffic_bytes = proof == 2 ? 1e8 * RUN_S : 1e6 * RUN_S;
      check (job, findings[proof], 1);
    }
}

static void
test_start_up (Job *job, gconstpointer data)
{
  static const struct
  {
    gboolean succeeded;
    gint64 n_launches;
    double elsewhere_s;
    const char *wanted;
  } cases[] = {
    { TRUE, 1, 20, "start-up@" }, { FALSE, 1, 20, "" }, { FALSE, 50, 20, "start-up@" }, { TRUE, 1, 90, "" }
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      job->facts.succeeded = cases[i].succeeded;
      job->hosts[0].n_launches = cases[i].n_launches;
      job->hosts[0].working_s = 20;
      job->hosts[1].working_s = cases[i].elsewhere_s;
      check (job, cases[i].wanted, 0);
    }
}

static void
test_too_short (Job *job, gconstpointer data)
{
  g_autoptr (HelmDiagnosis) unseen = helm_diagnose (&(HelmCase){ 0 });

  g_assert_false (unseen->judged);
  set_busy (job, 50, 50, 50, 100);
  job->hosts[0].watched_s = 0.5;
  check (job, "", 0);
}

static void
set_up (Job *job, gconstpointer data)
{
  make_healthy (job);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/causes/healthy", Job, NULL, set_up, test_healthy, NULL);
  g_test_add ("/causes/imbalance", Job, NULL, set_up, test_imbalance, NULL);
  g_test_add ("/causes/without-samples", Job, NULL, set_up, test_without_samples, NULL);
  g_test_add ("/causes/peeks", Job, NULL, set_up, test_peeks, NULL);
  g_test_add ("/causes/late-report", Job, NULL, set_up, test_late_report, NULL);
  g_test_add ("/causes/slow-host", Job, NULL, set_up, test_slow_host, NULL);
  g_test_add ("/causes/threads", Job, NULL, set_up, test_threads, NULL);
  g_test_add ("/causes/other-load", Job, NULL, set_up, test_other_load, NULL);
  g_test_add ("/causes/storage", Job, NULL, set_up, test_storage, NULL);
  g_test_add ("/causes/link", Job, NULL, set_up, test_link, NULL);
  g_test_add ("/causes/start-up", Job, NULL, set_up, test_start_up, NULL);
  g_test_add ("/causes/too-short", Job, NULL, set_up, test_too_short, NULL);
  return g_test_run ();
}
