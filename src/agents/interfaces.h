/* The host's IPv4 network interfaces that are up, but loopback. */
#pragma once

#include <glib.h>

/* As "10.0.0.7/24". */
GStrv helm_list_addresses (void);
/* The name of the interface on the network @subnet, such as "10.0.0.0/24", or NULL. */
char *helm_find_interface (const char *subnet);
