/* Tells a rank that waits from one that computes where the kernel refuses to sample it. Open MPI counts the
 * turns of its waiting loop in a static variable of libopen-pal, so a rank waits if those variables keep
 * changing. They are only read: the rank is never stopped, traced or signalled. */
#pragma once

#include "agents/tree.h"

typedef struct
{
  guint n_peeks; /* that found the main thread on a processor */
  guint n_polling;
} HelmPeeks;

typedef enum
{
  HELM_PEEK_DONE,       /* or there was nothing to see */
  HELM_PEEK_MISSED,     /* the rank waits for a processor */
  HELM_PEEK_IN_THE_WAY, /* it waits for the caller's */
} HelmPeekOutcome;

typedef struct HelmPulse HelmPulse;

/* NULL if the process has no Open MPI, or not yet, or may not be read. */
HelmPulse *helm_pulse_new (const HelmMember *process);
void helm_pulse_free (HelmPulse *self);

/* Takes some tens of microseconds. */
HelmPeekOutcome helm_pulse_peek (HelmPulse *self);
/* Those since the last call. */
HelmPeeks helm_pulse_collect (HelmPulse *self);

/* A rank cannot be seen at work from its own processor. This moves the caller to the next one. */
void helm_pulse_step_aside (void);
