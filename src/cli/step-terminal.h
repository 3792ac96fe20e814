/* The user's terminal while qrsh lends it to a job. */
#pragma once

#include <glib.h>

/* Passes every key on, until helm_terminal_restore (). Does nothing without a terminal. */
void helm_terminal_make_raw (void);
void helm_terminal_restore (void);

/* Adds "rows" and "columns", if they are known. */
void helm_terminal_add_size (GVariantDict *body);
