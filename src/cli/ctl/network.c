/* network probe, show and forget, and the parts of the map one by one. */
#include "config.h"

#include "cli/ctl/network.h"
#include "cli/ctl/output.h"
#include "common/job.h"
#include "common/network.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <stdio.h>

/* How often --wait looks for something to say. The end is noticed at once. */
#define PROGRESS_MS 1000

/* NULL if the line names none. */
static GStrv
dup_hosts (const HelmCtlLine *line)
{
  HelmCtlLine about_hosts = *line;

  about_hosts.noun = HELM_NOUN_HOST;
  return line->args[0] ? helm_ctl_dup_names (&about_hosts) : NULL;
}

static GVariant *
call_about_hosts (const char *kind, const HelmCtlLine *line)
{
  g_auto (GStrv) hosts = dup_hosts (line);

  return helm_cli_call (kind, helm_dict_new ("hosts", helm_variant_new_texts (helm_strv (hosts)), NULL));
}

static void
print_line (const char *text)
{
  g_autofree char *safe = helm_printable (text);

  puts (safe);
}

/* Pairs */

static json_t *
points_to_json (const char *text)
{
  g_autoptr (GArray) points = helm_points_parse (text, "point");
  json_t *json = json_array ();

  for (guint i = 0; i < points->len; i++)
    {
      HelmPoint point = g_array_index (points, HelmPoint, i);

      json_array_append_new (json,
                             json_pack ("{sosf}", "bytes", helm_json_number (point.x), "seconds", point.y));
    }
  return json;
}

static json_t *
pair_to_json (const HelmRecordType *type, gconstpointer record)
{
  const HelmPair *pair = record;
  json_t *json = helm_json_from_record (type, pair);
  gboolean failed = pair->state == HELM_LINK_FAILED;

  json_object_set_new (json, "state", json_string (helm_link_state_name (pair->state)));
  json_object_set_new (json, "latency_us", helm_json_number (failed ? NAN : pair->latency_us));
  json_object_set_new (json, "bandwidth_bytes_per_s",
                       helm_json_number (failed ? NAN : round (pair->bandwidth_bytes_per_s)));
  json_object_set_new (json, "points", points_to_json (pair->points));
  return json;
}

static json_t *
pairs_to_json (const HelmTable *pairs)
{
  return helm_json_from_table (pairs, helm_pair_type (), pair_to_json);
}

static void
print_pairs (const HelmTable *pairs)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("FROM"), _ ("TO"), _ ("LATENCY"), _ ("BANDWIDTH"), _ ("STATE"),
                                            _ ("PROBED"), NULL);

  for (gsize i = 0; i < pairs->n_rows; i++)
    {
      const HelmPair *pair = helm_table_row (pairs, HelmPair, i);
      gboolean failed = pair->state == HELM_LINK_FAILED;

      helm_sheet_add (sheet, pair->from);
      helm_sheet_add (sheet, pair->to);
      helm_sheet_take (sheet, failed ? g_strdup ("") : helm_format_delay (pair->latency_us * 1e-6));
      helm_sheet_take (sheet, failed ? g_strdup ("") : helm_format_bandwidth (pair->bandwidth_bytes_per_s));
      helm_sheet_add (sheet, helm_link_state_name (pair->state));
      helm_sheet_take (sheet, helm_format_moment (pair->probed_ms));
    }
  helm_sheet_finish (sheet);
}

/* Problems */

static json_t *
problem_to_json (const HelmRecordType *type, gconstpointer record)
{
  const HelmLinkProblem *problem = record;
  g_auto (GStrv) hosts = helm_split_list (problem->hosts);
  json_t *json = helm_json_from_record (type, problem);

  json_object_set_new (json, "state", json_string (helm_link_state_name (problem->state)));
  json_object_set_new (json, "hosts", helm_json_texts (helm_strv (hosts)));
  return json;
}

static json_t *
problems_to_json (const HelmTable *problems)
{
  return helm_json_from_table (problems, helm_link_problem_type (), problem_to_json);
}

static void
print_problems (const HelmTable *problems)
{
  if (problems->n_rows == 0)
    puts (_ ("No link is known to be slow or to have failed."));
  for (gsize i = 0; i < problems->n_rows; i++)
    {
      const HelmLinkProblem *problem = helm_table_row (problems, HelmLinkProblem, i);
      g_autofree char *evidence = g_strconcat ("  ", problem->evidence, NULL);
      g_autofree char *advice =
          g_strdup_printf (_ ("  To keep jobs off it: gridhelmctl host disable %s"), problem->hosts);

      print_line (problem->summary);
      if (*problem->evidence)
        print_line (evidence);
      if (*problem->hosts && !strchr (problem->hosts, ','))
        print_line (advice);
    }
}

