/* Keeps the login environment up to date, ahead of the jobs that need it.
 *
 * The user's login shell is run once, and again when a profile has changed, so that a job sees an edit that
 * was saved before it was submitted. Neither a slow profile nor a hung home folder holds jobs up for long. */
#pragma once

#include "agents/site.h"

typedef struct HelmLogin HelmLogin;

/* Called when a wait is over, and when the site has changed. */
typedef void (*HelmLoginFunc) (gpointer user_data);

/* The first login waits for helm_login_ensure (). */
HelmLogin *helm_login_new (HelmLoginFunc on_ready, gpointer user_data);

/* Returns TRUE if jobs may start now. If not, the callback follows. */
gboolean helm_login_ensure (HelmLogin *self);
/* Runs the login shell again, with no job waiting for it. */
void helm_login_refresh (HelmLogin *self);
/* The same, and calls @done afterwards. */
void helm_login_refresh_then (HelmLogin *self, GSourceFunc done, gpointer data);

const HelmSite *helm_login_get_site (const HelmLogin *self);
/* Counts the logins that have finished. */
guint helm_login_get_generation (const HelmLogin *self);
/* Why the last login failed, or NULL. */
const char *helm_login_get_problem (const HelmLogin *self);
