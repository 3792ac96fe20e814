#include "config.h"

#include "common/error.h"
#include "common/submit/options.h"
#include "common/submit/text-file.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define QSUB HELM_FOR_QSUB
#define QRSH HELM_FOR_QRSH
#define QALTER HELM_FOR_QALTER
#define NEW_JOB (QSUB | QRSH)
#define ANY_JOB (QSUB | QRSH | QALTER)

#define SPEC(kind, field) HELM_OPTION_##kind, G_STRUCT_OFFSET (HelmJobSpec, field)
#define OWN(kind, field) HELM_OPTION_OWN_##kind, G_STRUCT_OFFSET (HelmSubmission, field)
#define ONLY(kind) HELM_OPTION_##kind, 0

/* qrsh takes nearly all of qsub's options, because both read the same default files. */
static const HelmOption options[] = {
  { "--stage", "y|n", QSUB, SPEC (CHOICE, stage), NULL,
    "run in a private folder on each host, with no shared disk" },
  { "--stage-in", "PATH,...", QSUB, SPEC (PATHS, stage_in), NULL,
    "copy these files and folders there, with the program" },
  { "--stage-out", "PATH,...", QSUB, SPEC (PATHS, stage_out), NULL,
    "bring these back, with the output and error files" },
  { "-@", "FILE", ANY_JOB, ONLY (FILE), NULL, "read more options from a file" },
  { "-a", "DATE_TIME", ANY_JOB, SPEC (DATE, start_after_ms), "start time",
    "start no earlier than [[CC]YY]MMDDhhmm[.SS]" },
  { "-A", "ACCOUNT", ANY_JOB, SPEC (TEXT, account), "account", "account to record the job under" },
  { "-ac", "NAME[=VALUE],...", ANY_JOB, ONLY (CONTEXT_ADD), "context", "add to the job's context" },
  { "-ar", "ID", ANY_JOB, ONLY (REFUSED), NULL, "refused: there are no advance reservations" },
  { "-b", "y|n", NEW_JOB, ONLY (LOOKED_UP), NULL, "run a command line instead of copying a script" },
  { "-binding", "[env|pe|set] STRATEGY", ANY_JOB, ONLY (BINDING), "binding",
    "pin the job to cores, as in linear:2" },
  { "-c", "OCCASION", ANY_JOB, ONLY (IGNORED), NULL, "ignored: there are no checkpoints" },
  { "-C", "PREFIX", NEW_JOB, ONLY (LOOKED_UP), NULL, "mark directives with this instead of #$" },
  { "-ckpt", "NAME", ANY_JOB, ONLY (REFUSED), NULL, "refused: there are no checkpointing environments" },
  { "-clear", NULL, NEW_JOB, ONLY (LOOKED_UP), NULL, "forget all earlier options and defaults" },
  { "-cwd", NULL, ANY_JOB, ONLY (FOLDER), "working directory", "run in the current folder" },
  { "-dc", "NAME,...", ANY_JOB, ONLY (CONTEXT_REMOVE), "context", "remove from the job's context" },
  { "-display", "DISPLAY", NEW_JOB, ONLY (DISPLAY), NULL, "set DISPLAY in the job" },
  { "-dl", "DATE_TIME", ANY_JOB, ONLY (IGNORED), NULL, "ignored: deadlines do not raise priority" },
  { "-e", "[[HOST]:]PATH,...", ANY_JOB, SPEC (TEXT, stderr_path), "stderr path list",
    "file or folder for standard error" },
  { "-h", NULL, NEW_JOB, ONLY (HOLDS), NULL, "hold the job until qrls" },
  { "-h", "{u|o|s|U|O|S|n}...", QALTER | HELM_FOR_QRESUB, ONLY (HOLDS), NULL,
    "add user, operator or system holds; capitals remove them, n all" },
  { "-hard", NULL, ANY_JOB, ONLY (HARD), NULL, "the -l and -q that follow must be met" },
  { "-help", NULL, ANY_JOB | HELM_FOR_QRESUB, ONLY (LOOKED_UP), NULL, "print this help" },
  { "-hold_jid", "JOB,...", ANY_JOB, SPEC (JOBS, after), "job id hold list",
    "wait until these jobs have ended" },
  { "-hold_jid_ad", "JOB,...", ANY_JOB, SPEC (JOBS, after_tasks), "job id hold array list",
    "each task waits for the same task of these arrays" },
  { "-hold_jid_ok", "JOB,...", ANY_JOB, SPEC (JOBS, after_success), "job id success list",
    "wait until these jobs have succeeded" },
  { "-i", "[[HOST]:]PATH,...", ANY_JOB, SPEC (TEXT, stdin_path), "stdin path list",
    "file for standard input" },
  { "-inherit", NULL, QRSH, OWN (FLAG, inherit), NULL,
    "run inside the current job, on the host named first" },
  { "-j", "y|n", ANY_JOB, SPEC (YES, join), "output merge behaviour",
    "merge standard error into standard output" },
  { "-js", "SHARE", ANY_JOB, SPEC (COUNT, job_share), "job share",
    "recorded, but without effect on the order of jobs" },
  { "-jsv", "URL", NEW_JOB, ONLY (REFUSED), NULL, "refused: there are no submission verifiers" },
  { "-l", "NAME=VALUE,...", ANY_JOB, ONLY (RESOURCES), "resource list", "request resources" },
  { "-m", "{b|e|a|s|n}...", ANY_JOB, ONLY (MAIL), "mail options",
    "mail at the beginning, end, abort or suspension, or never" },
  { "-M", "ADDRESS,...", ANY_JOB, SPEC (LIST, mail_to), "mail list", "who gets the mail" },
  { "-masterq", "QUEUE,...", ANY_JOB, SPEC (LIST, master_queues), "master hard queue list",
    "queues for the script of a parallel job" },
  { "-N", "NAME", ANY_JOB, ONLY (NAME), "job name", "name of the job" },
  { "-noshell", NULL, QRSH, SPEC (FLAG, no_shell), NULL, "run the command without a shell" },
  { "-nostdin", NULL, QRSH, OWN (FLAG, no_stdin), NULL, "pass no standard input" },
  { "-notify", NULL, ANY_JOB, SPEC (FLAG, notify), "notify behaviour",
    "send SIGUSR1 before suspending and SIGUSR2 before killing" },
  { "-now", "y|n", NEW_JOB, SPEC (YES, now), NULL, "start at once or not at all" },
  { "-o", "[[HOST]:]PATH,...", ANY_JOB, SPEC (TEXT, stdout_path), "stdout path list",
    "file or folder for standard output" },
  { "-ot", "TICKETS", QALTER, ONLY (IGNORED), NULL, "ignored: there are no tickets" },
  { "-p", "PRIORITY", ANY_JOB, SPEC (PRIORITY, priority), "priority",
    "from -1023 to 1024; higher goes first" },
  { "-P", "PROJECT", ANY_JOB, SPEC (TEXT, project), "project", "project of the job" },
  { "-pe", "NAME N[-[M]]|-M,...", ANY_JOB, ONLY (PE), "parallel environment",
    "request slots in a parallel environment: the most of these counts that fits" },
  { "-pty", "y|n", NEW_JOB, OWN (CHOICE, pty), NULL, "run on a terminal" },
  { "-q", "QUEUE,...", ANY_JOB, ONLY (QUEUES), "queue list", "run in QUEUE, QUEUE@HOST or QUEUE@@GROUP" },
  { "-r", "y|n", ANY_JOB, SPEC (CHOICE, rerun), "restart behaviour", "run again if the host is lost" },
  { "-R", "y|n", ANY_JOB, SPEC (YES, reserve), "reservation behaviour", "reserve hosts without delay" },
  { "-S", "[[HOST]:]PATH,...", ANY_JOB, SPEC (TEXT, interpreter), "shell list", "interpreter of the script" },
  { "-sc", "NAME[=VALUE],...", ANY_JOB, ONLY (CONTEXT_SET), "context", "replace the job's context" },
  { "-shell", "y|n", NEW_JOB, SPEC (NO, no_shell), NULL, "with -b y, run the command line through a shell" },
  { "-soft", NULL, ANY_JOB, ONLY (SOFT), NULL, "the -l and -q that follow are only preferred" },
  { "-sync", "y|n", NEW_JOB, OWN (YES, sync), NULL, "wait for the job and exit with its status" },
  { "-t", "FIRST[-LAST[:STEP]]", QSUB, ONLY (TASKS), NULL, "submit an array of tasks" },
  { "-t", "FIRST[-LAST[:STEP]]", QALTER, ONLY (LOOKED_UP), NULL, "change the holds of these tasks only" },
  { "-tc", "COUNT", ANY_JOB, SPEC (COUNT, task_limit), "task concurrency", "most tasks that run at once" },
  { "-terse", NULL, NEW_JOB, OWN (FLAG, terse), NULL, "print only the job's id" },
  { "-u", "USER,...", QALTER, ONLY (LOOKED_UP), NULL, "change all jobs of these users" },
  { "-v", "NAME[=VALUE],...", ANY_JOB, ONLY (VARIABLES), "environment", "pass environment variables" },
  { "-V", NULL, ANY_JOB, ONLY (LOOKED_UP), "environment", "pass the whole environment" },
  { "-verbose", NULL, QRSH, OWN (FLAG, verbose), NULL, "report progress" },
  { "-verify", NULL, ANY_JOB, OWN (FLAG, dry_run), NULL, "describe the job and change nothing" },
  { "-w", "e|w|n|p|v", ANY_JOB, ONLY (VERIFY), NULL,
    "if the job can never run: refuse, warn or keep quiet; p and v only check" },
  { "-wd", "FOLDER", ANY_JOB, ONLY (FOLDER), "working directory", "run in this folder" },
  { 0 },
};

