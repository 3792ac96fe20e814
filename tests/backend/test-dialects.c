/* The modules for Slurm and Grid Engine, on what those print. The samples are in the formats of Slurm 22.05
 * and Grid Engine 8.1.9, and in those that later manuals give. */
#include "backend/engines/cluster/launcher.h"
#include "common/accounting-line.h"
#include "common/text.h"

#include <glib/gstdio.h>
#include <math.h>

#define OUTPUT(text)           \
  {                            \
    text, strlen (text), "", 0 \
  }

/* The separator is "¦" here. */
#define SLURM_JOB(array, id, tasks, state, reason, code, nodes, priority, out, name)                                     \
  array                                                                                                                  \
      "¦" id "¦" tasks "¦" state "¦" reason "¦" code "¦ana¦staff¦all¦" nodes "¦n02¦5¦5¦7¦" priority                      \
      "¦1798888831¦1798888833¦1798888899¦0¦(null)¦*¦afterok:1(unfulfilled),afterany:7_*(unfulfilled)¦1-02:00:00" \
      "¦gridhelm:tok¦/w¦" out "¦" out "¦(null)¦" name "¦\n"

static const char slurm_nodes[] =
    "n01¦all¦up¦draining¦allocated+drain¦2/0/14/16¦4.00¦1000¦250¦2¦4¦root(0)¦1798888836¦x | \"y¦\n"
    "n01¦gpu¦down¦draining¦allocated+drain¦2/0/14/16¦4.00¦1000¦250¦2¦4¦root(0)¦1798888836¦x | \"y¦\n"
    "n02¦all¦up¦down*¦down+not_responding¦0/0/16/16¦N/A¦1¦N/A¦2¦4¦slurm¦1798888836¦Not responding¦\n";

static HelmClusterFacts facts = { (char *) "ana", (char *) "/home/ana", .has_records = TRUE,
                                  .gives_reasons = TRUE };

static HelmSurvey *
read_survey (const HelmDialect *dialect, const HelmOutput *outputs, gint64 cursor)
{
  g_autoptr (HelmSurvey) survey = helm_survey_new ();
  g_autoptr (GError) error = NULL;
  gboolean ok = dialect->read (&(HelmInquiry){ &facts, "¦", cursor }, outputs, survey, &error);

  g_assert_true (ok == (error == NULL));
  return ok ? g_steal_pointer (&survey) : NULL;
}

static HelmSurvey *
read_slurm_by_task (const char *jobs, const char *records, const char *tasks)
{
  return read_survey (helm_slurm_dialect (),
                      (HelmOutput[]){ OUTPUT (jobs), OUTPUT (slurm_nodes), OUTPUT (records), OUTPUT (tasks) },
                      -1);
}

static HelmSurvey *
read_slurm (const char *jobs, const char *records)
{
  return read_slurm_by_task (jobs, records, "");
}

static const HelmSighting *
at (const GPtrArray *list, guint index)
{
  g_assert_cmpuint (index, <, list->len);
  return list->pdata[index];
}

static double
get_value (const HelmSurvey *survey, guint host, const char *name)
{
  double value = NAN;

  g_variant_dict_lookup (((HelmHostSighting *) survey->hosts->pdata[host])->values, name, "d", &value);
  return value;
}

