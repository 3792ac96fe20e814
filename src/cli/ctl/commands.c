/* gridhelmctl's command line: the table of commands, the options and the help. */
#include "config.h"

#include "cli/commands.h"
#include "cli/ctl/ctl.h"
#include "cli/ctl/insight.h"
#include "cli/ctl/network.h"
#include "cli/ctl/output.h"
#include "cli/ctl/task.h"
#include "cli/fairness/commands.h"
#include "cli/lending/lending.h"
#include "cli/shared/setup.h"
#include "common/language.h"
#include "common/quantity.h"

#include <getopt.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <stdio.h>

#define WITH(option) (1U << HELM_CTL_##option)
#define ANY_NUMBER G_MAXUINT
/* Stands for each noun that has named objects. */
#define ANY_NOUN "NOUN"
#define FIRST_OPTION_CODE 256

static const struct
{
  const char *name;
  char letter;
  const char *argument;
  const char *help;
} options[HELM_CTL_N_OPTIONS] = {
  [HELM_CTL_JSON] = { "json", 0, NULL, N_ ("Report in JSON") },
  [HELM_CTL_HERE] = { "here", 0, NULL, N_ ("Move the grid to this machine if it was another’s") },
  [HELM_CTL_ALL] = { "all", 0, NULL,
                     N_ ("With stop, end running jobs and the agents too; with share clear, everybody") },
  [HELM_CTL_SSH_CONFIG] = { "ssh-config", 'F', "FILE", N_ ("Use this SSH configuration file") },
  [HELM_CTL_SLOTS] = { "slots", 0, "N", N_ ("The same as slots=N") },
  [HELM_CTL_ACCEPT_NEW] = { "accept-new", 0, NULL,
                            N_ ("Trust unknown host keys without asking; changed ones are still refused") },
  [HELM_CTL_INSTALL_KEY] = { "install-key", 0, NULL,
                             N_ ("Install the grid’s own key, so that the master can reconnect unattended") },
  [HELM_CTL_MACHINE_FILE] = { "machine-file", 'm', "FILE",
                              N_ ("Add the hosts of an MPI machine file, with their slots") },
  [HELM_CTL_CACHED] = { "cached", 0, NULL, N_ ("Show the last results and test nothing") },
  [HELM_CTL_RANKS] = { "ranks", 0, "COUNTS", N_ ("Counts of ranks, such as 2-5, 1,2,4 or 4-32:4") },
  [HELM_CTL_WAIT] = { "wait", 0, NULL, N_ ("Return only when it has finished") },
  [HELM_CTL_REASON] = { "reason", 'r', "TEXT", N_ ("Say why, for others to see") },
  [HELM_CTL_FINISHED] = { "finished", 'n', "N", N_ ("List the newest N finished jobs, or “all”") },
  [HELM_CTL_LAST] = { "last", 0, "N", N_ ("Show the newest N entries, or “all”") },
  [HELM_CTL_STDERR] = { "stderr", 'e', NULL, N_ ("Show the error file instead") },
  [HELM_CTL_FOLLOW] = { "follow", 'f', NULL, N_ ("Go on printing what is new") },
  [HELM_CTL_ANY] = { "any", 0, NULL, N_ ("Return the first result alone; exit with 3 if none is left") },
  [HELM_CTL_HEADERS] = { "headers", 0, NULL, N_ ("Print a line “ID STATE BYTES” before each result") },
  [HELM_CTL_WORK] = { "work", 0, "TIME", N_ ("How long the work would take on one core of speed 100") },
  [HELM_CTL_MAX] = { "max", 0, "N", N_ ("The most pieces that the work can be cut into") },
  [HELM_CTL_NO_START] = { "no-start", 0, NULL, N_ ("Fail if no master runs") },
  [HELM_CTL_FILES] = { "files", 0, NULL, N_ ("Serve this machine’s scripts in place of the master") },
  [HELM_CTL_FOREGROUND] = { "foreground", 0, NULL, N_ ("Run the master here, without systemd") },
  [HELM_CTL_AGENT] = { "agent", 0, "KEY", N_ ("Only prepare this host for the grid with that public key") },
  [HELM_CTL_REMOVE] = { "remove", 0, NULL, N_ ("End the jobs and undo the set-up of this machine") },
  [HELM_CTL_MARKDOWN] = { "markdown", 0, NULL, N_ ("Write the manual’s reference page") },
  [HELM_CTL_ENGINE] = { "engine", 0, "ENGINE", N_ ("What runs the cluster: slurm or gridengine") },
  [HELM_CTL_VIA] = { "via", 0, "[USER@]HOST", N_ ("Its login host, unless that is this computer") },
  [HELM_CTL_SETUP] = { "setup", 0, "COMMAND", N_ ("Run this after logging in, such as “module load slurm”") },
  [HELM_CTL_INTERVAL] = { "interval", 0, "SECONDS",
                          N_ ("Ask the cluster this often while somebody watches") },
  [HELM_CTL_HELP] = { "help", 'h', NULL, N_ ("Show help") },
  [HELM_CTL_VERSION] = { "version", 0, NULL, N_ ("Show the version") },
};

