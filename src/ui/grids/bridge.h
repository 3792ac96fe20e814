/* One run of "gridhelmctl bridge" on another machine. */
#pragma once

#include "ssh/connection.h"
#include "ui/grids/place.h"

typedef struct HelmBridge HelmBridge;

/* Gives away @fd, on which the bridge now speaks. @home is the user's folder there. */
typedef void (*HelmBridgeReadyFunc) (int fd, const char *home, gpointer user_data);
/* The last call, which may free the bridge. @error is NULL if it ended without a complaint. */
typedef void (*HelmBridgeEndedFunc) (const GError *error, gpointer user_data);

/* @option may be NULL. */
HelmBridge *helm_bridge_new (HelmSshConnection *connection, const HelmPlace *place, const char *option,
                             HelmBridgeReadyFunc on_ready, HelmBridgeEndedFunc on_ended, gpointer user_data);
/* Only after it has ended, or together with its connection. */
void helm_bridge_free (HelmBridge *self);