static void
test_slurm_states (void)
{
#define CASE(state, reason, code, priority) \
  SLURM_JOB ("3", "3", "N/A", state, reason, code, "n01", priority, "", "x")
  static const struct
  {
    const char *line;
    HelmJobState state;
    gint64 exit_status;
    const char *reason;
  } cases[] = {
    { CASE ("PENDING", "Priority", "0", "9"), HELM_JOB_WAITING, -1, "higher priority" },
    { CASE ("PENDING", "QOSMaxJobsPerUserLimit", "0", "9"), HELM_JOB_WAITING, -1, "A limit" },
    { CASE ("PENDING", "ReqNodeNotAvail, UnavailableNodes:n01", "0", "9"), HELM_JOB_WAITING, -1, "drained" },
    { CASE ("PENDING", "JobArrayTaskLimit,JobHeldAdmin", "0", "0"), HELM_JOB_HELD, -1, "administrator" },
    { CASE ("PENDING", "Resources", "0", "0"), HELM_JOB_HELD, -1, "held" },
    { CASE ("PENDING", "launch failed requeued held", "0", "0"), HELM_JOB_ERROR, -1, "could not" },
    { CASE ("NEW_IN_2030", "Novel", "0", "9"), HELM_JOB_WAITING, -1, "“Novel”" },
    { CASE ("COMPLETING", "None", "0", "9"), HELM_JOB_RUNNING, -1, "last processes" },
    { CASE ("STOPPED", "None", "0", "9"), HELM_JOB_SUSPENDED, -1, "" },
    { CASE ("COMPLETED", "None", "0", "9"), HELM_JOB_DONE, 0, "" },
    { CASE ("FAILED", "NonZeroExitCode", "768", "9"), HELM_JOB_FAILED, 3, "status 3" },
    { CASE ("FAILED", "NonZeroExitCode", "3:0", "9"), HELM_JOB_FAILED, 3, "status 3" },
    { CASE ("FAILED", "JobLaunchFailure", "9", "9"), HELM_JOB_FAILED, 137, "signal 9" },
    { CASE ("FAILED", "JobLaunchFailure", "53", "9"), HELM_JOB_FAILED, -1, "output file" },
    { CASE ("TIMEOUT", "TimeLimit", "0", "9"), HELM_JOB_FAILED, -1, "time limit" },
    { CASE ("OUT_OF_MEMORY", "OutOfMemory", "253", "9"), HELM_JOB_FAILED, 137, "memory" },
    { CASE ("CANCELLED", "None", "15", "9"), HELM_JOB_DELETED, 143, "deleted" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmSurvey) survey = read_slurm (cases[i].line, "");
      const HelmJobRow *row =
          at (helm_job_state_is_final (cases[i].state) ? survey->ends : survey->jobs, 0)->row;

      g_test_message ("%s", cases[i].line);
      g_assert_cmpint (row->state, ==, cases[i].state);
      g_assert_cmpint (row->exit_status, ==, cases[i].exit_status);
      g_assert_nonnull (strstr (helm_or_empty (row->reason), cases[i].reason));
    }
}

static void
test_slurm_fields (void)
{
  g_autoptr (HelmSurvey) survey = read_slurm (
      SLURM_JOB ("2", "10", "0", "RUNNING", "None", "0", "n[01-02]", "9", "/w/slurm-10.out", "a|b;\n\"c\"")
          SLURM_JOB ("2", "2", "5-19:2%2", "PENDING", "None", "0", "", "9", "", "x")
              SLURM_JOB ("2", "11", "3", "RUNNING", "None", "0", "n01", "9", "%x 100%% %A-%3a.%j.%N", "x"),
      "7_[4-9%2]¦CANCELLED by 1000¦0:0¦10¦None¦30¦ana¦all¦None assigned¦1¦a|b¦\n"
      "8¦FAILED¦2:0¦10¦20¦30¦ana¦all¦n01¦1¦c¦\n9¦RUNNING¦0:0¦10¦20¦Unknown¦ana¦all¦n01¦1¦d¦\n"
      "20+1¦COMPLETED¦0:0¦10¦20¦30¦ana¦all¦n01¦1¦e¦\n");
  const HelmSighting *job = at (survey->jobs, 0);
  const HelmHostRow *host = ((HelmHostSighting *) survey->hosts->pdata[0])->row;

  g_assert_cmpstr (job->row->name, ==, "a|b;?\"c\"");
  g_assert_cmpstr (job->row->tasks, ==, "0");
  g_assert_cmpstr (job->row->allotment, ==, "all@n02=3,all@n01=2");
  g_assert_cmpint (job->row->priority, ==, -7);
  g_assert_cmpstr (job->detail->stdout_path, ==, "/w/slurm-2_0.out");
  g_assert_cmpstr (job->detail->waits_for, ==, "1,7");
  g_assert_cmpstr (job->detail->resources, ==, "h_rt=93600");
  g_assert_cmpstr (job->detail->token, ==, "tok");
  g_assert_cmpstr (at (survey->jobs, 1)->row->tasks, ==, "5-19:2");
  g_assert_cmpstr (at (survey->jobs, 2)->detail->stdout_path, ==, "/w/x 100% 2-003.11.n02");

  g_assert_cmpuint (survey->ends->len, ==, 3);
  g_assert_cmpint (at (survey->ends, 2)->row->id, ==, 21);
  g_assert_cmpstr (at (survey->ends, 0)->row->tasks, ==, "4-9:1");
  g_assert_cmpint (at (survey->ends, 0)->row->state, ==, HELM_JOB_DELETED);
  g_assert_cmpint (at (survey->ends, 1)->row->exit_status, ==, 2);

  g_assert_cmpuint (survey->hosts->len, ==, 2);
  g_assert_cmpuint (survey->queues->len, ==, 3);
  g_assert_cmpstr (host->reason, ==, "Disabled: x | \"y");
  g_assert_cmpstr (host->disabled_by, ==, "root");
  g_assert_cmpfloat (get_value (survey, 0, "cpu"), ==, 25);
  g_assert_true (isnan (get_value (survey, 1, "cpu")));
  g_assert_cmpint (((HelmHostSighting *) survey->hosts->pdata[1])->row->state, ==, HELM_HOST_UNREACHABLE);
}

