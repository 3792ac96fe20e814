/* Gathers what the shepherds of an attempt have seen, and keeps it when the attempt is over. */
#pragma once

#include "backend/hosts/host.h"
#include "common/diagnosis.h"

/* As the scheduler has it; 0 if it is not known, or @host is NULL. */
double helm_host_get_speed (const HelmHost *host);

/* NULL if the part has reported none. */
HelmHostEvidence *helm_part_dup_evidence (const HelmPart *part);

/* A floating a{sv} with "attempt x", "parts aa{sv}", the lead first, and "output", a HelmReport with only the
 * offsets of its output. NULL if there is nothing to keep. */
GVariant *helm_dossier_pack (HelmGrid *grid, const HelmAttempt *attempt);
void helm_dossier_save (HelmGrid *grid, const HelmAttempt *attempt);
