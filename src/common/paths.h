/* Where a grid keeps its files, and the private sockets in them. */
#pragma once

#include <glib.h>

#define HELM_MASTER_SOCKET "master.sock"

/* $GRIDHELM_GRID; else "shared" where that is set up (see shared-grid.h), and "default" elsewhere. */
const char *helm_grid_name (void);
/* The absolute path of $GRIDHELM_HOME/$GRIDHELM_GRID, which need not exist. */
char *helm_grid_folder (GError **error);
/* The same for another grid of this home. */
char *helm_grid_folder_of (const char *name, GError **error);

/* Makes the folder if need be, and closes it to others. One that somebody else owns is refused. */
gboolean helm_make_private_folder (const char *path, GError **error);

/* The path of another Gridhelm program, which lies beside the running one. */
char *helm_sibling_program (const char *name);

/* Both take a path of any length and return a descriptor or -1. Listening replaces an old socket and gives a
 * non-blocking descriptor. Connecting fails with HELM_ERROR_UNREACHABLE where nobody listens, and refuses a
 * listener that is another user's, unless it is the shared grid's. */
int helm_socket_listen (const char *path, GError **error);
int helm_socket_connect (const char *path, GError **error);

/* Whether the kernel says that the other end runs as this process's user. */
gboolean helm_socket_peer_is_self (int fd);
