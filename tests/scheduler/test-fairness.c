/* Quotas and fair share under random events, checked against models that share no code with the scheduler. */
#include "rig.h"

#include "backend/scheduler/private.h"
#include "common/text.h"

#define N_HOSTS 4
#define HOST_SLOTS 6
#define N_QUOTAS 3
#define MAX_RULES 2
#define ANY (-1)

/* What a quota can tell apart, in the order of HelmFilter. Project and environment 0 stand for none. */
static const char *const names[HELM_N_FILTERS][4] = {
  { "ana", "ben", "cho" },    { "g0", "g1" },     { "", "p1", "p2" },
  { "", "smp", "mpi", "rr" }, { "all.q", "b.q" }, { "n0", "n1", "n2", "n3" },
};
static const int n_names[HELM_N_FILTERS] = { 3, 2, 3, 4, 2, N_HOSTS };

typedef enum
{
  SLOTS,
  MEMORY,
  LICENCES,
  CARDS,
  N_KINDS
} Kind;

static const char *const resources[N_KINDS] = { "slots", "mem_free", "lic", "card" };

typedef struct
{
  int only[HELM_N_FILTERS];
  gboolean negated[HELM_N_FILTERS];
  gboolean each[HELM_N_FILTERS];
  Kind kind;
  int limit;
} Rule;

typedef struct
{
  int is[HELM_FILTER_QUEUES];
  int queue, slots_min, slots_max, priority;
  int asks[N_KINDS];
} Job;

typedef struct
{
  Rig *rig;
  GArray *jobs;
  Rule rules[N_QUOTAS][MAX_RULES];
  int n_rules[N_QUOTAS]; /* 0 while disabled */
} World;

static int
pick (int low, int high)
{
  return g_test_rand_int_range (low, high + 1);
}

static gboolean
one_in (int n)
{
  return pick (1, n) == 1;
}

static void
set (Rig *rig, HelmNoun noun, const char *name, const char *settings)
{
  g_autoptr (GError) error = NULL;

  rig_set (rig, noun, name, settings, &error);
  g_assert_no_error (error);
}

static void
configure (Rig *rig, const char *settings)
{
  set (rig, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, settings);
}

static Rig *
new_rig (const char *slots)
{
  Rig *rig = rig_new ();

  for (int i = 0; i < N_HOSTS; i++)
    rig_add_host (rig, names[HELM_FILTER_HOSTS][i], slots);
  set (rig, HELM_NOUN_PROJECT, "p1", "");
  set (rig, HELM_NOUN_PROJECT, "p2", "");
  return rig;
}

/* Random quotas */

static Rule
make_rule (GString *text)
{
  Rule rule = { .kind = one_in (2) ? SLOTS : pick (0, N_KINDS - 1) };

  rule.limit = pick (0, rule.kind <= MEMORY ? 9 : 3);
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    {
      rule.only[filter] = one_in (5) ? pick (!*names[filter][0], n_names[filter] - 1) : ANY;
      rule.negated[filter] = rule.only[filter] != ANY && one_in (3);
      rule.each[filter] = one_in (5);
      if (rule.only[filter] != ANY || rule.each[filter])
        g_string_append_printf (text, "%s %s%s%s%s ", helm_filter_name (filter), rule.each[filter] ? "{" : "",
                                rule.negated[filter] ? "!" : "",
                                rule.only[filter] == ANY ? "*" : names[filter][rule.only[filter]],
                                rule.each[filter] ? "}" : "");
    }
  g_string_append_printf (text, "to %s=%d%s;", resources[rule.kind], rule.limit,
                          rule.kind == MEMORY ? "M" : "");
  return rule;
}

static void
change_quota (World *world, int index)
{
  g_autoptr (GString) text = g_string_new ("'exceptions=");
  const char name[] = { 'q', (char) ('0' + index), 0 };

  if (world->n_rules[index] > 0 && one_in (3))
    {
      world->n_rules[index] = 0;
      set (world->rig, HELM_NOUN_QUOTA, name, "enabled=false");
      return;
    }
  world->n_rules[index] = pick (1, MAX_RULES);
  for (int i = 0; i < world->n_rules[index]; i++)
    world->rules[index][i] = make_rule (text);
  set (world->rig, HELM_NOUN_QUOTA, name, g_string_append (text, "' enabled=true")->str);
}

static void
world_init (World *world, const char *config)
{
  *world = (World){ new_rig ("slots=" G_STRINGIFY (HOST_SLOTS)), g_array_new (FALSE, FALSE, sizeof (Job)) };
  set (world->rig, HELM_NOUN_RESOURCE, "lic", "consumable=JOB");
  set (world->rig, HELM_NOUN_RESOURCE, "card", "consumable=HOST");
  set (world->rig, HELM_NOUN_PE, "rr", "allocation_rule=$round_robin");
  set (world->rig, HELM_NOUN_QUEUE, "b.q", "");
  configure (world->rig, "complex_values=lic=1e7,card=1e7");
  configure (world->rig, config);
  for (int i = pick (0, N_QUOTAS - 1); i >= 0; i--)
    change_quota (world, i);
}

