/* task spawn: from a qsub line inside a job to a child that means the same on any host, and in any run. */
#include "config.h"

#include "cli/ctl/output.h"
#include "cli/ctl/task.h"
#include "cli/staging.h"
#include "common/submit/options.h"
#include "common/submit/staging.h"
#include "common/task-tree.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEADLINE_OPTION "--deadline"
/* As qsub's: a cap was reached, and a later try may work. */
#define EXIT_TRY_AGAIN 25

static int
print_help (void)
{
  printf ("%s gridhelmctl task spawn [--deadline TIME] [QSUB OPTION...] COMMAND [ARGUMENT...]\n%s\n\n%s\n"
          "  --deadline TIME  %s\n",
          _ ("Usage:"), _ ("Hand standard input to COMMAND as a child of this job, and print the child’s id"),
          _ ("Options:"), _ ("Run it again on another host if it has not ended this long after its start"));
  return EXIT_SUCCESS;
}

static gboolean
is_deadline (const char *word)
{
  return word && (g_str_equal (word, DEADLINE_OPTION) || g_str_has_prefix (word, DEADLINE_OPTION "="));
}

/* Reads qsub's options up to the next deadline or the command, which it returns. */
static const char *const *
read_qsub_options (const char *const *args, HelmOptionList *options, GStrvBuilder *words)
{
  g_autoptr (GPtrArray) some = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GError) error = NULL;
  const char *const *rest;

  while (args[some->len] && !is_deadline (args[some->len]))
    g_ptr_array_add (some, (gpointer) args[some->len]);
  rest = helm_strv ((char **) some->pdata);
  if (!helm_option_list_read_words (options, &rest, &error))
    helm_task_refuse ("%s", error->message);
  for (guint n_read = some->len - g_strv_length ((char **) rest); n_read > 0; n_read--)
    g_strv_builder_add (words, *args++);
  return args;
}

/* Reads qsub's options into @options and their words into @words, and returns the command. */
static const char *const *
read_options (const char *const *args, HelmOptionList *options, GStrvBuilder *words, double *deadline_s)
{
  while (is_deadline (*(args = read_qsub_options (args, options, words))))
    {
      const char *equals = strchr (*args, '=');

      *deadline_s = helm_task_read_time (DEADLINE_OPTION, equals ? equals + 1 : args[1]);
      args += equals ? 1 : 2;
    }
  return args + (g_strcmp0 (*args, "--") == 0);
}

static void
refuse_unfit (const HelmOptionList *options)
{
  static const char *const unfit[] = { "-i", "-o", "-t", "-sync", "-now", "-verify", "-hold_jid_ad" };

  for (gsize i = 0; i < G_N_ELEMENTS (unfit); i++)
    if (helm_option_list_get (options, unfit[i]))
      helm_task_refuse (_ ("%s does not go with a child, which is one task that reads this command’s input "
                           "and writes its result for “task wait”"),
                        unfit[i]);
  if (helm_option_list_get (options, "-dl"))
    helm_task_refuse (_ ("A child’s deadline counts from its start: give it as --deadline TIME"));
}

/* A script that spawns itself has directives that were meant for the root. */
static void
drop_directives_for_root (HelmJobSpec *spec, const HelmOptionList *options)
{
  g_clear_pointer (&spec->stdin_path, g_free);
  g_clear_pointer (&spec->stdout_path, g_free);
  spec->task_first = spec->task_last = spec->task_step = spec->task_limit = 0;
  spec->now = FALSE;
  spec->join = spec->join && helm_option_list_get (options, "-j");
  spec->holds = helm_option_list_get (options, "-h") ? spec->holds : 0;
  if (!helm_option_list_get (options, "-e"))
    g_clear_pointer (&spec->stderr_path, g_free);
  if (!helm_option_list_get (options, "-m"))
    g_clear_pointer (&spec->mail_when, g_free);
  if (!helm_option_list_get (options, "-hold_jid"))
    g_clear_pointer (&spec->after, g_strfreev);
  if (!helm_option_list_get (options, "-hold_jid_ok"))
    g_clear_pointer (&spec->after_success, g_strfreev);
  g_clear_pointer (&spec->after_tasks, g_strfreev);
}

/* What -V picked up from this run and this login is set anew for the child. */
static gboolean
is_of_this_run (const char *pair)
{
  static const char *const prefixes[] = { "SGE_",
                                          "JOB_ID=",
                                          "JOB_NAME=",
                                          "JOB_SCRIPT=",
                                          "REQUEST=",
                                          "QUEUE=",
                                          "HOSTNAME=",
                                          "RESTARTED=",
                                          "TMPDIR=",
                                          "TMP=",
                                          "PE_HOSTFILE=",
                                          "GRIDHELM_ATTEMPT=",
                                          (HELM_AGENT_SOCKET_VARIABLE "="),
                                          "SSH_",
                                          "XDG_SESSION_",
                                          "HOME=",
                                          "USER=",
                                          "LOGNAME=",
                                          "PWD=",
                                          "OLDPWD=",
                                          "_=" };
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (pair, &name);

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (pair, prefixes[i]))
      return g_strcmp0 (value, g_getenv (name)) == 0;
  return FALSE;
}

static void
drop_variables_of_this_run (GStrv env)
{
  char **kept = env;

  for (char **pair = env; *pair; pair++)
    if (is_of_this_run (*pair))
      g_free (*pair);
    else
      *kept++ = *pair;
  *kept = NULL;
}