typedef struct
{
  const char *word;
  const char *verb;
  int (*run) (const HelmCtlLine *line);
  guint min_args;
  guint max_args;
  guint options;
  const char *usage;
  const char *help;
  gboolean then_qsub; /* the rest of the line is the command's own, and may hold qsub's options */
} Command;

/* The first that matches counts. */
static const Command commands[] = {
  { "start", NULL, helm_ctl_start, 0, 0, WITH (HERE), "", N_ ("Start the master") },
  { "stop", NULL, helm_ctl_stop, 0, 0, WITH (ALL), "", N_ ("End the master and leave jobs running") },
  { "status", NULL, helm_ctl_status, 0, 0, 0, "", N_ ("Say whether the master runs, and sum up the grid") },
  { "env", NULL, helm_ctl_env, 0, 0, 0, "", N_ ("Print shell code that puts qsub and the rest on PATH") },
  { "settings", NULL, helm_ctl_settings, 0, 1, WITH (MARKDOWN), "[NOUN]", N_ ("Explain the settings") },
  { "log", NULL, helm_ctl_log, 0, 1, WITH (LAST) | WITH (FOLLOW), "[HOST]",
    N_ ("Show what has happened to the grid") },
  { "r", NULL, helm_ctl_r, 0, ANY_NUMBER, 0, "[-n RANKS] [QSUB OPTION...] SCRIPT",
    N_ ("Submit an R script, to run in this folder"), .then_qsub = TRUE },
  { "audit", NULL, helm_ctl_audit, 0, ANY_NUMBER, WITH (LAST), "[TEXT]", N_ ("Show who changed what") },
  { "setup", NULL, helm_ctl_setup, 0, 0, WITH (FOREGROUND) | WITH (AGENT) | WITH (REMOVE), "",
    N_ ("Make a grid for all users of this machine; needs root") },
  { "backup", NULL, helm_ctl_backup, 1, 1, 0, "FILE",
    N_ ("Save settings, queue and records while the grid runs") },
  { "restore", NULL, helm_ctl_restore, 1, 1, WITH (HERE), "FILE",
    N_ ("Go back to a backup; this ends the jobs that run now") },
  { "metrics", NULL, helm_ctl_metrics, 0, 0, 0, "", N_ ("Print the grid’s figures for Prometheus") },
  { "autostart", "on", helm_ctl_autostart, 0, 0, 0, "", N_ ("Start the master at boot") },
  { "autostart", "off", helm_ctl_autostart, 0, 0, 0, "", N_ ("Do so no longer") },
  { "autostart", "status", helm_ctl_autostart, 0, 0, 0, "", N_ ("Say whether it starts at boot") },
  { "bridge", NULL, helm_ctl_bridge, 0, 0, WITH (NO_START) | WITH (FILES), "",
    N_ ("Serve a console on another machine, over standard streams") },
  { "lend", "on", helm_ctl_lend, 0, 0, 0, "", N_ ("Let grids use this machine again") },
  { "lend", "off", helm_ctl_lend, 0, 0, 0, "", N_ ("Pause the jobs on this machine, and take no more") },
  { "lend", "status", helm_ctl_lend, 0, 0, 0, "", N_ ("Say whether you lend this machine") },
  { "join", NULL, helm_ctl_join, 0, ANY_NUMBER, WITH (SSH_CONFIG) | WITH (SLOTS) | WITH (ACCEPT_NEW),
    "[[USER@]MASTER [NAME] [KEY=VALUE...]]", N_ ("Offer this machine to a grid, or list such offers") },
  { "leave", NULL, helm_ctl_leave, 0, 1, WITH (ALL), "[[USER@]MASTER]",
    N_ ("Hang up on the grids that this machine joined") },
  { "grid", "add", helm_ctl_grid_add, 1, 1,
    WITH (ENGINE) | WITH (VIA) | WITH (SSH_CONFIG) | WITH (ACCEPT_NEW) | WITH (SETUP) | WITH (INTERVAL),
    "NAME", N_ ("Attach a Slurm or Grid Engine cluster as a grid") },
  { "grid", "login", helm_ctl_grid_login, 0, 1, WITH (ACCEPT_NEW), "[NAME]",
    N_ ("Log in to it again, where that takes a password") },
  { "grid", "remove", helm_ctl_grid_remove, 1, 1, 0, "NAME",
    N_ ("Detach it and drop its history; its jobs run on") },
  { "grid", "list", helm_ctl_grid_list, 0, 0, 0, "", N_ ("List this computer’s grids and their engines") },
  { "host", "add", helm_ctl_host_add, 0, ANY_NUMBER,
    WITH (SSH_CONFIG) | WITH (SLOTS) | WITH (ACCEPT_NEW) | WITH (INSTALL_KEY) | WITH (MACHINE_FILE),
    "[USER@]HOST... [KEY=VALUE...]", N_ ("Add hosts over SSH, such as node[01-08]") },
  { "host", "check", helm_ctl_host_check, 0, ANY_NUMBER, WITH (CACHED), "[NAME...]",
    N_ ("Test hosts for what breaks jobs") },
  { "host", "disable", helm_ctl_host_switch, 1, ANY_NUMBER, WITH (REASON), "NAME...",
    N_ ("Start no new jobs there; running ones finish") },
  { "host", "enable", helm_ctl_host_switch, 1, ANY_NUMBER, 0, "NAME...", N_ ("Start jobs there again") },
  { "host", "pending", helm_ctl_host_pending, 0, 0, 0, "", N_ ("List the machines that ask to join") },
  { "host", "approve", helm_ctl_host_decide, 1, ANY_NUMBER, 0, "NAME...", N_ ("Let them join") },
  { "host", "reject", helm_ctl_host_decide, 1, ANY_NUMBER, 0, "NAME...", N_ ("Turn them away") },
  { "host", "monitor", helm_ctl_host_monitor, 1, ANY_NUMBER, 0, "NAME...",
    N_ ("Have the agent measure nodes of an attached cluster") },
  { "host", "unmonitor", helm_ctl_host_monitor, 1, ANY_NUMBER, 0, "NAME...", N_ ("Remove it from them") },
  { "host", "remove", helm_ctl_object_remove, 1, ANY_NUMBER, 0, "NAME...",
    N_ ("Remove hosts, with their running jobs and agents") },
  { "scaling", "run", helm_ctl_scaling_run, 0, ANY_NUMBER,
    WITH (RANKS) | WITH (WAIT) | WITH (JSON) | WITH (HELP), "[QSUB OPTION...] SCRIPT [ARG...]",
    N_ ("Run a job once for each count in --ranks, and print the study’s id"), .then_qsub = TRUE },
  { "scaling", "show", helm_ctl_scaling_show, 1, 1, WITH (RANKS), "ID",
    N_ ("Predict run times from a study, or from all runs of a job’s program") },
  { "network", "probe", helm_ctl_network_probe, 0, ANY_NUMBER, WITH (WAIT), "[HOST...]",
    N_ ("Measure the links between hosts, in a job") },
  { "network", "show", helm_ctl_network_show, 0, ANY_NUMBER, 0, "[HOST...]",
    N_ ("Show each pair’s latency, bandwidth and state") },
  { "network", "problems", helm_ctl_network_part, 0, 0, 0, "",
    N_ ("Name the hosts behind slow and failed links") },
  { "network", "groups", helm_ctl_network_part, 0, 0, 0, "", N_ ("List the groups of close hosts") },
  { "network", "shared", helm_ctl_network_part, 0, 0, 0, "", N_ ("Show which pairs slow each other down") },
  { "network", "broadcast", helm_ctl_network_part, 0, 0, 0, "", N_ ("Compare MPI_Bcast with three models") },
  { "network", "forget", helm_ctl_network_forget, 0, ANY_NUMBER, 0, "[HOST...]",
    N_ ("Take hosts off the map, or clear it") },
  { "network", "run", helm_ctl_network_run, 0, 0, 0, "", N_ ("Serve as the probe’s job") },
  { "queue", "disable", helm_ctl_queue_control, 1, ANY_NUMBER, 0, "QUEUE[@HOST]...",
    N_ ("Start no new jobs in a queue") },
  { "queue", "enable", helm_ctl_queue_control, 1, ANY_NUMBER, 0, "QUEUE[@HOST]...",
    N_ ("Start jobs in it again") },
  { "queue", "suspend", helm_ctl_queue_control, 1, ANY_NUMBER, 0, "QUEUE[@HOST]...",
    N_ ("Pause a queue’s running jobs too") },
  { "queue", "resume", helm_ctl_queue_control, 1, ANY_NUMBER, 0, "QUEUE[@HOST]...", N_ ("Let them go on") },
  { "quota", "usage", helm_ctl_quota_usage, 0, ANY_NUMBER, 0, "[USER...]",
    N_ ("Show how much of each quota is in use") },
  { "share", "list", helm_ctl_share_list, 0, 0, 0, "",
    N_ ("Show everybody’s shares and past use, the next in turn first") },
  { "share", "clear", helm_ctl_share_clear, 0, ANY_NUMBER, WITH (ALL), "[USER...]",
    N_ ("Forget the past use of users") },
  { ANY_NOUN, "list", helm_ctl_object_list, 0, ANY_NUMBER, 0, "[NAME...]", N_ ("List them in a table") },
  { ANY_NOUN, "show", helm_ctl_object_show, 1, 1, 0, "NAME", N_ ("Show one with all its settings") },
  { ANY_NOUN, "add", helm_ctl_object_add, 1, ANY_NUMBER, 0, "NAME... [KEY=VALUE...]", N_ ("Add new ones") },
  { ANY_NOUN, "set", helm_ctl_object_set, 2, ANY_NUMBER, 0, "NAME... KEY=VALUE...",
    N_ ("Change settings; KEY= restores the default") },
  { ANY_NOUN, "remove", helm_ctl_object_remove, 1, ANY_NUMBER, 0, "NAME...", N_ ("Remove them") },
  { "config", "show", helm_ctl_object_show, 0, 0, 0, "", N_ ("Show the grid-wide settings") },
  { "config", "set", helm_ctl_object_set, 1, ANY_NUMBER, 0, "KEY=VALUE...",
    N_ ("Change them; KEY= restores the default") },
  { "job", "list", helm_ctl_job_list, 0, 0, WITH (FINISHED), "",
    N_ ("List unfinished jobs and the newest finished ones") },
  { "job", "show", helm_ctl_job_show, 1, 1, 0, "ID", N_ ("Show a job, why it waits and how hosts suit it") },
  { "job", "output", helm_ctl_job_output, 1, 1, WITH (STDERR) | WITH (FOLLOW), "ID[.TASK]",
    N_ ("Print a job’s output, from whichever host has it") },
  { "job", "processes", helm_ctl_job_processes, 1, 1, 0, "ID[.TASK]",
    N_ ("Show each rank’s state and what it waits on") },
  { "job", "diagnose", helm_ctl_job_diagnose, 1, 1, 0, "ID[.TASK]", N_ ("Say why a job is slow") },
  { "job", "errors", helm_ctl_job_errors, 0, 0, 0, "", N_ ("Group the jobs in error by cause") },
  { "job", "retry", helm_ctl_job_retry, 0, ANY_NUMBER, 0, "[CAUSE]",
    N_ ("Queue them again: all, or those of one cause") },
  { "task", "spawn", helm_ctl_task_spawn, 0, ANY_NUMBER, 0, "[QSUB OPTION...] COMMAND...",
    N_ ("Inside a job: hand part of its work to a child"), .then_qsub = TRUE },
  { "task", "wait", helm_ctl_task_wait, 0, ANY_NUMBER, WITH (ANY) | WITH (HEADERS), "[ID...]",
    N_ ("Inside a job: print its children’s results") },
  { "task", "should-split", helm_ctl_task_should_split, 0, 0, WITH (WORK) | WITH (MAX), "",
    N_ ("Inside a job: say into how many pieces to split") },
  { "task", "tree", helm_ctl_task_tree, 1, 1, 0, "ID", N_ ("Show the tree that a job belongs to") },
  { "stage", "list", helm_ctl_stage_list, 0, 0, 0, "",
    N_ ("Show files being copied, and results that the master keeps") },
  { "stage", "fetch", helm_ctl_stage_fetch, 1, 2, 0, "ID[.TASK] [FOLDER]",
    N_ ("Get results that could not be delivered") },
  { "stage", "discard", helm_ctl_stage_discard, 1, 1, 0, "ID[.TASK]", N_ ("Give them up") },
  { 0 },
};

