/* What makes a grid an attached cluster: the file in its folder that names the engine and the way there. */
#pragma once

#include "common/record.h"

#define HELM_ATTACHMENT_FILE "cluster.conf"
#define HELM_DEFAULT_INTERVAL_S 5
#define HELM_MAX_INTERVAL_S 3600

#define HELM_ATTACHMENT_FIELDS(FIELD)                                                        \
  FIELD (TEXT, engine)                                                                       \
  FIELD (TEXT, via)          /* [USER@]HOST, or NULL for this computer */                    \
  FIELD (STRING, ssh_config) /* as for "ssh -F", or NULL */                                  \
  FIELD (STRING, setup)      /* for the login shell, such as "module load slurm"; or NULL */ \
  FIELD (INT, interval_s)    /* between two looks at the cluster, while somebody watches */
HELM_DECLARE_RECORD (HelmAttachment, helm_attachment, HELM_ATTACHMENT_FIELDS)

typedef struct
{
  const char *name; /* NULL ends the table */
  const char *title;
  const char *command;   /* one that only this engine has */
  const char *variables; /* those that lead its commands to a cluster, with blanks between */
} HelmEngineKind;

const HelmEngineKind *helm_engine_kinds (void);
/* In any letter case. */
const HelmEngineKind *helm_engine_kind_find (const char *name, GError **error);

/* NULL without @error if the grid in @folder is a built-in one. */
HelmAttachment *helm_attachment_load (const char *folder, GError **error);
/* Makes the grid @name, which must be new. On this computer, and without a setup of its own, it keeps what
 * leads the caller's environment to the engine. */
gboolean helm_attachment_create (const HelmAttachment *self, const char *name, GError **error);

/* Whether the jobs of the grid @name run where this computer's folders mean nothing. */
gboolean helm_grid_is_far (const char *name);