static gboolean
is_same_file (const char *a, const char *b)
{
  struct stat left, right;

  return a && b && stat (a, &left) == 0 && stat (b, &right) == 0 && left.st_dev == right.st_dev &&
         left.st_ino == right.st_ino;
}

/* The folder in which the parent started may lie elsewhere on another host: it may be a home, or staged. So a
 * child names neither that folder nor, in full, a program under it. */
static void
leave_out_start_folder (HelmJobSpec *spec)
{
  const char *start = g_getenv ("SGE_CWD_PATH");
  g_autofree char *program = NULL;
  g_autofree char *folder = NULL;

  if (is_same_file (spec->cwd, start))
    g_clear_pointer (&spec->cwd, g_free);
  if (spec->cwd || !spec->no_shell || !g_path_is_absolute (spec->command))
    return;
  program = g_canonicalize_filename (spec->command, NULL);
  folder = g_strdup (program);
  for (char *slash; (slash = strrchr (folder, '/')) != folder;)
    {
      *slash = '\0';
      if (!is_same_file (folder, start))
        continue;
      g_free (spec->command);
      spec->command = g_strconcat (".", program + (slash - folder), NULL);
      return;
    }
}

/* Unlike qsub, it takes a bare name to be a program on PATH, with its arguments as they are. */
static HelmSubmission *
read_child (const char *const *args, double *deadline_s)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (HelmOptionList) options = helm_option_list_new (HELM_FOR_QSUB, folder);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *const *command = read_options (args, options, builder, deadline_s);
  g_autofree char *on_path = *command && !strchr (*command, '/') ? g_find_program_in_path (*command) : NULL;
  g_autoptr (GError) error = NULL;
  gboolean has_own_files = helm_option_list_get (options, "--stage") ||
                           helm_option_list_get (options, "--stage-in") ||
                           helm_option_list_get (options, "--stage-out");
  g_auto (GStrv) words = NULL;
  HelmSubmission *child;

  if (!*command || g_str_equal (*command, "-"))
    helm_task_refuse (_ ("Name the command that the child is to run"));
  refuse_unfit (options);
  if (on_path && !helm_option_list_get (options, "-b"))
    g_strv_builder_add_many (builder, "-b", "y", "-shell", "n", NULL);
  /* Its file has the parent's id for a name. */
  if (g_strcmp0 (*command, g_getenv ("JOB_SCRIPT")) == 0 && !helm_option_list_get (options, "-N"))
    g_strv_builder_add_many (builder, "-N", helm_or_empty (g_getenv ("JOB_NAME")), NULL);
  /* The files that its directives name are those that it inherits. */
  if (!has_own_files)
    g_strv_builder_add_many (builder, "--stage", "n", NULL);
  g_strv_builder_add (builder, "--");
  g_strv_builder_addv (builder, (const char **) command);
  words = g_strv_builder_end (builder);
  if (!(child = helm_submission_new (helm_strv (words), folder, &error)))
    helm_task_refuse ("%s", error->message);

  drop_directives_for_root (child->spec, options);
  if (child->spec->env)
    drop_variables_of_this_run (child->spec->env);
  if (!has_own_files)
    child->spec->stage = HELM_CHOICE_DEFAULT;
  if (!helm_spec_is_staged (child->spec))
    leave_out_start_folder (child->spec);
  if (!helm_cli_stage_inputs (child->spec, &error))
    helm_cli_die ("%s", error->message);
  return child;
}

static GVariant *
read_input (void)
{
  g_autofree char *data = g_malloc (HELM_MAX_TASK_BYTES + 1);
  gsize size = isatty (STDIN_FILENO) ? 0 : fread (data, 1, HELM_MAX_TASK_BYTES + 1, stdin);

  if (ferror (stdin))
    helm_cli_die (_ ("Cannot read the task’s input: %s"), g_strerror (errno));
  if (size > HELM_MAX_TASK_BYTES)
    helm_cli_die (_ ("A task’s input may have %d MiB at most"), HELM_MAX_TASK_BYTES >> 20);
  return g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, data, size, 1);
}

static int
spawn (const HelmCtlLine *line)
{
  const char *key = helm_task_get_key ();
  double deadline_s = 0;
  g_autoptr (HelmSubmission) child = read_child (line->args, &deadline_s);
  g_autofree char *token = g_uuid_string_random ();
  g_autoptr (GError) error = NULL;
  /* Unless told otherwise, a child that no host could ever run is refused: its parent would wait in vain. */
  g_autoptr (GVariant) reply = helm_task_call (
      "task-spawn",
      helm_dict_new ("key", helm_variant_new_text (key), "token", g_variant_new_string (token), "spec",
                     helm_job_spec_pack (child->spec), "input", read_input (), "deadline_s",
                     g_variant_new_double (deadline_s), "strict",
                     g_variant_new_boolean (child->verify != 'n' && child->verify != 'w'), NULL),
      &error);

  if (!reply)
    {
      helm_cli_warn ("%s", error->message);
      return error->code == HELM_ERROR_LIMIT ? EXIT_TRY_AGAIN : EXIT_FAILURE;
    }
  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_variant (reply));
  else
    printf ("%" G_GINT64_FORMAT "\n", helm_dict_get_int (reply, "id"));
  return EXIT_SUCCESS;
}

int
helm_ctl_task_spawn (const HelmCtlLine *line)
{
  static const char *const help[] = { "--help", "-help", NULL };
  const char *first = helm_or_empty (line->args[0]);

  /* With a command after it, -h is qsub's hold. */
  return g_strv_contains (help, first) || (g_str_equal (first, "-h") && !line->args[1]) ? print_help ()
                                                                                        : spawn (line);
}
