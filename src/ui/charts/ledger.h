/* The attempts that ran in the last while, by host, kept current while a widget is in sight. Emits "changed".
 * Records come a page at a time and only once, and are kept small, since there may be a million. */
#pragma once

#include "ui/charts/painter.h"
#include "ui/model/grid-model.h"

#define HELM_TYPE_LEDGER (helm_ledger_get_type ())
G_DECLARE_FINAL_TYPE (HelmLedger, helm_ledger, HELM, LEDGER, GObject)

/* One attempt's time on one host. */
typedef struct
{
  gint64 id;
  gint64 started_ms;
  gint64 ended_ms; /* the span's end while it runs */
  const char *name;
  const char *owner; /* equal owners have equal pointers, and so have projects */
  const char *project;
  guint32 task;
  guint32 slots;
  float cpu_s;  /* the attempt's, divided by slots */
  guint8 state; /* HelmJobState */
  guint8 lead;  /* set on one of an attempt's hosts */
} HelmStay;

/* @host is NULL for all. */
HelmLedger *helm_ledger_new (HelmGridModel *grid, gpointer widget, const char *host, gint64 span_ms);
void helm_ledger_set_span (HelmLedger *self, gint64 span_ms);
HelmSpan helm_ledger_get_span (HelmLedger *self);
/* Whether the whole span has come. */
gboolean helm_ledger_is_loaded (HelmLedger *self);

/* The borrowed names of the hosts that have stays, in order. */
GPtrArray *helm_ledger_list_hosts (HelmLedger *self);
/* As the attempts ended, with running ones last. They are valid until the next "changed". */
const HelmStay *helm_ledger_get_stays (HelmLedger *self, const char *host, guint *n_stays);

/* "42.7 primes" */
char *helm_stay_describe_job (const HelmStay *self);

/* Orders an array of names as helm_compare_names () does. */
int helm_compare_name_pointers (gconstpointer a, gconstpointer b);
