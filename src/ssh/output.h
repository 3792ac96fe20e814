/* What a program printed on its standard error, for use in a message. */
#pragma once

#include <glib.h>

#define HELM_MAX_ERRORS_BYTES 4096

/* Appends, and keeps only the last HELM_MAX_ERRORS_BYTES. */
void helm_append_to_tail (GString *tail, const char *bytes, gsize length);
/* The last line that is not blank, made printable; NULL if there is none. */
char *helm_dup_last_line (const char *text);
