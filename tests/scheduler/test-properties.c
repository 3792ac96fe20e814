/* Random grids and random events, checked against a model that shares no code with the scheduler. */
#include "rig.h"

#include "common/text.h"

#define N_HOSTS 5
#define N_USERS 4
#define SHORT_H_RT 100

enum
{
  SERIAL,
  SMP,
  FILL_UP,
  ROUND_ROBIN,
  PAIRS,
  N_KINDS
};

static const char *const pe_names[N_KINDS] = { "", "smp", "mpi", "rr", "two" };
static const char *const queue_names[] = { "all.q", "short.q" };

typedef struct
{
  int slots, memory_gib, gpus, version;
  gboolean enabled, up, hot;
} Host;

typedef struct
{
  int user, kind, slots_min, slots_max, memory_gib, gpus, licences, h_rt, only_host, priority;
} Job;

typedef struct
{
  Rig *rig;
  Host hosts[N_HOSTS];
  GArray *jobs;
  int queue_slots[2], licences, mpi_slots, user_cap, group_cap;
} World;

typedef struct
{
  int slots[N_HOSTS], queue_slots[N_HOSTS][2], memory_gib[N_HOSTS], gpus[N_HOSTS];
  guint devices[N_HOSTS];
  int licences, mpi_slots, by_user[N_USERS], by_group[2];
} Usage;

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

static const Job *
get_job (const World *world, gint64 id)
{
  return &g_array_index (world->jobs, Job, id - 1);
}

G_GNUC_PRINTF (4, 5)
static void
set (World *world, HelmNoun noun, const char *name, const char *format, ...)
{
  g_autofree char *settings = NULL;
  va_list args;

  va_start (args, format);
  settings = g_strdup_vprintf (format, args);
  va_end (args);
  g_assert_true (rig_set (world->rig, noun, name, settings, NULL));
}

static void
report_sample (const World *world, HelmScheduler *scheduler, int index)
{
  rig_sample (scheduler, (char[]){ 'n', (char) ('0' + index), 0 }, world->hosts[index].hot ? "io=99" : "",
              world->rig->now_ms);
}

static void
report_facts (const World *world, HelmScheduler *scheduler, int index)
{
  static const char *const gpus[] = { "", "0", "0,1" };
  const Host *host = &world->hosts[index];
  g_autofree char *facts = g_strdup_printf ("mem_total=%dG gpus=%s open_mpi=%d %s", host->memory_gib,
                                            gpus[host->gpus], host->version, host->up ? "" : "trouble=down");

  rig_set_facts (scheduler, (char[]){ 'n', (char) ('0' + index), 0 }, facts);
}

static void
configure_host (World *world, int index)
{
  set (world, HELM_NOUN_HOST, (char[]){ 'n', (char) ('0' + index), 0 }, "slots=%d enabled=%d",
       world->hosts[index].slots, world->hosts[index].enabled);
}

static void
world_init (World *world, const char *reserve_after)
{
  *world = (World){ rig_new (),
                    .jobs = g_array_new (FALSE, FALSE, sizeof (Job)),
                    .queue_slots = { pick (2, 6), pick (1, 6) },
                    pick (2, 5),
                    pick (6, 30),
                    one_in (3) ? pick (1, 4) : 0,
                    one_in (3) ? pick (2, 6) : 0 };
  set (world, HELM_NOUN_RESOURCE, "lic", "consumable=JOB");
  set (world, HELM_NOUN_CONFIG, HELM_CONFIG_NAME,
       "complex_values=lic=%d maxujobs=%d maxgjobs=%d reserve_after=%s", world->licences, world->user_cap,
       world->group_cap, reserve_after);
  set (world, HELM_NOUN_PE, "mpi", "slots=%d", world->mpi_slots);
  set (world, HELM_NOUN_PE, "rr", "allocation_rule=$round_robin");
  set (world, HELM_NOUN_PE, "two", "allocation_rule=2");
  set (world, HELM_NOUN_QUEUE, "all.q", "slots=%d load_thresholds=io=90", world->queue_slots[0]);
  set (world, HELM_NOUN_QUEUE, "short.q", "slots=%d h_rt=%d", world->queue_slots[1], SHORT_H_RT);
  for (int i = 0; i < N_HOSTS; i++)
    {
      world->hosts[i] = (Host){ pick (1, 6), pick (2, 12), pick (0, 2), one_in (4) ? 5 : 4, TRUE, TRUE };
      configure_host (world, i);
      report_facts (world, world->rig->scheduler, i);
      report_sample (world, world->rig->scheduler, i);
    }
}

