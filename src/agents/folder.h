/* The agent's private folder; docs/agent.md describes what it holds. */
#pragma once

#include <glib.h>

#define HELM_BRIDGE_SOCKET "bridge.sock"
#define HELM_CLIENT_SOCKET "client.sock"
#define HELM_BRIDGE_LOCK "bridge.lock"
#define HELM_AGENT_LOG "agent.log"
#define HELM_SPOOL_FOLDER "spool"
#define HELM_SHEPHERDS_FOLDER "shepherds"
#define HELM_SHEPHERD_SOCKET "socket"
#define HELM_SGE_ROOT "sge"
#define HELM_SGE_CELL "default"
#define HELM_ONE_SLOT_HOSTFILE "one-slot"

/* Grid Engine's name for this kind of machine, such as "lx-amd64". */
const char *helm_arch_name (void);

/* Where the q commands are, which is also where MPI libraries look for qrsh. */
char *helm_folder_get_commands (const char *folder);

/* Makes the subfolders and SGE_ROOT, with the commands leading to this program's gridhelmctl. */
gboolean helm_folder_prepare (const char *folder, GError **error);

/* The host's id, which is made on first use. */
char *helm_folder_get_id (const char *folder, GError **error);
