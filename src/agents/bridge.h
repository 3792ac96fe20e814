/* Joins standard input and output to the agent, which it starts or upgrades first if need be. */
#pragma once

#include <glib.h>

/* Tells this build of the program from any other. */
char *helm_program_identity (void);

/* The role "bridge FOLDER". */
int helm_bridge_main (char **arguments);
/* The roles "host-bridge FOLDER" and "user-bridge FOLDER": the same on a shared grid (shared/switchboard.h).
 */
int helm_host_bridge_main (char **arguments);
int helm_user_bridge_main (char **arguments);

/* After "serve FOLDER": the agent only works for its user, and leaves watching the host to another. */
#define HELM_FOR_USER "for-user"

/* Copies between standard input and output and the socket @agent, until either side ends. */
void helm_bridge_carry (int agent);
