/* Reads the XML of qstat and qhost. */
#include "config.h"

#include "backend/engines/gridengine/gridengine.h"
#include "backend/engines/gridengine/xml.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define QSTAT "TZ=UTC0 LC_ALL=C qstat -xml "
#define MAX_SENTENCES 3

enum
{
  RECORDS,
  JOBS,
  HOSTS,
  USER_HOLDS,
  DETAILS,
  TRIALS,
};

/* The records come first, so that none is newer than the list of jobs. */
void
helm_gridengine_ask (const HelmInquiry *inquiry, GPtrArray *commands)
{
  g_autofree char *trials = g_strdelimit (g_strdup (helm_or_empty (inquiry->unexplained)), ",", ' ');

  g_ptr_array_add (commands, helm_gridengine_ask_records (inquiry));
  g_ptr_array_add (commands, g_strdup (QSTAT "-f -ne -u '*' -s prs -r -pri"));
  g_ptr_array_add (commands, g_strdup ("LC_ALL=C qhost -xml -q -F cpu"));
  g_ptr_array_add (commands, g_strdup (inquiry->has_dependents ? QSTAT "-u \"$(id -un)\" -s hu" : ":"));
  g_ptr_array_add (commands,
                   inquiry->focus ? g_strconcat (QSTAT "-j ", inquiry->focus, NULL) : g_strdup (":"));
  g_ptr_array_add (commands,
                   g_strdup_printf ("for id in %s; do LC_ALL=C qalter -w p $id | sed \"s/^/$id /\"; done",
                                    inquiry->facts->gives_reasons ? "" : trials));
}

static gboolean
is_named (const HelmXmlNode *node, const char *name)
{
  return g_str_equal (node->tag, name);
}

/* The next element of that name from @node on, or of any name for NULL. */
static const HelmXmlNode *
find_from (const HelmXmlNode *node, const char *name)
{
  while (node && name && !is_named (node, name))
    node = node->next;
  return node;
}

static const HelmXmlNode *
find (const HelmXmlNode *parent, const char *name)
{
  return parent ? find_from (parent->children, name) : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @node is being declared. */
#define FOR_EACH(node, parent, name) \
  for (const HelmXmlNode *node = find (parent, name); node; (node) = find_from ((node)->next, name))
/* NOLINTEND(bugprone-macro-parentheses) */

static const char *
get_content (const HelmXmlNode *node)
{
  return node ? node->text : "";
}

static const char *
get (const HelmXmlNode *parent, const char *name)
{
  return get_content (find (parent, name));
}

static const char *
get_name (const HelmXmlNode *node)
{
  return node ? node->name : "";
}

/* Grid Engine 8.1 writes "<" as "%lt;". */
static char *
dup_text (const char *text)
{
  GString *copy = g_string_new (text);

  g_string_replace (copy, "%lt;", "<", 0);
  return g_string_free (copy, copy->len == 0);
}

/* Grid Engine passes on whatever bytes a user gave it, and one job's must not hide all the others. */
static HelmXml *
parse (const HelmOutput *output, const char *root, GError **error)
{
  g_autofree char *text = g_utf8_make_valid (output->text, (gssize) output->length);
  g_autoptr (HelmXml) document = NULL;
  g_autofree char *complaint = NULL;

  for (char *at = text; *at; at++)
    if ((guchar) *at < ' ' && *at != '\n' && *at != '\t')
      *at = '?';
  document = helm_xml_parse (text);
  if (output->status == 0 && document && is_named (helm_xml_get_root (document), root))
    return g_steal_pointer (&document);
  complaint = helm_dup_match ("<AN_text>(.*)</AN_text>", text);
  if (complaint)
    helm_fail (error, HELM_ERROR_FAILED, "%s", complaint);
  else if (output->status != 0)
    helm_fail_with_output (output, error);
  else
    helm_fail (error, HELM_ERROR_PROTOCOL, _ ("Grid Engine’s list is not the XML that was asked for"));
  return NULL;
}

static gint64
read_moment (const char *text)
{
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) moment = strchr (text, '-') ? g_date_time_new_from_iso8601 (text, utc) : NULL;

  return moment ? g_date_time_to_unix (moment) * 1000 + g_date_time_get_microsecond (moment) / 1000
                : helm_gridengine_stamp_to_ms (strchr (text, '-') ? 0 : helm_read_int (text));
}

