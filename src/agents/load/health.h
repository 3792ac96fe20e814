/* Runs an admin's health check: at once, at its interval, and more often while it fails. */
#pragma once

#include <glib.h>

typedef struct HelmHealth HelmHealth;

HelmHealth *helm_health_new (void);
/* NULL or empty for no check. */
void helm_health_configure (HelmHealth *self, const char *path, double interval_s);
/* Called once a second. */
void helm_health_tick (HelmHealth *self);
/* A sentence while the check fails; else NULL. */
const char *helm_health_get_problem (const HelmHealth *self);
