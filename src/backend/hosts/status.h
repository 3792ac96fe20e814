/* Hosts and queue instances as clients see them. */
#pragma once

#include "backend/hosts/host.h"

/* The hosts on which every queue is disabled, which is to users the same as the host's own switch. */
GHashTable *helm_hosts_find_shut_out (HelmGrid *grid);

/* @shut_out is the set above. */
HelmHostRow *helm_host_describe (const HelmHost *host, GHashTable *shut_out);

/* A floating table of HelmQueueRow; @filter may be NULL. */
GVariant *helm_queues_pack (HelmGrid *grid, const HelmJobSpec *filter);
/* The same, to be read here. */
HelmTable *helm_queues_list (HelmGrid *grid, const HelmJobSpec *filter);
/* The set of host names that one of an object's lists means. */
GHashTable *helm_object_resolve_hosts (HelmGrid *grid, const HelmObject *object, const char *key);
