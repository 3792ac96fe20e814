/* What the console remembers for its user, in $XDG_CONFIG_HOME/gridhelm/console.ini. */
#pragma once

#include <glib.h>

/* @group and @key must suit a key file. A value that is missing, or of another type, reads as @fallback. */
char *helm_preference_dup (const char *group, const char *key, const char *fallback);
gboolean helm_preference_get_bool (const char *group, const char *key, gboolean fallback);
GStrv helm_preference_list_keys (const char *group);

/* Both write the file, and do nothing for an unchanged value. NULL removes the key. */
void helm_preference_set (const char *group, const char *key, const char *value);
void helm_preference_set_bool (const char *group, const char *key, gboolean value);
