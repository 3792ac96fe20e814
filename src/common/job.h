/* A job as clients see it: what was asked for, where it stands and how it ended.
 * Times are milliseconds since 1970, or 0. */
#pragma once

#include "common/record.h"

#define HELM_MAX_SCRIPT_BYTES (16 << 20)
#define HELM_MAX_ENVIRONMENT_BYTES (8 << 20)
#define HELM_MAX_ARRAY_TASKS 10000000
#define HELM_MAX_SLOTS 1000000
#define HELM_MIN_PRIORITY (-1023)
#define HELM_MAX_PRIORITY 1024
#define HELM_NO_EXIT_STATUS (-1)

/* Stored, so new states go at the end. */
typedef enum
{
  HELM_JOB_WAITING,
  HELM_JOB_HELD,
  HELM_JOB_RUNNING,
  HELM_JOB_SUSPENDED,
  HELM_JOB_LOST,
  HELM_JOB_ERROR,
  HELM_JOB_DONE,   /* exit status 0 */
  HELM_JOB_FAILED, /* any other end but deletion */
  HELM_JOB_DELETED,
} HelmJobState;

const char *helm_job_state_name (HelmJobState state);
gboolean helm_job_state_is_final (HelmJobState state);

typedef enum
{
  HELM_HOLD_USER = 1 << 0,
  HELM_HOLD_OPERATOR = 1 << 1,
  HELM_HOLD_SYSTEM = 1 << 2,
  HELM_HOLD_DEPENDENCY = 1 << 3, /* only reported, never set */
} HelmHold;

typedef enum
{
  HELM_CHOICE_DEFAULT,
  HELM_CHOICE_NO,
  HELM_CHOICE_YES,
} HelmChoice;

/* The one job description. Zero is the default of every field. */
#define HELM_JOB_SPEC_FIELDS(FIELD)                                                                     \
  FIELD (TEXT, name)                                                                                    \
  FIELD (STRING, command) /* the script's path as given, "STDIN", or the program */                     \
  FIELD (BLOB, script)    /* the script's text, cleaned; NULL for a program */                          \
  FIELD (STRINGS, args)                                                                                 \
  FIELD (BOOL, binary)        /* -b y: command and args, joined by blanks, go through a shell */        \
  FIELD (BOOL, no_shell)      /* -shell n: with binary, they are executed as they are */                \
  FIELD (BOOL, mpirun)        /* with binary and no_shell: they are started by mpirun */                \
  FIELD (BOOL, interactive)   /* qrsh: the job's streams are the client's */                            \
  FIELD (STRING, interpreter) /* -S */                                                                  \
  FIELD (STRING, cwd)         /* absolute; NULL for the home folder on the host */                      \
  FIELD (STRING, stdin_path)  /* -i, -o and -e as given: [[HOST]:]PATH,... with $JOB_ID and the like */ \
  FIELD (STRING, stdout_path)                                                                           \
  FIELD (STRING, stderr_path)                                                                           \
  FIELD (INT, stage) /* HelmChoice; see submit/staging.h */                                             \
  FIELD (STRINGS, stage_in)                                                                             \
  FIELD (STRINGS, stage_out)                                                                            \
  FIELD (TEXT, stage_manifest) /* the id of the list of its inputs */                                   \
  FIELD (TEXT, stage_host)     /* the one that has cwd; none for the master's machine */                \
  FIELD (BOOL, terminal)       /* -pty y, unless it is interactive */                                   \
  FIELD (BOOL, join)                                                                                    \
  FIELD (INT, umask)      /* the submitter's, plus 01000 so that 0 means not given */                   \
  FIELD (STRINGS, env)    /* NAME=VALUE from -V and -v; later ones win */                               \
  FIELD (STRINGS, origin) /* SGE_O_HOME=... and the other SGE_O_ variables */                           \
  FIELD (TEXTS, queues)   /* -q: QUEUE, QUEUE@HOST or QUEUE@@GROUP, with wildcards */                   \
  FIELD (TEXTS, soft_queues)                                                                            \
  FIELD (TEXTS, master_queues)                                                                          \
  FIELD (TEXTS, resources) /* -l: NAME=VALUE or NAME; later ones win */                                 \
  FIELD (TEXTS, soft_resources)                                                                         \
  FIELD (TEXT, pe) /* may have wildcards */                                                             \
  FIELD (INT, slots_min)                                                                                \
  FIELD (INT, slots_max)  /* HELM_MAX_SLOTS for an open range */                                        \
  FIELD (TEXT, slot_list) /* "1-4,8" if not every count from the least to the most will do */           \
  FIELD (BOOL, each_host) /* to test hosts: one slot on each, whatever its links and Open MPI */        \
  FIELD (TEXT, binding)   /* -binding, such as "linear:2" */                                            \
  FIELD (INT, priority)                                                                                 \
  FIELD (INT, holds) /* HelmHold at submission */                                                       \
  FIELD (INT, start_after_ms)                                                                           \
  FIELD (INT, task_first) /* 0 outside arrays */                                                        \
  FIELD (INT, task_last)                                                                                \
  FIELD (INT, task_step)                                                                                \
  FIELD (INT, task_limit)      /* -tc */                                                                \
  FIELD (TEXTS, after)         /* -hold_jid: ids, names and patterns */                                 \
  FIELD (TEXTS, after_tasks)   /* -hold_jid_ad */                                                       \
  FIELD (TEXTS, after_success) /* -hold_jid_ok */                                                       \
  FIELD (INT, rerun)           /* HelmChoice */                                                         \
  FIELD (BOOL, notify)                                                                                  \
  FIELD (BOOL, now)     /* -now y: refused unless it starts at once */                                  \
  FIELD (BOOL, reserve) /* -R y: reserve hosts without waiting for reserve_after */                     \
  FIELD (TEXT, project)                                                                                 \
  FIELD (TEXT, runs_as) /* set by the master of a shared grid, whatever the client sent */              \
  FIELD (TEXT, account)                                                                                 \
  FIELD (INT, job_share)                                                                                \
  FIELD (TEXT, mail_when) /* letters of "beas" */                                                       \
  FIELD (TEXTS, mail_to)                                                                                \
  FIELD (TEXTS, context)