static HelmNoun
noun_of (const char *word)
{
  HelmNoun noun;

  return helm_noun_parse (word, &noun) ? noun : HELM_N_NOUNS;
}

static gboolean
is_about (const Command *command, const char *word)
{
  if (g_str_equal (command->word, ANY_NOUN))
    return noun_of (word) != HELM_N_NOUNS && noun_of (word) != HELM_NOUN_CONFIG;
  return g_str_equal (command->word, word);
}

/* With a NULL @verb, the first command that starts with @word. */
static const Command *
find_command (const char *word, const char *verb)
{
  for (const Command *command = commands; command->word; command++)
    if (is_about (command, word) && (!command->verb || !verb || g_str_equal (command->verb, verb)))
      return command;
  return NULL;
}

static char *
format_usage (const Command *command, const char *word)
{
  return g_strchomp (g_strjoin (" ", word, command->verb ? command->verb : command->usage,
                                command->verb ? command->usage : NULL, NULL));
}

static void
print_options (guint wanted)
{
  HelmSheet *sheet = helm_sheet_new (2, 2);

  printf ("\n%s\n", _ ("Options:"));
  for (int i = 0; i < HELM_CTL_N_OPTIONS; i++)
    if (wanted & 1U << i)
      {
        const char letter[] = { '-', options[i].letter, ',', '\0' };

        helm_sheet_take (sheet,
                         g_strchomp (g_strdup_printf ("%3s --%s %s", options[i].letter ? letter : "",
                                                      options[i].name, helm_or_empty (options[i].argument))));
        helm_sheet_add (sheet, _ (options[i].help));
      }
  helm_sheet_finish (sheet);
}

