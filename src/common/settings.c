#include "config.h"

#include "common/error.h"
#include "common/job.h"
#include "common/quantity.h"
#include "common/settings.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_VALUE_BYTES (1 << 20)

static const char *const noun_names[HELM_N_NOUNS] = { "config", "host",     "hostgroup", "queue",
                                                      "pe",     "resource", "calendar",  "project",
                                                      "user",   "quota",    "userset" };

static const HelmSetting settings[] = {
  { HELM_NOUN_CONFIG, HELM_SETTING_TEXT, "load_formula", "cpu + io*0.5 + mem*0.25 + slowness",
    N_ ("Weighted sum of load values; the host with the lowest is chosen") },
  { HELM_NOUN_CONFIG, HELM_SETTING_CHOICE, "queue_sort_method", "load",
    N_ ("Whether load or a queue’s sequence number counts first"), .choices = "load seqno" },
  { HELM_NOUN_CONFIG, HELM_SETTING_PAIRS, "job_load_adjustments", "cpu=100,np_load_avg=1",
    N_ ("Added to a host’s values for each slot just given out, divided by its processors") },
  { HELM_NOUN_CONFIG, HELM_SETTING_TIME, "load_adjustment_decay_time", "5",
    N_ ("Time over which those additions fade") },
  { HELM_NOUN_CONFIG, HELM_SETTING_NUMBER, "vacate_time", "0.25",
    N_ ("Most seconds that scheduling waits for all hosts of an ending job to come free"), 0, 3600 },
  { HELM_NOUN_CONFIG, HELM_SETTING_TIME, "reserve_after", "300",
    N_ ("Time a job is passed over before hosts are reserved for it") },
  { HELM_NOUN_CONFIG, HELM_SETTING_TIME, "overbook_after", "300",
    N_ ("Time a task tree’s parent waits for the slots that it lent before it goes on without them") },
  { HELM_NOUN_CONFIG, HELM_SETTING_BOOL, "fair_share", "false",
    N_ ("Whether those who have used least of their share go first, in place of taking turns") },
  { HELM_NOUN_CONFIG, HELM_SETTING_NUMBER, "halftime", "168",
    N_ ("Hours after which past use counts half; 0 is never"), 0, 1e6 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "default_shares", "100", N_ ("Shares of a user who has none set"), 1,
    G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_BOOL, "enforce_project", "false",
    N_ ("Whether every job must belong to a project") },
  { HELM_NOUN_CONFIG, HELM_SETTING_BOOL, "choose_ranks", "true",
    N_ ("Whether a job with a range of slots gets the count that past runs show to end soonest") },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "maxujobs", "0", N_ ("Most running jobs of one user; 0 is no cap"), 0,
    G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "maxgjobs", "0",
    N_ ("Most running jobs of one Unix group; 0 is no cap"), 0, G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "max_u_jobs", "0",
    N_ ("Most unfinished jobs of one user; 0 is no cap"), 0, G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "max_jobs", "0", N_ ("Most unfinished jobs in the grid; 0 is no cap"),
    0, G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "max_aj_instances", "0",
    N_ ("Most running tasks of one array; 0 is no cap"), 0, G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "max_aj_tasks", "0",
    N_ ("Most tasks in one array; 0 is the built-in limit"), 0, HELM_MAX_ARRAY_TASKS },
  { HELM_NOUN_CONFIG, HELM_SETTING_PAIRS, "complex_values", "",
    N_ ("Resources of the whole grid, such as licences") },
  { HELM_NOUN_CONFIG, HELM_SETTING_NUMBER, "lease_time", "60",
    N_ ("Seconds that a rerunnable job runs on without word from the master"), 2, 1e7 },
  { HELM_NOUN_CONFIG, HELM_SETTING_MEMORY, "stage_space", "20G",
    N_ ("Room on the master for one user’s staged inputs and results") },
  { HELM_NOUN_CONFIG, HELM_SETTING_MEMORY, "stage_cache", "10G",
    N_ ("Staged inputs that a host keeps for one user’s later jobs") },
  { HELM_NOUN_CONFIG, HELM_SETTING_TIME, "stall_time", "300",
    N_ ("Time without progress after which a job is flagged as stalled") },
  { HELM_NOUN_CONFIG, HELM_SETTING_CHOICE, "stall_action", "flag",
    N_ ("Whether a stalled job is only flagged, or deleted"), .choices = "flag delete" },
  { HELM_NOUN_CONFIG, HELM_SETTING_PATH, "health_check", "",
    N_ ("Program on each host; while it fails, the host is quarantined") },
  { HELM_NOUN_CONFIG, HELM_SETTING_TIME, "health_interval", "60", N_ ("Time between health checks") },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "probe_timeout", "10",
    N_ ("Seconds of silence after which the network probe takes a link to have failed"), 1, 3600 },
  { HELM_NOUN_CONFIG, HELM_SETTING_INT, "max_finished_jobs", "1000000",
    N_ ("Finished jobs and tasks that are kept in the accounts"), 100, G_MAXINT32 },
  { HELM_NOUN_CONFIG, HELM_SETTING_PATH, "sendmail", "",
    N_ ("Program that sends the mail that jobs ask for; empty for the system’s") },
  { HELM_NOUN_CONFIG, HELM_SETTING_LIST, "managers", "",
    N_ ("Users and @groups who may change anything on a shared grid, besides root") },
  { HELM_NOUN_CONFIG, HELM_SETTING_LIST, "operators", "",
    N_ ("Users and @groups who may handle any job, and enable or disable hosts and queues") },

  { HELM_NOUN_HOST, HELM_SETTING_TEXT, "address", "",
    N_ ("Where SSH connects, as [USER@]HOST; empty for the master’s own host") },
  { HELM_NOUN_HOST, HELM_SETTING_PATH, "ssh_config", "",
    N_ ("SSH configuration file to use in place of the usual ones") },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "enabled", "true", N_ ("Whether new jobs may start on the host") },
  { HELM_NOUN_HOST, HELM_SETTING_TEXT, "note", "", N_ ("Why the host is disabled") },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "execution", "true", N_ ("Whether the host runs jobs at all") },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "submit", "false",
    N_ ("Whether jobs may be submitted from the host to a shared grid") },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "admin", "false",
    N_ ("Whether managers and operators of a shared grid have their rights on the host") },
  { HELM_NOUN_HOST, HELM_SETTING_TEXT, "agent_user", "",
    N_ ("The one user whom the host may speak for; empty for a host that the grid trusts") },
  { HELM_NOUN_HOST, HELM_SETTING_INT, "slots", "",
    N_ ("Slots over all queues; empty for one on each processor"), 0, HELM_MAX_SLOTS },
  { HELM_NOUN_HOST, HELM_SETTING_NUMBER, "speed", "",
    N_ ("Speed of one core, about 100 for a current one; empty to measure it"), 0.001, 1e9 },
  { HELM_NOUN_HOST, HELM_SETTING_PATH, "load_sensor", "",
    N_ ("Program on the host that reports more load values") },
  { HELM_NOUN_HOST, HELM_SETTING_PATH, "health_check", "", N_ ("Health check in place of the grid’s") },
  { HELM_NOUN_HOST, HELM_SETTING_PAIRS, "load_scaling", "", N_ ("Factors for the host’s load values") },
  { HELM_NOUN_HOST, HELM_SETTING_PAIRS, "complex_values", "",
    N_ ("Resources of the host; mem_free replaces the measured memory") },
  { HELM_NOUN_HOST, HELM_SETTING_LIST, "gpus", "",
    N_ ("GPUs, as CUDA_VISIBLE_DEVICES names them; empty to find them") },
  { HELM_NOUN_HOST, HELM_SETTING_TEXT, "calendar", "", N_ ("Calendar that says when the host takes jobs") },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "only_when_idle", "false",
    N_ ("Whether jobs run at low priority, and pause while somebody uses the host") },
  { HELM_NOUN_HOST, HELM_SETTING_TIME, "idle_time", "60",
    N_ ("Time the host must be left alone before jobs go on") },
  { HELM_NOUN_HOST, HELM_SETTING_NUMBER, "idle_load", "0.5",
    N_ ("Processors that other programs may keep busy on an idle host"), 0.01, 1e6 },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "idle_hint", "true",
    N_ ("Whether the desktop’s word that it is in use counts too") },
  { HELM_NOUN_HOST, HELM_SETTING_TIME, "move_after", "60",
    N_ ("Time a rerunnable job stays paused for the owner before it moves") },
  { HELM_NOUN_HOST, HELM_SETTING_TEXT, "owner", "",
    N_ ("User who may say “gridhelmctl lend off” on the host") },
  { HELM_NOUN_HOST, HELM_SETTING_BOOL, "guests", "false",
    N_ ("Whether a host that joined also takes other users’ jobs that opt in") },

  { HELM_NOUN_HOSTGROUP, HELM_SETTING_LIST, "hostlist", "", N_ ("Hosts and other groups") },

  { HELM_NOUN_QUEUE, HELM_SETTING_LIST, "hostlist", HELM_ALL_HOSTS, N_ ("Hosts and host groups") },
  { HELM_NOUN_QUEUE, HELM_SETTING_INT, "seq_no", "0", N_ ("Place in the order of queues"), 0, G_MAXINT32 },
  { HELM_NOUN_QUEUE, HELM_SETTING_SLOTS, "slots", "",
    N_ ("Slots on each host, as in 4,[node1=8]; empty for all that the host has") },
  { HELM_NOUN_QUEUE, HELM_SETTING_LIST, "pe_list", "*",
    N_ ("Parallel environments on offer; may have wildcards") },
  { HELM_NOUN_QUEUE, HELM_SETTING_LIST, "user_lists", "",
    N_ ("Access lists of those who may use the queue; empty for everybody") },
  { HELM_NOUN_QUEUE, HELM_SETTING_LIST, "xuser_lists", "", N_ ("Access lists of those who may not") },
  { HELM_NOUN_QUEUE, HELM_SETTING_PAIRS, "load_thresholds", "", N_ ("Load values past which no job starts") },
  { HELM_NOUN_QUEUE, HELM_SETTING_PAIRS, "suspend_thresholds", "",
    N_ ("Load values past which running jobs are suspended") },
  { HELM_NOUN_QUEUE, HELM_SETTING_INT, "nsuspend", "1", N_ ("Jobs suspended or resumed at a time"), 1,
    G_MAXINT32 },
  { HELM_NOUN_QUEUE, HELM_SETTING_TIME, "suspend_interval", "300", N_ ("Time between such steps") },
  { HELM_NOUN_QUEUE, HELM_SETTING_PAIRS, "complex_values", "", N_ ("Resources of the queue on each host") },
  { HELM_NOUN_QUEUE, HELM_SETTING_INT, "priority", "0", N_ ("Nice value of jobs"), 0, 20 },
  { HELM_NOUN_QUEUE, HELM_SETTING_BOOL, "rerun", "false",
    N_ ("Whether jobs that do not say may be run again") },
  { HELM_NOUN_QUEUE, HELM_SETTING_TIME, "notify", "5",
    N_ ("Time from the warning signal of -notify to the deed") },
  { HELM_NOUN_QUEUE, HELM_SETTING_PATH, "tmpdir", "",
    N_ ("Where each job’s TMPDIR is made; empty for the agent’s folder") },
  { HELM_NOUN_QUEUE, HELM_SETTING_LIST, "disabled_on", "", N_ ("Hosts on which the queue starts no jobs") },
  { HELM_NOUN_QUEUE, HELM_SETTING_LIST, "suspended_on", "",
    N_ ("Hosts on which the queue’s jobs are suspended") },
  { HELM_NOUN_QUEUE, HELM_SETTING_TEXT, "calendar", "",
    N_ ("Calendar that says when the queue takes jobs, as in night,[node1=NONE]") },
  { HELM_NOUN_QUEUE, HELM_SETTING_TIME, "s_rt", "INFINITY", N_ ("Run time at which a job gets SIGUSR1") },
  { HELM_NOUN_QUEUE, HELM_SETTING_TIME, "h_rt", "INFINITY", N_ ("Run time at which a job is killed") },
  { HELM_NOUN_QUEUE, HELM_SETTING_TIME, "s_cpu", "INFINITY",
    N_ ("CPU time for each slot at which a job gets SIGXCPU") },
  { HELM_NOUN_QUEUE, HELM_SETTING_TIME, "h_cpu", "INFINITY",
    N_ ("CPU time for each slot at which a job is killed") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "s_rss", "INFINITY",
    N_ ("Resident memory for each slot at which a job gets SIGXCPU") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "h_rss", "INFINITY",
    N_ ("Resident memory for each slot at which a job is killed") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "s_vmem", "INFINITY",
    N_ ("Memory and swap for each slot at which a job gets SIGXCPU") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "h_vmem", "INFINITY",
    N_ ("Memory and swap for each slot at which a job is killed") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "s_fsize", "INFINITY", N_ ("Soft limit on a file’s size") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "h_fsize", "INFINITY", N_ ("Hard limit on a file’s size") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "s_data", "INFINITY",
    N_ ("Soft limit on a process’s data segment, for each slot") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "h_data", "INFINITY",
    N_ ("Hard limit on a process’s data segment, for each slot") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "s_stack", "INFINITY", N_ ("Soft limit on a process’s stack") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "h_stack", "INFINITY", N_ ("Hard limit on a process’s stack") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "s_core", "INFINITY", N_ ("Soft limit on a core file") },
  { HELM_NOUN_QUEUE, HELM_SETTING_MEMORY, "h_core", "INFINITY", N_ ("Hard limit on a core file") },

  { HELM_NOUN_PE, HELM_SETTING_INT, "slots", "999999", N_ ("Most slots in use by all of its jobs"), 0,
    G_MAXINT32 },
  { HELM_NOUN_PE, HELM_SETTING_ALLOCATION, "allocation_rule", "$fill_up",
    N_ ("How slots are spread; a number is the slots on each host"),
    .choices = "$fill_up $round_robin $pe_slots" },
  { HELM_NOUN_PE, HELM_SETTING_BOOL, "match_mpi", "true",
    N_ ("Whether a job’s hosts must have one and the same Open MPI version") },
  { HELM_NOUN_PE, HELM_SETTING_CHOICE, "close_hosts", "prefer",
    N_ ("Whether a job keeps to one close group of the network map"), .choices = "prefer require ignore" },

  { HELM_NOUN_RESOURCE, HELM_SETTING_TEXT, "shortcut", "", N_ ("A second name") },
  { HELM_NOUN_RESOURCE, HELM_SETTING_CHOICE, "type", "INT", N_ ("Kind of value"),
    .choices = "INT DOUBLE MEMORY TIME BOOL STRING CSTRING RESTRING HOST" },
  { HELM_NOUN_RESOURCE, HELM_SETTING_CHOICE, "relop",
    "<=", N_ ("How a request compares with what is on offer; text and BOOL use == or !="),
    .choices = "<= < >= > == !=" },
  { HELM_NOUN_RESOURCE, HELM_SETTING_CHOICE, "requestable", "YES",
    N_ ("Whether jobs may, or must, ask for it"), .choices = "YES NO FORCED" },
  { HELM_NOUN_RESOURCE, HELM_SETTING_CHOICE, "consumable", "NO",
    N_ ("Whether a job uses it up: for each slot (YES), once (JOB) or on each host (HOST)"),
    .choices = "NO YES JOB HOST" },
  { HELM_NOUN_RESOURCE, HELM_SETTING_TEXT, "default", "", N_ ("What a job that does not ask consumes") },

  { HELM_NOUN_CALENDAR, HELM_SETTING_TEXT, "week", "",
    N_ ("When no job starts (off) or none runs (suspended), as in mon-fri=8-18=suspended") },
  { HELM_NOUN_CALENDAR, HELM_SETTING_TEXT, "year", "",
    N_ ("Days on which the week does not count, as in 24.12.2030-26.12.2030=on") },

  { HELM_NOUN_PROJECT, HELM_SETTING_TEXT, "description", "", N_ ("What the project is") },
  { HELM_NOUN_PROJECT, HELM_SETTING_INT, "shares", "",
    N_ ("Its weight in fair share; empty to count its jobs towards their users"), 1, G_MAXINT32 },
  { HELM_NOUN_PROJECT, HELM_SETTING_LIST, "acl", "",
    N_ ("Access lists of those who may submit to it; empty for everybody") },
  { HELM_NOUN_PROJECT, HELM_SETTING_LIST, "xacl", "", N_ ("Access lists of those who may not") },

  { HELM_NOUN_USER, HELM_SETTING_INT, "shares", "",
    N_ ("The user’s weight in fair share; empty for default_shares"), 1, G_MAXINT32 },
  { HELM_NOUN_USER, HELM_SETTING_TEXT, "default_project", "", N_ ("Project of the jobs that name none") },

  { HELM_NOUN_QUOTA, HELM_SETTING_PAIRS, "limit", "",
    N_ ("Most that may be in use at once, as in slots=16,gpu=2") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "each", "",
    N_ ("What is counted separately: user, group, project, pe, queue or host; empty for one total") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "users", "",
    N_ ("Users and @access lists that it covers; empty for all, and !NAME leaves one out") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "groups", "", N_ ("Unix groups that it covers") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "projects", "",
    N_ ("Projects that it covers; !* is for jobs without one") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "pes", "", N_ ("Parallel environments that it covers") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "queues", "", N_ ("Queues that it covers") },
  { HELM_NOUN_QUOTA, HELM_SETTING_LIST, "hosts", "", N_ ("Hosts and host groups that it covers") },
  { HELM_NOUN_QUOTA, HELM_SETTING_TEXT, "exceptions", "",
    N_ ("Rules that are tried first, as in “users ana to slots=64; users ben to slots=0”") },
  { HELM_NOUN_QUOTA, HELM_SETTING_BOOL, "enabled", "true", N_ ("Whether the quota is in force") },
  { HELM_NOUN_QUOTA, HELM_SETTING_TEXT, "description", "", N_ ("What the quota is for") },

  { HELM_NOUN_USERSET, HELM_SETTING_LIST, "entries", "", N_ ("Users, and Unix groups as @GROUP") },
  { 0 },
};

