#include "config.h"

#include "common/text.h"
#include "ui/charts/ledger.h"
#include "ui/charts/refresher.h"

#define BUSY_DELAY_MS 1000
#define MAX_DELAY_MS 60000
#define N_STEPS_A_SPAN 300
#define RECORDS_A_PAGE 4000

typedef struct
{
  GArray *stays;
  guint n_ended; /* the rest run, and are replaced with each reply */
} Shelf;

struct _HelmLedger
{
  GObject parent_instance;
  HelmGridModel *grid;
  HelmRefresher *refresher;
  GCancellable *cancellable; /* while a request is out */
  char *host;
  gint64 span_ms;
  gint64 until_ms;
  gint64 last_number;
  gboolean loaded;
  GHashTable *shelves; /* host name → Shelf */
  GStringChunk *strings;
};

G_DEFINE_FINAL_TYPE (HelmLedger, helm_ledger, G_TYPE_OBJECT)

static guint changed_signal;

static void
shelf_free (gpointer data)
{
  g_autofree Shelf *shelf = data;

  g_array_unref (shelf->stays);
}

static void
shelve (HelmLedger *self, const char *host, const HelmStay *stay, gboolean ended)
{
  Shelf *shelf = g_hash_table_lookup (self->shelves, host);

  if (!shelf)
    {
      shelf = g_new0 (Shelf, 1);
      shelf->stays = g_array_new (FALSE, FALSE, sizeof (HelmStay));
      g_hash_table_insert (self->shelves, g_strdup (host), shelf);
    }
  g_array_insert_vals (shelf->stays, ended ? shelf->n_ended++ : shelf->stays->len, stay, 1);
}

static void
add_account (HelmLedger *self, const HelmAccount *account)
{
  g_autofree char *allotment = g_strdup (account->allotment);
  gboolean ended = account->number > 0;
  char *rest = allotment, *share;
  HelmStay stay = {
    .id = account->id,
    .started_ms = account->started_ms,
    .ended_ms = MAX (ended ? account->ended_ms : self->until_ms, account->started_ms),
    .name = g_string_chunk_insert_const (self->strings, account->name),
    .owner = g_string_chunk_insert_const (self->strings, account->owner),
    .project = g_string_chunk_insert_const (self->strings, account->project),
    .task = (guint32) g_ascii_strtoull (account->tasks, NULL, 10),
    .state = ended ? (guint8) account->state : HELM_JOB_RUNNING,
    .lead = TRUE,
  };

  /* Each share is QUEUE@HOST=SLOTS. */
  while (account->started_ms > 0 && (share = strsep (&rest, ",")))
    {
      char *host = strchr (share, '@');
      char *slots = host ? strrchr (host, '=') : NULL;

      if (!slots)
        continue;
      *slots = '\0';
      stay.slots = (guint32) g_ascii_strtoull (slots + 1, NULL, 10);
      stay.cpu_s =
          (float) ((account->user_s + account->system_s) * stay.slots / (double) MAX (account->slots, 1));
      shelve (self, host + 1, &stay, ended);
      stay.lead = FALSE;
    }
}

/* Drops what ran, and what has left the span. */
static gboolean
tidy_shelf (gpointer host, gpointer data, gpointer ledger)
{
  gint64 since_ms = helm_ledger_get_span (ledger).since_ms;
  Shelf *shelf = data;
  guint n_old = 0;

  while (n_old < shelf->n_ended && g_array_index (shelf->stays, HelmStay, n_old).ended_ms < since_ms)
    n_old++;
  g_array_remove_range (g_array_set_size (shelf->stays, shelf->n_ended), 0, n_old);
  shelf->n_ended -= n_old;
  return shelf->n_ended == 0;
}

static void
on_accounts (GVariant *body, const GError *error, gpointer data)
{
  HelmLedger *self = data;
  g_autoptr (HelmTable) table = body ? helm_table_new (body, "accounts", helm_account_type (), NULL) : NULL;
  gboolean more = table && helm_dict_get_bool (body, "more");

  g_clear_object (&self->cancellable);
  helm_refresher_request (self->refresher,
                          more ? 0 : CLAMP (self->span_ms / N_STEPS_A_SPAN, BUSY_DELAY_MS, MAX_DELAY_MS));
  if (!table)
    return;
  self->until_ms = g_get_real_time () / 1000;
  g_hash_table_foreach_remove (self->shelves, tidy_shelf, self);
  for (gsize i = 0; i < table->n_rows; i++)
    {
      add_account (self, helm_table_row (table, HelmAccount, i));
      self->last_number = MAX (self->last_number, helm_table_row (table, HelmAccount, i)->number);
    }
  self->loaded = !more;
  g_signal_emit (self, changed_signal, 0);
}

