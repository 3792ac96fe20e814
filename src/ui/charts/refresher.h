/* Puts work off while nobody can see the widget that it is for, and merges requests for it. */
#pragma once

#include <gtk/gtk.h>

typedef struct HelmRefresher HelmRefresher;

HelmRefresher *helm_refresher_new (gpointer widget, GSourceOnceFunc refresh, gpointer data);
void helm_refresher_free (HelmRefresher *self);

/* Refreshes within @delay_ms, or else when the widget comes into sight. */
void helm_refresher_request (HelmRefresher *self, guint delay_ms);
