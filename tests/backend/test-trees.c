/* The decisions of task trees: which child answers a spawn or a wait, and when to split. */
#include "backend/trees/family.h"
#include "backend/trees/split.h"

#include <math.h>

typedef struct
{
  HelmFamily *family;
  gint64 run;
  gint64 last_id;
} Parent;

static void
set_up (Parent *parent, gconstpointer data)
{
  *parent = (Parent){ helm_family_new (), 1, 0 };
}

static void
tear_down (Parent *parent, gconstpointer data)
{
  helm_family_free (parent->family);
}

static gint64
spawn (Parent *parent, const char *token, const char *work)
{
  HelmChild *child = helm_family_recall (parent->family, parent->run, token, work);

  if (!child)
    {
      child = helm_child_new ();
      child->id = ++parent->last_id;
      child->fingerprint = g_strdup (work);
      helm_family_add (parent->family, child);
    }
  helm_family_claim (parent->family, child, parent->run, token);
  return child->id;
}

static void
end (Parent *parent, gint64 id, HelmJobState state)
{
  helm_family_note_end (parent->family, helm_family_find (parent->family, id),
                        &(HelmJobRow){ .state = state });
}

/* Ids are single digits, here and in the answer. */
static void
expect (Parent *parent, const char *token, gboolean any, const char *named, const char *wanted)
{
  gint64 ids[9];
  HelmWish wish = { parent->run, token, ids, strlen (named), any };
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) children = NULL;
  g_autoptr (GString) answer = NULL;

  for (gsize i = 0; i < wish.n_ids; i++)
    ids[i] = named[i] - '0';
  children = helm_family_collect (parent->family, &wish, &error);
  answer = g_string_new (children ? "" : error ? "refused" : "waits");
  for (guint i = 0; children && i < children->len; i++)
    g_string_append_printf (answer, "%d", (int) ((const HelmChild *) children->pdata[i])->id);
  g_assert_cmpstr (answer->str, ==, wanted);
}

static void
test_wait (Parent *parent, gconstpointer data)
{
  expect (parent, "a", FALSE, "", "");
  for (const char *token = "wxyz"; *token; token++)
    spawn (parent, token, "same");
  expect (parent, "b", TRUE, "", "waits");
  end (parent, 3, HELM_JOB_DONE);
  end (parent, 2, HELM_JOB_FAILED);
  expect (parent, "c", FALSE, "", "waits");
  expect (parent, "d", TRUE, "14", "waits");
  expect (parent, "e", FALSE, "22", "refused");
  expect (parent, "f", FALSE, "9", "refused");
  expect (parent, "g", TRUE, "", "3");
  expect (parent, "h", FALSE, "23", "refused");
  expect (parent, "i", TRUE, "32", "2");
  expect (parent, "j", TRUE, "32", "");
  end (parent, 4, HELM_JOB_DONE);
  end (parent, 1, HELM_JOB_DELETED);
  expect (parent, "k", FALSE, "", "14");
  expect (parent, "l", TRUE, "", "");
}

static void
test_repeated_requests (Parent *parent, gconstpointer data)
{
  g_assert_cmpint (spawn (parent, "s", "work"), ==, spawn (parent, "s", "work"));
  spawn (parent, "t", "work");
  spawn (parent, "u", "work");
  for (gint64 id = 3; id > 0; id--)
    end (parent, id, HELM_JOB_DONE);
  expect (parent, "a", TRUE, "", "3");
  expect (parent, "a", TRUE, "", "3");
  expect (parent, "b", FALSE, "", "12");
  spawn (parent, "v", "work");
  expect (parent, "b", FALSE, "", "12");
  g_assert_cmpuint (helm_family_count_asked (parent->family, 1), ==, 4);
}

static void
test_second_run (Parent *parent, gconstpointer data)
{
  const char *const works[] = { "twice", "twice", "fails", "dropped", "other" };

  for (gsize i = 0; i < G_N_ELEMENTS (works); i++)
    spawn (parent, &"abcde"[i], works[i]);
  end (parent, 2, HELM_JOB_DONE);
  end (parent, 3, HELM_JOB_FAILED);
  end (parent, 5, HELM_JOB_DONE);
  expect (parent, "first", FALSE, "25", "25");

  parent->run++;
  expect (parent, "early", FALSE, "5", "refused");
  g_assert_cmpint (spawn (parent, "f", "other"), ==, 5);
  g_assert_cmpint (spawn (parent, "g", "fails"), ==, 6);
  g_assert_cmpint (spawn (parent, "h", "twice"), ==, 2);
  g_assert_cmpint (spawn (parent, "i", "twice"), ==, 1);
  g_assert_cmpint (spawn (parent, "j", "twice"), ==, 7);
  end (parent, 7, HELM_JOB_DONE);
  end (parent, 6, HELM_JOB_DONE);
  end (parent, 1, HELM_JOB_DONE);
  expect (parent, "second", FALSE, "", "56217");
}

/* However spawns, ends, waits and new runs mix, a run gets one result for each spawn, and of the work that it
 * asked for. */