static void
test_slurm_partly_held (void)
{
  g_autoptr (HelmSurvey) survey = read_slurm_by_task (
      SLURM_JOB ("2", "2", "0-5%2", "PENDING", "JobHeldUser,Priority", "0", "", "0", "%A.%a", "x")
          SLURM_JOB ("9", "9", "1-2", "PENDING", "Priority", "0", "", "9", "", "y"),
      "",
      "2¦0¦JobHeldUser¦0¦\n2¦1¦Priority¦8¦\n2¦2¦Priority¦9¦\n2¦3¦JobHeldUser¦0¦\n2¦4¦Priority¦9¦\n2¦7¦None¦9¦\n");
  static const struct
  {
    const char *tasks;
    HelmJobState state;
  } rows[] = { { "0,3", HELM_JOB_HELD },
               { "1-2:1,4", HELM_JOB_WAITING },
               { "5", HELM_JOB_HELD },
               { "1-2:1", HELM_JOB_WAITING } };

  g_assert_cmpuint (survey->jobs->len, ==, G_N_ELEMENTS (rows));
  for (guint i = 0; i < survey->jobs->len; i++)
    {
      g_assert_cmpstr (at (survey->jobs, i)->row->tasks, ==, rows[i].tasks);
      g_assert_cmpint (at (survey->jobs, i)->row->state, ==, rows[i].state);
    }
  g_assert_cmpstr (at (survey->jobs, 0)->detail->stdout_path, ==, "/w/2.$TASK_ID");
}

#define GE_JOB(id, state, more)                                                 \
  "<job_list><JB_job_number>" id                                                \
  "</JB_job_number><JB_priority>-3</JB_priority><JB_name>a|b&quot;%lt;\001\377" \
  "</JB_name><JB_owner>ana</JB_owner><state>" state "</state><slots>2</slots>" more "</job_list>"
#define GE_QUEUE(name, state, jobs) \
  "<Queue-List><name>" name "</name><state>" state "</state>" jobs "</Queue-List>"
#define GE_RECORD(id, start, failed, status, step)                                                      \
  "all.q:n1:staff:ana:x:" id ":sge:0:1798888838:" start ":1798888938:" failed ":" status                \
  ":100:0.5:0.25:5024.0:0:0:0:0:636:1:0:56.0:8:0:0:0:19:9:NONE:defaultdepartment:mpi:2:0:0.01:0.0:0.0:" \
  "-l h_rt=1:00:00 -pe mpi 2:0.0:" step ":3858432.0:0:0\n"

/* clang-format off */
static const char ge_jobs[] = "<?xml version='1.0'?><job_info><queue_info>"
  GE_QUEUE ("all.q@n1", "", GE_JOB ("1", "r", "<JAT_start_time>2027-01-02T11:20:38.250000</JAT_start_time>")
                            GE_JOB ("2", "dS", "<tasks>3</tasks>"))
  GE_QUEUE ("all.q@n2", "au", GE_JOB ("1", "r", ""))
  "</queue_info><job_info>"
  GE_JOB ("2", "qw", "<tasks>5-19:2</tasks>") GE_JOB ("3", "Eqw", "<JAT_submission_time>2027-01-02T11:20:38.5</JAT_submission_time>")
  GE_JOB ("4", "hqw", "")
  GE_JOB ("5", "hqw", "<predecessor_jobs>1</predecessor_jobs>") GE_JOB ("6", "hqw", "<predecessor_jobs>1</predecessor_jobs>")
  "</job_info></job_info>";
