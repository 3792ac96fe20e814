#include "common/demands.h"
#include "common/submit/slots.h"

HELM_DEFINE_RECORD (HelmDemands, helm_demands, HELM_DEMANDS_FIELDS)

static char *
join (GStrv list)
{
  return list ? g_strjoinv ("\n", list) : NULL;
}

static char *
join_ids (GVariant *floating)
{
  g_autoptr (GVariant) list = floating ? g_variant_ref_sink (floating) : NULL;
  gsize n_ids = 0;
  const gint64 *ids = list ? g_variant_get_fixed_array (list, &n_ids, sizeof *ids) : NULL;
  GString *text = n_ids > 0 ? g_string_new (NULL) : NULL;

  for (gsize i = 0; i < n_ids; i++)
    g_string_append_printf (text, "%s%" G_GINT64_FORMAT, i > 0 ? "\n" : "", ids[i]);
  return text ? g_string_free (text, FALSE) : NULL;
}

void
helm_demands_add (HelmTableBuilder *rows, gint64 id, const HelmJobSpec *spec, GVariant *waits_for,
                  GVariant *waits_for_tasks)
{
  HelmDemands row = {
    .id = id,
    .queues = join (spec->queues),
    .soft_queues = join (spec->soft_queues),
    .master_queues = join (spec->master_queues),
    .resources = join (spec->resources),
    .soft_resources = join (spec->soft_resources),
    .pe = g_strdup (spec->pe),
    .slots = spec->pe ? helm_spec_format_slots (spec) : NULL,
    .binding = g_strdup (spec->binding),
    .start_after_ms = spec->start_after_ms,
    .after = join (spec->after),
    .after_tasks = join (spec->after_tasks),
    .after_success = spec->after_success != NULL,
    .waits_for = join_ids (waits_for),
    .waits_for_tasks = join_ids (waits_for_tasks),
  };

  helm_table_builder_add (rows, &row);
  helm_record_clear (helm_demands_type (), &row);
}