static void
world_clear (World *world)
{
  rig_free (world->rig);
  g_array_unref (world->jobs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (World, world_clear)

static Job
make_job (int kind)
{
  Job job = { pick (0, N_USERS - 1), kind, kind == SERIAL ? 1 : pick (1, kind == SMP ? 4 : 10) };

  job.slots_max = job.slots_min + (kind != SERIAL && one_in (3) ? pick (1, 4) : 0);
  job.memory_gib = one_in (3) ? pick (1, 4) : 0;
  job.gpus = one_in (6) ? pick (1, 2) : 0;
  job.licences = one_in (5) ? pick (1, 3) : 0;
  job.h_rt = one_in (2) ? pick (1, 4) * 40 : 0;
  job.only_host = one_in (6) ? pick (0, N_HOSTS - 1) : -1;
  return job;
}

static gint64
submit (World *world, Job job, int n_tasks)
{
  g_autofree char *host = job.only_host < 0 ? g_strdup ("*") : g_strdup_printf ("n%d", job.only_host);
  g_autofree char *words = g_strdup_printf (
      "user=u%d group=g%d pe=%s slots_min=%d slots_max=%d priority=%d tasks=%d resources=mf=%dG,gpu=%d,lic=%d,h_rt=%d,h=%s",
      job.user, job.user % 2, pe_names[job.kind], job.slots_min, job.slots_max, job.priority, n_tasks,
      job.memory_gib, job.gpus, job.licences, job.h_rt, host);

  g_array_append_val (world->jobs, job);
  return rig_submit (world->rig, words, NULL)->candidate.id;
}

/* The model */

static void
add_usage (const World *world, Usage *usage, const HelmPlacement *placement)
{
  const Job *job = get_job (world, placement->job_id);

  usage->licences += job->licences;
  usage->by_user[job->user]++;
  usage->by_group[job->user % 2]++;
  for (guint i = 0; i < placement->shares->len; i++)
    {
      const HelmShare *share = placement->shares->pdata[i];
      int host = share->host[1] - '0';
      int slots = (int) share->slots;
      g_auto (GStrv) devices = helm_split_list (share->gpus);

      usage->slots[host] += slots;
      usage->queue_slots[host][g_str_equal (share->queue, queue_names[1])] += slots;
      usage->memory_gib[host] += slots * job->memory_gib;
      usage->gpus[host] += job->gpus;
      usage->mpi_slots += job->kind == FILL_UP ? slots : 0;
      g_assert_cmpuint (g_strv_length (devices), ==, job->gpus);
      for (char **device = devices; *device; device++)
        {
          g_assert_false (usage->devices[host] & 1U << (**device - '0'));
          usage->devices[host] |= 1U << (**device - '0');
        }
    }
}

static int
get_room (const World *world, const Usage *usage, const Job *job, int index, int queue)
{
  const Host *host = &world->hosts[index];
  int room =
      MIN (host->slots - usage->slots[index], world->queue_slots[queue] - usage->queue_slots[index][queue]);

  if (!host->enabled || !host->up || (queue == 0 && host->hot) || (queue == 1 && job->h_rt > SHORT_H_RT) ||
      (job->only_host >= 0 && job->only_host != index) || usage->gpus[index] + job->gpus > host->gpus)
    return 0;
  if (job->memory_gib > 0)
    room = MIN (room, (host->memory_gib - usage->memory_gib[index]) / job->memory_gib);
  return MAX (room, 0);
}

/* The most slots that the job could have now, or 0 if that is too few. */
static int
count_possible (const World *world, const Usage *usage, const Job *job)
{
  int by_version[2] = { 0 };
  int most;

  if ((world->user_cap > 0 && usage->by_user[job->user] >= world->user_cap) ||
      (world->group_cap > 0 && usage->by_group[job->user % 2] >= world->group_cap) ||
      (job->licences > 0 && usage->licences + job->licences > world->licences))
    return 0;
  for (int i = 0; i < N_HOSTS; i++)
    {
      int room = MAX (get_room (world, usage, job, i, 0), get_room (world, usage, job, i, 1));
      int *total = &by_version[world->hosts[i].version - 4];

      if (job->kind == PAIRS)
        room = room >= 2 ? 2 : 0;
      *total = job->kind <= SMP ? MAX (*total, room) : *total + room;
    }
  most = MIN (MAX (by_version[0], by_version[1]), job->slots_max);
  if (job->kind == FILL_UP)
    most = MIN (most, world->mpi_slots - usage->mpi_slots);
  if (job->kind == PAIRS)
    most -= most % 2;
  return most >= job->slots_min ? most : 0;
}

static void
check_placement (const World *world, const Usage *usage, const HelmPlacement *placement, gboolean reserving)
{
  const Job *job = get_job (world, placement->job_id);
  const Host *lead = &world->hosts[((HelmShare *) placement->shares->pdata[0])->host[1] - '0'];
  guint hosts = 0;
  int total = 0;

  for (guint i = 0; i < placement->shares->len; i++)
    {
      const HelmShare *share = placement->shares->pdata[i];
      int host = share->host[1] - '0';

      g_assert_false (hosts & 1U << host);
      hosts |= 1U << host;
      g_assert_cmpint (share->slots, >, 0);
      g_assert_cmpint (share->slots, <=,
                       get_room (world, usage, job, host, g_str_equal (share->queue, queue_names[1])));
      g_assert_cmpint (world->hosts[host].version, ==, lead->version);
      g_assert_true (job->kind != PAIRS || share->slots == 2);
      total += (int) share->slots;
    }
  g_assert_true (job->kind > SMP || placement->shares->len == 1);
  g_assert_cmpint (total, >=, job->slots_min);
  g_assert_cmpint (total, <=, count_possible (world, usage, job));
  g_assert_true (reserving || total == count_possible (world, usage, job));
}

static void
check_cannot_start (const World *world, const Usage *usage, gint64 id)
{
  const Rig *rig = world->rig;

  if (count_possible (world, usage, get_job (world, id)) > 0)
    g_error ("Job %d was passed over: %s", (int) id,
             helm_scheduler_explain (rig->scheduler, &rig_get_job (rig, id)->candidate, rig->now_ms));
}

/* Runs a pass and checks it. Without reservations, no job that fits may be left or overtaken by a later one
 * of the same user or by one of lower priority. */
static void
run_checked (World *world, gboolean reserving)
{
  Rig *rig = world->rig;
  guint first = rig->running->len;
  Usage usage = { 0 };

  rig_run (rig);
  for (guint i = 0; i <= rig->running->len; i++)
    {
      const HelmPlacement *placement = i < rig->running->len ? rig->running->pdata[i] : NULL;
      const Job *placed = placement ? get_job (world, placement->job_id) : NULL;

      for (gint64 id = 1; !reserving && i >= first && id <= rig->jobs->len; id++)
        {
          const Job *job = get_job (world, id);

          if (rig_get_job (rig, id)->candidate.n_ready > 0 &&
              (!placed || job->priority > placed->priority ||
               (job->priority == placed->priority && job->user == placed->user && id < placement->job_id)))
            check_cannot_start (world, &usage, id);
        }
      if (placement && i >= first)
        check_placement (world, &usage, placement, reserving);
      if (placement)
        add_usage (world, &usage, placement);
    }
}

/* A scheduler that is told only the present must see the grid as the one that lived through it. */
static void
compare_with_fresh (const World *world)
{
  const Rig *rig = world->rig;
  g_autoptr (GPtrArray) copies = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_placement_free);
  g_autoptr (HelmScheduler) fresh = helm_scheduler_new (rig->catalog);

  for (int i = 0; i < N_HOSTS; i++)
    {
      report_facts (world, fresh, i);
      report_sample (world, fresh, i);
    }
  for (guint i = 0; i < rig->running->len; i++)
    {
      const HelmPlacement *placement = rig->running->pdata[i];
      HelmPlacement *copy =
          helm_placement_new (placement->job_id, placement->owner, placement->group, placement->pe);

      for (guint j = 0; j < placement->shares->len; j++)
        g_ptr_array_add (copy->shares, helm_share_copy (placement->shares->pdata[j]));
      g_ptr_array_add (copies, copy);
      helm_scheduler_restore (fresh, copy, 0);
    }
  for (gint64 id = 1; id <= rig->jobs->len; id++)
    {
      const HelmCandidate *candidate = &rig_get_job (rig, id)->candidate;
      g_autofree char *reason = helm_scheduler_explain (rig->scheduler, candidate, rig->now_ms);
      g_autofree char *fresh_reason = helm_scheduler_explain (fresh, candidate, rig->now_ms);

      g_assert_cmpstr (reason, ==, fresh_reason);
    }
}

static void
change_a_job (World *world)
{
  Rig *rig = world->rig;
  RigJob *job = rig_get_job (rig, pick (1, (int) rig->jobs->len));

  job->candidate.n_ready = pick (0, 2);
  job->spec->priority = g_array_index (world->jobs, Job, job->candidate.id - 1).priority = one_in (3);
  if (job->candidate.n_ready == 0 && one_in (2))
    helm_scheduler_withdraw (rig->scheduler, job->candidate.id);
  else
    helm_scheduler_offer (rig->scheduler, &job->candidate);
}

static void
change_the_grid (World *world)
{
  int index = pick (0, N_HOSTS - 1);
  Host *host = &world->hosts[index];

  switch (pick (0, 4))
    {
    case 0:
      host->enabled = !one_in (3);
      host->slots = pick (1, 6);
      configure_host (world, index);
      break;
    case 1:
      host->up = !one_in (3);
      report_facts (world, world->rig->scheduler, index);
      break;
    case 2:
      set (world, HELM_NOUN_RESOURCE, "early", "consumable=%s", one_in (2) ? "YES" : "NO");
      break;
    default:
      host->hot = one_in (2);
      report_sample (world, world->rig->scheduler, index);
    }
}

static void
do_something (World *world)
{
  Rig *rig = world->rig;
  int choice = pick (1, 20);

  rig->now_ms += pick (0, 3000);
  if (choice <= 7 || rig->jobs->len == 0)
    {
      Job job = rig->jobs->len > 0 && one_in (3) ? *get_job (world, pick (1, (int) rig->jobs->len))
                                                 : make_job (one_in (3) ? SERIAL : pick (0, N_KINDS - 1));

      job.priority = one_in (6);
      submit (world, job, one_in (5) ? 3 : 1);
    }
  else if (choice <= 17 && rig->running->len > 0)
    rig_end (rig, pick (0, (int) rig->running->len - 1));
  else if (choice == 18)
    change_a_job (world);
  else if (choice > 18)
    change_the_grid (world);
}

static void
test_random_events (gconstpointer reserve_after)
{
  gboolean reserving = !g_str_equal (reserve_after, "INFINITY");

  for (int round = 0; round < (g_test_thorough () ? 1500 : 60); round++)
    {
      g_auto (World) world = { 0 };

      world_init (&world, reserve_after);
      for (int step = 1; step <= 300; step++)
        {
          do_something (&world);
          if (!one_in (4))
            run_checked (&world, reserving);
          if (!reserving && step % 100 == 0)
            compare_with_fresh (&world);
        }
      /* Once everything has ended, whatever fits the idle grid must have run. */
      for (run_checked (&world, reserving); world.rig->running->len > 0; run_checked (&world, reserving))
        rig_end (world.rig, 0);
      run_checked (&world, FALSE);
    }
}

/* Ends some jobs, but never the first, and makes sure that small ones wait for every free slot. */
static void
churn (World *world, gint64 endless)
{
  Rig *rig = world->rig;
  int n_waiting = 0;

  rig->now_ms += 10000;
  for (guint i = rig->running->len; i-- > 0;)
    if (((HelmPlacement *) rig->running->pdata[i])->job_id != endless && one_in (6))
      rig_end (rig, i);
  for (gint64 id = 1; id <= rig->jobs->len; id++)
    n_waiting += rig_get_job (rig, id)->candidate.n_ready > 0 && get_job (world, id)->kind == SERIAL;
  for (; n_waiting < 30; n_waiting++)
    submit (world, (Job){ pick (0, N_USERS - 1), SERIAL, 1, 1, .only_host = -1 }, 1);
  run_checked (world, TRUE);
}

static void
test_nothing_starves (void)
{
  for (int round = 0; round < (g_test_thorough () ? 1000 : 40); round++)
    {
      g_auto (World) world = { 0 };
      g_autoptr (GPtrArray) wide = g_ptr_array_new ();
      Usage usage = { 0 };
      gint64 endless;
      int step = 0;

      world_init (&world, "300");
      world.user_cap = world.group_cap = 0;
      set (&world, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, "maxujobs=0 maxgjobs=0");
      endless = submit (&world, (Job){ 0, SERIAL, 1, 1, .h_rt = 1000000, .only_host = -1 }, 1);
      run_checked (&world, TRUE);
      add_usage (&world, &usage, world.rig->running->pdata[0]);
      churn (&world, endless);
      for (int i = 0; i < 6; i++)
        {
          Job job = make_job (pick (SMP, N_KINDS - 1));

          if (count_possible (&world, &usage, &job) > 0)
            g_ptr_array_add (wide, rig_get_job (world.rig, submit (&world, job, 1)));
        }
      for (guint i = 0; i < wide->len; i++)
        while (((RigJob *) wide->pdata[i])->candidate.n_ready > 0)
          {
            g_assert_cmpint (++step, <, 600);
            churn (&world, endless);
          }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/properties/without-reservations", "INFINITY", test_random_events);
  g_test_add_data_func ("/properties/with-reservations", "10", test_random_events);
  g_test_add_func ("/properties/nothing-starves", test_nothing_starves);
  return g_test_run ();
}
