/* A parcel holds what one host made for one attempt. The master keeps it until it is in the owner's folder.
 * One for inputs goes the other way: it is due until it has been filled, and is then kept for its attempt. */
#pragma once

#include "common/staging/carrier.h"
#include "common/staging/manifest.h"

/* Stored. */
typedef enum
{
  HELM_PARCEL_DUE,
  HELM_PARCEL_DELIVERED,
  HELM_PARCEL_KEPT, /* it could not be delivered, and waits for its owner to fetch it */
} HelmParcelState;

#define HELM_PARCEL_FIELDS(FIELD)                                                               \
  FIELD (TEXT, name)   /* KEY@HOST, or KEY for inputs */                                        \
  FIELD (BOOL, inputs) /* while it is due, its manifest is that of another task, if any */      \
  FIELD (INT, id)                                                                               \
  FIELD (INT, task)                                                                             \
  FIELD (TEXT, owner)                                                                           \
  FIELD (INT, uid)                                                                              \
  FIELD (TEXT, host)     /* that made it */                                                     \
  FIELD (TEXT, manifest) /* none if it is empty */                                              \
  FIELD (INT, n_bytes)                                                                          \
  FIELD (TEXT, found) /* for each path of --stage-out, "y" if it named anything and else "n" */ \
  FIELD (TEXT, home)  /* the host that has the folder; none for the master's machine */         \
  FIELD (STRING, folder)                                                                        \
  FIELD (TEXT, marks)   /* "0,512": where a courier was about to add each stream */             \
  FIELD (INT, state)    /* HelmParcelState */                                                   \
  FIELD (TEXT, problem) /* a sentence */
HELM_DECLARE_RECORD (HelmParcel, helm_parcel, HELM_PARCEL_FIELDS)

/* A job's output and its errors. */
#define HELM_MAX_STREAMS 2

/* What one host is copying for one attempt. */
#define HELM_TRANSFER_FIELDS(FIELD)          \
  FIELD (INT, id)                            \
  FIELD (INT, task)                          \
  FIELD (TEXT, host)                         \
  FIELD (BOOL, results) /* or else inputs */ \
  FIELD (INT, done_bytes)                    \
  FIELD (INT, total_bytes)                   \
  FIELD (TEXT, reason) /* a sentence that says all this */
HELM_DECLARE_RECORD (HelmTransfer, helm_transfer, HELM_TRANSFER_FIELDS)

/* Puts the files of the parcel @name into @folder, or into its own if that is NULL, and tells the master how
 * that went. One that has been delivered is left alone, and one for inputs is filled. Blocks. */
gboolean helm_deliver (HelmCarrier *carrier, const char *name, const char *folder, GError **error);
/* What the end of a process that did so means. It exits with EX_TEMPFAIL if it lost the master, which gives
 * HELM_ERROR_UNREACHABLE. */
gboolean helm_courier_check_status (int wait_status, GError **error);