static void
given_option_free (gpointer data)
{
  HelmGivenOption *given = data;

  g_free (given->value);
  g_free (given->second);
  g_free (given->place);
  g_free (given);
}

HelmOptionList *
helm_option_list_new (HelmAudience audience, const char *folder)
{
  HelmOptionList *self = g_new0 (HelmOptionList, 1);

  self->audience = audience;
  self->folder = g_strdup (folder);
  self->given = g_ptr_array_new_with_free_func (given_option_free);
  return self;
}

void
helm_option_list_free (HelmOptionList *self)
{
  g_ptr_array_unref (self->given);
  g_free (self->folder);
  g_free (self);
}

static const HelmOption *
find_option (HelmAudience audience, const char *name)
{
  for (const HelmOption *option = options; option->name; option++)
    if ((option->audience & audience) && g_str_equal (option->name, name))
      return option;
  return NULL;
}

static guint
count_arguments (const HelmOption *option, const char *first)
{
  static const char *const instances[] = { "env", "pe", "set", NULL };

  if (option->kind == HELM_OPTION_PE ||
      (option->kind == HELM_OPTION_BINDING && first && g_strv_contains (instances, first)))
    return 2;
  return option->argument ? 1 : 0;
}

/* NOLINTBEGIN(misc-no-recursion): option files name others, up to HELM_MAX_OPTION_FILES */

