/* From a job's description to the options of sbatch and scontrol. */
#include "config.h"

#include "backend/engines/slurm/slurm.h"
#include "common/error.h"
#include "common/job-command.h"
#include "common/quantity.h"
#include "common/submit/slots.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define DIRECTIVE "#SBATCH"

/* What -q and -l come to. */
typedef struct
{
  GString *partitions;
  char *node;
  double minutes;
  double mebibytes; /* for each slot */
  gint64 gpus;
  gboolean exclusive;
} Needs;

static void
needs_clear (Needs *self)
{
  if (self->partitions)
    g_string_free (self->partitions, TRUE);
  g_free (self->node);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Needs, needs_clear)

static gboolean
refuse (const char *option, const char *value, GError **error)
{
  return helm_fail_untranslatable ("Slurm", option, value, error);
}

static gboolean
is_plain (const char *name)
{
  return *name && !strpbrk (name, "*?[|&!(@");
}

/* Slurm takes a list of nodes to mean all of them, and so only one can be named. */
static gboolean
set_node (Needs *self, const char *node)
{
  if (!is_plain (node) || (self->node && !g_str_equal (self->node, node)))
    return FALSE;
  if (!self->node)
    self->node = g_strdup (node);
  return TRUE;
}

static gboolean
read_queue (Needs *self, const char *text, gboolean alone)
{
  g_auto (GStrv) parts = g_strsplit (text, "@", 2);

  if (!parts[0] || (parts[1] && !g_str_equal (parts[1], "*") && (!alone || !set_node (self, parts[1]))))
    return FALSE;
  if (!*parts[0] || g_str_equal (parts[0], "*"))
    return alone;
  g_string_append_printf (self->partitions, "%s%s", self->partitions->len ? "," : "", parts[0]);
  return is_plain (parts[0]);
}

static gboolean
read_resource (Needs *self, const char *text)
{
  static const char *const memory[] = { "mem_free", "mf", "m_mem_free", "mfree", "h_rss", "h_vmem", NULL };
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (text, &name);
  double number;

  if (g_str_equal (name, "exclusive") || g_str_equal (name, "excl"))
    return helm_parse_bool (value ? value : "true", &self->exclusive);
  if (!value)
    return FALSE;
  if (g_str_equal (name, "hostname") || g_str_equal (name, "h"))
    return set_node (self, value);
  if (g_str_equal (name, "gpu"))
    return helm_parse_int (value, 0, G_MAXINT32, &self->gpus);
  if (g_str_equal (name, "h_rt") && helm_parse_time (value, &number) && number < G_MAXINT32)
    self->minutes = fmax (1, ceil (number / 60));
  else if (g_strv_contains (memory, name) && helm_parse_memory (value, &number) && isfinite (number))
    self->mebibytes = fmax (self->mebibytes, ceil (number / (1 << 20)));
  else
    return FALSE;
  return TRUE;
}

static gboolean
needs_read (Needs *self, const HelmJobSpec *spec, GError **error)
{
  self->partitions = g_string_new (NULL);
  for (char **queue = spec->queues; queue && *queue; queue++)
    if (!read_queue (self, *queue, !spec->queues[1]))
      return refuse ("-q", *queue, error);
  for (const char *const *resource = helm_strv (spec->resources); *resource; resource++)
    if (!read_resource (self, *resource))
      return refuse ("-l", *resource, error);
  return TRUE;
}

/* The script's own directives, which sbatch reads up to the first line that is no comment. */
static char *
dup_directives (const HelmJobSpec *spec)
{
  gsize size = 0;
  const char *at = spec->script ? g_bytes_get_data (spec->script, &size) : "";
  const char *end = at + size;
  GString *directives = g_string_new (NULL);

  while (at < end)
    {
      const char *next = memchr (at, '\n', end - at);
      g_autofree char *line = g_strndup (at, (next ? next : end) - at);

      if (g_str_has_prefix (line, DIRECTIVE))
        g_string_append_printf (directives, "%s\n", line);
      else if (*g_strchug (line) && *line != '#')
        break;
      at = next ? next + 1 : end;
    }
  return g_string_free (directives, FALSE);
}

