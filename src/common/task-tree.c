#include "common/task-tree.h"

HELM_DEFINE_RECORD (HelmTaskResult, helm_task_result, HELM_TASK_RESULT_FIELDS)
HELM_DEFINE_RECORD (HelmTreeRow, helm_tree_row, HELM_TREE_ROW_FIELDS)

static int
compare_variables (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const char *left = *(const char *const *) a;

  return strncmp (left, *(const char *const *) b, strcspn (left, "=") + 1);
}

char *
helm_task_fingerprint (const HelmJobSpec *spec, GBytes *input)
{
  g_autoptr (GChecksum) sum = g_checksum_new (G_CHECKSUM_SHA256);
  g_auto (GStrv) env = g_strdupv (spec->env);
  g_autoptr (GVariant) packed = NULL;
  HelmJobSpec work = *spec;
  guint64 size;

  /* The sort is stable, so the last value of a name stays the last. */
  if (env)
    g_qsort_with_data (env, (int) g_strv_length (env), sizeof *env, compare_variables, NULL);
  work.env = env;
  work.origin = NULL;
  work.command = spec->script ? NULL : spec->command;
  packed = g_variant_ref_sink (helm_job_spec_pack (&work));
  size = g_variant_get_size (packed);

  g_checksum_update (sum, (const guchar *) &size, sizeof size);
  g_checksum_update (sum, g_variant_get_data (packed), (gssize) size);
  if (input)
    g_checksum_update (sum, g_bytes_get_data (input, NULL), (gssize) g_bytes_get_size (input));
  return g_strdup (g_checksum_get_string (sum));
}
