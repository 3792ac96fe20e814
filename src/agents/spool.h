/* One file for each attempt, named by its key, from before its first process until the master forgets it.
 *
 * The shepherd makes the file exclusively, so an attempt starts at most once in a boot. Nothing is synced
 * unless a result has to wait for the master. */
#pragma once

#include "common/attempt.h"

/* What is needed to find a running attempt again, or to clean up after it. */
#define HELM_CLAIM_FIELDS(FIELD)                              \
  FIELD (TEXT, shepherd) /* the name of its folder */         \
  FIELD (TEXT, boot)                                          \
  FIELD (STRING, cgroup)                                      \
  FIELD (STRINGS, scratch) /* folders that go with the job */ \
  FIELD (STRING, stage)    /* and that of a staged job */     \
  FIELD (TEXT, cpus)       /* "2 3": where -binding pinned it */
HELM_DECLARE_RECORD (HelmClaim, helm_claim, HELM_CLAIM_FIELDS)

/* Every process of an attempt has this variable, whose value is the shepherd's name and the key. */
#define HELM_MARK_VARIABLE "GRIDHELM_ATTEMPT"

char *helm_claim_get_mark (const HelmClaim *self, const char *key);
void helm_claim_remove_scratch (const HelmClaim *self);

gboolean helm_key_is_valid (const char *key);

gboolean helm_spool_claim (const char *folder, const HelmClaim *claim, const HelmReport *report,
                           GError **error);
/* A report with ended_ms is the result. */
void helm_spool_update (const char *folder, const HelmClaim *claim, const HelmReport *report);
/* Returns FALSE if the attempt was never claimed. What is damaged reads as empty. */
gboolean helm_spool_read (const char *folder, const char *key, HelmClaim **claim, HelmReport **report);
void helm_spool_remove (const char *folder, const char *key);
/* Blocks until all of the spool is on the disk. */
void helm_spool_sync (const char *folder);