/* Groups */

static json_t *
groups_to_json (const HelmTable *members)
{
  json_t *groups = json_array ();

  for (gsize i = 0; i < members->n_rows; i++)
    {
      const HelmMember *member = helm_table_row (members, HelmMember, i);

      if (member->group < 1 || member->group > (gint64) members->n_rows)
        continue;
      while ((gint64) json_array_size (groups) < member->group)
        json_array_append_new (groups,
                               json_pack ("{sis[]}", "group", (int) json_array_size (groups) + 1, "hosts"));
      json_array_append_new (json_object_get (json_array_get (groups, member->group - 1), "hosts"),
                             helm_json_text (member->host));
    }
  return groups;
}

static void
print_groups (const HelmTable *members)
{
  g_autoptr (json_t) groups = groups_to_json (members);
  HelmSheet *sheet = helm_sheet_new_titled (_ ("GROUP"), _ ("CLOSE HOSTS"), NULL);

  for (gsize i = 0; i < json_array_size (groups); i++)
    {
      helm_sheet_add_int (sheet, (gint64) i + 1);
      helm_sheet_add_json (sheet, json_object_get (json_array_get (groups, i), "hosts"));
    }
  for (gsize i = 0; i < members->n_rows; i++)
    {
      const HelmMember *member = helm_table_row (members, HelmMember, i);

      if (!*member->reason)
        continue;
      helm_sheet_add (sheet, "");
      helm_sheet_take (sheet, g_strdup_printf ("%s: %s", member->host, member->reason));
    }
  helm_sheet_finish (sheet);
}

/* Shared links and broadcasts */

static json_t *
sharing_to_json (const HelmTable *rows)
{
  return helm_json_from_table (rows, helm_sharing_type (), helm_json_from_record);
}

static void
print_sharing (const HelmTable *rows)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("TRIAL"), _ ("FROM"), _ ("TO"), _ ("ALONE"), _ ("TOGETHER"),
                                            _ ("SHARED"), NULL);

  for (gsize i = 0; i < rows->n_rows; i++)
    {
      const HelmSharing *row = helm_table_row (rows, HelmSharing, i);

      helm_sheet_add_int (sheet, row->trial);
      helm_sheet_add (sheet, row->from);
      helm_sheet_add (sheet, row->to);
      helm_sheet_take (sheet, helm_format_bandwidth (row->alone_bytes_per_s));
      helm_sheet_take (sheet, helm_format_bandwidth (row->together_bytes_per_s));
      helm_sheet_add (sheet, row->shared ? _ ("yes") : _ ("no"));
    }
  helm_sheet_finish (sheet);
}

static json_t *
broadcasts_to_json (const HelmTable *rows)
{
  return helm_json_from_table (rows, helm_broadcast_type (), helm_json_from_record);
}

static void
print_broadcasts (const HelmTable *rows)
{
  HelmSheet *sheet =
      helm_sheet_new_titled (_ ("RANKS"), _ ("BYTES"), "MPI_Bcast", _ ("FLAT TREE"), _ ("BINOMIAL TREE"),
                             _ ("SCATTER-ALLGATHER"), _ ("NEAREST"), NULL);

  for (gsize i = 0; i < rows->n_rows; i++)
    {
      const HelmBroadcast *row = helm_table_row (rows, HelmBroadcast, i);

      helm_sheet_add_int (sheet, row->ranks);
      helm_sheet_add_int (sheet, row->bytes);
      helm_sheet_take (sheet, helm_format_delay (row->seconds));
      helm_sheet_take (sheet, helm_format_delay (row->flat_tree_s));
      helm_sheet_take (sheet, helm_format_delay (row->binomial_tree_s));
      helm_sheet_take (sheet, helm_format_delay (row->scatter_allgather_s));
      helm_sheet_add (sheet, row->nearest);
    }
  helm_sheet_finish (sheet);
}

/* Commands */

typedef struct
{
  const char *verb;
  const char *key;
  const HelmRecordType *(*get_type) (void);
  json_t *(*to_json) (const HelmTable *rows);
  void (*print) (const HelmTable *rows);
  const char *absence; /* why there may be no rows */
} Part;

enum
{
  PAIRS,
  GROUPS,
  PROBLEMS,
};

static const Part parts[] = {
  [PAIRS] = { "show", "pairs", helm_pair_type, pairs_to_json, print_pairs,
              N_ ("The network has not been probed. Try “gridhelmctl network probe --wait”.") },
  [GROUPS] = { "groups", "members", helm_member_type, groups_to_json, print_groups },
  [PROBLEMS] = { "problems", "problems", helm_link_problem_type, problems_to_json, print_problems },
  { "shared", "sharing", helm_sharing_type, sharing_to_json, print_sharing,
    N_ ("Finding shared links takes a probe of at least four hosts that reach each other.") },
  { "broadcast", "broadcasts", helm_broadcast_type, broadcasts_to_json, print_broadcasts,
    N_ ("Timing a broadcast takes a probe of at least three hosts that reach each other.") },
};

