/* One client, on the master's socket or relayed by an agent, and its requests. */
#pragma once

#include "common/channel.h"
#include "common/role.h"

#include <sys/types.h>

/* What a session may do from the host that it is on. It is worked out anew for each request. */
typedef struct
{
  HelmRole role;
  HelmRole full_role; /* what it would be on an admin host */
  gboolean submit_host;
  gboolean confined; /* it is neither submit nor admin host, and speaks only for the jobs that it runs */
} HelmStanding;

typedef struct
{
  HelmChannel *channel; /* the client's own, or its agent's; NULL once closed */
  gint64 relay;         /* the agent's number for the client, or 0 */
  uid_t uid;
  gid_t gid;
  const char *user; /* interned, as is the next */
  const char *host; /* whose agent relays it; NULL on the master's socket */
  gboolean shared;  /* the grid is */
  HelmStanding standing;
  guint n_queued;   /* these two are for access/turns.c: its messages that wait, */
  guint *n_pending; /* and all of its user's deferred requests; or NULL */
  gboolean greeted;
  gboolean subscribed;
  gboolean behind; /* it missed changes, and gets a snapshot when it has caught up */
  gsize snapshot_bytes;
} HelmSession;

/* Sessions are counted references. */
HelmSession *helm_session_new (HelmChannel *channel, gint64 relay, uid_t uid, gid_t gid);
void helm_session_unref (HelmSession *self);

/* Does nothing on a closed session. @body is as for helm_channel_send (). */
void helm_session_send (HelmSession *self, const char *kind, guint32 serial, GVariant *body);

/* Interned names, for the identity that the kernel gave. */
const char *helm_session_get_user (const HelmSession *self);
const char *helm_session_get_group (const HelmSession *self);
/* Fails with HELM_ERROR_DENIED, saying whether the person or the host falls short. */
gboolean helm_session_check_role (const HelmSession *self, HelmRole role, GError **error);

typedef struct
{
  HelmSession *session;
  guint32 serial;
  GVariant *body;
  gboolean deferred;
} HelmRequest;

/* A copy that outlives the operation's call. It must be finished once, which frees it. */
HelmRequest *helm_request_defer (HelmRequest *self);
void helm_request_finish (HelmRequest *self, GVariant *reply, const GError *error);
/* The same as a HelmReplyFunc, to pass an agent's reply on. */
void helm_request_forward_reply (GVariant *reply, const GError *error, gpointer request);
/* Frees a deferred request without a reply. */
void helm_request_drop (HelmRequest *self);

void helm_request_reply (const HelmRequest *self, GVariant *reply, const GError *error);