static gboolean
read_option (HelmOptionList *self, const char *const **cursor, const char *place, GError **error)
{
  const char *const *words = *cursor;
  const HelmOption *option = find_option (self->audience, words[0]);
  HelmGivenOption *given;
  guint n_arguments;

  if (!option)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("invalid option argument \"%s\""), words[0]);
  if (option->kind == HELM_OPTION_REFUSED)
    return helm_fail (error, HELM_ERROR_INVALID, "%s is %s", option->name, option->help);
  n_arguments = count_arguments (option, words[1]);
  for (guint i = 1; i <= n_arguments; i++)
    if (!words[i])
      return helm_fail (error, HELM_ERROR_INVALID, _ ("%s option must have argument: %s"), option->name,
                        option->argument);
  if (self->given->len >= HELM_MAX_OPTIONS)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("There are more than %d options"), HELM_MAX_OPTIONS);
  *cursor += 1 + n_arguments;

  if (option->kind == HELM_OPTION_FILE)
    {
      g_autofree char *path = g_canonicalize_filename (words[1], self->folder);

      return helm_option_list_read_file (self, path, error);
    }
  if (option->kind == HELM_OPTION_HARD || option->kind == HELM_OPTION_SOFT)
    self->soft = option->kind == HELM_OPTION_SOFT;

  given = g_new0 (HelmGivenOption, 1);
  given->option = option;
  given->value = g_strdup (n_arguments > 0 ? words[1] : "");
  given->second = g_strdup (n_arguments > 1 ? words[2] : NULL);
  given->place = g_strdup (place);
  given->soft = self->soft;
  g_ptr_array_add (self->given, given);
  return TRUE;
}

static gboolean
read_line (HelmOptionList *self, const char *line, const char *place, GError **error)
{
  g_auto (GStrv) words = helm_split_words (line, error);
  gboolean was_soft = self->soft;

  if (!words)
    return FALSE;
  for (const char *const *cursor = helm_strv (words); *cursor;)
    if (!read_option (self, &cursor, place, error))
      return FALSE;
  /* In Grid Engine -soft lasts to the end of its line. On a line of its own it can only mean those below. */
  if (words[0] && words[1])
    self->soft = was_soft;
  return TRUE;
}

