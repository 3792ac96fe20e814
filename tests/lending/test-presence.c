#include "agents/files.h"
#include "agents/lending/foreign-load.h"
#include "agents/lending/presence.h"

#include <unistd.h>

/* A letter for each half second: "." is quiet, "b" a busy processor and "d" somebody at the desk. The states
 * that follow are "?" for not known yet, "." for away, and the same two letters. */
static void
test_judgement (void)
{
  static const char *const cases[][2] = {
    { "....", "?..." },
    { "d.....", "dddd.." },
    { ".bb.....", "??bbbb.." },
    { "..b.b.b.", "?......." },
    { "..bbb..d.....", "?..bbbbdddd.." },
    { ".b..", "??.." },
  };
  const HelmVigil vigil = { .idle_load = 0.5, .idle_time_s = 2 };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) states = g_string_new (NULL);
      HelmPresence presence = { 0 };
      HelmLook look = { 1000000, 5000 };

      for (const char *letter = cases[i][0]; *letter; letter++)
        {
          look.time_ms += 500;
          look.foreign_cpu_s += *letter == 'b' ? 0.5 : 0.2;
          look.at_desk = *letter == 'd';
          helm_presence_add (&presence, &vigil, &look);
          g_string_append_c (states, "?.db"[presence.state]);
        }
      g_assert_cmpstr (states->str, ==, cases[i][1]);
    }
}

static void
test_foreign_load (void)
{
  static const struct
  {
    const char *name;
    int pid;
    int parent;
    int n_pages;
    char state;
    gboolean counts;
  } processes[] = {
    { "systemd", 1, 0, 9, 'S', TRUE },         { "kswapd0", 2, 0, 0, 'R', FALSE },
    { "sshd", 3, 1, 9, 'S', FALSE },           { "gridhelm-agent", 4, 3, 9, 'S', FALSE },
    { "gridhelm-job", 5, 1, 9, 'S', FALSE },   { "mpirun", 6, 5, 9, 'S', FALSE },
    { "a.out", 7, 6, 9, 'R', FALSE },          { "sshd", 8, 1, 9, 'S', TRUE },
    { "gridhelm-primes", 9, 8, 9, 'R', TRUE }, { "cc1) (x", 10, 8, 0, 'Z', TRUE },
    { "gridhelm-join", 11, 1, 9, 'S', FALSE }, { "ssh", 12, 11, 9, 'R', FALSE },
    { "circle", 13, 14, 9, 'R', TRUE },        { "circle", 14, 13, 9, 'R', TRUE },
  };
  g_autofree char *root = g_dir_make_tmp (NULL, NULL);
  double expected_s = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (processes); i++)
    {
      int ticks = 1 << processes[i].pid;
      g_autofree char *folder = g_strdup_printf ("%s/%d", root, processes[i].pid);
      g_autofree char *path = g_build_filename (folder, "stat", NULL);
      g_autofree char *stat =
          g_strdup_printf ("%d (%s) %c %d 0 0 0 0 0 0 0 0 0 %d %d %d %d 20 0 1 0 0 0 %d 0\n",
                           processes[i].pid, processes[i].name, processes[i].state, processes[i].parent,
                           ticks, ticks, ticks, ticks, processes[i].n_pages);

      g_mkdir_with_parents (folder, 0700);
      g_assert_true (g_file_set_contents_full (path, stat, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      expected_s += processes[i].counts ? 4.0 * ticks / (double) sysconf (_SC_CLK_TCK) : 0;
    }
  g_assert_cmpfloat_with_epsilon (helm_sum_foreign_cpu_s (root), expected_s, 1e-6);
  helm_remove_tree (root);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/presence/judgement", test_judgement);
  g_test_add_func ("/presence/foreign-load", test_foreign_load);
  return g_test_run ();
}
