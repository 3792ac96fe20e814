/* Has the master of an attached cluster log in to it, and puts its questions to the user. */
#pragma once

#include "ui/model/uplink.h"

#include <gtk/gtk.h>

/* The questions open over @window. @on_reply is as for helm_uplink_call (). */
void helm_cluster_log_in (GtkWindow *window, HelmUplink *uplink, GCancellable *cancellable,
                          HelmReplyFunc on_reply, gpointer user_data);
/* Asks first, and then takes the cluster off this computer's grids. */
void helm_cluster_detach (GtkWindow *window, HelmUplink *uplink);