/* All commands, or those that start with @word. */
static void
print_commands (const char *word)
{
  HelmSheet *sheet = helm_sheet_new (2, 2);

  printf ("%s\n\n%s\n", _ ("Usage: gridhelmctl COMMAND [OPTION...]"), _ ("Commands:"));
  for (const Command *command = commands; command->word; command++)
    if (!word || find_command (word, command->verb) == command)
      {
        helm_sheet_take (sheet, format_usage (command, word ? word : command->word));
        helm_sheet_add (sheet, _ (command->help));
      }
  helm_sheet_finish (sheet);
}

static void
print_overview (void)
{
  print_commands (NULL);
  printf ("\n%s", _ ("NOUN is one of:"));
  for (HelmNoun noun = HELM_NOUN_CONFIG + 1; noun < HELM_N_NOUNS; noun++)
    printf (" %s", helm_noun_name (noun));
  printf ("\n%s", _ ("These are commands too:"));
  for (const HelmCommand *command = helm_q_commands (); command->name; command++)
    printf (" %s", command->name);
  putchar ('\n');
  print_options (WITH (JSON) | WITH (HELP) | WITH (VERSION));
  printf ("\n%s\n", _ ("“gridhelmctl COMMAND --help” tells more. GRIDHELM_GRID picks the grid."));
}