/* The last match of @options outside quotes and comments, or NULL. */
static char *
find_directive (const char *directives, const char *options)
{
  g_autofree char *pattern =
      g_strconcat ("\\A(?s:.*)^" DIRECTIVE "(?:[^#\n\"']|\"[^\"\n]*\"|'[^'\n]*')*[ \t](", options, ")", NULL);

  return helm_dup_match (pattern, directives);
}

static gboolean
has_directive (const char *directives, const char *options)
{
  g_autofree char *found = find_directive (directives, options);

  return found != NULL;
}

char *
helm_slurm_dup_tasks (const HelmJobSpec *spec)
{
  g_autofree char *directives = dup_directives (spec);
  g_autofree char *option = find_directive (directives, "(?:-a|--array)[= \t\"']*[\\d,:-]+");
  g_auto (HelmRanges) tasks = { 0 };

  return option && helm_tasks_parse (option + strcspn (option, G_CSET_DIGITS), &tasks)
             ? helm_tasks_format (&tasks)
             : NULL;
}

gboolean
helm_slurm_write_prologue (const HelmOrder *order, GString *script, GError **error)
{
  g_autofree char *directives = dup_directives (order->spec);
  /* With these, sbatch would not return, give no job, or give one that this cluster does not list. */
  g_autofree char *astray = find_directive (directives, "--wait(?!-)|-W|--test-only|--clusters?(?!-)|-M");

  if (astray)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“#SBATCH %s” is refused, because Gridhelm could not follow the job"), astray);
  if (has_directive (directives, "--comment"))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“#SBATCH --comment” is refused, because Gridhelm knows its jobs by their comment"));
  g_string_append (script, directives);
  g_string_append (script, "export JOB_ID=\"${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}\"\n"
                           "export SGE_TASK_ID=\"${SLURM_ARRAY_TASK_ID:-undefined}\"\n"
                           "export SGE_TASK_FIRST=\"${SLURM_ARRAY_TASK_MIN:-undefined}\"\n"
                           "export SGE_TASK_LAST=\"${SLURM_ARRAY_TASK_MAX:-undefined}\"\n"
                           "export SGE_TASK_STEPSIZE=\"${SLURM_ARRAY_TASK_STEP:-undefined}\"\n"
                           "export NSLOTS=\"$((${SLURM_NTASKS:-1} * ${SLURM_CPUS_PER_TASK:-1}))\"\n"
                           "export NHOSTS=\"$SLURM_JOB_NUM_NODES\" QUEUE=\"$SLURM_JOB_PARTITION\"\n"
                           "export SGE_O_HOME=\"$HOME\" SGE_O_LOGNAME=\"$USER\" SGE_O_PATH=\"$PATH\"\n"
                           "export SGE_O_SHELL=\"$SHELL\" SGE_O_HOST=\"$SLURM_SUBMIT_HOST\"\n"
                           "export RESTARTED=\"$((${SLURM_RESTART_COUNT:-0} > 0))\"\n");
  return TRUE;
}

static char *
dup_escaped (const char *text)
{
  GString *escaped = g_string_new (text);

  g_string_replace (escaped, "%", "%%", 0);
  return g_string_free (escaped, FALSE);
}

