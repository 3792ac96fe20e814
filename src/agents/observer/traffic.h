/* What a job on several hosts meets on the network. */
#pragma once

#include "agents/load/confines.h"
#include "agents/tree.h"
#include "common/diagnosis.h"

typedef struct HelmTraffic HelmTraffic;

HelmTraffic *helm_traffic_new (void);
void helm_traffic_free (HelmTraffic *self);

/* A look: begin it, show it each process of a rank, and end it. Listing the sockets takes milliseconds, so
 * it is done only while data flows and @ranks_wait. */
void helm_traffic_begin (HelmTraffic *self, gboolean ranks_wait);
void helm_traffic_visit (HelmTraffic *self, const HelmMember *process);
void helm_traffic_end (HelmTraffic *self, const HelmConfines *confines, double elapsed_s,
                       HelmHostEvidence *evidence);

/* From the text of /proc/net/tcp: the peer's address by "socket:[INODE]", for each connection to another host
 * that has many bytes unsent or unacknowledged. */
GHashTable *helm_traffic_find_backlogs (const char *sockets);
