#include "config.h"

#include "cli/cli.h"
#include "cli/qacct-file.h"
#include "common/accounting-line.h"
#include "common/quantity.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#define MAX_LINE_BYTES 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLOCK_BYTES 512
/* Far above any real value, and small enough to be scaled as an integer. */
#define MAX_NUMBER 1e15

typedef struct
{
  char *fields[HELM_ACCT_N_FIELDS];
  gboolean damaged;
} Line;

static double
get_real (Line *line, HelmAcctField field)
{
  double number;

  if (helm_parse_number (line->fields[field], &number) && fabs (number) < MAX_NUMBER)
    return number;
  line->damaged = TRUE;
  return 0;
}

static gint64
get_int (Line *line, HelmAcctField field)
{
  return (gint64) get_real (line, field);
}

static char *
get_text (Line *line, HelmAcctField field)
{
  return g_str_equal (line->fields[field], "NONE") ? (char *) "" : line->fields[field];
}

static const char *
name_failure (gint64 code)
{
  switch (code)
    {
    case HELM_FAILED_BEFORE_JOB:
      return "assumedly before job";
    case HELM_FAILED_NO_RESULT:
      return "before writing exit_status";
    case HELM_FAILED_RESCHEDULING:
      return "rescheduling";
    case HELM_FAILED_OPENING_FILE:
      return "opening input/output file";
    case HELM_FAILED_NO_SHELL:
      return "searching requested shell";
    case HELM_FAILED_CHANGING_FOLDER:
      return "changing into working directory";
    case HELM_FAILED_APPLICATION_ERROR:
      return "application error returned";
    case HELM_FAILED_LIMIT:
      return "qmaster enforced h_rt, h_cpu, or h_vmem limit";
    case HELM_FAILED_AFTER_JOB:
      return "assumedly after job";
    default:
      return "";
    }
}

/* The hard requests come before any soft ones. */
static char *
dup_resources (const char *category)
{
  g_auto (GStrv) words = g_strsplit (category, " ", -1);

  for (char **word = words; *word && !g_str_equal (*word, "-soft"); word++)
    if (g_str_equal (*word, "-l") && word[1])
      return g_strdup (word[1]);
  return g_strdup ("");
}

static HelmAccount
read_account (Line *line)
{
  gint64 failed = get_int (line, HELM_ACCT_FAILED);
  gint64 status = get_int (line, HELM_ACCT_EXIT_STATUS);

  return (HelmAccount){
    .id = get_int (line, HELM_ACCT_ID),
    .tasks = get_int (line, HELM_ACCT_TASK) > 0 ? line->fields[HELM_ACCT_TASK] : (char *) "",
    .name = get_text (line, HELM_ACCT_NAME),
    .owner = get_text (line, HELM_ACCT_OWNER),
    .group = get_text (line, HELM_ACCT_GROUP),
    .project = get_text (line, HELM_ACCT_PROJECT),
    .account = get_text (line, HELM_ACCT_ACCOUNT),
    .queue = get_text (line, HELM_ACCT_QUEUE),
    .hosts = get_text (line, HELM_ACCT_HOST),
    .pe = get_text (line, HELM_ACCT_PE),
    .slots = get_int (line, HELM_ACCT_SLOTS),
    .priority = get_int (line, HELM_ACCT_PRIORITY),
    .submitted_ms = get_int (line, HELM_ACCT_SUBMITTED) * 1000,
    .started_ms = get_int (line, HELM_ACCT_STARTED) * 1000,
    .ended_ms = get_int (line, HELM_ACCT_ENDED) * 1000,
    .state = failed || status ? HELM_JOB_FAILED : HELM_JOB_DONE,
    .failed = failed,
    .reason = (char *) name_failure (failed),
    .exit_status = status,
    .signal = status > 128 && status < 128 + 32 ? status - 128 : 0,
    .user_s = get_real (line, HELM_ACCT_USER_TIME),
    .system_s = get_real (line, HELM_ACCT_SYSTEM_TIME),
    .peak_bytes = get_int (line, HELM_ACCT_PEAK_KIB) * 1024,
    .read_bytes = get_int (line, HELM_ACCT_BLOCKS_READ) * BLOCK_BYTES,
    .written_bytes = get_int (line, HELM_ACCT_BLOCKS_WRITTEN) * BLOCK_BYTES,
    .minor_faults = get_int (line, HELM_ACCT_MINOR_FAULTS),
    .major_faults = get_int (line, HELM_ACCT_MAJOR_FAULTS),
    .voluntary_switches = get_int (line, HELM_ACCT_VOLUNTARY_SWITCHES),
    .involuntary_switches = get_int (line, HELM_ACCT_INVOLUNTARY_SWITCHES),
  };
}

