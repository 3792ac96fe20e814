/* The mark that "gridhelmctl lend off" leaves for every agent on the machine. It is a file for each user, so
 * that it needs no master and no privilege, and the kernel vouches for who made it. */
#pragma once

#include <glib.h>
#include <sys/types.h>

gboolean helm_is_unlent_by (uid_t user);
/* For this process's user. */
gboolean helm_set_unlent (gboolean unlent, GError **error);
