/* Shows how a load formula would rank the hosts, before anyone sets it. */
#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/scheduler/formula.h"
#include "common/text.h"

static GVariant *
pack_terms (const GArray *terms)
{
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a(sd)"));
  for (guint i = 0; i < terms->len; i++)
    {
      const SchedTerm *term = &g_array_index (terms, SchedTerm, i);

      g_variant_builder_add (&builder, "(sd)", helm_or_empty (term->name), term->weight);
    }
  return g_variant_builder_end (&builder);
}

GVariant *
helm_op_formula_preview (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *formula = helm_or_empty (helm_dict_get_text (request->body, "formula"));
  g_autoptr (GArray) terms = sched_formula_parse (formula, error);
  HelmTableBuilder *verdicts = helm_table_builder_new (helm_verdict_type ());
  gboolean ranked = terms && helm_scheduler_rank (HELM_GRID (engine)->scheduler, formula, helm_steady_ms (),
                                                  verdicts, error);
  g_autoptr (GVariant) ranking = g_variant_ref_sink (helm_table_builder_end (verdicts));

  return ranked ? helm_dict_new ("ranking", ranking, "terms", pack_terms (terms), NULL) : NULL;
}
