/* Joins standard input and output to the agent, which it starts or upgrades first if need be. */
#pragma once

#include <glib.h>

/* Tells this build of the program from any other. */
char *helm_program_identity (void);

/* The role "bridge FOLDER". */
int helm_bridge_main (char **arguments);
