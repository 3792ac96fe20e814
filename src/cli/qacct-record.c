#include "config.h"

#include "cli/job-facts.h"
#include "cli/output.h"
#include "cli/qacct-record.h"

#define LABEL_WIDTH 13
#define BLOCK_BYTES 512

char *
helm_account_dup_host (const HelmAccount *account)
{
  return *account->hosts ? g_strndup (account->hosts, strcspn (account->hosts, ",")) : g_strdup ("UNKNOWN");
}

HelmCharge
helm_account_get_charge (const HelmAccount *account)
{
  return (HelmCharge){
    .account = account,
    .department = "defaultdepartment",
    .wallclock_s = account->started_ms ? MAX (account->ended_ms - account->started_ms + 500, 0) / 1000 : 0,
    .cpu_s = helm_account_get_cpu (account),
    .memory_gb_s = helm_account_get_memory (account),
    .io_gb = helm_account_get_io (account),
    .virtual_bytes = (double) account->peak_bytes,
  };
}

static void
print_text (const char *label, const char *text, const char *otherwise)
{
  helm_print_field (LABEL_WIDTH, label, "%-20s", *text ? text : otherwise);
}

static void
print_int (const char *label, gint64 number)
{
  printf ("%-*s%-20" G_GINT64_FORMAT "\n", LABEL_WIDTH, label, number);
}

static void
print_time (const char *label, gint64 time_ms)
{
  printf ("%-*s%s\n", LABEL_WIDTH, label, time_ms ? helm_show_time (time_ms, HELM_TIME_LONG) : "-/-");
}

static void
print_seconds (const char *label, double seconds)
{
  printf ("%-*s%.3fs\n", LABEL_WIDTH, label, seconds);
}

static void
print_bytes (const char *label, double bytes, const char *unit)
{
  g_autofree char *shown = helm_show_bytes (bytes, 3);

  printf ("%-*s%s%s\n", LABEL_WIDTH, label, shown, unit);
}

/* A job that never ran has no exit status, but clients read a number and take 0 for success. */
static void
print_outcome (const HelmAccount *account)
{
  gboolean never_ran = account->exit_status == HELM_NO_EXIT_STATUS;
  int failed = never_ran && !account->failed ? HELM_FAILED_BEFORE_JOB : (int) account->failed;

  helm_print_field (LABEL_WIDTH, "failed", "%-3d %s %s", failed, failed && *account->reason ? ":" : "",
                    failed ? account->reason : "");
  printf ("%-*s%-20d", LABEL_WIDTH, "exit_status", never_ran ? 1 : (int) account->exit_status);
  if (account->signal)
    printf (" (%s)", helm_or_empty (sigdescr_np ((int) account->signal)));
  putchar ('\n');
}

static void
print_usage (const HelmCharge *charge)
{
  const HelmAccount *account = charge->account;

  printf ("ru_wallclock %" G_GINT64_FORMAT "s\n", charge->wallclock_s);
  print_seconds ("ru_utime", account->user_s);
  print_seconds ("ru_stime", account->system_s);
  print_bytes ("ru_maxrss", (double) account->peak_bytes, "B");
  fputs ("ru_ixrss     0.000B\nru_ismrss    0.000B\nru_idrss     0.000B\nru_isrss     0.000B\n", stdout);
  print_int ("ru_minflt", account->minor_faults);
  print_int ("ru_majflt", account->major_faults);
  print_int ("ru_nswap", 0);
  print_int ("ru_inblock", account->read_bytes / BLOCK_BYTES);
  print_int ("ru_oublock", account->written_bytes / BLOCK_BYTES);
  print_int ("ru_msgsnd", 0);
  print_int ("ru_msgrcv", 0);
  print_int ("ru_nsignals", 0);
  print_int ("ru_nvcsw", account->voluntary_switches);
  print_int ("ru_nivcsw", account->involuntary_switches);
  print_seconds ("cpu", charge->cpu_s);
  print_bytes ("mem", charge->memory_gb_s * (1 << 30), "Bs");
  print_bytes ("io", charge->io_gb * (1 << 30), "B");
  print_seconds ("iow", charge->io_wait_s);
  print_bytes ("maxvmem", charge->virtual_bytes, "B");
}

static void
print_category (const HelmAccount *account)
{
  g_auto (GStrv) requests = helm_split_list (account->resources);
  g_auto (GStrv) shown = helm_show_requests (requests);
  g_autofree char *resources = g_strjoinv (",", shown);
  g_autoptr (GString) category = g_string_new (NULL);

  if (*resources)
    g_string_append_printf (category, " -l %s", resources);
  if (*account->pe)
    g_string_append_printf (category, " -pe %s %d", account->pe, (int) account->slots);
  helm_print_field (LABEL_WIDTH, "category", "%s", category->len > 0 ? category->str + 1 : "NONE");
}

void
helm_print_charge (const HelmCharge *charge, gint64 task)
{
  const HelmAccount *account = charge->account;
  g_autofree char *host = helm_account_dup_host (account);

  fputs (HELM_RECORD_RULE, stdout);
  print_text ("qname", account->queue, "UNKNOWN");
  print_text ("hostname", host, NULL);
  print_text ("group", account->group, "UNKNOWN");
  print_text ("owner", account->owner, "UNKNOWN");
  print_text ("project", account->project, "NONE");
  print_text ("department", charge->department, "NONE");
  print_text ("jobname", account->name, "NONE");
  print_int ("jobnumber", account->id);
  if (task)
    print_int ("taskid", task);
  else
    puts ("taskid       undefined");
  print_text ("account", account->account, "sge");
  print_int ("priority", account->priority);
  print_time ("qsub_time", account->submitted_ms);
  print_time ("start_time", account->started_ms);
  print_time ("end_time", account->ended_ms);
  print_text ("granted_pe", account->pe, "NONE");
  print_int ("slots", account->slots);
  print_outcome (account);
  print_usage (charge);
  if (charge->reservation)
    {
      print_int ("arid", charge->reservation);
      print_time ("ar_sub_time", charge->reserved_ms);
    }
  else
    fputs ("arid         undefined\nar_sub_time  undefined\n", stdout);
  if (charge->category)
    helm_print_text_field (LABEL_WIDTH, "category", charge->category);
  else
    print_category (account);
}
