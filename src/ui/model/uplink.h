/* The line to a master, which mends itself. A master that died is started again; one that was stopped is only
 * waited for.
 *
 * The master's sentences arrive in the user's language.
 *
 * Signals: "state-changed"; "event::KIND" (GVariant *body) for each message that is no reply; and "question"
 * (HelmSshQuestion, const char *subject) while logging in to another machine. */
#pragma once

#include "common/channel.h"
#include "ssh/connection.h"
#include "ui/grids/place.h"
#include "ui/grids/site.h"

#include <gio/gio.h>

#define HELM_TYPE_UPLINK (helm_uplink_get_type ())
G_DECLARE_FINAL_TYPE (HelmUplink, helm_uplink, HELM, UPLINK, GObject)

typedef enum
{
  HELM_UPLINK_OPENING,
  HELM_UPLINK_UP, /* subscribed, and the snapshot has come */
  HELM_UPLINK_LOST,
  HELM_UPLINK_STOPPED,
} HelmUplinkState;

/* To the grid that GRIDHELM_GRID names. */
HelmUplink *helm_uplink_new (void);
HelmUplink *helm_uplink_new_for_place (const HelmPlace *place);
const HelmPlace *helm_uplink_get_place (HelmUplink *self);
HelmSite *helm_uplink_get_site (HelmUplink *self);

/* Connects now, and starts the master if none runs. */
void helm_uplink_start (HelmUplink *self);
/* Hangs up for good, without a signal. */
void helm_uplink_close (HelmUplink *self);
/* Meets a "question". NULL declines. */
void helm_uplink_answer (HelmUplink *self, const char *answer);

HelmUplinkState helm_uplink_get_state (HelmUplink *self);
/* Why the last try to connect failed, or NULL. */
const char *helm_uplink_get_problem (HelmUplink *self);

/* @on_reply may be NULL, and is not called once @cancellable is cancelled. Without a master it is called at
 * once. */
void helm_uplink_call (HelmUplink *self, const char *kind, GVariant *body, GCancellable *cancellable,
                       HelmReplyFunc on_reply, gpointer user_data);

/* Cancels and drops *@cancellable, if there is one. */
void helm_cancel (GCancellable **cancellable);
/* The same, and puts a new one in its place. */
GCancellable *helm_cancel_and_renew (GCancellable **cancellable);
