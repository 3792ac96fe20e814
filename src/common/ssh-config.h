/* The hosts that an SSH config names, to offer when hosts are added. */
#pragma once

#include <glib.h>

/* The names on the "Host" lines of @path, or of ~/.ssh/config for NULL, and of the files that it includes:
 * each once, in order, without patterns. A file that cannot be read adds none. This reads files, and so may
 * block. */
GStrv helm_ssh_config_list_hosts (const char *path);
