#include "agents/load/sensor-report.h"
#include "fuzz.h"

static void
check_pairs (GStrv pairs)
{
  for (; *pairs; pairs++)
    g_assert_true (g_utf8_validate (*pairs, -1, NULL) && **pairs != '=' && strchr (*pairs, '='));
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const hosts[] = { "node1", "node1.example.org", NULL };
  g_autoptr (GString) output = g_string_new_len ((const char *) data, (gssize) size);
  g_auto (HelmSensorReport) report = { 0 };

  for (gsize left = output->len; helm_sensor_report_take (&report, output, hosts); left = output->len)
    {
      g_assert_cmpuint (output->len, <, left);
      check_pairs (report.values);
      check_pairs (report.global_values);
      g_assert_true (!report.problem || g_utf8_validate (report.problem, -1, NULL));
    }
  return 0;
}
