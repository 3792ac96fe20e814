/* Hosts and queue instances as agents report them and clients see them. */
#pragma once

#include "common/record.h"

typedef enum
{
  HELM_HOST_UP,
  HELM_HOST_DISABLED,
  HELM_HOST_UNREACHABLE,
  HELM_HOST_QUARANTINED,
} HelmHostState;

const char *helm_host_state_name (HelmHostState state);

/* What seldom changes. Counts and sizes respect a container's limits. */
#define HELM_HOST_FACTS_FIELDS(FIELD)                                                       \
  FIELD (TEXT, id)   /* random, kept in the agent's folder */                               \
  FIELD (TEXT, boot) /* changes when the host or its container starts anew */               \
  FIELD (TEXT, hostname)                                                                    \
  FIELD (TEXT, arch)   /* Grid Engine's name: lx-amd64 */                                   \
  FIELD (TEXT, system) /* "Debian GNU/Linux 12" */                                          \
  FIELD (TEXT, cpu_model)                                                                   \
  FIELD (INT, num_proc)                                                                     \
  FIELD (INT, sockets)                                                                      \
  FIELD (INT, cores)                                                                        \
  FIELD (INT, threads)                                                                      \
  FIELD (INT, mem_total)                                                                    \
  FIELD (INT, swap_total)                                                                   \
  FIELD (DOUBLE, speed)     /* of one core, about 100 on a current one; 0 until measured */ \
  FIELD (TEXT, open_mpi)    /* "4.1.4", or NULL without Open MPI */                         \
  FIELD (TEXTS, gpus)       /* as CUDA_VISIBLE_DEVICES names them */                        \
  FIELD (TEXTS, addresses)  /* IPv4 "10.0.0.7/24", without loopback */                      \
  FIELD (TEXT, ssh_address) /* the one that the master connected to */                      \
  FIELD (INT, owner_state)  /* HelmOwnerState */                                            \
  FIELD (INT, agent_pid)
HELM_DECLARE_RECORD (HelmHostFacts, helm_host_facts, HELM_HOST_FACTS_FIELDS)

/* One second of a host. The numbers' names are those of the load formula. Sizes are bytes. */
#define HELM_SAMPLE_FIELDS(FIELD)                                                       \
  FIELD (DOUBLE, cpu)        /* percent busy */                                         \
  FIELD (DOUBLE, io)         /* percent: the larger of io_busy and io_pressure */       \
  FIELD (DOUBLE, mem)        /* percent not available */                                \
  FIELD (DOUBLE, swap)       /* percent used */                                         \
  FIELD (DOUBLE, load_short) /* 1, 5 and 15 minutes */                                  \
  FIELD (DOUBLE, load_avg)                                                              \
  FIELD (DOUBLE, load_long)                                                             \
  FIELD (DOUBLE, io_busy)     /* percent, of the busiest disk */                        \
  FIELD (DOUBLE, io_pressure) /* percent */                                             \
  FIELD (DOUBLE, io_read)     /* these four are per second */                           \
  FIELD (DOUBLE, io_write)                                                              \
  FIELD (DOUBLE, net_in)                                                                \
  FIELD (DOUBLE, net_out)                                                               \
  FIELD (DOUBLE, mem_used)                                                              \
  FIELD (DOUBLE, swap_used)                                                             \
  FIELD (DOUBLE, scratch_free)                                                          \
  FIELD (TEXTS, sensor)        /* NAME=VALUE from the load sensor's last good report */ \
  FIELD (TEXTS, sensor_global) /* the same, for the host "global" */                    \
  FIELD (TEXT, sensor_problem)                                                          \
  FIELD (TEXT, health_problem)                                                          \
  FIELD (INT, clock_ms) /* the host's CLOCK_BOOTTIME, which leases count from */
HELM_DECLARE_RECORD (HelmSample, helm_sample, HELM_SAMPLE_FIELDS)