static const char ge_holds[] = "<job_info><job_info>" GE_JOB ("6", "hqw", "") "</job_info></job_info>";
static const char ge_hosts[] = "<qhost><host name='global'/><host name='n1'><hostvalue name='num_proc'>2</hostvalue>"
  "<hostvalue name='np_load_avg'>0.5</hostvalue><hostvalue name='mem_total'>2.0G</hostvalue>"
  "<resourcevalue name='cpu'>40.0</resourcevalue><queue name='all.q'><queuevalue name='slots'>16</queuevalue>"
  "<queuevalue name='state_string'>d</queuevalue></queue></host>"
  "<host name='n2'><hostvalue name='load_avg'>-</hostvalue></host></qhost>";
static const char ge_details[] = "<detailed_job_info><djob_info><element><JB_job_number>2</JB_job_number>"
  "<JB_owner>ana</JB_owner><JB_submission_time>1798888838000000</JB_submission_time><JB_context><context_list>"
  "<VA_variable>gridhelm</VA_variable><VA_value>tok</VA_value></context_list></JB_context></element></djob_info>"
  "<messages><element><SME_message_list><element><MES_job_number_list><ulong_sublist><ULNG_value>2</ULNG_value>"
  "</ulong_sublist></MES_job_number_list><MES_message>cannot run in PE &quot;smp&quot; because it only offers 0 slots"
  "</MES_message></element></SME_message_list></element></messages></detailed_job_info>";
/* clang-format on */

static HelmSurvey *
read_gridengine (const char *jobs, const char *records, gint64 cursor)
{
  return read_survey (helm_gridengine_dialect (),
                      (HelmOutput[]){ OUTPUT (records), OUTPUT (jobs), OUTPUT (ge_hosts), OUTPUT (ge_holds),
                                      OUTPUT (ge_details), OUTPUT ("2 Job 2 is unlucky\n") },
                      cursor);
}

static void
test_gridengine_jobs (void)
{
  static const HelmJobState states[] = { HELM_JOB_LOST, HELM_JOB_SUSPENDED, HELM_JOB_WAITING, HELM_JOB_ERROR,
                                         HELM_JOB_HELD, HELM_JOB_WAITING,   HELM_JOB_HELD };
  g_autoptr (HelmSurvey) survey = read_gridengine (ge_jobs, "", -1);
  const HelmSighting *details = at (survey->details, 0);

  g_assert_cmpuint (survey->jobs->len, ==, G_N_ELEMENTS (states));
  for (guint i = 0; i < survey->jobs->len; i++)
    g_assert_cmpint (at (survey->jobs, i)->row->state, ==, states[i]);
  g_assert_cmpstr (at (survey->jobs, 0)->row->name, ==, "a|b\"<?\357\277\275");
  g_assert_cmpstr (at (survey->jobs, 0)->row->allotment, ==, "all.q@n1=2,all.q@n2=2");
  g_assert_cmpint (at (survey->jobs, 0)->row->started_ms, ==, 1798888838250);
  g_assert_cmpint (at (survey->jobs, 3)->row->submitted_ms, ==, 1798888838500);
  g_assert_true (at (survey->jobs, 1)->row->deleting && at (survey->jobs, 1)->row->by_queue);
  g_assert_cmpstr (details->row->reason, ==,
                   "The parallel environment smp has too few free slots. Grid Engine says: is unlucky.");
  g_assert_cmpint (details->row->submitted_ms, ==, 1798888838000);
  g_assert_cmpstr (details->detail->token, ==, "tok");
  g_assert_cmpstr (details->detail->cwd, ==, "/home/ana");
  g_assert_cmpint (((HelmHostSighting *) survey->hosts->pdata[0])->row->state, ==, HELM_HOST_DISABLED);
  g_assert_cmpint (((HelmHostSighting *) survey->hosts->pdata[1])->row->state, ==, HELM_HOST_UNREACHABLE);
  g_assert_cmpfloat (get_value (survey, 0, "load_avg"), ==, 1);
  g_assert_cmpfloat (get_value (survey, 0, "cpu"), ==, 40);
}

