/* The example job: a count of the primes up to 50,000, on as many ranks as are free. */
#pragma once

#include "ui/grids/site.h"

#include <gio/gio.h>

/* Copies the program into the home folder, where hosts are likeliest to see it, and describes the job. */
void helm_example_prepare_async (HelmSite *site, GCancellable *cancellable, GAsyncReadyCallback callback,
                                 gpointer user_data);
HelmJobSpec *helm_example_prepare_finish (GAsyncResult *result, GError **error);