static void
world_clear (World *world)
{
  rig_free (world->rig);
  g_array_unref (world->jobs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (World, world_clear)

static void
submit (World *world)
{
  Job job = { { pick (0, 2), pick (0, 1), pick (0, 2), one_in (2) ? 0 : pick (1, 3) },
              one_in (2) ? ANY : pick (0, 1),
              .priority = one_in (8),
              .asks = { 1, one_in (3) ? pick (1, 2) : 0, one_in (3) ? pick (1, 2) : 0, one_in (3) } };
  int pe = job.is[HELM_FILTER_PES];
  g_autofree char *words = NULL;

  job.slots_min = pe == 0 ? 1 : pick (1, pe == 1 ? 4 : 9);
  job.slots_max = job.slots_min + (pe > 0 && one_in (3) ? pick (1, 4) : 0);
  words = g_strdup_printf (
      "user=%s group=%s project=%s pe=%s queues=%s slots_min=%d slots_max=%d priority=%d tasks=%d resources=mf=%dM,lic=%d,card=%d",
      names[0][job.is[0]], names[1][job.is[1]], names[2][job.is[2]], names[3][pe],
      job.queue == ANY ? "" : names[HELM_FILTER_QUEUES][job.queue], job.slots_min, job.slots_max,
      job.priority, one_in (4) ? 3 : 1, job.asks[MEMORY], job.asks[LICENCES], job.asks[CARDS]);
  g_array_append_val (world->jobs, job);
  g_assert_nonnull (rig_submit (world->rig, words, NULL));
}

/* The model of quotas */

typedef struct
{
  int host_slots[N_HOSTS];
  gint8 counts[N_QUOTAS][MAX_RULES][3 * 2 * 3 * 4 * 2 * N_HOSTS];
} Usage;

static gboolean
covers (const Rule *rule, const int *is)
{
  for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
    if (rule->only[filter] != ANY ? (rule->only[filter] == is[filter]) == rule->negated[filter]
                                  : rule->each[filter] && !*names[filter][is[filter]])
      return FALSE;
  return TRUE;
}

/* Counts one share, @sign times, and returns whether everything that it adds to stays within its limit. */
static gboolean
count_share (const World *world, Usage *usage, const Job *job, const int place[3], gboolean leads, int sign)
{
  int is[HELM_N_FILTERS] = { job->is[0], job->is[1], job->is[2], job->is[3], place[0], place[1] };
  gboolean within = (usage->host_slots[place[1]] += sign * place[2]) <= HOST_SLOTS;

  for (int quota = 0; quota < N_QUOTAS; quota++)
    for (int i = 0; i < world->n_rules[quota]; i++)
      {
        const Rule *rule = &world->rules[quota][i];
        int amount = job->asks[rule->kind] * (rule->kind <= MEMORY ? place[2] : rule->kind == CARDS || leads);
        int key = 0;

        if (!covers (rule, is))
          continue;
        for (HelmFilter filter = 0; filter < HELM_N_FILTERS; filter++)
          key = key * n_names[filter] + (rule->each[filter] ? is[filter] : 0);
        usage->counts[quota][i][key] = (gint8) (usage->counts[quota][i][key] + sign * amount);
        within &= amount == 0 || usage->counts[quota][i][key] <= rule->limit;
        break;
      }
  return within;
}

static gboolean
count_placement (const World *world, Usage *usage, const HelmPlacement *placement)
{
  const Job *job = &g_array_index (world->jobs, Job, placement->job_id - 1);
  gboolean within = TRUE;
  int total = 0;

  for (guint i = 0; i < placement->shares->len; i++)
    {
      const HelmShare *share = placement->shares->pdata[i];
      int place[] = { g_str_equal (share->queue, "b.q"), share->host[1] - '0', (int) share->slots };

      g_assert_true (job->queue == ANY || job->queue == place[0]);
      g_assert_cmpint (place[2], >, 0);
      within &= count_share (world, usage, job, place, i == 0, 1);
      total += place[2];
    }
  g_assert_true (total >= job->slots_min && total <= job->slots_max);
  return within;
}

/* Whether the job could have its least on one host. */
static gboolean
fits_one_host (const World *world, Usage *usage, const Job *job)
{
  gboolean fits = FALSE;

  for (int i = 0; i < 2 * N_HOSTS && !fits; i++)
    {
      int place[] = { i % 2, i / 2, job->slots_min };

      if (job->queue != ANY && job->queue != place[0])
        continue;
      fits = count_share (world, usage, job, place, TRUE, 1);
      count_share (world, usage, job, place, TRUE, -1);
    }
  return fits;
}

static void
fail_with_quotas (const World *world, gint64 id)
{
  g_autoptr (GVariant) spec = g_variant_ref_sink (helm_job_spec_pack (rig_get_job (world->rig, id)->spec));

  for (int i = 0; i < N_QUOTAS; i++)
    if (world->n_rules[i] > 0)
      g_printerr ("%s\n", helm_object_get (helm_catalog_find (world->rig->catalog, HELM_NOUN_QUOTA,
                                                              (char[]){ 'q', (char) ('0' + i), 0 }),
                                           "exceptions"));
  g_error ("Job %d fits, and was left asleep: %s", (int) id, g_variant_print (spec, FALSE));
}

/* No start may pass a quota. Unless room may be kept for others, nothing that fits may be left asleep. */
static void
run_checked (World *world, gboolean reserving)
{
  Rig *rig = world->rig;
  guint first = rig->running->len;
  Usage usage = { 0 };

  /* A start can change the order of hosts so that a job finds a way among several quotas' rooms. */
  while (rig_run (rig) > 0)
    ;
  for (guint i = 0; i < rig->running->len; i++)
    g_assert_true (count_placement (world, &usage, rig->running->pdata[i]) || i < first);
  for (gint64 id = 1; id <= rig->jobs->len; id++)
    {
      const HelmCandidate *candidate = &rig_get_job (rig, id)->candidate;
      const Job *job = &g_array_index (world->jobs, Job, id - 1);

      if (candidate->n_ready == 0 || reserving)
        continue;
      if (helm_scheduler_preview (rig->scheduler, candidate, rig->now_ms, NULL))
        fail_with_quotas (world, id);
      g_assert_true (job->is[HELM_FILTER_PES] > 1 || !fits_one_host (world, &usage, job));
    }
}

/* A job that the hosts have room for is told of a quota. */
static void
check_reasons (const World *world)
{
  const Rig *rig = world->rig;
  Usage usage = { 0 };
  int most = 0, total = 0;

  for (guint i = 0; i < rig->running->len; i++)
    count_placement (world, &usage, rig->running->pdata[i]);
  for (int i = 0; i < N_HOSTS; i++)
    {
      most = MAX (most, HOST_SLOTS - usage.host_slots[i]);
      total += HOST_SLOTS - usage.host_slots[i];
    }
  for (gint64 id = 1; id <= rig->jobs->len; id++)
    {
      const HelmCandidate *candidate = &rig_get_job (rig, id)->candidate;
      const Job *job = &g_array_index (world->jobs, Job, id - 1);
      g_autofree char *reason =
          candidate->n_ready > 0 ? helm_scheduler_explain (rig->scheduler, candidate, rig->now_ms) : NULL;

      if (reason && job->slots_min <= (job->is[HELM_FILTER_PES] > 1 ? total : most) &&
          !strstr (reason, "the quota “q"))
        g_error ("Job %d is told: %s", (int) id, reason);
    }
}

static void
do_something (World *world)
{
  Rig *rig = world->rig;
  int choice = pick (1, 40);

  rig->now_ms += pick (0, 3000);
  if (choice <= 16 || rig->jobs->len == 0)
    submit (world);
  else if (choice <= 35 && rig->running->len > 0)
    rig_end (rig, pick (0, (int) rig->running->len - 1));
  else if (choice == 36)
    change_quota (world, pick (0, N_QUOTAS - 1));
  else if (choice == 37)
    configure (rig, one_in (2) ? "fair_share=true" : "fair_share=false");
  else if (choice == 38)
    set (rig, HELM_NOUN_PROJECT, names[HELM_FILTER_PROJECTS][pick (1, 2)],
         one_in (2) ? "shares=50" : "shares=");
  else if (choice > 38)
    {
      HelmCandidate *candidate = &rig_get_job (rig, pick (1, (int) rig->jobs->len))->candidate;

      candidate->n_ready = 0;
      helm_scheduler_withdraw (rig->scheduler, candidate->id);
    }
}

static void
test_random_events (gconstpointer config)
{
  gboolean reserving = !strstr (config, "INFINITY");

  for (int round = 0; round < (g_test_thorough () ? 1000 : 60); round++)
    {
      g_auto (World) world = { 0 };

      world_init (&world, config);
      for (int step = 1; step <= 150; step++)
        {
          do_something (&world);
          if (one_in (4) && step % 50 != 0)
            continue;
          run_checked (&world, reserving);
          if (!reserving && step % 50 == 0)
            check_reasons (&world);
        }
      /* Once everything has ended, whatever the quotas let start must have run. */
      for (run_checked (&world, reserving); world.rig->running->len > 0; run_checked (&world, reserving))
        rig_end (world.rig, 0);
      run_checked (&world, FALSE);
    }
}

/* NOLINTBEGIN(misc-no-recursion): a level for each host */
static gboolean
fits_somehow (const World *world, Usage *usage, const Job *job, guint taken, int lacking)
{
  gboolean fits = lacking == 0;

  /* Any host may lead, and the others follow in order. */
  for (int i = 0; i < 2 * N_HOSTS && !fits; i++)
    for (int slots = MIN (lacking, HOST_SLOTS); slots > 0 && !fits; slots--)
      {
        int place[] = { i % 2, i / 2, slots };
        gboolean leads = lacking == job->slots_min;

        if ((job->queue != ANY && job->queue != place[0]) || taken & (1U << place[1]))
          continue;
        fits = count_share (world, usage, job, place, leads, 1) &&
               fits_somehow (world, usage, job, taken | (leads ? 1U << place[1] : (2U << place[1]) - 1),
                             lacking - slots);
        count_share (world, usage, job, place, leads, -1);
      }
  return fits;
}
/* NOLINTEND(misc-no-recursion) */

/* Under quotas on hosts and queues that overlap, a job starts exactly if trying every spread finds one. */
static void
test_any_spread_is_found (void)
{
  int n_fitting = 0;

  for (int round = 0; round < (g_test_thorough () ? 20000 : 100); round++)
    {
      g_auto (World) world = { 0 };
      Job job = { { 0, 0, 0, pick (2, 3) }, ANY, pick (5, 14), .asks = { 1, 0, one_in (4), one_in (4) } };
      g_autofree char *words =
          g_strdup_printf ("user=ana group=g0 pe=%s slots=%d resources=lic=%d,card=%d", names[3][job.is[3]],
                           job.slots_min, job.asks[LICENCES], job.asks[CARDS]);
      Usage usage = { 0 };
      gboolean fits;

      world_init (&world, "reserve_after=INFINITY");
      for (int i = 0; i < N_QUOTAS; i++)
        {
          Rule *rule = &world.rules[i][0];
          const char name[] = { 'q', (char) ('0' + i), 0 };
          int queue = one_in (2) ? ANY : pick (0, 1), host = pick (0, N_HOSTS - 1);
          g_autofree char *text = NULL;

          *rule = (Rule){ { ANY, ANY, ANY, ANY, queue, host },
                          .kind = one_in (6) ? pick (LICENCES, CARDS) : SLOTS };
          rule->negated[HELM_FILTER_HOSTS] = !one_in (4);
          rule->limit = rule->kind == SLOTS ? pick (1, 9) : pick (0, 2);
          text = g_strdup_printf ("enabled=true 'exceptions=queues %s hosts %s%s to %s=%d'",
                                  queue == ANY ? "*" : names[HELM_FILTER_QUEUES][queue],
                                  rule->negated[HELM_FILTER_HOSTS] ? "!" : "", names[HELM_FILTER_HOSTS][host],
                                  resources[rule->kind], rule->limit);
          world.n_rules[i] = 1;
          set (world.rig, HELM_NOUN_QUOTA, name, text);
        }
      job.slots_max = job.slots_min;
      g_array_append_val (world.jobs, job);
      g_assert_nonnull (rig_submit (world.rig, words, NULL));
      fits = fits_somehow (&world, &usage, &job, 0, job.slots_min);
      n_fitting += fits;
      if (rig_run (world.rig) == 0 && fits)
        fail_with_quotas (&world, 1);
      g_assert_true (world.rig->running->len == 0 ||
                     count_placement (&world, &usage, world.rig->running->pdata[0]));
    }
  g_assert_cmpint (n_fitting, >, 20);
}

/* Examples */

static char *
explain (Rig *rig, gint64 id)
{
  return helm_scheduler_explain (rig->scheduler, &rig_get_job (rig, id)->candidate, rig->now_ms);
}

static void
test_examples (void)
{
  static const struct
  {
    const char *quota, *jobs, *placed, *reason; /* of the last job */
  } cases[] = {
    { "limit=slots=2 each=user", "tasks=3", "1:n0=1 1:n1=1",
      "Needs 1 slot; the quota “cap” (users ana) allows 2 slots, with 2 in use." },
    { "limit=slots=2", "pe=mpi slots=3", "",
      "Can never start: it needs 3 slots, but the quota “cap” allows 2 slots; ask for less, or have the quota raised." },
    { "limit=slots=5 groups=staff", "pe=mpi slots_min=2 slots_max=9;user=ben", "1:n0=4,n1=1",
      "Needs 1 slot; the quota “cap” (groups staff) allows 5 slots, with 5 in use." },
    { "limit=h_vmem=3G projects=p1", "project=p1 resources=h_rss=2G tasks=2", "1:n0=1",
      "Needs 2G of memory; the quota “cap” (projects p1) allows 3G of memory, with 2G in use." },
    { "limit=slots=$num_proc/2 each=host", "pe=mpi slots=8;tasks=1", "1:n0=2,n1=2,n2=2,n3=2",
      "Needs 1 slot; the quota “cap” (hosts n0) allows 2 slots, with 2 in use." },
    /* What one queue's quota leaves short is taken from another. */
    { "limit=slots=4 each=queue", "pe=mpi slots=8;queues=b.q", "1:n0=4,b.q@n1=4",
      "Needs 1 slot; the quota “cap” (queues b.q) allows 4 slots, with 4 in use." },
    { "limit=slots=1 each=user 'exceptions=users ben to slots=2'", "user=ben tasks=3;tasks=2",
      "1:n0=1 2:n1=1 1:n2=1", "Needs 1 slot; the quota “cap” (users ana) allows 1 slot, with 1 in use." },
    { "limit=slots=0 projects=!*", "project=p1;tasks=1", "1:n0=1",
      "Can never start: it needs 1 slot, but the quota “cap” (projects !*) allows 0 slots; ask for less, or have the quota raised." },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Rig) rig = new_rig ("");
      g_auto (GStrv) jobs = g_strsplit (cases[i].jobs, ";", -1);
      g_autoptr (GString) placed = g_string_new (NULL);
      g_autofree char *reason = NULL;

      set (rig, HELM_NOUN_QUEUE, "b.q", "");
      set (rig, HELM_NOUN_QUOTA, "cap", cases[i].quota);
      for (char **job = jobs; *job; job++)
        rig_submit (rig, *job, NULL);
      for (guint j = 0, n = rig_run (rig); j < n; j++)
        {
          g_autofree char *text = rig_describe (rig->running->pdata[j]);

          g_string_append_printf (placed, "%s%s", j > 0 ? " " : "", text);
        }
      reason = explain (rig, rig->jobs->len);
      g_assert_cmpstr (placed->str, ==, cases[i].placed);
      g_assert_cmpstr (reason, ==, cases[i].reason);
    }
}

/* Taking the best host first would use up both quotas, or the only queue that the other hosts have. */
static void
test_first_host_is_given_up (void)
{
  g_autoptr (Rig) overlapping = new_rig ("");
  g_autoptr (Rig) by_queue = new_rig ("");

  set (overlapping, HELM_NOUN_QUOTA, "a", "limit=slots=4 hosts=n0,n1");
  set (overlapping, HELM_NOUN_QUOTA, "b", "limit=slots=4 hosts=n0,n2");
  rig_submit (overlapping, "pe=mpi slots=12", NULL);
  g_assert_cmpuint (rig_run (overlapping), ==, 1);

  set (by_queue, HELM_NOUN_QUEUE, "b.q", "hostlist=n0");
  set (by_queue, HELM_NOUN_QUOTA, "a", "limit=slots=4 each=queue");
  rig_submit (by_queue, "pe=mpi slots=8", NULL);
  g_assert_cmpuint (rig_run (by_queue), ==, 1);
}

static const char *groups_of_ben[] = { "staff", "physics", NULL, NULL };

static const char *const *
get_groups (const char *user)
{
  static const char *const others[] = { "staff", NULL };

  return g_str_equal (user, "ben") ? groups_of_ben : others;
}

static gsize
count_quota_rows (Rig *rig, const char *user)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_quota_row_type ());
  gsize n_rows;

  helm_scheduler_list_quotas (rig->scheduler, (GStrv[HELM_N_FILTERS]){ (char *[]){ (char *) user, NULL } },
                              rows);
  n_rows = helm_table_builder_get_n_rows (rows);
  g_variant_unref (g_variant_ref_sink (helm_table_builder_end (rows)));
  return n_rows;
}

