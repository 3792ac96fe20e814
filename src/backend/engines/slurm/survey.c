/* Reads squeue, sinfo and sacct through explicit format strings. Their JSON changes from version to version,
 * and needs a plugin that many sites lack. */
#include "config.h"

#include "backend/engines/slurm/slurm.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <sys/wait.h>

#define PLAIN_OUTPUT "SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 LC_ALL=C "
#define SIGNAL_NO_START 53 /* what a job that could not be launched ends with */
#define MEBIBYTE (1024.0 * 1024)

/* clang-format off */
#define JOB_COLUMNS(X)                                                                                    \
  X (ArrayJobID) X (JobID) X (ArrayTaskID) X (State) X (Reason) X (exit_code) X (UserName) X (GroupName)  \
  X (Partition) X (NodeList) X (BatchHost) X (NumCPUs) X (NumTasks) X (Nice) X (PriorityLong)             \
  X (SubmitTime) X (StartTime) X (EndTime) X (RestartCnt) X (Account) X (WCKey) X (Dependency)            \
  X (TimeLimit) X (Comment) X (WorkDir) X (STDOUT) X (STDERR) X (Command) X (Name)
#define NODE_COLUMNS(X)                                                                                   \
  X (NodeList) X (PartitionName) X (Available) X (StateLong) X (StateComplete) X (CPUsState) X (CPUsLoad) \
  X (Memory) X (FreeMem) X (Sockets) X (Cores) X (User) X (TimeStamp) X (Reason)
#define RECORD_COLUMNS(X)                                                                                 \
  X (JobID) X (State) X (ExitCode) X (Submit) X (Start) X (End) X (User) X (Partition) X (NodeList)       \
  X (NCPUS) X (JobName)
#define TASK_COLUMNS(X) X (ArrayJobID) X (ArrayTaskID) X (Reason) X (PriorityLong)
/* clang-format on */

