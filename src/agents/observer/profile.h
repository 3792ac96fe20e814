/* Tells a rank that computes from one that waits, although both use all of a processor: the kernel notes
 * where the rank is about 100 times in each second of its CPU time. The rank is never stopped or signalled.
 */
#pragma once

#include "agents/tree.h"
#include "common/diagnosis.h"

typedef enum
{
  HELM_CODE_PROGRAM,
  HELM_CODE_MPI,  /* with the libraries that MPI moves messages with */
  HELM_CODE_LIBC, /* which both of them call */
} HelmCodeKind;

typedef struct
{
  guint64 start;
  guint64 end;
  HelmCodeKind kind;
} HelmCodeRange;

/* The HelmCodeRanges in the text of /proc/PID/maps that are not the program's. @maps may be NULL. */
GArray *helm_code_parse_maps (const char *maps);
HelmCodeKind helm_code_find (const GArray *ranges, guint64 address);

typedef struct HelmProfile HelmProfile;

/* Of the process's first thread. NULL if it has no MPI library, or not yet. */
HelmProfile *helm_profile_new (const HelmMember *process);
void helm_profile_free (HelmProfile *self);

/* A kernel.perf_event_paranoid above 2 does that to all but root. */
gboolean helm_profile_is_refused (const HelmProfile *self);
/* Adds the samples since the last call to the counts of @rank, or drops them for NULL. */
void helm_profile_collect (HelmProfile *self, const HelmMember *process, HelmRankEvidence *rank);
