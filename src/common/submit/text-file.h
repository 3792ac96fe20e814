/* Scripts and option files, as editors on any system save them. */
#pragma once

#include <glib.h>

/* Reads all of @path, or standard input if it is NULL, without a byte-order mark and with plain line ends.
 * Data after a script, as in a self-extracting archive, is left as it is. */
GString *helm_read_text_file (const char *path, gsize max_bytes, GError **error);

/* Whether @path is a compiled program. Takes nothing out of a pipe. */
gboolean helm_is_compiled_program (const char *path);

/* Splits @line at blanks outside quotes, up to a word that starts with "#". As in Grid Engine, and unlike in
 * a shell, a backslash is an ordinary character. */
GStrv helm_split_words (const char *line, GError **error);

/* The path of one of Grid Engine's site-wide files, such as "sge_request", or NULL without $SGE_ROOT. */
char *helm_site_file (const char *name);
