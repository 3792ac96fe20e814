/* For lists of many hosts. */
#pragma once

#include "backend/scheduler/scheduler.h"

/* As helm_scheduler_pack_values (), with only the declared resources that are in @names. */
GVariant *helm_scheduler_pack_some_values (HelmScheduler *self, const char *host, const char *const *names);