static void
print_help (const char *word, const Command *command)
{
  gboolean takes_settings = !command || strstr (command->usage, "KEY=");

  if (command)
    {
      g_autofree char *usage = format_usage (command, word);

      printf ("%s gridhelmctl %s\n%s\n", _ ("Usage:"), usage, _ (command->help));
      print_options (command->options | WITH (JSON) | WITH (HELP));
    }
  else
    print_commands (word);
  if (takes_settings && noun_of (word) != HELM_N_NOUNS)
    {
      putchar ('\n');
      helm_ctl_print_settings (noun_of (word));
    }
}

static int
option_of_code (int code)
{
  for (int i = 0; i < HELM_CTL_N_OPTIONS; i++)
    if (code == FIRST_OPTION_CODE + i || code == options[i].letter)
      return i;
  return -1;
}

/* The command that @words name, if qsub's options follow it. */
static const Command *
find_submitting_command (const GPtrArray *words)
{
  const Command *command =
      words->len > 0 ? find_command (words->pdata[0], words->len > 1 ? words->pdata[1] : NULL) : NULL;

  return command && command->then_qsub && words->len == (command->verb ? 2 : 1) ? command : NULL;
}

/* Whether @word is still for gridhelmctl. Before qsub's options, only the long ones in the command's row are.
 */
