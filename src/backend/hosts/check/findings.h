/* What a host's answers mean for its jobs. Each function returns a new HelmCheck with a result and a message.
 */
#pragma once

#include "common/host.h"

HelmCheck *helm_finding_new (HelmCheckResult result, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* The account that the master runs as. */
typedef struct
{
  const char *user;
  gint64 uid;
  GStrv groups;
} HelmIdentity;

/* @inspection is the agent's reply to "inspect". */
HelmCheck *helm_judge_user (GVariant *inspection, const HelmIdentity *master);
HelmCheck *helm_judge_home (GVariant *inspection);
/* The times of the question and of the answer are by the master's clock. */
HelmCheck *helm_judge_clock (GVariant *inspection, gint64 asked_ms, gint64 answered_ms);
/* @usual is the version that most hosts have. Either may be NULL. */
HelmCheck *helm_judge_open_mpi (const char *version, const char *usual);
/* For a host whose probe has passed. @free_bytes is NAN if unknown. */
HelmCheck *helm_judge_scratch (double free_bytes);
