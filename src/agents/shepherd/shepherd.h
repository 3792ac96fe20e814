/* A shepherd runs one attempt at a time for the agent, and outlives it. docs/agent.md has their messages. */
#pragma once

#include "agents/shepherd/spares.h"
#include "agents/site.h"
#include "common/channel.h"

typedef struct HelmShare HelmShare;

typedef struct
{
  const char *agent_folder;
  const char *name;
  char *folder; /* its own, for the job's script and host files */
  char *cgroup; /* the one that it may make groups in, or NULL */
  HelmSite *site;
  HelmChannel *agent; /* NULL while there is none */
  gboolean linked;    /* the agent has a master */
  HelmShare *share;   /* NULL while idle */
  HelmSpares spares;
  GMainLoop *loop;
} HelmShepherd;

/* Drops the message if there is no agent. */
void helm_shepherd_send (HelmShepherd *self, const char *kind, GVariant *body);
/* Frees the share, whose result has been recorded and sent. */
void helm_shepherd_release (HelmShepherd *self);

/* Whether a successor of the agent has connected and is yet to be accepted. */
gboolean helm_shepherd_has_new_agent (void);

/* The role "shepherd FOLDER NAME", with a listening socket as standard input. */
int helm_shepherd_main (char **arguments);
