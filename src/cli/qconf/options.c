/* qconf's command line. Several options may follow each other, and all are checked before the first acts. */
#include "config.h"

#include "cli/commands.h"
#include "cli/fairness/commands.h"
#include "cli/qconf/qconf.h"
#include "cli/shared/qconf-roles.h"
#include "common/attachment.h"
#include "common/paths.h"
#include "common/submit/options.h"

typedef struct
{
  const char *name;
  const char *usage; /* a word for each argument; "[" marks an optional one and "..." any number more */
  gboolean (*run) (const HelmQconfCall *call);
  HelmFormKind form;
  const char *help;
} Option;

static gboolean show_help (const HelmQconfCall *call);
static gboolean show_nothing (const HelmQconfCall *call);

#define ATTRIBUTE "obj_nm attr_nm val obj_id..."
#define ATTRIBUTE_FILE "obj_nm fname obj_id..."

static const Option options[] = {
  { "-sql", "", helm_qconf_show_names, HELM_FORM_QUEUE, "list the queues" },
  { "-sq", "[wc_queue_list]", helm_qconf_show_queues, HELM_FORM_QUEUE, "show queues or their instances" },
  { "-aq", "[queue]", helm_qconf_edit, HELM_FORM_QUEUE, "add a queue in the editor" },
  { "-Aq", "fname", helm_qconf_load, HELM_FORM_QUEUE, "add the queue in a file" },
  { "-mq", "queue", helm_qconf_edit, HELM_FORM_QUEUE, "edit a queue" },
  { "-Mq", "fname", helm_qconf_load, HELM_FORM_QUEUE, "change a queue to match a file" },
  { "-dq", "wc_queue_list", helm_qconf_delete, HELM_FORM_QUEUE, "remove queues" },

  { "-spl", "", helm_qconf_show_names, HELM_FORM_PE, "list the parallel environments" },
  { "-sp", "pe", helm_qconf_show, HELM_FORM_PE, "show one" },
  { "-ap", "pe", helm_qconf_edit, HELM_FORM_PE, "add one in the editor" },
  { "-Ap", "fname", helm_qconf_load, HELM_FORM_PE, "add the one in a file" },
  { "-mp", "pe", helm_qconf_edit, HELM_FORM_PE, "edit one" },
  { "-Mp", "fname", helm_qconf_load, HELM_FORM_PE, "change one to match a file" },
  { "-dp", "pe", helm_qconf_delete, HELM_FORM_PE, "remove one" },

  { "-sc", "", helm_qconf_show_complexes, HELM_FORM_NONE, "show the table of complexes (resources)" },
  { "-mc", "", helm_qconf_edit_complexes, HELM_FORM_NONE, "edit that table" },
  { "-Mc", "fname", helm_qconf_load_complexes, HELM_FORM_NONE, "replace that table with a file" },

  { "-sel", "", helm_qconf_show_hosts, HELM_FORM_HOST, "list the execution hosts" },
  { "-se", "host", helm_qconf_show, HELM_FORM_HOST, "show a host, or the grid's resources for \"global\"" },
  { "-ae", "[host]", helm_qconf_edit, HELM_FORM_HOST, "describe a host in the editor, and add it over SSH" },
  { "-Ae", "fname", helm_qconf_load, HELM_FORM_HOST, "add the host in a file over SSH" },
  { "-me", "host", helm_qconf_edit, HELM_FORM_HOST, "edit a host" },
  { "-Me", "fname", helm_qconf_load, HELM_FORM_HOST, "change a host to match a file" },
  { "-de", "host_list", helm_qconf_delete_exec_hosts, HELM_FORM_HOST, "remove hosts on which no job runs" },

  { "-shgrpl", "", helm_qconf_show_names, HELM_FORM_HOSTGROUP, "list the host groups" },
  { "-shgrp", "group", helm_qconf_show, HELM_FORM_HOSTGROUP, "show a group" },
  { "-shgrp_tree", "group", helm_qconf_show_group, HELM_FORM_HOSTGROUP, "show it with the groups inside" },
  { "-shgrp_resolved", "group", helm_qconf_show_group, HELM_FORM_HOSTGROUP, "show all its hosts in a line" },
  { "-ahgrp", "group", helm_qconf_edit, HELM_FORM_HOSTGROUP, "add a group in the editor" },
  { "-Ahgrp", "fname", helm_qconf_load, HELM_FORM_HOSTGROUP, "add the group in a file" },
  { "-mhgrp", "group", helm_qconf_edit, HELM_FORM_HOSTGROUP, "edit a group" },
  { "-Mhgrp", "fname", helm_qconf_load, HELM_FORM_HOSTGROUP, "change a group to match a file" },
  { "-dhgrp", "group", helm_qconf_delete, HELM_FORM_HOSTGROUP, "remove a group" },

  { "-sprjl", "", helm_qconf_show_names, HELM_FORM_PROJECT, "list the projects" },
  { "-sprj", "project", helm_qconf_show, HELM_FORM_PROJECT, "show a project" },
  { "-aprj", "", helm_qconf_edit, HELM_FORM_PROJECT, "add a project in the editor" },
  { "-Aprj", "fname", helm_qconf_load, HELM_FORM_PROJECT, "add the project in a file" },
  { "-mprj", "project", helm_qconf_edit, HELM_FORM_PROJECT, "edit a project" },
  { "-Mprj", "fname", helm_qconf_load, HELM_FORM_PROJECT, "change a project to match a file" },
  { "-dprj", "project_list", helm_qconf_delete, HELM_FORM_PROJECT, "remove projects" },

  { "-suserl", "", helm_qconf_show_names, HELM_FORM_USER,
    "list the users who have shares or a default project" },
  { "-suser", "user_list", helm_qconf_show, HELM_FORM_USER, "show such entries" },
  { "-auser", "", helm_qconf_edit, HELM_FORM_USER, "add one in the editor" },
  { "-Auser", "fname", helm_qconf_load, HELM_FORM_USER, "add the one in a file" },
  { "-muser", "user", helm_qconf_edit, HELM_FORM_USER, "edit one" },
  { "-Muser", "fname", helm_qconf_load, HELM_FORM_USER, "change one to match a file" },
  { "-duser", "user_list", helm_qconf_delete, HELM_FORM_USER, "remove such entries" },

  { "-srqsl", "", helm_qconf_show_quota_names, HELM_FORM_NONE, "list the resource quota sets" },
  { "-srqs", "[rqs_list]", helm_qconf_show_quotas, HELM_FORM_NONE, "show some or all of them" },
  { "-arqs", "[rqs_list]", helm_qconf_edit_quotas, HELM_FORM_NONE, "add sets in the editor" },
  { "-Arqs", "fname", helm_qconf_load_quotas, HELM_FORM_NONE, "add the sets in a file" },
  { "-mrqs", "[rqs_list]", helm_qconf_edit_quotas, HELM_FORM_NONE, "edit some or all" },
  { "-Mrqs", "fname [rqs_list]", helm_qconf_load_quotas, HELM_FORM_NONE,
    "replace some or all with those in a file" },
  { "-drqs", "rqs_list", helm_qconf_delete_quotas, HELM_FORM_NONE, "remove sets" },

  { "-sstree", "", helm_qconf_show_share_tree, HELM_FORM_NONE, "show the shares as a share tree" },
  { "-sst", "", helm_qconf_show_share_tree, HELM_FORM_NONE, "the same, indented" },
  { "-astree", "", helm_qconf_edit_share_tree, HELM_FORM_NONE, "the same as -mstree" },
  { "-Astree", "fname", helm_qconf_load_share_tree, HELM_FORM_NONE, "the same as -Mstree" },
  { "-mstree", "", helm_qconf_edit_share_tree, HELM_FORM_NONE, "edit the tree, and turn fair share on" },
  { "-Mstree", "fname", helm_qconf_load_share_tree, HELM_FORM_NONE, "load the tree, and turn fair share on" },
  { "-dstree", "", helm_qconf_delete_share_tree, HELM_FORM_NONE, "drop all shares, and turn fair share off" },
  { "-sstnode", "node_path_list", helm_qconf_handle_share_nodes, HELM_FORM_NONE, "show the shares of nodes" },
  { "-astnode", "node_shares_list", helm_qconf_handle_share_nodes, HELM_FORM_NONE,
    "add nodes, as in /ana=200" },
  { "-mstnode", "node_shares_list", helm_qconf_handle_share_nodes, HELM_FORM_NONE, "change their shares" },
  { "-dstnode", "node_path_list", helm_qconf_handle_share_nodes, HELM_FORM_NONE, "remove nodes" },
  { "-clearusage", "[user_list]", helm_qconf_clear_usage, HELM_FORM_NONE,
    "forget the past use of some or all users" },

  { "-scall", "", helm_qconf_show_names, HELM_FORM_CALENDAR, "list the calendars" },
  { "-scal", "calendar", helm_qconf_show, HELM_FORM_CALENDAR, "show a calendar" },
  { "-acal", "calendar", helm_qconf_edit, HELM_FORM_CALENDAR, "add a calendar in the editor" },
  { "-Acal", "fname", helm_qconf_load, HELM_FORM_CALENDAR, "add the calendar in a file" },
  { "-mcal", "calendar", helm_qconf_edit, HELM_FORM_CALENDAR, "edit a calendar" },
  { "-Mcal", "fname", helm_qconf_load, HELM_FORM_CALENDAR, "change a calendar to match a file" },
  { "-dcal", "calendar_list", helm_qconf_delete, HELM_FORM_CALENDAR, "remove calendars" },

  { "-sconfl", "", helm_qconf_show_names, HELM_FORM_CONFIG, "list the hosts that have a load sensor" },
  { "-sconf", "[host_list]", helm_qconf_show, HELM_FORM_CONFIG, "show the grid's or hosts' configuration" },
  { "-aconf", "host_list", helm_qconf_edit, HELM_FORM_CONFIG, "the same as -mconf" },
  { "-Aconf", "file_list", helm_qconf_load, HELM_FORM_CONFIG, "the same as -Mconf" },
  { "-mconf", "[host_list]", helm_qconf_edit, HELM_FORM_CONFIG, "edit the grid's or hosts' configuration" },
  { "-Mconf", "file_list", helm_qconf_load, HELM_FORM_CONFIG, "load files named \"global\" or after hosts" },
  { "-dconf", "host_list", helm_qconf_delete, HELM_FORM_CONFIG, "take away hosts' load sensors" },
  { "-ssconf", "", helm_qconf_show, HELM_FORM_SCHEDULER, "show the scheduler's configuration" },
  { "-msconf", "", helm_qconf_edit, HELM_FORM_SCHEDULER, "edit it" },
  { "-Msconf", "fname", helm_qconf_load, HELM_FORM_SCHEDULER, "change it to match a file" },

  { "-aattr", ATTRIBUTE, helm_qconf_change_attribute, HELM_FORM_NONE,
    "add to a list of a queue, exechost, pe or hostgroup" },
  { "-mattr", ATTRIBUTE, helm_qconf_change_attribute, HELM_FORM_NONE, "set a value, or an item of a list" },
  { "-rattr", ATTRIBUTE, helm_qconf_change_attribute, HELM_FORM_NONE, "set a whole list" },
  { "-dattr", ATTRIBUTE, helm_qconf_change_attribute, HELM_FORM_NONE, "take an item out of a list" },
  { "-Aattr", ATTRIBUTE_FILE, helm_qconf_change_attribute, HELM_FORM_NONE, "-aattr for each line of a file" },
  { "-Mattr", ATTRIBUTE_FILE, helm_qconf_change_attribute, HELM_FORM_NONE, "-mattr for each line of a file" },
  { "-Rattr", ATTRIBUTE_FILE, helm_qconf_change_attribute, HELM_FORM_NONE, "-rattr for each line of a file" },
  { "-Dattr", ATTRIBUTE_FILE, helm_qconf_change_attribute, HELM_FORM_NONE, "-dattr for each line of a file" },
  { "-purge", "queue slots queue@host", helm_qconf_purge, HELM_FORM_NONE,
    "drop a host's own number of slots" },
  { "-sobjl", "obj_nm attr_nm pattern", helm_qconf_show_matches, HELM_FORM_NONE,
    "list each queue or exechost with such a value" },

  { "-sul", "", helm_qconf_show_names, HELM_FORM_USERSET, "list the access lists" },
  { "-su", "listname_list", helm_qconf_show, HELM_FORM_USERSET, "show access lists" },
  { "-au", "user_list listname_list", helm_qconf_change_members, HELM_FORM_USERSET,
    "add users or @groups to them" },
  { "-du", "user_list listname_list", helm_qconf_change_members, HELM_FORM_USERSET, "take them out" },
  { "-Au", "fname", helm_qconf_load, HELM_FORM_USERSET, "add the access list in a file" },
  { "-mu", "listname_list", helm_qconf_edit, HELM_FORM_USERSET, "edit access lists" },
  { "-Mu", "fname", helm_qconf_load, HELM_FORM_USERSET, "change one to match a file" },
  { "-dul", "listname_list", helm_qconf_delete, HELM_FORM_USERSET, "remove access lists" },

  { "-sm", "", helm_qconf_show_people, HELM_FORM_NONE, "list the managers" },
  { "-am", "user_list", helm_qconf_change_people, HELM_FORM_NONE, "add managers" },
  { "-dm", "user_list", helm_qconf_change_people, HELM_FORM_NONE, "remove managers" },
  { "-so", "", helm_qconf_show_people, HELM_FORM_NONE, "list the operators" },
  { "-ao", "user_list", helm_qconf_change_people, HELM_FORM_NONE, "add operators" },
  { "-do", "user_list", helm_qconf_change_people, HELM_FORM_NONE, "remove operators" },
  { "-ss", "", helm_qconf_show_hosts, HELM_FORM_HOST, "list the submit hosts" },
  { "-as", "host_list", helm_qconf_change_hosts, HELM_FORM_HOST, "add submit hosts" },
  { "-ds", "host_list", helm_qconf_change_hosts, HELM_FORM_HOST, "take that role away" },
  { "-sh", "", helm_qconf_show_hosts, HELM_FORM_HOST, "list the administrative hosts" },
  { "-ah", "host_list", helm_qconf_change_hosts, HELM_FORM_HOST, "add administrative hosts" },
  { "-dh", "host_list", helm_qconf_change_hosts, HELM_FORM_HOST, "take that role away" },

  { "-sss", "", helm_qconf_show_master, HELM_FORM_NONE, "show the master's host" },
  { "-secl", "", helm_qconf_show_master, HELM_FORM_NONE, "show the scheduler as an event client" },
  { "-sds", "", helm_qconf_show_master, HELM_FORM_NONE, "show detached settings: there are none" },
  { "-help", "", show_help, HELM_FORM_NONE, "show this text" },

  /* Lists of things that do not exist here. The text is Grid Engine's answer when it has none. */
  { "-sckptl", "", show_nothing, HELM_FORM_NONE, "no ckpt interface definition defined" },
  { 0 },
};

