#include "config.h"

#include "backend/engines/cluster/launcher.h"
#include "common/error.h"
#include "common/job-command.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_LAUNCHER_BYTES (4 << 20)
/* The launcher sees to these, on any engine. */
#define COMMON_FIELDS "name command script args binary no_shell mpirun interpreter cwd umask env origin"
#define SIGNATURE "began as "
/* The script's file is removed at once, so that no kind of end leaves it behind. */
#define SCRIPT_PATH "/proc/$$/fd/9"
/* What the engine has set of these stays, whatever -V brings from another session or job. */
#define OWN_VARIABLES                                                                                      \
  "^(SLURM_.*|SGE_.*|JOB_(ID|NAME|SCRIPT)|HOME|USER|LOGNAME|HOSTNAME|PWD|TMP|TMPDIR|ARC|QUEUE|REQUEST|PE|" \
  "PE_HOSTFILE|N(SLOTS|HOSTS|QUEUES)|RESTARTED|ENVIRONMENT|CUDA_VISIBLE_DEVICES)$"
#define SHELL_VARIABLES "^(_|OPTIND|PPID|UID|EUID|SHELLOPTS|BASHOPTS|BASH_VERSINFO|IFS)$"

/* Those fields that some engine cannot take, or cannot change. */
static const char *const options[][2] = {
  { "interactive", "qrsh" },
  { "soft_queues", "-soft -q" },
  { "soft_resources", "-soft -l" },
  { "master_queues", "-masterq" },
  { "binding", "-binding" },
  { "after_tasks", "-hold_jid_ad" },
  { "after_success", "-hold_jid_ok" },
  { "notify", "-notify" },
  { "now", "-now" },
  { "reserve", "-R" },
  { "job_share", "-js" },
  { "context", "-ac" },
  { "pe", "-pe" },
  { "slots_min", "-pe" },
  { "slots_max", "-pe" },
  { "slot_list", "-pe" },
  { "terminal", "-pty" },
  { "cwd", "-wd" },
  { "env", "-v" },
  { "interpreter", "-S" },
  { "stdin_path", "-i" },
  { "stdout_path", "-o" },
  { "stderr_path", "-e" },
  { "join", "-j" },
  { "project", "-P" },
  { "mail_when", "-m" },
  { "mail_to", "-M" },
  { "task_first", "-t" },
  { "task_last", "-t" },
  { "task_step", "-t" },
  { "stage", "--stage" },
  { "stage_manifest", "--stage" },
};

static const char *
name_option (const char *field)
{
  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    if (g_str_equal (field, options[i][0]))
      return options[i][1];
  return field;
}

static gboolean
check_field (const HelmDialect *dialect, const char *title, const char *field, gboolean changing,
             GError **error)
{
  g_autofree char *list = changing
                              ? g_strconcat (" ", dialect->altered_fields, " ", NULL)
                              : g_strconcat (" " COMMON_FIELDS " ", dialect->submitted_fields, " ", NULL);
  g_autofree char *word = g_strconcat (" ", field, " ", NULL);

  if (strstr (list, word))
    return TRUE;
  if (!changing)
    return helm_fail_untranslatable (title, name_option (field), NULL, error);
  return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” cannot be changed once %s has the job"),
                    name_option (field), title);
}

void
helm_add_option_refusals (const HelmDialect *dialect, const char *title, GVariantBuilder *refusals)
{
  for (int changing = FALSE; changing <= TRUE; changing++)
    for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
      {
        g_autofree char *request = g_strconcat (changing ? "job-alter/" : "job-submit/", options[i][1], NULL);
        g_autoptr (GError) error = NULL;

        if ((i == 0 || !g_str_equal (options[i][1], options[i - 1][1])) &&
            !check_field (dialect, title, options[i][0], changing, &error))
          g_variant_builder_add (refusals, "{ss}", request, error->message);
      }
}

gboolean
helm_check_translatable (const HelmDialect *dialect, const char *title, const HelmJobSpec *spec,
                         GVariant *changes, GError **error)
{
  g_autoptr (GVariant) given = g_variant_ref_sink (changes ? changes : helm_job_spec_pack (spec));
  GVariantIter iter;
  const char *field;

  g_variant_iter_init (&iter, given);
  while (g_variant_iter_next (&iter, "{&sv}", &field, NULL))
    if (!check_field (dialect, title, field, changes != NULL, error))
      return FALSE;
  if (!changes && spec->holds & ~HELM_HOLD_USER)
    return helm_fail_untranslatable (title, "-h", "os", error);
  return TRUE;
}

