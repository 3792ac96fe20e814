/* What the master and an agent say about one attempt at one task. */
#pragma once

#include "common/job.h"

/* Sent with the job's HelmJobSpec to each host of the allotment. A limit of 0 is no limit. */
#define HELM_LAUNCH_FIELDS(FIELD)                                                            \
  FIELD (TEXT, key) /* EPOCH.JOB.TASK.ATTEMPT, in hexadecimal digits and dots */             \
  FIELD (INT, id)                                                                            \
  FIELD (INT, task)   /* 0 outside arrays */                                                 \
  FIELD (BOOL, lead)  /* this host runs the script; the others only run steps */             \
  FIELD (INT, parent) /* of a child in a task tree, whose streams are no files */            \
  FIELD (BLOB, input) /* that child's */                                                     \
  FIELD (BOOL, restarted)                                                                    \
  FIELD (BOOL, rerunnable)                                                                   \
  FIELD (TEXT, queue)                                                                        \
  FIELD (TEXT, pe)                                                                           \
  FIELD (INT, slots) /* over all hosts */                                                    \
  FIELD (INT, host_slots)                                                                    \
  FIELD (TEXTS, allotment)   /* the lines of PE_HOSTFILE: "node2 2 all.q@node2 UNDEFINED" */ \
  FIELD (TEXT, subnet)       /* the network that the hosts share, if one is known */         \
  FIELD (TEXT, gpus)         /* "0,2" */                                                     \
  FIELD (BOOL, hide_gpus)    /* the host has some, and this job gets none */                 \
  FIELD (STRINGS, paths)     /* what must exist on the host */                               \
  FIELD (STRING, tmpdir)     /* where TMPDIR is made; NULL leaves it to the agent */         \
  FIELD (STRING, stage)      /* the private folder of a staged job */                        \
  FIELD (INT, cache_bytes)   /* for staged content */                                        \
  FIELD (DOUBLE, lease_s)    /* 0 for none */                                                \
  FIELD (INT, lease_from_ms) /* on the host's clock */                                       \
  FIELD (INT, nice)                                                                          \
  FIELD (DOUBLE, notify_s) /* from a warning signal to the deed */                           \
  FIELD (TEXTS, limits)    /* "h_rt=60", "s_vmem=1048576": seconds and bytes, for this host's share */
HELM_DECLARE_RECORD (HelmLaunch, helm_launch, HELM_LAUNCH_FIELDS)

typedef enum
{
  HELM_END_EXITED,      /* it ran and ended by itself; also a share that only ran steps */
  HELM_END_KILLED,      /* it ran until the master asked */
  HELM_END_LIMIT,       /* it ran into a limit */
  HELM_END_VANISHED,    /* it may have run, but left no result: the host restarted or the shepherd died */
  HELM_END_CANCELLED,   /* it never ran, because the master asked first */
  HELM_END_UNSEEN_PATH, /* it never ran: one of the launch's paths is missing */
  HELM_END_JOB_FAULT,   /* it never ran, and would not on another host */
  HELM_END_HOST_FAULT,  /* it never ran, but might on another host */
} HelmEnd;

/* The body of "started", "usage" and "ended", filled in as far as is known. */
#define HELM_REPORT_FIELDS(FIELD)                                                                \
  FIELD (TEXT, key)                                                                              \
  FIELD (INT, started_ms)                                                                        \
  FIELD (INT, ended_ms)                                                                          \
  FIELD (STRING, stdout_path) /* absolute */                                                     \
  FIELD (STRING, stderr_path)                                                                    \
  FIELD (INT, stdout_from) /* where its own output begins, since files are appended to */        \
  FIELD (INT, stderr_from)                                                                       \
  FIELD (INT, stdout_to) /* 0 if that is not known */                                            \
  FIELD (INT, stderr_to)                                                                         \
  FIELD (INT, end)         /* HelmEnd */                                                         \
  FIELD (INT, failed)      /* HelmFailedCode, for the ends that never ran */                     \
  FIELD (TEXT, reason)     /* a sentence; for a limit it has the name, the value and the peak */ \
  FIELD (INT, exit_status) /* 128 + the signal if one ended it */                                \
  FIELD (INT, signal)                                                                            \
  FIELD (DOUBLE, quiet_s) /* since the last CPU, I/O or output progress */                       \
  FIELD (INT, n_spinning) /* these five count MPI ranks */                                       \
  FIELD (INT, n_computing)                                                                       \
  FIELD (INT, n_unsampled) /* busy with one of those two */                                      \
  FIELD (INT, n_stopped)                                                                         \
  FIELD (INT, n_dead)                                                                            \
  FIELD (BLOB, evidence) /* a serialized a{sv}, as in diagnosis.h */                             \
  FIELD (TEXT, stuck)    /* a sentence naming the processes that outlive SIGKILL */              \
  FIELD (BLOB, output)   /* these two come at the end of a child in a task tree */               \
  FIELD (BLOB, errors)                                                                           \
  HELM_USAGE_FIELDS (FIELD)
HELM_DECLARE_RECORD (HelmReport, helm_report, HELM_REPORT_FIELDS)