static gboolean
is_ours (const GPtrArray *words, const char *word)
{
  const Command *command = find_submitting_command (words);

  if (!command || !word)
    return TRUE;
  for (int i = 0; i < HELM_CTL_N_OPTIONS && g_str_has_prefix (word, "--"); i++)
    if (command->options & 1U << i && g_str_has_prefix (word + 2, options[i].name) &&
        strchr ("=", word[2 + strlen (options[i].name)]))
      return TRUE;
  return command->options && g_str_equal (word, "--");
}

/* Options may stand anywhere. What is left goes to @words. */
static gboolean
parse_options (int argc, char **argv, HelmCtlLine *line, GPtrArray *words)
{
  struct option long_options[HELM_CTL_N_OPTIONS + 1] = { 0 };
  g_autoptr (GString) letters = g_string_new ("-");
  int code;

  for (int i = 0; i < HELM_CTL_N_OPTIONS; i++)
    {
      long_options[i] =
          (struct option){ options[i].name, options[i].argument != NULL, NULL, FIRST_OPTION_CODE + i };
      if (options[i].letter)
        g_string_append_printf (letters, "%c%s", options[i].letter, options[i].argument ? ":" : "");
    }
  argv[0] = (char *) g_get_prgname ();
  while (is_ours (words, argv[optind]) &&
         (code = getopt_long (argc, argv, letters->str, long_options, NULL)) != -1)
    if (code == 1)
      g_ptr_array_add (words, optarg);
    else if (option_of_code (code) >= 0)
      line->options[option_of_code (code)] = helm_or_empty (optarg);
    else
      return FALSE;
  for (; optind < argc; optind++)
    g_ptr_array_add (words, argv[optind]);
  return TRUE;
}