/* Returns the words for those that a shell cannot set, such as exported functions. */
static GString *
write_environment (const HelmJobSpec *spec, GString *script)
{
  g_autoptr (GRegex) plain = g_regex_new ("^[A-Za-z_]\\w*$", G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
  g_autoptr (GRegex) own = g_regex_new (OWN_VARIABLES, G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) special = g_regex_new (SHELL_VARIABLES, G_REGEX_RAW, 0, NULL);
  GString *others = g_string_new (NULL);

  for (const char *const *pair = helm_strv (spec->env); *pair; pair++)
    {
      g_autofree char *name = NULL;

      if (!helm_pair_split (*pair, &name) || g_str_equal (name, "_") ||
          g_str_equal (name, "GRIDHELM_AGENT_SOCKET"))
        continue;
      if (!g_regex_match (plain, name, 0, NULL) || g_regex_match (special, name, 0, NULL))
        {
          helm_append_word (others, others->len ? "" : "env -- ", *pair);
          continue;
        }
      if (g_regex_match (own, name, 0, NULL))
        g_string_append_printf (script, "[ \"${%s+set}\" ] || ", name);
      helm_append_word (g_string_append (script, "export"), "", *pair);
      g_string_append_c (script, '\n');
    }
  return others;
}

static gboolean
write_script_file (const HelmJobSpec *spec, GString *script, GError **error)
{
  gsize size;
  const char *data = g_bytes_get_data (spec->script, &size);
  g_autofree char *text = g_strndup (data, size);

  if (strlen (helm_or_empty (text)) < size)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A script for a cluster cannot hold binary data"));
  helm_append_word (g_string_append (script, "helm_file=$(mktemp) && printf %s"), "", helm_or_empty (text));
  g_string_append (script, " >\"$helm_file\" && exec 9<\"$helm_file\" && rm \"$helm_file\" || exit\n");
  return TRUE;
}

/* A job may run and be forgotten before a master has found its token. */
static void
write_signature (const HelmOrder *order, const char *notes, GString *script)
{
  helm_append_word (script, "helm_notes=", notes);
  g_string_append_c (script, '\n');
  g_string_append_printf (script,
                          "[ ! -e \"$helm_notes/%s\" ] || { echo \"" SIGNATURE
                          "$JOB_ID\" >>\"$helm_notes/%s\"; } 2>/dev/null\n",
                          order->token, order->token);
}

/* What follows the home folder here in @path, or NULL. It may stand for the same in the home folder there. */
static const char *
skip_home (const char *path)
{
  const char *home = g_get_home_dir ();
  const char *rest = path && g_str_has_prefix (path, home) ? path + strlen (home) : NULL;

  return rest && (*rest == '/' || !*rest) ? rest : NULL;
}

/* The engine knows only the job's folder, and scripts begin with "cd $SGE_O_WORKDIR". */
static void
write_origin (const HelmJobSpec *spec, GString *script)
{
  const char *folder = helm_pairs_get (spec->origin, "SGE_O_WORKDIR");

  if (!folder)
    return;
  helm_append_word (g_string_append (script, "export"), "SGE_O_WORKDIR=", folder);
  if (skip_home (folder))
    helm_append_word (g_string_append (script, "\n[ -d \"$SGE_O_WORKDIR\" ] ||"), "SGE_O_WORKDIR=\"$HOME\"",
                      skip_home (folder));
  g_string_append_c (script, '\n');
}

/* The traps let the launcher outlive the signals that are meant for the job. */
static void
write_run (const HelmOrder *order, const GString *words, GString *script)
{
  if (order->facts->has_records)
    {
      g_string_append_printf (script, "exec%s\n", words->str);
      return;
    }
  g_string_append_printf (script,
                          "trap : TERM INT USR1 USR2 XCPU\n"
                          "helm_began=$(command -p date +%%s)\n"
                          "(exec%s)\n"
                          "helm_status=$?\n"
                          "{ PATH=/usr/bin:/bin; cd \"$helm_notes\" && mkdir -p \"$JOB_ID\" &&\n"
                          "  echo \"$JOB_ID $SGE_TASK_ID $helm_status $helm_began $(date +%%s) $(uname -n)\""
                          " >\"$JOB_ID/$SGE_TASK_ID\"; } 2>/dev/null\n"
                          "exit $helm_status\n",
                          words->str);
}

static GString *
write_launcher (const HelmDialect *dialect, const HelmOrder *order, const char *grid_id, GError **error)
{
  const HelmJobSpec *spec = order->spec;
  g_autoptr (GString) script = g_string_new ("#!/bin/sh\n");
  g_auto (GStrv) argv = helm_command_for_job (spec, order->token);
  g_autofree char *notes = g_build_filename (order->facts->home, HELM_NOTES_FOLDER, grid_id, NULL);
  g_autoptr (GString) words = NULL;
  g_autoptr (GString) body = g_string_new (NULL);

  if ((dialect->write_prologue && !dialect->write_prologue (order, script, error)) ||
      (spec->script && !write_script_file (spec, body, error)))
    return NULL;
  write_signature (order, notes, script);
  write_origin (spec, body);
  helm_append_word (g_string_append (body, "export"), "JOB_NAME=", spec->name);
  g_string_append_c (body, '\n');
  if (spec->umask)
    g_string_append_printf (body, "umask %03o\n", (guint) spec->umask & 0777);
  words = write_environment (spec, body);
  for (char **word = argv; *word; word++)
    helm_append_word (words, "", *word);
  /* The token has stood in for the script's path, which only the shell knows. */
  g_string_replace (words, order->token, "'" SCRIPT_PATH "'", 0);
  write_run (order, words, body);
  /* sbatch refuses a script with CRLF, which can only be within quotes here. */
  g_string_replace (body, "\r\n", "\r''\n", 0);
  g_string_append (script, body->str);
  if (script->len <= MAX_LAUNCHER_BYTES)
    return g_steal_pointer (&script);
  helm_fail (error, HELM_ERROR_INVALID,
             _ ("On a cluster, a job’s script and environment may have %d MiB in all"),
             MAX_LAUNCHER_BYTES >> 20);
  return NULL;
}

static void
write_folder (const HelmOrder *order, GString *command)
{
  const char *cwd = order->spec->cwd;

  helm_append_word (g_string_append (command, "{ cd"), "", cwd ? cwd : order->facts->home);
  if (skip_home (cwd))
    helm_append_word (command, "|| cd \"$HOME\"", skip_home (cwd));
  g_string_append (command, "; } 2>/dev/null || { echo nowhere; exit; }\n");
}

/* The receipt is a status, the folder and what the engine said. Creating its file, which only one can do,
 * decides between this command and a look-up. It is written before it is printed, for the link may be gone.
 * The job's signature may come before or after it. */
char *
helm_launcher_dup_command (const HelmDialect *dialect, const HelmOrder *order, const char *grid_id,
                           GError **error)
{
  g_autoptr (GString) launcher = write_launcher (dialect, order, grid_id, error);
  g_autoptr (GString) command = g_string_new (NULL);
  gboolean checks_only = order->verify == 'p' || order->verify == 'v';

  if (!launcher)
    return NULL;
  if (strchr (helm_or_empty (order->spec->cwd), '\n'))
    {
      helm_fail (error, HELM_ERROR_INVALID,
                 _ ("On a cluster, the name of a job’s folder cannot hold a line end"));
      return NULL;
    }
  write_folder (order, command);
  if (checks_only)
    g_string_append (command, "file=/dev/null\n");
  else
    g_string_append_printf (command,
                            "file=$helm_notes/%s\n"
                            "(umask 077; set -C; mkdir -p \"$helm_notes\" && : >\"$file\") 2>/dev/null ||"
                            " [ ! -e \"$file\" ] || { echo never; exit; }\n",
                            order->token);
  helm_append_word (g_string_append (command, "said=$(exec 2>&1; printf %s"), "", launcher->str);
  if (!dialect->write_submit (order, g_string_append (command, " | "), error))
    return NULL;
  g_string_append (command,
                   ")\n"
                   "receipt=$(printf '%s\\n' $? \"$PWD\" \"$said\")\n"
                   "{ printf '%s\\n' \"$receipt\" >>\"$file\"; } 2>/dev/null; printf '%s\\n' \"$receipt\"");
  return g_string_free (g_steal_pointer (&command), FALSE);
}

char *
helm_receipt_dup_lookup (const char *token)
{
  return g_strdup_printf (
      "file=$helm_notes/%s\n"
      "(umask 077; set -C; mkdir -p \"$helm_notes\" && echo never >\"$file\") 2>/dev/null\n"
      "cat \"$file\"",
      token);
}

static void
read_answer (HelmReceipt *self, const HelmDialect *dialect, const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_autoptr (GString) words = g_string_new (NULL);
  g_autoptr (GError) error = NULL;

  *self = (HelmReceipt){ HELM_RECEIPT_UNKNOWN };
  if (g_str_equal (text, "never\n") || g_str_equal (text, "nowhere\n"))
    self->kind = text[1] == 'e' ? HELM_RECEIPT_NEVER_SENT : HELM_RECEIPT_NO_FOLDER;
  if (g_strv_length (lines) < 3 || !g_ascii_isdigit (*text))
    return;
  self->cwd = g_strdup (lines[1]);
  for (char **line = lines + 2; *line; line++)
    if (g_regex_match_simple ("^\\d+([.;]\\S+)?$", *line, G_REGEX_RAW, 0))
      self->id = helm_read_int (*line);
    else if (**line)
      g_string_append_printf (words, "%s ", *line);
  if (words->len && !helm_fail_with_output (&(HelmOutput){ words->str, words->len, "" }, &error))
    self->words = g_strdup (error->message);
  if (helm_read_int (text) == 0)
    self->kind = HELM_RECEIPT_ACCEPTED;
  else if (helm_read_int (text) < 128 &&
           !g_regex_match_simple (dialect->unanswered, words->str, G_REGEX_RAW, 0))
    self->kind = HELM_RECEIPT_REFUSED;
}

void
helm_receipt_read (HelmReceipt *self, const HelmDialect *dialect, const char *text)
{
  g_autoptr (GRegex) signatures =
      g_regex_new ("^" SIGNATURE "\\d+\n", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autofree char *answer = g_regex_replace_literal (signatures, text, -1, 0, "", 0, NULL);
  g_autofree char *id = helm_dup_match ("^" SIGNATURE "(\\d+)\n", text);

  read_answer (self, dialect, answer);
  if (!id || self->id)
    return;
  self->kind = HELM_RECEIPT_ACCEPTED;
  self->id = helm_read_int (id);
  g_clear_pointer (&self->words, g_free);
}

void
helm_receipt_clear (HelmReceipt *self)
{
  g_clear_pointer (&self->cwd, g_free);
  g_clear_pointer (&self->words, g_free);
}

char *
helm_notes_ask (const char *ids, const char *litter)
{
  g_autofree char *words = g_strdelimit (g_strdup (helm_or_empty (ids)), ",", ' ');

  if (!*words && !*litter)
    return g_strdup (":");
  return g_strdup_printf ("cd \"$helm_notes\" || exit\n"
                          "[ -z '%s' ] || echo %s | xargs rm -rf\n"
                          "for id in %s; do [ ! -d $id ] || find $id -type f -exec cat {} +; done",
                          litter, litter, words);
}

/* "ID TASK STATUS BEGAN ENDED HOST" */
void
helm_notes_read (const HelmOutput *output, GPtrArray *ends)
{
  g_auto (GStrv) lines = g_strsplit (output->text, "\n", -1);

  for (char **line = lines; *line; line++)
    {
      g_auto (GStrv) cells = g_strsplit (*line, " ", -1);
      HelmSighting *end;

      if (!g_regex_match_simple ("^\\d+ (\\d{1,9}|undefined) \\d+ \\d{1,12} \\d{1,12} [\\w.-]+$", *line,
                                 G_REGEX_RAW, 0))
        continue;
      end = helm_sighting_new (ends, helm_read_int (cells[0]));
      end->row->tasks = g_ascii_isdigit (*cells[1]) ? g_strdup (cells[1]) : NULL;
      end->row->started_ms = helm_read_int (cells[3]) * 1000;
      end->row->ended_ms = helm_read_int (cells[4]) * 1000;
      end->row->hosts = g_strdup (cells[5]);
      helm_sighting_set_end (end, helm_read_int (cells[2]), 0);
    }
}
