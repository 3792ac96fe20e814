/* A stager is a child of a shepherd that fills a staged job's folder, or sends its results away. It talks to
 * the master as any client inside a job does, so neither its shepherd nor the agent ever waits for a disk. */
#pragma once

#include "common/record.h"

#define HELM_STAGER_ORDER_FIELDS(FIELD)                                           \
  FIELD (TEXT, key)                                                               \
  FIELD (INT, id)                                                                 \
  FIELD (INT, task)                                                               \
  FIELD (TEXT, host)                                                              \
  FIELD (STRING, agent_folder)                                                    \
  FIELD (STRING, folder)                                                          \
  FIELD (TEXT, manifest) /* of the inputs */                                      \
  FIELD (INT, cache_bytes)                                                        \
  FIELD (BOOL, results)    /* the rest is only for these */                       \
  FIELD (STRINGS, wanted)  /* --stage-out */                                      \
  FIELD (STRINGS, streams) /* the output and error files, seen from the folder */ \
  FIELD (BOOL, only_streams)                                                      \
  FIELD (BOOL, lead)                                                              \
  FIELD (BOOL, failed)
HELM_DECLARE_RECORD (HelmStagerOrder, helm_stager_order, HELM_STAGER_ORDER_FIELDS)

/* Exit statuses. A stager that fails has written why to its standard output. */
typedef enum
{
  HELM_STAGER_DONE,
  HELM_STAGER_FAILED,
  HELM_STAGER_STRANDED, /* the folder holds results that are nowhere else */
} HelmStagerStatus;

/* The role "stage", with an order on standard input. */
int helm_stager_main (char **arguments);
