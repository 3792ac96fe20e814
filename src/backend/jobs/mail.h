/* The mail that -m asks for, handed to sendmail one message at a time and only after the commit. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

HelmMailer *helm_mailer_new (HelmGrid *grid);
void helm_mailer_free (HelmMailer *self);

void helm_mailer_attempt_started (HelmMailer *self, const HelmAttempt *attempt);
void helm_mailer_attempt_suspended (HelmMailer *self, const HelmAttempt *attempt);
void helm_mailer_attempt_ended (HelmMailer *self, const HelmAttempt *attempt);