HELM_DECLARE_RECORD (HelmJobSpec, helm_job_spec, HELM_JOB_SPEC_FIELDS)

/* A line of a job list: a whole job, one started task, or the tasks of an array that wait in one state. */
#define HELM_JOB_ROW_FIELDS(FIELD)                                                                        \
  FIELD (INT, id)                                                                                         \
  FIELD (TEXT, tasks) /* "7" or "3-10:1,14"; empty outside arrays */                                      \
  FIELD (TEXT, name)                                                                                      \
  FIELD (TEXT, owner)                                                                                     \
  FIELD (TEXT, project)                                                                                   \
  FIELD (INT, state)     /* HelmJobState */                                                               \
  FIELD (INT, holds)     /* HelmHold */                                                                   \
  FIELD (BOOL, starting) /* WAITING, and on its way to the hosts in allotment */                          \
  FIELD (BOOL, deleting) /* in the grace that -notify gives */                                            \
  FIELD (BOOL, restarted)                                                                                 \
  FIELD (BOOL, by_queue) /* SUSPENDED with its queue or by a threshold */                                 \
  FIELD (BOOL, stalled)                                                                                   \
  FIELD (TEXT, reason)                                                                                    \
  FIELD (TEXT, cause)     /* for ERROR: a phrase that is the same for errors of one kind */               \
  FIELD (TEXT, hosts)     /* "node1,node2", the lead host first */                                        \
  FIELD (TEXT, allotment) /* "all.q@node1=2,all.q@node2=1" */                                             \
  FIELD (TEXT, pe)                                                                                        \
  FIELD (INT, slots) /* granted, or else the least asked for */                                           \
  FIELD (INT, priority)                                                                                   \
  FIELD (INT, submitted_ms)                                                                               \
  FIELD (INT, started_ms)                                                                                 \
  FIELD (INT, ended_ms)                                                                                   \
  FIELD (INT, expected_ms) /* the run time that past runs predict for a running job, or 0 */              \
  FIELD (INT, exit_status) /* or HELM_NO_EXIT_STATUS; for an array, that of the first task that failed */ \
  FIELD (INT, parent)      /* the job that spawned it, or 0 */                                            \
  FIELD (INT, n_tasks)     /* these four count a whole job's tasks */                                     \
  FIELD (INT, n_running)                                                                                  \
  FIELD (INT, n_done)                                                                                     \
  FIELD (INT, n_failed)
HELM_DECLARE_RECORD (HelmJobRow, helm_job_row, HELM_JOB_ROW_FIELDS)

#define HELM_USAGE_FIELDS(FIELD)                                      \
  FIELD (DOUBLE, user_s)                                              \
  FIELD (DOUBLE, system_s)                                            \
  FIELD (INT, memory_bytes) /* now, with shared pages counted once */ \
  FIELD (INT, peak_bytes)                                             \
  FIELD (INT, read_bytes)                                             \
  FIELD (INT, written_bytes)                                          \
  FIELD (INT, minor_faults)                                           \
  FIELD (INT, major_faults)                                           \
  FIELD (INT, voluntary_switches)                                     \
  FIELD (INT, involuntary_switches)

/* Grid Engine's "failed" codes, from accounting(5). */
typedef enum
{
  HELM_FAILED_NOT = 0,
  HELM_FAILED_BEFORE_JOB = 1,
  HELM_FAILED_NO_RESULT = 19,
  HELM_FAILED_RESCHEDULING = 25,
  HELM_FAILED_OPENING_FILE = 26,
  HELM_FAILED_NO_SHELL = 27,
  HELM_FAILED_CHANGING_FOLDER = 28,
  HELM_FAILED_APPLICATION_ERROR = 30,
  HELM_FAILED_LIMIT = 37,
  HELM_FAILED_AFTER_JOB = 100,
} HelmFailedCode;

