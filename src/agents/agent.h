/* The agent: one for each grid on a host, which outlives its connections to the master. */
#pragma once

#include "agents/login.h"
#include "common/channel.h"

typedef struct HelmAttempts HelmAttempts;
typedef struct HelmLookout HelmLookout;
typedef struct HelmMonitor HelmMonitor;
typedef struct HelmRelay HelmRelay;

typedef struct
{
  const char *folder;
  char *name; /* the host's in the grid */
  char *grid;
  char *boot;
  gint64 open_files; /* the soft limit that the agent was started with */

  HelmChannel *master; /* NULL while there is none */
  guint connection;    /* counts them, so that a late reply never goes to the wrong one */
  gboolean greeted;    /* the master's hello has been answered */

  HelmLogin *login;
  HelmAttempts *attempts;
  HelmMonitor *monitor;
  HelmLookout *lookout;
  HelmRelay *relay;
} HelmAgent;

/* A request of the master's that is answered later. */
typedef struct
{
  HelmAgent *agent;
  guint connection;
  guint32 serial;
} HelmRequest;

HelmRequest helm_agent_defer (HelmAgent *self, const HelmMessage *message);
/* Sends @error if there is one, and else @body. */
void helm_request_answer (const HelmRequest *request, GVariant *body, const GError *error);

/* Drops the message if there is no master. */
void helm_agent_send (HelmAgent *self, const char *kind, GVariant *body);

/* Accepts connections from this user's processes. */
typedef void (*HelmAcceptFunc) (HelmChannel *channel, gpointer user_data);
gboolean helm_agent_listen (HelmAgent *self, const char *name, HelmAcceptFunc on_accept, gpointer user_data,
                            GError **error);

/* The role "serve FOLDER". */
int helm_agent_main (char **arguments);