static void
test_gridengine_colons (void)
{
  char whole[] = GE_RECORD ("1", "0", "0", "0", "a\377b");
  char torn[] =
      "all.q:n1:staff:ana:x:1:sge:0:1:2:3:0:0:1:0:0:0:0:0:0:0:0:0:0:0:0:0:0:0:0:0:p:d:mpi:2:0:0:0:0:-l" GE_RECORD (
          "2", "0", "0", "0", "NONE");
  char *fields[HELM_ACCT_N_FIELDS];

  g_assert_true (helm_accounting_line_split (whole, fields));
  g_assert_cmpstr (fields[HELM_ACCT_CATEGORY], ==, "-l h_rt=1:00:00 -pe mpi 2");
  g_assert_cmpstr (fields[HELM_ACCT_PE_TASK], ==, "a:b");
  g_assert_false (helm_accounting_line_split (torn, fields));
}

static void
test_gridengine_records (void)
{
  /* clang-format off */
  static const char records[] = "100\n" GE_RECORD ("1", "1798888839", "0", "3", "NONE") "# Version: 8.1.9\n"
    GE_RECORD ("1", "1798888839", "0", "0", "1.n2") GE_RECORD ("2", "0", "28", "0", "NONE")
    GE_RECORD ("3", "1798888839", "25", "99", "NONE") GE_RECORD ("4", "1798888839", "37", "137", "NONE")
    "{\"job_number\":5,\"task_number\":2,\"start_time\":1730532913429415,\"end_time\":1730532913979016,\"job_name\":"
    "\"a:b\",\"failed\":0,\"exit_status\":0,\"usage\":{\"rusage\":{\"ru_utime\":0.5}}}\n{broken\nall.q:n1:half";
  /* clang-format on */
  static const HelmJobState states[] = { HELM_JOB_FAILED, HELM_JOB_ERROR, HELM_JOB_WAITING, HELM_JOB_FAILED,
                                         HELM_JOB_DONE };
  g_autoptr (HelmSurvey) survey = read_gridengine (ge_jobs, records, 100);
  g_autoptr (HelmSurvey) first = read_gridengine (ge_jobs, records, -1);

  g_assert_cmpuint (survey->ends->len, ==, G_N_ELEMENTS (states));
  for (guint i = 0; i < survey->ends->len; i++)
    g_assert_cmpint (at (survey->ends, i)->row->state, ==, states[i]);
  g_assert_cmpint (at (survey->ends, 0)->row->exit_status, ==, 3);
  g_assert_cmpint (at (survey->ends, 4)->row->ended_ms, ==, 1730532913979);
  g_assert_cmpfloat (at (survey->ends, 4)->detail->user_s, ==, 0.5);
  g_assert_cmpint (survey->cursor, ==, 100 + strlen (records) - strlen ("100\nall.q:n1:half"));
  g_assert_cmpuint (first->ends->len, ==, survey->ends->len - 1);
}

/* A list that is cut short must never pass for one with fewer jobs. */
static void
test_damage (void)
{
  static const char line[] =
      SLURM_JOB ("3", "3", "1-9", "RUNNING", "None", "0", "n[01-02]", "9", "%3j%", "x");

  for (gsize length = 1; length < strlen (line) - 1; length++)
    {
      g_autofree char *cut = g_strndup (line, length);

      g_assert_null (read_slurm (cut, ""));
    }
  for (gsize length = 0; length < strlen (ge_jobs); length += 7)
    {
      g_autofree char *cut = g_strndup (ge_jobs, length);

      g_assert_null (read_gridengine (cut, "", -1));
    }
  g_assert_null (read_gridengine ("<comm_error><AN_text>no qmaster</AN_text></comm_error>", "", -1));
  g_assert_null (read_gridengine ("<job_info><cluster_queue_summary/></job_info>", "", -1));
  for (int round = 0; round < 500; round++)
    {
      g_autofree char *text = g_strdup (round % 2 ? line : ge_jobs);
      g_autoptr (HelmSurvey) survey = NULL;

      text[g_test_rand_int_range (0, (int) strlen (text))] = "9-:[%<"[g_test_rand_int_range (0, 6)];
      survey = round % 2 ? read_slurm (text, text) : read_gridengine (text, text, -1);
      g_assert_true (!survey || survey->jobs->len + survey->ends->len > 0);
    }
}

