/* What the master, the agents and the commands share about hosts that are somebody's own machine. */
#pragma once

#include "common/catalog.h"
#include "common/record.h"

/* What a host's agent sees of its owner. */
typedef enum
{
  HELM_OWNER_UNWATCHED,
  HELM_OWNER_AWAY,
  HELM_OWNER_AT_DESK, /* from here on, the host's jobs are paused */
  HELM_OWNER_BUSY,    /* programs that are not the grid's use the processors */
  HELM_OWNER_REFUSES, /* "gridhelmctl lend off" */
} HelmOwnerState;

/* The address of a host that connects by itself is this, and an id that the host made up. */
#define HELM_JOINED_PREFIX "joined:"

static inline gboolean
helm_object_is_joined (const HelmObject *host)
{
  return g_str_has_prefix (helm_object_get (host, "address"), HELM_JOINED_PREFIX);
}

/* Whether the host's agent is to look out for its owner. */
static inline gboolean
helm_object_is_watched (const HelmObject *host)
{
  return helm_object_get_bool (host, "only_when_idle") || *helm_object_get (host, "owner");
}

/* What the master asks an agent to look out for. */
#define HELM_VIGIL_FIELDS(FIELD) \
  FIELD (BOOL, only_when_idle)   \
  FIELD (BOOL, idle_hint)        \
  FIELD (DOUBLE, idle_load)      \
  FIELD (DOUBLE, idle_time_s)    \
  FIELD (BOOL, has_owner)        \
  FIELD (INT, owner_uid)
HELM_DECLARE_RECORD (HelmVigil, helm_vigil, HELM_VIGIL_FIELDS)

/* A machine that waits for a manager to let it join. */
#define HELM_APPLICANT_FIELDS(FIELD)                     \
  FIELD (TEXT, name)                                     \
  FIELD (TEXT, owner)  /* who logged in to the master */ \
  FIELD (TEXT, system) /* these two are its own words */ \
  FIELD (INT, num_proc)                                  \
  FIELD (BOOL, guests)                                   \
  FIELD (INT, asked_ms)
HELM_DECLARE_RECORD (HelmApplicant, helm_applicant, HELM_APPLICANT_FIELDS)
