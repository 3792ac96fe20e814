/* The machines that ask to join, each with buttons to approve or reject it. It takes no room while there are
 * none. */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

GtkWidget *helm_applicants_new (HelmGridModel *grid);