/* One attempt at a task, with usage summed over its hosts; or the tasks that were deleted while waiting. */
#define HELM_ACCOUNT_FIELDS(FIELD)                                                                     \
  FIELD (INT, number) /* counts up as records are made; 0 while the attempt runs */                    \
  FIELD (INT, id)                                                                                      \
  FIELD (TEXT, tasks)                                                                                  \
  FIELD (INT, attempt) /* 0 if it never left the queue */                                              \
  FIELD (TEXT, name)                                                                                   \
  FIELD (TEXT, owner)                                                                                  \
  FIELD (TEXT, group)                                                                                  \
  FIELD (TEXT, project)                                                                                \
  FIELD (TEXT, account)                                                                                \
  FIELD (TEXT, resources) /* "h_rt=60,mem_free=1G" */                                                  \
  FIELD (TEXT, queue)                                                                                  \
  FIELD (TEXT, hosts)                                                                                  \
  FIELD (TEXT, allotment)                                                                              \
  FIELD (TEXT, scores) /* "node1=12.5,node2=40": the load scores that chose the hosts */               \
  FIELD (TEXT, pe)                                                                                     \
  FIELD (INT, slots)                                                                                   \
  FIELD (INT, priority)                                                                                \
  FIELD (INT, submitted_ms)                                                                            \
  FIELD (INT, started_ms)                                                                              \
  FIELD (INT, ended_ms)                                                                                \
  FIELD (INT, state)  /* where the attempt left the task: WAITING after a requeue */                   \
  FIELD (INT, failed) /* HelmFailedCode */                                                             \
  FIELD (TEXT, reason)                                                                                 \
  FIELD (INT, exit_status) /* 128 + the signal if one ended it; HELM_NO_EXIT_STATUS if it never ran */ \
  FIELD (INT, signal)                                                                                  \
  FIELD (STRING, stdout_path)                                                                          \
  FIELD (STRING, stderr_path)                                                                          \
  HELM_USAGE_FIELDS (FIELD)
HELM_DECLARE_RECORD (HelmAccount, helm_account, HELM_ACCOUNT_FIELDS)

typedef enum
{
  HELM_EFFECT_CHANGED,
  HELM_EFFECT_CHANGED_RUNNING, /* the same, on tasks that had been started */
  HELM_EFFECT_ALREADY,
  HELM_EFFECT_WRONG_STATE, /* such as suspending what does not run */
  HELM_EFFECT_NOT_FOUND,
} HelmEffect;

/* What job-control or queue-control did to one thing. */
#define HELM_CHANGE_FIELDS(FIELD)                                                                \
  FIELD (TEXT, target) /* as in the request; QUEUE@HOST for a queue instance that was found */   \
  FIELD (INT, id)                                                                                \
  FIELD (TEXT, tasks) /* empty for a job that is no array, or for a waiting array taken whole */ \
  FIELD (INT, effect) /* HelmEffect */
HELM_DECLARE_RECORD (HelmChange, helm_change, HELM_CHANGE_FIELDS)

/* What one host means for one job. */
#define HELM_VERDICT_FIELDS(FIELD)                             \
  FIELD (TEXT, host)                                           \
  FIELD (DOUBLE, score)                                        \
  FIELD (INT, slots)    /* what the job would get there now */ \
  FIELD (TEXT, why_not) /* a sentence; empty if the host suits the job and has room */
HELM_DECLARE_RECORD (HelmVerdict, helm_verdict, HELM_VERDICT_FIELDS)

/* One process of a running job. */
#define HELM_PROCESS_FIELDS(FIELD)                                                   \
  FIELD (TEXT, host)                                                                 \
  FIELD (INT, pid)                                                                   \
  FIELD (INT, rank) /* -1 for what is no MPI rank */                                 \
  FIELD (TEXT, command)                                                              \
  FIELD (TEXT, state)    /* "running", "sleeping", "blocked", "stopped" or "dead" */ \
  FIELD (TEXT, waits_on) /* in plain words, where that can be told */                \
  FIELD (DOUBLE, cpu)    /* in cores */                                              \
  FIELD (INT, memory_bytes)
HELM_DECLARE_RECORD (HelmProcess, helm_process, HELM_PROCESS_FIELDS)

/* A point of a job's graphs on one host. */
#define HELM_USAGE_POINT_FIELDS(FIELD) \
  FIELD (TEXT, host)                   \
  FIELD (INT, time_ms)                 \
  FIELD (DOUBLE, cpu) /* in cores */   \
  FIELD (INT, memory_bytes)
HELM_DECLARE_RECORD (HelmUsagePoint, helm_usage_point, HELM_USAGE_POINT_FIELDS)