static void
test_translation (void)
{
#define LIST(...) ((char *[]){ (char *) __VA_ARGS__, NULL })
  const struct
  {
    HelmJobSpec spec;
    const char *slurm; /* part of the command, or of the refusal */
    const char *gridengine;
  } cases[] = {
    { { .resources = LIST ("h_rt=61") }, "--time=2", "-hard -l 'h_rt=61'" },
    { { .resources = LIST ("mem_free=1G") }, "--mem-per-cpu=1024", "'mem_free=1G'" },
    { { .resources = LIST ("arch=x") }, "matches “-l arch=x”", "'arch=x'" },
    { { .queues = LIST ("gpu@n1") }, "--partition='gpu' --nodelist='n1'", "-q 'gpu@n1'" },
    { { .queues = LIST ("g*") }, "matches “-q g*”", "-q 'g*'" },
    { { .pe = (char *) "smp", .slots_min = 4, .slots_max = 4 }, "--ntasks=4 --nodes=1", "-pe 'smp' '4'" },
    { { .pe = (char *) "mpi", .slots_min = 4, .slots_max = 8 }, "matches “-pe mpi 4-8”", "-pe 'mpi' '4-8'" },
    { { .pe = (char *) "mpi", .slots_min = 4, .slots_max = 8, .slot_list = (char *) "4,8" },
      "matches “-pe mpi 4,8”",
      "-pe 'mpi' '4,8'" },
    { { .terminal = TRUE }, "matches “-pty”", "-pty 'y'" },
    { { .task_first = 2, .task_last = 8, .task_step = 2, .task_limit = 3 }, "--array=2-8:2%3", "-tc '3'" },
    { { .after_success = LIST ("7") }, "afterok:7", "matches “-hold_jid_ok”" },
    { { .after_tasks = LIST ("7") }, "matches “-hold_jid_ad”", "-hold_jid_ad '7'" },
    { { .stdout_path = (char *) "~/5%/$JOB_ID" }, "'/home/ana/5%%/%j'", "-o '~/5%/$JOB_ID'" },
    { { .stdout_path = (char *) "n1:/a,/b" }, "matches “-o n1:/a,/b”", "-o 'n1:/a,/b'" },
    { { .stdout_path = (char *) "/a b:c" }, "--output='/a b:c'", "-o ':/a b:c'" },
    { { .stdout_path = (char *) "/a\nb" }, "--output='/a\nb'", "matches “-o /a" },
    { { .account = (char *) "a b" }, "--account='a b'", "matches “-A a b”" },
    { { .mail_when = (char *) "s" }, "matches “-m s”", "-m 's'" },
    { { .notify = TRUE }, "matches “-notify”", " -notify" },
    { { .holds = HELM_HOLD_SYSTEM }, "matches “-h", "matches “-h" },
    { { .priority = -5 }, "--nice=5", "-p '-5'" },
  };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (cases); i++)
    {
      const HelmDialect *dialect = i % 2 ? helm_gridengine_dialect () : helm_slurm_dialect ();
      HelmJobSpec spec = cases[i / 2].spec;
      g_autoptr (GString) command = g_string_new (NULL);
      g_autoptr (GError) error = NULL;

      spec.name = (char *) "job";
      if (helm_check_translatable (dialect, "It", &spec, NULL, &error))
        dialect->write_submit (&(HelmOrder){ &spec, &facts, "tok" }, command, &error);
      g_string_append_c (command, ' ');
      g_test_message ("%s", error ? error->message : command->str);
      g_assert_nonnull (strstr (error ? error->message : command->str,
                                i % 2 ? cases[i / 2].gridengine : cases[i / 2].slurm));
    }
}

