/* Machines that join by their own SSH connection. Such a machine is first an ordinary client, whose user the
 * kernel vouches for. Once a manager has approved it, its session becomes the link to its agent. */
#pragma once

#include "backend/grid.h"

HelmJoins *helm_joins_new (void);
void helm_joins_free (HelmJoins *self);
/* An application lasts as long as its connection, and the machine makes it again with the next. */
void helm_joins_session_closed (HelmGrid *grid, const HelmSession *session);

/* Each is a HelmOperationFunc. */
GVariant *helm_op_host_join (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_host_link (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_join_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_join_decide (HelmEngine *engine, HelmRequest *request, GError **error);