const char *
helm_noun_name (HelmNoun noun)
{
  return noun_names[noun];
}

gboolean
helm_noun_parse (const char *name, HelmNoun *noun)
{
  for (*noun = 0; *noun < HELM_N_NOUNS; (*noun)++)
    if (g_strcmp0 (name, noun_names[*noun]) == 0)
      return TRUE;
  return FALSE;
}

const HelmSetting *
helm_settings (void)
{
  return settings;
}

const HelmSetting *
helm_setting_find (HelmNoun noun, const char *name, GError **error)
{
  for (const HelmSetting *setting = settings; setting->name; setting++)
    if (setting->noun == noun && g_ascii_strcasecmp (setting->name, name) == 0)
      return setting;
  helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” is not a %s setting"), name, helm_noun_name (noun));
  return NULL;
}

static char *
parse_choice (const HelmSetting *setting, const char *value)
{
  g_auto (GStrv) choices = helm_split_list (setting->choices);
  gint64 number;

  for (char **choice = choices; *choice; choice++)
    if (g_ascii_strcasecmp (*choice, value) == 0)
      return g_strdup (*choice);
  if (setting->type == HELM_SETTING_ALLOCATION && helm_parse_int (value, 1, HELM_MAX_SLOTS, &number))
    return g_strdup (value);
  return NULL;
}