/* The contents of all elements of one name, with commas between. */
static char *
join_all (const HelmXmlNode *parent, const char *name, gboolean as_pairs)
{
  GString *list = g_string_new (NULL);

  FOR_EACH (node, parent, name)
  {
    g_string_append_printf (list, "%s%s%s%s", list->len ? "," : "", get_name (node), as_pairs ? "=" : "",
                            get_content (node));
  }
  return g_string_free (list, list->len == 0);
}

static void
read_state (const char *letters, gboolean placed, HelmSighting *job)
{
  HelmJobRow *row = job->row;

  row->restarted = strchr (letters, 'R') != NULL;
  row->deleting = strchr (letters, 'd') != NULL;
  row->by_queue = strpbrk (letters, "ST") != NULL;
  row->holds = !strchr (letters, 'h') ? 0 : job->detail->waits_for ? HELM_HOLD_DEPENDENCY : HELM_HOLD_USER;
  if (strchr (letters, 'E'))
    {
      row->state = HELM_JOB_ERROR;
      row->cause = g_strdup (_ ("Cannot start"));
    }
  else if (!placed)
    row->state = row->holds == HELM_HOLD_USER ? HELM_JOB_HELD : HELM_JOB_WAITING;
  else if (strchr (letters, 't'))
    row->starting = TRUE;
  else
    row->state = row->by_queue || strchr (letters, 's') ? HELM_JOB_SUSPENDED : HELM_JOB_RUNNING;
  if (row->deleting)
    row->reason = g_strdup (_ ("It is being deleted."));
  else if (row->state == HELM_JOB_HELD)
    row->reason = g_strdup (_ ("It is held until it is released."));
  else if (!placed && row->holds)
    row->reason = g_strdup (_ ("It waits for another job."));
}

static HelmSighting *
read_job (const HelmXmlNode *node, gboolean placed, HelmSurvey *survey)
{
  HelmSighting *job = helm_sighting_new (survey->jobs, helm_read_int (get (node, "JB_job_number")));
  const HelmXmlNode *pe = find (node, placed ? "granted_pe" : "requested_pe");
  g_auto (HelmRanges) tasks = { 0 };
  HelmJobRow *row = job->row;

  row->name = dup_text (get (node, find (node, "full_job_name") ? "full_job_name" : "JB_name"));
  row->owner = dup_text (get (node, "JB_owner"));
  row->pe = dup_text (get_name (pe));
  row->priority = helm_read_int (get (node, "JB_priority"));
  row->slots = placed ? 0 : helm_read_int (get (node, "slots"));
  /* The first is Open Cluster Scheduler 9's name for it. */
  row->submitted_ms = read_moment (
      get (node, find (node, "JAT_submission_time") ? "JAT_submission_time" : "JB_submission_time"));
  row->started_ms = read_moment (get (node, "JAT_start_time"));
  job->detail->queue = join_all (node, "hard_req_queue", FALSE);
  job->detail->resources = join_all (node, "hard_request", TRUE);
  job->detail->waits_for = join_all (node, "predecessor_jobs", FALSE);
  if (!job->detail->waits_for)
    job->detail->waits_for = join_all (node, "ad_predecessor_jobs", FALSE);
  read_state (get (node, "state"), placed, job);
  if (row->id <= 0 || !helm_tasks_parse (get (node, "tasks"), &tasks))
    return NULL;
  row->tasks = *get (node, "tasks") ? helm_tasks_format (&tasks) : NULL;
  return job;
}