#define HELM_HOST_ROW_FIELDS(FIELD)                                                        \
  FIELD (TEXT, name)                                                                       \
  FIELD (BOOL, local)        /* the master's own */                                        \
  FIELD (INT, state)         /* HelmHostState */                                           \
  FIELD (BOOL, enabled)      /* the switch, which an unreachable host has too */           \
  FIELD (BOOL, connecting)   /* UNREACHABLE only because the master has just started */    \
  FIELD (TEXT, reason)       /* why it is not up; else any problem with its load sensor */ \
  FIELD (BOOL, joined)       /* it connects by itself, and may be away */                  \
  FIELD (BOOL, closed)       /* UP, but its calendar lets no job start */                  \
  FIELD (BOOL, reclaimed)    /* UP, but its owner has it */                                \
  FIELD (BOOL, no_execution) /* these three are its roles */                               \
  FIELD (BOOL, submit)                                                                     \
  FIELD (BOOL, admin)                                                                      \
  FIELD (INT, slots)                                                                       \
  FIELD (INT, slots_used)                                                                  \
  FIELD (INT, n_failures) /* failed starts and failed jobs in the last hour */             \
  FIELD (TEXT, disabled_by)                                                                \
  FIELD (INT, disabled_ms)                                                                 \
  FIELD (DOUBLE, speed)                                                                    \
  FIELD (TEXT, arch)                                                                       \
  FIELD (TEXT, system)                                                                     \
  FIELD (TEXT, open_mpi)                                                                   \
  FIELD (INT, num_proc)                                                                    \
  FIELD (INT, mem_total)
HELM_DECLARE_RECORD (HelmHostRow, helm_host_row, HELM_HOST_ROW_FIELDS)

/* A point of a host's graphs, after a load sensor's overrides and before scaling. */
#define HELM_LOAD_ROW_FIELDS(FIELD) \
  FIELD (TEXT, host)                \
  FIELD (INT, time_ms)              \
  FIELD (DOUBLE, cpu)               \
  FIELD (DOUBLE, io)                \
  FIELD (DOUBLE, mem)               \
  FIELD (DOUBLE, score)
HELM_DECLARE_RECORD (HelmLoadRow, helm_load_row, HELM_LOAD_ROW_FIELDS)

/* A queue on one host. A queue without hosts has one row with an empty host. */
#define HELM_QUEUE_ROW_FIELDS(FIELD)                      \
  FIELD (TEXT, queue)                                     \
  FIELD (TEXT, host)                                      \
  FIELD (INT, seq_no)                                     \
  FIELD (INT, slots)                                      \
  FIELD (INT, slots_used)                                 \
  FIELD (BOOL, reserved) /* kept for a wide job */        \
  FIELD (BOOL, disabled) /* by itself or with its host */ \
  FIELD (BOOL, suspended)                                 \
  FIELD (INT, calendar_state) /* HelmCalendarState */     \
  FIELD (BOOL, reclaimed)     /* by its host's owner */   \
  FIELD (BOOL, unreachable)                               \
  FIELD (BOOL, load_alarm)                                \
  FIELD (BOOL, suspend_alarm)                             \
  FIELD (TEXT, alarm) /* the threshold that is passed, and by what value */
HELM_DECLARE_RECORD (HelmQueueRow, helm_queue_row, HELM_QUEUE_ROW_FIELDS)

typedef enum
{
  HELM_CHECK_PASSED,
  HELM_CHECK_WARNING,
  HELM_CHECK_FAILED,
  HELM_CHECK_SKIPPED,
} HelmCheckResult;

#define HELM_CHECK_FIELDS(FIELD)                                                    \
  FIELD (TEXT, host)                                                                \
  FIELD (TEXT, check) /* "user", "home", "open_mpi", "clock", "scratch" or "mpi" */ \
  FIELD (INT, result) /* HelmCheckResult */                                         \
  FIELD (TEXT, message)                                                             \
  FIELD (INT, time_ms)
HELM_DECLARE_RECORD (HelmCheck, helm_check, HELM_CHECK_FIELDS)

/* Something that happened to the grid, other than a job's ordinary course. */
#define HELM_LOG_ENTRY_FIELDS(FIELD)                   \
  FIELD (INT, number)                                  \
  FIELD (INT, time_ms)                                 \
  FIELD (BOOL, trouble)                                \
  FIELD (TEXT, host)                                   \
  FIELD (INT, job)                                     \
  FIELD (TEXT, user) /* who did it, if a person did */ \
  FIELD (TEXT, message)
HELM_DECLARE_RECORD (HelmLogEntry, helm_log_entry, HELM_LOG_ENTRY_FIELDS)