/* Where each user has a primary group of their own, a lab's groups are all further ones. */
static void
test_further_groups_count (void)
{
  g_autoptr (Rig) rig = new_rig ("");
  g_autofree char *reason = NULL;

  helm_scheduler_set_groups_func (rig->scheduler, get_groups);
  set (rig, HELM_NOUN_QUOTA, "cap", "limit=slots=2 groups=physics,chemistry,!guests each=group");
  rig_submit (rig, "tasks=3", NULL);
  rig_submit (rig, "user=ben tasks=5", NULL);
  g_assert_cmpuint (rig_run (rig), ==, 5);
  reason = explain (rig, 2);
  g_assert_cmpstr (reason, ==,
                   "Needs 1 slot; the quota “cap” (groups physics) allows 2 slots, with 2 in use.");
  g_assert_cmpuint (count_quota_rows (rig, "ben"), ==, 1);
  g_assert_cmpuint (count_quota_rows (rig, "ana"), ==, 0);
  g_assert_false (helm_scheduler_review_admissions (rig->scheduler));
  groups_of_ben[2] = "guests";
  g_assert_true (helm_scheduler_review_admissions (rig->scheduler));
  g_assert_cmpuint (rig_run (rig), ==, 3);
}

/* What a task tree's parent asks before it takes its slots back. */
static void
test_overbooking_is_seen (void)
{
  static const struct
  {
    HelmNoun noun;
    const char *name, *enough, *short_of_it;
  } cases[] = {
    { HELM_NOUN_HOST, "n0", "slots=4", "slots=3" },
    { HELM_NOUN_QUEUE, "all.q", "slots=4", "slots=3" },
    { HELM_NOUN_PE, "smp", "slots=4", "slots=3" },
    { HELM_NOUN_QUOTA, "cap", "limit=slots=4", "limit=slots=3" },
    { HELM_NOUN_QUOTA, "cap", "limit=mem_free=4G", "limit=mem_free=3G" },
    { HELM_NOUN_CONFIG, HELM_CONFIG_NAME, "maxujobs=2", "maxujobs=1" },
    { HELM_NOUN_CONFIG, HELM_CONFIG_NAME, "maxgjobs=2", "maxgjobs=1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Rig) rig = new_rig ("");

      rig_submit (rig, "queues=all.q@n0 pe=smp slots=2 resources=mf=1G tasks=2", NULL);
      g_assert_cmpuint (rig_run (rig), ==, 2);
      set (rig, cases[i].noun, cases[i].name, cases[i].enough);
      g_assert_false (helm_scheduler_is_overbooked (rig->scheduler, rig->running->pdata[0]));
      set (rig, cases[i].noun, cases[i].name, cases[i].short_of_it);
      g_assert_true (helm_scheduler_is_overbooked (rig->scheduler, rig->running->pdata[0]));
    }
}

static void
test_refusals (void)
{
  static const char *const cases[][2] = {
    { "each=user", "limit is missing*" },
    { "limit=slots=1 each=usr", "each may name*“usr”" },
    { "limit=slot=1", "limit: there is no resource “slot”*" },
    { "limit=slots=many", "limit: *“many”*" },
    { "limit=slots=-1", "limit: *“-1”*" },
    { "limit=h_rt=60", "limit: a quota counts*" },
    { "limit=slots=$num_proc", "*must count each host" },
    { "limit=slots=$cpu each=host", "*not a fixed number*" },
    { "limit=slots=1 queues=!al.q", "There is no queue named “al.q”" },
    { "limit=slots=1 users=@lab", "There is no userset named “lab”" },
    { "limit=slots=1 users={*}", "users must be a list of names*" },
    { "'exceptions=users ana'", "exceptions: *must end in*" },
    { "'exceptions=users ana users ben to slots=1'", "exceptions: *“users” once*" },
    { "'exceptions=people ana to slots=1'", "exceptions: *no “people”" },
    { "'exceptions=users {ana to slots=1'", "exceptions: users must be*" },
  };
  g_autoptr (Rig) rig = new_rig ("");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_false (rig_set (rig, HELM_NOUN_QUOTA, "cap", cases[i][0], &error));
      if (!g_pattern_match_simple (cases[i][1], error->message))
        g_error ("%s: %s", cases[i][0], error->message);
    }
  set (rig, HELM_NOUN_RESOURCE, "lic", "consumable=YES");
  set (rig, HELM_NOUN_QUOTA, "cap", "limit=lic=1 projects=p1");
  g_assert_false (rig_set (rig, HELM_NOUN_RESOURCE, "lic", "consumable=NO", NULL));
  g_assert_false (helm_scheduler_check_removal (
      rig->scheduler, helm_catalog_find (rig->catalog, HELM_NOUN_PROJECT, "p1"), NULL));
  g_assert_true (helm_scheduler_check_removal (
      rig->scheduler, helm_catalog_find (rig->catalog, HELM_NOUN_PROJECT, "p2"), NULL));
}