static void
fetch (gpointer data)
{
  HelmLedger *self = data;

  if (self->cancellable)
    return;
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "account-list",
                    helm_dict_new ("host", helm_variant_new_text (self->host), "ended_since_ms",
                                   g_variant_new_int64 (g_get_real_time () / 1000 - self->span_ms), "after",
                                   g_variant_new_int64 (self->last_number), "limit",
                                   g_variant_new_int64 (RECORDS_A_PAGE), "running",
                                   g_variant_new_boolean (TRUE), NULL),
                    helm_cancel_and_renew (&self->cancellable), on_accounts, self);
}

static void
on_jobs_changed (HelmLedger *self)
{
  helm_refresher_request (self->refresher, BUSY_DELAY_MS);
}

static void
start_over (HelmLedger *self)
{
  helm_cancel (&self->cancellable);
  g_hash_table_remove_all (self->shelves);
  /* Unlike clearing, this also forgets which strings the chunk held. */
  g_clear_pointer (&self->strings, g_string_chunk_free);
  self->strings = g_string_chunk_new (4096);
  self->until_ms = g_get_real_time () / 1000;
  self->last_number = 0;
  self->loaded = FALSE;
  helm_refresher_request (self->refresher, 0);
  g_signal_emit (self, changed_signal, 0);
}

void
helm_ledger_set_span (HelmLedger *self, gint64 span_ms)
{
  self->span_ms = span_ms;
  start_over (self);
}

HelmLedger *
helm_ledger_new (HelmGridModel *grid, gpointer widget, const char *host, gint64 span_ms)
{
  HelmLedger *self = g_object_new (HELM_TYPE_LEDGER, NULL);

  self->grid = g_object_ref (grid);
  self->host = g_strdup (host);
  self->refresher = helm_refresher_new (widget, fetch, self);
  g_signal_connect_object (grid, "jobs-changed", G_CALLBACK (on_jobs_changed), self, G_CONNECT_SWAPPED);
  /* The master may have been restored from a backup, with other numbers. */
  g_signal_connect_object (helm_grid_model_get_uplink (grid), "event::snapshot", G_CALLBACK (start_over),
                           self, G_CONNECT_SWAPPED);
  helm_ledger_set_span (self, span_ms);
  return self;
}

HelmSpan
helm_ledger_get_span (HelmLedger *self)
{
  return (HelmSpan){ self->until_ms - self->span_ms, self->until_ms };
}

gboolean
helm_ledger_is_loaded (HelmLedger *self)
{
  return self->loaded;
}

int
helm_compare_name_pointers (gconstpointer a, gconstpointer b)
{
  return helm_compare_names (*(const char *const *) a, *(const char *const *) b);
}

GPtrArray *
helm_ledger_list_hosts (HelmLedger *self)
{
  GPtrArray *hosts = g_ptr_array_new ();
  GHashTableIter iter;
  gpointer host;

  g_hash_table_iter_init (&iter, self->shelves);
  while (g_hash_table_iter_next (&iter, &host, NULL))
    g_ptr_array_add (hosts, host);
  g_ptr_array_sort (hosts, helm_compare_name_pointers);
  return hosts;
}

const HelmStay *
helm_ledger_get_stays (HelmLedger *self, const char *host, guint *n_stays)
{
  const Shelf *shelf = g_hash_table_lookup (self->shelves, host);

  *n_stays = shelf ? shelf->stays->len : 0;
  return shelf ? (const HelmStay *) shelf->stays->data : NULL;
}

char *
helm_stay_describe_job (const HelmStay *self)
{
  return self->task ? g_strdup_printf ("%" G_GINT64_FORMAT ".%u %s", self->id, self->task, self->name)
                    : g_strdup_printf ("%" G_GINT64_FORMAT " %s", self->id, self->name);
}

static void
helm_ledger_finalize (GObject *object)
{
  HelmLedger *self = HELM_LEDGER (object);

  helm_cancel (&self->cancellable);
  helm_refresher_free (self->refresher);
  g_hash_table_unref (self->shelves);
  g_string_chunk_free (self->strings);
  g_object_unref (self->grid);
  g_free (self->host);
  G_OBJECT_CLASS (helm_ledger_parent_class)->finalize (object);
}

static void
helm_ledger_class_init (HelmLedgerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_ledger_finalize;
  changed_signal =
      g_signal_new ("changed", HELM_TYPE_LEDGER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
helm_ledger_init (HelmLedger *self)
{
  self->shelves = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, shelf_free);
}
