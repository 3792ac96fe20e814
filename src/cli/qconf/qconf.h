/* What qconf's options do. As in Grid Engine, none of its text is translated. */
#pragma once

#include "cli/cli.h"
#include "cli/qconf/form.h"

#include <stdio.h>

typedef struct
{
  const char *option; /* as typed: "-Mq" */
  const HelmForm *form;
  const char *const *args;
} HelmQconfCall;

/* Each returns whether all went well, and has said why if not. */

/* show.c */
gboolean helm_qconf_show (const HelmQconfCall *call);
gboolean helm_qconf_show_queues (const HelmQconfCall *call);
gboolean helm_qconf_show_names (const HelmQconfCall *call);
gboolean helm_qconf_show_group (const HelmQconfCall *call);
gboolean helm_qconf_show_matches (const HelmQconfCall *call);
gboolean helm_qconf_show_master (const HelmQconfCall *call);

/* change.c */
gboolean helm_qconf_load (const HelmQconfCall *call);
gboolean helm_qconf_edit (const HelmQconfCall *call);
gboolean helm_qconf_delete (const HelmQconfCall *call);
gboolean helm_qconf_admit (const HelmQconfCall *call);

/* attributes.c */
gboolean helm_qconf_change_attribute (const HelmQconfCall *call);
gboolean helm_qconf_purge (const HelmQconfCall *call);

/* complexes.c */
gboolean helm_qconf_show_complexes (const HelmQconfCall *call);
gboolean helm_qconf_load_complexes (const HelmQconfCall *call);
gboolean helm_qconf_edit_complexes (const HelmQconfCall *call);

/* messages.c */

/* A line on standard error, safe for a terminal and without a prefix. Returns FALSE. */
gboolean helm_qconf_complain (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Complains that there is no such object, in the words for showing or for changing one. */
gboolean helm_qconf_complain_unknown (const HelmForm *form, const char *name);
gboolean helm_qconf_deny_unknown (const HelmForm *form, const char *name);
/* Prints: USER@HOST VERB "NAME" PREPOSITION TITLE list */
void helm_qconf_announce (FILE *stream, const char *verb, const char *name, const char *preposition,
                          const char *title);
/* Prints what was not carried over, if anything. */
void helm_qconf_print_losses (const GPtrArray *losses);

/* files.c */

/* The file's lines without comments and blank ones, and with continued ones joined. NULL after a complaint.
 */
GStrv helm_qconf_read_lines (const char *path);
/* The same as NAME=VALUE entries. */
GStrv helm_qconf_read_entries (const char *path);

typedef gboolean (*HelmQconfEditedFunc) (const char *path, gconstpointer data);
/* Lets the user edit @text and hands the file on. If that fails, the file is kept and named. */
gboolean helm_qconf_run_editor (const char *text, HelmQconfEditedFunc apply, gconstpointer data);

/* convert.c */

/* Turns @entries into an a{ss} of settings, leaving out those equal to @shown. What has no place here is
 * described in @losses. NULL after a complaint. */
GVariant *helm_qconf_convert (const HelmForm *form, char *const *entries, char *const *shown,
                              GPtrArray *losses);

/* Changes an object. With @strict nothing may be lost, and otherwise the losses are listed. */
gboolean helm_qconf_modify (const HelmForm *form, GVariant *object, char *const *entries, char *const *shown,
                            gboolean strict);