/* Whatever is read as a rule comes back the same from its own text, and from a quota's settings. */
static void
test_rules_round_trip (void)
{
  static const char *const pieces[] = { "users ",  "Queues ", "name ", "hosts ", " ",   ",",
                                        "{",       "}",       "*",     "!",      "ana", "@x",
                                        "{a, b} ", "c ",      "{*} ",  "to ",    "=",   ";" };
  int n_read = 0;

  for (int round = 0; round < 20000; round++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (GPtrArray) rules = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_quota_rule_free);
      g_autoptr (HelmObject) quota = helm_object_new (HELM_NOUN_QUOTA, "q");
      g_autoptr (GPtrArray) stored = NULL;
      g_autoptr (HelmQuotaRule) again = NULL;
      g_autofree char *first = NULL, *second = NULL, *third = NULL;
      HelmQuotaRule *rule;

      for (int i = pick (0, 5); i > 0; i--)
        g_string_append (text, pieces[pick (0, G_N_ELEMENTS (pieces) - 1)]);
      if (!(rule = helm_quota_rule_parse (g_string_append (text, " to slots=1, gpu=2")->str, NULL)))
        continue;
      n_read++;
      g_ptr_array_add (rules, rule);
      first = helm_quota_rule_format (rule);
      if (!(again = helm_quota_rule_parse (first, NULL)))
        g_error ("“%s” became “%s”", text->str, first);
      g_assert_true (helm_quota_set_rules (quota, rules, NULL));
      stored = helm_quota_list_rules (quota, NULL);
      second = helm_quota_rule_format (again);
      third = helm_quota_rule_format (stored->pdata[0]);
      g_assert_cmpstr (second, ==, first);
      g_assert_cmpstr (third, ==, first);
    }
  g_assert_cmpint (n_read, >, 1000);
}

