/* A cgroup for one attempt, where the agent's own has been delegated to it. It kills a whole tree in one
 * step, and still does when no shepherd is left. All functions take NULL for no cgroup. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* The folder of this process's cgroup v2, or NULL if that is someone else's to manage. */
char *helm_cgroup_find_delegated (void);
/* Returns the new group's folder, or NULL. */
char *helm_cgroup_make (const char *parent, const char *name);

/* fork (), with the child born in @group if that can be done. The child may only make async-signal-safe
 * calls. */
pid_t helm_cgroup_fork (const char *group);
void helm_cgroup_kill (const char *group);
/* Kills what is in it, and blocks until that has gone. */
void helm_cgroup_remove_sync (const char *group);
