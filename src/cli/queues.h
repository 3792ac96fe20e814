/* Queue instances, as qstat, qhost, qselect and others choose and describe them. */
#pragma once

#include "cli/cli.h"
#include "common/host.h"
#include "common/job.h"

/* The arguments of -q, -l, -pe and -qs, each of which may be NULL. */
typedef struct
{
  const char *queues;
  const char *resources;
  const char *pes;
  const char *states;
} HelmQueueFilter;

/* Rows for a table of HelmFlag. */
/* clang-format off */
#define HELM_QUEUE_FILTER_FLAGS(filter, users)                                                    \
  { "-l", "NAME=VALUE,...", &(filter).resources, "only queues that offer these resources" },      \
  { "-pe", "NAME,...", &(filter).pes, "only queues with one of these parallel environments" },    \
  { "-q", "QUEUE,...", &(filter).queues, "only these queues" },                                   \
  { "-qs", "{a|c|d|o|s|u|A|C|D|E|S}...", &(filter).states, "only queues in one of these states" }, \
  { "-U", "USER,...", &(users), "ignored: every user may use every queue" }
/* clang-format on */

gboolean helm_queue_filter_is_set (const HelmQueueFilter *filter);
/* The floating "filter" of a request, or NULL. It leaves out states, and a choice of several environments. */
GVariant *helm_queue_filter_pack (const HelmQueueFilter *filter);

typedef struct
{
  const HelmQueueRow *row;
  char *name;      /* QUEUE@HOST */
  char states[8];  /* Grid Engine's letters */
  GPtrArray *jobs; /* the HelmJobRow that were placed here */
} HelmInstance;

typedef struct
{
  GPtrArray *instances; /* by sequence number and name */
  GHashTable *by_name;
  GPtrArray *tables; /* the HelmTable that rows point into */
} HelmQueues;

HelmQueues *helm_queues_try_new (const HelmQueueFilter *filter, GError **error);
/* Dies if the master refuses the filter. */
HelmQueues *helm_queues_new (const HelmQueueFilter *filter);
void helm_queues_free (HelmQueues *self);

static inline HelmInstance *
helm_queues_get (const HelmQueues *self, guint index)
{
  return self->instances->pdata[index];
}

/* Adds a started job to those of its instances that are here, and says whether any is. */
gboolean helm_queues_place_job (HelmQueues *self, const HelmJobRow *job);

/* The slots that @job has in @instance. */
gint64 helm_job_slots_in (const HelmJobRow *job, const char *instance);
/* Whether @instance is where the job's script runs. */
gboolean helm_job_is_led_from (const HelmJobRow *job, const char *instance);
/* "0/3/16" */
char *helm_instance_show_slots (const HelmInstance *instance);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmQueues, helm_queues_free)