/* A stream of small jobs under the same quota does not keep a wide one out, and others lose no slot to it. */
static void
test_wide_job_does_not_starve (void)
{
  static const char *const quotas[] = { "limit=slots=6 projects=p1", "limit=slots=6 projects=p1 each=queue",
                                        "limit=slots=2 projects=p1 each=host" };

  for (int round = 0; round < 30; round++)
    {
      g_autoptr (Rig) rig = new_rig ("");
      const RigJob *wide;

      configure (rig, one_in (2) ? "fair_share=true" : "fair_share=false");
      set (rig, HELM_NOUN_QUOTA, "cap", quotas[round % 3]);
      rig_submit (rig, "project=p1 tasks=8", NULL);
      rig_run (rig);
      wide = rig_submit (rig, "project=p1 pe=mpi slots=6", NULL);
      rig_submit (rig, one_in (2) ? "project=p1 tasks=9999" : "user=ben project=p1 tasks=9999", NULL);
      for (int step = 0; wide->candidate.n_ready > 0; step++)
        {
          g_assert_cmpint (step, <, 200);
          rig->now_ms += 10000;
          rig_end (rig, pick (0, (int) rig->running->len - 1));
          rig_run (rig);
          g_assert_true (round % 3 == 2 || !rig->scheduler->reservation.job);
        }
    }
}

