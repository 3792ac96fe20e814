/* What a console needs of the user's files, which are on the master's machine. It runs as the user: in the
 * console itself, or in "gridhelmctl bridge --files" for a console elsewhere.
 *
 *   read-submission  words aay, folder ay  ->  spec, verify x
 *   read-text        path ay               ->  data ay
 *   write-text       path ay, text ay
 *   work-folder      path ay               ->  path ay
 *   install-example                        ->  path ay
 */
#pragma once

#include <glib.h>

/* Blocks on files. Returns a floating a{sv}. */
GVariant *helm_site_server_answer (const char *kind, GVariant *body, GError **error);

/* Answers from a thread until the returned socket is closed; -1 on failure. */
int helm_site_server_start (GError **error);
