#include "bell.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

#include <R_ext/Error.h>

/* Less than going to sleep and waking up would take. */
#define SPIN_S 50e-6
#define LONGEST_SLEEP_S 5e-3
/* So the sleep adds at most an eighth to any wait. */
#define SLEEP_SHARE 0.125

static int bell = -1;
static BellName own_name;

double
clock_s (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

/* An abstract address, which goes away with its process. */
static struct sockaddr_un
get_address (BellName name)
{
  struct sockaddr_un address = { .sun_family = AF_UNIX };

  memcpy (address.sun_path + 1, &name, sizeof name);
  return address;
}

BellName
bell_get_name (void)
{
  struct sockaddr_un address;

  if (bell >= 0)
    return own_name;
  if (getrandom (&own_name, sizeof own_name, 0) < 0 ||
      (bell = socket (AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) < 0)
    Rf_error ("cannot make a socket: %s", strerror (errno));
  address = get_address (own_name);
  if (bind (bell, (struct sockaddr *) &address, sizeof address) < 0)
    Rf_error ("cannot name a socket: %s", strerror (errno));
  return own_name;
}

bool
bell_ring (BellName name)
{
  struct sockaddr_un address = get_address (name);

  return sendto (bell, "", 1, 0, (struct sockaddr *) &address, sizeof address) >= 0 || errno != ECONNREFUSED;
}

void
bell_pause (double *quiet_since_s)
{
  double quiet_s = clock_s () - *quiet_since_s;
  struct timespec sleep = { 0, (long) (fmin (quiet_s * SLEEP_SHARE, LONGEST_SLEEP_S) * 1e9) };
  char ring;

  if (quiet_s < SPIN_S)
    sched_yield ();
  else if (ppoll (&(struct pollfd){ .fd = bell, .events = POLLIN }, 1, &sleep, NULL) > 0)
    {
      while (recv (bell, &ring, 1, 0) >= 0)
        continue;
      *quiet_since_s = clock_s ();
    }
}
