/* What calendars, owners and joined hosts mean to the scheduler. */
#include "../common/random.h"
#include "backend/scheduler/calendars.h"
#include "common/lending.h"
#include "common/text.h"
#include "rig.h"

#include <math.h>

#define HOUR_MS ((gint64) 3600000)
#define MONDAY_MS G_GINT64_CONSTANT (1803859200000) /* 1 March 2027, at 0:00 UTC */

static void
set (Rig *rig, HelmNoun noun, const char *name, const char *settings)
{
  g_autoptr (GError) error = NULL;

  rig_set (rig, noun, name, settings, &error);
  g_assert_no_error (error);
}

static gboolean
set_clock (Rig *rig, gint64 hour_of_week)
{
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();

  return helm_scheduler_keep_time (rig->scheduler, utc, MONDAY_MS + hour_of_week * HOUR_MS, rig->now_ms);
}

static Rig *
new_rig (gint64 hour_of_week)
{
  Rig *rig = rig_new ();

  set (rig, HELM_NOUN_CALENDAR, "night", "week=mon-fri=6-20");
  set (rig, HELM_NOUN_CALENDAR, "late", "week=18-22=suspended");
  set_clock (rig, hour_of_week);
  return rig;
}

static void
expect_run (Rig *rig, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);
  guint first = rig->running->len;

  rig_run (rig);
  for (guint i = first; i < rig->running->len; i++)
    {
      g_autofree char *placement = rig_describe (rig->running->pdata[i]);

      g_string_append_printf (text, "%s%s", text->len ? " " : "", placement);
    }
  g_assert_cmpstr (text->str, ==, expected);
}

static void
submit (Rig *rig, const char *words)
{
  g_assert_nonnull (rig_submit (rig, words, NULL));
}

static void
expect_why (Rig *rig, gint64 id, const char *expected)
{
  g_autofree char *reason =
      helm_scheduler_explain (rig->scheduler, &rig_get_job (rig, id)->candidate, rig->now_ms);

  g_assert_cmpstr (reason, ==, expected);
}

static void
test_opens_with_time (void)
{
  g_autoptr (Rig) rig = new_rig (12);

  rig_add_host (rig, "desk", "calendar=night");
  submit (rig, "");
  expect_run (rig, "");
  expect_why (
      rig, 1,
      "Needs 1 slot; none is free, and desk (4 slots) is closed until 2027-03-01 20:00 (calendar night).");
  g_assert_true (set_clock (rig, 12));
  g_assert_false (set_clock (rig, 12));
  rig->now_ms += 8 * HOUR_MS - 1;
  expect_run (rig, "");
  rig->now_ms++;
  expect_run (rig, "1:desk=1");
  g_assert_true (set_clock (rig, 20));
  g_assert_cmpfloat (helm_scheduler_get_time_lent_s (rig->scheduler, "all.q", "desk", rig->now_ms), ==,
                     10 * 3600);

  /* The wall clock is set. */
  g_assert_true (set_clock (rig, 7));
  g_assert_cmpfloat (helm_scheduler_get_time_lent_s (rig->scheduler, NULL, "desk", rig->now_ms), ==, 0);
}

static void
test_time_limits (void)
{
  g_autoptr (Rig) rig = new_rig (4);

  rig_add_host (rig, "desk", "calendar=night");
  submit (rig, "resources=h_rt=7201");
  submit (rig, "resources=h_rt=7200");
  submit (rig, "resources=s_rt=20:00:00");
  submit (rig, "resources=h_rt=59:00:00");
  submit (rig, "");
  expect_run (rig, "2:desk=1 5:desk=1");
  expect_why (
      rig, 1,
      "Needs 1 slot; none is free, and desk (4 slots) closes at 2027-03-01 06:00 (calendar night), too soon "
      "for a time limit of 02:00:01.");
  expect_why (
      rig, 4,
      "Can never start: desk is open for at most 58:00:00 at a time (calendar night), too short for a time "
      "limit of 59:00:00; ask for less time, or change the calendar.");
  rig->now_ms += 16 * HOUR_MS;
  expect_run (rig, "1:desk=1");
  rig->now_ms += 96 * HOUR_MS;
  expect_run (rig, "3:desk=1");
}