/* Fair share */

static HelmTable *
list_shares (Rig *rig)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_share_row_type ());
  g_autoptr (GVariant) reply = NULL;

  helm_scheduler_list_shares (rig->scheduler, rig->now_ms, rows);
  reply = g_variant_ref_sink (helm_dict_new ("rows", helm_table_builder_end (rows), NULL));
  return helm_table_new (reply, "rows", helm_share_row_type (), NULL);
}

static double
get_use_s (Rig *rig, const char *user, const char *project)
{
  g_autoptr (HelmTable) table = list_shares (rig);

  for (gsize i = 0; i < table->n_rows; i++)
    {
      const HelmShareRow *row = helm_table_row (table, HelmShareRow, i);

      if (g_str_equal (row->user, user) && g_str_equal (row->project, project))
        return row->use_s;
    }
  return 0;
}

/* Under endless demand, the slots' time divides as the shares do: between a user and a project, and between
 * the project's users. Jobs differ in length by user, which taking turns would reward. The use that is
 * reported is that of a model that fades it step by step. */
static void
test_time_follows_shares (void)
{
  static const char *const jobs[] = { "user=ana tasks=9999999", "user=ben project=p1 tasks=9999999",
                                      "user=cho project=p1 tasks=9999999" };
  const int step_s = 60;

  for (int round = 0; round < (g_test_thorough () ? 200 : 6); round++)
    {
      g_autoptr (Rig) rig = new_rig ("slots=8");
      double shares[] = { pick (1, 5), pick (1, 5), pick (1, 5), pick (1, 5) };
      int lengths[] = { pick (1, 30), pick (1, 30), pick (1, 30) };
      double held[3] = { 0 }, faded[3] = { 0 }, all;

      configure (rig, "fair_share=true halftime=2");
      for (int i = 0; i < 4; i++)
        {
          g_autofree char *setting = g_strdup_printf ("shares=%.0f", shares[i]);

          set (rig, i < 3 ? HELM_NOUN_USER : HELM_NOUN_PROJECT, i < 3 ? names[0][i] : "p1", setting);
          if (i < 3)
            rig_submit (rig, jobs[i], NULL);
        }
      for (int step = 0; step < 1500; step++)
        {
          rig_run (rig);
          g_assert_cmpuint (rig->running->len, ==, 32);
          rig->now_ms += (gint64) step_s * 1000;
          for (int user = 0; user < 3; user++)
            faded[user] *= exp2 (-step_s / 7200.0);
          for (guint i = rig->running->len; i-- > 0;)
            {
              gint64 user = ((const HelmPlacement *) rig->running->pdata[i])->job_id - 1;

              held[user]++;
              faded[user] += step_s * exp2 (-step_s / 2.0 / 7200);
              if (one_in (lengths[user]))
                rig_end (rig, i);
            }
        }
      all = held[0] + held[1] + held[2];
      g_assert_cmpfloat_with_epsilon (held[0] / all, shares[0] / (shares[0] + shares[3]), 0.03);
      g_assert_cmpfloat_with_epsilon (held[1] / (held[1] + held[2]), shares[1] / (shares[1] + shares[2]),
                                      0.06);
      g_assert_cmpfloat_with_epsilon (get_use_s (rig, "ana", "") / faded[0], 1, 1e-4);
      g_assert_cmpfloat_with_epsilon (get_use_s (rig, "ben", "p1") / faded[1], 1, 1e-4);
      g_assert_cmpfloat_with_epsilon (get_use_s (rig, "", "p1") / (faded[1] + faded[2]), 1, 1e-4);
    }
}

