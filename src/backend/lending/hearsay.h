/* What a user's own machine says of itself and its jobs. That user decides what its agent sends, and others
 * read the result, so it is cut down to what a real host could have said. */
#pragma once

#include "backend/hosts/host.h"

gboolean helm_host_is_users_own (const HelmHost *host);

/* Leaves @record with short printable texts, and numbers that are finite, not negative and safe to add. */
void helm_hearsay_limit (const HelmRecordType *type, gpointer record);
void helm_hearsay_limit_facts (HelmHostFacts *facts);
/* @age_ms is how long ago the master started the attempt, which cannot have run for longer. */
void helm_hearsay_limit_report (HelmReport *report, gint64 age_ms);
