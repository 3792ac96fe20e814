#include "config.h"

#include "backend/jobs/validate.h"
#include "common/error.h"
#include "common/ranges.h"
#include "common/submit/slots.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* Leaves room for ".oJOB.TASK" in a file name. */
#define MAX_NAME_BYTES 220
#define MAX_LABEL_BYTES 512
#define MAX_LIST_ITEMS 100000
#define MAX_OTHER_BYTES (4 << 20)

static gboolean
has_control (const char *text)
{
  g_autofree char *printable = helm_printable (text);

  return !g_str_equal (printable, helm_or_empty (text));
}

static char *
name_after_command (const char *command)
{
  g_autofree char *base = g_path_get_basename (command);
  char *name = g_strdelimit (helm_printable (base), "/", '_');

  if (strlen (name) > MAX_NAME_BYTES)
    *g_utf8_find_prev_char (name, name + MAX_NAME_BYTES + 1) = '\0';
  return name;
}

static gboolean
check_name (HelmJobSpec *spec, GError **error)
{
  if (!spec->name)
    spec->name = name_after_command (spec->command ? spec->command : "QRLOGIN");
  if (strlen (spec->name) > MAX_NAME_BYTES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A job’s name may have %d bytes at most"),
                      MAX_NAME_BYTES);
  if (strchr (spec->name, '/') || has_control (spec->name))
    return helm_fail (
        error, HELM_ERROR_INVALID,
        _ ("A job’s name cannot hold “/” or control characters, because it names the output files"));
  return TRUE;
}

static gsize
measure (GStrv strings)
{
  gsize n_bytes = 0;

  for (const char *const *string = helm_strv (strings); *string; string++)
    n_bytes += strlen (*string) + 1;
  return n_bytes;
}

static gboolean
check_sizes (const HelmJobSpec *spec, GError **error)
{
  const GStrv lists[] = { spec->queues,         spec->soft_queues, spec->master_queues, spec->resources,
                          spec->soft_resources, spec->after,       spec->after_tasks,   spec->after_success,
                          spec->mail_to,        spec->context,     spec->origin,        spec->stage_in,
                          spec->stage_out };
  const char *words[] = { spec->command,     spec->interpreter,    spec->cwd,       spec->stdin_path,
                          spec->stdout_path, spec->stderr_path,    spec->binding,   spec->mail_when,
                          spec->runs_as,     spec->stage_manifest, spec->stage_host };
  /* These are in the lists of jobs and accounts that everybody fetches. */
  const char *labels[][2] = { { "-P", spec->project }, { "-A", spec->account }, { "-pe", spec->pe } };
  gsize n_bytes = measure (spec->args);

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    n_bytes += strlen (helm_or_empty (words[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (labels); i++)
    if (strlen (helm_or_empty (labels[i][1])) > MAX_LABEL_BYTES)
      return helm_fail (error, HELM_ERROR_INVALID, _ ("The value of %s is longer than %d bytes"),
                        labels[i][0], MAX_LABEL_BYTES);
  if (spec->script && g_bytes_get_size (spec->script) > HELM_MAX_SCRIPT_BYTES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The script is larger than %d MiB"),
                      HELM_MAX_SCRIPT_BYTES >> 20);
  if (measure (spec->env) > HELM_MAX_ENVIRONMENT_BYTES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The environment is larger than %d MiB"),
                      HELM_MAX_ENVIRONMENT_BYTES >> 20);
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    {
      if (lists[i] && g_strv_length (lists[i]) > MAX_LIST_ITEMS)
        return helm_fail (error, HELM_ERROR_INVALID, _ ("An option lists more than %d items"),
                          MAX_LIST_ITEMS);
      n_bytes += measure (lists[i]);
    }
  return n_bytes <= MAX_OTHER_BYTES ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("The arguments and options are larger than %d MiB"),
                    MAX_OTHER_BYTES >> 20);
}

static gboolean
check_tasks (HelmJobSpec *spec, gint64 cap, GError **error)
{
  if (spec->task_first == 0)
    {
      spec->task_last = spec->task_step = spec->task_limit = 0;
      return !spec->after_tasks ||
             helm_fail (error, HELM_ERROR_INVALID, _ ("-hold_jid_ad is only for arrays"));
    }
  spec->task_step = spec->task_step ? spec->task_step : 1;
  spec->task_last = spec->task_last ? spec->task_last : spec->task_first;
  if (spec->task_first < 1 || spec->task_last < spec->task_first || spec->task_last > HELM_MAX_TASK_ID ||
      spec->task_step < 1 || spec->task_step > HELM_MAX_TASK_ID || spec->task_limit < 0)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The task range must count up from 1 to at most %d"),
                      HELM_MAX_TASK_ID);
  cap = cap ? cap : HELM_MAX_ARRAY_TASKS;
  return (spec->task_last - spec->task_first) / spec->task_step < cap ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("An array may have %ld tasks at most"), (long) cap);
}

static gboolean
check_slots (HelmJobSpec *spec, GError **error)
{
  spec->slots_min = spec->pe ? MAX (spec->slots_min, 1) : 0;
  spec->slots_max = spec->pe && spec->slots_max ? spec->slots_max : spec->slots_min;
  if (!helm_spec_get_slot_list (spec))
    g_clear_pointer (&spec->slot_list, g_free);
  return (spec->slots_min <= spec->slots_max && spec->slots_max <= HELM_MAX_SLOTS &&
          (!spec->slot_list || helm_spec_set_slots (spec, spec->slot_list))) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("The range of slots must count up from 1 to at most %d"),
                    HELM_MAX_SLOTS);
}

static gboolean
check_mail (const HelmJobSpec *spec, GError **error)
{
  for (const char *const *to = helm_strv (spec->mail_to); *to; to++)
    if (!**to || strchr ("-|/", **to) || strchr (*to, ' ') || has_control (*to))
      return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not a mail address"), *to);
  return TRUE;
}

/* Until a grid defines projects, any name is only a label. */
static gboolean
check_project (HelmGrid *grid, const HelmJobSpec *spec, GError **error)
{
  g_autoptr (GPtrArray) projects =
      spec->project ? helm_catalog_list (grid->catalog, HELM_NOUN_PROJECT) : NULL;

  return !projects || projects->len == 0 ||
         helm_grid_find_object (grid, HELM_NOUN_PROJECT, spec->project, error);
}

gboolean
helm_validate_description (HelmJobSpec *spec, gint64 max_tasks, GError **error)
{
  if (!spec->command && !spec->script && !spec->interactive)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The job has neither a script nor a command"));
  if (spec->cwd && !g_path_is_absolute (spec->cwd))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The job’s folder must be an absolute path"));
  if (spec->priority < HELM_MIN_PRIORITY || spec->priority > HELM_MAX_PRIORITY)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The priority must be from %d to %d"), HELM_MIN_PRIORITY,
                      HELM_MAX_PRIORITY);
  return check_sizes (spec, error) && check_name (spec, error) && check_tasks (spec, max_tasks, error) &&
         check_slots (spec, error) && check_mail (spec, error);
}

gboolean
helm_validate_spec (HelmGrid *grid, HelmJobSpec *spec, GError **error)
{
  return helm_validate_description (spec, (gint64) helm_grid_get_number (grid, "max_aj_tasks"), error) &&
         check_project (grid, spec, error) && helm_scheduler_check_spec (grid->scheduler, spec, error);
}
