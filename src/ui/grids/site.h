/* The machine that a grid's master runs on, and so the one that has the user's scripts and folders.
 * A NULL site is this computer. */
#pragma once

#include "common/submit/submission.h"

#include <glib-object.h>

#define HELM_TYPE_SITE (helm_site_get_type ())
G_DECLARE_FINAL_TYPE (HelmSite, helm_site, HELM, SITE, GObject)

/* @name is another machine's, or NULL for this computer. */
HelmSite *helm_site_new (const char *name);
/* The grid that jobs are read for, unless that is the machine's usual one. */
void helm_site_set_grid (HelmSite *self, const char *grid);
/* Takes over @fd, which leads to the machine's site server, in place of any earlier one. */
void helm_site_attach (HelmSite *self, int fd, const char *home);

const char *helm_site_get_name (HelmSite *self);
/* "/" until another machine has been reached. */
const char *helm_site_get_home (HelmSite *self);
/* The absolute path that the user means by @text. Without @base, it counts from the current folder on this
 * computer and from the home folder on another. */
char *helm_site_resolve (HelmSite *self, const char *text, const char *base);

/* These block, and may be called from any thread. */

/* Any request of the site server's. @body is consumed if floating. */
GVariant *helm_site_ask (HelmSite *self, const char *kind, GVariant *body, GError **error);
/* As helm_submission_new (), of which only spec and verify are kept. */
HelmSubmission *helm_site_read_submission (HelmSite *self, const char *const *words, const char *folder,
                                           GError **error);
GString *helm_site_read_text (HelmSite *self, const char *path, GError **error);
gboolean helm_site_write_text (HelmSite *self, const char *path, const char *text, GError **error);
/* The folder that holds @path if the user may write there, and else the home folder. */
char *helm_site_dup_work_folder (HelmSite *self, const char *path, GError **error);
/* Copies the example program to a folder of its own in the home folder, and returns its path. */
char *helm_site_install_example (HelmSite *self, GError **error);