/* sbatch's pattern for one of qsub's paths. Two numbers that no job has stand in while it is resolved. */
static char *
translate_path (const HelmOrder *order, const char *path, char letter)
{
  const HelmJobSpec *spec = order->spec;
  g_autofree char *escaped = path ? dup_escaped (path) : NULL;
  g_autofree char *name = dup_escaped (spec->name);
  g_autofree char *home = dup_escaped (order->facts->home);
  HelmPathContext context = { "%N", "%N", home,       order->facts->user,
                              ".",  name, G_MAXINT64, spec->task_first ? G_MAXINT64 - 1 : 0 };
  g_autofree char *resolved =
      path ? helm_resolve_path (escaped, &context) : helm_default_output_path ("", letter, &context);
  GString *pattern = g_string_new (resolved);

  g_string_replace (pattern, "9223372036854775807", spec->task_first ? "%A" : "%j", 0);
  g_string_replace (pattern, "9223372036854775806", "%a", 0);
  if (g_str_has_prefix (pattern->str, "./"))
    g_string_erase (pattern, 0, 2);
  return g_string_free (pattern, FALSE);
}

/* Only the login host knows whether the path is a folder, which would get the default name inside it. */
static gboolean
append_path (GString *command, const HelmOrder *order, const char *option, const char *path, char letter,
             GError **error)
{
  g_autofree char *pattern = translate_path (order, path, letter);
  g_autofree char *usual = translate_path (order, NULL, letter);
  g_autofree char *for_host = helm_dup_match ("(?:^|,)([\\w.-]+):", helm_or_empty (path));
  const char *cwd = order->spec->cwd ? order->spec->cwd : order->facts->home;
  g_autoptr (GString) folder = g_string_new (pattern);
  g_autofree char *prefix = NULL;

  if (for_host || !*pattern || strchr (pattern, '\\'))
    return refuse ((const char[]){ '-', path ? letter : 'N', '\0' }, path ? path : order->spec->name, error);
  if (*pattern != '/' && strchr (cwd, '\\'))
    return refuse ("-wd", cwd, error);
  /* Slurm puts the folder before a relative path, and only then reads the pattern. */
  prefix =
      g_strconcat (option, *pattern != '/' && strchr (cwd, '%') ? "\"$(pwd | sed s/%/%%/g)\"/" : "", NULL);
  helm_append_word (command, prefix, pattern);
  if (!path || letter == 'i')
    return TRUE;
  g_string_replace (folder, "%%", "%", 0);
  helm_append_word (g_string_append (command, "\"$(["), "-d ", folder->str);
  helm_append_word (command, "] && printf /%s ", usual);
  g_string_append (command, ")\"");
  return TRUE;
}

/* A script that was written for Slurm keeps Slurm's names for its files. */
static gboolean
append_files (GString *command, const HelmOrder *order, const char *directives, GError **error)
{
  const HelmJobSpec *spec = order->spec;

  if (!*directives)
    g_string_append (command, " --open-mode=append");
  if (spec->join && has_directive (directives, "-e|--error"))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“-j y” contradicts the script’s “#SBATCH --error”"));
  return (!spec->stdin_path || append_path (command, order, "--input=", spec->stdin_path, 'i', error)) &&
         ((*directives && !spec->stdout_path) ||
          append_path (command, order, "--output=", spec->stdout_path, 'o', error)) &&
         ((*directives && !spec->stderr_path) || spec->join ||
          append_path (command, order, "--error=", spec->stderr_path, 'e', error));
}

static gboolean
append_slots (GString *command, const HelmJobSpec *spec, const Needs *needs, GError **error)
{
  g_autofree char *counts = helm_spec_format_slots (spec);
  g_autofree char *range = g_strjoin (" ", spec->pe, counts, NULL);

  if (spec->pe && !g_str_equal (spec->pe, "mpi") && !g_str_equal (spec->pe, "smp"))
    return refuse ("-pe", spec->pe, error);
  if (spec->slots_max > spec->slots_min)
    return refuse ("-pe", range, error);
  if (spec->pe)
    helm_append_number (command, "--ntasks=", spec->slots_min);
  if (needs->node || g_strcmp0 (spec->pe, "smp") == 0)
    g_string_append (command, " --nodes=1");
  return TRUE;
}