gint64
helm_ctl_get_count (const HelmCtlLine *line, HelmCtlOption option, gint64 min, gint64 fallback)
{
  const char *text = line->options[option];
  gint64 count = text ? G_MAXINT32 : fallback;

  if (text && g_ascii_strcasecmp (text, "all") != 0 && !helm_parse_int (text, min, G_MAXINT32, &count))
    helm_cli_die (_ ("--%s takes a number from %d or “all”, not “%s”"), options[option].name, (int) min,
                  text);
  return count;
}

static int
refuse_usage (const char *word)
{
  helm_cli_warn (_ ("Try “gridhelmctl %s%s--help”"), helm_or_empty (word), word ? " " : "");
  return HELM_EXIT_USAGE;
}

static int
run_command (const Command *command, const char *word, const HelmCtlLine *line)
{
  g_autofree char *usage = format_usage (command, word);
  guint n_args = g_strv_length ((char **) line->args);

  for (int i = 0; i < HELM_CTL_N_OPTIONS; i++)
    if (line->options[i] && !((command->options | WITH (JSON)) & 1U << i))
      {
        helm_cli_warn (_ ("--%s does not go with “%s”"), options[i].name, usage);
        return refuse_usage (word);
      }
  if (n_args >= command->min_args && n_args <= command->max_args)
    return command->run (line);
  helm_cli_warn ("%s gridhelmctl %s", _ ("Usage:"), usage);
  return HELM_EXIT_USAGE;
}

static int
dispatch (const char *const *words, HelmCtlLine *line)
{
  const char *word = words[0];
  const Command *command = find_command (word, NULL);

  if (!command)
    {
      helm_cli_warn (_ ("“%s” is not a command"), word);
      return refuse_usage (NULL);
    }
  line->noun = noun_of (word);
  line->verb = command->verb ? words[1] : NULL;
  line->args = words + (line->verb ? 2 : 1);
  if (command->verb)
    command = line->verb ? find_command (word, line->verb) : NULL;

  if (line->verb && !command)
    {
      helm_cli_warn (_ ("“%s %s” is not a command"), word, line->verb);
      return refuse_usage (word);
    }
  if (command && !line->options[HELM_CTL_HELP])
    return run_command (command, word, line);
  print_help (word, command);
  return line->options[HELM_CTL_HELP] ? EXIT_SUCCESS : HELM_EXIT_USAGE;
}

int
helm_ctl_main (int argc, char **argv)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  HelmCtlLine line = { 0 };

  if (!parse_options (argc, argv, &line, words))
    return refuse_usage (NULL);
  if (words->len > 0 && g_str_equal (words->pdata[0], "help"))
    line.options[HELM_CTL_HELP] = g_ptr_array_steal_index (words, 0);

  /* What programs read stays in English. */
  if (!line.options[HELM_CTL_JSON] && !line.options[HELM_CTL_MARKDOWN] &&
      (words->len == 0 || !g_str_equal (words->pdata[0], "bridge")))
    {
      setlocale (LC_MESSAGES, "");
      helm_bind_translations ();
    }

  if (line.options[HELM_CTL_VERSION])
    {
      puts ("gridhelmctl " HELM_VERSION);
      return EXIT_SUCCESS;
    }
  if (words->len > 0)
    return dispatch ((const char *const *) words->pdata, &line);
  print_overview ();
  return line.options[HELM_CTL_HELP] ? EXIT_SUCCESS : HELM_EXIT_USAGE;
}
