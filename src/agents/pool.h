/* The agent's shepherds: started on demand, reused, retired when idle, and found again after a restart. */
#pragma once

#include "agents/agent.h"

typedef struct HelmPool HelmPool;

/* The agent's end of one shepherd. */
typedef struct
{
  HelmPool *pool;
  char *name;
  HelmChannel *channel;
  gpointer attempt; /* NULL while idle */
  gboolean adopted; /* perhaps of an older build, and so not reused */
  guint site_generation;
  guint site_connection;
  gint64 idle_since_us;
} HelmWorker;

typedef void (*HelmWorkerMessageFunc) (gpointer attempt, const HelmMessage *message);
/* The worker is freed when this returns. */
typedef void (*HelmWorkerLostFunc) (gpointer attempt);

/* Connects to the shepherds that an earlier agent left. */
HelmPool *helm_pool_new (HelmAgent *agent, HelmWorkerMessageFunc on_message, HelmWorkerLostFunc on_lost);
HelmWorker *helm_pool_find (HelmPool *self, const char *name);
/* Lets go of all that have no attempt. */
void helm_pool_retire_idle (HelmPool *self);
void helm_pool_set_linked (HelmPool *self, gboolean linked);

/* A shepherd that has the current site. */
HelmWorker *helm_pool_take (HelmPool *self, gpointer attempt, GError **error);
void helm_pool_give_back (HelmWorker *worker);

/* Blocks until the shepherd and its guard have both gone, and removes their folder. */
void helm_wait_for_shepherd_sync (const char *agent_folder, const char *name);
