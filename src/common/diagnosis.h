/* What shepherds observe of a running job, and what the master concludes from it. */
#pragma once

#include "common/record.h"

#define HELM_NO_RANK (-1)

/* One MPI rank over all runs of mpirun; or, as HELM_NO_RANK, a job's other processes on one host. Times are
 * sums. A rank's main thread is the first one of the process that has an MPI library. */
#define HELM_RANK_EVIDENCE_FIELDS(FIELD)                                                    \
  FIELD (INT, rank)                                                                         \
  FIELD (DOUBLE, alive_s)                                                                   \
  FIELD (DOUBLE, dozing_s) /* in MPI_Init and MPI_Finalize */                               \
  FIELD (DOUBLE, cpu_s)    /* these five leave out the time that it dozed */                \
  FIELD (DOUBLE, queued_s) /* ready to run, but without a processor */                      \
  FIELD (DOUBLE, main_cpu_s)                                                                \
  FIELD (DOUBLE, main_system_s)                                                             \
  FIELD (DOUBLE, main_queued_s)                                                             \
  FIELD (INT, n_in_program) /* these three count where the main thread was in user mode */  \
  FIELD (INT, n_in_mpi)                                                                     \
  FIELD (INT, n_in_libc)                                                                    \
  FIELD (INT, n_peeks) /* these three stand in where the kernel refuses that */             \
  FIELD (DOUBLE, peeked_cpu_s)                                                              \
  FIELD (DOUBLE, polling_cpu_s)                                                             \
  FIELD (DOUBLE, blocked_s) /* on a disk or a file server */                                \
  FIELD (INT, n_blocked)    /* the looks that found it so */                                \
  FIELD (DOUBLE, resting_s) /* asleep for another reason; this and blocked_s are sampled */ \
  FIELD (INT, major_faults)                                                                 \
  FIELD (INT, resident_bytes) /* these two are peaks */                                     \
  FIELD (INT, swapped_bytes)
HELM_DECLARE_RECORD (HelmRankEvidence, helm_rank_evidence, HELM_RANK_EVIDENCE_FIELDS)

/* A job's part on one host. It travels as an a{sv} that also has "ranks", a table of HelmRankEvidence. */
#define HELM_HOST_EVIDENCE_FIELDS(FIELD)                                                      \
  FIELD (TEXT, host) /* the master adds these three */                                        \
  FIELD (INT, slots)                                                                          \
  FIELD (DOUBLE, speed)                                                                       \
  FIELD (INT, n_cpus)         /* that its processes may run on */                             \
  FIELD (DOUBLE, quota_cores) /* 0 without a quota */                                         \
  FIELD (DOUBLE, watched_s)                                                                   \
  FIELD (DOUBLE, halted_s) /* suspended, which the other times leave out */                   \
  FIELD (INT, n_launches)                                                                     \
  FIELD (DOUBLE, launched_s)  /* while mpirun ran */                                          \
  FIELD (DOUBLE, working_s)   /* while some rank was past MPI's start-up */                   \
  FIELD (BOOL, unprofiled)    /* the kernel refused to tell where a rank runs */              \
  FIELD (DOUBLE, contested_s) /* while it lacked processors, and other programs were timed */ \
  FIELD (DOUBLE, rivals_cpu_s)                                                                \
  FIELD (TEXT, rival)                /* the one of them that used most */                     \
  FIELD (DOUBLE, backlog_s)          /* while its messages were queued for the network */     \
  FIELD (TEXT, backlog_peer)         /* the address that most were for */                     \
  FIELD (DOUBLE, host_traffic_bytes) /* in and out, of all programs */                        \
  FIELD (DOUBLE, own_traffic_bytes)  /* what its ranks read and wrote, with files and headers */
HELM_DECLARE_RECORD (HelmHostEvidence, helm_host_evidence, HELM_HOST_EVIDENCE_FIELDS)

/* A likely reason why a job is slow, or has failed. */
#define HELM_FINDING_FIELDS(FIELD)                         \
  FIELD (TEXT, cause)   /* a word for programs to match */ \
  FIELD (TEXT, summary) /* these three are sentences */    \
  FIELD (TEXT, evidence)                                   \
  FIELD (TEXT, advice)                                     \
  FIELD (TEXT, hosts)   /* "node1,node2" */                \
  FIELD (DOUBLE, share) /* of the run time that it costs, roughly; 0 if that is not known */
HELM_DECLARE_RECORD (HelmFinding, helm_finding, HELM_FINDING_FIELDS)

/* How one rank spent its time. The shares add up to 1. */
#define HELM_RANK_TIME_FIELDS(FIELD)                    \
  FIELD (INT, rank)                                     \
  FIELD (TEXT, host)                                    \
  FIELD (DOUBLE, computing)                             \
  FIELD (DOUBLE, waiting) /* for other ranks, in MPI */ \
  FIELD (DOUBLE, queued)  /* for a processor */         \
  FIELD (DOUBLE, blocked) /* on storage */              \
  FIELD (DOUBLE, idle)
HELM_DECLARE_RECORD (HelmRankTime, helm_rank_time, HELM_RANK_TIME_FIELDS)

/* What is no finding, but limits what can be found. */
#define HELM_REMARK_FIELDS(FIELD) FIELD (TEXT, message)
HELM_DECLARE_RECORD (HelmRemark, helm_remark, HELM_REMARK_FIELDS)

/* Whether probing the link between the finding's hosts would tell more. */
gboolean helm_finding_is_about_link (const HelmFinding *self);
