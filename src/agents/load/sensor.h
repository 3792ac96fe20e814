/* Runs an admin's load sensor, and starts it again when it hangs or ends. */
#pragma once

#include "common/host.h"

typedef struct HelmSensor HelmSensor;

/* @host is this host's name in the grid. */
HelmSensor *helm_sensor_new (const char *path, const char *host);
void helm_sensor_free (HelmSensor *self);
const char *helm_sensor_get_path (const HelmSensor *self);

/* Called once a second: asks for the next report if the last has come. */
void helm_sensor_tick (HelmSensor *self);
/* Lends @sample the last good values and any problem, until the main loop runs again. */
void helm_sensor_lend (const HelmSensor *self, HelmSample *sample);
