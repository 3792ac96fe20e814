/* How the console and the commands reach their master. */
#pragma once

#include "common/channel.h"

/* Set in every job: the socket of the host's agent, which relays to the master. */
#define HELM_AGENT_SOCKET_VARIABLE "GRIDHELM_AGENT_SOCKET"

typedef enum
{
  HELM_CONNECT_ONLY,
  HELM_CONNECT_START,      /* start the master if none runs, except from inside a job */
  HELM_CONNECT_START_HERE, /* the same, and move the grid here if it was another machine's */
} HelmConnectMode;

/* Blocks, and so belongs in a thread in the console. The greeting is already sent on the channel.
 * Fails with HELM_ERROR_UNREACHABLE if no master runs and none is to be started. */
HelmChannel *helm_client_connect (HelmConnectMode mode, GError **error);
/* The same for another grid than GRIDHELM_GRID's. */
HelmChannel *helm_client_connect_to (const char *grid, HelmConnectMode mode, GError **error);

/* Takes over @fd, which leads to a master, and sends the greeting. */
HelmChannel *helm_client_greet (int fd);
