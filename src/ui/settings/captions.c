#include "config.h"

#include "ui/settings/captions.h"

#include <glib/gi18n-lib.h>

static const struct
{
  HelmNoun noun;
  const char *name;
  const char *title;
  const char *section; /* which starts here */
} captions[] = {
  { HELM_NOUN_CONFIG, "load_formula", N_ ("Load Formula"), N_ ("Scheduling") },
  { HELM_NOUN_CONFIG, "queue_sort_method", N_ ("Choose Queues By") },
  { HELM_NOUN_CONFIG, "job_load_adjustments", N_ ("Charge for New Jobs") },
  { HELM_NOUN_CONFIG, "load_adjustment_decay_time", N_ ("Charge Fades Over") },
  { HELM_NOUN_CONFIG, "vacate_time", N_ ("Wait for an Ending Job’s Hosts") },
  { HELM_NOUN_CONFIG, "reserve_after", N_ ("Reserve Hosts After") },
  { HELM_NOUN_CONFIG, "overbook_after", N_ ("Overbook Lent Slots After") },
  { HELM_NOUN_CONFIG, "complex_values", N_ ("Shared Resources") },
  { HELM_NOUN_CONFIG, "fair_share", N_ ("Fair Share"), N_ ("Fairness") },
  { HELM_NOUN_CONFIG, "halftime", N_ ("Half-Life of Past Use") },
  { HELM_NOUN_CONFIG, "default_shares", N_ ("Default Shares") },
  { HELM_NOUN_CONFIG, "enforce_project", N_ ("Require a Project") },
  { HELM_NOUN_CONFIG, "maxujobs", N_ ("Running Jobs per User"), N_ ("Caps") },
  { HELM_NOUN_CONFIG, "maxgjobs", N_ ("Running Jobs per Group") },
  { HELM_NOUN_CONFIG, "max_u_jobs", N_ ("Unfinished Jobs per User") },
  { HELM_NOUN_CONFIG, "max_jobs", N_ ("Unfinished Jobs") },
  { HELM_NOUN_CONFIG, "max_aj_instances", N_ ("Running Tasks per Array") },
  { HELM_NOUN_CONFIG, "max_aj_tasks", N_ ("Tasks per Array") },
  { HELM_NOUN_CONFIG, "lease_time", N_ ("Lease"), N_ ("Faults") },
  { HELM_NOUN_CONFIG, "stall_time", N_ ("Stalled After") },
  { HELM_NOUN_CONFIG, "stall_action", N_ ("Stalled Jobs") },
  { HELM_NOUN_CONFIG, "health_check", N_ ("Health Check") },
  { HELM_NOUN_CONFIG, "health_interval", N_ ("Health Check Interval") },
  { HELM_NOUN_CONFIG, "max_finished_jobs", N_ ("Finished Jobs Kept"), N_ ("Records and Mail") },
  { HELM_NOUN_CONFIG, "sendmail", N_ ("Mail Program") },
  { HELM_NOUN_CONFIG, "managers", N_ ("Managers"), N_ ("Roles on a Shared Grid") },
  { HELM_NOUN_CONFIG, "operators", N_ ("Operators") },

  { HELM_NOUN_HOST, "enabled", N_ ("Enabled") },
  { HELM_NOUN_HOST, "note", N_ ("Note") },
  { HELM_NOUN_HOST, "slots", N_ ("Slots") },
  { HELM_NOUN_HOST, "calendar", N_ ("Calendar"), N_ ("Lending") },
  { HELM_NOUN_HOST, "only_when_idle", N_ ("Only When Idle") },
  { HELM_NOUN_HOST, "idle_hint", N_ ("Ask the Desktop") },
  { HELM_NOUN_HOST, "idle_load", N_ ("Idle Load") },
  { HELM_NOUN_HOST, "idle_time", N_ ("Idle Time") },
  { HELM_NOUN_HOST, "move_after", N_ ("Move After") },
  { HELM_NOUN_HOST, "owner", N_ ("Owner") },
  { HELM_NOUN_HOST, "guests", N_ ("Guests") },
  { HELM_NOUN_HOST, "speed", N_ ("Speed"), N_ ("Load") },
  { HELM_NOUN_HOST, "load_sensor", N_ ("Load Sensor") },
  { HELM_NOUN_HOST, "load_scaling", N_ ("Load Scaling") },
  { HELM_NOUN_HOST, "health_check", N_ ("Health Check") },
  { HELM_NOUN_HOST, "complex_values", N_ ("Resources"), N_ ("Resources") },
  { HELM_NOUN_HOST, "gpus", N_ ("GPUs") },
  { HELM_NOUN_HOST, "execution", N_ ("Execution Host"), N_ ("Roles") },
  { HELM_NOUN_HOST, "submit", N_ ("Submit Host") },
  { HELM_NOUN_HOST, "admin", N_ ("Admin Host") },
  { HELM_NOUN_HOST, "agent_user", N_ ("Speaks Only For") },
  { HELM_NOUN_HOST, "address", N_ ("Address"), N_ ("Connection") },
  { HELM_NOUN_HOST, "ssh_config", N_ ("SSH Configuration") },

  { HELM_NOUN_USERSET, "entries", N_ ("Members") },

  { HELM_NOUN_HOSTGROUP, "hostlist", N_ ("Members") },

  { HELM_NOUN_QUEUE, "hostlist", N_ ("Hosts") },
  { HELM_NOUN_QUEUE, "slots", N_ ("Slots") },
  { HELM_NOUN_QUEUE, "pe_list", N_ ("Parallel Environments") },
  { HELM_NOUN_QUEUE, "calendar", N_ ("Calendar") },
  { HELM_NOUN_QUEUE, "seq_no", N_ ("Sequence Number") },
  { HELM_NOUN_QUEUE, "complex_values", N_ ("Resources") },
  { HELM_NOUN_QUEUE, "user_lists", N_ ("Open To"), N_ ("Access") },
  { HELM_NOUN_QUEUE, "xuser_lists", N_ ("Closed To") },
  { HELM_NOUN_QUEUE, "priority", N_ ("Nice Value"), N_ ("Jobs") },
  { HELM_NOUN_QUEUE, "rerun", N_ ("Rerunnable") },
  { HELM_NOUN_QUEUE, "notify", N_ ("Notice") },
  { HELM_NOUN_QUEUE, "tmpdir", N_ ("Scratch Folder") },
  { HELM_NOUN_QUEUE, "load_thresholds", N_ ("Load Thresholds"), N_ ("Load and Suspension") },
  { HELM_NOUN_QUEUE, "suspend_thresholds", N_ ("Suspend Thresholds") },
  { HELM_NOUN_QUEUE, "nsuspend", N_ ("Jobs per Step") },
  { HELM_NOUN_QUEUE, "suspend_interval", N_ ("Step Interval") },
  { HELM_NOUN_QUEUE, "disabled_on", N_ ("Disabled On") },
  { HELM_NOUN_QUEUE, "suspended_on", N_ ("Suspended On") },
  { HELM_NOUN_QUEUE, "h_rt", N_ ("Run Time"), N_ ("Hard Limits") },
  { HELM_NOUN_QUEUE, "h_cpu", N_ ("CPU Time") },
  { HELM_NOUN_QUEUE, "h_rss", N_ ("Resident Memory") },
  { HELM_NOUN_QUEUE, "h_vmem", N_ ("Memory and Swap") },
  { HELM_NOUN_QUEUE, "h_fsize", N_ ("File Size") },
  { HELM_NOUN_QUEUE, "h_data", N_ ("Data Segment") },
  { HELM_NOUN_QUEUE, "h_stack", N_ ("Stack") },
  { HELM_NOUN_QUEUE, "h_core", N_ ("Core File") },
  { HELM_NOUN_QUEUE, "s_rt", N_ ("Run Time"), N_ ("Soft Limits") },
  { HELM_NOUN_QUEUE, "s_cpu", N_ ("CPU Time") },
  { HELM_NOUN_QUEUE, "s_rss", N_ ("Resident Memory") },
  { HELM_NOUN_QUEUE, "s_vmem", N_ ("Memory and Swap") },
  { HELM_NOUN_QUEUE, "s_fsize", N_ ("File Size") },
  { HELM_NOUN_QUEUE, "s_data", N_ ("Data Segment") },
  { HELM_NOUN_QUEUE, "s_stack", N_ ("Stack") },
  { HELM_NOUN_QUEUE, "s_core", N_ ("Core File") },

  { HELM_NOUN_PE, "allocation_rule", N_ ("Allocation Rule") },
  { HELM_NOUN_PE, "slots", N_ ("Slots") },
  { HELM_NOUN_PE, "match_mpi", N_ ("Same Open MPI") },

  { HELM_NOUN_RESOURCE, "type", N_ ("Type") },
  { HELM_NOUN_RESOURCE, "relop", N_ ("Comparison") },
  { HELM_NOUN_RESOURCE, "requestable", N_ ("Requestable") },
  { HELM_NOUN_RESOURCE, "consumable", N_ ("Consumable") },
  { HELM_NOUN_RESOURCE, "default", N_ ("Default Request") },
  { HELM_NOUN_RESOURCE, "shortcut", N_ ("Shortcut") },

  { HELM_NOUN_CALENDAR, "week", N_ ("Week") },
  { HELM_NOUN_CALENDAR, "year", N_ ("Special Days") },

  { HELM_NOUN_PROJECT, "description", N_ ("Description") },
  { HELM_NOUN_PROJECT, "shares", N_ ("Shares") },
  { HELM_NOUN_PROJECT, "acl", N_ ("Open To") },
  { HELM_NOUN_PROJECT, "xacl", N_ ("Closed To") },

  { HELM_NOUN_USER, "shares", N_ ("Shares") },
  { HELM_NOUN_USER, "default_project", N_ ("Default Project") },

  { HELM_NOUN_QUOTA, "limit", N_ ("Limit") },
  { HELM_NOUN_QUOTA, "each", N_ ("For Each") },
  { HELM_NOUN_QUOTA, "enabled", N_ ("Enabled") },
  { HELM_NOUN_QUOTA, "description", N_ ("Description") },
  { HELM_NOUN_QUOTA, "users", N_ ("Users"), N_ ("Applies To") },
  { HELM_NOUN_QUOTA, "groups", N_ ("Unix Groups") },
  { HELM_NOUN_QUOTA, "projects", N_ ("Projects") },
  { HELM_NOUN_QUOTA, "queues", N_ ("Queues") },
  { HELM_NOUN_QUOTA, "hosts", N_ ("Hosts") },
  { HELM_NOUN_QUOTA, "pes", N_ ("Parallel Environments") },
  { HELM_NOUN_QUOTA, "exceptions", N_ ("Exceptions") },
};

HelmCaption
helm_setting_get_caption (const HelmSetting *setting)
{
  const char *section = "";

  for (guint i = 0; i < G_N_ELEMENTS (captions); i++)
    {
      if (captions[i].noun != setting->noun)
        continue;
      if (captions[i].section)
        section = _ (captions[i].section);
      if (g_str_equal (captions[i].name, setting->name))
        return (HelmCaption){ section, _ (captions[i].title), i };
    }
  return (HelmCaption){ _ ("Other"), setting->name, G_N_ELEMENTS (captions) };
}