static gboolean
take_line (Line *line, HelmChargeFunc take, gpointer user_data)
{
  HelmAccount account = read_account (line);
  g_autofree char *resources = dup_resources (get_text (line, HELM_ACCT_CATEGORY));
  g_autofree char *allotment =
      g_strconcat (account.queue, "@", account.hosts, "=", line->fields[HELM_ACCT_SLOTS], NULL);
  HelmCharge charge = {
    .account = &account,
    .department = get_text (line, HELM_ACCT_DEPARTMENT),
    .category = line->fields[HELM_ACCT_CATEGORY],
    .wallclock_s = get_int (line, HELM_ACCT_WALLCLOCK),
    .cpu_s = get_real (line, HELM_ACCT_CPU),
    .memory_gb_s = get_real (line, HELM_ACCT_MEMORY),
    .io_gb = get_real (line, HELM_ACCT_IO),
    .io_wait_s = get_real (line, HELM_ACCT_IO_WAIT),
    .virtual_bytes = get_real (line, HELM_ACCT_VIRTUAL_BYTES),
    .reservation = get_int (line, HELM_ACCT_RESERVATION),
    .reserved_ms = get_int (line, HELM_ACCT_RESERVED) * 1000,
  };

  account.resources = resources;
  account.allotment = allotment;
  if (!line->damaged)
    take (&charge, user_data);
  return !line->damaged;
}

void
helm_read_accounting_file (const char *path, HelmChargeFunc take, gpointer user_data)
{
  FILE *file = g_str_equal (path, "-") ? stdin : fopen (path, "re");
  g_autofree char *buffer = g_malloc0 (MAX_LINE_BYTES + 2);
  gsize n_good = 0, n_bad = 0, first_bad = 0;

  for (gsize number = 1; file && fgets (buffer, MAX_LINE_BYTES + 2, file); number++)
    {
      char *text = g_str_has_prefix (buffer, BYTE_ORDER_MARK) ? buffer + strlen (BYTE_ORDER_MARK) : buffer;
      Line line = { 0 };

      if (!*buffer || buffer[MAX_LINE_BYTES])
        helm_cli_die ("%s:%zu: this is no accounting file: the line is binary or longer than %d KiB", path,
                      number, MAX_LINE_BYTES >> 10);
      if (strchr (g_strstrip (text), '\r'))
        helm_cli_die ("%s:%zu: lines must end in line feeds, and not in carriage returns alone", path,
                      number);
      if (!*text || *text == '#')
        continue;
      if (helm_accounting_line_split (text, line.fields) && take_line (&line, take, user_data))
        n_good++;
      else if (n_bad++ == 0)
        first_bad = number;
    }
  if (!file || ferror (file))
    helm_cli_die ("%s: %s", path, g_strerror (errno));
  if (file != stdin)
    (void) fclose (file);
  if (n_bad > 0 && n_good == 0)
    helm_cli_die ("%s:%zu: this is no accounting file of Grid Engine 8.1, whose lines have %d fields", path,
                  first_bad, HELM_ACCT_N_FIELDS);
  if (n_bad > 0)
    helm_cli_warn ("%s:%zu: this line is damaged and is left out (%zu in all)", path, first_bad, n_bad);
}