static void
test_past_use_counts (void)
{
  g_autoptr (Rig) rig = new_rig ("slots=1");
  g_autofree char *reason = NULL;

  configure (rig, "fair_share=true halftime=100");
  helm_scheduler_add_use (rig->scheduler, &(HelmPastUse){ "ana", "p1", 3600 * 40, 0, 3600 * 200 },
                          rig->now_ms);
  g_assert_cmpfloat_with_epsilon (get_use_s (rig, "ana", ""), 3600 * 10, 1e-6);
  rig_submit (rig, "tasks=9", NULL);
  rig_submit (rig, "user=ben tasks=9", NULL);
  rig_run (rig);
  g_assert_cmpint (rig_get_job (rig, 1)->candidate.n_ready, ==, 9);
  reason = explain (rig, 1);
  g_assert_cmpstr (
      reason, ==,
      "Needs 1 slot; none is free. Fair share puts user ben (4.0 slot-hours, 100 shares) before user ana (10.0 slot-hours, 100 shares).");

  /* A project that gets shares takes its use with it. */
  set (rig, HELM_NOUN_PROJECT, "p1", "shares=7");
  g_assert_cmpfloat (get_use_s (rig, "ana", ""), ==, 0);
  g_assert_cmpfloat_with_epsilon (get_use_s (rig, "", "p1"), 3600 * 10, 1e-6);
  rig_end (rig, 0);
  rig_run (rig);
  g_assert_cmpint (rig_get_job (rig, 1)->candidate.n_ready, ==, 8);
  helm_scheduler_clear_use (rig->scheduler, (const char *[]){ "ana", NULL }, rig->now_ms);
  g_assert_cmpfloat (get_use_s (rig, "", "p1"), ==, 0);
}

