/* Offers to install the grid's own key on hosts that were added with a password or a passphrase. */
#pragma once

#include "ui/model/uplink.h"

#include <gtk/gtk.h>

/* Does nothing unless @reply to host-add names such hosts. */
void helm_offer_key (GtkWindow *parent, HelmUplink *uplink, GVariant *reply);
