/* Follows the accounting file: lines of fields between colons as in accounting (5), or of JSON in Open
 * Cluster Scheduler 9. qacct has no format for programs, and reads the whole file for each question. */
#include "config.h"

#include "backend/engines/gridengine/gridengine.h"
#include "common/accounting-line.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <jansson.h>

#define FIRST_READ_BYTES "262144"
#define MAX_READ_BYTES "4194304"
#define LEAST_MICROSECONDS G_GINT64_CONSTANT (100000000000000)
#define LEAST_MILLISECONDS G_GINT64_CONSTANT (100000000000)
#define FAILED_MIGRATING 24
#define EXIT_TO_ERROR 100

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

/* What the JSON format calls the fields that are read. */
static const char *const keys[HELM_ACCT_N_FIELDS] = {
  [HELM_ACCT_QUEUE] = "qname",
  [HELM_ACCT_HOST] = "hostname",
  [HELM_ACCT_GROUP] = "group",
  [HELM_ACCT_OWNER] = "owner",
  [HELM_ACCT_NAME] = "job_name",
  [HELM_ACCT_ID] = "job_number",
  [HELM_ACCT_ACCOUNT] = "account",
  [HELM_ACCT_SUBMITTED] = "submission_time",
  [HELM_ACCT_STARTED] = "start_time",
  [HELM_ACCT_ENDED] = "end_time",
  [HELM_ACCT_FAILED] = "failed",
  [HELM_ACCT_EXIT_STATUS] = "exit_status",
  [HELM_ACCT_USER_TIME] = "ru_utime",
  [HELM_ACCT_SYSTEM_TIME] = "ru_stime",
  [HELM_ACCT_PEAK_KIB] = "ru_maxrss",
  [HELM_ACCT_MINOR_FAULTS] = "ru_minflt",
  [HELM_ACCT_MAJOR_FAULTS] = "ru_majflt",
  [HELM_ACCT_VOLUNTARY_SWITCHES] = "ru_nvcsw",
  [HELM_ACCT_INVOLUNTARY_SWITCHES] = "ru_nivcsw",
  [HELM_ACCT_PROJECT] = "project",
  [HELM_ACCT_PE] = "granted_pe",
  [HELM_ACCT_SLOTS] = "slots",
  [HELM_ACCT_TASK] = "task_number",
  [HELM_ACCT_PE_TASK] = "pe_taskid",
};

gint64
helm_gridengine_stamp_to_ms (gint64 stamp)
{
  return stamp >= LEAST_MICROSECONDS ? stamp / 1000 : stamp >= LEAST_MILLISECONDS ? stamp : stamp * 1000;
}

/* Prints where it starts, and then what is new. A file that has shrunk was rotated. */
char *
helm_gridengine_ask_records (const HelmInquiry *inquiry)
{
  if (!inquiry->facts->has_records)
    return g_strdup (":");
  return g_strdup_printf (
      "file=$helm_accounting; [ ! -e \"$file.jsonl\" ] || [ \"$file\" -nt \"$file.jsonl\" ] || file=$file.jsonl\n"
      "[ -e \"$file\" ] || { echo 0; exit; }\n"
      "size=$(stat -Lc %%s \"$file\") && [ -r \"$file\" ] || exit; at=%" G_GINT64_FORMAT "\n"
      "[ \"$at\" -ge 0 ] || at=$((size - " FIRST_READ_BYTES "))\n"
      "[ \"$at\" -ge 0 ] && [ \"$at\" -le \"$size\" ] || at=0\n"
      "echo \"$at\"; [ \"$at\" = \"$size\" ] || tail -c +$((at + 1)) \"$file\" | head -c " MAX_READ_BYTES,
      inquiry->cursor);
}

static json_t *
parse_json (const char *line)
{
  g_autofree char *text = g_utf8_make_valid (line, -1);
  json_t *record = json_loads (text, 0, NULL);

  json_object_update (record, json_object_get (json_object_get (record, "usage"), "rusage"));
  return record;
}

/* Both formats become one flat object. */
static json_t *
parse_line (char *line)
{
  char *fields[HELM_ACCT_N_FIELDS];
  json_t *record;

  if (*line == '{')
    return parse_json (line);
  if (!helm_accounting_line_split (line, fields))
    return NULL;
  record = json_object ();
  for (HelmAcctField field = 0; field < HELM_ACCT_N_FIELDS; field++)
    if (keys[field])
      json_object_set_new (record, keys[field], json_string_nocheck (fields[field]));
  return record;
}