static void
test_slurm_directives (void)
{
  static const struct
  {
    const char *script;
    const char *tasks;
    const char *refused;
  } cases[] = {
    { "#SBATCH --array=1-3\n", "1-3:1" },
    { "#SBATCH -a 9\n\n#SBATCH -n2 --array \"0-8:4%2\" # -a 7\ntrue\n#SBATCH -a 5\n", "0-8:4" },
    { "#SBATCH -a0,6-7\n", "0,6-7:1" },
    { "#SBATCH -J 'a -a 3 -M b' --wait-all-nodes=1 --cluster-constraint=x\n" },
    { "#SBATCH -J 'a#' --wait\n", NULL, "--wait" },
    { "#SBATCH --test-only\n", NULL, "--test-only" },
    { "#SBATCH --clusters=far\n", NULL, "--clusters" },
    { "#SBATCH -Mfar\n", NULL, "-M" },
    { "#SBATCH --comment=x\n", NULL, "--comment" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GBytes) script = g_bytes_new_static (cases[i].script, strlen (cases[i].script));
      HelmJobSpec spec = { .script = script };
      g_autofree char *tasks = helm_slurm_dialect ()->dup_tasks (&spec);
      g_autoptr (GString) prologue = g_string_new (NULL);
      g_autoptr (GError) error = NULL;

      g_test_message ("%s", cases[i].script);
      g_assert_cmpstr (tasks, ==, cases[i].tasks);
      helm_slurm_dialect ()->write_prologue (&(HelmOrder){ &spec, &facts }, prologue, &error);
      g_assert_true (cases[i].refused ? error && strstr (error->message, cases[i].refused) : !error);
    }
}

/* What a change takes away must reach Slurm too. */
static void
test_slurm_changes (void)
{
  const struct
  {
    HelmJobSpec before;
    HelmJobSpec after;
    const char *ending; /* of the command, or of the refusal */
  } cases[] = {
    { { .queues = LIST ("all@n1") }, { .queues = LIST ("all") }, "JobId=7 ReqNodeList=''" },
    { { .queues = LIST ("all") }, { .queues = LIST ("*@n1") }, "“-q *”" },
    { { .resources = LIST ("gpu=2", (char *) "h_rt=60") },
      { .resources = LIST ("h_rt=60") },
      "JobId=7 Gres=gpu:0" },
    { { .resources = LIST ("h_rt=60") }, { .resources = LIST ("h_rt=120") }, "JobId=7 TimeLimit=2" },
    { { .resources = LIST ("h_rt=60") }, { .resources = LIST ("h_rt=59") }, ":" },
    { { .resources = LIST ("h_rt=60") }, { .resources = LIST ("gpu=1") }, "take the request back" },
    { { .resources = LIST ("exclusive") },
      { .resources = LIST ("exclusive=false") },
      "“-l exclusive=false”" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GVariant) changes =
          g_variant_ref_sink (helm_record_pack (helm_job_spec_type (), &cases[i].after, &cases[i].before));
      g_autoptr (GString) command = g_string_new (NULL);
      g_autoptr (GError) error = NULL;

      helm_slurm_dialect ()->write_alter (&(HelmOrder){ &cases[i].after, &facts, .before = &cases[i].before },
                                          7, changes, command, &error);
      g_test_message ("%s", error ? error->message : command->str);
      g_assert_true (g_str_has_suffix (error ? error->message : command->str, cases[i].ending));
    }
}

/* Lines that Grid Engine 8.1.9 and Slurm 22.05 print along with a status that is not 0. */
static void
test_complaints (void)
{
  static const char *const harmless[] = {
    "denied: job \"999\" does not exist",    "job \"10\" task \"1\" does not exist",
    "invalid queue or job \"999\"",          "ana has deleted job-array task 10.1",
    "ana@n1 cleared error state of job 8",   "Forced rescheduling of job-array task 10.2 on host n1",
    "ana - unsuspended job-array task 10.1", "ana@n1 sets scheduling priority of job 1 to -4",
  };
  static const char *const refusals[] = {
    "job rejected: the requested project \"nosuch\" does not exist",
    "job rejected: the requested parallel environment \"nosuch\" does not exist",
    "Unable to run job: unknown resource \"timeout\"",
  };
  const HelmDialect *dialect = helm_gridengine_dialect ();

  g_assert_true (g_regex_match_simple (helm_slurm_dialect ()->harmless, "1_1,4-5: No error", 0, 0));
  for (gsize i = 0; i < G_N_ELEMENTS (harmless); i++)
    g_assert_true (g_regex_match_simple (dialect->harmless, harmless[i], 0, 0));
  for (gsize i = 0; i < G_N_ELEMENTS (refusals); i++)
    {
      g_assert_false (g_regex_match_simple (dialect->harmless, refusals[i], 0, 0));
      g_assert_false (g_regex_match_simple (dialect->unanswered, refusals[i], 0, 0));
    }
}

