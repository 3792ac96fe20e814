/* The fields of each form, in Grid Engine 8.1.9's order. A fixed value is the nearest to what happens here.
 */
#include "config.h"

#include "cli/qconf/form.h"

static const char queue_fields[] =
    "hostlist\nseq_no\nload_thresholds\nsuspend_thresholds\nnsuspend\nsuspend_interval\npriority\n"
    "min_cpu_interval 00:05:00\nprocessors UNDEFINED\nqtype BATCH INTERACTIVE\nckpt_list\npe_list\nrerun\n"
    "slots\ntmpdir\nshell /bin/sh\nprolog\nepilog\nshell_start_mode unix_behavior\nstarter_method\n"
    "suspend_method\nresume_method\nterminate_method\nnotify\nowner_list\nuser_lists\nxuser_lists\n"
    "subordinate_list\ncomplex_values\nprojects\nxprojects\ncalendar\ninitial_state default\n"
    "s_rt\nh_rt\ns_cpu\nh_cpu\ns_fsize\nh_fsize\ns_data\nh_data\ns_stack\nh_stack\ns_core\nh_core\n"
    "s_rss\nh_rss\ns_vmem\nh_vmem";

static const char pe_fields[] =
    "slots\nuser_lists\nxuser_lists\nstart_proc_args\nstop_proc_args\nallocation_rule\ncontrol_slaves TRUE\n"
    "job_is_first_task\nurgency_slots min\naccounting_summary TRUE\nqsort_args";

static const char host_fields[] = "load_scaling\ncomplex_values\nload_values\nprocessors\nuser_lists\n"
                                  "xuser_lists\nprojects\nxprojects\nusage_scaling\nreport_variables";

static const char config_fields[] =
    "execd_spool_dir /var/tmp\nmailer none\nxterm none\nload_sensor none\nprolog none\nepilog none\n"
    "shell_start_mode unix_behavior\nlogin_shells none\nmin_uid 0\nmin_gid 0\nuser_lists none\n"
    "xuser_lists none\nprojects none\nxprojects none\nenforce_project\nenforce_user auto\n"
    "load_report_time 00:00:01\nmax_unheard 00:05:00\nreschedule_unknown 00:00:00\nloglevel log_warning\n"
    "administrator_mail none\nset_token_cmd none\npag_cmd none\ntoken_extend_time none\nshepherd_cmd none\n"
    "qmaster_params none\nexecd_params none\nreporting_params accounting=true reporting=false\n"
    "finished_jobs 500\ngid_range none\nqlogin_command builtin\nqlogin_daemon builtin\n"
    "rlogin_command builtin\nrlogin_daemon builtin\nrsh_command builtin\nrsh_daemon builtin\n"
    "max_aj_instances\nmax_aj_tasks\nmax_u_jobs\nmax_jobs\nauto_user_oticket 0\nauto_user_fshare 0\n"
    "auto_user_default_project none\nauto_user_delete_time 86400\ndelegated_file_staging false\n"
    "reprioritize 0\njsv_url none\njsv_allowed_mod none";

static const char scheduler_fields[] =
    "algorithm default\nschedule_interval 0:0:0\nmaxujobs\nqueue_sort_method\njob_load_adjustments\n"
    "load_adjustment_decay_time\nload_formula\nschedd_job_info true\nflush_submit_sec 0\nflush_finish_sec 0\n"
    "params none\nreprioritize_interval 0:0:0\nhalftime\n"
    "usage_weight_list cpu=1.000000,mem=0.000000,io=0.000000\ncompensation_factor 5.000000\n"
    "weight_user 0.250000\nweight_project 0.250000\nweight_department 0.250000\nweight_job 0.250000\n"
    "weight_tickets_functional 0\nweight_tickets_share 0\nshare_override_tickets TRUE\n"
    "share_functional_shares TRUE\nmax_functional_jobs_to_schedule 200\nreport_pjob_tickets TRUE\n"
    "max_pending_tasks_per_job 50\nhalflife_decay_list none\npolicy_hierarchy OFS\nweight_ticket 0.000000\n"
    "weight_waiting_time 0.000000\nweight_deadline 0.000000\nweight_urgency 0.000000\n"
    "weight_priority 1.000000\nmax_reservation 1\ndefault_duration INFINITY";

static const HelmForm forms[] = {
  { HELM_FORM_QUEUE, HELM_NOUN_QUEUE, "qname", 22, queue_fields, "cluster queue" },
  { HELM_FORM_PE, HELM_NOUN_PE, "pe_name", 19, pe_fields, "parallel environment",
    "is not a parallel environment" },
  { HELM_FORM_HOST, HELM_NOUN_HOST, "hostname", 22, host_fields, "exechost", "is not an execution host" },
  { HELM_FORM_GLOBAL_HOST, HELM_NOUN_CONFIG, "hostname", 22, host_fields, "exechost" },
  { HELM_FORM_HOSTGROUP, HELM_NOUN_HOSTGROUP, "group_name", 0, "hostlist", "host group" },
  { HELM_FORM_PROJECT, HELM_NOUN_PROJECT, "name", 0, "oticket 0\nfshare\nacl\nxacl", "project",
    "is not known as a project" },
  { HELM_FORM_USER, HELM_NOUN_USER, "name", 0, "oticket 0\nfshare\ndelete_time 0\ndefault_project", "user",
    "is not known as user" },
  { HELM_FORM_CALENDAR, HELM_NOUN_CALENDAR, "calendar_name", 17, "year\nweek", "calendar",
    "is not a calendar" },
  { HELM_FORM_USERSET, HELM_NOUN_USERSET, "name", 8, "type ACL\nfshare 0\noticket 0\nentries", "userset",
    "is not known as an access list" },
  { HELM_FORM_CONFIG, HELM_NOUN_CONFIG, NULL, 29, config_fields, "configuration" },
  { HELM_FORM_HOST_CONFIG, HELM_NOUN_HOST, NULL, 29, "load_sensor", "configuration",
    "is not an execution host" },
  { HELM_FORM_SCHEDULER, HELM_NOUN_CONFIG, NULL, 34, scheduler_fields, "scheduler configuration" },
  { HELM_FORM_NONE, HELM_N_NOUNS },
};

const HelmForm *
helm_form (HelmFormKind kind)
{
  return &forms[kind];
}

const HelmForm *
helm_form_for (const HelmForm *form, const char *name)
{
  gboolean global = g_ascii_strcasecmp (name, HELM_CONFIG_NAME) == 0;

  if (form->kind == HELM_FORM_HOST && global)
    return helm_form (HELM_FORM_GLOBAL_HOST);
  if (form->kind == HELM_FORM_CONFIG && !global)
    return helm_form (HELM_FORM_HOST_CONFIG);
  return form;
}