static void
test_each_result_once (Parent *parent, gconstpointer data)
{
  for (; parent->run < 30; parent->run++)
    {
      g_autoptr (GHashTable) owed = g_hash_table_new_full (NULL, NULL, NULL, g_free);

      for (int step = g_test_rand_int_range (0, 200); step > 0; step--)
        {
          g_autofree char *token = g_uuid_string_random ();
          HelmChild *some =
              helm_family_find (parent->family, g_test_rand_int_range (0, (int) parent->last_id + 1));
          HelmWish wish = { parent->run, token, .any = g_test_rand_bit () };
          char *work = g_test_rand_int_range (0, 8) == 0 ? g_strdup_printf ("%d", step % 5) : NULL;
          g_autoptr (GPtrArray) results = NULL;

          if (work)
            g_assert_true (g_hash_table_insert (owed, GSIZE_TO_POINTER (spawn (parent, token, work)), work));
          else if (some && !some->ended_turn)
            end (parent, some->id, step % 4 ? HELM_JOB_DONE : HELM_JOB_FAILED);
          else
            results = helm_family_collect (parent->family, &wish, NULL);
          for (guint i = 0; results && i < results->len; i++)
            {
              const HelmChild *child = results->pdata[i];

              g_assert_cmpint (child->ended_turn, >, 0);
              g_assert_cmpstr (g_hash_table_lookup (owed, GSIZE_TO_POINTER (child->id)), ==,
                               child->fingerprint);
              g_hash_table_remove (owed, GSIZE_TO_POINTER (child->id));
            }
          if (results && (!wish.any || results->len == 0))
            g_assert_cmpuint (g_hash_table_size (owed), ==, 0);
        }
    }
}

static gboolean
is_same_work (HelmJobSpec a, HelmJobSpec b, const char *input_of_b)
{
  g_autoptr (GBytes) input = g_bytes_new_static (input_of_b, strlen (input_of_b));
  g_autofree char *first = helm_task_fingerprint (&a, NULL);
  g_autofree char *second = helm_task_fingerprint (&b, input);

  return g_str_equal (first, second);
}

static void
test_fingerprint (void)
{
#define LIST(...) ((GStrv) (const char *[]){ __VA_ARGS__, NULL })
#define SPEC(...) ((HelmJobSpec){ __VA_ARGS__ })
  g_autoptr (GBytes) script = g_bytes_new_static ("true", 4);
  g_autoptr (GBytes) edited = g_bytes_new_static ("false", 5);

  g_assert_true (is_same_work (SPEC (.command = (char *) "a", .origin = LIST ("SGE_O_HOST=x")),
                               SPEC (.command = (char *) "a"), ""));
  g_assert_true (is_same_work (SPEC (.command = (char *) "/1", .script = script),
                               SPEC (.command = (char *) "/2", .script = script), ""));
  g_assert_true (is_same_work (SPEC (.env = LIST ("AB=1", "A=2", "A1=3")),
                               SPEC (.env = LIST ("A1=3", "A=2", "AB=1")), ""));
  g_assert_false (is_same_work (SPEC (.env = LIST ("A=1", "A=2")), SPEC (.env = LIST ("A=2", "A=1")), ""));
  g_assert_false (is_same_work (SPEC (.command = (char *) "a"), SPEC (.command = (char *) "a"), "\n"));
  g_assert_false (is_same_work (SPEC (.command = (char *) "a"), SPEC (.command = (char *) "b"), ""));
  g_assert_false (is_same_work (SPEC (.script = script), SPEC (.script = edited), ""));
  g_assert_false (is_same_work (SPEC (.args = LIST ("a", "b")), SPEC (.args = LIST ("a b")), ""));
  g_assert_false (is_same_work (SPEC (.resources = LIST ("gpu=1")), SPEC (.resources = LIST ("gpu=2")), ""));
}

static void
test_split (void)
{
  static const struct
  {
    const char *why;
    HelmSplitFacts facts; /* idle slots, their speed, own speed, loan, work, most */
    gint64 pieces;
  } cases[] = {
    { "no idle slot", { 0, 0, 100, INFINITY, 1000, 99 }, 1 },
    { "one for each slot", { 7, 100, 100, INFINITY, 0, 99 }, 8 },
    { "unknown speeds", { 7, 0, 0, INFINITY, 60, 99 }, 8 },
    { "noise in the speeds", { 7, 110, 100, INFINITY, 0, 99 }, 8 },
    { "a weak host keeps less", { 2, 100, 25, INFINITY, 0, 99 }, 9 },
    { "a strong host", { 2, 25, 100, INFINITY, 0, 99 }, 3 },
    { "too little work", { 7, 100, 100, INFINITY, 0.15, 99 }, 1 },
    { "which a weak host splits", { 7, 100, 45, INFINITY, 0.15, 99 }, 3 },
    { "the loan suffices", { 0, 0, 100, 3600, 1000, 99 }, 1 },
    { "but not on a weak host", { 0, 0, 25, 3600, 1000, 99 }, 3 },
    { "a short loan and no hint", { 0, 0, 100, 60, 0, 99 }, 2 },
    { "the owner is back", { 0, 0, 100, 0, 1000, 99 }, 2 },
    { "the most", { 50, 100, 100, INFINITY, 0, 4 }, 4 },
    { "at a cap", { 50, 100, 100, 1, 1000, -3 }, 1 },
    { "a huge hint", { 0, 0, 1e-9, 1e-9, 1e300, 99 }, 99 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    if (helm_split_count_pieces (&cases[i].facts) != cases[i].pieces)
      g_test_fail_printf ("%s: %d pieces", cases[i].why, (int) helm_split_count_pieces (&cases[i].facts));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/trees/wait", Parent, NULL, set_up, test_wait, tear_down);
  g_test_add ("/trees/repeated-requests", Parent, NULL, set_up, test_repeated_requests, tear_down);
  g_test_add ("/trees/second-run", Parent, NULL, set_up, test_second_run, tear_down);
  g_test_add ("/trees/each-result-once", Parent, NULL, set_up, test_each_result_once, tear_down);
  g_test_add_func ("/trees/fingerprint", test_fingerprint);
  g_test_add_func ("/trees/split", test_split);
  return g_test_run ();
}
