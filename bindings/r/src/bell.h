/* MPI can only wait by spinning. So a process sleeps between polls, and one on the same host that has sent it
 * something rings its bell. The bell carries no data. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct
{
  uint64_t halves[2];
} BellName;

/* This process's bell, made at the first call. */
BellName bell_get_name (void);

/* False if no process on this host has that bell. */
bool bell_ring (BellName name);

/* Sleeps the longer, the longer it is since @quiet_since_s, which a ring sets to now. */
void bell_pause (double *quiet_since_s);

double clock_s (void);