static void
test_queue_and_host (void)
{
  g_autoptr (Rig) rig = new_rig (21);
  g_autoptr (GError) error = NULL;

  rig_add_host (rig, "a", "calendar=night slots=1");
  rig_add_host (rig, "b", "slots=1");
  rig_add_host (rig, "c", "slots=1");
  set (rig, HELM_NOUN_HOSTGROUP, "@two", "hostlist=b,c");
  set (rig, HELM_NOUN_QUEUE, "all.q", "calendar=late,[b=NONE],[@two=night]");
  g_assert_cmpstr (helm_scheduler_get_window (rig->scheduler, "all.q", "a")->names, ==, "late+night");
  g_assert_cmpint (helm_scheduler_get_window (rig->scheduler, "all.q", "a")->outlook.state, ==,
                   HELM_CALENDAR_SUSPENDED);
  g_assert_true (isinf (helm_scheduler_get_time_lent_s (rig->scheduler, "all.q", "b", rig->now_ms)));
  submit (rig, "resources=c=night");
  submit (rig, "tasks=2");
  expect_run (rig, "1:c=1 2:b=1");

  g_assert_false (helm_scheduler_check_removal (
      rig->scheduler, helm_catalog_find (rig->catalog, HELM_NOUN_CALENDAR, "late"), &error));
  g_assert_cmpstr (error->message, ==, "“late” is still named by calendar of queue “all.q”");
  g_assert_false (rig_set (rig, HELM_NOUN_QUEUE, "all.q", "calendar=nihgt", NULL));
  g_assert_false (rig_set (rig, HELM_NOUN_QUEUE, "all.q", "calendar=night,late", NULL));
  g_assert_false (rig_set (rig, HELM_NOUN_QUEUE, "all.q", "calendar=[d=late]", NULL));
  g_assert_false (rig_set (rig, HELM_NOUN_QUEUE, "all.q", "calendar=[", NULL));
  g_assert_false (rig_set (rig, HELM_NOUN_HOST, "a", "calendar=[a=late]", NULL));
  g_assert_false (rig_set (rig, HELM_NOUN_CALENDAR, "late", "week=18", NULL));
}

/* Room that is reserved where the job could no longer finish would stand empty for nothing. */
static void
test_reservation_is_given_up (void)
{
  g_autoptr (Rig) rig = new_rig (0);

  rig_add_host (rig, "desk", "calendar=night slots=2");
  submit (rig, "");
  expect_run (rig, "1:desk=1");
  submit (rig, "pe=smp slots=2 reserve=1 resources=h_rt=4:00:00");
  submit (rig, "");
  expect_run (rig, "");
  rig->now_ms += 3 * HOUR_MS;
  expect_run (rig, "3:desk=1");
}

static void
test_owner (void)
{
  g_autoptr (Rig) rig = new_rig (0);

  rig_add_host (rig, "desk", "only_when_idle=true");
  submit (rig, "");
  expect_run (rig, "");
  rig_set_facts (rig->scheduler, "desk", "owner_state=2");
  expect_run (rig, "");
  expect_why (rig, 1, "Needs 1 slot; none is free, and desk (4 slots) is in use by its owner.");
  rig_set_facts (rig->scheduler, "desk", "owner_state=4");
  expect_why (rig, 1, "Needs 1 slot; none is free, and desk (4 slots) is not lent by its owner just now.");
  g_assert_false (
      helm_scheduler_has_place_for (rig->scheduler, &rig_get_job (rig, 1)->candidate, rig->now_ms));
  rig_set_facts (rig->scheduler, "desk", "owner_state=1");
  g_assert_true (
      helm_scheduler_has_place_for (rig->scheduler, &rig_get_job (rig, 1)->candidate, rig->now_ms));
  expect_run (rig, "1:desk=1");
}