static void
append_needs (GString *command, const Needs *needs)
{
  if (needs->partitions->len)
    helm_append_word (command, "--partition=", needs->partitions->str);
  if (needs->node)
    helm_append_word (command, "--nodelist=", needs->node);
  if (needs->minutes > 0)
    helm_append_number (command, "--time=", (gint64) needs->minutes);
  if (needs->mebibytes > 0)
    helm_append_number (command, "--mem-per-cpu=", (gint64) needs->mebibytes);
  if (needs->gpus)
    helm_append_number (command, "--gres=gpu:", needs->gpus);
  if (needs->exclusive)
    g_string_append (command, " --exclusive");
}

static char *
format_dependencies (const HelmJobSpec *spec)
{
  GString *list = g_string_new (NULL);

  for (const char *const *id = helm_strv (spec->after); *id; id++)
    g_string_append_printf (list, "%safterany:%s", list->len ? "," : "", *id);
  for (const char *const *id = helm_strv (spec->after_success); *id; id++)
    g_string_append_printf (list, "%safterok:%s", list->len ? "," : "", *id);
  return g_string_free (list, FALSE);
}

static void
append_timing (GString *command, const HelmJobSpec *spec)
{
  g_autofree char *dependencies = format_dependencies (spec);

  if (spec->task_first)
    g_string_append_printf (command, " --array=%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                            spec->task_first, spec->task_last, spec->task_step);
  if (spec->task_limit)
    g_string_append_printf (command, "%%%" G_GINT64_FORMAT, spec->task_limit);
  if (*dependencies)
    helm_append_word (command, "--kill-on-invalid-dep=yes --dependency=", dependencies);
  if (spec->priority)
    helm_append_number (command, "--nice=", -spec->priority);
  if (spec->holds)
    g_string_append (command, " --hold");
  if (spec->start_after_ms)
    helm_append_moment (command, "--begin=", spec->start_after_ms, "%FT%T");
  if (spec->rerun)
    g_string_append (command, spec->rerun == HELM_CHOICE_YES ? " --requeue" : " --no-requeue");
}

static gboolean
append_mail (GString *command, const HelmJobSpec *spec, GError **error)
{
  g_autofree char *addresses = g_strjoinv (",", (char **) helm_strv (spec->mail_to));
  g_autoptr (GString) types = g_string_new (NULL);

  for (const char *letter = helm_or_empty (spec->mail_when); *letter; letter++)
    if (*letter == 's')
      return refuse ("-m", "s", error);
    else if (strchr ("bea", *letter))
      g_string_append (types, *letter == 'b' ? ",BEGIN" : *letter == 'e' ? ",END" : ",FAIL,REQUEUE");
  if (types->len)
    helm_append_word (command, "--mail-type=", types->str + 1);
  if (*addresses)
    helm_append_word (command, "--mail-user=", addresses);
  return TRUE;
}

/* The name of the script's file yields to one that the script gives. */
static gboolean
has_own_name (const HelmJobSpec *spec, const char *directives)
{
  g_autofree char *usual = g_path_get_basename (helm_or_empty (spec->command));

  return g_str_equal (spec->name, usual) && has_directive (directives, "-J|--job-name");
}

gboolean
helm_slurm_write_submit (const HelmOrder *order, GString *command, GError **error)
{
  const HelmJobSpec *spec = order->spec;
  g_autofree char *directives = dup_directives (spec);
  g_auto (Needs) needs = { 0 };

  if (order->verify == 'p')
    return refuse ("-w", "p", error);
  if (!needs_read (&needs, spec, error))
    return FALSE;
  g_string_append (command, order->verify ? "sbatch --test-only" : "sbatch --parsable");
  helm_append_word (command, "--comment=" HELM_SLURM_TOKEN_PREFIX, order->token);
  if (!has_own_name (spec, directives))
    helm_append_word (command, "--job-name=", spec->name);
  if (spec->account)
    helm_append_word (command, "--account=", spec->account);
  if (spec->project)
    helm_append_word (command, "--wckey=", spec->project);
  append_needs (command, &needs);
  append_timing (command, spec);
  return append_slots (command, spec, &needs, error) && append_files (command, order, directives, error) &&
         append_mail (command, spec, error);
}

static gboolean
has (GVariant *changes, const char *field)
{
  return g_variant_lookup (changes, field, "*", NULL);
}

/* Slurm cannot go back to a default that the job did not start with. */
static gboolean
append_changed_needs (GString *command, const HelmOrder *order, GError **error)
{
  g_auto (Needs) needs = { 0 };
  g_auto (Needs) before = { 0 };

  if (!needs_read (&needs, order->spec, error))
    return FALSE;
  needs_read (&before, order->before, NULL);
  if (before.partitions->len && !needs.partitions->len)
    return refuse ("-q", "*", error);
  if (before.exclusive && !needs.exclusive)
    return refuse ("-l", "exclusive=false", error);
  if ((before.minutes > 0 && needs.minutes <= 0) || (before.mebibytes > 0 && needs.mebibytes <= 0))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("Slurm can change a job’s time and memory, but cannot take the request back"));
  if (!g_string_equal (needs.partitions, before.partitions))
    helm_append_word (command, "Partition=", needs.partitions->str);
  if (g_strcmp0 (needs.node, before.node) != 0)
    helm_append_word (command, "ReqNodeList=", helm_or_empty (needs.node));
  if (needs.minutes != before.minutes)
    helm_append_number (command, "TimeLimit=", (gint64) needs.minutes);
  if (needs.mebibytes != before.mebibytes)
    helm_append_number (command, "MinMemoryCPU=", (gint64) needs.mebibytes);
  if (needs.gpus != before.gpus)
    helm_append_number (command, "Gres=gpu:", needs.gpus);
  if (needs.exclusive != before.exclusive)
    g_string_append (command, " OverSubscribe=NO");
  return TRUE;
}

