/* A courier is a process that puts one parcel into its folder. It runs as the parcel's owner on the machine
 * that has the folder, so the master itself never opens a path that a user named. */
#pragma once

#include "backend/hosts/host.h"
#include "common/staging/delivery.h"

#include <gio/gio.h>

/* The host called @home, or the master's own if that is NULL. NULL if the grid has no such host. */
HelmHost *helm_courier_find_home (HelmGrid *grid, const char *home);

/* Calls @on_end once, perhaps at once, unless @cancellable is cancelled first. The courier reports what it
 * did by itself; HELM_ERROR_UNREACHABLE means that another should be sent later. */
void helm_courier_send (HelmGrid *grid, const HelmParcel *parcel, GCancellable *cancellable,
                        void (*on_end) (const char *name, const GError *error, gpointer user_data),
                        gpointer user_data);
