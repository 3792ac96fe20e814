#include "config.h"

#include "ui/hosts/metrics.h"

#include <glib/gi18n-lib.h>

const HelmHostMetric *
helm_host_metrics (void)
{
  static const HelmHostMetric metrics[] = {
    { "cpu", N_ ("CPU"), HELM_UNIT_PERCENT, N_ ("Load") },
    { "io", N_ ("I/O"), HELM_UNIT_PERCENT },
    { "mem", N_ ("Memory"), HELM_UNIT_PERCENT },
    { "swap", N_ ("Swap"), HELM_UNIT_PERCENT },
    { "net_in", N_ ("Received"), HELM_UNIT_BYTES_PER_S, N_ ("Network") },
    { "net_out", N_ ("Sent"), HELM_UNIT_BYTES_PER_S },
    { "io_read", N_ ("Read"), HELM_UNIT_BYTES_PER_S, N_ ("Disks") },
    { "io_write", N_ ("Written"), HELM_UNIT_BYTES_PER_S },
    { "score", N_ ("Weighted load"), HELM_UNIT_NUMBER, N_ ("Scores") },
    { "load_avg", N_ ("Load average"), HELM_UNIT_NUMBER },
    { NULL },
  };

  return metrics;
}

gboolean
helm_is_sensor_value (const char *key)
{
  const HelmHostMetric *metric = helm_host_metrics ();

  while (metric->key && !g_str_equal (metric->key, key))
    metric++;
  return !metric->key;
}
