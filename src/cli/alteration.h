/* The command line of qalter or qresub, on which options and jobs may come in any order. */
#pragma once

#include "common/submit/options.h"

typedef struct
{
  HelmOptionList *options;
  HelmSubmission *wishes; /* the options, applied to an empty job */
  GStrv targets;
  const char *users;
  char **args; /* what follows "--", or NULL */
} HelmAlteration;

/* Exits on -help and on mistakes. */
HelmAlteration *helm_alteration_new (char **words, HelmAudience audience);
void helm_alteration_free (HelmAlteration *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmAlteration, helm_alteration_free)