static gboolean
is_item (HelmSettingType type, const char *item, gboolean first)
{
  const char *equals = strchr (item, '=');
  g_autofree char *count = NULL;
  gint64 number;

  if (type == HELM_SETTING_LIST)
    return !equals;
  if (type == HELM_SETTING_PAIRS)
    return equals && equals > item && equals[1];
  if (item[0] != '[')
    return first && helm_parse_int (item, 0, HELM_MAX_SLOTS, &number);
  if (!equals || equals == item + 1 || !g_str_has_suffix (item, "]"))
    return FALSE;
  count = g_strndup (equals + 1, strlen (equals + 1) - 1);
  return helm_parse_int (count, 0, HELM_MAX_SLOTS, &number);
}

static char *
parse_items (const HelmSetting *setting, const char *value)
{
  g_auto (GStrv) items = helm_split_list (value);

  for (char **item = items; *item; item++)
    if (!is_item (setting->type, *item, item == items))
      return NULL;
  return g_strjoinv (setting->type == HELM_SETTING_LIST ? " " : ",", items);
}

static char *
parse_value (const HelmSetting *setting, const char *value)
{
  gboolean flag;
  gint64 whole;
  double number;

  switch (setting->type)
    {
    case HELM_SETTING_PATH:
      return g_path_is_absolute (value) ? g_strdup (value) : NULL;
    case HELM_SETTING_BOOL:
      return helm_parse_bool (value, &flag) ? g_strdup (flag ? "true" : "false") : NULL;
    case HELM_SETTING_INT:
      return helm_parse_int (value, (gint64) setting->min, (gint64) setting->max, &whole)
                 ? g_strdup_printf ("%" G_GINT64_FORMAT, whole)
                 : NULL;
    case HELM_SETTING_NUMBER:
      return helm_parse_number (value, &number) && number >= setting->min && number <= setting->max
                 ? g_strdup (value)
                 : NULL;
    case HELM_SETTING_TIME:
      return helm_parse_time (value, &number) ? g_strdup (value) : NULL;
    case HELM_SETTING_MEMORY:
      return helm_parse_memory (value, &number) ? g_strdup (value) : NULL;
    case HELM_SETTING_CHOICE:
    case HELM_SETTING_ALLOCATION:
      return parse_choice (setting, value);
    case HELM_SETTING_LIST:
    case HELM_SETTING_PAIRS:
    case HELM_SETTING_SLOTS:
      return parse_items (setting, value);
    default:
      return g_strdup (value);
    }
}

