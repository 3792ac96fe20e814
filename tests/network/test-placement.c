/* How the network map steers the scheduler. */
#include "backend/scheduler/topology.h"
#include "common/text.h"
#include "rig.h"
#include "tests/common/random.h"

#define MAX_HOSTS 7

/* Hosts a, b, c and so on, with 2 slots each. The earlier ones have less load. */
static Rig *
make_rig (int n_hosts)
{
  Rig *rig = rig_new ();

  g_assert_true (rig_set (rig, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, "job_load_adjustments=cpu=0", NULL));
  for (int i = 0; i < n_hosts; i++)
    {
      const char name[] = { (char) ('a' + i), '\0' };
      g_autofree char *load = g_strdup_printf ("cpu=%d", 10 * i);

      rig_add_host (rig, name, "slots=2");
      rig_sample (rig->scheduler, name, load, rig->now_ms);
    }
  return rig;
}

/* @groups is as in "ac bd E", where a capital is cut off; @failures as in "ab cd". */
static void
set_network (Rig *rig, const char *groups, const char *failures)
{
  HelmTopology *topology = helm_topology_new ();
  g_auto (GStrv) pairs = helm_split_list (failures);
  guint group = 1;

  for (const char *at = groups; *at; at++)
    if (*at == ' ')
      group++;
    else
      helm_topology_add_host (topology, (char[]){ g_ascii_tolower (*at), '\0' }, group,
                              g_ascii_isupper (*at));
  for (const char *const *pair = helm_strv (pairs); *pair; pair++)
    helm_topology_add_failure (topology, (char[]){ (*pair)[0], '\0' }, (char[]){ (*pair)[1], '\0' });
  helm_scheduler_set_topology (rig->scheduler, topology);
}

/* Where the job went, or else why it waits. */
static char *
place (Rig *rig, const RigJob *job)
{
  if (rig_run (rig) == 0)
    return helm_scheduler_explain (rig->scheduler, &job->candidate, rig->now_ms);
  return rig_describe (rig->running->pdata[rig->running->len - 1]);
}