/* Returns whether it has rows. */
static gboolean
report_part (const Part *part, GVariant *map, const HelmCtlLine *line)
{
  g_autoptr (HelmTable) rows = helm_cli_table (map, part->key, part->get_type ());

  if (line->options[HELM_CTL_JSON])
    helm_json_print (part->to_json (rows));
  else if (rows->n_rows == 0 && part->absence)
    puts (_ (part->absence));
  else
    part->print (rows);
  return rows->n_rows > 0;
}

int
helm_ctl_network_part (const HelmCtlLine *line)
{
  g_autoptr (GVariant) map = helm_cli_call ("network-show", NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    if (g_str_equal (parts[i].verb, line->verb))
      report_part (&parts[i], map, line);
  return EXIT_SUCCESS;
}

int
helm_ctl_network_show (const HelmCtlLine *line)
{
  g_autoptr (GVariant) map = call_about_hosts ("network-show", line);
  g_autoptr (HelmProbe) probe = helm_cli_record (map, "probe", helm_probe_type ());

  if (probe->progress && !line->options[HELM_CTL_JSON])
    print_line (probe->progress);
  if (!report_part (&parts[PAIRS], map, line) || line->options[HELM_CTL_JSON])
    return EXIT_SUCCESS;
  for (int i = GROUPS; i <= PROBLEMS; i++)
    {
      putchar ('\n');
      report_part (&parts[i], map, line);
    }
  return EXIT_SUCCESS;
}

typedef struct
{
  HelmJobRow *row; /* once the job has ended */
  char *said;
} Wait;

static void
on_job_ended (GVariant *reply, const GError *error, gpointer data)
{
  Wait *wait = data;

  if (error)
    helm_cli_fail (error);
  wait->row = helm_cli_record (reply, "row", helm_job_row_type ());
}

static void
on_progress (GVariant *reply, const GError *error, gpointer data)
{
  Wait *wait = data;
  g_autoptr (HelmProbe) probe = reply ? helm_cli_record (reply, "probe", helm_probe_type ()) : NULL;

  if (!probe || !probe->active || !probe->progress || g_strcmp0 (probe->progress, wait->said) == 0)
    return;
  /* Where nobody watches, only a wait is worth a line. */
  if (probe->waits || isatty (STDERR_FILENO))
    helm_cli_warn ("%s", probe->progress);
  g_free (wait->said);
  wait->said = g_steal_pointer (&probe->progress);
}

static gboolean
ask_for_progress (gpointer wait)
{
  helm_channel_call (helm_cli_connect (HELM_CONNECT_START), "network-show",
                     helm_dict_new ("brief", g_variant_new_boolean (TRUE), NULL), on_progress, wait);
  return G_SOURCE_CONTINUE;
}

static HelmJobRow *
wait_for_job (gint64 id)
{
  HelmChannel *channel = helm_cli_connect (HELM_CONNECT_START);
  Wait wait = { 0 };
  guint timer = g_timeout_add (PROGRESS_MS, ask_for_progress, &wait);

  helm_channel_attach (channel, NULL, NULL, NULL);
  helm_channel_call (channel, "job-wait", helm_dict_new ("id", g_variant_new_int64 (id), NULL), on_job_ended,
                     &wait);
  while (!wait.row)
    g_main_context_iteration (NULL, TRUE);
  g_source_remove (timer);
  helm_cli_disconnect ();
  g_free (wait.said);
  return wait.row;
}

int
helm_ctl_network_probe (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = call_about_hosts ("network-probe", line);
  gint64 id = helm_dict_get_int (reply, "id");
  g_autoptr (HelmJobRow) row = line->options[HELM_CTL_WAIT] ? wait_for_job (id) : NULL;

  if (row && row->state != HELM_JOB_DONE)
    helm_cli_die (_ ("The probe, job %ld, did not finish. %s"), (long) id, helm_or_empty (row->reason));
  if (row)
    return helm_ctl_network_show (line);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_pack ("{sI}", "job", (json_int_t) id));
  else
    printf (_ ("The probe is job %ld. “gridhelmctl network show” tells how far it has got.\n"), (long) id);
  return EXIT_SUCCESS;
}

int
helm_ctl_network_forget (const HelmCtlLine *line)
{
  g_variant_unref (call_about_hosts ("network-forget", line));
  return EXIT_SUCCESS;
}