/* Cost */

/* The grid's clock moves each time that a class is held against the quotas, so it counts the work. */
static void
test_sleepers_cost_nothing (void)
{
  static const char *const quotas[] = { "limit=slots=2 each=user", "limit=slots=2 each=user queues=all.q",
                                        "limit=mem_free=2G each=user" };

  for (int round = 0; round < 6; round++)
    {
      g_autoptr (Rig) rig = new_rig ("");
      guint64 before = 0;

      configure (rig, round < 3 ? "fair_share=false" : "fair_share=true");
      set (rig, HELM_NOUN_QUOTA, "cap", quotas[round % 3]);
      for (int i = 0; i < 2000; i++)
        {
          g_autofree char *words =
              g_strdup_printf ("user=%s resources=mf=1G,h_rt=%d", names[0][i % 3], 1000 + i);

          rig_submit (rig, words, NULL);
        }
      for (int step = 0; step <= 100; step++)
        {
          rig_run (rig);
          g_assert_cmpuint (rig->running->len, ==, 6);
          g_assert_true (step == 0 || rig->scheduler->grid.clock - before < 10);
          before = rig->scheduler->grid.clock;
          rig->now_ms += 10000;
          rig_end (rig, pick (0, 5));
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/quotas/examples", test_examples);
  g_test_add_func ("/quotas/any-spread-is-found", test_any_spread_is_found);
  g_test_add_func ("/quotas/first-host-is-given-up", test_first_host_is_given_up);
  g_test_add_func ("/quotas/further-groups-count", test_further_groups_count);
  g_test_add_func ("/quotas/overbooking-is-seen", test_overbooking_is_seen);
  g_test_add_func ("/quotas/refusals", test_refusals);
  g_test_add_func ("/quotas/rules-round-trip", test_rules_round_trip);
  g_test_add_data_func ("/quotas/without-reservations", "reserve_after=INFINITY", test_random_events);
  g_test_add_data_func ("/quotas/with-reservations", "reserve_after=10", test_random_events);
  g_test_add_func ("/quotas/wide-job-does-not-starve", test_wide_job_does_not_starve);
  g_test_add_func ("/quotas/sleepers-cost-nothing", test_sleepers_cost_nothing);
  g_test_add_func ("/shares/time-follows-shares", test_time_follows_shares);
  g_test_add_func ("/shares/past-use-counts", test_past_use_counts);
  return g_test_run ();
}
