/* Watches a job's processes from one look to the next: whether they get anywhere, and how its MPI ranks are.
 */
#pragma once

#include "agents/tree.h"
#include "common/attempt.h"

/* What a rank uses its processor for. */
typedef enum
{
  HELM_PURSUIT_UNKNOWN,
  HELM_PURSUIT_COMPUTING,
  HELM_PURSUIT_WAITING, /* in MPI */
} HelmPursuit;

typedef HelmPursuit (*HelmPursuitFunc) (const HelmMember *process, gpointer user_data);

typedef struct HelmProgress HelmProgress;

HelmProgress *helm_progress_new (void);
void helm_progress_free (HelmProgress *self);

/* Sets quiet_s and the counts of ranks. @halted says that the shepherd has kept the job stopped. */
void helm_progress_update (HelmProgress *self, HelmReport *report, gboolean halted,
                           HelmPursuitFunc get_pursuit, gpointer user_data);

/* A floating table of HelmProcess: the tree as it is now, and the ranks that have died. */
GVariant *helm_progress_list (const HelmProgress *self, const char *host);

/* Brings @name up to date, and returns whether it has changed. In the middle of an exec the kernel shows the
 * new name before the new variables; that counts as no change yet. */
gboolean helm_member_follow_name (const HelmMember *process, char name[HELM_MEMBER_NAME_BYTES]);
/* Its number in MPI, or -1. */
int helm_member_read_rank (const HelmMember *process);
/* mpirun and its helpers, which wake up now and then whether or not the job moves. */
gboolean helm_is_launcher (const char *name);

/* A sentence that names the processes which are still there, or NULL if there are none. */
char *helm_describe_survivors (void);

/* What a process that sleeps in the kernel function @wchan waits for, or NULL. */
const char *helm_describe_wait (const char *wchan);
