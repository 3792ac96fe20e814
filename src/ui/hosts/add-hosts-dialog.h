/* Add Hosts. Closing only hides it: hosts that need no answer go on joining, and a toast tells the outcome.
 */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_ADD_HOSTS_DIALOG (helm_add_hosts_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmAddHostsDialog, helm_add_hosts_dialog, HELM, ADD_HOSTS_DIALOG, AdwWindow)

GtkWindow *helm_add_hosts_dialog_new (HelmGridModel *grid);
/* Logs in to a known host again with the settings it has, this time with somebody to answer questions. */
void helm_add_hosts_dialog_reconnect (HelmAddHostsDialog *self, const char *name);
