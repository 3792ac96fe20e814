/* stage list, fetch and discard: files on their way, and results that the master keeps. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/staging.h"
#include "common/quantity.h"
#include "common/staging/delivery.h"

#include <errno.h>
#include <glib/gi18n-lib.h>

#define PATIENCE_S 30

static GVariant *
ask (gint64 id)
{
  return helm_cli_call ("stage-list", helm_dict_new ("id", g_variant_new_int64 (id), NULL));
}

static char *
format_job (gint64 id, gint64 task)
{
  return task ? g_strdup_printf ("%ld.%ld", (long) id, (long) task) : g_strdup_printf ("%ld", (long) id);
}

static json_t *
parcel_to_json (const HelmRecordType *type, gconstpointer record)
{
  const HelmParcel *parcel = record;

  return json_pack ("{sI sI so so sI sb so}", "id", (json_int_t) parcel->id, "task",
                    (json_int_t) parcel->task, "host", helm_json_text (parcel->host), "folder",
                    helm_json_text (parcel->folder), "bytes", (json_int_t) parcel->n_bytes, "kept",
                    parcel->state == HELM_PARCEL_KEPT, "reason", helm_json_text (parcel->problem));
}

static void
print_sheet (const HelmTable *transfers, const HelmTable *parcels)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("JOB"), _ ("HOST"), _ ("SIZE"), _ ("STATE"), NULL);

  for (gsize i = 0; i < transfers->n_rows; i++)
    {
      const HelmTransfer *transfer = helm_table_row (transfers, HelmTransfer, i);

      helm_sheet_take (sheet, format_job (transfer->id, transfer->task));
      helm_sheet_add (sheet, transfer->host);
      helm_sheet_take (sheet, helm_format_memory ((double) transfer->total_bytes));
      helm_sheet_add (sheet, transfer->reason);
    }
  for (gsize i = 0; i < parcels->n_rows; i++)
    {
      const HelmParcel *parcel = helm_table_row (parcels, HelmParcel, i);

      helm_sheet_take (sheet, format_job (parcel->id, parcel->task));
      helm_sheet_add (sheet, parcel->host);
      helm_sheet_take (sheet, helm_format_memory ((double) parcel->n_bytes));
      helm_sheet_add (sheet, *parcel->problem ? parcel->problem : _ ("Putting its results in place."));
    }
  helm_sheet_finish (sheet);
}

int
helm_ctl_stage_list (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = ask (0);
  g_autoptr (HelmTable) transfers = helm_cli_table (reply, "transfers", helm_transfer_type ());
  g_autoptr (HelmTable) parcels = helm_cli_table (reply, "parcels", helm_parcel_type ());

  if (line->options[HELM_CTL_JSON])
    helm_json_print (
        json_pack ("{so so}", "transfers",
                   helm_json_from_table (transfers, helm_transfer_type (), helm_json_from_record), "results",
                   helm_json_from_table (parcels, helm_parcel_type (), parcel_to_json)));
  else if (transfers->n_rows + parcels->n_rows > 0)
    print_sheet (transfers, parcels);
  else
    puts (_ ("Nothing is being copied, and the master keeps no results of yours."));
  return EXIT_SUCCESS;
}

static int
for_each_parcel (const HelmCtlLine *line,
                 gboolean (*settle) (const HelmCtlLine *, const HelmParcel *, GError **))
{
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (HelmTable) parcels = NULL;
  int status = EXIT_SUCCESS;
  gboolean found = FALSE;
  gint64 id, task;

  helm_ctl_read_job (line->args[0], &id, &task);
  reply = ask (id);
  parcels = helm_cli_table (reply, "parcels", helm_parcel_type ());
  for (gsize i = 0; i < parcels->n_rows; i++)
    {
      const HelmParcel *parcel = helm_table_row (parcels, HelmParcel, i);
      g_autoptr (GError) error = NULL;

      if (task && parcel->task != task)
        continue;
      found = TRUE;
      if (settle (line, parcel, &error))
        continue;
      helm_cli_warn ("%s", error->message);
      status = EXIT_FAILURE;
    }
  if (!found)
    helm_cli_die (_ ("The master keeps no results of job %s for you"), line->args[0]);
  return status;
}

static gboolean
fetch (const HelmCtlLine *line, const HelmParcel *parcel, GError **error)
{
  g_auto (HelmCarrier) carrier = { .mode = HELM_CONNECT_START,
                                   .patience_s = PATIENCE_S,
                                   .on_progress = helm_cli_show_progress,
                                   .user_data = _ ("Fetching the results") };
  gboolean delivered = helm_deliver (&carrier, parcel->name, line->args[1], error);

  helm_cli_clear_progress ();
  return delivered;
}

int
helm_ctl_stage_fetch (const HelmCtlLine *line)
{
  if (line->args[1] && g_mkdir_with_parents (line->args[1], 0777) < 0)
    helm_cli_die ("%s: %s", line->args[1], g_strerror (errno));
  return for_each_parcel (line, fetch);
}

static gboolean
discard (const HelmCtlLine *line, const HelmParcel *parcel, GError **error)
{
  g_autoptr (GVariant) reply = helm_cli_try (
      "stage-settle", helm_dict_new ("name", helm_variant_new_text (parcel->name), NULL), error);

  return reply != NULL;
}

int
helm_ctl_stage_discard (const HelmCtlLine *line)
{
  return for_each_parcel (line, discard);
}
