/* Becoming a grid's one master: the lock, the machine it belongs to, and leaving the terminal. */
#pragma once

#include <glib.h>

/* Takes the grid's lock for the rest of the process's life. Fails with HELM_ERROR_EXISTS if another master
 * listens, and refuses a grid that is another machine's unless @move_here. */
gboolean helm_daemon_claim (const char *folder, gboolean move_here, GError **error);

/* The random hexadecimal name of the grid in @folder, which is made at the first call. */
char *helm_daemon_dup_grid_id (const char *folder, GError **error);

/* Starts "gridhelmd @options" in the background, as a systemd user unit where there is a user manager.
 * Returns once a master listens. */
gboolean helm_daemon_launch (const char *folder, const char *const *options, GError **error);

/* In a master that helm_daemon_launch () started: tells the launcher how it went, and turns to the log. */
void helm_daemon_report (const char *folder, const GError *error);
