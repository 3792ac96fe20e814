/* The process that keeps a machine's connection to a master up, and makes it again whenever it is lost. */
#pragma once

#include "cli/lending/dial.h"

/* Starts it in the background, and returns once its first try has an outcome, which is then in the saved
 * membership. @settings is an a{ss} for the host. */
gboolean helm_joiner_start (HelmMembership *membership, const HelmDialOptions *options, GVariant *settings,
                            GError **error);
