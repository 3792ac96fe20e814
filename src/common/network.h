/* The network map as clients see it, and what the probe's job and the master say to each other. */
#pragma once

#include "common/record.h"

/* Stored, and from best to worst. */
typedef enum
{
  HELM_LINK_OK,
  HELM_LINK_SLOW,
  HELM_LINK_FAILED,
} HelmLinkState;

const char *helm_link_state_name (gint64 state);

/* A message of M bytes between two hosts takes M / bandwidth + latency. Within a host, both are the same. */
#define HELM_PAIR_FIELDS(FIELD)                                                        \
  FIELD (TEXT, from) /* the one whose name comes first */                              \
  FIELD (TEXT, to)                                                                     \
  FIELD (INT, state)         /* HelmLinkState */                                       \
  FIELD (DOUBLE, latency_us) /* these two are 0 if it has failed */                    \
  FIELD (DOUBLE, bandwidth_bytes_per_s)                                                \
  FIELD (TEXT, culprit) /* the host behind it, if it is not ok and one can be named */ \
  FIELD (TEXT, reason)  /* why it has failed */                                        \
  FIELD (TEXT, points)  /* as helm_points_parse () reads them */                       \
  FIELD (INT, probed_ms)                                                               \
  FIELD (INT, job) /* the probe that measured it */
HELM_DECLARE_RECORD (HelmPair, helm_pair, HELM_PAIR_FIELDS)

/* A host with its close group. Groups count from 1, the largest first; 0 is for a host that is not mapped. */
#define HELM_MEMBER_FIELDS(FIELD) \
  FIELD (TEXT, host)              \
  FIELD (INT, group)              \
  FIELD (TEXT, reason) /* why the last probe left it out */
HELM_DECLARE_RECORD (HelmMember, helm_member, HELM_MEMBER_FIELDS)

/* Slow or failed links with one cause. */
#define HELM_LINK_PROBLEM_FIELDS(FIELD)                                                                   \
  FIELD (INT, state)                                                                                      \
  FIELD (TEXT, hosts) /* the host behind them, or both ends of a link; empty if it lies between groups */ \
  FIELD (TEXT, from)  /* one of the links */                                                              \
  FIELD (TEXT, to)                                                                                        \
  FIELD (TEXT, summary)                                                                                   \
  FIELD (TEXT, evidence)
HELM_DECLARE_RECORD (HelmLinkProblem, helm_link_problem, HELM_LINK_PROBLEM_FIELDS)

/* A pair's rate each way, alone and while the other pairs of its trial sent too. */
#define HELM_SHARING_FIELDS(FIELD)     \
  FIELD (INT, trial)                   \
  FIELD (TEXT, from)                   \
  FIELD (TEXT, to)                     \
  FIELD (DOUBLE, alone_bytes_per_s)    \
  FIELD (DOUBLE, together_bytes_per_s) \
  FIELD (BOOL, shared)
HELM_DECLARE_RECORD (HelmSharing, helm_sharing, HELM_SHARING_FIELDS)

/* MPI_Bcast of one size, and what each model makes of the links between its hosts. */
#define HELM_BROADCAST_FIELDS(FIELD)  \
  FIELD (INT, ranks)                  \
  FIELD (INT, bytes)                  \
  FIELD (DOUBLE, seconds)             \
  FIELD (DOUBLE, flat_tree_s)         \
  FIELD (DOUBLE, binomial_tree_s)     \
  FIELD (DOUBLE, scatter_allgather_s) \
  FIELD (TEXT, nearest) /* "flat-tree", "binomial-tree" or "scatter-allgather" */
HELM_DECLARE_RECORD (HelmBroadcast, helm_broadcast, HELM_BROADCAST_FIELDS)

/* The steps of a probe, in order. */
typedef enum
{
  HELM_ROUND_HOSTS,
  HELM_ROUND_PAIRS,
  HELM_ROUND_RETRIES,
  HELM_ROUND_DOUBTS,
  HELM_ROUND_TOGETHER,
  HELM_ROUND_BROADCAST,
  HELM_N_ROUNDS,
} HelmProbeRound;

/* The latest probe. */
#define HELM_PROBE_FIELDS(FIELD)                                                   \
  FIELD (INT, job)                                                                 \
  FIELD (BOOL, named)   /* it was asked for certain hosts only */                  \
  FIELD (TEXTS, hosts)  /* those that its job got */                               \
  FIELD (INT, round)    /* HelmProbeRound, or HELM_N_ROUNDS once it is complete */ \
  FIELD (INT, n_trials) /* of that round */                                        \
  FIELD (INT, n_done)                                                              \
  FIELD (INT, ended_ms)                                                            \
  FIELD (BOOL, active) /* these three are only reported; its job is unfinished */  \
  FIELD (BOOL, waits)                                                              \
  FIELD (TEXT, progress) /* a sentence */
HELM_DECLARE_RECORD (HelmProbe, helm_probe, HELM_PROBE_FIELDS)

typedef struct
{
  double x;
  double y;
} HelmPoint;

/* The lines "@word X Y" of the probe program's output that have two positive numbers, as HelmPoint. */
GArray *helm_points_parse (const char *text, const char *word);

/* "12.5 MB/s" and "48 µs". */
char *helm_format_bandwidth (double bytes_per_s);
char *helm_format_delay (double seconds);