static const struct
{
  const char *names;
  const char *why;
} refusals[] = {
  { "-sckpt -ackpt -Ackpt -mckpt -Mckpt -dckpt", "there is no checkpointing" },
  { "-rsstnode -bonsai", "use -sst or \"gridhelmctl share list\"" },
  { "-km -ks -kt -ke -kej -kec", "use \"gridhelmctl stop\" or \"gridhelmctl host remove\"" },
  { "-cq", "use \"qdel -f\"" },
  { "-tsm", "\"gridhelmctl job show\" tells why a job waits" },
};

static const Option *
find_option (const char *name)
{
  for (const Option *option = options; option->name; option++)
    if (g_str_equal (option->name, name))
      return option;
  return NULL;
}

static gboolean
show_help (const HelmQconfCall *call)
{
  g_autoptr (GString) help = g_string_new (NULL);

  helm_help_begin (help, "qconf", NULL);
  for (const Option *option = options; option->run != show_nothing; option++)
    helm_help_add (help, option->name, *option->usage ? option->usage : NULL, option->help);
  fputs (help->str, stdout);
  return TRUE;
}

static gboolean
show_nothing (const HelmQconfCall *call)
{
  g_variant_unref (helm_cli_call ("status", NULL)); /* a missing master must not look like an empty list */
  return helm_qconf_complain ("%s", find_option (call->option)->help);
}

