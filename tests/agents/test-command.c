#include "config.h"

#include "common/job-command.h"
#include "recording.h"

static void
test_interpreter (void)
{
  static const struct
  {
    const char *script, *option, *expected;
  } cases[] = {
    { "echo", NULL, "/bin/bash|SCRIPT|a b" },
    { "#!\necho", NULL, "/bin/bash|SCRIPT|a b" },
    { "#!/bin/sh", NULL, "/bin/sh|SCRIPT|a b" },
    { "#! /usr/bin/env \t-S perl -w \nprint", NULL, "/usr/bin/env|-S perl -w|SCRIPT|a b" },
    { "#!/bin/sh -e\n", "/bin/zsh", "/bin/zsh|SCRIPT|a b" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GBytes) script = g_bytes_new (cases[i].script, strlen (cases[i].script));
      HelmJobSpec spec = { .script = script,
                           .interpreter = (char *) cases[i].option,
                           .args = (char *[]){ (char *) "a b", NULL } };
      g_auto (GStrv) argv = helm_command_for_job (&spec, "SCRIPT");

      assert_words (argv, cases[i].expected);
    }
}

static void
test_programs (void)
{
  static const struct
  {
    const char *command, *argument;
    gboolean no_shell, mpirun;
    const char *expected, *shortcut;
  } cases[] = {
    { "./run", "-n", FALSE, FALSE, "/bin/bash|-c|./run -n", "./run|-n" },
    { "./run", "$HOME", FALSE, FALSE, "/bin/bash|-c|./run $HOME", NULL },
    { "./run", "", FALSE, FALSE, "/bin/bash|-c|./run ", NULL },
    { "A=/b", "run", FALSE, FALSE, "/bin/bash|-c|A=/b run", NULL },
    { "exit", "3", FALSE, FALSE, "/bin/bash|-c|exit 3", NULL },
    { "run", "a b", TRUE, FALSE, "run|a b", NULL },
    { "/run", "a b", TRUE, TRUE, "mpirun|/run|a b", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      HelmJobSpec spec = { .binary = TRUE,
                           .command = (char *) cases[i].command,
                           .args = (char *[]){ (char *) cases[i].argument, NULL },
                           .no_shell = cases[i].no_shell,
                           .mpirun = cases[i].mpirun };
      g_auto (GStrv) argv = helm_command_for_job (&spec, NULL);
      g_auto (GStrv) shortcut = helm_command_without_shell (&spec);

      assert_words (argv, cases[i].expected);
      assert_words (shortcut, cases[i].shortcut);
    }
}

static void
test_paths (void)
{
  static const HelmPathContext context = { "node1", "n1.lab", "/home/ana", "ana", "/work", "$USER", 42, 7 };
  static const char *const cases[][2] = {
    { NULL, NULL },
    { "./out", "/work/out" },
    { "~/a", "/home/ana/a" },
    { "~ana", "/home/ana" },
    { "$HOME/$USER.$HOSTNAME.$JOB_ID.$TASK_ID.$OTHER", "/home/ana/ana.node1.42.7.$OTHER" },
    { "$JOB_NAME.log", "/work/$USER.log" },
    { ":/a", "/a" },
    { "/any,NODE1:/mine,node2:/theirs", "/mine" },
    { "n1.lab:/mine", "/mine" },
    { "node2:/theirs,/any", "/any" },
    { "node2:/theirs", NULL },
    { "/logs/a,b/12:30", "/logs/a,b/12:30" },
  };
  g_autofree char *standard = helm_default_output_path ("/logs/", 'e', &context);

  g_assert_cmpstr (standard, ==, "/logs/$USER.e42.7");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = helm_resolve_path (cases[i][0], &context);

      g_assert_cmpstr (path, ==, cases[i][1]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/command/interpreter", test_interpreter);
  g_test_add_func ("/command/programs", test_programs);
  g_test_add_func ("/command/paths", test_paths);
  return g_test_run ();
}
