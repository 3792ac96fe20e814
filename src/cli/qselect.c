#include "config.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/queues.h"

int
helm_qselect_main (int argc, char **argv)
{
  HelmQueueFilter filter = { 0 };
  const char *users = NULL;
  const HelmFlag flags[] = { HELM_QUEUE_FILTER_FLAGS (filter, users), { 0 } };
  g_autoptr (HelmQueues) queues = NULL;

  g_strfreev (helm_parse_flags (argv + 1, flags, NULL));
  queues = helm_queues_new (&filter);
  for (guint i = 0; i < queues->instances->len; i++)
    helm_print_line ("%s", helm_queues_get (queues, i)->name);
  return queues->instances->len > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