static gboolean
refuse (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (refusals); i++)
    {
      g_auto (GStrv) names = helm_split_list (refusals[i].names);

      if (g_strv_contains (helm_strv (names), name))
        return helm_qconf_complain ("error: the option \"%s\" is not supported: %s", name, refusals[i].why);
    }
  helm_qconf_complain ("error: invalid option argument \"%s\"", name);
  return helm_qconf_complain ("Usage: qconf -help");
}

/* Moves the option's arguments from *@words to @args. */
static gboolean
take_arguments (const Option *option, char ***words, GPtrArray *args)
{
  g_auto (GStrv) wanted = helm_split_list (option->usage);
  guint n_needed = g_strv_length (wanted) - (strchr (option->usage, '[') != NULL);
  guint n_most = g_str_has_suffix (option->usage, "...") ? G_MAXUINT : g_strv_length (wanted);

  while (**words && ***words && args->len < n_most && (args->len < n_needed || ***words != '-'))
    g_ptr_array_add (args, *(*words)++);
  return args->len >= n_needed ||
         helm_qconf_complain ("error: no option argument provided to \"%s\"; it takes %s", option->name,
                              option->usage);
}

/* Of an attached cluster only some names are known, and any setting that was shown would be made up. */
static gboolean
suits_grid (const Option *option)
{
  static const char *const known[] = { "-help", "-sel", "-spl", "-sql", NULL };
  g_autofree char *folder = helm_grid_folder (NULL);
  g_autoptr (HelmAttachment) attachment = folder ? helm_attachment_load (folder, NULL) : NULL;

  return !attachment || g_strv_contains (known, option->name) ||
         helm_qconf_complain ("error: \"%s\" is not for an attached cluster; use the cluster's own commands",
                              option->name);
}

static gboolean
walk (char **words, gboolean act)
{
  gboolean ok = TRUE;

  while (*words)
    {
      const Option *option = find_option (g_str_equal (*words, "--help") ? "-help" : *words);
      g_autoptr (GPtrArray) args = g_ptr_array_new_null_terminated (1, NULL, TRUE);

      if (!option)
        return refuse (*words);
      words++;
      if (!take_arguments (option, &words, args) || !suits_grid (option))
        return FALSE;
      if (act)
        ok &= option->run (
            &(HelmQconfCall){ option->name, helm_form (option->form), (const char *const *) args->pdata });
    }
  return ok;
}

int
helm_qconf_main (int argc, char **argv)
{
  if (argc < 2)
    show_help (NULL);
  return argc >= 2 && walk (argv + 1, FALSE) && walk (argv + 1, TRUE) ? EXIT_SUCCESS : EXIT_FAILURE;
}