#define AS_MEMBER(name) const char *name;
#define AS_NAME(name) #name,
#define FOR_EACH_ROW(Type, row, cells)                                                               \
  for (char **row##_at = (cells); row##_at && *row##_at && memcpy (&(row), row##_at, sizeof (Type)); \
       row##_at += sizeof (Type) / sizeof (char *))

typedef struct
{
  JOB_COLUMNS (AS_MEMBER)
} Job;

typedef struct
{
  NODE_COLUMNS (AS_MEMBER)
} Node;

typedef struct
{
  RECORD_COLUMNS (AS_MEMBER)
} Record;

typedef struct
{
  TASK_COLUMNS (AS_MEMBER)
} Task;

static const char *const job_columns[] = { JOB_COLUMNS (AS_NAME) NULL };
static const char *const node_columns[] = { NODE_COLUMNS (AS_NAME) NULL };
static const char *const record_columns[] = { RECORD_COLUMNS (AS_NAME) NULL };
static const char *const task_columns[] = { TASK_COLUMNS (AS_NAME) NULL };

/* A width of 0 keeps each value whole. */
static char *
format_listing (const char *command, const char *const *columns, const char *separator)
{
  g_autoptr (GString) format = g_string_new (NULL);
  GString *line = g_string_new (PLAIN_OUTPUT);

  for (; *columns; columns++)
    g_string_append_printf (format, "%s%s:0%s", format->len ? "," : "", *columns, separator);
  helm_append_word (g_string_append (line, command), "--all --noheader --Format=", format->str);
  return g_string_free (line, FALSE);
}

void
helm_slurm_ask (const HelmInquiry *inquiry, GPtrArray *commands)
{
  g_autofree char *columns = g_strjoinv (",", (char **) record_columns);
  g_autofree char *by_task = g_strconcat ("squeue --array --states=PENDING --jobs=", inquiry->arrays, NULL);
  GString *records = g_string_new (":");

  if (inquiry->missing && inquiry->facts->has_records)
    {
      g_string_assign (records, PLAIN_OUTPUT "sacct --allocations --noconvert --noheader --parsable");
      helm_append_word (records, "--delimiter=", inquiry->separator);
      helm_append_word (records, "--format=", columns);
      helm_append_word (records, "--jobs=", inquiry->missing);
    }
  g_ptr_array_add (commands, format_listing ("squeue --states=all", job_columns, inquiry->separator));
  g_ptr_array_add (commands, format_listing ("sinfo --Node", node_columns, inquiry->separator));
  g_ptr_array_add (commands, g_string_free (records, FALSE));
  g_ptr_array_add (commands, inquiry->arrays ? format_listing (by_task, task_columns, inquiry->separator)
                                             : g_strdup (":"));
}

/* Every cell ends in the separator, so a line end within a name is only text. NULL unless all rows are whole.
 */
static GStrv
split_cells (const HelmOutput *output, const char *separator, const char *const *columns, GError **error)
{
  g_auto (GStrv) cells = g_strsplit (output->text, separator, -1);
  guint n_columns = g_strv_length ((char **) columns);
  guint n_cells = MAX (g_strv_length (cells), 1) - 1;

  if (output->status != 0)
    helm_fail_with_output (output, error);
  else if (n_cells % n_columns != 0 || (cells[0] && *g_strstrip (cells[n_cells])))
    helm_fail (error, HELM_ERROR_PROTOCOL, _ ("Slurm’s list is not in the format that was asked for"));
  else
    {
      g_clear_pointer (&cells[n_cells], g_free);
      for (guint i = 0; i < n_cells; i++)
        if (g_str_equal (cells[i], "(null)"))
          *cells[i] = '\0';
        else if (i % n_columns == 0)
          g_strchug (cells[i]);
      return g_steal_pointer (&cells);
    }
  return NULL;
}

static char *
dup_text (const char *cell)
{
  return *cell ? helm_printable (cell) : NULL;
}

static gint64
read_moment (const char *cell)
{
  return helm_read_int (cell) * 1000;
}

/* "5-19:2%2", where the end limits how many run at once. */
static gboolean
read_tasks (const char *cell, HelmJobRow *row)
{
  g_autofree char *list = g_strndup (cell, strcspn (cell, "%]"));
  g_auto (HelmRanges) tasks = { 0 };

  if (!g_ascii_isdigit (*list))
    return g_str_equal (list, "N/A");
  if (!helm_tasks_parse (list, &tasks))
    return FALSE;
  row->tasks = helm_tasks_format (&tasks);
  return TRUE;
}

/* These lists do not say how the CPUs are spread, so they count as spread evenly. */
static void
read_nodes (HelmSighting *job, const char *partition, const char *list, const char *lead)
{
  g_auto (GStrv) nodes = *list && !strchr (list, ' ') ? helm_expand_hosts (list, NULL) : NULL;
  gint64 n_nodes = nodes ? g_strv_length (nodes) : 0;

  for (gint64 i = 1; i < n_nodes; i++)
    if (g_str_equal (nodes[i], lead))
      {
        char *first = nodes[0];

        nodes[0] = nodes[i];
        nodes[i] = first;
      }
  for (gint64 i = 0; i < n_nodes; i++)
    helm_sighting_add_share (job, partition, nodes[i], (job->row->slots + n_nodes - 1 - i) / n_nodes);
}

/* What is not known until the job starts is written as for -o. */
static const char *
get_placeholder (const Job *job, char letter)
{
  gboolean in_array = g_ascii_isdigit (*job->ArrayTaskID);
  gboolean waits = g_str_equal (job->State, "PENDING");

  switch (letter)
    {
    case '%':
      return "%";
    case 'A':
      return job->ArrayJobID;
    case 'a':
      return !in_array ? "4294967294" : waits ? "$TASK_ID" : job->ArrayTaskID;
    case 'J':
    case 'j':
      return job->JobID;
    case 'N':
      return waits ? "$HOSTNAME" : job->BatchHost;
    case 'n':
    case 't':
      return "0";
    case 's':
      return "batch";
    case 'u':
      return job->UserName;
    case 'x':
      return job->Name;
    default:
      return NULL;
    }
}

/* The "filename pattern" of sbatch (1). */
static char *
expand_path (const Job *job, const char *pattern)
{
  gboolean literal = strchr (pattern, '\\') != NULL;
  g_autoptr (GString) path = g_string_new (NULL);

  for (const char *at = pattern; *at; at++)
    {
      const char *letter = at + 1 + strspn (at + 1, G_CSET_DIGITS);
      const char *value = *at == '%' && !literal ? get_placeholder (job, *letter) : NULL;
      gint64 width = value && g_ascii_isdigit (*value) ? MIN (helm_read_int (at + 1), 10) : 0;

      for (gint64 n = value ? (gint64) strlen (value) : 0; n < width; n++)
        g_string_append_c (path, '0');
      if (value)
        g_string_append (path, value);
      else if (*at != '\\')
        g_string_append_c (path, *at);
      at = value ? letter : at;
    }
  return g_path_is_absolute (path->str) ? g_strdup (path->str)
                                        : g_build_filename (job->WorkDir, path->str, NULL);
}

static void
read_paths (const Job *job, HelmJobDetail *detail)
{
  /* Some versions name the default so even for a task, whose file is named otherwise. */
  g_autofree char *plain_default = g_strdup_printf ("%s/slurm-%s.out", job->WorkDir, job->JobID);
  const char *usual = g_ascii_isdigit (*job->ArrayTaskID) ? "slurm-%A_%a.out" : "slurm-%j.out";

  detail->cwd = g_strdup (job->WorkDir);
  detail->exact_paths = !g_str_equal (job->State, "PENDING");
  detail->stdout_path =
      expand_path (job, *job->STDOUT && !g_str_equal (job->STDOUT, plain_default) ? job->STDOUT : usual);
  detail->join = !*job->STDERR || g_str_equal (job->STDERR, job->STDOUT);
  detail->stderr_path = detail->join ? NULL : expand_path (job, job->STDERR);
}

/* Returns FALSE if @state is not that of an ended job. @code is "STATUS:SIGNAL", or as waitpid () gives it.
 */
static gboolean
read_end (HelmSighting *job, const char *state, const char *code)
{
  static const struct
  {
    const char *name;
    HelmFailedCode failed;
    const char *reason;
  } ends[] = {
    { "COMPLETED" },
    { "FAILED" },
    { "CANCELLED", HELM_FAILED_AFTER_JOB, N_ ("It was deleted.") },
    { "TIMEOUT", HELM_FAILED_LIMIT, N_ ("It reached its time limit.") },
    { "OUT_OF_MEMORY", HELM_FAILED_LIMIT, N_ ("It ran out of memory.") },
    { "DEADLINE", HELM_FAILED_LIMIT, N_ ("It could not end before its deadline.") },
    { "PREEMPTED", HELM_FAILED_AFTER_JOB, N_ ("It had to make way for another job.") },
    { "NODE_FAIL", HELM_FAILED_NO_RESULT, N_ ("One of its nodes failed.") },
    { "BOOT_FAIL", HELM_FAILED_BEFORE_JOB, N_ ("One of its nodes failed.") },
  };
  const char *colon = strchr (code, ':');
  int status = (int) helm_read_int (code);
  gint64 exit_status = colon ? status : WEXITSTATUS (status);
  gint64 signal = colon ? helm_read_int (colon + 1) : WTERMSIG (status);
  HelmJobRow *row = job->row;

  if (signal == SIGNAL_NO_START && g_str_equal (state, "FAILED"))
    {
      row->state = HELM_JOB_FAILED;
      row->reason =
          g_strdup (_ ("Slurm could not start it, most likely because an output file cannot be written."));
      job->detail->failed = HELM_FAILED_OPENING_FILE;
      return TRUE;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (ends); i++)
    if (g_str_has_prefix (state, ends[i].name))
      {
        /* For lack of memory, Slurm gives a signal that does not exist. */
        helm_sighting_set_end (job, exit_status, signal < NSIG ? signal : SIGKILL);
        if (i == 0)
          return TRUE;
        row->state = g_str_equal (ends[i].name, "CANCELLED") ? HELM_JOB_DELETED : HELM_JOB_FAILED;
        row->exit_status = row->exit_status ? row->exit_status : HELM_NO_EXIT_STATUS;
        row->started_ms = row->hosts ? row->started_ms : 0;
        job->detail->failed = ends[i].failed;
        if (ends[i].reason)
          {
            g_free (row->reason);
            row->reason = g_strdup (_ (ends[i].reason));
          }
        return TRUE;
      }
  return FALSE;
}

static void
read_wait (const Job *job, HelmJobRow *row)
{
  row->started_ms = 0; /* it is Slurm's forecast */
  row->reason = helm_slurm_explain (job->Reason);
  row->holds = (strstr (job->Reason, "JobHeldUser") ? HELM_HOLD_USER : 0) |
               (strstr (job->Reason, "JobHeldAdmin") ? HELM_HOLD_OPERATOR : 0);
  /* A hold is a priority of 0, and the reason may still be that of an earlier wait. */
  if (!row->holds && g_str_equal (job->PriorityLong, "0") && !g_str_equal (job->Reason, "BadConstraints") &&
      !g_str_has_suffix (job->Reason, "held"))
    {
      row->holds = HELM_HOLD_USER;
      g_free (row->reason);
      row->reason = helm_slurm_explain ("JobHeldUser");
    }
  row->state = row->holds ? HELM_JOB_HELD : HELM_JOB_WAITING;
  if (g_str_has_prefix (job->Reason, "Dependency"))
    row->holds |= HELM_HOLD_DEPENDENCY;
  if (!g_str_has_suffix (job->Reason, "held") && !g_str_equal (job->Reason, "JobHoldMaxRequeue") &&
      !g_str_equal (job->State, "SPECIAL_EXIT"))
    return;
  row->state = HELM_JOB_ERROR;
  row->cause = g_strdup (_ ("Cannot start"));
}

/* A state that a later version brings counts as waiting, and never as an end. */
static void
read_progress (const Job *job, HelmJobRow *row)
{
  static const char *const running[] = {
    "RUNNING", "COMPLETING", "RESIZING", "SIGNALING", "STAGE_OUT", NULL
  };

  row->ended_ms = 0;
  if (g_strv_contains (running, job->State))
    row->state = HELM_JOB_RUNNING;
  else if (g_str_equal (job->State, "SUSPENDED") || g_str_equal (job->State, "STOPPED"))
    row->state = HELM_JOB_SUSPENDED;
  else if (g_str_equal (job->State, "CONFIGURING"))
    row->starting = TRUE;
  else
    read_wait (job, row);
  if (row->starting)
    row->reason = helm_slurm_explain ("Prolog");
  if (g_str_equal (job->State, "COMPLETING"))
    row->reason = g_strdup (_ ("Slurm waits for its last processes to end."));
}

/* "afterok:1(unfulfilled),afterany:7_*(unfulfilled)" */
static char *
read_predecessors (const char *cell)
{
  GString *ids = g_string_new (NULL);

  for (const char *at = cell; (at = strchr (at, ':')); at++)
    g_string_append_printf (ids, "%s%" G_GINT64_FORMAT, ids->len ? "," : "", helm_read_int (at + 1));
  return g_string_free (ids, ids->len == 0);
}

/* [DAYS-][HOURS:]MINUTES:SECONDS */
static char *
read_time_limit (const char *cell)
{
  const char *dash = strchr (cell, '-');
  double seconds;

  if (!g_ascii_isdigit (*cell) || !helm_parse_time (dash ? dash + 1 : cell, &seconds))
    return NULL;
  return g_strdup_printf ("h_rt=%.0f", seconds + (dash ? (double) helm_read_int (cell) * 24 * 3600 : 0));
}

static gboolean
read_job (const Job *job, HelmSurvey *survey)
{
  g_autoptr (HelmSighting) sighting = helm_sighting_new (NULL, helm_read_int (job->ArrayJobID));
  HelmJobDetail *detail = sighting->detail;
  HelmJobRow *row = sighting->row;
  gboolean ended;

  if (row->id <= 0 || !read_tasks (job->ArrayTaskID, row))
    return FALSE;
  row->name = helm_printable (job->Name);
  row->owner = dup_text (job->UserName);
  row->project = *job->WCKey == '*' ? NULL : dup_text (job->WCKey); /* the star marks a default */
  row->slots = helm_read_int (job->NumCPUs);
  row->pe = helm_read_int (job->NumTasks) > 1 ? g_strdup ("mpi") : NULL;
  row->priority = -helm_read_int (job->Nice);
  row->restarted = helm_read_int (job->RestartCnt) > 0;
  row->submitted_ms = read_moment (job->SubmitTime);
  row->started_ms = read_moment (job->StartTime);
  row->ended_ms = read_moment (job->EndTime);
  detail->group = dup_text (job->GroupName);
  detail->account = dup_text (job->Account);
  detail->queue = dup_text (job->Partition);
  detail->resources = read_time_limit (job->TimeLimit);
  detail->waits_for = read_predecessors (job->Dependency);
  detail->command = *job->Command ? g_strdup (job->Command) : NULL;
  if (g_str_has_prefix (job->Comment, HELM_SLURM_TOKEN_PREFIX))
    detail->token = dup_text (job->Comment + strlen (HELM_SLURM_TOKEN_PREFIX));
  read_nodes (sighting, job->Partition, job->NodeList, job->BatchHost);
  read_paths (job, detail);
  ended = read_end (sighting, job->State, job->exit_code);
  if (!ended)
    read_progress (job, row);
  g_ptr_array_add (ended ? survey->ends : survey->jobs, g_steal_pointer (&sighting));
  return TRUE;
}

static gboolean
is_among (const Task *task, const Job *job, const HelmRanges *tasks)
{
  return g_str_equal (task->ArrayJobID, job->ArrayJobID) &&
         helm_ranges_contains (tasks, helm_read_int (task->ArrayTaskID));
}

/* squeue joins the waiting tasks of an array in one row, held or not, so those that @tasks lists one by one
 * are sorted into a row for each reason. */
static gboolean
read_row (const Job *job, GStrv tasks, HelmSurvey *survey)
{
  g_autofree char *list = g_strndup (job->ArrayTaskID, strcspn (job->ArrayTaskID, "%"));
  g_auto (HelmRanges) rest = { 0 };
  g_autofree char *others = NULL;
  Job part = *job;
  Task first, task;

  if (!tasks || !*tasks || !strpbrk (list, "-,") || !g_str_equal (job->State, "PENDING") ||
      !g_ascii_isdigit (*list) || !helm_tasks_parse (list, &rest))
    return read_job (job, survey);
  FOR_EACH_ROW (Task, first, tasks)
  {
    g_auto (HelmRanges) alike = { 0 };
    g_autofree char *text = NULL;

    if (!is_among (&first, job, &rest))
      continue;
    FOR_EACH_ROW (Task, task, tasks)
    {
      if (is_among (&task, job, &rest) && g_str_equal (task.Reason, first.Reason) &&
          g_str_equal (task.PriorityLong, "0") == g_str_equal (first.PriorityLong, "0"))
        helm_ranges_add (&alike, helm_read_int (task.ArrayTaskID), helm_read_int (task.ArrayTaskID));
    }
    helm_ranges_subtract (&rest, &alike);
    text = helm_tasks_format (&alike);
    part.ArrayTaskID = text;
    part.Reason = first.Reason;
    part.PriorityLong = first.PriorityLong;
    read_job (&part, survey);
  }
  if (rest.n_runs == 0)
    return TRUE;
  others = helm_tasks_format (&rest);
  part = *job;
  part.ArrayTaskID = others;
  return read_job (&part, survey);
}

/* The id is "7", "7_3", "7_[4-9%2]", or "7+1" for the part of a heterogeneous job that squeue calls 8. */
static void
read_record (const Record *record, HelmSurvey *survey)
{
  g_autoptr (HelmSighting) sighting =
      helm_sighting_new (NULL, helm_read_int (record->JobID) + helm_read_int (strchr (record->JobID, '+')));
  const char *tasks = strchr (record->JobID, '_');
  HelmJobRow *row = sighting->row;

  row->name = helm_printable (record->JobName);
  row->owner = dup_text (record->User);
  row->slots = helm_read_int (record->NCPUS);
  row->submitted_ms = read_moment (record->Submit);
  row->started_ms = read_moment (record->Start);
  row->ended_ms = read_moment (record->End);
  sighting->detail->queue = dup_text (record->Partition);
  read_nodes (sighting, record->Partition, record->NodeList, "");
  if (row->id > 0 && (!tasks || read_tasks (tasks + strspn (tasks, "_["), row)) &&
      read_end (sighting, record->State, record->ExitCode))
    g_ptr_array_add (survey->ends, g_steal_pointer (&sighting));
}

static void
read_node_state (const Node *node, HelmHostRow *row)
{
  g_autofree char *state = g_ascii_strdown (node->StateComplete, -1);
  g_autofree char *note = helm_printable (node->Reason);
  gboolean silent = strchr (node->StateLong, '*') || strstr (state, "not_responding") ||
                    strstr (state, "unknown") || strstr (state, "future");

  row->enabled =
      !strstr (state, "drain") && !strstr (state, "fail") && (silent || !g_str_has_prefix (state, "down"));
  row->state = silent ? HELM_HOST_UNREACHABLE : row->enabled ? HELM_HOST_UP : HELM_HOST_DISABLED;
  if (!row->enabled)
    {
      row->disabled_by = g_strndup (node->User, strcspn (node->User, "("));
      row->disabled_ms = read_moment (node->TimeStamp);
    }
  if (silent)
    row->reason = g_strdup (_ ("The cluster does not hear from it."));
  else if (!row->enabled && g_str_equal (note, "disabled"))
    row->reason = g_strdup_printf (_ ("Disabled by %s."), row->disabled_by);
  else if (!row->enabled)
    row->reason = g_strdup_printf (_ ("Disabled: %s"), note);
}

/* The CPUs are "ALLOCATED/IDLE/OTHER/TOTAL". Slurm knows no use of the CPUs but the load average. */
static const HelmHostRow *
read_node (const Node *node, HelmSurvey *survey)
{
  HelmHostSighting *host = helm_survey_add_host (survey, node->NodeList);
  const char *total = strrchr (node->CPUsState, '/');
  double memory = (double) helm_read_int (node->Memory) * MEBIBYTE;
  HelmHostRow *row = host->row;
  double load, unused;

  row->slots = row->num_proc = total ? helm_read_int (total + 1) : 0;
  row->slots_used = helm_read_int (node->CPUsState);
  row->mem_total = memory > MEBIBYTE ? (gint64) memory : 0; /* 1 stands for a size that was never set */
  read_node_state (node, row);
  helm_host_sighting_set (host, "m_socket", (double) helm_read_int (node->Sockets));
  helm_host_sighting_set (host, "m_core",
                          (double) (helm_read_int (node->Sockets) * helm_read_int (node->Cores)));
  helm_host_sighting_set (host, "m_thread", (double) row->num_proc);
  if (helm_parse_number (node->CPUsLoad, &load) && row->num_proc > 0)
    {
      helm_host_sighting_set (host, "load_avg", load);
      helm_host_sighting_set (host, "cpu", fmin (100, 100 * load / (double) row->num_proc));
    }
  if (helm_parse_number (node->FreeMem, &unused) && row->mem_total > 0)
    helm_host_sighting_set (host, "mem_used", fmax (0, memory - unused * MEBIBYTE));
  return row;
}

static void
read_partition (const Node *node, const HelmHostRow *host, HelmSurvey *survey)
{
  HelmQueueRow *row = helm_survey_add_queue (survey, node->PartitionName, host);

  row->slots = host->slots;
  row->slots_used = host->slots_used;
  row->disabled = !host->enabled || !g_str_equal (node->Available, "up");
  row->unreachable = host->state == HELM_HOST_UNREACHABLE;
}

gboolean
helm_slurm_read (const HelmInquiry *inquiry, const HelmOutput *outputs, HelmSurvey *survey, GError **error)
{
  g_auto (GStrv) jobs = split_cells (&outputs[0], inquiry->separator, job_columns, error);
  g_auto (GStrv) nodes = jobs ? split_cells (&outputs[1], inquiry->separator, node_columns, error) : NULL;
  g_auto (GStrv) records = split_cells (&outputs[2], inquiry->separator, record_columns, NULL);
  g_auto (GStrv) tasks = split_cells (&outputs[3], inquiry->separator, task_columns, NULL);
  g_autoptr (GHashTable) hosts = g_hash_table_new (g_str_hash, g_str_equal);
  Record record;
  Node node;
  Job job;

  if (!nodes)
    return FALSE;
  FOR_EACH_ROW (Job, job, jobs)
  {
    if (!read_row (&job, tasks, survey))
      return helm_fail (error, HELM_ERROR_PROTOCOL,
                        _ ("Slurm’s list is not in the format that was asked for"));
  }
  FOR_EACH_ROW (Record, record, records) { read_record (&record, survey); }
  FOR_EACH_ROW (Node, node, nodes)
  {
    if (!*node.NodeList)
      continue;
    if (!g_hash_table_contains (hosts, node.NodeList))
      g_hash_table_insert (hosts, (gpointer) node.NodeList, (gpointer) read_node (&node, survey));
    read_partition (&node, g_hash_table_lookup (hosts, node.NodeList), survey);
  }
  survey->looked_up = records != NULL;
  return TRUE;
}
