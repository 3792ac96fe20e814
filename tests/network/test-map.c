/* Whole probes of made-up networks: what is planned, and what is concluded. */
#include "backend/network/plan.h"
#include "tests/common/random.h"

#define JOB 7
#define FAST 1e9
#define SLOW 1e7
#define DEAD 0

/* The bandwidth between hosts n@a and n@b, where @a <= @b. */
typedef double (*Wiring) (int a, int b);

typedef struct
{
  HelmMap *map;
  GArray *hosts;
  GPtrArray *trials[HELM_N_ROUNDS];
} Probe;

static void
probe_clear (Probe *self)
{
  helm_map_free (self->map);
  g_array_unref (self->hosts);
  for (int round = 0; round < HELM_N_ROUNDS; round++)
    g_clear_pointer (&self->trials[round], g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Probe, probe_clear)

static const char *
name (int host)
{
  g_autofree char *text = g_strdup_printf ("n%d", host);

  return g_intern_string (text);
}

static int
number (const char *host)
{
  return (int) g_ascii_strtoll (host + 1, NULL, 10);
}

static Probe
probe_new (int n_hosts)
{
  Probe self = { helm_map_new (), g_array_new (FALSE, FALSE, sizeof (HelmPlanHost)) };

  for (int i = 0; i < n_hosts; i++)
    g_array_append_vals (self.hosts, &(HelmPlanHost){ name (i), "4.1.4" }, 1);
  return self;
}

static void
measure (HelmMap *map, Wiring wiring, char **hosts)
{
  int a = number (hosts[0]), b = number (hosts[1]);
  double bandwidth = wiring (MIN (a, b), MAX (a, b)) * g_test_rand_double_range (0.8, 1);

  helm_map_put (
      map, helm_pair_copy (&(HelmPair){ hosts[0], hosts[1], bandwidth > 0 ? HELM_LINK_OK : HELM_LINK_FAILED,
                                        20, bandwidth, .job = JOB }));
}

static void
run (Probe *self, Wiring wiring)
{
  for (int round = 0; round < HELM_N_ROUNDS; round++)
    {
      HelmProbePlan plan = helm_probe_plan (self->map, self->hosts, JOB, round);

      g_clear_pointer (&self->trials[round], g_ptr_array_unref);
      self->trials[round] = plan.trials;
      for (guint i = 0; round < HELM_ROUND_TOGETHER && i < plan.trials->len; i++)
        measure (self->map, wiring, plan.trials->pdata[i]);
      helm_map_judge (self->map);
    }
}

static double
even (int a, int b)
{
  return FAST;
}

static double
slow_host (int a, int b)
{
  return a != b && (a == 1 || b == 1) ? SLOW : FAST;
}

static double
two_slow_hosts (int a, int b)
{
  return a != b && a < 2 ? SLOW : FAST;
}

static double
dead_host (int a, int b)
{
  return a != b && (a == 1 || b == 1) ? DEAD : FAST;
}

static double
dead_link (int a, int b)
{
  return a == 1 && b == 2 ? DEAD : FAST;
}

static double
broken_mpi (int a, int b)
{
  return a == 1 || b == 1 ? DEAD : FAST;
}

static double
racks_of_four (int a, int b)
{
  return a / 4 == b / 4 ? FAST : SLOW;
}

static double
odd_and_even (int a, int b)
{
  return a % 2 == b % 2 ? FAST : SLOW;
}

static void
test_conclusions (void)
{
  static const struct
  {
    Wiring wiring;
    int n_hosts;
    guint n_groups;
    const char *problems;
  } cases[] = {
    { even, 1, 0, "" },
    { even, 5, 1, "" },
    { even, 300, 1, "" },
    { slow_host, 3, 2, "[n1] n1 is slow on 2 of its 2 links." },
    { slow_host, 4, 2, "[n1] n1 is slow on 3 of its 3 links." },
    { slow_host, 100, 2, "[n1] n1 is slow on 5 of its 5 links." },
    { two_slow_hosts, 4, 3, "[n0] n0 is slow on 3 of its 3 links.[n1] n1 is slow on 3 of its 3 links." },
    { dead_host, 2, 2, "[n0,n1] The link between n0 and n1 has failed." },
    { dead_host, 3, 2, "[n1] n1 fails on 2 of its 2 links." },
    { dead_host, 100, 2, "[n1] n1 fails on 5 of its 5 links." },
    { dead_link, 4, 1, "[n1,n2] The link between n1 and n2 has failed." },
    { broken_mpi, 4, 1, "[n1] The probe could not run MPI within n1." },
    { racks_of_four, 8, 2, "[] The links between groups 1 and 2 are slow." },
    { odd_and_even, 64, 2, "[] The links between groups 1 and 2 are slow." },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (Probe) probe = probe_new (cases[i].n_hosts);
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (GPtrArray) problems = NULL;

      run (&probe, cases[i].wiring);
      problems = helm_map_list_problems (probe.map);
      for (guint j = 0; j < problems->len; j++)
        {
          const HelmLinkProblem *problem = problems->pdata[j];

          g_string_append_printf (text, "[%s] %s", problem->hosts ? problem->hosts : "", problem->summary);
        }
      g_assert_cmpstr (text->str, ==, cases[i].problems);
      g_assert_cmpuint (probe.map->n_groups, ==, cases[i].n_groups);
    }
}

static void
test_sample_finds_racks (void)
{
  for (int n_hosts = 8; n_hosts <= 400; n_hosts += 4 * (1 + n_hosts / 20))
    {
      g_auto (Probe) probe = probe_new (n_hosts);
      guint n_pairs;

      run (&probe, racks_of_four);
      n_pairs = probe.trials[HELM_ROUND_PAIRS]->len;
      if (n_hosts <= HELM_MAX_FULL_HOSTS)
        g_assert_cmpuint (n_pairs, ==, n_hosts * (n_hosts - 1) / 2);
      else
        g_assert_cmpuint (n_pairs, <=, 3UL * n_hosts);
      g_assert_cmpuint (probe.trials[HELM_ROUND_DOUBTS]->len, <=, 128);
      for (int i = 0; i < n_hosts; i++)
        g_assert_cmpuint (helm_map_find_host (probe.map, name (i))->group, ==, 1 + i / 4);
    }
}

static void
test_high_latency_is_slow (void)
{
  g_auto (Probe) probe = probe_new (4);

  run (&probe, even);
  helm_map_find (probe.map, "n0", "n1")->latency_us = 150;
  helm_map_find (probe.map, "n0", "n2")->latency_us = 2000;
  probe.map->judged = FALSE;
  helm_map_judge (probe.map);
  g_assert_cmpint (helm_map_find (probe.map, "n1", "n0")->state, ==, HELM_LINK_OK);
  g_assert_cmpint (helm_map_find (probe.map, "n2", "n0")->state, ==, HELM_LINK_SLOW);
}

/* Even one that no sample would have. */
static void
test_failed_link_is_probed_again (void)
{
  g_auto (Probe) probe = probe_new (50);

  helm_map_put (probe.map, helm_pair_copy (&(HelmPair){ (char *) "n10", (char *) "n13", HELM_LINK_FAILED }));
  helm_map_judge (probe.map);
  run (&probe, even);
  g_assert_cmpint (helm_map_find (probe.map, "n10", "n13")->state, ==, HELM_LINK_OK);
}

static void
test_versions_stay_apart (void)
{
  g_auto (Probe) probe = probe_new (5);

  g_array_index (probe.hosts, HelmPlanHost, 0).open_mpi = "5.0.3";
  g_array_index (probe.hosts, HelmPlanHost, 1).open_mpi = "5.0.3";
  run (&probe, even);
  g_assert_cmpuint (probe.trials[HELM_ROUND_PAIRS]->len, ==, 1 + 3);
  g_assert_cmpuint (probe.trials[HELM_ROUND_DOUBTS]->len, ==, 0);
  g_assert_cmpstrv (probe.trials[HELM_ROUND_BROADCAST]->pdata[0],
                    ((const char *[]){ "n2", "n3", "n4", NULL }));
}

static double
at_random (int a, int b)
{
  return a == b ? FAST : (double[]){ FAST, FAST, FAST, FAST, SLOW, DEAD }[random_up_to (5)];
}

static void
check_team (const HelmMap *map, char **hosts)
{
  for (char **a = hosts; *a; a++)
    for (char **b = a + 1; *b; b++)
      {
        const HelmPair *pair = helm_map_find (map, *a, *b);

        g_assert_cmpstr (*a, !=, *b);
        g_assert_true (!pair || pair->state != HELM_LINK_FAILED);
      }
}

static void
test_teams_avoid_failed_links (void)
{
  guint n_teams = 0;

  for (int i = 0; i < 60; i++)
    {
      g_auto (Probe) probe = probe_new (2 + i);

      run (&probe, at_random);
      for (int round = HELM_ROUND_TOGETHER; round < HELM_N_ROUNDS; round++)
        for (guint j = 0; j < probe.trials[round]->len; j++, n_teams++)
          check_team (probe.map, probe.trials[round]->pdata[j]);
    }
  g_assert_cmpuint (n_teams, >, 100);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/map/conclusions", test_conclusions);
  g_test_add_func ("/map/sample-finds-racks", test_sample_finds_racks);
  g_test_add_func ("/map/high-latency-is-slow", test_high_latency_is_slow);
  g_test_add_func ("/map/failed-link-is-probed-again", test_failed_link_is_probed_again);
  g_test_add_func ("/map/versions-stay-apart", test_versions_stay_apart);
  g_test_add_func ("/map/teams-avoid-failed-links", test_teams_avoid_failed_links);
  return g_test_run ();
}
