#include "config.h"

#include "backend/engines/listing.h"
#include "backend/engines/selection.h"
#include "backend/grid.h"
#include "backend/store/records.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_FINISHED_LISTED 100000
#define FINISHED_IN_SNAPSHOT 500
#define MAX_ATTEMPTS_IN_REPLY 100000
#define ACCOUNTS_PER_REPLY 20000
#define MAX_LOG_LISTED 20000

GVariant *
helm_fail_unknown_job (gint64 id, GError **error)
{
  helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no job %ld"), (long) id);
  return NULL;
}

void
helm_list_finished (HelmStore *store, const HelmRequest *request, GStrv users, HelmTableBuilder *rows)
{
  gint64 limit = MIN (helm_dict_get_int (request->body, "finished"), MAX_FINISHED_LISTED);
  g_autoptr (GPtrArray) finished = limit > 0 ? helm_store_load_outcomes (store, limit) : NULL;

  for (guint i = finished ? finished->len : 0; i-- > 0;)
    if (helm_owner_matches (((const HelmJobRow *) finished->pdata[i])->owner, users, request->session))
      helm_table_builder_add (rows, finished->pdata[i]);
}

void
helm_list_last_finished (HelmStore *store, HelmTableBuilder *rows)
{
  g_autoptr (GPtrArray) finished = helm_store_load_outcomes (store, FINISHED_IN_SNAPSHOT);

  for (guint i = finished->len; i-- > 0;)
    helm_table_builder_add (rows, finished->pdata[i]);
}

GVariant *
helm_pack_job_end (HelmStore *store, const HelmJobRow *row)
{
  HelmTableBuilder *attempts = helm_table_builder_new (helm_account_type ());

  helm_store_list_attempts (store, row->id, MAX_ATTEMPTS_IN_REPLY, TRUE, attempts);
  return helm_dict_new ("row", helm_job_row_pack (row), "attempts", helm_table_builder_end (attempts), NULL);
}

GVariant *
helm_list_accounts (HelmStore *store, const HelmRequest *request, HelmRunningFunc add_running,
                    gpointer engine)
{
  const char *target = helm_dict_get_text (request->body, "target");
  const char *host = helm_dict_get_text (request->body, "host");
  gint64 limit = helm_dict_get_int (request->body, "limit");
  HelmAccountFilter filter = {
    .since_ms = helm_dict_get_int (request->body, "since_ms"),
    .until_ms = helm_dict_get_int (request->body, "until_ms"),
    .ended_since_ms = helm_dict_get_int (request->body, "ended_since_ms"),
    .host = helm_is_empty (host) ? NULL : host,
    .after = helm_dict_get_int (request->body, "after"),
    .limit = limit > 0 ? MIN (limit, ACCOUNTS_PER_REPLY) : ACCOUNTS_PER_REPLY,
  };
  HelmTableBuilder *rows = helm_table_builder_new (helm_account_type ());
  gboolean more;

  if (!helm_is_empty (target) && !helm_parse_int (target, 1, G_MAXINT64, &filter.id))
    filter.pattern = target;
  more = helm_store_list_accounts (store, &filter, rows);
  if (!more && helm_dict_get_bool (request->body, "running"))
    add_running (engine, &filter, rows);
  return helm_dict_new ("accounts", helm_table_builder_end (rows), "more", g_variant_new_boolean (more),
                        NULL);
}

GVariant *
helm_list_log (HelmStore *store, const HelmRequest *request)
{
  const char *host = helm_dict_get_text (request->body, "host");
  gint64 limit = helm_dict_get_int (request->body, "limit");
  HelmTableBuilder *rows = helm_table_builder_new (helm_log_entry_type ());

  helm_store_list_log (store, helm_is_empty (host) ? NULL : host, helm_dict_get_int (request->body, "after"),
                       limit > 0 ? MIN (limit, MAX_LOG_LISTED) : MAX_LOG_LISTED, rows);
  return helm_dict_new ("entries", helm_table_builder_end (rows), NULL);
}

GVariant *
helm_list_series (const HelmSeries *series, const HelmRequest *request)
{
  gint64 span_ms = helm_dict_get_int (request->body, "span_ms");
  gint64 now_ms = helm_now_ms ();

  return helm_series_pack (series,
                           span_ms > 0 ? now_ms - span_ms : helm_dict_get_int (request->body, "since_ms"),
                           helm_dict_get_int (request->body, "until_ms"), now_ms);
}
