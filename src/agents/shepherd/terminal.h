/* qsub -pty y: a terminal whose output goes to the job's output file. */
#pragma once

#include <glib.h>

/* For a child between fork and exec that leads a new session and has its standard files. Puts a terminal in
 * place of the output and error files and, with @as_input, of the input, which then reads as ended.
 *
 * It returns in a new process of the same group, so the group's signals reach that. The caller stays behind
 * to copy, since writing may hang on a file server, and ends as the new process does. Returns FALSE, with
 * errno, if there is no new process. */
gboolean helm_fork_onto_terminal (gboolean as_input);
