/* The descendants of this process, which must be a subreaper.
 *
 * No signal is ever sent to a number. A process is first pinned by a descriptor, then proved to be a
 * descendant, and signalled through that descriptor, so a reused pid cannot lead outside the tree. */
#pragma once

#include <glib.h>
#include <sys/types.h>

#define HELM_MEMBER_NAME_BYTES 16

typedef struct
{
  int fd; /* its folder in /proc, which is also a pidfd */
  pid_t pid;
  pid_t parent;
  pid_t group;
  char name[HELM_MEMBER_NAME_BYTES];
  char state;
  gint64 start_ticks;
  gint64 resident_bytes;
  double user_s; /* these four include the children that it has waited for */
  double system_s;
  gint64 minor_faults;
  gint64 major_faults;
} HelmMember;

typedef void (*HelmMemberFunc) (const HelmMember *process, gpointer user_data);

/* Fills in what the text of /proc/PID/stat tells. */
gboolean helm_member_parse (HelmMember *self, const char *stat);

/* The value that the process behind @process_fd had for @name when it executed its program, or NULL. */
char *helm_member_get_variable (int process_fd, const char *name);

/* Fails if this kernel lacks what the rest relies on. */
gboolean helm_tree_check_kernel (GError **error);

/* Parents come before their children. What is forked meanwhile may be missed. */
void helm_tree_walk (HelmMemberFunc visit, gpointer user_data);
void helm_tree_signal (int number);
/* Only the descendants that are in the process group @group. */
void helm_tree_signal_group (pid_t group, int number);
/* Sends SIGSTOP, and again while any still runs, for some milliseconds at most. */
void helm_tree_stop (void);
/* One round of SIGKILL. */
void helm_tree_kill (void);
/* Blocks until no descendant is left. */
void helm_tree_kill_sync (void);

/* For a tree that has lost its subreapers: kills whatever has @name=@value in its environment,
 * and blocks until there is no such process. */
void helm_kill_marked_sync (const char *name, const char *value);