gboolean
helm_slurm_write_alter (const HelmOrder *order, gint64 id, GVariant *changes, GString *command,
                        GError **error)
{
  const HelmJobSpec *spec = order->spec;
  g_autofree char *dependencies = format_dependencies (spec);
  gboolean reholds = order->rehold && has (changes, "priority");
  gint64 start_ms = MAX (spec->start_after_ms, g_get_real_time () / 1000);
  gsize bare_length;

  helm_append_number (g_string_append (command, "scontrol update"), "JobId=", id);
  bare_length = command->len;
  if (has (changes, "name"))
    helm_append_word (command, "JobName=", spec->name);
  if (has (changes, "priority"))
    helm_append_number (command, "Nice=", -spec->priority);
  if (has (changes, "account"))
    helm_append_word (command, "Account=", helm_or_empty (spec->account));
  if (has (changes, "task_limit"))
    helm_append_number (command, "ArrayTaskThrottle=", spec->task_limit);
  if (has (changes, "rerun"))
    helm_append_number (command, "Requeue=", spec->rerun == HELM_CHOICE_YES);
  /* A new nice value lifts a hold. A start time bridges the moment until the hold is back. */
  if (reholds)
    g_string_append (command, " StartTime=now+1hours");
  else if (has (changes, "start_after_ms"))
    helm_append_moment (command, "StartTime=", start_ms, "%FT%T");
  if (has (changes, "after") || has (changes, "after_success"))
    helm_append_word (command, "Dependency=", dependencies);
  if ((has (changes, "queues") || has (changes, "resources")) &&
      !append_changed_needs (command, order, error))
    return FALSE;
  /* Other words may come to the same for Slurm. */
  if (command->len == bare_length)
    g_string_assign (command, ":");
  if (reholds)
    {
      g_string_append_printf (command, "\nstatus=$?; %s && scontrol update JobId=%" G_GINT64_FORMAT,
                              order->rehold, id);
      helm_append_moment (command, "StartTime=", start_ms, "%FT%T");
      g_string_append (command, " && exit $status");
    }
  return TRUE;
}
