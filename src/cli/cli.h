/* What all commands share: reaching the master and failing. */
#pragma once

#include "common/client.h"
#include "common/error.h"
#include "common/table.h"
#include "common/text.h"

/* Ends the program from any depth, with what it holds still allocated. */
G_NORETURN void helm_cli_exit (int status);

/* Prints "COMMAND: message" on standard error, made safe for a terminal. */
void helm_cli_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* The same, and exits with 1. */
G_NORETURN void helm_cli_die (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Dies with @error. One that leaves the master's answer unknown says "qmaster", which workflow tools look
 * for. */
G_NORETURN void helm_cli_fail (const GError *error);

/* The process's one connection, which the first call opens. Dies if the master cannot be reached. */
HelmChannel *helm_cli_connect (HelmConnectMode mode);
/* The next helm_cli_connect () opens a new one. */
void helm_cli_disconnect (void);

/* Sends a request, starting the master if need be, and waits. @body is consumed if floating, or NULL.
 * Only the master's own refusals come back in @error; no answer at all is fatal. */
GVariant *helm_cli_try (const char *kind, GVariant *body, GError **error);
/* The same, but dies on any error. */
GVariant *helm_cli_call (const char *kind, GVariant *body);

/* The table or record under @key of a reply. Both die if it is malformed. */
HelmTable *helm_cli_table (GVariant *reply, const char *key, const HelmRecordType *type);
gpointer helm_cli_record (GVariant *reply, const char *key, const HelmRecordType *type);
