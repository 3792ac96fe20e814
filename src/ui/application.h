/* The console as an application, of which one runs for each grid. */
#pragma once

#include <gio/gio.h>

GApplication *helm_application_new (GError **error);