static char *
dup_key (const HelmXmlNode *job)
{
  return g_strconcat (get (job, "JB_job_number"), ".", get (job, "tasks"), NULL);
}

/* A parallel job is listed under each of its queue instances. */
static gboolean
read_instance (const HelmXmlNode *instance, GHashTable *placed, HelmSurvey *survey)
{
  g_auto (GStrv) name = g_strsplit (get (instance, "name"), "@", 2);

  if (g_strv_length (name) < 2)
    return FALSE;
  FOR_EACH (node, instance, "job_list")
  {
    g_autofree char *key = dup_key (node);
    HelmSighting *job = g_hash_table_lookup (placed, key);
    gint64 slots = helm_read_int (get (node, "slots"));

    if (!job)
      {
        job = read_job (node, TRUE, survey);
        if (!job)
          return FALSE;
        g_free (job->detail->queue);
        job->detail->queue = g_strdup (name[0]);
        g_hash_table_insert (placed, g_steal_pointer (&key), job);
      }
    job->row->slots += slots;
    helm_sighting_add_share (job, name[0], name[1], slots);
    if (strchr (get (instance, "state"), 'u') && job->row->state == HELM_JOB_RUNNING)
      {
        job->row->state = HELM_JOB_LOST;
        g_free (job->row->reason);
        job->row->reason =
            g_strdup_printf (_ ("%s is unreachable; the job may still be running there."), name[1]);
      }
  }
  return TRUE;
}

/* The letter h does not tell a dependency from a hold, so the user's own holds are listed apart. */
static gboolean
read_jobs (const HelmXmlNode *root, const HelmXmlNode *user_holds, HelmSurvey *survey)
{
  g_autoptr (GHashTable) placed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) held = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  if (!find (root, "queue_info"))
    return FALSE;
  FOR_EACH (node, find (user_holds, "job_info"), "job_list") { g_hash_table_add (held, dup_key (node)); }
  FOR_EACH (instance, find (root, "queue_info"), "Queue-List")
  {
    if (!read_instance (instance, placed, survey))
      return FALSE;
  }
  FOR_EACH (node, find (root, "job_info"), "job_list")
  {
    g_autofree char *key = dup_key (node);
    HelmSighting *job = read_job (node, FALSE, survey);

    if (!job)
      return FALSE;
    if (job->row->state == HELM_JOB_WAITING && job->row->holds && g_hash_table_contains (held, key))
      {
        job->row->state = HELM_JOB_HELD;
        job->row->holds |= HELM_HOLD_USER;
      }
  }
  return TRUE;
}

static const char *
get_value (const HelmXmlNode *parent, const char *element, const char *name)
{
  FOR_EACH (node, parent, element)
  {
    if (g_str_equal (get_name (node), name))
      return get_content (node);
  }
  return "";
}

static double
get_figure (const HelmXmlNode *host, const char *name)
{
  const char *text = get_value (host, "hostvalue", name);
  double value;

  if (!*text)
    text = get_value (host, "resourcevalue", name);
  return helm_parse_number (text, &value) || helm_parse_memory (text, &value) ? value : NAN;
}

