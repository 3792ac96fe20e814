/* Small files and scratch folders on the host's own disks. */
#pragma once

#include <glib.h>

/* The whole file, or NULL. @path is relative to @folder_fd, which may be AT_FDCWD. */
char *helm_read_at (int folder_fd, const char *path, gsize *length);
/* The same for @folder/@name. */
char *helm_read_in (const char *folder, const char *name);
/* The number after @key at the start of a line of @text, which may be NULL; else 0. */
gint64 helm_find_number (const char *text, const char *key);

/* Opens with O_WRONLY and @flags, writes and closes, with no sync. Sets errno on failure. */
gboolean helm_write_file (const char *path, int flags, gconstpointer data, gsize length);

/* The a{sv} that a file holds, or NULL. */
GVariant *helm_read_dict (const char *path);

/* Follows no symbolic link, enters no other file system, and is not put off by missing permissions. */
void helm_remove_tree (const char *path);
