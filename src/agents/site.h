/* What all jobs on this host start from. */
#pragma once

#include "common/record.h"

#define HELM_SITE_FIELDS(FIELD)                                               \
  FIELD (STRINGS, env)          /* what a login gets */                       \
  FIELD (TEXT, open_mpi)        /* the version on that PATH */                \
  FIELD (STRINGS, mpi_settings) /* as helm_mpi_read_settings () gives them */ \
  FIELD (BOOL, rdma)                                                          \
  FIELD (TEXT, host) /* these four are the agent's to fill in */              \
  FIELD (TEXT, grid)                                                          \
  FIELD (TEXT, boot)                                                          \
  FIELD (INT, open_files) /* the soft limit, before the agent raised its own */
HELM_DECLARE_RECORD (HelmSite, helm_site, HELM_SITE_FIELDS)

/* This process's environment, less what belongs to one session or one shell. */
HelmSite *helm_site_new_from_environment (void);

/* Where jobs' TMPDIR is made unless their queue says otherwise. */
const char *helm_site_get_scratch (const HelmSite *self);
/* Whether the shell at @path, which may be NULL, is csh or tcsh. */
/* The role "survey FILE", which a login shell runs: writes the HelmSite that it sees. */
int helm_survey_main (char **arguments);