static char *
describe_expected (const HelmSetting *setting)
{
  switch (setting->type)
    {
    case HELM_SETTING_PATH:
      return g_strdup (_ ("an absolute path"));
    case HELM_SETTING_BOOL:
      return g_strdup (_ ("true or false"));
    case HELM_SETTING_INT:
      return g_strdup_printf (_ ("a whole number from %.0f to %.0f"), setting->min, setting->max);
    case HELM_SETTING_NUMBER:
      return g_strdup_printf (_ ("a number from %g to %.0f"), setting->min, setting->max);
    case HELM_SETTING_TIME:
      return g_strdup (_ ("seconds, H:M:S or INFINITY"));
    case HELM_SETTING_MEMORY:
      return g_strdup (_ ("a size such as 512M, or INFINITY"));
    case HELM_SETTING_CHOICE:
      return g_strdup_printf (_ ("one of %s"), setting->choices);
    case HELM_SETTING_ALLOCATION:
      return g_strdup_printf (_ ("a number of slots or one of %s"), setting->choices);
    case HELM_SETTING_PAIRS:
      return g_strdup (_ ("a list of NAME=VALUE"));
    case HELM_SETTING_SLOTS:
      return g_strdup (_ ("a number, with exceptions as in 4,[node1=8]"));
    default:
      return g_strdup (_ ("a list of names"));
    }
}

char *
helm_setting_parse (const HelmSetting *setting, const char *value, GError **error)
{
  g_autofree char *trimmed = g_strstrip (g_strdup (value));
  g_autofree char *expected = NULL;
  char *parsed;

  if (strlen (trimmed) > MAX_VALUE_BYTES)
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("The value of %s is longer than %d bytes"), setting->name,
                 MAX_VALUE_BYTES);
      return NULL;
    }
  if (!*trimmed || (!*setting->fallback && g_ascii_strcasecmp (trimmed, "NONE") == 0))
    return g_strdup (setting->fallback);
  if ((parsed = parse_value (setting, trimmed)))
    return parsed;
  expected = describe_expected (setting);
  helm_fail (error, HELM_ERROR_INVALID, _ ("%s must be %s, not “%s”"), setting->name, expected, trimmed);
  return NULL;
}
