/* Further copies of this program, in one of the roles that main.c lists. */
#pragma once

#include <glib.h>

typedef struct HelmChild HelmChild;

/* The child is freed when this returns. */
typedef void (*HelmChildExitFunc) (int wait_status, gpointer user_data);

/* The child gets a session of its own and default signals. A descriptor of -1 stands for /dev/null; standard
 * error is inherited. Returns the pid, or -1. */
pid_t helm_spawn_role (const char *const *arguments, int stdin_fd, int stdout_fd, GError **error);

/* The same, reaped from the main loop. Without @on_exit, the result only tells of success. */
HelmChild *helm_child_start (const char *const *arguments, int stdin_fd, int stdout_fd,
                             HelmChildExitFunc on_exit, gpointer user_data, GError **error);
/* Sends SIGTERM and gives the child up: the callback will not come. */
void helm_child_stop (HelmChild *self);

/* Blocks the signals, of which the last is 0, and returns a descriptor that reads them. */
int helm_open_signals (const int *numbers);
/* The exit status as a shell gives it. */
int helm_shell_status (int wait_status);

/* Forks, and returns TRUE in the child. The parent stays behind as a subreaper: once the child ends, or on
 * SIGTERM, it kills all that is left and exits with the child's status. It closes standard input and output.
 */
gboolean helm_guard_fork (GError **error);
/* The role "run PROGRAM ARGV0 ARGUMENT...": a guarded program that ends with the agent. */
int helm_run_main (char **arguments);
/* The role "check" is the same, but joins standard error to standard output instead of dropping it. */
int helm_check_main (char **arguments);