/* Queues on one host usually share its processors, so the host counts as wide as its widest. */
static void
read_queues (const HelmXmlNode *node, HelmHostRow *host, HelmSurvey *survey)
{
  gboolean silent = isnan (get_figure (node, "load_avg")) && isnan (get_figure (node, "np_load_avg"));
  gboolean broken = FALSE;

  host->enabled = !find (node, "queue");
  FOR_EACH (queue, node, "queue")
  {
    HelmQueueRow *row = helm_survey_add_queue (survey, get_name (queue), host);
    const char *letters = get_value (queue, "queuevalue", "state_string");

    row->slots = helm_read_int (get_value (queue, "queuevalue", "slots"));
    row->slots_used = helm_read_int (get_value (queue, "queuevalue", "slots_used"));
    row->disabled = strpbrk (letters, "dD") != NULL;
    row->suspended = strpbrk (letters, "sSC") != NULL;
    row->unreachable = strchr (letters, 'u') != NULL;
    row->load_alarm = strchr (letters, 'a') && !row->unreachable;
    row->suspend_alarm = strchr (letters, 'A') != NULL;
    host->slots = MAX (host->slots, row->slots);
    host->slots_used += row->slots_used;
    host->enabled |= !row->disabled;
    silent = row->unreachable;
    broken |= strchr (letters, 'E') != NULL;
  }
  host->slots = MAX (host->slots, host->slots_used);
  host->state = silent ? HELM_HOST_UNREACHABLE : host->enabled ? HELM_HOST_UP : HELM_HOST_DISABLED;
  if (silent)
    host->reason = g_strdup (_ ("The cluster does not hear from it."));
  else if (!host->enabled)
    host->reason = g_strdup (_ ("Each of its queues is disabled there."));
  else if (broken)
    host->reason = g_strdup (_ ("One of its queues is in error, until an administrator clears that."));
}

static void
read_host (const HelmXmlNode *node, HelmSurvey *survey)
{
  static const char *const figures[] = { "cpu",       "load_avg", "mem_used", "swap_total",
                                         "swap_used", "m_socket", "m_core",   "m_thread" };
  HelmHostSighting *host = helm_survey_add_host (survey, get_name (node));
  const char *arch = get_value (node, "hostvalue", "arch_string");

  host->row->arch = g_str_equal (arch, "-") ? NULL : dup_text (arch);
  host->row->num_proc = (gint64) fmin (fmax (get_figure (node, "num_proc"), 0), G_MAXINT32);
  host->row->mem_total = (gint64) fmin (fmax (get_figure (node, "mem_total"), 0), 1e18);
  /* Open Cluster Scheduler 9 may give the load for each processor instead. */
  helm_host_sighting_set (host, "load_avg", get_figure (node, "np_load_avg") * (double) host->row->num_proc);
  for (gsize i = 0; i < G_N_ELEMENTS (figures); i++)
    helm_host_sighting_set (host, figures[i], get_figure (node, figures[i]));
  read_queues (node, host->row, survey);
}

/* A job gets a few sentences at most, which n_tasks counts. */
static void
add_reason (HelmSurvey *survey, gint64 id, const char *message)
{
  g_autofree char *sentence = NULL;
  g_autofree char *before = NULL;
  HelmJobRow *row = NULL;

  for (guint i = 0; !row && i < survey->details->len; i++)
    if (((HelmSighting *) survey->details->pdata[i])->row->id == id)
      row = ((HelmSighting *) survey->details->pdata[i])->row;
  sentence = row && row->n_tasks < MAX_SENTENCES ? helm_gridengine_explain (message) : NULL;
  if (!sentence || strstr (helm_or_empty (row->reason), sentence))
    return;
  before = g_steal_pointer (&row->reason);
  row->reason = before ? g_strjoin (" ", before, sentence, NULL) : g_strdup (sentence);
  row->n_tasks++;
}

static char *
dup_path (const HelmXmlNode *job, const char *list)
{
  GString *paths = g_string_new (NULL);

  FOR_EACH (node, find (job, list), NULL)
  {
    g_autofree char *path = dup_text (get (node, "PN_path"));

    g_string_append_printf (paths, "%s%s:%s", paths->len ? "," : "", get (node, "PN_host"),
                            helm_or_empty (path));
  }
  return g_string_free (paths, paths->len == 0);
}

