/* A host of the grid: its connection, which it keeps up by itself, and what its agent has reported. */
#pragma once

#include "backend/hosts/connection.h"
#include "backend/jobs/job.h"

#define HELM_N_FAILURE_COUNTS 12

typedef struct
{
  gint64 span; /* which twelfth of an hour */
  gint64 n;
} HelmFailureCount;

typedef struct
{
  char *fault;  /* what jobs have shown, or NULL */
  char *health; /* what the health check says, or NULL */
  guint wait_s;
  guint ticks_to_probe;
  HelmFailureCount failures[HELM_N_FAILURE_COUNTS];
} HelmQuarantine;

typedef struct
{
  HelmGrid *grid;
  char *name;
  HelmHostFacts *facts; /* the last known, or NULL */
  GHashTable *attempts; /* those with a part here that is not gone */

  HelmConnection *connection;
  gboolean up;         /* greeted, compared and sampled */
  gboolean connecting; /* not up, and not yet known to be down */
  char *trouble;       /* why it is down */
  guint silent_ticks;
  gsize unread_bytes; /* of a message under way, at the last tick */
  guint retry_id;
  guint retry_ms;

  gint64 clock_ms; /* its own, in its last sample */
  guint unrenewed_ticks;

  HelmQuarantine quarantine;
  char *disabled_by;
  gint64 disabled_ms;
  gint64 reclaimed_ms; /* on the steady clock, since when its owner has it; or 0 */

  gboolean leaving; /* its agent is to quit */
  gboolean dismissed;
  guint removal_ticks;
  HelmRequest *removal;

  char *sensor_problem;
  HelmSeries *series;
} HelmHost;

void helm_hosts_load (HelmGrid *grid);
void helm_hosts_connect (HelmGrid *grid);
void helm_hosts_reconfigure (HelmGrid *grid);
void helm_hosts_tick (HelmGrid *grid);
/* By any name that the catalog knows it under. */
HelmHost *helm_hosts_find (HelmGrid *grid, const char *name, GError **error);
/* NULL if the host has been removed. */
HelmHost *helm_hosts_find_for_part (HelmGrid *grid, const HelmAttempt *attempt, guint part);
/* One that holds a part of @attempt and is known to be unreachable, or NULL. */
const HelmHost *helm_hosts_find_lost (HelmGrid *grid, const HelmAttempt *attempt);
/* By name. */
GPtrArray *helm_hosts_list (HelmGrid *grid);

/* Joins the grid's hosts, unconnected. Its object must be in the catalog. */
HelmHost *helm_host_new (HelmGrid *grid, const char *name);
void helm_host_free (HelmHost *self);

const HelmObject *helm_host_get_object (const HelmHost *self);
gboolean helm_host_is_local (const HelmHost *self);
/* Tells the scheduler and the clients that its state has changed. */
void helm_host_announce (HelmHost *self);
/* Call when its object, or the grid's, has changed. */
void helm_host_reconfigure (HelmHost *self);

void helm_host_connect (HelmHost *self);
/* Drops the connection and makes no other, because someone else is about to. */
void helm_host_stand_by (HelmHost *self);
/* Takes over a connection that has just been greeted. */
void helm_host_adopt (HelmHost *self, HelmConnection *connection, const HelmHostFacts *facts,
                      const char *const *keys);
/* Has the agent end its jobs and quit, now or as soon as it connects. */
void helm_host_dismiss (HelmHost *self);

/* @self may be NULL. Without a connection a message is dropped, and a call fails at once. */
gboolean helm_host_is_connected (const HelmHost *self);
void helm_host_send (HelmHost *self, const char *kind, GVariant *body);
void helm_host_call (HelmHost *self, const char *kind, GVariant *body, HelmReplyFunc on_reply,
                     gpointer user_data);