static void
test_signatures (void)
{
  static const struct
  {
    const char *text;
    HelmReceiptKind kind;
    gint64 id;
  } cases[] = {
    { "1\n/w\nSocket timed out\n", HELM_RECEIPT_UNKNOWN },
    { "1\n/w\nSocket timed out\nbegan as 7\nbegan as 7\n", HELM_RECEIPT_ACCEPTED, 7 },
    { "began as 7\n", HELM_RECEIPT_ACCEPTED, 7 },
    { "began as 7\n0\n/w\n7\n", HELM_RECEIPT_ACCEPTED, 7 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (HelmReceipt) receipt = { 0 };

      helm_receipt_read (&receipt, helm_slurm_dialect (), cases[i].text);
      g_assert_cmpint (receipt.kind, ==, cases[i].kind);
      g_assert_cmpint (receipt.id, ==, cases[i].id);
      g_assert_true (!receipt.id || !receipt.words);
    }
}

static HelmReceiptKind
run_for_receipt (const char *folder, const char *command)
{
  g_autofree char *script =
      g_strconcat ("helm_notes=$PWD; sbatch() { echo >>calls; echo 7; }\n", command, NULL);
  g_autofree char *text = NULL;
  g_auto (HelmReceipt) receipt = { 0 };

  g_assert_true (g_spawn_sync (folder, (char *[]){ (char *) "/bin/sh", (char *) "-c", script, NULL }, NULL, 0,
                               NULL, NULL, &text, NULL, NULL, NULL));
  helm_receipt_read (&receipt, helm_slurm_dialect (), text);
  g_assert_true (receipt.kind != HELM_RECEIPT_ACCEPTED || receipt.id == 7);
  return receipt.kind;
}

/* Whichever of a submission and its look-up comes first, they agree. */
static void
test_receipts (void)
{
  for (int late = FALSE; late <= TRUE; late++)
    {
      g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
      g_autofree char *calls = g_build_filename (folder, "calls", NULL);
      g_autofree char *receipt = g_build_filename (folder, "tok", NULL);
      HelmJobSpec spec = { .name = (char *) "x", .command = (char *) "true", .binary = TRUE, .cwd = folder };
      g_autofree char *submit =
          helm_launcher_dup_command (helm_slurm_dialect (), &(HelmOrder){ &spec, &facts, "tok" }, "id", NULL);
      g_autofree char *lookup = helm_receipt_dup_lookup ("tok");
      HelmReceiptKind wanted = late ? HELM_RECEIPT_NEVER_SENT : HELM_RECEIPT_ACCEPTED;

      g_assert_cmpint (run_for_receipt (folder, late ? lookup : submit), ==, wanted);
      g_assert_cmpint (run_for_receipt (folder, late ? submit : lookup), ==, wanted);
      g_assert_cmpint (g_unlink (calls) == 0, ==, !late);
      g_assert_no_errno (g_unlink (receipt));
      g_assert_no_errno (g_rmdir (folder));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/dialects/slurm/states", test_slurm_states);
  g_test_add_func ("/dialects/slurm/fields", test_slurm_fields);
  g_test_add_func ("/dialects/slurm/partly-held", test_slurm_partly_held);
  g_test_add_func ("/dialects/slurm/directives", test_slurm_directives);
  g_test_add_func ("/dialects/slurm/changes", test_slurm_changes);
  g_test_add_func ("/dialects/complaints", test_complaints);
  g_test_add_func ("/dialects/gridengine/jobs", test_gridengine_jobs);
  g_test_add_func ("/dialects/gridengine/records", test_gridengine_records);
  g_test_add_func ("/dialects/gridengine/colons", test_gridengine_colons);
  g_test_add_func ("/dialects/damage", test_damage);
  g_test_add_func ("/dialects/translation", test_translation);
  g_test_add_func ("/dialects/receipts", test_receipts);
  g_test_add_func ("/dialects/signatures", test_signatures);
  return g_test_run ();
}
