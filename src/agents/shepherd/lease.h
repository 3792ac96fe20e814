/* The time until which a rerunnable job may run without a word from the master. */
#pragma once

#include <glib.h>

typedef struct HelmLease HelmLease;

typedef void (*HelmLeaseFunc) (gpointer user_data);

/* @from_ms is on helm_boot_clock_ms (). @on_expired is called each time the lease runs out. Returns NULL,
 * with errno set, if there is no timer to be had. */
HelmLease *helm_lease_new (double length_s, gint64 from_ms, HelmLeaseFunc on_expired, gpointer user_data);
void helm_lease_free (HelmLease *self);

void helm_lease_renew (HelmLease *self, gint64 from_ms);
/* NULL never expires. */
gboolean helm_lease_has_expired (const HelmLease *self);