gboolean
helm_option_list_read_lines (HelmOptionList *self, const char *text, const char *prefix, const char *source,
                             GError **error)
{
  gsize prefix_length = strlen (prefix);
  gsize n_bytes = 0;
  guint number = 1;

  for (const char *start = text, *end; *start; start = *end ? end + 1 : end, number++)
    {
      const char *rest = start + prefix_length;
      g_autofree char *line = NULL;
      g_autofree char *place = NULL;

      end = strchrnul (start, '\n');
      if (strncmp (start, prefix, prefix_length) != 0 || rest >= end)
        continue;
      /* "#$HOME/bin/tool" is a command that was commented out. */
      if (prefix_length > 0 && !strchr (" \t-", *rest))
        continue;
      n_bytes += end - rest;
      if (n_bytes > HELM_MAX_OPTION_FILE_BYTES)
        return helm_fail (error, HELM_ERROR_INVALID, _ ("The directives of “%s” are larger than %d MiB"),
                          source, HELM_MAX_OPTION_FILE_BYTES >> 20);
      line = g_strndup (rest, end - rest);
      place = g_strdup_printf ("%s:%u", source, number);
      if (!read_line (self, line, place, error))
        {
          if (self->n_files <= HELM_MAX_OPTION_FILES)
            g_prefix_error (error, "%s: ", place);
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
helm_option_list_read_file (HelmOptionList *self, const char *path, GError **error)
{
  g_autoptr (GString) text = NULL;

  if (++self->n_files > HELM_MAX_OPTION_FILES)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("More than %d option files are read: does “%s” name itself with -@?"),
                      HELM_MAX_OPTION_FILES, path);
  text = helm_read_text_file (path, HELM_MAX_OPTION_FILE_BYTES, error);
  return text && helm_option_list_read_lines (self, text->str, "", path, error);
}

/* NOLINTEND(misc-no-recursion) */

gboolean
helm_option_list_read_words (HelmOptionList *self, const char *const **words, GError **error)
{
  while (**words && (**words)[0] == '-' && (**words)[1] && !g_str_equal (**words, "--"))
    if (!read_option (self, words, NULL, error))
      return FALSE;
  return TRUE;
}

static gboolean
names_queues (const HelmOptionList *self, gboolean soft)
{
  for (guint i = 0; i < self->given->len; i++)
    {
      const HelmGivenOption *given = self->given->pdata[i];

      if (given->option->kind == HELM_OPTION_QUEUES && given->soft == soft)
        return TRUE;
    }
  return FALSE;
}

void
helm_option_list_append (HelmOptionList *self, HelmOptionList *later)
{
  gboolean replaced[] = { names_queues (later, FALSE), names_queues (later, TRUE) };
  g_autofree gpointer *moved = NULL;
  gsize n_moved;

  for (guint i = self->given->len; i-- > 0;)
    {
      const HelmGivenOption *given = self->given->pdata[i];

      if (given->option->kind == HELM_OPTION_QUEUES && replaced[given->soft])
        g_ptr_array_remove_index (self->given, i);
    }
  moved = g_ptr_array_steal (later->given, &n_moved);
  for (gsize i = 0; i < n_moved; i++)
    g_ptr_array_add (self->given, moved[i]);
}

const char *
helm_option_list_get (const HelmOptionList *self, const char *name)
{
  for (guint i = self->given->len; i-- > 0;)
    {
      const HelmGivenOption *given = self->given->pdata[i];

      if (g_str_equal (given->option->name, name))
        return given->value;
      if (g_str_equal (given->option->name, "-clear"))
        break;
    }
  return NULL;
}

void
helm_help_begin (GString *help, const char *command, const char *operands)
{
  g_string_append_printf (help, "SGE 8.1.9 (Gridhelm " HELM_VERSION ")\nusage: %s [options]%s%s\n", command,
                          operands ? " " : "", helm_or_empty (operands));
}

void
helm_help_add (GString *help, const char *name, const char *argument, const char *text)
{
  g_autofree char *form = g_strconcat ("[", name, argument ? " " : "", helm_or_empty (argument), "]", NULL);

  g_string_append_printf (help, "   %-33s  %s\n", form, text);
}

char *
helm_options_help (HelmAudience audience)
{
  static const char *const usages[][2] = {
    { "qsub", "[SCRIPT|- [ARGUMENT...]]" },
    { "qrsh", "[COMMAND [ARGUMENT...]]" },
    { "qalter", "JOB... [-- ARGUMENT...]" },
    { "qresub", "JOB..." },
  };
  const char *const *usage = usages[g_bit_nth_lsf (audience, -1)];
  GString *help = g_string_new (NULL);

  helm_help_begin (help, usage[0], usage[1]);
  for (const HelmOption *option = options; option->name; option++)
    if (option->audience & audience)
      helm_help_add (help, option->name, option->argument, option->help);
  return g_string_free (help, FALSE);
}