static void
test_joined (void)
{
  g_autoptr (Rig) rig = new_rig (0);

  rig_add_host (rig, "laptop", "address=joined:1 owner=bo agent_user=bo");
  rig_set_facts (rig->scheduler, "laptop", "owner_state=1");
  submit (rig, "user=ana");
  submit (rig, "user=ana resources=allow_joined");
  submit (rig, "user=ana resources=allow_joined=false");
  submit (rig, "user=bo pe=mpi slots=2");
  submit (rig, "user=bo");
  expect_run (rig, "5:laptop=1");
  expect_why (
      rig, 2,
      "Can never start: laptop takes only its owner’s jobs; ask for another queue, or add hosts to one.");
  set (rig, HELM_NOUN_HOST, "laptop", "guests=true");
  expect_run (rig, "2:laptop=1");
  expect_why (
      rig, 1,
      "Can never start: laptop is another user’s machine, which needs -l allow_joined; add that if its "
      "owner may read the job.");
  expect_why (
      rig, 4,
      "Can never start: laptop joined from outside and takes no job that may span hosts; ask for a parallel "
      "environment on one host, such as smp.");
  g_assert_false (rig_set (rig, HELM_NOUN_HOST, "laptop", "agent_user=", NULL));
  g_assert_false (rig_set (rig, HELM_NOUN_HOST, "laptop", "address=laptop", NULL));

  /* Opting in does not keep a job off other hosts. */
  rig_add_host (rig, "node", "slots=1");
  set (rig, HELM_NOUN_HOST, "laptop", "enabled=false");
  submit (rig, "user=cy priority=9 resources=allow_joined");
  expect_run (rig, "6:node=1");
}

static void
test_claimed_speed (void)
{
  g_autoptr (Rig) rig = new_rig (0);

  rig_add_host (rig, "node", "slots=1");
  rig_set_facts (rig->scheduler, "node", "speed=100");
  rig_add_host (rig, "laptop", "address=joined:1 owner=bo agent_user=bo");
  rig_set_facts (rig->scheduler, "laptop", "owner_state=1 speed=100000");
  set (rig, HELM_NOUN_QUEUE, "all.q", "load_thresholds=slowness=50");
  submit (rig, "user=ana");
  expect_run (rig, "1:node=1");
}

/* The hours from @hour on for which "night" or "late" stays on. */
static int
count_open_hours (gboolean night, int hour)
{
  int n = 0;

  for (; night ? hour / 24 % 7 >= 5 || hour % 24 < 6 || hour % 24 >= 20 : hour % 24 < 18 || hour % 24 >= 22;
       hour++)
    n++;
  return n;
}

/* Passes skip jobs that have failed before, so this also checks that no job sleeps through an opening. */
static void
test_random_weeks (void)
{
  g_autoptr (Rig) rig = new_rig (0);
  g_autoptr (GArray) limits_h = g_array_new (FALSE, FALSE, sizeof (int));
  guint n_started = 0;

  rig_add_host (rig, "night", "calendar=night slots=1000");
  rig_add_host (rig, "late", "calendar=late slots=1000");
  for (int hour = 0; hour < 24 * 21; hour++, rig->now_ms += HOUR_MS)
    {
      int limit_h = 1 + random_up_to (g_test_rand_bit () ? 12 : 60);
      g_autofree char *words = g_strdup_printf ("resources=h_rt=%d:00:00", limit_h);
      int most_h = MAX (count_open_hours (TRUE, hour), count_open_hours (FALSE, hour));

      submit (rig, words);
      g_array_append_val (limits_h, limit_h);
      n_started += rig_run (rig);
      while (rig->running->len > 0)
        {
          const HelmPlacement *placement = rig->running->pdata[0];
          const HelmShare *share = placement->shares->pdata[0];

          g_assert_cmpint (g_array_index (limits_h, int, placement->job_id - 1), <=,
                           count_open_hours (g_str_equal (share->host, "night"), hour));
          rig_end (rig, 0);
        }
      for (guint i = 0; i < limits_h->len; i++)
        g_assert_true (rig_get_job (rig, i + 1)->candidate.n_ready == 0 ||
                       g_array_index (limits_h, int, i) > most_h);
    }
  g_assert_cmpuint (n_started, >, 300);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/placement/opens-with-time", test_opens_with_time);
  g_test_add_func ("/placement/time-limits", test_time_limits);
  g_test_add_func ("/placement/queue-and-host", test_queue_and_host);
  g_test_add_func ("/placement/reservation-is-given-up", test_reservation_is_given_up);
  g_test_add_func ("/placement/owner", test_owner);
  g_test_add_func ("/placement/joined", test_joined);
  g_test_add_func ("/placement/claimed-speed", test_claimed_speed);
  g_test_add_func ("/placement/random-weeks", test_random_weeks);
  return g_test_run ();
}
