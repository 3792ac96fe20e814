/* Content is known by an id, "SHA256-SIZE". A shelf is a folder of files that are named by their ids, each
 * with HELM_PART_SUFFIX until all of it is there. */
#pragma once

#include <glib.h>

#define HELM_PART_SUFFIX ".part"

/* -1 if @id, which may be NULL, is none. */
gint64 helm_content_get_size (const char *id);

/* Reads @fd from its start, and writes the same to @copy_fd unless that is -1. Returns the id, or NULL with
 * errno set. */
char *helm_content_identify (int fd, int copy_fd);
/* The same, and calls @on_read with the size of each part. It returns FALSE to give up. */
char *helm_content_identify_full (int fd, int copy_fd,
                                  gboolean (*on_read) (gint64 n_bytes, gpointer user_data),
                                  gpointer user_data);

/* Sets errno on failure. */
gboolean helm_write_at (int fd, gconstpointer data, gsize length, gint64 offset);
/* Closes *@fd unless it is -1, and keeps errno. */
void helm_fd_clear (int *fd);

typedef int HelmFd;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmFd, helm_fd_clear)

/* What @id takes on a shelf, whole or not. */
gint64 helm_shelf_get_cost (const char *id);

typedef gboolean (*HelmSpareFunc) (const char *id, gpointer user_data);

/* Removes what was used longest ago until the shelf costs @max_bytes at most, and all that was last used
 * before @min_time_s; but only what @is_spare allows. Returns the cost of what is left. */
gint64 helm_shelf_trim (const char *folder, gint64 max_bytes, gint64 min_time_s, HelmSpareFunc is_spare,
                        gpointer user_data);