static void
test_cases (void)
{
  static const struct
  {
    const char *groups, *failures, *pe, *job, *outcome;
  } cases[] = {
    { "abcde", "", "", "slots=4", "1:a=2,b=2" },
    { "ace bd", "", "", "slots=4", "1:a=2,c=2" },
    { "ace bd", "", "close_hosts=ignore", "slots=4", "1:a=2,b=2" },
    { "ace bd", "", "allocation_rule=$round_robin", "slots=4", "1:a=2,c=1,e=1" },
    { "bde ac", "", "", "slots=6", "1:b=2,d=2,e=2" },
    { "bde ac", "", "", "slots_min=2 slots_max=10", "1:b=2,d=2,e=2" },
    { "bde ac", "", "match_mpi=false", "slots=6", "1:b=2,d=2,e=2" },
    { "ac bd", "", "", "slots=4 soft_queues=all.q@d", "1:d=2,b=2" },
    /* Too wide for any group: the lone host comes last, although it is the best. */
    { "bc de a", "", "", "slots=8", "1:b=2,c=2,d=2,e=2" },
    { "bc de a", "", "close_hosts=require", "slots=8", "no group of close hosts has room" },
    /* Hosts that the map lacks are a group. */
    { "a b c", "", "", "slots=4", "1:d=2,e=2" },
    { "abcde", "ab", "", "slots=4", "1:a=2,c=2" },
    { "abcde", "ab", "close_hosts=ignore", "slots=4", "1:a=2,c=2" },
    { "abcde", "ab ac ad", "", "slots=6", "1:e=2,b=2,c=2" },
    { "abcde", "ab", "", "slots=10",
      "Can never start: it needs 10 slots, but the link between a and b has failed" },
    { "abcde", "ab ac ad", "", "slots=4 master_queues=all.q@a", "1:a=2,e=2" },
    /* A host that is cut off is not tried with those that the sample left out, but runs jobs of its own. */
    { "bcde A", "ab ac", "", "slots=4 queues=all.q@a,all.q@e", "the link between a and e has failed" },
    { "bcde A", "ab ac", "", "slots=2", "1:a=2" },
    { "ab cde", "ab", "", "slots=5 each_host=1", "1:a=1,b=1,c=1,d=1,e=1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Rig) rig = make_rig (5);
      g_autofree char *words = g_strconcat ("pe=mpi ", cases[i].job, NULL);
      g_autofree char *outcome = NULL;

      g_assert_true (rig_set (rig, HELM_NOUN_PE, "mpi", cases[i].pe, NULL));
      set_network (rig, cases[i].groups, cases[i].failures);
      outcome = place (rig, rig_submit (rig, words, NULL));
      if (*cases[i].outcome == '1' || !strstr (outcome, cases[i].outcome))
        g_assert_cmpstr (outcome, ==, cases[i].outcome);
    }
}

static void
test_mended_link_starts_the_job (void)
{
  g_autoptr (Rig) rig = make_rig (2);

  set_network (rig, "a b", "ab");
  rig_submit (rig, "pe=mpi slots=4", NULL);
  g_assert_cmpuint (rig_run (rig), ==, 0);
  set_network (rig, "ab", "");
  g_assert_cmpuint (rig_run (rig), ==, 1);
}

static void
test_required_group_is_waited_for (void)
{
  g_autoptr (Rig) rig = make_rig (3);
  g_autofree char *reason = NULL;
  g_autofree char *outcome = NULL;
  const RigJob *job;

  g_assert_true (rig_set (rig, HELM_NOUN_PE, "mpi", "close_hosts=require", NULL));
  set_network (rig, "ab c", "");
  rig_submit (rig, "", NULL);
  rig_run (rig);
  job = rig_submit (rig, "pe=mpi slots=4", NULL);
  reason = place (rig, job);
  g_assert_cmpstr (reason, ==, "Needs 4 slots; no group of close hosts has room for that many.");
  rig_end (rig, 0);
  outcome = place (rig, job);
  g_assert_cmpstr (outcome, ==, "2:a=2,b=2");
}

typedef struct
{
  int n_hosts;
  guint groups[3]; /* a bit for each host */
  guint failed[MAX_HOSTS];
} Network;

static Network
draw_network (Rig *rig, int n_hosts)
{
  g_autoptr (GString) groups = g_string_new (NULL);
  g_autoptr (GString) failures = g_string_new (NULL);
  Network network = { n_hosts };

  for (int a = 0; a < n_hosts; a++)
    {
      network.groups[random_up_to (2)] |= 1U << a;
      for (int b = 0; b < a; b++)
        if (random_up_to (6) == 0)
          {
            network.failed[a] |= 1U << b;
            network.failed[b] |= 1U << a;
            g_string_append_printf (failures, "%c%c ", 'a' + a, 'a' + b);
          }
    }
  for (int group = 0; group < 3; group++, g_string_append_c (groups, ' '))
    for (int a = 0; a < n_hosts; a++)
      if (network.groups[group] >> a & 1)
        g_string_append_c (groups, 'a' + a);
  set_network (rig, groups->str, failures->str);
  return network;
}

static gboolean
is_sound (const Network *network, guint hosts)
{
  for (int a = 0; a < network->n_hosts; a++)
    if (hosts >> a & 1 && network->failed[a] & hosts)
      return FALSE;
  return TRUE;
}

static gboolean
is_close (const Network *network, guint hosts)
{
  return !(hosts & ~network->groups[0]) || !(hosts & ~network->groups[1]) || !(hosts & ~network->groups[2]);
}

/* Against a search of all sets of hosts. */
static void
test_random_networks (void)
{
  for (int round = 0; round < 400; round++)
    {
      int n_hosts = 2 + random_up_to (MAX_HOSTS - 2);
      int slots = 1 + random_up_to (2 * n_hosts - 1);
      g_autoptr (Rig) rig = make_rig (n_hosts);
      g_autofree char *words = g_strdup_printf ("pe=mpi slots=%d", slots);
      Network network = draw_network (rig, n_hosts);
      gboolean fits = FALSE, fits_close = FALSE;
      const HelmPlacement *placement;
      guint chosen = 0;

      for (guint hosts = 1; hosts < 1U << n_hosts; hosts++)
        if (2 * __builtin_popcount (hosts) >= slots && is_sound (&network, hosts))
          {
            fits = TRUE;
            fits_close |= is_close (&network, hosts);
          }
      rig_submit (rig, words, NULL);
      g_assert_cmpint (rig_run (rig), ==, fits);
      placement = fits ? rig->running->pdata[0] : NULL;
      for (guint i = 0; placement && i < placement->shares->len; i++)
        chosen |= 1U << (((const HelmShare *) placement->shares->pdata[i])->host[0] - 'a');
      g_assert_true (is_sound (&network, chosen));
      g_assert_true (!fits_close || is_close (&network, chosen));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/placement/cases", test_cases);
  g_test_add_func ("/placement/mended-link-starts-the-job", test_mended_link_starts_the_job);
  g_test_add_func ("/placement/required-group-is-waited-for", test_required_group_is_waited_for);
  g_test_add_func ("/placement/random-networks", test_random_networks);
  return g_test_run ();
}