static void
read_detail (const HelmXmlNode *node, const HelmClusterFacts *facts, HelmSurvey *survey)
{
  HelmSighting *job = helm_sighting_new (survey->details, helm_read_int (get (node, "JB_job_number")));
  HelmJobDetail *detail = job->detail;

  job->row->submitted_ms = read_moment (get (node, "JB_submission_time"));
  job->row->project = dup_text (get (node, "JB_project"));
  detail->group = dup_text (get (node, "JB_group"));
  detail->account = dup_text (get (node, "JB_account"));
  detail->command = dup_text (get (node, "JB_script_file"));
  detail->cwd = dup_text (get (node, "JB_cwd"));
  if (!detail->cwd && g_str_equal (get (node, "JB_owner"), facts->user))
    detail->cwd = g_strdup (facts->home);
  detail->stdout_path = dup_path (node, "JB_stdout_path_list");
  detail->stderr_path = dup_path (node, "JB_stderr_path_list");
  helm_parse_bool (get (node, "JB_merge_stderr"), &detail->join);
  FOR_EACH (variable, find (node, "JB_context"), NULL)
  {
    if (!detail->token && g_str_equal (get (variable, "VA_variable"), HELM_GRIDENGINE_TOKEN_NAME))
      detail->token = dup_text (get (variable, "VA_value"));
  }
  FOR_EACH (task, find (node, "JB_ja_tasks"), NULL)
  {
    add_reason (survey, job->row->id, get (find (find (task, "JAT_message_list"), NULL), "QIM_message"));
  }
}

static void
read_details (const HelmXmlNode *root, const HelmClusterFacts *facts, HelmSurvey *survey)
{
  const HelmXmlNode *messages = find (find (root, "messages"), NULL);

  FOR_EACH (node, find (root, "djob_info"), NULL) { read_detail (node, facts, survey); }
  FOR_EACH (message, find (messages, "SME_message_list"), NULL)
  {
    FOR_EACH (job, find (message, "MES_job_number_list"), NULL)
    {
      add_reason (survey, helm_read_int (get_content (find (job, NULL))), get (message, "MES_message"));
    }
  }
  /* These are about queues that are full or closed, and so about every job. */
  FOR_EACH (message, facts->gives_reasons ? find (messages, "SME_global_message_list") : NULL, NULL)
  {
    for (guint i = 0; i < survey->details->len; i++)
      add_reason (survey, ((HelmSighting *) survey->details->pdata[i])->row->id,
                  get (message, "MES_message"));
  }
}

/* "ID Job ID cannot run in ...", which is passed on as prose. */
static void
read_trials (const HelmOutput *output, HelmSurvey *survey)
{
  g_auto (GStrv) lines = g_strsplit (output->text, "\n", -1);

  for (char **line = lines; *line; line++)
    {
      g_autofree char *message = helm_dup_match ("^\\d+ (?:Job \\d+ )?(.*)", *line);

      if (message)
        add_reason (survey, helm_read_int (*line), message);
    }
}

gboolean
helm_gridengine_read (const HelmInquiry *inquiry, const HelmOutput *outputs, HelmSurvey *survey,
                      GError **error)
{
  g_autoptr (HelmXml) jobs = parse (&outputs[JOBS], "job_info", error);
  g_autoptr (HelmXml) hosts = jobs ? parse (&outputs[HOSTS], "qhost", error) : NULL;
  g_autoptr (HelmXml) user_holds = parse (&outputs[USER_HOLDS], "job_info", NULL);
  g_autoptr (HelmXml) details = parse (&outputs[DETAILS], "detailed_job_info", NULL);

  if (!hosts)
    return FALSE;
  if (!read_jobs (helm_xml_get_root (jobs), helm_xml_get_root (user_holds), survey))
    return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("Grid Engine’s list is not the XML that was asked for"));
  FOR_EACH (host, helm_xml_get_root (hosts), "host")
  {
    if (!g_str_equal (get_name (host), "global"))
      read_host (host, survey);
  }
  read_details (helm_xml_get_root (details), inquiry->facts, survey);
  read_trials (&outputs[TRIALS], survey);
  helm_gridengine_read_records (inquiry, &outputs[RECORDS], survey);
  return TRUE;
}