static double
get_number (const json_t *record, const char *key)
{
  const json_t *value = json_object_get (record, key);

  return json_is_string (value) ? g_ascii_strtod (json_string_value (value), NULL)
                                : json_number_value (value);
}

static gint64
get_int (const json_t *record, const char *key)
{
  return (gint64) CLAMP (get_number (record, key), -1e18, 1e18);
}

static char *
dup_text (const json_t *record, const char *key)
{
  const char *text = json_string_value (json_object_get (record, key));

  return helm_is_empty (text) || g_str_equal (text, "NONE") ? NULL : helm_printable (text);
}

static void
read_outcome (const json_t *record, HelmSighting *end)
{
  gint64 failed = get_int (record, "failed");
  HelmJobRow *row = end->row;
  const char *reason = NULL;

  end->detail->failed = failed;
  helm_sighting_set_end (end, get_int (record, "exit_status"), 0);
  if (failed == HELM_FAILED_NOT || (failed == HELM_FAILED_AFTER_JOB && row->exit_status))
    return;
  row->state = HELM_JOB_FAILED;
  if (failed == HELM_FAILED_LIMIT)
    reason = _ ("It passed its limit of time or memory.");
  else if (failed == HELM_FAILED_RESCHEDULING || failed == FAILED_MIGRATING)
    {
      row->state = HELM_JOB_WAITING;
      reason = _ ("It was requeued.");
    }
  else if (!row->started_ms || row->exit_status == EXIT_TO_ERROR)
    row->state = HELM_JOB_ERROR;
  row->exit_status = row->exit_status ? row->exit_status : HELM_NO_EXIT_STATUS;
  g_free (row->reason);
  row->reason = reason ? g_strdup (reason)
                       : g_strdup_printf (_ ("Grid Engine gives the failure code %d."), (int) failed);
}

static void
read_record (const json_t *record, HelmSurvey *survey)
{
  g_autofree char *step = dup_text (record, "pe_taskid");
  g_autofree char *host = dup_text (record, "hostname");
  gint64 task = get_int (record, "task_number");
  HelmSighting *end;
  HelmJobRow *row;

  if (step || get_int (record, "job_number") <= 0)
    return;
  end = helm_sighting_new (survey->ends, get_int (record, "job_number"));
  row = end->row;
  row->tasks = task > 0 ? g_strdup_printf ("%" G_GINT64_FORMAT, task) : NULL;
  row->name = dup_text (record, "job_name");
  row->owner = dup_text (record, "owner");
  row->project = dup_text (record, "project");
  row->pe = dup_text (record, "granted_pe");
  row->slots = get_int (record, "slots");
  row->submitted_ms = helm_gridengine_stamp_to_ms (get_int (record, "submission_time"));
  row->started_ms = helm_gridengine_stamp_to_ms (get_int (record, "start_time"));
  row->ended_ms = helm_gridengine_stamp_to_ms (get_int (record, "end_time"));
  *end->detail = (HelmJobDetail){
    .group = dup_text (record, "group"),
    .account = dup_text (record, "account"),
    .queue = dup_text (record, "qname"),
    .user_s = get_number (record, "ru_utime"),
    .system_s = get_number (record, "ru_stime"),
    .peak_bytes = (gint64) CLAMP (get_number (record, "ru_maxrss") * 1024, 0, 1e18),
    .minor_faults = get_int (record, "ru_minflt"),
    .major_faults = get_int (record, "ru_majflt"),
    .voluntary_switches = get_int (record, "ru_nvcsw"),
    .involuntary_switches = get_int (record, "ru_nivcsw"),
  };
  if (host && end->detail->queue)
    helm_sighting_add_share (end, end->detail->queue, host, row->slots);
  read_outcome (record, end);
}

void
helm_gridengine_read_records (const HelmInquiry *inquiry, const HelmOutput *output, HelmSurvey *survey)
{
  const char *end = output->text + output->length;
  const char *start = memchr (output->text, '\n', output->length);
  gint64 offset = helm_read_int (output->text);
  const char *line, *next;

  survey->cursor = inquiry->cursor;
  survey->looked_up = !inquiry->facts->has_records;
  if (output->status != 0 || !start)
    return;
  /* The first read begins within a line, and any read may end within one. */
  for (line = ++start; (next = memchr (line, '\n', end - line)); line = next + 1)
    {
      g_autofree char *text = g_strndup (line, next - line);
      g_autoptr (json_t) record = parse_line (text);

      if (line > start || offset == 0 || offset == inquiry->cursor)
        read_record (record, survey);
    }
  survey->cursor = offset + (line - start);
  survey->looked_up = end - start < helm_read_int (MAX_READ_BYTES);
}
